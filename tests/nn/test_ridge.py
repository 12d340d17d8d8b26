import numpy as np
import pytest
import torch

from recbole_lcdr.nn.blend import Blender, shrunken_means
from recbole_lcdr.nn.features import principal_features, project
from recbole_lcdr.nn.ridge import RidgeProblem
from recbole_lcdr.nn.threads import one_thread


@pytest.mark.parametrize("background", [(0.0, 0.0), (0.2, -0.5)])
@pytest.mark.parametrize("seed", range(8))
def test_solves_match_dense_least_squares(seed, background):
    torch.manual_seed(seed)
    n_rows, n_columns, width = 12, 15, 5
    rows = torch.repeat_interleave(torch.tensor([0, 1, 2, 3, 4, 5, 6, 9, 10, 11, 40, 0]))
    rows = rows[torch.randperm(len(rows))]
    columns, targets, mix = torch.randint(n_columns, rows.shape), torch.randn(len(rows), 2), torch.tensor([0.3, 0.7])
    design, penalty, fixed = (
        torch.randn(n_columns, width),
        0.5 + torch.rand(width),
        (torch.randn(n_rows, 2), torch.randn(n_columns, 2)),
    )
    solved = RidgeProblem(rows, columns, targets, n_rows, n_columns).solve(design, penalty, mix, fixed, background)
    root, level = background[0] ** 0.5, background[1]
    for row in range(n_rows):
        own, offsets = columns[rows == row], fixed[1] @ fixed[0][row]
        left = torch.cat([design[own], root * design, penalty.sqrt().diag()])
        right = torch.cat([targets[rows == row] @ mix - offsets[own], root * (level - offsets), torch.zeros(width)])
        np.testing.assert_allclose(solved[row], np.linalg.lstsq(left.double(), right.double())[0], atol=1e-4)


def test_threads_change_neither_the_answer_nor_torchs_setting():
    torch.manual_seed(0)
    problem = RidgeProblem(torch.randint(60, (500,)), torch.randint(20, (500,)), torch.randn(500, 1), 60, 20)
    inputs = torch.randn(20, 8), torch.ones(8), torch.ones(1), (torch.randn(60, 1), torch.randn(20, 1))
    before = torch.get_num_threads()
    with one_thread():
        alone = problem.solve(*inputs)
        torch.set_num_threads(3)
        torch.testing.assert_close(problem.solve(*inputs), alone)
        assert torch.get_num_threads() == 3
    assert torch.get_num_threads() == before


def test_principal_features_keep_the_distances_of_the_one_hot_matrix():
    torch.manual_seed(0)
    codes = torch.stack([torch.randint(1, 4, (50,)), torch.randint(4, 9, (50,))], dim=1)
    one_hot = torch.zeros(50, 9).scatter_(1, codes, 1.0)
    columns, centred = project(codes, *principal_features(codes, 9, 32)), one_hot - one_hot.mean(0)
    torch.testing.assert_close(columns @ columns.T, centred @ centred.T, atol=1e-4, rtol=0)


def test_the_blend_finds_planted_weights_and_item_effects():
    rng = np.random.default_rng(0)
    users, items, signals, effects = (
        rng.integers(300, size=9000),
        rng.integers(40, size=9000),
        rng.normal(size=(3, 9000)),
        rng.normal(size=40),
    )
    targets = 2 * signals[0] - signals[1] + effects[items] + 5 * users + rng.normal(size=9000)
    weights, corrections, _ = Blender(users, items, targets, 40).fit(list(signals), correct_items=True)
    np.testing.assert_allclose(weights / weights[0], [1, -0.5, 0], atol=0.03)
    assert np.corrcoef(corrections, effects)[0, 1] > 0.98


def test_left_out_scores_do_not_know_their_own_labels():
    rng = np.random.default_rng(0)
    users, items, signal, targets = (
        np.arange(600) // 6,
        rng.integers(20, size=600),
        rng.normal(size=600),
        rng.normal(size=600),
    )
    targets += items % 2
    changed = np.where(users == 0, targets[::-1], targets)
    before, after = (Blender(users, items, values, 20).fit([signal], True)[2][:6] for values in (targets, changed))
    # Only the targets' overall scale has changed.
    assert np.corrcoef(before, after)[0, 1] > 0.9999


def test_items_that_do_not_differ_get_almost_no_correction():
    rng = np.random.default_rng(0)
    assert np.abs(shrunken_means(rng.integers(500, size=2500), rng.normal(size=2500), 500)).mean() < 0.05
