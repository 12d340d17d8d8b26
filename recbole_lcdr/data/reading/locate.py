"""The files that a user means by a path, a folder, a pattern, a zip or a list of these."""

import glob
import os
import re
import zipfile
from pathlib import Path, PurePath, PurePosixPath

from recbole_lcdr.data.reading.streams import File
from recbole_lcdr.errors import DataError, suggestion

# What exporters leave beside the parts of a table: _SUCCESS, .crc files, __MACOSX, Excel's lock files, and notes.
_NOT_A_PART = re.compile(r"[._].*|~\$.*|(readme|licen[cs]e)\b.*|thumbs\.db|desktop\.ini|.*\.(md|pdf)", re.IGNORECASE)


def named_paths(source: object, role: str) -> list[str]:
    """The absolute paths and patterns in ``source``: one, a list, or text with commas between them."""
    if isinstance(source, list | tuple) and source:
        return [path for member in source for path in named_paths(member, role)]
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"{role} must be one DataFrame or the paths of files, but has a {type(source).__name__}.")
    whole = os.path.expanduser(source)
    names = [whole] if _disk_paths(whole) else [os.path.expanduser(name.strip()) for name in whole.split(",")]
    if not all(names):
        raise DataError(f"{role} is '{whole}', which lacks a file name.")
    return [os.path.abspath(name) for name in names]


def find_files(paths: list[str]) -> list[File]:
    """The files under ``paths``, each once, in the order given and then by name."""
    files = {str(file): file for path in paths for file in _files_under(path)}
    return list(files.values())


def exists(path: str) -> bool:
    """Whether ``path`` leads to any file. An emptied folder does not."""
    return any(found.is_file() or _parts_in(found) for found, _ in _disk_paths(path))


def _disk_paths(name: str) -> list[tuple[Path, str | None]]:
    """What ``name`` stands for on disk, each with the member that follows a '#'."""
    if os.path.exists(name):
        return [(Path(name), None)]
    container, _, member = name.rpartition("#")
    if os.path.isfile(container):
        return [(Path(container), member)]
    # Brackets are commoner in the names of folders than in patterns.
    matches = glob.glob(name.replace("[", "[[]"), recursive=True) or glob.glob(name, recursive=True)
    return [(Path(match), None) for match in sorted(matches) if _is_part(PurePath(Path(match).name))]


def _files_under(name: str) -> list[File]:
    found = _disk_paths(name)
    if not found:
        neighbours = (path.name for path in Path(name).parent.glob("*"))
        raise DataError(f"cannot read {name}: no such file.{suggestion(Path(name).name, neighbours)}")
    files = []
    for path, member in found:
        if path.is_dir():
            files += [part for file in _parts_in(path) for part in _unzipped(File(file, root=path))]
        else:
            files += _unzipped(File(path, member))
    if not files:
        raise DataError(f"{name} holds no files to read.")
    return files


def _parts_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file() and _is_part(file.relative_to(folder)))


def _unzipped(file: File) -> list[File]:
    if file.path.suffix.lower() != ".zip":
        return [file]
    with File(file.path).open() as stream, zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if any(entry.flag_bits & 1 for entry in entries):
        raise DataError(f"{file.path} is locked with a password. Unpack it first.")
    names = sorted(entry.filename for entry in entries)
    if file.member is None:
        return [File(file.path, name) for name in names if _is_part(PurePosixPath(name))]
    if file.member not in names:
        raise DataError(f"{file.path} does not hold '{file.member}'. It holds {names[:20]}.")
    return [file]


def _is_part(inner_path: PurePath) -> bool:
    return not any(_NOT_A_PART.fullmatch(name) for name in inner_path.parts)
