from recbole_lcdr.experiments.winner import pick_winner


def test_the_best_mean_wins_and_the_first_of_equals():
    scores = {"lucky once": [0.875, 0.125], "steady": [0.625, 0.625], "as good": [0.75, 0.5], "low": [0.25, 0.25]}
    assert pick_winner(scores, bigger_is_better=True) == "steady"
    assert pick_winner(scores, bigger_is_better=False) == "low"
