"""What people call their columns."""

import re
from typing import Literal

Role = Literal["user", "item", "rating", "time", "propensity", "rank"]


def plain_name(name: object) -> str:
    """A column name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()


def _words(text: str, endings: tuple[str, ...] = ("",)) -> frozenset[str]:
    return frozenset(word + ending for word in text.split() for ending in endings)


_ID_ENDINGS = ("", "id", "idtoken")  # RecBole writes user_id:token.
STAR_NAMES = _words("rating ratingfloat stars")
FLAG_NAMES = _words("label click clicked isclick like liked")
EVENT_NAMES = _words("event action behavior behaviour interaction", ("", "type", "name"))
QUANTITY_NAMES = _words("quantity qty")
USUAL_NAMES: dict[Role, frozenset[str]] = {
    "user": _words("user customer client member visitor account reviewer", _ID_ENDINGS) | {"uid"},
    "item": _words("item product sku movie video song track article book content", _ID_ENDINGS)
    | _words("iid asin isbn"),
    "rating": STAR_NAMES | FLAG_NAMES | _words("score clicks feedback"),
    "time": _words("timestamp timestampfloat timestampms timems unixtime unixreviewtime")
    | _words("datetime createdat time ts date day")
    | _words("order invoice purchase transaction event rating review", ("date", "time", "timestamp")),
    "propensity": _words("propensity propensityscore pscore"),
    "rank": _words("rank position"),
}
# A log with no other columns than these has no ratings, so there is no need to ask.
NEVER_RATINGS = (
    USUAL_NAMES["time"]
    | USUAL_NAMES["propensity"]
    | QUANTITY_NAMES
    | _words("price unitprice amount currency country city id")
    | _words("description title name category brand note notes remark remarks comment comments")
    | _words("order invoice transaction session basket receipt store", ("", "id", "no", "number"))
)


def is_unnamed(name: str) -> bool:
    """Whether it is blank, or what pandas calls a row index that it saved."""
    return re.fullmatch(r"|unnamed\d+|indexlevel\d+", plain_name(name)) is not None


def is_count_name(name: str) -> bool:
    """Whether it names a count, an amount or a kind of event, which may run from 1 to 5 without being stars."""
    words = "click|count|quantity|qty|play|(?<!re)view|visit|purchase|ratio|amount|price|watch|duration|time|freq"
    return re.search(words, plain_name(name)) is not None or plain_name(name) in EVENT_NAMES
