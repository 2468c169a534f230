"""What all pictures share: a figure with no window, colours, and words drawn as typed."""

import io
from collections.abc import Mapping
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}  # `$` and `_` are just letters
INK, ACCENT, PALE = "#26323c", "#c8321e", "#7fa6c4"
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


def add_legend(figure: Figure, lines: Mapping[str, Line2D]) -> None:
    # Filled in afterwards, since a legend hides labels that start with `_`.
    legend = figure.legend(
        lines.values(), ["-"] * len(lines), loc="outside right upper", frameon=False, fontsize=9
    )
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set(text=label, **AS_TYPED)


def rendered(figure: Figure, image_format: str) -> bytes:
    image = io.BytesIO()
    # Words stay text that can be searched. With no date or random ids, a repeat has the same bytes.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nnlm"}):
        metadata = {"Date": None} if image_format == "svg" else None
        figure.savefig(image, format=image_format, metadata=metadata)
    return image.getvalue()
