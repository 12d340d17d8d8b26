"""Each user's best unseen items, in bounded memory."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import pad

from recbole_lcdr.nn.sparse import Bags

_SCORES_PER_BLOCK = 2**21


def top_unseen(users: Tensor, items: Tensor, seen: Bags, k: int) -> Iterator[tuple[int, Tensor, Tensor]]:
    """For each block of users: its first row, and [users, k] scores and items. A score of −inf marks no item."""
    n_items, k = len(items), min(k, len(items))
    # The top k lie in the k groups with the highest maxima, and a maximum is far cheaper than a selection.
    depth = max(1, int(math.sqrt(n_items / k)))
    n_groups = -(-n_items // depth)
    table = pad(items, (0, 0, 0, n_groups * depth - n_items)).T.contiguous()
    block = max(16, _SCORES_PER_BLOCK // n_items)
    buffer = users.new_empty(min(block, len(users)), table.shape[1])
    offsets, members = seen.offsets.tolist(), torch.arange(depth)[:, None] * n_groups
    for start in range(0, len(users), block):
        stop = min(start + block, len(users))
        scores = torch.mm(users[start:stop], table, out=buffer[: stop - start])
        scores[:, n_items:] = -torch.inf
        scores[
            torch.repeat_interleave(seen.counts[start:stop]), seen.columns[offsets[start] : offsets[stop]]
        ] = -torch.inf
        groups = scores.view(-1, depth, n_groups).amax(dim=1).topk(k, sorted=False).indices
        candidates = (groups[:, None] + members).flatten(1)
        best, places = scores.gather(1, candidates).topk(k)
        yield start, best, candidates.gather(1, places)
