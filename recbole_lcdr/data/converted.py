"""The folders that ``convert`` writes: atomic files in one fixed layout, and their manifest."""

import glob
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbole_lcdr.data.atomic import AtomicFolder
from recbole_lcdr.data.manifest import MANIFEST, TABLE_SUFFIXES, Manifest, Recipe
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError
from recbole_lcdr.files import replacing
from recbole_lcdr.ownership import Work, claim, is_ours
from recbole_lcdr.ownership.ledger import checksum
from recbole_lcdr.settings.data import DataSettings

_ALL_SUFFIXES = (*TABLE_SUFFIXES.values(), "confounder")
# How these files are written, whatever the settings say about other people's.
_OWN_LAYOUT = {
    "USER_ID_FIELD": "user_id",
    "ITEM_ID_FIELD": "item_id",
    "RATING_FIELD": "rating",
    "TIME_FIELD": "timestamp",
    "PROPENSITY_FIELD": "propensity",
    "field_separator": "\t",
    "seq_separator": " ",
    "encoding": "utf-8",
}


@contextmanager
def claimed(folder: Path, suffixes: Collection[str] = _ALL_SUFFIXES, overwrite: bool = False) -> Iterator[None]:
    """Hold ``folder`` while its tables are read and written. Earlier ones that are not written again are removed."""
    names = [f"{folder.name}.{suffix}" for suffix in suffixes]
    # Under any name, a user's own log would be mixed up with ours.
    listed = manifest.files if (manifest := Manifest.read(folder)) else []
    for path in sorted(folder.glob("*.inter")):
        if path.name not in listed and not is_ours(path):
            raise DataError(f"{folder} holds atomic files that convert did not write. Choose another --dataset name.")
    with claim(folder, Work("data set", (MANIFEST, *map(glob.escape, names))), overwrite=overwrite, wait=True):
        yield


def write_converted(tables: Tables, folder: Path, origin: dict[str, Any], recipe: Recipe | None = None) -> Manifest:
    """Write into a claimed folder. No file is replaced until all are complete, and the manifest is the last."""
    frames = {f"{folder.name}.{suffix}": frame for suffix, frame in _frames(tables).items()}
    with ExitStack() as stack:
        scratch = {name: stack.enter_context(replacing(folder / name)) for name in (MANIFEST, *frames)}
        for name, frame in frames.items():
            write_atomic_file(frame, scratch[name])
        manifest = Manifest(
            name=folder.name,
            files=sorted(frames),
            checksums={name: checksum(scratch[name]) for name in frames},
            positive_threshold=tables.threshold,
            columns=tables.columns,
            origin=origin,
            recipe=recipe,
        )
        scratch[MANIFEST].write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return manifest


def check_converted(folder: Path, manifest: Manifest) -> None:
    """Refuse a folder whose files are not those that were written."""
    for name in manifest.files:
        path = folder / name
        if not path.is_file():
            raise DataError(f"{path} is missing. Run convert again.")
        if name in manifest.checksums and checksum(path) != manifest.checksums[name]:
            raise DataError(
                f"{path} was cut short or changed after convert wrote it. Run convert again with --overwrite. If the "
                f"change is yours and should stay, delete {folder / MANIFEST}."
            )


def read_converted(
    folder: Path, manifest: Manifest, settings: DataSettings, extra_columns: Sequence[str] = ()
) -> Tables:
    atomic = AtomicFolder(folder, manifest.name, settings.model_copy(update=_OWN_LAYOUT), keeps_unique_features=True)
    tables = atomic.read(extra_columns)
    tables.columns = manifest.columns
    if tables.has_ratings:
        tables.threshold = manifest.positive_threshold
        # A log of likes alone is written with a rating, which puts it on the scale of its randomised rows.
        tables.has_ratings = not manifest.columns or "rating" in manifest.columns
    return tables


def write_atomic_file(frame: pd.DataFrame, path: Path) -> None:
    """Cells are quoted only if one of them needs it, which keeps the usual file plain for any reader."""
    fields = dict(_typed(frame[name]) for name in frame)
    if len({field.rpartition(":")[0] for field in fields}) < frame.shape[1]:
        raise DataError(f"two of the columns {list(frame)} differ only in spaces, colons or quotes. Rename one.")
    texts = [values.dictionary for values in fields.values() if pa.types.is_dictionary(values.type)]
    needs_quotes = any(pc.any(pc.match_substring_regex(distinct, '[\t"\r\n]')).as_py() for distinct in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=2**14, delimiter="\t", quoting_style="needed" if needs_quotes else "none"
    )
    with path.open("wb") as file:
        file.write("\t".join(fields).encode() + b"\n")
        pyarrow.csv.write_csv(pa.table(fields), file, options)


def _frames(tables: Tables) -> dict[str, pd.DataFrame]:
    """The content of each file, by suffix."""
    frames = {}
    for suffix, rows in (("inter", tables.log), ("random.inter", tables.randomized)):
        if rows is not None:
            frames[suffix] = rows.rename(columns={"time": _OWN_LAYOUT["TIME_FIELD"]})
    for suffix, table in (("user", tables.users), ("item", tables.items), ("confounder", tables.confounder)):
        if table is not None:
            id_field = "item_id" if suffix == "item" else "user_id"
            frames[suffix] = table.rename(columns={id_field: f"{id_field}_feature"}).rename_axis(id_field).reset_index()
    return frames


def _typed(column: pd.Series) -> tuple[str, pa.Array]:
    """A column's field in the header, and its values."""
    name = " ".join(re.sub('[:"]', " ", str(column.name)).split())
    if pd.api.types.is_float_dtype(column):
        numbers = pa.array(column.to_numpy(), from_pandas=True)
        with suppress(pa.ArrowInvalid):  # Whole numbers are written faster as integers, and with no exponent.
            numbers = numbers.cast(pa.int64())
        return f"{name}:float", numbers
    holds_tags = len(column) > 0 and isinstance(column.iloc[0], tuple)
    values = pd.Categorical(column.map(" ".join) if holds_tags else column)
    texts = pa.array(values.categories.astype(str).to_numpy(object), pa.string())
    codes = pa.array(values.codes, mask=values.codes < 0)
    return f"{name}:{'token_seq' if holds_tags else 'token'}", pa.DictionaryArray.from_arrays(codes, texts)
