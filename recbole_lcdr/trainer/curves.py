"""Training curves for TensorBoard."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.training.phase import PhaseLog


class Curves:
    """Writes each phase's loss and validation score to a folder of ``tensorboard_dir``, if that is set."""

    def __init__(self, settings: Settings) -> None:
        root, name = settings.run.tensorboard_dir, f"{settings.model.name}-{settings.data.dataset}-{settings.run.seed}"
        self._writer = SummaryWriter(Path(root, name), flush_secs=5) if root else None
        self._n_written: Counter[str] = Counter()

    def extend(self, logs: Mapping[str, PhaseLog]) -> None:
        """Add the epochs that are not yet written."""
        if self._writer is None:
            return
        for phase, log in logs.items():
            for epoch in range(self._n_written[phase], len(log.losses)):
                self._writer.add_scalar(f"{phase}/loss", log.losses[epoch], epoch + 1)
                if (score := log.scores[epoch]) is not None:
                    self._writer.add_scalar(f"{phase}/validation", score, epoch + 1)
            self._n_written[phase] = len(log.losses)

    def close(self) -> None:
        """Write what is still buffered."""
        if self._writer:
            self._writer.close()
