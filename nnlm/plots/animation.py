"""Animations: one figure an epoch, and the GIF that glides from each to the next."""

import base64
import functools
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import IO

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.model.protocols import EMBEDDINGS
from nnlm.plots.drawing import NotebookFigure

MAX_FRAMES = 50
EPOCH_MS = 600
GLIDE_MS = 50
LAST_EPOCH_MS = 2400
_GLIDE_IMAGES = 80  # about this many in all, so that more epochs do not mean a huge file

Paint = Callable[[Figure], Image.Image]


class Frame(NotebookFigure):
    """One epoch's figure."""

    epoch: int
    series: object  # shared by the frames of one animation

    def glide(self, after: "Frame", shares: np.ndarray, paint: Paint) -> Iterator[Image.Image]:
        """An image for each share, from 0 to 1, of the way to the frame `after`."""
        raise NotImplementedError


class Animation(list[Figure]):
    """A list of figures, which a notebook plays."""

    def __repr__(self) -> str:
        return f"<Animation: a list of {len(self)} figures>"

    def _repr_html_(self) -> str:
        write_gif(self, gif := io.BytesIO())
        source = f"data:image/gif;base64,{base64.b64encode(gif.getvalue()).decode()}"
        return f'<img alt="An animation over the epochs" style="max-width: 100%" src="{source}">'


def animation_of(frames: dict[int, Frame]) -> Animation:
    series = object()
    for epoch, frame in frames.items():
        frame.epoch, frame.series = epoch, series
    return Animation(frames.values())


def snapshot_models(model: Model) -> dict[int, Model]:
    """By epoch, the word vectors that the model had then; evenly spaced if there are many."""
    if not model.snapshots:
        raise NnlmError(
            "This model has no snapshots to animate. "
            "Train it with --snapshots, or snapshots=True in Python."
        )
    epochs = sorted(model.snapshots)
    chosen = np.linspace(0, len(epochs) - 1, min(len(epochs), MAX_FRAMES)).round().astype(int)
    return {
        epochs[i]: Model(model.vocabulary, {EMBEDDINGS: model.snapshots[epochs[i]]}) for i in chosen
    }


def write_gif(figures: Sequence[Figure], file: IO[bytes]) -> None:
    images, durations = [], []
    for image, duration in _images(figures):
        # Unlike the default method, this keeps a colour that few pixels have, as of a marked word.
        images.append(
            image if image.mode == "P" else image.quantize(128, Image.Quantize.MAXCOVERAGE)
        )
        durations.append(duration)
    first, *others = images
    first.save(
        file, "GIF", save_all=True, append_images=others, duration=durations, loop=0, optimize=False
    )


def _images(figures: Sequence[Figure]) -> Iterator[tuple[Image.Image, int]]:
    """Each image of the GIF, and how many milliseconds it stays."""
    renderers = functools.cache(RendererAgg)  # shared, or each figure would keep its own pixels
    size = np.max([figure.bbox.size for figure in figures], axis=0).astype(int).tolist()

    def paint(figure: Figure) -> Image.Image:
        renderer = renderers(*map(int, figure.bbox.size), figure.dpi)
        renderer.clear()
        figure.draw(renderer)
        drawn = Image.fromarray(np.asarray(renderer.buffer_rgba()))
        image = Image.new("RGB", tuple(size), "white")
        image.paste(drawn, mask=drawn)
        return image

    steps = int(np.clip(_GLIDE_IMAGES // max(1, len(figures) - 1), 3, 10))
    shares = (1 - np.cos(np.linspace(0, np.pi, steps + 2)[1:-1])) / 2  # slow at both ends
    for before, after in itertools.pairwise(figures):
        yield paint(before), EPOCH_MS
        if isinstance(before, Frame) and isinstance(after, Frame) and before.series is after.series:
            yield from ((image, GLIDE_MS) for image in before.glide(after, shares, paint))
    yield paint(figures[-1]), LAST_EPOCH_MS
