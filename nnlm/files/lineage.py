"""Whether two .h5 files come from one run, told from their headers."""

from typing import Any

Header = dict[str, Any]

_CURVES = ("training", "epochs", "validation")
_FREE_ON_RESUMING = ("epochs", "threads")


def shares_record(new: Header, old: Header) -> bool:
    """The same words, data and settings, and curves that begin with the old ones."""
    settings = {k: v for k, v in old["settings"].items() if k not in _FREE_ON_RESUMING}
    record = {key: old[key] for key in ("words", "tokeniser", "plugins", "data")}
    curves = [(new["history"][name], old["history"][name]) for name in _CURVES]
    return _includes(new, record | {"settings": settings}) and all(
        longer[: len(curve)] == curve for longer, curve in curves
    )


def carries_on(new: Header, old: Header) -> bool:
    """Of two that share their record: whether `old` is a stage of a run, and `new` no earlier."""
    if "checkpoint" in old:  # only a checkpoint has all that resuming needs
        return "checkpoint" in new and _position(new) >= _position(old)
    return _is_under_way(old) and _points(new) > _points(old)


def _includes(new: Any, old: Any) -> bool:
    """Equality, except that a later release may have added keys."""
    if isinstance(new, dict) and isinstance(old, dict):
        return all(key in new and _includes(new[key], value) for key, value in old.items())
    return bool(new == old)


def _position(header: Header) -> tuple[int, int]:
    position = header["checkpoint"]["position"]
    return position["epoch"], position["batch"]


def _is_under_way(header: Header) -> bool:
    """As is a model that a listener saved."""
    history = header["history"]
    epochs = header["settings"].get("epochs", 0)
    return len(history["epochs"]) < epochs and not history.get("stopped_early")


def _points(header: Header) -> int:
    return sum(len(header["history"][name]) for name in _CURVES)
