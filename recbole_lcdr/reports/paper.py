"""The paper's published figures."""

from typing import Any

from recbole_lcdr.settings.properties import properties


def paper_figures(audit: dict[str, Any]) -> dict[str, dict[str, float]]:
    """Each method's figures, but only for data whose counts are those of the paper's Table 2."""
    if not audit["matches_paper"]:
        return {}
    figures = properties("paper")["datasets"][audit["dataset"]]["figures"]
    return {name: {"ndcg@5": ndcg, "recall@5": recall} for name, (ndcg, recall) in figures.items()}
