"""The converters, on invented files in each publisher's layout."""

import hashlib
import io
import os
import socket
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recbole_lcdr import convert
from recbole_lcdr.data import converted, downloads, store
from recbole_lcdr.errors import DataError
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data


def load(**settings):
    return load_split(resolve_data(settings))


def matrix(values):
    return "\r\n".join(" ".join(map(str, row)) for row in values)


def coat_files(seed=0):
    rng = np.random.default_rng(seed)
    files = {f"coat/{name}.ascii": matrix(rng.integers(0, 6, (20, 12))) for name in ("train", "test")}
    for role, count in (("user", 20), ("item", 12)):
        files[f"coat/f/{role}_features.ascii"] = matrix(np.eye(2, dtype=int)[rng.integers(2, size=count)])
        files[f"coat/f/{role}_features_map.txt"] = "size:very small\r\nsize:large"
    return files


def pack(path, files):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    elif path.suffix:
        with tarfile.open(path, "w:gz") as archive:
            for name, text in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
    else:
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)
    return path


def test_an_archive_its_folder_and_an_unpacked_copy_agree():
    pack("raw/coat.zip", coat_files())
    pack("unpacked", coat_files())
    splits = [
        load(dataset="coat", raw_path=path, data_path=f"d{n}")
        for n, path in enumerate(["raw/coat.zip", "raw", "unpacked"])
    ]
    assert len({split.digest for split in splits}) == 1
    assert len(splits[0].train) == np.count_nonzero(np.random.default_rng(0).integers(0, 6, (20, 12)))
    assert splits[0].catalog.user_features.encoder.features[0].values == ["large", "very small"]


def test_a_changed_source_or_split_seed_is_never_stale():
    first = load(dataset="coat", raw_path=pack("coat.zip", coat_files(0)))
    assert load(dataset="coat").digest == first.digest
    assert set(load(dataset="coat", split_seed=1).test.users) != set(first.test.users)
    assert load(dataset="coat", raw_path=pack("coat.zip", coat_files(1))).digest != first.digest


def test_a_failed_conversion_leaves_what_was_there(monkeypatch):
    def interrupted(frame, path):
        if "rating" not in frame:
            raise KeyboardInterrupt
        path.write_text("the log, which is written first")

    first = load(dataset="coat", raw_path=pack("coat.zip", coat_files(0)))
    Path("dataset/coat/notes.txt").write_text("mine")
    with monkeypatch.context() as patch:
        patch.setattr(converted, "write_atomic_file", interrupted)
        for data_path in ("dataset", "fresh"):
            with pytest.raises(KeyboardInterrupt):
                convert("coat", raw_path=pack("coat.zip", coat_files(1)), data_path=data_path)
    assert load(dataset="coat").digest == first.digest
    assert not list(Path("fresh").rglob("*.inter"))
    convert("coat", raw_path="coat.zip")
    assert Path("dataset/coat/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("archive", ["box/coat.zip", "box/coat.tgz"])
def test_an_archive_cannot_write_anywhere(archive, tmp_path):
    convert(
        "coat",
        raw_path=pack(archive, coat_files() | {"../escaped": "x", f"{tmp_path}/absolute": "x"}),
        data_path="box/d",
    )
    assert os.listdir() == ["box"] and not list(Path().rglob("escaped"))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"coat/test.ascii": None}, "lacks 'test.ascii'"), ({"coat/test.ascii": "1 2\n3 9"}, "matrices of one shape")],
)
def test_a_wrong_copy_is_named(change, message):
    files = {name: text for name, text in (coat_files() | change).items() if text}
    with pytest.raises(DataError, match=message):
        convert("coat", raw_path=pack("coat.zip", files))


def test_downloads_are_verified(monkeypatch):
    checksum = hashlib.sha256(pack("site/coat.zip", coat_files()).read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path("site").resolve())) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        local = replace(store.COAT, url=f"http://127.0.0.1:{server.server_port}/coat.zip")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(store.PUBLISHERS, "coat", local)
        with pytest.raises(DataError, match="wrong checksum"):
            load(dataset="coat")
        assert not os.listdir("dataset/raw")
        monkeypatch.setitem(store.PUBLISHERS, "coat", replace(local, checksum=f"sha256:{checksum}"))
        assert len(load(dataset="coat").catalog.user_ids) == 20
        server.shutdown()


