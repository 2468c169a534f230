"""t-SNE maps of the embeddings."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.vectors import Vectors
from nnlm.options import checked
from nnlm.plots.animation import Frame, Paint, animation_of, snapshot_models
from nnlm.plots.drawing import ACCENT, AS_TYPED, DPI, INK, PALE
from nnlm.plots.labels import spread_out
from nnlm.queries.neighbours import chosen_metric
from nnlm.rng import checked_seed

MOST_WORDS = 1000
_MARGIN, _TITLE = 45, 36  # pixels


def word_map(
    model: Model | Vectors,
    highlight: Sequence[str] = (),
    top: int = 250,
    seed: int = 0,
    *,
    words: Sequence[str] | None = None,
) -> Figure:
    """Draw a map on which words with similar embeddings lie close together.

    The map is made by t-SNE, which keeps neighbours together but not the distances between groups.

    Args:
        model: Any model.
        highlight: Words to mark in red. They are shown however rare they are.
        top: How many of the most frequent words to show, from 3 to 1,000.
        seed: The seed of t-SNE's random numbers. The same seed gives the same map.
        words: The words to show, in place of the most frequent. Unknown ones get a warning.
    """
    model = Model.of(model)
    ids, marked = _chosen(model, highlight, top, words)
    share = f"{len(ids)} of " if len(ids) < len(model.vocab) else ""
    title = f"t-SNE of {share}{len(model.vocab):,} words"
    layout = _tsne(model, ids, seed, chosen_metric(model))
    return _draw([model.vocab[i] for i in ids], marked, layout, title, RendererAgg(1, 1, DPI))


def word_map_animation(
    model: Model,
    highlight: Sequence[str] = (),
    top: int = 250,
    seed: int = 0,
    *,
    words: Sequence[str] | None = None,
) -> list[Figure]:
    """Animate `word_map`, as a list of one figure an epoch (50 at most).

    In a notebook or a GIF, the words glide from one epoch's places to the next. Each map starts
    from the one before and never from a later one, which would show groups not yet learned.

    Args:
        model: A model that was trained with `snapshots=True`.
        highlight: Words to mark in red. They are shown however rare they are.
        top: How many of the most frequent words to show, from 3 to 1,000.
        seed: The seed of t-SNE's random numbers. The same seed gives the same map.
        words: The words to show, in place of the most frequent. Unknown ones get a warning.
    """
    ids, marked = _chosen(model, highlight, top, words)
    labels = [model.vocab[i] for i in ids]
    layout = None
    frames: dict[int, Frame] = {}
    ruler = RendererAgg(1, 1, DPI)
    for epoch, then in snapshot_models(model).items():
        layout = _tsne(then, ids, seed, chosen_metric(model), layout)
        frames[epoch] = _draw(labels, marked, layout, f"t-SNE after epoch {epoch}", ruler)
    return animation_of(frames)


class _Map(Frame):
    labels: list[Text]
    heading: Text

    def glide(self, after: Frame, shares: np.ndarray, paint: Paint) -> Iterator[Image.Image]:
        """Labels are cut out of one image and pasted, which is far quicker than drawing text."""
        assert isinstance(after, _Map)
        title = self.heading.get_text()
        lines = [x for x in self.axes[0].lines if x.get_visible()]
        try:
            self.heading.set_text(f"t-SNE between epochs {self.epoch} and {after.epoch}")
            for line in lines:
                line.set_visible(False)
            # Few colours make a small file.
            source = paint(self).quantize(8, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        finally:
            self.heading.set_text(title)
            for line in lines:
                line.set_visible(True)
        paper = int(np.asarray(source)[0, 0])
        ink = Image.fromarray(np.asarray(source) != paper)
        background = source.copy()
        boxes = self._boxes()
        cut_outs = [(source.crop(box), ink.crop(box)) for box in map(tuple, boxes.tolist())]
        for box in boxes.tolist():
            background.paste(paper, box)
        start, end = boxes[:, :2], after._boxes()[:, :2]
        for share in shares:
            image = background.copy()
            corners = np.rint(start + share * (end - start)).astype(int).tolist()
            for (label, mask), corner in zip(cut_outs, corners, strict=True):
                image.paste(label, corner, mask)
            yield image

    def _boxes(self) -> np.ndarray:
        """(N, 4): each label's left, top, right and bottom in the image, with a pixel to spare."""
        left, bottom, right, top = np.array([x.get_window_extent().extents for x in self.labels]).T
        height = int(self.bbox.height)
        return np.rint([left - 1, height - top - 1, right + 1, height - bottom + 1]).astype(int).T


