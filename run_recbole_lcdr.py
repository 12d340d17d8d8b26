"""The ``recbole-lcdr`` command, run from a checkout."""

import sys

from recbole_lcdr.cli import main

if __name__ == "__main__":
    sys.exit(main())
