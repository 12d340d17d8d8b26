"""Profiles from histories, for models that learn a free vector for each trained user.

A user's vector is a linear map of a description of their history, plus a ridge fit to their own labels. Short and
long histories need different maps, so there is a stage for each of a few lengths, and a history uses the nearest two.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.frozen import FrozenAutoencoder
from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.ridge import solve_ridges
from recbole_lcdr.scoring import Histories, ItemProfiles, UserProfiles, pair_matrix, pair_scores
from recbole_lcdr.serving.arrays import Arrays, numbered_under, prefixed, sparse_arrays, sparse_matrix, under

PRIOR_ROWS = 3
_UNUSED_ARRAYS = ("item_output", "by_popularity")
_PRIOR_ARRAYS = ("proxy_input", "prior_")


@dataclass(frozen=True)
class Exposure:
    """What serving needs of one exposure model.

    Attributes:
        network: The autoencoder whose code is the confounder.
        prior: The iVAE, if the mean of its prior was learnt.
        liked_only: Whether the network reads only the liked rows of a history.
    """

    network: FrozenAutoencoder
    prior: FrozenAutoencoder | None
    liked_only: bool

    @classmethod
    def of(cls, state: Arrays, liked_only: bool, learns_prior_mean: bool) -> Self:
        """From the ``state_dict`` of an ``ExposureModel``."""
        main = {name: array for name, array in under("main", state).items() if name not in _UNUSED_ARRAYS}
        ivae = under("anchor", state) or main
        prior = {name: array for name, array in ivae.items() if name.startswith(_PRIOR_ARRAYS)}
        return cls(FrozenAutoencoder(main), FrozenAutoencoder(prior) if learns_prior_mean else None, liked_only)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        prior, liked_only = under("prior", arrays), bool(arrays["liked_only"])
        return cls(FrozenAutoencoder(under("network", arrays)), FrozenAutoencoder(prior) if prior else None, liked_only)

    def arrays(self) -> Arrays:
        prior = prefixed("prior", self.prior.arrays if self.prior else {})
        return {"liked_only": np.array(self.liked_only), **prefixed("network", self.network.arrays), **prior}


@dataclass(frozen=True)
class Describer:
    """Turns what is known of users into columns of numbers. The first column is the constant.

    Attributes:
        shown_tastes: [items, any]: what having been shown an item says about a user.
        liked_tastes: [items, any]: what having liked it says.
        proxies: None if the model does not use the users' features.
    """

    exposures: list[Exposure]
    shown_tastes: np.ndarray
    liked_tastes: np.ndarray
    proxies: PrincipalFeatures | None

    @property
    def taste_columns(self) -> slice:
        """Where the two tastes are in the description of a history."""
        n_columns = self.shown_tastes.shape[1] + self.liked_tastes.shape[1]
        n_after = len(self.proxies.mean) if self.proxies else 0
        return slice(-n_columns - n_after, -n_after or None)

    def of_histories(self, histories: Histories) -> np.ndarray:
        shown, liked = shown_and_liked(histories, len(self.shown_tastes))
        columns = [np.ones((histories.n_users, 1), np.float32)]
        for exposure in self.exposures:
            codes = exposure.network.codes(liked if exposure.liked_only else shown, histories.proxies)
            columns += [codes, exposure.network.decoded(codes)]
        columns += [shrunk_means(shown, self.shown_tastes), shrunk_means(liked, self.liked_tastes)]
        return np.hstack([*columns, *([self.proxies.project(histories.proxies)] if self.proxies else [])])

    def of_features(self, proxies: np.ndarray) -> np.ndarray:
        """The iVAE's prior mean where it is learnt, else the features themselves."""
        constant = np.ones((len(proxies), 1), np.float32)
        if self.proxies is None:
            return constant
        priors = [exposure.prior.prior_mean(proxies) for exposure in self.exposures if exposure.prior]
        return np.hstack([constant, *(priors or [self.proxies.project(proxies)])])