def _chosen(
    model: Model, highlight: Sequence[str], top: int, words: Sequence[str] | None
) -> tuple[list[int], int]:
    """Indices, with the highlighted first so that their labels get the best spots; and how many."""
    top = checked("top", top, "int", at_least=3, at_most=MOST_WORDS)
    highlight = [highlight] if isinstance(highlight, str) else highlight
    marked = list(dict.fromkeys(model.vocabulary.index(word) for word in highlight))
    if words is None:
        others = np.argsort(-model.vocabulary.counts, kind="stable")[:top].tolist()
    else:
        others = _known(model, words.split() if isinstance(words, str) else words)
    ids = list(dict.fromkeys(marked + others))
    if len(ids) < 3:
        raise NnlmError("A map needs at least three words that the model knows.")
    return ids, len(marked)


def _known(model: Model, words: Sequence[str]) -> list[int]:
    found = {word: model.vocabulary.find(word) for word in words}
    if len(found) > MOST_WORDS:
        raise NnlmError(f"A map shows at most {MOST_WORDS:,} words; got {len(found):,}.")
    if unknown := [word for word, index in found.items() if index is None]:
        such_as = " ".join(unknown[:10])
        warnings.warn(f"The model lacks {len(unknown):,} of the {len(found):,} words: {such_as}")
    return [index for index in found.values() if index is not None]


def _tsne(
    model: Model, ids: list[int], seed: int, metric: str, near: np.ndarray | None = None
) -> np.ndarray:
    from scipy.linalg import orthogonal_procrustes
    from sklearn.manifold import TSNE

    seed = checked_seed(seed)
    # Rounded as snapshots are, so that the last bits of a weight do not reshape the map.
    vectors = model.vectors.matrix[ids].astype(np.float32).astype(np.float64)
    if not np.ptp(vectors, axis=0).any():  # all alike, as after init_wt = 0
        return np.zeros((len(ids), 2))
    start: dict[str, Any] = {"init": "pca" if vectors.shape[1] > 1 else "random"}
    if near is not None and not near.any():  # words on one spot would never part
        near = None
    if near is not None:
        # Any gentler, and words stay stuck where the untrained frame happened to put them.
        start = {"init": near.copy(), "early_exaggeration": 2, "learning_rate": 20, "max_iter": 500}
    layout = TSNE(
        perplexity=min(15, max(1, (len(ids) - 1) / 3)),
        metric=metric,
        method="exact",  # quick at this size, and the same on any number of cores
        random_state=seed,
        **start,
    ).fit_transform(vectors)
    layout -= layout.mean(axis=0)
    return layout if near is None else layout @ orthogonal_procrustes(layout, near)[0]


def _draw(
    words: list[str], marked: int, layout: np.ndarray, title: str, ruler: RendererAgg
) -> _Map:
    """`ruler` measures the labels, so that the figure needs no pixels of its own yet."""
    scale = max(len(words) / 250, 0.4) ** 0.5
    figure = _Map(13 * scale, 10 * scale, layout="none")
    axes = figure.add_subplot()
    canvas = np.subtract(figure.bbox.size, [0, _TITLE])  # the axes' unit is a pixel
    axes.set(position=(0, 0, 1, 1), xlim=(0, canvas[0]), ylim=(0, canvas[1] + _TITLE))
    axes.set_axis_off()
    figure.heading = figure.suptitle(title, color=INK)

    shares = (layout - layout.min(axis=0)) / np.ptp(layout, axis=0).clip(1e-9)  # from 0 to 1
    points = _MARGIN + shares * (canvas - 2 * _MARGIN)
    figure.labels = labels = [
        axes.text(0, 0, word, ha="center", va="center", **AS_TYPED, **_style(i < marked))
        for i, word in enumerate(words)
    ]
    sizes = np.array([label.get_window_extent(ruler).size for label in labels]) + np.array([5, 1])
    for label, point, centre in zip(labels, points, spread_out(points, sizes, canvas), strict=True):
        label.set_position(centre)
        if np.hypot(*(centre - point)) > 25:  # show where a label that moved far belongs
            xs, ys = zip(point, centre, strict=True)
            axes.plot(xs, ys, color=PALE, linewidth=0.5, alpha=0.6, zorder=1)
    return figure


def _style(is_marked: bool) -> dict:
    if is_marked:
        return {"color": ACCENT, "fontsize": 12, "fontweight": "bold"}
    return {"color": INK, "fontsize": 10}
