"""What is left after running somebody's Python."""

from typing import Any, NamedTuple


class Failure(NamedTuple):
    """A statement, a file or a cell that raised."""

    error: BaseException
    defines: frozenset[str]  # the names that it would have set, as far as they can be told


class Program(NamedTuple):
    names: dict[str, Any]  # its global names
    failures: list[Failure]
    modules: tuple[dict[str, Any], ...] = ()  # the globals of each file, if it has files

    def cause_of(self, error: BaseException) -> BaseException:
        """For a name that is not defined, the earlier error that kept it from being defined."""
        for failure in reversed(self.failures):
            if isinstance(error, NameError) and error.name in failure.defines:
                error = failure.error
        return error
