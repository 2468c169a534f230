"""Options: the fields of a frozen dataclass, with help text and the values that make sense."""

import dataclasses
import math
import numbers
import operator
import sys
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from types import NoneType, SimpleNamespace, UnionType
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


def option(
    default: Any,
    help: str,
    *,
    choices: Sequence[str] = (),
    role: typing.Literal["size", "training"] | None = None,
    **bounds: float,
) -> Any:
    """A dataclass field. The bounds are `at_least`, `above`, `at_most` and `below`.

    `role` is for a run that starts from a model. A "size" shapes the arrays, and so cannot change.
    An option for "training" alone, such as dropout, may be set by a preset if the model had it off.
    """
    metadata = {"help": help, "choices": choices, "role": role, "bounds": bounds}
    return dataclasses.field(default=default, metadata=metadata)


def options_with_role(owner: Any, role: str) -> list[str]:
    return [name for name, field in options_of(owner).items() if field.metadata.get("role") == role]


def options_of(owner: Any) -> dict[str, dataclasses.Field]:
    """The options of a class or an instance, by name."""
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return {field.name: field for field in fields if field.init}


def option_kind(owner: Any, name: str) -> str | None:
    """An option's type, None aside: "int", "float", "bool" or "str". Any other type gives None."""
    types = [hint for hint in _types(owner, options_of(owner)[name]) if hint is not NoneType]
    return types[0].__name__ if types in ([int], [float], [bool], [str]) else None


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
    return factory(**{name: _checked_field(factory, fields[name], values[name]) for name in values})


def checked(name: str, value: Any, kind: str, **bounds: float) -> Any:
    """`value` as an "int", "float", "bool" or "str" within bounds, or an error that names it."""
    result = value if type(value) is int and kind == "int" else _converted(value, kind)
    if result is None or not all(_BOUNDS[key](result, limit) for key, limit in bounds.items()):
        limits = " and ".join(f"{key.replace('_', ' ')} {limit:,}" for key, limit in bounds.items())
        raise NnlmError(f"{name} must be {_KINDS[kind]}{limits and ', ' + limits}; got {value}.")
    return result


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    """The choice that `value` names in any letter case, as the choice itself is spelled."""
    text = str(value)
    matches = [choice for choice in choices if choice == text] or [
        choice for choice in choices if choice.casefold() == text.casefold()
    ]
    if len(matches) != 1:
        raise NnlmError(f"{name} must be one of {', '.join(choices)}; got {value}.")
    return matches[0]


def _checked_field(owner: type, field: dataclasses.Field, value: Any) -> Any:
    if value is None and (field.default is None or NoneType in _types(owner, field)):
        return None
    if choices := field.metadata.get("choices"):
        return one_of(field.name, getattr(value, "__name__", value), choices)  # np.float32 too
    if (kind := option_kind(owner, field.name)) is None:
        return value
    return checked(field.name, value, kind, **field.metadata.get("bounds", {}))


def _types(owner: Any, field: dataclasses.Field) -> tuple[Any, ...]:
    """The members of a field's union, or its one type; none if its annotation cannot be resolved.

    Each annotation is resolved alone, as another may name something local to a function.
    """
    classes = (owner if isinstance(owner, type) else type(owner)).__mro__
    home = next(  # subclasses share the Field object of the class that declares it
        cls
        for cls in reversed(classes)
        if vars(cls).get("__dataclass_fields__", {}).get(field.name) is field
    )
    names = vars(typing) | getattr(sys.modules.get(home.__module__), "__dict__", {})
    try:
        [hint] = typing.get_type_hints(
            SimpleNamespace(__annotations__={field.name: field.type}), names
        ).values()
    except (NameError, AttributeError, SyntaxError, TypeError):
        return ()
    is_union = typing.get_origin(hint) in (typing.Union, UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _converted(value: Any, kind: str) -> Any:
    if kind == "str":
        return value if isinstance(value, str) else None
    if kind == "bool":
        return _SWITCHES.get(str(value).lower())
    if isinstance(value, bool | np.bool_) or not isinstance(value, str | numbers.Real):
        return None
    with suppress(ValueError, ArithmeticError):
        if not math.isfinite(float(value)):  # which also refuses 1e999999999 at once
            return None
        if kind == "float":
            return float(value)
        exact: Any = Decimal(value) if isinstance(value, str) else value  # a float has 16 digits
        if int(exact) == exact:
            return int(exact)
    return None
