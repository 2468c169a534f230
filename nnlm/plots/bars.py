"""Ranked words as bars: what comes next, and what lies near."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from nnlm.model.model import Model
from nnlm.options import checked
from nnlm.plots.figures import AS_TYPED, PALE, new_axes, snapshot_models
from nnlm.queries.neighbours import METRIC_NAMES, chosen_metric, nearest
from nnlm.queries.next_word import context_ids, predict

_MOST_BARS = 300


def next_word_bars(model: Model, words: str | Sequence[str], k: int | None = None) -> Figure:
    """The probabilities of the k likeliest next words."""
    context = " ".join(model.vocab[i] for i in context_ids(model, words))
    ranked = predict(model, words, k)
    return _bars(ranked, f"{context} …", "probability", ranked[0][1])


def neighbours_animation(model: Model, word: str, k: int | None = None) -> list[Figure]:
    """One word's nearest neighbours after each epoch, on one scale."""
    metric, snapshots = chosen_metric(model), snapshot_models(model)
    frames = {epoch: nearest(then, word, k, metric=metric) for epoch, then in snapshots.items()}
    longest = max(value for ranked in frames.values() for _, value in ranked)
    measure = METRIC_NAMES[metric]
    figures = [
        _bars(ranked, f"Nearest to {word}, epoch {epoch}", measure, longest)
        for epoch, ranked in frames.items()
    ]
    for figure in figures:  # the axes must not shift with the length of the words
        figure.set_layout_engine("none")
        margin = 0.55 / figure.get_figheight()
        figure.axes[0].set_position((0.2, margin, 0.77, 1 - 1.8 * margin))
    return figures


def _bars(ranked: Sequence[tuple[str, float]], title: str, measure: str, longest: float) -> Figure:
    checked("k", len(ranked), "int", at_most=_MOST_BARS)
    words, values = zip(*ranked, strict=True)
    figure, axes = new_axes(7, 1.3 + 0.3 * len(words))
    axes.bar_label(axes.barh(range(len(words)), values, color=PALE), fmt="%.3f", padding=3)
    axes.set_yticks(range(len(words)), words, **AS_TYPED)
    axes.set(
        xlabel=measure, xlim=(min(0, *values), 1.15 * longest or 1), ylim=(len(words) - 0.4, -0.6)
    )
    axes.set_title(title, **AS_TYPED)
    return figure
