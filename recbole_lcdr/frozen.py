"""Phase one's trained networks, run in NumPy so that serving needs no torch.

Saved models hold these arrays under these names, so the names are part of the saved format.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.principal import one_hot

_SLOPE = 0.2


@dataclass(frozen=True)
class FrozenAutoencoder:
    """The forward passes of a trained ``nn.autoencoders.Autoencoder``.

    Attributes:
        arrays: Its ``state_dict``. A method reads only the arrays of its own network.
    """

    arrays: Mapping[str, np.ndarray]

    @property
    def is_identifiable(self) -> bool:
        """Whether it is an iVAE, which also reads proxies."""
        return "proxy_input" in self.arrays

    def codes(self, exposure: csr_array, proxies: np.ndarray) -> np.ndarray:
        """Each user's posterior mean, from [users, items] 0/1 exposure and [users, slots] proxy codes."""
        lengths = np.diff(exposure.indptr).clip(min=1).astype(np.float32)
        damping = (self.arrays["longest_history"] / lengths).clip(max=1)[:, None]
        hidden = damping * (exposure @ self.arrays["item_input"]) + self.arrays["input_bias"]
        if self.is_identifiable:
            hidden += self._proxy_layers(proxies)[0]
        return self._mean("encoder", hidden)

    def prior_mean(self, proxies: np.ndarray) -> np.ndarray:
        """The mean of an iVAE's prior for each row of proxy codes."""
        return self._mean("prior_network", self._proxy_layers(proxies)[1] + self.arrays["prior_bias"])

    def decoded(self, codes: np.ndarray) -> np.ndarray:
        """The decoder's last hidden layer. With a 1 appended, its products with ``item_output`` are exposure logits."""
        return _leaky(self._linear("decoder.2", _leaky(self._linear("decoder.0", codes))))

    def _proxy_layers(self, proxies: np.ndarray) -> list[np.ndarray]:
        """What the proxies add to the first layer of the encoder, and to that of the prior."""
        table = self.arrays["proxy_input"]
        return np.hsplit(one_hot(proxies, len(table)) @ table, 2)

    def _mean(self, network: str, first_layer: np.ndarray) -> np.ndarray:
        hidden = _leaky(self._linear(f"{network}.1", _leaky(first_layer)))
        return np.hsplit(self._linear(f"{network}.3", hidden), 2)[0]

    def _linear(self, layer: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.arrays[f"{layer}.weight"].T + self.arrays[f"{layer}.bias"]


def _leaky(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, _SLOPE * values)
