"""What is left after running somebody's Python."""

from typing import Any, NamedTuple


class Failure(NamedTuple):
    """A file or a cell that raised."""

    error: BaseException
    defines: frozenset[str]  # the names that it would have set, as far as they can be told


class Program(NamedTuple):
    names: dict[str, Any]  # its global names
    failures: list[Failure]
