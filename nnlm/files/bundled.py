"""Where the sample data and the Octave reference are."""

from pathlib import Path


def bundled(*parts: str) -> Path:
    """A path under `data/` or `reference/`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parent.parent
    root = package / "_bundled"
    return (root if root.is_dir() else package.parent).joinpath(*parts)
