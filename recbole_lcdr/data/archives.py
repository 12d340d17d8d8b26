"""Finding a publisher's files. Archives are read in memory and never unpacked, so they can write nowhere."""

import hashlib
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError

MAX_MEMBER_BYTES = 2 * 2**30
_ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class Publisher:
    """A public data set: where it comes from and how its files become tables."""

    name: str
    archive: str
    keywords: tuple[str, ...]  # An archive with one of these in its name is taken to be this data set.
    key_files: tuple[str, ...]  # Any one of these marks an unpacked copy.
    other_files: tuple[str, ...]
    parse: Callable[[Mapping[str, bytes]], Tables]
    url: str | None = None
    checksum: str | None = None

    def wants(self, file_name: str) -> bool:
        return file_name in self.key_files + self.other_files


def locate(publisher: Publisher, place: Path) -> Path | None:
    """The archive or unpacked folder at or under ``place``."""
    if place.is_file():
        return place
    files = list(_nearby_files(place))
    archives = [
        file
        for file in files
        if file.name.lower().endswith(_ARCHIVE_ENDINGS)
        and any(word in file.name.lower() for word in publisher.keywords)
    ]
    unpacked = sorted({file.parent for file in files if file.name in publisher.key_files})
    found = [file for file in archives if file.name == publisher.archive] or unpacked or archives
    if len(found) > 1:
        raise DataError(f"{found[0]} and {found[1]} could both be {publisher.name}. Point --raw_path at one of them.")
    return found[0] if found else None


def digest(publisher: Publisher, source: Path) -> str:
    total = hashlib.sha256()
    for file in [source] if source.is_file() else _wanted_files(publisher, source):
        with file.open("rb") as stream:
            total.update(hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()


def read_source(publisher: Publisher, source: Path) -> Tables:
    try:
        files = {}
        for name, size, read in _members(publisher, source):
            if publisher.wants(name):
                if size > MAX_MEMBER_BYTES:
                    raise ValueError(f"{name} is larger than the limit of {MAX_MEMBER_BYTES // 2**30} GiB")
                files[name] = read()
        return publisher.parse(files)
    except KeyError as error:
        raise DataError(f"{source} is not a complete copy of {publisher.name}: it lacks {error}.") from None
    except (ValueError, OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0].rstrip(":.")
        raise DataError(f"{source} is not a readable copy of {publisher.name}: {reason}.") from None


def fetch(publisher: Publisher, folder: Path, show_progress: bool) -> Path:
    """Download the archive into ``folder``."""
    by_hand = (
        f"Put {publisher.archive} in {folder} or pass --raw_path=PATH. "
        "To try the tool with no download, use the default, --dataset=synthetic."
    )
    if publisher.url is None or publisher.checksum is None:
        raise DataError(f"{publisher.name} is licensed to each user and cannot be downloaded for you. {by_hand}")
    from recbole_lcdr.data.downloads import DownloadError, download

    try:
        download(publisher.url, publisher.checksum, folder / publisher.archive, show_progress)
    except DownloadError as cause:
        raise DataError(f"cannot download {publisher.url}: {cause}. {by_hand}") from None
    return folder / publisher.archive


def _nearby_files(folder: Path) -> Iterator[Path]:
    for pattern in ("*", "*/*", "*/*/*", "*/*/*/*"):
        yield from islice(folder.glob(pattern), 20_000)


def _wanted_files(publisher: Publisher, folder: Path) -> list[Path]:
    return sorted(file for file in _nearby_files(folder) if publisher.wants(file.name) and file.is_file())


def _members(publisher: Publisher, source: Path) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    """Each file's base name, its size and a function that reads it, to be called before the next is taken."""
    if source.is_dir():
        yield from ((file.name, file.stat().st_size, file.read_bytes) for file in _wanted_files(publisher, source))
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as zipped:
            for entry in zipped.infolist():
                yield (
                    PurePosixPath(entry.filename).name,
                    entry.file_size,
                    zipfile.Path(zipped, entry.filename).read_bytes,
                )
    else:
        with tarfile.open(source) as tarred:
            for member in tarred:
                if member.isfile() and (stream := tarred.extractfile(member)):
                    yield PurePosixPath(member.name).name, member.size, stream.read
