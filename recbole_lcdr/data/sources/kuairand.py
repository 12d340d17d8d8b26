"""KuaiRand-Pure (Gao et al., 2022), filtered as in the LCDR paper."""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd

from recbole_lcdr.data.archives import Publisher
from recbole_lcdr.data.tables import Tables, numbered_rows

_STANDARD_LOGS = ("log_standard_4_08_to_4_21_pure.csv", "log_standard_4_22_to_5_08_pure.csv")
_RANDOM_LOG = "log_random_4_22_to_5_08_pure.csv"
_USERS, _VIDEOS = "user_features_pure.csv", "video_features_basic_pure.csv"
_LOG_COLUMNS = ["user_id", "video_id", "is_click"]
_PROXIES = [
    "user_active_degree",
    "is_live_streamer",
    "is_video_author",
    *(f"{count}_range" for count in ("follow_user_num", "fans_user_num", "friend_user_num", "register_days")),
    *(f"onehot_feat{number}" for number in (0, 1, 2, 6, 9, 10, 11)),
]
_LEAST_ROWS = 10


def parse(files: Mapping[str, bytes]) -> Tables:
    log = pd.concat([_log(files, name) for name in _STANDARD_LOGS])
    for column in ("user_id", "video_id"):
        log = log[log.groupby(column)[column].transform("size") >= _LEAST_ROWS]
    if log.empty:
        raise ValueError(f"no user and video has {_LEAST_ROWS} rows in the standard logs")
    randomized = _log(files, _RANDOM_LOG)
    randomized = randomized[randomized["user_id"].isin(log["user_id"]) & randomized["video_id"].isin(log["video_id"])]
    users = _texts(files[_USERS], ["user_id", *_PROXIES]).replace({"is_live_streamer": {"-124": "0"}})
    videos = _texts(files[_VIDEOS], ["video_id", "tag", "video_duration"])
    videos["tag"] = videos["tag"].str.replace(",", " ").str.split().map(tuple)
    videos["video_duration"] = pd.to_numeric(videos["video_duration"], errors="coerce").astype(float)
    return Tables(numbered_rows(*log.to_numpy().T), numbered_rows(*randomized.to_numpy().T), users, videos, threshold=1)


def _log(files: Mapping[str, bytes], name: str) -> pd.DataFrame:
    rows = pd.read_csv(io.BytesIO(files[name]), usecols=_LOG_COLUMNS, dtype=np.int32)[_LOG_COLUMNS]
    if not rows["is_click"].isin([0, 1]).all():
        raise ValueError(f"is_click in {name} must be 0 or 1")
    return rows


def _texts(content: bytes, columns: list[str]) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(content), usecols=columns, dtype=str, keep_default_na=False).set_index(columns[0])


KUAIRAND = Publisher(
    name="kuairand",
    archive="KuaiRand-Pure.tar.gz",
    keywords=("kuairand",),
    key_files=(_RANDOM_LOG,),
    other_files=(*_STANDARD_LOGS, _USERS, _VIDEOS),
    parse=parse,
    url="https://zenodo.org/records/10439422/files/KuaiRand-Pure.tar.gz",
    checksum="sha256:c814bf6f3624c0cfae83c57de3df26b2ed206e5c57bab4c4dcbfabbabe20cbf0",
)
