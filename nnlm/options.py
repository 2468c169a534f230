"""Options: the fields of a frozen dataclass, with help text and the values that make sense."""

import dataclasses
import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from nnlm.errors import NnlmError

T = TypeVar("T")

_BOUNDS = {
    "at_least": operator.ge,
    "above": operator.gt,
    "at_most": operator.le,
    "below": operator.lt,
}
_KINDS = {
    "int": "a whole number",
    "float": "a finite number",
    "bool": "true or false",
    "str": "text",
}
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}


def option(default: Any, help: str, *, choices: Sequence[str] = (), **bounds: float) -> Any:
    """A dataclass field. The bounds are `at_least`, `above`, `at_most` and `below`."""
    return dataclasses.field(
        default=default, metadata={"help": help, "choices": choices, "bounds": bounds}
    )


def options_of(owner: Any) -> dict[str, dataclasses.Field]:
    """The options of a class or an instance, by name."""
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return {field.name: field for field in fields if field.init}


def option_values(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in options_of(instance)}


def loose_attributes(instance: Any) -> list[str]:
    """What an instance holds outside its dataclass fields."""
    fields = getattr(instance, "__dataclass_fields__", {})
    return [name for name in getattr(instance, "__dict__", {}) if name not in fields]


def configured(factory: type[T], values: Mapping[str, Any]) -> T:
    """An instance with these options, which may be given as text. Each is checked."""
    fields = options_of(factory)
    if unknown := [name for name in values if name not in fields]:
        valid = ", ".join(fields) or "none"
        raise NnlmError(f"{factory.__name__} has no option '{unknown[0]}'. Its options: {valid}.")
    for name, field in fields.items():
        if name not in values and field.default is field.default_factory:  # both are MISSING
            raise NnlmError(f"{factory.__name__} needs a value for its option '{name}'.")
    return factory(**{name: _checked_field(fields[name], value) for name, value in values.items()})


def checked(name: str, value: Any, kind: str, **bounds: float) -> Any:
    """`value` as an "int", "float", "bool" or "str" within bounds, or an error that names it."""
    result = _converted(value, kind)
    if result is None or not all(_BOUNDS[key](result, limit) for key, limit in bounds.items()):
        limits = " and ".join(f"{key.replace('_', ' ')} {limit:,}" for key, limit in bounds.items())
        raise NnlmError(f"{name} must be {_KINDS[kind]}{limits and ', ' + limits}; got {value}.")
    return result


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if str(value).lower() not in choices:
        raise NnlmError(f"{name} must be one of {', '.join(choices)}; got {value}.")
    return str(value).lower()


def _checked_field(field: dataclasses.Field, value: Any) -> Any:
    if value is None and field.default is None:
        return None
    if choices := field.metadata.get("choices"):
        return one_of(field.name, getattr(value, "__name__", value), choices)  # np.float32 too
    kind = str(getattr(field.type, "__name__", field.type)).removesuffix(" | None")
    if kind not in _KINDS:
        return value
    return checked(field.name, value, kind, **field.metadata.get("bounds", {}))


def _converted(value: Any, kind: str) -> Any:
    if kind == "str":
        return value if isinstance(value, str) else None
    if kind == "bool":
        return _SWITCHES.get(str(value).lower())
    if isinstance(value, bool | np.bool_) or not isinstance(value, str | numbers.Real):
        return None
    with suppress(ValueError, OverflowError):
        number = float(value)
        if kind == "float" and math.isfinite(number):
            return number
        if kind == "int" and number.is_integer():
            return int(number)
    return None
