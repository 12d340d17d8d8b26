import copy
from functools import partial

import pytest
import torch
from torch import nn

from recbole_lcdr.nn import optimizer
from recbole_lcdr.nn.table import Table
from recbole_lcdr.nn.terms import ConfounderTerm, Factors, FeatureTerm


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


def small_term(kind):
    torch.manual_seed(0)
    if kind == "factors":
        return Factors(300, 200, 6)
    if kind == "confounder":
        term = ConfounderTerm(300, 200, size=3, draws=1)
        term.mean.normal_()
        return term
    codes = torch.stack([torch.randint(1, 4, (300,)), torch.randint(4, 9, (300,))], dim=1)
    return FeatureTerm(codes, torch.tensor([0, 1]), n_codes=9, n_items=200, size=3)


def pair_loss(score, users, items):
    return (score(users, items) - (users % 2 == items % 2).float()).square().mean()


@pytest.mark.parametrize("kind", ["factors", "features", "confounder"])
@pytest.mark.parametrize("batch_size", [16, 1500])
def test_hand_written_derivatives_are_autograds(kind, batch_size):
    ours, theirs = small_term(kind), small_term(kind)
    our_adam, their_adam = optimizer.Adam([ours], 0.01, 0, batch_size), torch.optim.Adam(theirs.parameters(), 0.01)
    for pairs in torch.randint(200, (10, 2, batch_size)):
        our_adam.step(partial(pair_loss, ours, *pairs))
        their_adam.zero_grad()
        pair_loss(lambda users, items: theirs.products(users, items).sum(dim=1), *pairs).backward()
        their_adam.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["factors", "features"])
def test_row_sparse_terms_learn_as_fast_as_dense_ones(kind, monkeypatch):
    losses = []
    for dense_values in (10**9, 0):
        monkeypatch.setattr(optimizer, "_DENSE_VALUES", dense_values)
        term = small_term(kind)
        adam, batches = optimizer.Adam([term], 0.003, 0, 32), torch.randint(200, (400, 2, 32))
        assert bool(adam.sparse) == (dense_values == 0)
        losses.append(torch.stack([adam.step(partial(pair_loss, term, *pairs)) for pairs in batches])[-50:].mean())
    assert losses[1] < 1.1 * losses[0] < 0.4


def test_a_stored_state_resumes_exactly_and_one_of_another_layout_starts_afresh(monkeypatch, caplog):
    dense = optimizer.Adam([small_term("factors")], 0.01, 0.01, 32)
    monkeypatch.setattr(optimizer, "_DENSE_VALUES", 0)
    term, batches = small_term("factors"), torch.randint(200, (90, 2, 32))
    adam = optimizer.Adam([term], 0.01, 0.01, 32)
    for pairs in batches[:37]:
        adam.step(partial(pair_loss, term, *pairs))
    twin = copy.deepcopy(term)
    resumed = optimizer.Adam([twin], 0.01, 0.01, 32)
    resumed.restore(adam.state())
    for pairs in batches[37:]:
        assert adam.step(partial(pair_loss, term, *pairs)) == resumed.step(partial(pair_loss, twin, *pairs))
    dense.restore(adam.state())
    assert dense.count == 0 and "starts afresh" in caplog.text
