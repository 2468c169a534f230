"""What the quiz, in both its editions, and the article ask. Settings only: no results."""

from typing import Any, Literal, NamedTuple


class Experiment(NamedTuple):
    title: str
    question: str
    runs: list[dict[str, Any]]  # changes to the course's defaults
    epochs: tuple[int, ...]  # when to read the CEs off
    # What answers it: the CE's level, its trend, or the run with the lowest CE of this kind.
    asks: Literal["level", "trend", "training", "validation"] = "validation"


def epochs_text(epochs: int) -> str:
    return "1 epoch" if epochs == 1 else f"{epochs} epochs"


def instructions(experiment: Experiment) -> str:
    """What to train, in Markdown, with the options as they are typed in Python."""
    lengths = " and for ".join(map(epochs_text, experiment.epochs))
    *others, last = (
        "`" + ", ".join(f"{name}={value}" for name, value in run.items()) + "`"
        for run in experiment.runs
    )
    if not others:
        return f"Train for {lengths}, and change no other option."
    return f"Train for {lengths}, first with {', then with '.join(others)}, and last with {last}."


def _sizes(*pairs: tuple[int, int]) -> list[dict[str, Any]]:
    return [{"numhid1": numhid1, "numhid2": numhid2} for numhid1, numhid2 in pairs]


EXPERIMENTS = [
    Experiment(
        "The defaults",
        "What cross entropy (CE) do the course's settings reach?",
        [{}],
        (1, 10),
        "level",
    ),
    Experiment(
        "Extreme learning rates",
        "When the learning rate is far too large or far too small, does the CE fall, stall "
        "or swing?",
        [{"learning_rate": rate} for rate in (100, 0.0001)],
        (10,),
        "trend",
    ),
    Experiment(
        "Learning rate",
        "Which learning rate gives the lowest training CE after one epoch, and which after ten?",
        [{"learning_rate": rate} for rate in (0.001, 0.1, 10)],
        (1, 10),
        "training",
    ),
    Experiment(
        "Learning rate at momentum 0.5",
        "Another edition of the course uses momentum 0.5. Which rate then gives the lowest "
        "training CE?",
        [{"learning_rate": rate, "momentum": 0.5} for rate in (0.001, 0.1, 10)],
        (1, 10),
        "training",
    ),
    Experiment(
        "Layer sizes",
        "Which sizes of the embedding (numhid1) and the hidden layer (numhid2) do best?",
        _sizes((5, 100), (50, 10), (50, 200), (100, 5)),
        (10,),
    ),
    Experiment(
        "Momentum",
        "How much does momentum help?",
        [{"momentum": momentum} for momentum in (0, 0.5, 0.9)],
        (5,),
    ),
    Experiment(
        "The article's model selection",
        "Which of four pairs of layer sizes has the lowest validation CE?",
        _sizes((8, 64), (8, 256), (32, 64), (32, 256)),
        (10,),
    ),
]

NEIGHBOURS_OF = ["day", "could", "he", "percent"]
DISTANCES = [("he", "she"), ("percent", "dr.")]
CONTEXTS = ["life in new", "government of united", "he is the"]
SAMPLE_CONTEXTS = ["the queen wrote"]  # not the course's, so never reported as left out
ANALOGIES = [
    "use used do did",
    "today yesterday now then",
    "year years day days",
    "he his they their",
    "on off new old",
]
