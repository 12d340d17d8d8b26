"""The data sets under ``data_path``: finding one, and converting it first if it is new or its source has changed."""

import logging
from collections.abc import Sequence
from pathlib import Path

from recbole_lcdr.data import archives
from recbole_lcdr.data.atomic import AtomicFolder
from recbole_lcdr.data.converted import check_converted, claimed, read_converted, write_converted
from recbole_lcdr.data.manifest import TABLE_SUFFIXES, Manifest, stamp
from recbole_lcdr.data.sources.coat import COAT
from recbole_lcdr.data.sources.kuairand import KUAIRAND
from recbole_lcdr.data.sources.own_files import read_own_files
from recbole_lcdr.data.sources.simulator import simulate
from recbole_lcdr.data.sources.yahoo_r3 import YAHOO_R3
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError, suggestion
from recbole_lcdr.settings.data import DataSettings
from recbole_lcdr.settings.properties import recbole_folder
from recbole_lcdr.settings.sections import Settings, SourceSettings

PUBLISHERS = {publisher.name: publisher for publisher in (COAT, YAHOO_R3, KUAIRAND)}
BUILT_IN = ["synthetic", *PUBLISHERS, "ml-100k"]
logger = logging.getLogger(__name__)


def load_tables(settings: SourceSettings, extra_columns: Sequence[str] = ()) -> Tables:
    """The data set that the settings name, converted first if need be.

    Args:
        settings: Where the data set is and how its atomic files are laid out.
        extra_columns: Further fields of the ``.inter`` files to keep under their own names, if the files have them.
    """
    data, folder = settings.data, folder_of(settings.data)
    manifest = Manifest.read(folder)
    if settings.simulator is not None and (manifest is None or manifest.origin != settings.simulator.model_dump()):
        return simulate(settings.simulator)
    if manifest is None and any(folder.glob("*.inter")):
        return AtomicFolder(folder, data.dataset, data).read(extra_columns)
    if manifest is None and data.dataset == "ml-100k":
        return AtomicFolder(recbole_folder() / "dataset_example/ml-100k", data.dataset, data).read(extra_columns)

    if manifest is not None:
        check_converted(folder, manifest)
    if data.dataset in PUBLISHERS:
        manifest = _current_with_publisher(settings, manifest)
    elif manifest is not None:
        manifest = _current_with_own_files(data, manifest)
    else:
        raise _unknown(folder)
    return read_converted(folder, manifest, data, extra_columns)


def folder_of(data: DataSettings) -> Path:
    return Path(data.data_path, data.dataset)


def read_publisher(settings: SourceSettings) -> tuple[Tables, dict[str, str]]:
    """A public data set's tables, from a local copy or else a download, and their origin for the manifest."""
    data, publisher = settings.data, PUBLISHERS[settings.data.dataset]
    show_progress = settings.run.show_progress if isinstance(settings, Settings) else True
    source = _local_copy(data, is_needed=True) or archives.fetch(publisher, Path(data.data_path, "raw"), show_progress)
    logger.info("Converting %s", source)
    return archives.read_source(publisher, source), {"digest": archives.digest(publisher, source)}


def _current_with_publisher(settings: SourceSettings, manifest: Manifest | None) -> Manifest:
    data, folder = settings.data, folder_of(settings.data)
    if manifest is not None:
        source = _local_copy(data, is_needed=False)
        if source is None or manifest.origin == {"digest": archives.digest(PUBLISHERS[data.dataset], source)}:
            return manifest
    with claimed(folder):
        tables, origin = read_publisher(settings)
        return write_converted(tables, folder, origin)


def _current_with_own_files(data: DataSettings, manifest: Manifest) -> Manifest:
    """Convert again, with the same options, if a source has changed. The snapshot stands in for those that are gone."""
    folder, recipe = folder_of(data), manifest.recipe
    if recipe is None:
        # Format 1 kept no options to convert with.
        for file, old_stamp in manifest.origin.get("files", {}).items():
            if Path(file).is_file() and stamp(Path(file)) != old_stamp:
                logger.warning(
                    "%s has changed since '%s' was converted; run convert again to use it.", file, data.dataset
                )
        return manifest
    current = recipe.refreshed()
    changed = [table for table, source in current.sources.items() if source != recipe.sources[table]]
    if not changed:
        return manifest

    logger.warning("The files of --%s have changed, so '%s' is converted again.", " and --".join(changed), data.dataset)
    options = current.convert_options()
    tables_held = {table: suffix for table, suffix in TABLE_SUFFIXES.items() if manifest.has(suffix)}
    with claimed(folder, tables_held.values()):
        earlier = None
        if any(getattr(options, table) is None for table in tables_held):
            earlier = read_converted(folder, manifest, data.model_copy(update={"load_col": None, "unload_col": None}))
        try:
            tables = read_own_files(options, recipe.positive_threshold, earlier)
        except DataError as fault:
            raise DataError(
                f"the files of '{data.dataset}' have changed and cannot be converted as before: {fault} "
                "Any flags named here are those of convert."
            ) from None
        for line in tables.notes:
            logger.info("%s", line)
        return write_converted(tables, folder, {}, current)


def _local_copy(data: DataSettings, is_needed: bool) -> Path | None:
    places = [Path(data.data_path, "raw"), folder_of(data)]
    if data.raw_path and Path(data.raw_path).exists():
        places.insert(0, Path(data.raw_path))
    elif data.raw_path and is_needed:
        raise DataError(f"raw_path is {data.raw_path}, which does not exist.")
    elif data.raw_path:
        logger.warning("raw_path %s does not exist; using the converted data.", data.raw_path)
    return next(filter(None, (archives.locate(PUBLISHERS[data.dataset], place) for place in places)), None)


def _unknown(folder: Path) -> DataError:
    known = sorted({*BUILT_IN, *(file.parent.name for file in folder.parent.glob("[!.]*/*.inter"))})
    return DataError(
        f"unknown data set '{folder.name}': there are no atomic files in {folder}.{suggestion(folder.name, known)} "
        f"Known data sets: {', '.join(known)}. To add your own, use the convert command."
    )
