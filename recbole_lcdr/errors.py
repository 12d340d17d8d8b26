"""Errors that a user can fix. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LCDRError(Exception):
    """Base of every error whose message names a cause and a remedy."""

    exit_code = 2


class ConfigError(LCDRError):
    """A setting is unknown, out of range or not honoured."""


class UnknownSettingError(ConfigError, KeyError):
    """A model has asked its config for a key that does not exist."""

    __str__ = Exception.__str__  # A KeyError would put the message in quotes.


class DataError(LCDRError):
    """Data is missing, malformed or past a limit."""


class DivergedError(LCDRError):
    """Training produced numbers that mean nothing."""


class SavedModelError(LCDRError):
    """A saved model is missing, damaged or too new."""


class UnfinishedError(LCDRError):
    """A search or comparison stopped before all its runs were done."""

    exit_code = 1


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing if none is near."""
    by_lower_case = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[near[0]]}'?" if near else ""
