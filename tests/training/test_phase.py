import pytest
import torch

from recbole_lcdr.training.phase import Phase


def scripted(scores, bigger_is_better=True, patience=2, **options):
    """Run a phase whose one weight is the number of its epoch. Returns the epochs run and the epoch kept."""
    weight = torch.zeros(())
    phase = Phase(
        "scripted",
        lambda: {"weight": weight},
        [],
        lambda epoch: float(weight.fill_(epoch)),
        lambda: scores[int(weight) - 1],
        bigger_is_better,
        len(scores),
        patience,
        "nothing",
        **options,
    )
    list(phase.run(None, show_progress=False))
    assert weight == phase.log.best_epoch
    return len(phase.log.losses), phase.log.best_epoch


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ([1, 3, 3, 2, 9], {}, (4, 2)),
        ([3, 1, 2, 1, 0], {"bigger_is_better": False}, (4, 2)),
        ([1, 3, 9, 2, 9, 2, 9, 9], {"validate_every": 2}, (6, 2)),
        ([9, 3, 2, 1], {"keeps_best": False}, (4, 4)),
        ([200, 100, 99.4, 98.8, 98.7, 50], {"bigger_is_better": False, "min_gain": 0.01}, (5, 5)),
        ([5, 4, 4.5, 1, 1, 9], {"handicap": lambda epoch: 2 / epoch}, (5, 3)),
        ([1, 2, 3], {"is_done": lambda: True, "validate_every": 2}, (1, 1)),
    ],
)
def test_when_a_phase_stops_and_which_epoch_it_keeps(scores, options, expected):
    assert scripted(scores, **options) == expected
