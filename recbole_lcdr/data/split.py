"""TRANSITIONAL"""

from recbole_lcdr.data.rows import Catalog, Rows, contains  # noqa: F401
from recbole_lcdr.protocols.split import Split  # noqa: F401
