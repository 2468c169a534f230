"""The settings of a run that belong to no plugin."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nnlm.data.reading import CASES, LINES, OPTIONS, Reading
from nnlm.data.tokenisers import TOKENISERS
from nnlm.errors import NnlmError
from nnlm.options import option
from nnlm.rng import MAX_SEED


@dataclass(frozen=True)
class Settings:
    """The options of a run that belong to no plugin. Each is a keyword of `train`."""

    epochs: int = option(
        1, "how many passes to make over the training data", at_least=1, at_most=1_000_000
    )
    seed: int | None = option(
        None,
        "makes the run repeatable, as does Octave's randn('state', SEED). Without it, "
        "a seed is drawn and saved; a sweep uses 42",
        at_least=0,
        at_most=MAX_SEED,
    )
    dtype: str = option(
        "float64",
        "the precision of the weights. float32 is about twice as fast",
        choices=("float64", "float32"),
    )
    threads: int | None = option(
        None, "how many cores to use at most. By default, those that help", at_least=1, at_most=1024
    )
    shuffle: bool = option(
        False,
        "take the examples in a new order every epoch. It is on for text and for word2vec",
    )
    early_stop: bool = option(
        False, "stop when the validation cross entropy rises, and keep the best weights"
    )
    patience: int | None = option(
        None, "stop early after this many validations with no gain", at_least=1
    )
    validate_every: int = option(
        1000,
        "how many batches to train between validations; on text, more if they are costly",
        at_least=1,
    )
    hold_out: bool = option(
        False, "validate word2vec too, on some lines of its text. A sweep does so by default"
    )
    snapshots: bool = option(False, "keep the embeddings of every epoch, for animations")
    freeze: list[str] | None = option(
        None, "arrays to leave exactly as they start, such as word_embedding_weights"
    )
    min_count: int | None = option(
        None,
        "for text, leave out the words that occur fewer times than this. Default: 5",
        at_least=1,
    )
    tokeniser: str | None = option(
        None,
        "for text, how to cut it into words. Default: prose, or words for word2vec",
        choices=tuple(TOKENISERS),
    )
    encoding: str | None = option(
        None, "for text, its encoding if that is not UTF-8, such as latin-1"
    )
    column: str | None = option(
        None, "for a CSV or JSON lines file, the column that holds the text"
    )
    cases: str | None = option(
        None,
        "for text, what a next-word model learns and is scored on. sentences, the default, is "
        "every word and the end of each line, with rare words as <unk>; ngrams is the course's "
        "way, only runs of known words inside a line",
        choices=CASES,
    )
    lines: str | None = option(
        None,
        "by default a book's wrapped lines are joined, and Project Gutenberg's notices left out. "
        "keep reads every line as it is, and join always joins",
        choices=LINES,
    )

    def __post_init__(self) -> None:
        names: Any = self.freeze.split(",") if isinstance(self.freeze, str) else self.freeze or ()
        if not isinstance(names, Iterable):
            raise NnlmError(f"freeze must be the names of arrays; got {names!r}.")
        object.__setattr__(self, "freeze", sorted({str(name).strip() for name in names}) or None)

    @property
    def reading(self) -> Reading:
        return Reading(**{name: getattr(self, name) for name in (*OPTIONS, "hold_out")})

    @property
    def patience_limit(self) -> int | None:
        """None when the run never stops early."""
        return self.patience or (1 if self.early_stop else None)
