"""A sweep's rows, and the tables that rank them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nnlm.display import Table
from nnlm.experiments.measures import Measure
from nnlm.model.differences import describe, differing
from nnlm.model.history import CE_MEANING, NOT_HELD_OUT

_OVERFITTED = 0.05  # nats above a run's lowest validation CE
_WITHIN_CHANCE = 0.02  # nats, or of a score of vectors: about what another seed changes


class Ranked(NamedTuple):
    """One point of the grid, over all its seeds."""

    options: dict[str, Any]  # None for one that this point's plugins do not have
    seeds: int
    valid_ce: float | None  # the mean; None if a run failed, or if it is not held out
    spread: float | None  # the sample standard deviation of `score`
    error: str | None
    score: float | None  # the mean of what the sweep is ranked by
    scored_on: str  # only rows that agree in this are ranked against each other
    seconds: float | None  # the mean, of training without validation
    parameters: int | None
    file: Path | None  # the first seed's model
    unasked: dict[str, Any]  # its other options that differ from another point's
    lowest: float | None  # the mean of the runs' lowest validation CE, which may be before the end
    reused: int = 0  # how many of its runs were kept from before
    left_off: Sequence[str] = ()  # the defaults that it would have had alone
    by_frequency: float | None = None  # the CE of guessing by the words' frequencies


def ranking_table(ranking: Sequence[Ranked], measure: Measure) -> Table:
    """Of rows that were scored on the same cases, with the best first."""
    best = ranking[0]
    columns = _own_columns(ranking)
    is_ce = not measure.of_vectors
    name = NOT_HELD_OUT if is_ce and best.score and best.valid_ce is None else measure.name
    has_risen = is_ce and any((r.score or 0) > (r.lowest or 0) + _OVERFITTED for r in ranking)
    has_reused = any(row.reused for row in ranking)
    rows = []
    for row in ranking:
        options = row.options | {option: row.unasked.get(option) for option in columns}
        cells = {option: as_typed(value) for option, value in options.items()}
        cells["seeds"] = row.seeds
        cells[name] = "failed" if row.error else row.score
        cells["spread"] = row.spread
        if has_risen:
            cells["lowest"] = row.lowest
        if is_ce:
            cells["perplexity"] = row.score and f"{math.exp(row.score):.1f}"
        cells["seconds"] = row.seconds and f"{row.seconds:.1f}"
        cells["parameters"] = row.parameters and f"{row.parameters:,}"
        if has_reused:
            cells["reused"] = {0: "no", row.seeds: "yes"}.get(row.reused, "some")
        rows.append([*cells.values(), row.file])

    notes = _conclusions(ranking, is_ce)
    if has_risen:
        notes.append("A run whose CE rose from its lowest has begun to learn its text by heart.")
    notes += _conditions(ranking, columns)
    notes += dict.fromkeys(f"Failed: {row.error}" for row in ranking if row.error)
    if is_ce and best.score is not None:
        notes.append(CE_MEANING)
    return Table([*cells, "file"], rows, len(options), _title(best, is_ce), notes)


def _title(best: Ranked, is_ce: bool) -> str:
    if best.scored_on:
        return f"On {best.scored_on}; {'lower' if is_ce else 'higher'} is better:"
    return "" if best.error else "There is no validation CE. Try --pairs or --analogies."


def _own_columns(ranking: Sequence[Ranked]) -> list[str]:
    """The options outside the grid in which these rows differ, or that only some of them have."""
    unasked = [row.unasked for row in ranking]
    names = dict.fromkeys(name for options in unasked for name in options)
    varying = differing(unasked)
    return [name for name in names if name in varying or not all(name in o for o in unasked)]


def _conclusions(ranking: Sequence[Ranked], is_ce: bool) -> list[str]:
    scored = [row for row in ranking if row.score is not None]
    notes = []
    if len(scored) > 1:
        labels = distinct_labels([row.options for row in scored])
        figures = {label: row.score or 0.0 for label, row in zip(labels, scored, strict=True)}
        best, second = scored[:2]
        gap = abs((best.score or 0) - (second.score or 0))
        doubt = ""
        if gap < max(best.spread or 0, second.spread or 0):
            doubt = " Its lead is less than the spread over seeds, and so may be chance."
        elif best.seeds == 1 and 0 < round(gap, 3) < _WITHIN_CHANCE:
            doubt = " With one seed, so small a lead may be chance. Add seed=1,2,3 to the grid."
        notes.append(f"Best: {winners(figures)}.{doubt}")
    if is_ce and scored and (guess := scored[0].by_frequency):
        notes.append(
            f"Guessing by word frequency alone has CE {guess:.3f}, and perplexity "
            f"{math.exp(guess):.1f}."
        )
    return notes


def _conditions(ranking: Sequence[Ranked], columns: Sequence[str]) -> list[str]:
    notes = []
    shared = {name: value for name, value in ranking[0].unasked.items() if name not in columns}
    if shared:
        notes.append(f"These runs have {describe(shared)}.")
    if left_off := dict.fromkeys(default for row in ranking for default in row.left_off):
        notes.append(
            f"Left off for all, as only some of the layers could take it: {', '.join(left_off)}. "
            "To have one, name it, as in `--set tied=true`."
        )
    return notes


def winners(figures: Mapping[str, float]) -> str:
    """The first label, and any whose figure is the same as far as it is shown."""
    best = next(iter(figures.values()))
    tied = [label for label, figure in figures.items() if f"{figure:.3f}" == f"{best:.3f}"]
    return f"a tie of {' and '.join(tied)}" if len(tied) > 1 else tied[0]


def distinct_labels(points: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each by the options that tell it from the others."""
    varying = differing(points)
    return [label_of({name: point[name] for name in varying} or point) for point in points]


def label_of(options: Mapping[str, Any]) -> str:
    return describe({name: as_typed(value) for name, value in options.items()})


def as_typed(value: Any) -> Any:
    """A class by its name; and a rate of 0.0001 in full, though figures are rounded."""
    return None if value is None else getattr(value, "__name__", None) or str(value)
