"""The rows of one epoch of phase two."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.nn.sparse import look_up
from recbole_lcdr.settings.training import NegativeSampling

_REDRAWS = 20
_MOST_PAIRS_AS_FLAGS = 2**26  # Up to here a flag for each pair is small, and far quicker to read than a search.

PairScorer = Callable[[Tensor, Tensor], Tensor]


class EpochRows:
    """The logged rows, followed by any sampled dislikes."""

    def __init__(self, data: TrainingData) -> None:
        self.data, self.sampling = data, data.sampling

    @property
    def draws_by_score(self) -> bool:
        """Whether each batch must pass through ``with_hardest_dislikes``."""
        return self.sampling is not None and self.sampling.dynamic and self.sampling.candidate_num > 1

    def rows_per_batch(self, batch_size: int) -> int:
        """How many of ``draw``'s rows make a batch of ``train_batch_size``."""
        return batch_size

    def draw(self) -> Batch:
        """The rows of a new epoch."""
        logged = self.data.batch
        if self.sampling is None:
            return logged
        users = logged.users.repeat(self.sampling.sample_num)
        items = self._unseen_items(users, self.sampling)
        labels = torch.cat([logged.labels, logged.labels.new_zeros(len(users))])
        return Batch.numbered(torch.cat([logged.users, users]), torch.cat([logged.items, items]), labels)

    def with_hardest_dislikes(self, batch: Batch, score: PairScorer) -> Batch:
        """RecBole's dynamic sampling: each sampled item is replaced by the best-scored of several new draws."""
        is_sampled = batch.rows >= len(self.data)
        items = batch.items.masked_scatter(is_sampled, self._hardest(batch.users[is_sampled], score))
        return Batch(batch.users, items, batch.labels, batch.rows)

    def _hardest(self, users: Tensor, score: PairScorer) -> Tensor:
        assert self.sampling is not None
        shape = (self.sampling.candidate_num, len(users))
        repeated = users.repeat(self.sampling.candidate_num)
        candidates = self._unseen_items(repeated, self.sampling)
        best = score(repeated, candidates).view(shape).argmax(dim=0, keepdim=True)
        return candidates.view(shape).gather(0, best)[0]

    def _unseen_items(self, users: Tensor, sampling: NegativeSampling) -> Tensor:
        items, pending = torch.empty_like(users), torch.arange(len(users), device=users.device)
        for _ in range(_REDRAWS):  # Bounded, because a user may have seen everything.
            if sampling.distribution == "uniform":
                drawn = torch.randint_like(pending, 1, self.data.item_num)
            else:
                drawn = self._by_popularity(len(pending), sampling.alpha)
            items[pending] = drawn
            pending = pending[self._is_seen(users[pending] * self.data.item_num + drawn)]
            if not len(pending) or self.data.protocol.repeatable:
                break
        return items

    def _by_popularity(self, n_draws: int, alpha: float) -> Tensor:
        counts = torch.bincount(self.data.batch.items, minlength=self.data.item_num).double()
        bounds = (counts.pow(alpha) * (counts > 0)).cumsum(dim=0)
        return torch.searchsorted(bounds, torch.rand(n_draws).to(bounds) * bounds[-1], right=True)

    @cached_property
    def _is_seen(self) -> Callable[[Tensor], Tensor]:
        logged, n_pairs = self.data.batch, self.data.user_num * self.data.item_num
        pairs = logged.users * self.data.item_num + logged.items
        if n_pairs <= _MOST_PAIRS_AS_FLAGS:
            flags = pairs.new_zeros(n_pairs, dtype=torch.bool).index_fill_(0, pairs, True)
            return lambda wanted: flags[wanted]
        ordered = pairs.sort().values
        return lambda wanted: look_up(ordered, wanted)[1]


class EpochTriples(EpochRows):
    """For pairwise models: ``items`` is [rows, 1 + dislikes], a liked item and then those sampled against it."""

    def rows_per_batch(self, batch_size: int) -> int:
        return max(1, batch_size // self.data.negatives_per_row)

    def draw(self) -> Batch:
        assert self.sampling is not None
        liked = self.data.batch
        sampled = self._unseen_items(liked.users.repeat(self.sampling.sample_num), self.sampling)
        items = torch.cat([liked.items[None], sampled.view(-1, len(liked))]).T.contiguous()
        return Batch.numbered(liked.users, items, liked.labels)

    def with_hardest_dislikes(self, batch: Batch, score: PairScorer) -> Batch:
        sampled = self._hardest(batch.users.repeat(self.data.negatives_per_row), score).view(-1, len(batch))
        return Batch(batch.users, torch.cat([batch.items[:, :1], sampled.T], dim=1), batch.labels, batch.rows)


class EpochUsers(EpochRows):
    """For autoencoders, which look up each user's history themselves."""

    @property
    def draws_by_score(self) -> bool:
        return False

    def draw(self) -> Batch:
        users = torch.arange(1, self.data.user_num, device=self.data.device)
        return Batch.numbered(users, users, torch.ones_like(users).float())
