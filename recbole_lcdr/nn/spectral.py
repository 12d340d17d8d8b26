"""Starting an autoencoder at the linear model of exposure that a truncated SVD gives.

From random weights a VAE gains one latent dimension at a time, takes hundreds of steps over each, and overfits before
it has them all. From here it has them in its first step. LCDR's two autoencoders also begin with the same axes, so
that the distance between their codes means something.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from recbole_lcdr.nn.autoencoders import SLOPE, Autoencoder, Users
from recbole_lcdr.nn.prior_start import PriorStart, prior_start

_POWER_ITERATIONS = 4
_EXTRA_DIRECTIONS = 8
_WEAKEST_FIRST_SIGNAL = 0.25
# The linear model overshoots for users with extreme codes, so the decoder starts at a share of its loadings, and
# no dimension may move anyone's logit by more than a limit.
_DECODER_SHARE, _LARGEST_SHIFT = 0.5, 3.0
# What is left of the random weights that lead out of a network; it lets unused units take up a role.
_RANDOM_SHARE = 0.03


@dataclass(frozen=True)
class LinearModel:
    """Probabilistic PCA of exposure. A user's code is ``exposure @ encoding + offset``.

    Attributes:
        encoding: [items, dimensions].
        offset: [dimensions]; it centres the codes.
        loadings: [items, dimensions]: the effect of the code on each item's logit.
        strengths: [dimensions]: the ratio of signal to noise. It is 0 for a spare dimension, one that chance explains.
    """

    encoding: Tensor
    offset: Tensor
    loadings: Tensor
    strengths: Tensor


@torch.no_grad()
def start_autoencoders(autoencoders: list[Autoencoder], users: Users) -> None:
    """Set the weights of autoencoders of one shape from the users on whom they will be fitted."""
    for autoencoder in autoencoders:
        autoencoder.start_from(users.exposure)
    first = autoencoders[0]
    # A linear path through a LeakyReLU takes two hidden units.
    size = min(first.latent_size, len(first.input_bias) // 2, users.exposure.n_columns)
    if size == 0:
        return
    damping = first.damping(users.exposure)
    linear = fit_linear_model(users, damping, size)
    codes = damping * (users.exposure @ linear.encoding) + linear.offset
    limits = _LARGEST_SHIFT / codes.abs().amax(dim=0)
    loadings = (_DECODER_SHARE * linear.loadings).clamp(-limits, limits)
    for autoencoder in autoencoders:
        _start_networks(autoencoder, replace(linear, loadings=loadings))

    is_spare = linear.strengths == 0
    traits = torch.cat([codes[:, ~is_spare], users.exposure.counts[:, None].log1p()], dim=1)
    for autoencoder in autoencoders:
        if autoencoder.identifiable and autoencoder.learn_prior_mean and users.proxies.shape[1]:
            start = prior_start(users.proxies, len(autoencoder.proxy_input), traits, size)
            _start_prior_mean(autoencoder, start, is_spare)


def fit_linear_model(users: Users, damping: Tensor, size: int) -> LinearModel:
    """The ``size`` strongest directions of exposure, by subspace iteration. ``damping`` is [users, 1] row weights."""
    exposure, n_users = users.exposure, len(users)
    rates = (exposure.transposed @ damping) / n_users
    # Dividing by each item's own noise makes popular and rare items count alike. The floor tames the rarest.
    noise = (rates * (1 - rates) + 2 / n_users).sqrt()
    basis = torch.randn(exposure.n_columns, min(exposure.n_columns, size + _EXTRA_DIRECTIONS), device=rates.device)
    basis[:, :1] = noise  # How active a user is: the one direction that can be guessed, however faint it is.
    for iteration in range(1, _POWER_ITERATIONS + 1):
        directions = torch.linalg.qr(basis).Q / noise
        scores = damping * (exposure @ directions) - rates.T @ directions
        if iteration < _POWER_ITERATIONS:
            basis = (exposure.transposed @ (damping * scores)) / noise
    variances, rotation = torch.linalg.eigh(scores.T @ scores / n_users)
    variances, directions = variances.flip(0)[:size], (directions @ rotation).flip(1)[:, :size]

    strengths = signal_strengths(variances, exposure.n_columns / n_users)
    # One dimension is always in use, because training is slow to leave a start at which none is.
    strengths[0] = strengths[0].clamp(min=_WEAKEST_FIRST_SIGNAL)
    encoding = directions * (strengths / (1 + strengths) / variances.clamp(min=1)).sqrt()
    return LinearModel(encoding, -(rates.T @ encoding)[0], directions * strengths.sqrt(), strengths)


def signal_strengths(variances: Tensor, items_per_user: float) -> Tensor:
    """The signal behind each principal variance of data with unit noise, by the spiked covariance model.

    A signal θ shows as a variance of (1 + θ)(1 + items_per_user / θ). Noise alone reaches (1 + √items_per_user)².
    """
    excess = variances - 1 - items_per_user
    strengths = (excess + (excess.square() - 4 * items_per_user).clamp(min=0).sqrt()) / 2
    return strengths * (variances > (1 + items_per_user**0.5) ** 2)


def _start_networks(autoencoder: Autoencoder, linear: LinearModel) -> None:
    """Make the encoder and the decoder compute the linear model, with the prior at N(0, I)."""
    size, latent = len(linear.strengths), autoencoder.latent_size
    paths, identity = slice(2 * size), torch.eye(size, device=linear.offset.device)

    autoencoder.item_input[:, paths] = _both_signs(linear.encoding)
    autoencoder.input_bias[paths] = _both_signs(linear.offset)
    _pass_through(autoencoder.encoder, identity)
    _output_layer(autoencoder.encoder).bias[latent : latent + size] = -linear.strengths.log1p()

    first_layer, second_layer = _linear_layers(autoencoder.decoder)
    _set_outputs(first_layer, _both_signs(identity).T)
    _set_outputs(second_layer, _relayed(identity))
    autoencoder.item_output[:, :-1] *= _RANDOM_SHARE
    autoencoder.item_output[:, paths] += _rejoined(linear.loadings)

    if autoencoder.identifiable:
        _pass_through(autoencoder.prior_network, identity)
        for table in autoencoder.proxy_input.chunk(2, dim=1):
            table[:, paths] = 0


def _start_prior_mean(autoencoder: Autoencoder, start: PriorStart, is_spare: Tensor) -> None:
    """Give the spare dimensions to the proxies, in the prior and the posterior alike, so that they cost no KL."""
    paths, latent = slice(2 * len(is_spare)), autoencoder.latent_size
    for table, bias, network in zip(
        autoencoder.proxy_input.chunk(2, dim=1),
        (autoencoder.input_bias, autoencoder.prior_bias),
        (autoencoder.encoder, autoencoder.prior_network),
        strict=True,
    ):
        table[:, paths] = _both_signs(start.effects * is_spare)
        bias[paths] += _both_signs(start.offset * is_spare)
        _output_layer(network).bias[latent : latent + len(is_spare)] += math.log(1 - start.room) * is_spare


def _both_signs(columns: Tensor) -> Tensor:
    """x as [x, −x], which a LeakyReLU passes without loss."""
    return torch.cat([columns, -columns], dim=-1)


def _rejoined(weights: Tensor) -> Tensor:
    """Weights on x as weights on LeakyReLU([x, −x])."""
    return _both_signs(weights) / (1 + SLOPE)


def _relayed(identity: Tensor) -> Tensor:
    """The weights that turn LeakyReLU([x, −x]) back into [x, −x]."""
    return _both_signs(_rejoined(identity).T).T


def _pass_through(network: nn.Sequential, identity: Tensor) -> None:
    """Make an encoder or a prior give, as its means, the x of a first layer that holds [x, −x]."""
    hidden_layer, output_layer = _linear_layers(network)
    _set_outputs(hidden_layer, _relayed(identity))
    output_layer.weight *= _RANDOM_SHARE
    output_layer.bias.zero_()
    _set_outputs(output_layer, _rejoined(identity))


def _set_outputs(layer: nn.Linear, weights: Tensor) -> None:
    """Make the layer's first outputs ``weights`` times its first inputs."""
    n_outputs, n_inputs = weights.shape
    layer.weight[:n_outputs] = 0
    layer.bias[:n_outputs] = 0
    layer.weight[:n_outputs, :n_inputs] = weights


def _linear_layers(network: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in network if isinstance(layer, nn.Linear)]


def _output_layer(network: nn.Sequential) -> nn.Linear:
    return _linear_layers(network)[-1]
