"""Two pictures for part two. Matplotlib is imported late, as marking needs none of it."""

import timeit
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnlm import cores
from nnlm.api.request import recipe_for
from nnlm.checks.word2vec_steps import depths_of
from nnlm.errors import NnlmError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VOCABULARIES = (250, 1000, 4000, 16_000)
_CASES = 100
_MOST_LEAVES = 64


def draw_tree(children: ArrayLike, words: Sequence[str], counts: Sequence[int]) -> "Figure":
    """Draw what `huffman_tree(counts)` returned, with the count of each node."""
    from nnlm.plots.drawing import ACCENT, AS_TYPED, INK, PALE, NotebookFigure

    size = len(words)
    if not 2 <= size == len(counts) <= _MOST_LEAVES:
        raise NnlmError(f"draw_tree takes 2 to {_MOST_LEAVES} words, with a count for each.")
    tree = np.array(children, object)
    is_whole = tree.shape == (size - 1, 2) and set(tree.flat) == set(range(2 * size - 2))
    if not is_whole or (depths := depths_of(tree := tree.astype(int))).min() < 0:
        raise NnlmError("This is not yet a tree of these words. check(huffman_tree) says why.")
    figure = NotebookFigure(max(5, 0.8 * size), 1.2 + 0.55 * depths.max())
    axes = figure.add_subplot()
    places = iter(range(size))
    paper = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}

    def draw(node: int) -> tuple[float, int]:
        """Returns its place from the left, and its count."""
        if node < size:
            place, count = float(next(places)), counts[node]
            label, colour = f"{words[node]}\n{count:,}", ACCENT
        else:
            (left, left_count), (right, right_count) = map(draw, tree[node - size])
            place, count = (left + right) / 2, left_count + right_count
            label, colour = f"{count:,}", INK
            axes.plot([left, place, right], np.array([1, 0, 1]) + depths[node], color=PALE)
        style: dict[str, Any] = {"ha": "center", "va": "center", "color": colour, "bbox": paper}
        axes.text(place, depths[node], label, **style, **AS_TYPED)
        return place, count

    draw(2 * size - 2)
    mean = np.average(depths[:size], weights=counts)
    axes.set_title(f"A word of the text takes {mean:.2f} turns on average")
    axes.set(ylabel="turns from the root", xticks=[], yticks=range(depths.max() + 1))
    axes.set(xlim=(-0.6, size - 0.4), ylim=(depths.max() + 0.6, -0.5))
    axes.spines[:].set_visible(False)
    return figure


def draw_step_times(layers: Mapping[str, Any]) -> "Figure":
    """Draw how long each output layer takes for a batch's loss and gradients, by vocabulary.

    `layers` has their names or classes, by label. Each runs on one core, on the course's 200
    hidden units, and on made-up words whose counts fall with their rank.
    """
    from nnlm.plots.drawing import NotebookFigure, add_legend, open_axes

    with cores.working(1):
        times = {name: [_step_ms(each, v) for v in VOCABULARIES] for name, each in layers.items()}
    figure = NotebookFigure(6.5, 4.2)
    axes = open_axes(figure, 1, 1, 1)
    lines = {name: axes.loglog(VOCABULARIES, each, "o-")[0] for name, each in times.items()}
    axes.set_xticks(VOCABULARIES, [f"{words:,}" for words in VOCABULARIES])
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="words in the vocabulary", ylabel=f"milliseconds for {_CASES} cases")
    axes.set_title("The output layer's part of a step")
    axes.grid(alpha=0.25, which="both")
    add_legend(figure, lines)
    return figure


def _step_ms(layer: Any, words: int) -> float:
    network = recipe_for({"output_layer": layer}).network
    counts = 10 * words // np.arange(1, words + 1)
    lower, upper = network.initialise(list(map(str, range(words))), counts, 0, "float64")
    rng = np.random.default_rng(0)
    hidden = rng.random((_CASES, network.architecture.hidden_size))
    targets = rng.choice(words, _CASES, p=counts / counts.sum())
    forward = partial(network.training_loss, lower | upper, hidden, targets, rng)
    return 1000 * min(timeit.repeat(lambda: forward()[1](), number=1, repeat=5))
