"""Phase one: variational autoencoders over what each user was exposed to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from recbole_lcdr.nn.sparse import Bags

Kind = Literal["vae", "ivae", "constrained"]

SLOPE = 0.2
# Past this many user-item pairs, each user's likelihood is estimated from a sample of items.
EXACT_PAIRS = 2**23
SAMPLED_ITEMS = 256
_USERS_PER_CHUNK = 16_384


class Gaussian(NamedTuple):
    """Independent normal distributions, as [users, latent_size] tensors."""

    mean: Tensor
    log_variance: Tensor

    @classmethod
    def from_output(cls, output: Tensor) -> Self:
        """From a network whose first half of outputs are means, and the second half log variances."""
        mean, log_variance = output.chunk(2, dim=1)
        return cls(mean, log_variance.clamp(-15, 15))

    @property
    def spread(self) -> Tensor:
        """The standard deviation."""
        return (0.5 * self.log_variance).exp()

    def draw(self) -> Tensor:
        """One reparameterised draw."""
        return self.mean + self.spread * torch.randn_like(self.mean)


def kl_divergence(posterior: Gaussian, prior: Gaussian) -> Tensor:
    """KL(posterior ‖ prior) for each user (Eq. 4 and 10)."""
    log_ratio = posterior.log_variance - prior.log_variance
    distance = (posterior.mean - prior.mean).square() * (-prior.log_variance).exp()
    return 0.5 * (log_ratio.exp() + distance - log_ratio - 1).sum(dim=1)


def alignment(constrained: Tensor, anchor: Tensor) -> Tensor:
    """The distance between each user's two codes, not squared (Eq. 11). Only ``constrained`` is pulled."""
    # A hand-written root of summed squares has a NaN gradient where the codes coincide.
    return torch.linalg.vector_norm(constrained - anchor.detach(), dim=1)


def softplus_total(hidden: Tensor, weights: Tensor, by_popularity: Tensor, n_groups: int) -> Tensor:
    """Σ_i softplus(hidden_u·weights_i) for each user: exact for one group, else an unbiased estimate.

    Items are dealt at random into groups, each with a like mix of popular and rare ones, and each user meets one group.
    Unlike one shared sample, this gives every item a gradient in every step.
    """
    if n_groups == 1:
        return functional.softplus(hidden @ weights.T).sum(dim=1)
    n_users, n_items = len(hidden), len(weights)
    strata = functional.pad(by_popularity, (0, -n_items % n_groups), value=n_items).view(-1, n_groups)
    groups = strata.gather(1, torch.rand(strata.shape, device=strata.device).argsort(dim=1)).T
    # The last column of `hidden` is 1, so this filler item has a logit that adds nothing.
    filler = functional.pad(weights.new_full((1, 1), -30.0), (weights.shape[1] - 1, 0))
    grouped = torch.cat([weights, filler]).index_select(0, groups.flatten()).view(*groups.shape, -1)
    blocks = functional.pad(hidden, (0, 0, 0, -n_users % n_groups)).view(n_groups, -1, hidden.shape[1])
    return n_groups * functional.softplus(blocks @ grouped.mT).sum(dim=2).flatten()[:n_users]


@dataclass
class Users:
    """Some users' exposure A, over items numbered from 0, and their [users, slots] proxy codes W."""

    exposure: Bags
    proxies: Tensor

    def __len__(self) -> int:
        return len(self.proxies)

    def take(self, rows: Tensor) -> "Users":
        """The users at these positions."""
        return Users(self.exposure.take(rows), self.proxies[rows])

    def chunks(self) -> Iterator["Users"]:
        """All the users in order, few enough at a time to bound memory."""
        return map(self.take, torch.arange(len(self), device=self.proxies.device).split(_USERS_PER_CHUNK))


@dataclass(frozen=True)
class ExposureSpec:
    """All that is needed to rebuild an ``ExposureModel`` without its data.

    Attributes:
        kind: A VAE, an iVAE, or LCDR's pair of them.
        n_items: Without the padding item.
        n_proxy_codes: How many values all the proxies have between them, with code 0 for an unknown one.
        liked_only: Whether only liked rows count as exposure.
    """

    kind: Kind
    n_items: int
    n_proxy_codes: int
    latent_size: int
    hidden_size: int
    liked_only: bool
    learn_prior_mean: bool = False
    alignment_weight: float = 0.0


