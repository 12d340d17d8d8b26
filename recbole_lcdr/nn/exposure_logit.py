"""A term that adds a trained decoder's exposure logit to a score."""

from collections.abc import Sequence

import torch
from torch import Tensor

from recbole_lcdr.nn.autoencoders import Autoencoder
from recbole_lcdr.nn.terms import Term


class ExposureLogit(Term):
    """``weight`` times the logit of p(a_ui = 1 | z_u), averaged over the decoders. It is 0 in training.

    The logit is the inner product of the decoder's last hidden layer with the item's output weights, so the whole
    score remains an inner product.

    Args:
        n_users: With the padding user.
        n_items: With the padding item.
        width: The decoders' hidden units and biases, in all.
        weight: The weight to begin with.
    """

    users: Tensor
    items: Tensor
    weight: Tensor

    def __init__(self, n_users: int, n_items: int, width: int, weight: float) -> None:
        super().__init__()
        self.register_buffer("users", torch.zeros(n_users, width))
        self.register_buffer("items", torch.zeros(n_items, width))
        self.register_buffer("weight", torch.tensor(weight))

    @torch.no_grad()
    def take(self, autoencoders: Sequence[Autoencoder], codes: Sequence[Tensor]) -> None:
        """Keep what each trained autoencoder makes of its users' ``codes``, which lack the padding user."""
        decoded = [autoencoder.decode(own) for autoencoder, own in zip(autoencoders, codes, strict=True)]
        self.users[1:] = torch.cat(decoded, dim=1)
        self.items[1:] = torch.cat([autoencoder.item_output for autoencoder in autoencoders], dim=1) / len(decoded)

    def user_blocks(self, users: Tensor) -> list[Tensor]:
        return [self.users.index_select(0, users)]

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        return [self.items.index_select(0, items) * (0 if self.training else self.weight)]

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        return self.weight.new_zeros(len(users)) if self.training else super().forward(users, items)