@dataclass(frozen=True)
class LabelModel:
    """What the model was trained to predict.

    Attributes:
        items: [items, width]. Their product with a user's vector predicts a row's target.
        target: A row's target is [label, rating, 1] times this.
        background: The weight with which training took every pair for a dislike, by sampling negatives.
    """

    items: np.ndarray
    target: np.ndarray
    background: float

    def errors(self, vectors: np.ndarray, histories: Histories) -> np.ndarray:
        """Each row's target, less what its user's vector predicts."""
        per_label, per_rating, constant = self.target
        targets = per_label * histories.labels + per_rating * histories.ratings + constant
        return targets - pair_scores(UserProfiles(vectors), ItemProfiles(self.items), histories.users, histories.items)

    def refined(self, vectors: np.ndarray, histories: Histories, free: np.ndarray, penalty: float) -> np.ndarray:
        """``vectors + θ @ free``, with the θ that minimises the training loss on the histories plus penalty·|θ|²."""
        design = self.items @ free.T
        # Whitening turns the terms that all users share, the penalty and the background, into |θ − start|².
        shared = penalty * np.eye(len(free)) + self.background * (design.T @ design)
        whiten = np.linalg.inv(np.linalg.cholesky(shared)).astype(np.float32)
        design, free = design @ whiten.T, whiten @ free
        if self.background:
            start = self.background * (self.target[2] * design.sum(axis=0) - vectors @ (self.items.T @ design))
            vectors = vectors + start @ free
        errors = self.errors(vectors, histories)
        return vectors + solve_ridges(design, histories.users, histories.items, errors, histories.n_users) @ free


@dataclass(frozen=True)
class Stage:
    """The fold-in for histories of about one length.

    Attributes:
        length: That length, in rows.
        from_history: [columns of a description, width]: the linear map.
        free: [directions, width]: where the ridge fit may move a vector, each of unit prior variance.
        penalty: The ridge fit's penalty.
    """

    length: int
    from_history: np.ndarray
    free: np.ndarray
    penalty: float


@dataclass(frozen=True)
class FoldIn:
    """A ``Scorer`` that estimates the vector which training would have given a user.

    Attributes:
        stages: In order of length.
        from_features: The linear map for users without rows.
    """

    items: ItemProfiles
    describer: Describer
    labels: LabelModel
    stages: list[Stage]
    from_features: np.ndarray

    def profiles(self, histories: Histories) -> UserProfiles:
        vectors = self.describer.of_features(histories.proxies) @ self.from_features
        lengths = np.bincount(histories.users, minlength=histories.n_users)
        vectors[lengths > 0] = 0
        positions = np.log([stage.length for stage in self.stages])
        for stage, is_own_position in zip(self.stages, np.eye(len(self.stages)), strict=True):
            shares = np.interp(np.log(lengths.clip(min=1)), positions, is_own_position) * (lengths > 0)
            if len(users := np.flatnonzero(shares)):
                rows = histories.of_users(users)
                predicted = self.describer.of_histories(rows) @ stage.from_history
                vectors[users] += shares[users, None] * self.labels.refined(predicted, rows, stage.free, stage.penalty)
        return UserProfiles(vectors)

    def arrays(self) -> dict[str, np.ndarray]:
        describer, labels = self.describer, self.labels
        arrays = {
            "items": self.items.vectors,
            **sparse_arrays("links", self.items.links),
            "shown_tastes": describer.shown_tastes,
            "liked_tastes": describer.liked_tastes,
            **prefixed("proxies", vars(describer.proxies) if describer.proxies else {}),
            **prefixed("labels", {"items": None if labels.items is self.items.vectors else labels.items}),
            **prefixed("labels", {"target": labels.target, "background": np.array(labels.background)}),
            "from_features": self.from_features,
        }
        for number, exposure in enumerate(describer.exposures):
            arrays |= prefixed(f"exposures.{number}", exposure.arrays())
        for number, stage in enumerate(self.stages):
            arrays |= prefixed(f"stages.{number}", {name: np.asarray(value) for name, value in vars(stage).items()})
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        proxies, labels = under("proxies", arrays), under("labels", arrays)
        describer = Describer(
            [Exposure.from_arrays(exposure) for exposure in numbered_under("exposures", arrays)],
            arrays["shown_tastes"],
            arrays["liked_tastes"],
            PrincipalFeatures(**proxies) if proxies else None,
        )
        return cls(
            ItemProfiles(arrays["items"], sparse_matrix("links", arrays)),
            describer,
            LabelModel(labels.get("items", arrays["items"]), labels["target"], float(labels["background"])),
            [
                Stage(int(stage["length"]), stage["from_history"], stage["free"], float(stage["penalty"]))
                for stage in numbered_under("stages", arrays)
            ],
            arrays["from_features"],
        )


def shown_and_liked(histories: Histories, n_items: int) -> tuple[csr_array, csr_array]:
    """[users, items] matrices of the pairs in the histories, and of the liked ones."""
    is_like, shape = histories.labels > 0, (histories.n_users, n_items)
    shown = pair_matrix(histories.users, histories.items, shape)
    return shown, pair_matrix(histories.users[is_like], histories.items[is_like], shape)


def shrunk_means(pairs: csr_array, values: np.ndarray) -> np.ndarray:
    """For each row of ``pairs``, the mean of its columns' ``values``, drawn towards 0 where there are few."""
    return pairs @ values / (np.diff(pairs.indptr)[:, None] + PRIOR_ROWS).astype(np.float32)
