"""Options: the fields of a frozen dataclass, with help text and the values that make sense."""

import dataclasses
import math
import numbers
import operator
import sys
import typing
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, NamedTuple, TypeVar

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
_PLAIN = (int, float, bool, str)
_CONTAINERS = {tuple: tuple, list: list, Sequence: tuple}
_SUPPORTED = (
    "int, float, bool, str, a Literal of strings, a tuple or list of one of those, such as "
    "tuple[int, ...], any of these with `| None`, and Any, which is passed on as it is"
)


class _Form(NamedTuple):
    """What an option's annotation asks for."""

    kind: str | None = None  # of the value or of each item; None takes it as it is
    choices: Sequence[str] = ()
    container: type | None = None
    length: int | None = None  # of a tuple such as tuple[int, int]


def option(
    default: Any,
    help: str,
    *,
    choices: Sequence[str] = (),
    role: typing.Literal["size", "training"] | None = None,
    kw_only: bool = False,
    **bounds: float,
) -> Any:
    """A dataclass field. The bounds are `at_least`, `above`, `at_most` and `below`.

    In a tuple or a list, the bounds and `choices` hold for each item.

    `role` is for a run that starts from a model. A "size" shapes the arrays, and so cannot change.
    An option for "training" alone, such as dropout, carries over only if the model had it on.
    """
    metadata = {"help": help, "choices": choices, "role": role, "bounds": bounds}
    return dataclasses.field(default=default, metadata=metadata, kw_only=kw_only)


def share_option(default: float, help: str, **more: Any) -> Any:
    """An option from 0 up to, but not including, 1."""
    return option(default, help, at_least=0, below=1, **more)


def options_with_role(owner: Any, role: str) -> list[str]:
    return [name for name, field in options_of(owner).items() if field.metadata.get("role") == role]


def options_of(owner: Any) -> dict[str, dataclasses.Field]:
    """The options of a class or an instance, by name."""
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return {field.name: field for field in fields if field.init}


def first_declared(owner: type, name: str) -> dataclasses.Field:
    """An option as it is in the class that introduced it. A subclass may declare it again."""
    return next(options_of(cls)[name] for cls in reversed(owner.__mro__) if name in options_of(cls))


def option_kind(owner: Any, name: str) -> str | None:
    """An option's type, None aside: "int", "float", "bool" or "str". Any other type gives None."""
    form = _form(owner, options_of(owner)[name]) or _Form()
    return None if form.container else form.kind


def check_option_types(owner: type, exempt: Collection[str] = ()) -> None:
    """Refuse an option that text on the command line, or a saved model, could not give back."""
    for name, field in options_of(owner).items():
        if name not in exempt and _form(owner, field) is None:
            shown = field.type.__name__ if type(field.type) is type else field.type
            raise NnlmError(
                f"The option {name} of {owner.__name__} has the type {shown}, which is not "
                f"supported. These are: {_SUPPORTED}."
            )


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


def checked(name: str, value: Any, kind: str, default: Any = None, **bounds: float) -> Any:
    """`value` as an "int", "float", "bool" or "str" within bounds, or an error that names it."""
    value = default if value is None else value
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
    form = _form(owner, field) or _Form()

    def checked_item(name: str, item: Any) -> Any:
        if choices := field.metadata.get("choices") or form.choices:
            return one_of(name, getattr(item, "__name__", item), choices)  # np.float32 too
        if form.kind is None:
            return item
        return checked(name, item, form.kind, **field.metadata.get("bounds", {}))

    if form.container is None:
        return checked_item(field.name, value)
    items = _items(value)
    if form.length not in (None, len(items)):
        raise NnlmError(f"{field.name} must have {form.length} values; got {value}.")
    return form.container(checked_item(f"Each value of {field.name}", item) for item in items)


def _items(value: Any) -> list[Any]:
    """Text is cut at its commas, and may stand in brackets. A lone value is one item."""
    if not isinstance(value, str):
        is_several = np.iterable(value) and not isinstance(value, Mapping)
        return list(value) if is_several else [value]
    text = value.strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].strip()
    return [item.strip().strip("'\"") for item in text.removesuffix(",").split(",")] if text else []


def _form(owner: Any, field: dataclasses.Field) -> _Form | None:
    """None if the type is not supported."""
    hints = [hint for hint in _types(owner, field) if hint is not NoneType] or [Any]
    if set(hints) == {int, float}:
        hints = [float]
    if len(hints) > 1:
        return None
    [hint] = hints
    container = _CONTAINERS.get(typing.get_origin(hint) or hint)
    if container is None:
        return _plain_form(hint)
    items = typing.get_args(hint)
    length = len(items) if typing.get_origin(hint) is tuple and items and ... not in items else None
    if not items and isinstance(field.default, tuple):  # a bare `tuple` follows its default
        items = tuple(map(type, field.default))
    kinds = set(items) - {...}
    form = _plain_form(kinds.pop()) if len(kinds) == 1 else None
    return form and form._replace(container=container, length=length)


def _plain_form(hint: Any) -> _Form | None:
    if hint in _PLAIN:
        return _Form(hint.__name__)
    values = typing.get_args(hint)
    if typing.get_origin(hint) is typing.Literal and all(type(value) is str for value in values):
        return _Form("str", values)
    return _Form() if hint in (Any, object) else None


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
