"""What the tests of reading share."""

import re
from pathlib import Path

import pytest

from recbole_lcdr import convert
from recbole_lcdr.data.store import load_tables
from recbole_lcdr.errors import LCDRError
from recbole_lcdr.settings.convert import FileOptions
from recbole_lcdr.settings.resolve import resolve_data

HEADER = "customer,sku,stars\n"
BODY = "".join(f"u{n % 7},i{n % 5},{1 + n % 9 / 2}\n" for n in range(30))
CLEAN = HEADER + BODY


def file_options(**given):
    return FileOptions.checked({"encoding": "utf-8", "skip_incomplete_rows": False, **given})


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def summary(content, file="log.csv", **options):
    """Convert a log with this content as 'mine'."""
    return str(convert("mine", interactions=write(file, content), overwrite=True, **options))


def converted(content, file="log.csv", **options):
    summary(content, file, **options)
    return inter()


def inter():
    return Path("dataset/mine/mine.inter").read_bytes()


def tables(name="mine", extra_columns=(), **settings):
    return load_tables(resolve_data({"dataset": name, **settings}), extra_columns)


def refusal(action, *arguments, **options):
    with pytest.raises(LCDRError) as caught:
        action(*arguments, **options)
    assert caught.value.exit_code == 2
    return str(caught.value)


def remedy(message, flag):
    """The first use of ``--flag`` in a message, as an option."""
    found = re.search(rf"--{flag}(?:=(\S+?))?[.,;]?(?:\s|$)", message)
    assert found, message
    return {flag: found[1] or True}
