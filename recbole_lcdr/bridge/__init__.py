"""RecBole's classes as this project needs them. All knowledge of RecBole's quirks lives here."""

import numpy as np

# RecBole's metrics use this alias, which NumPy has removed.
np.float = np.float64  # type: ignore[attr-defined]
