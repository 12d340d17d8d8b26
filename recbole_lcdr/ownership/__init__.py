"""Which files recbole-lcdr may change: only those that it can show it wrote.

Every file is written through ``files.replacing``, which notes it in its folder's ledger and never replaces a user's
file. A command first takes its folder with ``claim``, so that a clash is refused before any work.
"""

from recbole_lcdr.ownership.claims import claim, output_path
from recbole_lcdr.ownership.proof import is_ours, remove
from recbole_lcdr.ownership.scratch import OutputError
from recbole_lcdr.ownership.work import MODEL_FILES, RUN_RECORDS, Work, run_work, search_work

__all__ = [
    "MODEL_FILES",
    "RUN_RECORDS",
    "OutputError",
    "Work",
    "claim",
    "is_ours",
    "output_path",
    "remove",
    "run_work",
    "search_work",
]
