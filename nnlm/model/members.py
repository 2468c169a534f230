"""The optional members of plugins, with their defaults. Nothing else looks one up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partialmethod
from typing import Any

# These members make a claim about some methods, so a subclass that overrides one of those does
# not inherit the claim. `independent_cases` is about every method.
_CLAIMS_ABOUT = {
    "target_log_probs": {"log_probs"},
    "target_ranks": {"log_probs"},
    "with_more_words": {"initialise"},
    "follows_schedule": {"epoch", "update", "weight_rule"},
    "update_follows_rule": {"update", "rule_for"},
    "rows_can_wait": {"weight_rule", "bias_rule"},
}


@dataclass(frozen=True)
class Members:
    """One plugin's optional members. docs/plugins.md explains each."""

    # Of an architecture or an output layer.
    independent_cases: bool = False
    word_axes: Mapping[str, int | None] = field(default_factory=dict)
    training_forward: Callable[..., Any] | None = None
    # Of an architecture.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    defaults_for: Callable[..., Mapping[str, Any]] | None = None
    word_vectors: Callable[..., Any] | None = None
    # Of an output layer.
    log_probs: Callable[..., Any] | None = None
    target_log_probs: Callable[..., Any] | None = None
    target_ranks: Callable[..., Any] | None = None
    loss_is_cross_entropy: bool = False
    bias_is_intended: bool = False
    with_more_words: Callable[..., Any] | None = None
    # Of a trainer.
    batchsize: int = 100
    follows_schedule: bool = True
    repeats_on_threads: bool = False
    leaves_frozen: bool = False
    weight_rule: Callable[..., Any] | None = None
    update_follows_rule: bool = False  # and so can be compiled
    rows_can_wait: bool = False  # in a large table


def members_of(plugin: Any) -> Members:
    found = {member.name: getattr(plugin, member.name, None) for member in fields(Members)}
    for name in (*_CLAIMS_ABOUT, "independent_cases"):
        newer = _methods_newer_than(plugin, name)
        if newer & _CLAIMS_ABOUT.get(name, newer):
            del found[name]
    return Members(**{name: value for name, value in found.items() if value is not None})


def _methods_newer_than(plugin: object, member: str) -> set[str]:
    """Those that were defined by subclasses of the class that declares the member."""
    methods: set[str] = set()
    for own in [getattr(plugin, "__dict__", {}), *map(vars, type(plugin).__mro__)]:
        if member in own:
            break
        methods |= {name for name, value in own.items() if _is_method(value) and name[:2] != "__"}
    return methods


def _is_method(value: object) -> bool:
    return callable(value) or isinstance(value, classmethod | partialmethod)