def test_without_a_network_the_error_says_what_to_do(monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{refusing.getsockname()[1]}/coat.zip"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "SECONDS_BEFORE_RETRIES", ())
        monkeypatch.setitem(store.PUBLISHERS, "coat", replace(store.COAT, url=url))
        with pytest.raises(DataError, match=rf"{url}.*Put coat.zip in .*raw.*--dataset=synthetic"):
            load(dataset="coat")


@pytest.mark.parametrize(
    ("names", "separator", "first_id"),
    [
        ([f"ydata-ymusic-rating-study-v1_0-{part}.txt" for part in ("train", "test", "survey-answers")], "\t", 1),
        (["train.txt", "test.txt"], "\t", 1),
        (["user.txt", "random.txt"], ",", 0),
    ],
)
def test_yahoo_keeps_the_surveyed_users(names, separator, first_id):
    def ratings(n_users):
        rows = [
            (user + first_id, song + first_id, 1 + (user + song) % 5) for user in range(n_users) for song in range(5)
        ]
        return "\n".join(separator.join(map(str, row)) for row in rows)

    texts = [ratings(15), ratings(10), "\n".join("\t".join([str(1 + user % 5)] * 7) for user in range(10))]
    facts = convert("yahoo_r3", raw_path=pack("dataset.tgz", dict(zip(names, texts, strict=False)))).audit
    assert (facts["users"], facts["train_rows"], facts["test_rows"]) == (10, 50, 35)
    assert len(facts["user_features"]) == (7 if len(names) == 3 else 0)


def test_yahoo_is_never_downloaded():
    with pytest.raises(DataError, match="cannot be downloaded"):
        load(dataset="yahoo_r3")


def test_kuairand_filters_users_and_then_videos_once():
    def log(pairs):
        rows = [{"date": 1, "user_id": u, "video_id": v, "is_click": (u + v) % 2} for u, v in pairs]
        return pd.DataFrame(rows).to_csv(index=False)

    # User 10 has too few rows, which costs video 10 its tenth row. User 11 stays, though left with one row.
    core = [(user, video) for user in range(10) for video in range(10)]
    extra = [(0, 0), (10, 10), (11, 0), *[(11, 10)] * 9]
    ranges = dict.fromkeys(
        [f"{name}_range" for name in ("follow_user_num", "fans_user_num", "friend_user_num", "register_days")], "[1,5)"
    )
    users = pd.DataFrame({"user_id": range(12), "user_active_degree": "full", "is_video_author": 1, **ranges})
    users = users.assign(is_live_streamer=[-124, 0, 1] * 4, **{f"onehot_feat{number}": 1 for number in range(18)})
    videos = pd.DataFrame({"video_id": range(3), "tag": ["1,2", "", "2"], "video_duration": [5.0, None, 9.0]})
    files = {
        "log_standard_4_08_to_4_21_pure.csv": log(core),
        "log_standard_4_22_to_5_08_pure.csv": log(extra),
        "log_random_4_22_to_5_08_pure.csv": log([*core, (10, 0), (0, 10)]),
        "user_features_pure.csv": users.to_csv(index=False),
        "video_features_basic_pure.csv": videos.to_csv(index=False),
    }
    split = load(
        dataset="kuairand", raw_path=pack("KuaiRand-Pure.tar.gz", {f"K/data/{k}": v for k, v in files.items()})
    )
    assert (len(split.catalog.user_ids), len(split.catalog.item_ids), len(split.train)) == (11, 10, 102)
    assert len(split.valid) + len(split.test) == 100
    values = {feature.name: feature.values for feature in split.catalog.user_features.encoder.features}
    assert (len(values), values["is_live_streamer"], values["fans_user_num_range"]) == (14, ["0", "1"], ["[1,5)"])
    assert split.catalog.item_features.encoder.features[0].values == ["1", "2"]
