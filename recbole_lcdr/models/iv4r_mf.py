"""IV4Rec (Si et al., 2022) on MF, reconstructed with user features as the instruments."""

import torch
from torch import Tensor, nn

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.models.proxies import require_proxies
from recbole_lcdr.nn.terms import Factors

_GATE_SIZE = 32


class InstrumentedFactors(Factors):
    """Splits each item vector into the part that its instruments explain and the rest, and recombines them."""

    instruments: Tensor  # [items, features, size], as are their pseudo-inverses.
    inverses: Tensor

    def __init__(self, n_users: int, instruments: Tensor) -> None:
        n_items, size, n_features = instruments.shape
        super().__init__(n_users, n_items, size)
        self.register_buffer("instruments", instruments.mT.contiguous(), persistent=False)
        self.register_buffer("inverses", torch.linalg.pinv(instruments).contiguous(), persistent=False)
        self.gate_inputs = nn.Linear(size * (1 + n_features), 2 * _GATE_SIZE)  # The hidden layers of both gates.
        self.gates = nn.ModuleList(nn.Sequential(nn.Tanh(), nn.Linear(_GATE_SIZE, 1), nn.Sigmoid()) for _ in range(2))

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        distinct, positions = items.unique(return_inverse=True)
        rows, ones = super().item_blocks(distinct)
        vectors, instruments = rows[:, 1:].tanh(), self.instruments.index_select(0, distinct)
        fitted = (vectors[:, None] @ self.inverses.index_select(0, distinct).mT @ instruments)[:, 0]
        # Two products rather than one of joined inputs, so that no gradient is computed for the instruments.
        own, rest = self.gate_inputs.weight.tensor_split([vectors.shape[1]], dim=1)
        hidden = (vectors @ own.T + instruments.flatten(1) @ rest.T + self.gate_inputs.bias).chunk(2, dim=1)
        rebuilt = self.gates[0](hidden[0]) * fitted + self.gates[1](hidden[1]) * (vectors - fitted)
        return [torch.cat([rows[:, :1], rebuilt, ones], dim=1).index_select(0, positions)]


class IV4RMF(DebiasModel):
    """An item's instruments are the mean random embeddings of the features of the users who saw it."""

    def __init__(self, config: Config, dataset: Dataset) -> None:
        require_proxies(config, dataset)
        super().__init__(config, dataset)
        size, encoder = config["embedding_size"], dataset.catalog.user_features.encoder
        if len(encoder.features) >= size:
            raise ConfigError(f"IV4R-MF needs an embedding_size above the {len(encoder.features)} user features.")
        users = dataset.exposure(liked_only=False)
        values = (torch.randn(encoder.n_codes, size) / size**0.5).to(self.device)
        values[0] = 0
        audiences = users.exposure.transposed
        columns = [
            audiences @ values[users.proxies[:, torch.tensor(encoder.slot_features == feature)]].sum(dim=1)
            for feature in range(len(encoder.features))
        ]
        instruments = torch.stack(columns, dim=2) / audiences.counts.clamp(min=1)[:, None, None]
        self.factors = InstrumentedFactors(self.n_users, nn.functional.pad(instruments, (0, 0, 0, 0, 1, 0)))
        self.terms.append(self.factors)