class Autoencoder(nn.Module):
    """A VAE with a Bernoulli decoder; given proxies, an iVAE whose posterior and prior depend on them.

    Saved models hold its ``state_dict``, and ``frozen.py`` repeats its forward passes in NumPy.

    Attributes:
        item_input: [items, hidden]: the encoder's first layer.
        item_output: [items, hidden + 1]: the decoder's last layer, with the bias in its last column.
        by_popularity: The items, most exposed first.
        longest_history: Longer histories are scaled down to this length.
    """

    by_popularity: Tensor
    longest_history: Tensor

    def __init__(self, spec: ExposureSpec, identifiable: bool) -> None:
        super().__init__()
        hidden, latent = spec.hidden_size, spec.latent_size
        self.identifiable, self.learn_prior_mean, self.latent_size = identifiable, spec.learn_prior_mean, latent
        self.item_input = _uniform(spec.n_items, hidden, fan_in=spec.n_items)
        self.input_bias = nn.Parameter(torch.zeros(hidden))
        self.encoder = _layers(hidden, 2 * latent)
        self.decoder = nn.Sequential(nn.Linear(latent, hidden), *_layers(hidden, None))
        self.item_output = _uniform(spec.n_items, hidden + 1, fan_in=hidden)
        if identifiable:
            # The first half feeds the encoder, the second the prior.
            self.proxy_input = _uniform(spec.n_proxy_codes, 2 * hidden, fan_in=spec.n_proxy_codes)
            self.prior_bias = nn.Parameter(torch.zeros(hidden))
            self.prior_network = _layers(hidden, 2 * latent)
        self.register_buffer("by_popularity", torch.arange(spec.n_items))
        self.register_buffer("longest_history", torch.tensor(float(spec.n_items)))

    @torch.no_grad()
    def start_from(self, exposure: Bags) -> None:
        """Note the items' popularity and the histories' length, and begin at each item's exposure rate."""
        counts = torch.bincount(exposure.columns, minlength=exposure.n_columns)
        self.item_output[:, -1] = torch.logit((counts + 0.5) / (len(exposure) + 1))
        self.by_popularity.copy_(counts.argsort(descending=True, stable=True))
        self.longest_history.copy_(exposure.counts.sort().values[int(0.99 * len(exposure))].clamp(min=1))

    def encoder_weights(self) -> nn.ParameterList:
        """The weights on the way from exposure to the posterior."""
        return nn.ParameterList([self.item_input, self.input_bias, *self.encoder.parameters()])

    def damping(self, exposure: Bags) -> Tensor:
        """[users, 1] factors for the encoder's input, which one user who has seen everything would blow up."""
        return (self.longest_history / exposure.counts).clamp(max=1)[:, None]

    def posterior(self, users: Users) -> Gaussian:
        """q(Z | A) (Eq. 8), or for an iVAE q(Z | A, W) (Eq. 3)."""
        hidden = self.damping(users.exposure) * (users.exposure @ self.item_input) + self.input_bias
        if self.identifiable:
            hidden = hidden + self._proxy_layer(users.proxies, half=0)
        return Gaussian.from_output(self.encoder(hidden))

    def prior(self, proxies: Tensor) -> Gaussian:
        """N(0, I) (Eq. 8), or for an iVAE p(Z | W) (Eq. 3)."""
        zero = self.input_bias.new_zeros(())
        if not self.identifiable:
            return Gaussian(zero, zero)
        prior = Gaussian.from_output(self.prior_network(self._proxy_layer(proxies, half=1) + self.prior_bias))
        return prior if self.learn_prior_mean else prior._replace(mean=zero)

    def decode(self, codes: Tensor) -> Tensor:
        """Vectors whose products with ``item_output`` are the exposure logits."""
        return functional.pad(self.decoder(codes), (0, 1), value=1.0)

    def log_likelihood(self, codes: Tensor, exposure: Bags, n_groups: int) -> Tensor:
        """log p(A | Z) for each user (Eq. 5 and 9), as Σ_seen logit − Σ_all softplus(logit)."""
        hidden = self.decode(codes)
        seen = (hidden * (exposure @ self.item_output)).sum(dim=1)
        return seen - softplus_total(hidden, self.item_output, self.by_popularity, n_groups)

    def forward(self, users: Users, kl_weight: float, n_groups: int) -> tuple[Tensor, Tensor]:
        """Each user's negative ELBO, and the draw of Z that it used."""
        posterior = self.posterior(users)
        codes = posterior.draw()
        divergence = kl_divergence(posterior, self.prior(users.proxies))
        return kl_weight * divergence - self.log_likelihood(codes, users.exposure, n_groups), codes

    def _proxy_layer(self, proxies: Tensor, half: int) -> Tensor:
        table = self.proxy_input.chunk(2, dim=1)[half]
        offsets = torch.arange(len(proxies), device=proxies.device) * proxies.shape[1]
        return functional.embedding_bag(proxies.flatten(), table, offsets, mode="sum", padding_idx=0)


class ExposureModel(nn.Module):
    """What phase one trains: a VAE, an iVAE, or LCDR's VAE with the iVAE that anchors it.

    Attributes:
        main: The autoencoder whose code is the confounder.
        anchor: LCDR's iVAE.
    """

    def __init__(self, spec: ExposureSpec) -> None:
        super().__init__()
        self.spec = spec
        self.main = Autoencoder(spec, identifiable=spec.kind == "ivae")
        self.anchor = Autoencoder(spec, identifiable=True) if spec.kind == "constrained" else None

    @property
    def autoencoders(self) -> list[Autoencoder]:
        """The main one, and then any anchor."""
        return [self.main] if self.anchor is None else [self.main, self.anchor]

    @torch.no_grad()
    def posterior(self, users: Users) -> Gaussian:
        """The main autoencoder's, for any number of users."""
        parts = [self.main.posterior(chunk) for chunk in users.chunks()]
        return Gaussian(torch.cat([part.mean for part in parts]), torch.cat([part.log_variance for part in parts]))


def item_groups(n_users: int, n_items: int) -> int:
    """Into how many groups ``softplus_total`` should deal the items."""
    return 1 if n_users * n_items <= EXACT_PAIRS else max(1, n_items // SAMPLED_ITEMS)


def _uniform(n_rows: int, width: int, fan_in: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(n_rows, width).uniform_(-(fan_in**-0.5), fan_in**-0.5))


def _layers(hidden: int, output: int | None) -> nn.Sequential:
    """What follows a network's first layer: a second hidden layer, and an output layer if it is given."""
    layers = [nn.LeakyReLU(SLOPE), nn.Linear(hidden, hidden), nn.LeakyReLU(SLOPE)]
    return nn.Sequential(*layers, *([nn.Linear(hidden, output)] if output else []))
