"""Figures as files."""

import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, first_bytes
from nnlm.files.writing import FileKind, atomic_write
from nnlm.plots.animation import write_gif
from nnlm.plots.drawing import rendered

# PNG, GIF or JPEG; or SVG, after any declarations and comments.
_PICTURE_START = rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|(?:\s*<[?!][^>]*>)*\s*<svg\b"
PICTURE = FileKind("a picture", lambda path: bool(re.match(_PICTURE_START, first_bytes(path))))


def picture_format(path: PathLike, animated: bool) -> str:
    allowed = ["gif"] if animated else ["png", "svg", "gif"]
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in allowed:
        raise NnlmError(f"Cannot write {path}: its name must end in .{' or .'.join(allowed)}.")
    return extension


def save(picture: Figure | Sequence[Figure], path: PathLike, *, overwrite: bool = False) -> None:
    """Write a figure or an animation to a file.

    Args:
        picture: One figure, or any list of figures. The frames of one of nnlm's animations glide
            into each other, and other figures are shown one after another.
        path: The file's name. It ends in .png, .svg or .gif for a figure, and in .gif for a list.
        overwrite: Replace the file whatever it holds. Otherwise a different picture is first moved
            to an unused name, and any other file is refused.
    """
    frames = [picture] if isinstance(picture, Figure) else picture
    if not frames:
        raise NnlmError(f"Cannot write {path}: the list of figures is empty.")
    image_format = picture_format(path, animated=len(frames) > 1)
    with atomic_write(path, PICTURE, overwrite) as file:
        if image_format == "gif":
            write_gif(frames, file)
        else:
            file.write(rendered(frames[0], image_format))
