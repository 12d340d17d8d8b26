"""The data sets under ``data_path``: finding, converting and replacing them."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from recbole_lcdr.data import archives
from recbole_lcdr.data.atomic import OWN_LAYOUT, read_atomic_files, write_atomic_files
from recbole_lcdr.data.sources.coat import COAT
from recbole_lcdr.data.sources.kuairand import KUAIRAND
from recbole_lcdr.data.sources.simulator import simulate
from recbole_lcdr.data.sources.yahoo_r3 import YAHOO_R3
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError, suggestion
from recbole_lcdr.files import read_json, write_json
from recbole_lcdr.settings.data import SimulatorSettings
from recbole_lcdr.settings.properties import recbole_folder

PUBLISHERS = {publisher.name: publisher for publisher in (COAT, YAHOO_R3, KUAIRAND)}
BUILT_IN = ["synthetic", *PUBLISHERS, "ml-100k"]
MANIFEST = "manifest.json"
FORMAT = 1
logger = logging.getLogger(__name__)


def load_tables(settings: Mapping[str, Any], extra_columns: Sequence[str] = ()) -> Tables:
    """The data set that the settings name, converted first if need be.

    Args:
        settings: Where the data set is and how its atomic files are laid out.
        extra_columns: Further fields of the ``.inter`` files to keep under their own names, if the files have them.
    """
    name, folder = settings["dataset"], Path(settings["data_path"], settings["dataset"])
    manifest = _manifest(folder)
    exists = manifest is not None or any(folder.glob("*.inter"))
    if name == "synthetic" and (manifest is None or manifest["origin"] != simulator_knobs(settings)):
        return simulate(settings)
    if name in PUBLISHERS and (manifest is not None or not exists):
        source = local_source(settings, converted=exists)
        if manifest is None or (source and manifest["origin"] != {"digest": archives.digest(PUBLISHERS[name], source)}):
            tables, origin = from_publisher(settings, source)
            store(tables, folder, origin)
            manifest = _manifest(folder)
    elif name == "ml-100k" and not exists:
        folder = recbole_folder() / "dataset_example/ml-100k"
    elif not exists:
        known = sorted({*BUILT_IN, *(file.parent.name for file in folder.parent.glob("[!.]*/*.inter"))})
        raise DataError(
            f"unknown data set '{name}': there are no atomic files in {folder}.{suggestion(name, known)} "
            f"Known data sets: {', '.join(known)}. To add your own, use the convert command."
        )
    if manifest is None:
        return read_atomic_files(folder, name, settings, extra_columns)
    if manifest["missing"]:
        raise DataError(f"{folder / manifest['missing'][0]} is missing. Run convert again.")
    for file, stamp in manifest["origin"].get("files", {}).items():
        if os.path.isfile(file) and _stamp(file) != stamp:
            logger.warning("%s has changed since '%s' was converted; run convert again to use it.", file, name)
    tables = read_atomic_files(folder, manifest["name"], {**settings, **OWN_LAYOUT}, extra_columns)
    tables.threshold, tables.columns = manifest["positive_threshold"], manifest["columns"]
    tables.has_ratings = not tables.columns or "rating" in tables.columns
    return tables


def local_source(settings: Mapping[str, Any], converted: bool = False) -> Path | None:
    places = [Path(settings["data_path"], "raw"), Path(settings["data_path"], settings["dataset"])]
    if settings["raw_path"]:
        if not os.path.exists(settings["raw_path"]):
            if not converted:
                raise DataError(f"raw_path is {settings['raw_path']}, which does not exist.")
            logger.warning("raw_path %s does not exist; using the converted data.", settings["raw_path"])
        places.insert(0, Path(settings["raw_path"]))
    return next(filter(None, (archives.locate(PUBLISHERS[settings["dataset"]], place) for place in places)), None)


def from_publisher(settings: Mapping[str, Any], source: Path | None) -> tuple[Tables, dict[str, Any]]:
    publisher = PUBLISHERS[settings["dataset"]]
    source = source or archives.download(
        publisher, Path(settings["data_path"], "raw"), settings.get("show_progress", True)
    )
    logger.info("Converting %s", source)
    return archives.read_source(publisher, source), {"digest": archives.digest(publisher, source)}


def simulator_knobs(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in SimulatorSettings.model_fields}


def stamps(options: Mapping[str, Any]) -> dict[str, list[int]]:
    sources = (options[role] for role in ("interactions", "randomized", "users", "items"))
    paths = [Path(source).expanduser().resolve() for source in sources if isinstance(source, str | os.PathLike)]
    return {str(path): _stamp(path) for path in paths}


def _stamp(file: str | Path) -> list[int]:
    status = os.stat(file)
    return [status.st_size, status.st_mtime_ns]


def _manifest(folder: Path) -> dict[str, Any] | None:
    if not (folder / MANIFEST).is_file():
        return None
    try:
        manifest = read_json(folder / MANIFEST)
        is_newer = manifest["format"] > FORMAT
        missing = [file for file in manifest["files"] if not (folder / file).is_file()]
    except (ValueError, KeyError, TypeError):
        raise DataError(
            f"{folder / MANIFEST} is damaged. Remove the atomic files beside it and convert again."
        ) from None
    if is_newer:
        raise DataError(f"{folder} was written by a newer recbole-lcdr. Upgrade, or use another data_path.")
    return manifest | {"missing": missing}


def store(tables: Tables, folder: Path, origin: dict[str, Any]) -> None:
    """Build the new folder beside the old one and swap them. The user's other files in it are carried over."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    name, folder = folder.name, folder.resolve()
    new, old = folder.with_name(f".{folder.name}.new"), folder.with_name(f".{folder.name}.old")
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if old.exists() and not folder.exists():
            old.rename(folder)  # An earlier swap was killed between its two renames.
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        manifest = _manifest(folder)
        ours = {MANIFEST, *manifest["files"]} if manifest else set()
        if any(file.name not in ours for file in folder.glob("*.inter")):
            raise DataError(f"{folder} holds atomic files that convert did not write. Choose another --dataset name.")
        try:
            new.mkdir()
            write_atomic_files(tables, new, name)
            files = sorted(os.listdir(new))
            content = {"format": FORMAT, "name": name, "files": files, "positive_threshold": tables.threshold}
            write_json(new / MANIFEST, content | {"columns": tables.columns, "origin": origin})
            if folder.exists():
                if clashes := (set(files) - ours) & set(os.listdir(folder)):
                    raise DataError(f"{folder / min(clashes)} was not written by convert. Move it away first.")
                shutil.copytree(
                    folder,
                    new,
                    symlinks=True,
                    ignore=lambda where, _: ours if Path(where) == folder else (),
                    dirs_exist_ok=True,
                )
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)
            shutil.rmtree(new, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)
