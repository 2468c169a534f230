"""What all pictures share: a figure with no window, words drawn as typed, and saving."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, first_bytes
from nnlm.files.writing import FileKind, atomic_write
from nnlm.model.model import Model
from nnlm.model.protocols import EMBEDDINGS

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}  # `$` and `_` are just letters
INK, ACCENT, PALE = "#26323c", "#c8321e", "#7fa6c4"
MAX_FRAMES = 50
_FRAME_MS, _LAST_FRAME_MS = 600, 2400


# PNG, GIF or JPEG; or SVG, after any declarations and comments.
_PICTURE_START = rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|(?:\s*<[?!][^>]*>)*\s*<svg\b"
PICTURE = FileKind("a picture", lambda path: bool(re.match(_PICTURE_START, first_bytes(path))))


def new_figure(width: float, height: float) -> Figure:
    figure = Figure((width, height), dpi=100, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def add_legend(figure: Figure, lines: Mapping[str, Line2D]) -> None:
    # Filled in afterwards, since a legend hides labels that start with `_`.
    legend = figure.legend(
        lines.values(), ["-"] * len(lines), loc="outside right upper", frameon=False, fontsize=9
    )
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set(text=label, **AS_TYPED)


def new_axes(width: float, height: float) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def snapshot_models(model: Model) -> dict[int, Model]:
    """By epoch, the word vectors that the model had then; evenly spaced if there are many."""
    if not model.snapshots:
        raise NnlmError("This model has no snapshots to animate. Train it with --snapshots.")
    epochs = sorted(model.snapshots)
    chosen = np.linspace(0, len(epochs) - 1, min(len(epochs), MAX_FRAMES)).round().astype(int)
    return {
        epochs[i]: Model(model.vocabulary, {EMBEDDINGS: model.snapshots[epochs[i]]}) for i in chosen
    }


def picture_format(path: PathLike, animated: bool) -> str:
    allowed = ["gif"] if animated else ["png", "svg", "gif"]
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in allowed:
        raise NnlmError(f"Cannot write {path}: its name must end in .{' or .'.join(allowed)}.")
    return extension


def rendered(figure: Figure, image_format: str) -> bytes:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):  # words stay text that can be searched
        figure.savefig(image, format=image_format)
    return image.getvalue()


def save(picture: Figure | Sequence[Figure], path: PathLike, *, overwrite: bool = False) -> None:
    """Write a figure as .png, .svg or .gif, or an animation as .gif."""
    frames = [picture] if isinstance(picture, Figure) else picture
    image_format = picture_format(path, animated=len(frames) > 1)
    with atomic_write(path, PICTURE, overwrite) as file:
        if image_format != "gif":
            file.write(rendered(frames[0], image_format))
            return
        first, *rest = (Image.open(io.BytesIO(rendered(f, "png"))).convert("RGB") for f in frames)
        durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
