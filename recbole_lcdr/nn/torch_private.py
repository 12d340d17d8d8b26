"""The only private name of torch that the project uses.

``torch.optim.Adam(fused=True)`` runs the same kernel. But the first ``torch.optim`` optimiser of a process imports the
compiler stack, which takes longer than a whole run on small data, and its bookkeeping costs as much as a small step.
"""

import torch
from torch import Tensor

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


def fused_adam_step(
    weights: list[Tensor],
    gradients: list[Tensor],
    means: list[Tensor],
    squares: list[Tensor],
    *,
    count: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Take Adam's step number ``count`` in place. The four lists are parallel, and their tensors contiguous."""
    counts = [torch.full((), count, dtype=torch.float32, device=weights[0].device)] * len(weights)
    torch._fused_adam_(
        weights,
        gradients,
        means,
        squares,
        [],  # AMSGrad's maxima, which are not used.
        counts,
        lr=learning_rate,
        beta1=BETA1,
        beta2=BETA2,
        weight_decay=weight_decay,
        eps=EPSILON,
        amsgrad=False,
        maximize=False,
    )
