"""The paper's protocol: train on the whole log, and rank each user's own randomised rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.errors import DataError
from recbole_lcdr.protocols.split import Protocol, Split
from recbole_lcdr.settings.protocol import ProtocolSettings


def on_randomized_rows(whole: Split, settings: ProtocolSettings) -> Split:
    """``whole``, which trains on the log and evaluates nothing, with its randomised rows divided by user."""
    if not whole.randomized:
        raise DataError("no randomised row has a user and an item that the log has. Ids are compared as text.")
    valid, test = divide_by_user(whole.randomized, settings)
    protocol = Protocol("randomized", "shown", "shown")
    return replace(whole, protocol=protocol, valid=valid, test=test, unused_randomized=None)


def divide_by_user(rows: Rows, settings: ProtocolSettings) -> tuple[Rows, Rows]:
    """Validation and test rows, drawn exactly as by the iDCF authors, whom the LCDR paper follows."""
    users = pd.unique(rows.users)
    n_test_users = int(settings.test_share * len(users))
    test_users = np.random.RandomState(settings.split_seed).choice(users, n_test_users, replace=False)
    is_test = np.isin(rows.users, test_users)
    return rows[~is_test], rows[is_test]
