"""What all pictures share: a figure with no window, colours, and words drawn as typed."""

import io
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}  # `$` and `_` are just letters
INK = "#26323c"
ACCENT = "#c8321e"
PALE = "#7fa6c4"
DPI = 100


class NotebookFigure(Figure):
    """A figure that a notebook shows by itself. pyplot never sees it, so it shows only once."""

    def __init__(self, width: float, height: float, *, layout: Any = "constrained") -> None:
        super().__init__((width, height), dpi=DPI, layout=layout)
        FigureCanvasAgg(self)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png")


def open_axes(figure: Figure, *position: int) -> Axes:
    """Axes with no line at the top or on the right."""
    axes = figure.add_subplot(*position)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.splitlines())


def add_legend(figure: Figure, lines: Mapping[str, Line2D]) -> None:
    """Below the panels, in as many columns as fit. The figure grows to make room."""
    letters = int(12 * figure.get_figwidth())  # that fit across it
    labels = [wrapped(str(label), letters - 8) for label in lines]
    columns = max(1, letters // (8 + max(map(len, labels))))
    style: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "frameon": False}
    # Filled in afterwards, since a legend hides labels that start with `_`.
    legend = figure.legend(lines.values(), ["-"] * len(lines), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **AS_TYPED)
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / DPI)


def rendered(figure: Figure, image_format: str) -> bytes:
    image = io.BytesIO()
    # Words stay text that can be searched. With no date or random ids, a repeat has the same bytes.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nnlm"}):
        metadata = {"Date": None} if image_format == "svg" else None
        figure.savefig(image, format=image_format, metadata=metadata)
    return image.getvalue()
