import copy
from functools import partial

import pytest
import torch
from torch import nn

from recbole_lcdr.nn import optimizer
from recbole_lcdr.nn.table import Table


def trained_both_ways(n_rows, batch_size, steps, learning_rate, weight_decay):
    torch.manual_seed(0)
    ours = nn.Sequential(Table(n_rows, 3, scale=0.5), nn.Linear(3, 1))
    start, theirs, targets = ours[0].weight.detach().clone(), copy.deepcopy(ours), torch.randn(n_rows, 1)
    our_adam = optimizer.Adam([ours], learning_rate, weight_decay, batch_size)
    their_adam = torch.optim.Adam(theirs.parameters(), learning_rate, weight_decay=weight_decay)

    def loss(model, rows):
        return (model(rows) - targets[rows]).square().mean()

    # The last row is never read, so only weight decay moves it.
    for rows in torch.randint(n_rows - 1, (steps, batch_size)):
        our_adam.step(partial(loss, ours, rows))
        their_adam.zero_grad()
        loss(theirs, rows).backward()
        their_adam.step()
    return our_adam, ours, theirs, start


def test_small_tables_get_exactly_torchs_adam():
    _, ours, theirs, _ = trained_both_ways(20, 16, 30, 0.01, 0.01)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("weight_decay", [0, 1e-3])
def test_row_sparse_steps_follow_dense_adam(weight_decay, monkeypatch):
    monkeypatch.setattr(optimizer, "_DENSE_VALUES", 0)
    adam, ours, theirs, start = trained_both_ways(400, 32, 1000, 1e-3, weight_decay)
    assert len(adam.sparse) == 1
    moved = (theirs[0].weight - start).norm()
    assert (ours[0].weight - theirs[0].weight).norm() < 0.15 * moved
    assert (ours[0].weight[-1].norm() < 0.5 * start[-1].norm()) == bool(weight_decay)
