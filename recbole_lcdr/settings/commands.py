"""The commands, and each one's options."""

from typing import Any, NamedTuple

from recbole_lcdr.settings.convert import ConvertOptions
from recbole_lcdr.settings.fields import Section
from recbole_lcdr.settings.options import WritingOptions
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.serving import RecommendOptions, SimilarOptions
from recbole_lcdr.settings.study import CompareOptions, EvaluateOptions, ReproduceOptions
from recbole_lcdr.settings.tune import TuneOptions


class Command(NamedTuple):
    """A command, its own options, and which other settings it takes."""

    purpose: str
    options: type[Section]
    reads_data: bool = True
    trains: bool = True


COMMANDS = {
    "train": Command("Train one model, evaluate it and save it (the default command)", WritingOptions),
    "convert": Command("Turn a public data set, or your own files, into atomic files", ConvertOptions, trains=False),
    "compare": Command("Run several models over several seeds, and say which beat a baseline", CompareOptions),
    "reproduce": Command("Run the LCDR paper's whole study", ReproduceOptions),
    "tune": Command("Search a model's settings with Ray Tune", TuneOptions),
    "recommend": Command("Print a saved model's lists as CSV", RecommendOptions, reads_data=False, trains=False),
    "similar": Command("Print the items most like some items as CSV", SimilarOptions, reads_data=False, trains=False),
    "evaluate": Command("Estimate how often users would like any system's lists", EvaluateOptions, trains=False),
}


def command_defaults(command: str) -> dict[str, Any]:
    """The default of each of a command's own options; None where it has none."""
    defaults = properties("commands/shared") | properties(f"commands/{command}")
    return {key: defaults.get(key) for key in COMMANDS[command].options.model_fields}
