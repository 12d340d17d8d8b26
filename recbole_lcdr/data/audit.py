"""TRANSITIONAL"""

from recbole_lcdr.protocols.audit import EVALUATION_NOTES, audit, audit_lines  # noqa: F401
