"""The paper's published figures."""

from recbole_lcdr.protocols.audit import Audit
from recbole_lcdr.records import Figures
from recbole_lcdr.settings.properties import properties


def is_papers_dataset(name: str) -> bool:
    """Whether the paper reports on a data set of this name."""
    return name in properties("paper")["datasets"]


def paper_figures(audit: Audit) -> dict[str, Figures]:
    """Each method's figures, but only for data whose counts are those of the paper's Table 2."""
    if not audit["matches_paper"]:
        return {}
    figures = properties("paper")["datasets"][audit["dataset"]]["figures"]
    return {name: {"ndcg@5": ndcg, "recall@5": recall} for name, (ndcg, recall) in figures.items()}
