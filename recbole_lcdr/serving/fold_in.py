"""Vectors for users whom the model was not trained on."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from recbole_lcdr.nn.autoencoders import ExposureModel, Users
from recbole_lcdr.nn.features import principal_features, profiles, project
from recbole_lcdr.nn.ridge import RidgeProblem
from recbole_lcdr.nn.sparse import Bags, pair_products

_PROXY_WIDTH = 64
_FREE_WIDTH = 64
_CALIBRATION_USERS = 1000


@dataclass
class History:
    """Log rows of ``n_users`` users. Users and items are numbered from 0."""

    n_users: int
    users: Tensor
    items: Tensor
    labels: Tensor
    ratings: Tensor

    def first(self, n_users: int) -> "History":
        kept = self.users < n_users
        columns = (column[kept] for column in (self.users, self.items, self.labels, self.ratings))
        return History(min(n_users, self.n_users), *columns)

    def bags(self, n_items: int, liked_only: bool = False) -> Bags:
        kept = self.labels >= float(liked_only)
        return Bags.from_pairs(self.users[kept], self.items[kept], self.n_users, n_items)


class FoldIn:
    """A new user's vector is what the frozen networks predict for them, plus a ridge fit to their own labels.

    The prediction is a linear map fitted to the trained users' vectors, so a confounder column passes through it
    unchanged. The ridge penalty is the inverse covariance of what that map leaves unexplained, scaled so that
    trained users, served as new ones, get back their own scores as nearly as possible.
    """

    def __init__(self, exposure_models: list[ExposureModel], tensors: dict[str, Tensor]) -> None:
        self.exposure_models, self.tensors = exposure_models, tensors

    @classmethod
    @torch.no_grad()
    def fit(
        cls,
        exposure_models: list[ExposureModel],
        tensors: dict[str, Tensor],
        vectors: Tensor,
        history: History,
        proxies: Tensor,
        n_proxy_codes: int,
    ) -> Self:
        """Learn from trained users. ``tensors`` holds the model's ``items``, ``target`` and ``item_features``."""
        fold_in, items = cls(exposure_models, tensors), tensors["items"]
        if proxies.shape[1]:
            tensors["proxy_directions"], tensors["proxy_mean"] = principal_features(
                proxies, n_proxy_codes, _PROXY_WIDTH
            )
            tensors["from_features"] = _least_squares(fold_in._feature_inputs(proxies), vectors)
        inputs = fold_in._history_inputs(history, proxies)
        tensors["from_history"] = _least_squares(inputs, vectors)
        predicted = inputs @ tensors["from_history"]
        # The directions of the remainder that move scores the most, scaled to unit prior variance.
        remainder = _square_root((vectors - predicted).double())
        strongest = torch.linalg.eigh(remainder.T @ (items.T @ items).double() @ remainder).eigenvectors[
            :, -_FREE_WIDTH:
        ]
        errors = fold_in._targets(history) - pair_products(predicted, items, history.users, history.items)
        tensors["free"] = (remainder @ strongest).T.float()
        few, gram = history.first(_CALIBRATION_USERS), items.T @ items

        def mismatch(noise: Tensor) -> float:
            gaps = fold_in._refined(predicted[: few.n_users], few, noise) - vectors[: few.n_users]
            return float((gaps @ gram * gaps).sum())

        tensors["noise"] = min((errors.square().mean().clamp(min=1e-3) / 2**step for step in range(6)), key=mismatch)
        return fold_in

    @property
    def uses_features(self) -> bool:
        return "from_features" in self.tensors

    @torch.no_grad()
    def from_features(self, proxies: Tensor) -> Tensor:
        return self._feature_inputs(proxies) @ self.tensors["from_features"]

    @torch.no_grad()
    def from_history(self, history: History, proxies: Tensor) -> Tensor:
        predicted = self._history_inputs(history, proxies) @ self.tensors["from_history"]
        return self._refined(predicted, history, self.tensors["noise"])

    def _refined(self, predicted: Tensor, history: History, noise: Tensor) -> Tensor:
        items, free = self.tensors["items"], self.tensors["free"]
        problem = RidgeProblem(
            history.users, history.items, self._targets(history)[:, None], history.n_users, len(items)
        )
        penalty, background = noise.expand(len(free)), tuple(self.tensors["background"].tolist())
        return predicted + problem.solve(items @ free.T, penalty, torch.ones(1), (predicted, items), background) @ free

    def _targets(self, history: History) -> Tensor:
        label, rating, constant = self.tensors["target"]
        return label * history.labels + rating * history.ratings + constant

    def _history_inputs(self, history: History, proxies: Tensor) -> Tensor:
        n_items, item_features = len(self.tensors["items"]), self.tensors["item_features"]
        columns = [torch.ones(history.n_users, 1)]
        for model in self.exposure_models:
            codes = model.posterior(Users(history.bags(n_items, model.spec.liked_only), proxies)).mean
            columns += [codes, model.main.decoder(codes)]
        if item_features.shape[1]:
            columns.append(profiles(history.bags(n_items), item_features))
        if self.uses_features:
            columns.append(self._projected(proxies))
        return torch.cat(columns, dim=1)

    def _feature_inputs(self, proxies: Tensor) -> Tensor:
        """The iVAE's prior mean where it is learnt, else the features themselves."""
        priors = [
            part.prior(proxies).mean
            for model in self.exposure_models
            for part in model.autoencoders
            if part.identifiable and part.learn_prior_mean
        ]
        return pad(torch.cat(priors or [self._projected(proxies)], dim=1), (1, 0), value=1.0)

    def _projected(self, proxies: Tensor) -> Tensor:
        """Centred features; a user for whom none were given is average."""
        columns = project(proxies, self.tensors["proxy_directions"], self.tensors["proxy_mean"])
        return columns * proxies.any(dim=1, keepdim=True)


def _least_squares(inputs: Tensor, outputs: Tensor) -> Tensor:
    """The first input is the constant. The small ridge keeps the weights of inputs that hardly vary in bounds."""
    inputs = inputs.double()
    ridge = torch.full((inputs.shape[1],), 1.0, dtype=torch.float64)
    ridge[0] = 0
    return torch.linalg.solve(inputs.T @ inputs + torch.diag(ridge), inputs.T @ outputs.double()).float()


def _square_root(samples: Tensor) -> Tensor:
    """R with R Rᵀ equal to the samples' second moment."""
    variances, directions = torch.linalg.eigh(samples.T @ samples / len(samples))
    return directions * variances.clamp(min=0).sqrt()
