"""Which column of a table is the user, the item, the rating and so on. Only a certain choice is made unasked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from recbole_lcdr.data.reading.layout import Hints
from recbole_lcdr.data.reading.names import USUAL_NAMES, Role, plain_name
from recbole_lcdr.data.reading.source import TableSource
from recbole_lcdr.errors import DataError
from recbole_lcdr.settings.convert import FileOptions

ABSENT = "absent"


@dataclass(frozen=True)
class Known:
    """What the log, or a model that was trained on it, tells about the tables that go with it.

    Attributes:
        user_ids: How the users' ids are spelt.
        item_ids: How the items' ids are spelt.
        columns: What the log called its columns, by role.
    """

    user_ids: pd.Index | None = None
    item_ids: pd.Index | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    def ids(self, role: str) -> pd.Index | None:
        return self.user_ids if role == "user" else self.item_ids


@dataclass(frozen=True)
class Roles:
    """Finds the columns of one table: by the user's options, else by the log's names, else by the usual ones."""

    source: TableSource
    options: FileOptions
    known: Known
    hints: Hints

    @classmethod
    def open(
        cls,
        source: object,
        table: str,
        needed: Sequence[Role],
        options: FileOptions,
        known: Known,
        header: Sequence[str] | None = None,
        header_example: str | None = None,
    ) -> Self:
        """Look at a table's header.

        Args:
            source: A DataFrame or some files.
            table: The option that gave them.
            needed: The roles whose names tell the header from a title.
            options: How to read it.
            known: What is known from the log.
            header: The user's names for the columns, should the table have no header.
            header_example: The flag that gives those.
        """
        names = []
        for role in needed:
            spellings = [*named_columns(options, role), *([known.columns[role]] if role in known.columns else [])]
            names.append({*USUAL_NAMES[role], *map(plain_name, spellings), *(["id"] if len(needed) == 1 else [])})
        hints = Hints(names, header, header_example, options.field_separator, options.encoding)
        return cls(TableSource.open(source, table, hints), options, known, hints)

    def is_absent(self, role: Role) -> bool:
        return ABSENT in map(plain_name, named_columns(self.options, role))

    def named(self, role: Role, must_exist: bool) -> str | None:
        """The first column that the user's option names. It serves all their tables, so this one may lack them."""
        names = [name for name in named_columns(self.options, role) if plain_name(name) != ABSENT]
        found = next(filter(None, map(self.source.find, names)), None)
        return self.source.require(names[0]) if names and must_exist and found is None else found

    def candidates(self, role: Role, other_names: Collection[str] = (), skipped: Collection[str] = ()) -> list[str]:
        """The columns that could have ``role``, given that the user named none."""
        if not self.source.has_header:
            # Among the user's own words for the columns, any other is one to ignore. Ids cannot be done without.
            tiers = [[role], USUAL_NAMES[role] if role in ("user", "item") else [], other_names]
        else:
            as_in_log = [plain_name(self.known.columns[role])] if role in self.known.columns else []
            tiers = [as_in_log, {*USUAL_NAMES[role], *other_names}]
        matches = ([name for name in self.source.called(tier) if name not in skipped] for tier in tiers)
        return next(filter(None, matches), [])

    def only(self, role: Role, candidates: list[str], advice: str = "") -> str:
        """The one candidate. With none or several, the user is asked."""
        if len(set(candidates)) == 1:
            return candidates[0]
        if not self.source.has_header:
            raise DataError(f"the columns given for {self.source.label} are {self.source.names}. One must be '{role}'.")
        problem = (
            f"{' and '.join(map(repr, candidates))} could each be" if candidates else "no column has a usual name for"
        )
        # The option goes to every table, so the log's own name must stay in it, and first.
        in_log = self.known.columns.get(role, ABSENT if role == "rating" and self.known.columns else None)
        prefix = f"{in_log}," if in_log else ""
        flags = " or ".join(f"--{role}_column={prefix}{name}" for name in candidates or ["NAME"])
        no_header = (
            f" If that line is no header, {self.hints.without_header}." if role != "rating" and not candidates else ""
        )
        raise DataError(
            f"in {self.source.label}, {problem} the {role} column. Its header is {self.source.names[:20]}. "
            f"Name the column with {flags}.{no_header}{advice}"
        )

    def id_column(self, role: Role, must_exist: bool = False) -> str:
        return self.named(role, must_exist) or self.only(role, self.candidates(role))

    def key_column(self, role: Role, skipped: Collection[str] = ()) -> str:
        """The id column of a table that is about users or items alone, which may be called just 'id'."""
        return self.named(role, must_exist=False) or self.only(role, self.candidates(role, ["id"], skipped))


def named_columns(options: FileOptions, role: Role) -> list[str]:
    """The names in an option such as ``user_column``: itself, or the names between its commas."""
    text = getattr(options, f"{role}_column", None)
    if text is None:
        return []
    return [text, *(name.strip() for name in text.split(",") if name.strip())] if "," in text else [text]
