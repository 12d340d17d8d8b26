"""Progress bars that stay out of the way of short work and of log files."""

import sys

from tqdm import tqdm


def progress_bar(description: str, total: int, unit: str, show: bool, done: int = 0) -> tqdm:
    seconds_between_updates = 0.1 if sys.stderr.isatty() else 10
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit=unit,
        disable=not show,
        leave=False,
        delay=1,
        mininterval=seconds_between_updates,
    )
