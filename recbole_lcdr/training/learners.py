"""RecBole's ``learner`` and ``clip_grad_norm``, through torch's own optimisers."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from recbole_lcdr.settings.training import GradientSettings

_CLASS_NAMES = {"adamw": "AdamW", "sgd": "SGD", "adagrad": "Adagrad", "rmsprop": "RMSprop"}


def needs_torch_optimizer(settings: GradientSettings) -> bool:
    """Whether the settings ask for more than our own Adam does, which is sparse by itself on large tables."""
    return settings.learner in _CLASS_NAMES or settings.clip_grad_norm is not None


class TorchOptimizer:
    """Minimises a loss over the parameters of ``parts``. A step costs as much as the tables are large."""

    def __init__(
        self, parts: Sequence[nn.Module], learning_rate: float, weight_decay: float, settings: GradientSettings
    ) -> None:
        self.weights = [weight for weight in nn.ModuleList(parts).parameters() if weight.requires_grad]
        self.clipping = settings.clip_grad_norm
        optimizer_class = getattr(torch.optim, _CLASS_NAMES.get(settings.learner, "Adam"))
        self.optimizer = optimizer_class(self.weights, lr=learning_rate, weight_decay=weight_decay)

    def step(self, compute_loss: Callable[[], Tensor]) -> Tensor:
        """Take one step on the loss that ``compute_loss`` builds, and return that loss."""
        loss = compute_loss()
        loss.backward(inputs=self.weights)
        if self.clipping:
            nn.utils.clip_grad_norm_(self.weights, self.clipping.max_norm, self.clipping.norm_type)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        """Nothing: torch makes its state during the first step, so such a run starts phase two again."""
        return {}

    def restore(self, stored: dict[str, Tensor]) -> None:
        """There is no stored state to take up."""
