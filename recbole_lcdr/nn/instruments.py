"""Item vectors rebuilt by regression on instruments (Si et al., 2022)."""

import torch
from torch import Tensor, nn

from recbole_lcdr.nn.table import rows_of
from recbole_lcdr.nn.terms import Factors

_GATE_SIZE = 32


class InstrumentedFactors(Factors):
    """Splits each item vector into the part that its instruments explain and the rest, and recombines them.

    Args:
        instruments: [items, size, features].
    """

    spans: Tensor  # [items, features, size]: orthonormal rows that span each item's instruments.
    # A feature with few values gives instruments that lie in a narrow subspace. The gates read coordinates in these
    # subspaces, which gives the same result as the full instruments for a fraction of the arithmetic.
    axes: Tensor  # [features, largest rank, size], with zeros past a feature's rank.
    used_axes: Tensor  # Which of them are not zero, counted through all features.
    coordinates: Tensor  # [items, used axes]

    def __init__(self, n_users: int, instruments: Tensor) -> None:
        n_items, size, n_features = instruments.shape
        super().__init__(n_users, n_items, size)
        self.gate_inputs = nn.Linear(size * (1 + n_features), 2 * _GATE_SIZE)  # The hidden layers of both gates.
        self.gates = nn.ModuleList(nn.Sequential(_Tanh(), nn.Linear(_GATE_SIZE, 1), nn.Sigmoid()) for _ in range(2))

        axes = _spanning_rows(instruments.permute(2, 1, 0))
        axes = axes[:, axes.any(dim=2).any(dim=0)]
        used_axes = axes.any(dim=2).flatten().nonzero()[:, 0]
        coordinates = torch.einsum("isf,fas->ifa", instruments, axes).flatten(1).index_select(1, used_axes)
        buffers = {"spans": _spanning_rows(instruments), "axes": axes, "used_axes": used_axes}
        for name, tensor in (buffers | {"coordinates": coordinates}).items():
            self.register_buffer(name, tensor.contiguous(), persistent=False)

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        distinct, positions = items.unique(return_inverse=True)
        rows = torch.cat(self._rebuilt(distinct), dim=1).index_select(0, positions)
        return [rows, rows.new_ones(len(items), 1)]

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        distinct, positions = items.unique(return_inverse=True)
        biases, vectors = self._rebuilt(distinct)
        # Ones meet the users' biases, so that their rows need no copy.
        vectors = nn.functional.pad(vectors, (0, 1), value=1.0).index_select(0, positions)
        return torch.linalg.vecdot(self.users(users), vectors) + biases[:, 0].index_select(0, positions)

    def _rebuilt(self, items: Tensor) -> list[Tensor]:
        """The items' [items, 1] biases and their recombined vectors."""
        rows = self.items(items)
        biases, raw_vectors = rows.split([1, rows.shape[1] - 1], dim=1)
        vectors = _tanh(raw_vectors)
        spans = rows_of(self.spans.flatten(1), items).view(-1, *self.spans.shape[1:])
        fitted = (vectors[:, None] @ spans.mT @ spans).squeeze(1)
        fitted_gate, rest_gate = self._gate_values(vectors, items)
        # a₁·fitted + a₂·rest, where rest = vectors − fitted.
        return [biases, torch.addcmul(rest_gate * vectors, fitted_gate - rest_gate, fitted)]

    def _gate_values(self, vectors: Tensor, items: Tensor) -> list[Tensor]:
        """Each gate's [items, 1] output, from the items' vectors and instruments."""
        n_features, _, size = self.axes.shape
        on_vectors, on_instruments = self.gate_inputs.weight.split([size, n_features * size], dim=1)
        on_axes = self.axes @ on_instruments.T.view(n_features, size, -1)
        on_coordinates = on_axes.flatten(0, 1).index_select(0, self.used_axes)
        hidden = nn.functional.linear(vectors, on_vectors, self.gate_inputs.bias)
        hidden = hidden.addmm_(rows_of(self.coordinates, items), on_coordinates)
        return [gate(half) for gate, half in zip(self.gates, hidden.chunk(2, dim=1), strict=True)]


def _spanning_rows(matrices: Tensor) -> Tensor:
    """Orthonormal rows that span each matrix's columns, with rows of zeros past its rank."""
    columns, strengths, _ = torch.linalg.svd(matrices, full_matrices=False)
    tolerance = matrices.shape[1] * torch.finfo(matrices.dtype).eps
    return columns.mT * (strengths > tolerance * strengths[:, :1])[:, :, None]


def _tanh(values: Tensor) -> Tensor:
    """torch's own takes nine times as long as its sigmoid on some processors."""
    return values.mul(2).sigmoid_().mul(2).sub_(1)


class _Tanh(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return _tanh(values)
