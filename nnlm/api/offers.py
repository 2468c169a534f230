"""Options from one place, such as a preset, and which plugins they reach."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nnlm.api.registry import Plugin, registry
from nnlm.options import first_declared, options_of

Options = Mapping[str, Any]

USER = "the user"


class Offer(NamedTuple):
    """In a list of these, a later one beats an earlier one."""

    origin: str
    options: Options


class Value(NamedTuple):
    value: Any
    origin: str


def values_for(plugin: Plugin, offers: Sequence[Offer]) -> dict[str, Value]:
    """Each of the plugin's options that somebody has a value for."""
    values = {}
    for origin, options in offers:
        for name, value in options.items():
            if has_option(plugin, name) and (origin == USER or not _is_overruled(plugin, name)):
                values[name.rpartition(".")[2]] = Value(value, origin)
    return values


def has_option(plugin: Plugin, name: str) -> bool:
    """`name` is `option` or `owner.option`. The owner is the plugin, its kind, or a parent."""
    owner, _, option = name.rpartition(".")
    owners = {"", plugin.kind, plugin.name.lower(), *_parents(plugin)}
    return option in options_of(plugin.factory) and owner.lower() in owners


def _is_overruled(plugin: Plugin, name: str) -> bool:
    """A default that was meant for a parent yields to one that the subclass declares itself."""
    owner, _, option = name.rpartition(".")
    own = options_of(plugin.factory)[option]
    if not owner:
        return own is not first_declared(plugin.factory, option)
    if owner.lower() in (plugin.kind, plugin.name.lower()):
        return False
    return own is not options_of(_parents(plugin)[owner.lower()]).get(option, own)


def _parents(plugin: Plugin) -> dict[str, type]:
    return {parent.name.lower(): parent.factory for parent in registry().parents(plugin)}


def plain_name(name: str) -> str:
    """`learning-rate` as `learning_rate`. A plugin's own name keeps its hyphens."""
    owner, dot, option = name.rpartition(".")
    return owner + dot + option.replace("-", "_")
