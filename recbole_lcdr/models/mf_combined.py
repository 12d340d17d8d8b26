"""MF on the log and the randomised rows together."""

from recbole_lcdr.models.randomized import RandomizedMF
from recbole_lcdr.training.batches import EpochRows


class MFCombined(RandomizedMF):
    """The plainest use of randomised rows: they follow the log's in every epoch, and each counts as one of those."""

    def epoch_rows(self) -> EpochRows:
        return EpochRows(self.data.with_rows(self.data.rows + self.randomized.rows))
