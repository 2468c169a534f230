"""The optional members of plugins, with their defaults. Nothing else looks one up."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partialmethod
from typing import Any

_ANY_METHOD = "*"


def _speaks_for(*methods: str, default: Any = None) -> Any:
    """A member that is not inherited by a subclass which overrides one of these methods."""
    return field(default=default, metadata={"speaks for": methods})


@dataclass(frozen=True)
class Members:
    """One plugin's optional members. docs/plugins.md explains each."""

    # Of an architecture or an output layer.
    independent_cases: bool = _speaks_for(_ANY_METHOD, default=False)
    word_axes: Mapping[str, int | None] = field(default_factory=dict)

    # Of an architecture.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    training_forward: Callable[..., Any] | None = None
    word_vectors: Callable[..., Any] | None = None
    wants_words: bool = False  # whether its `initialise` has a parameter of that name

    # Of an output layer.
    log_probs: Callable[..., Any] | None = None
    target_log_probs: Callable[..., Any] | None = _speaks_for("log_probs")
    loss_is_cross_entropy: bool = False

    # Of a trainer.
    batchsize: int = 100
    follows_schedule: bool = False
    repeats_on_threads: bool = False
    leaves_frozen: bool = False
    weight_rule: Callable[..., Any] | None = None
    update_follows_rule: bool = _speaks_for(
        "update", "rule_for", default=False
    )  # and so can be compiled
    rows_can_wait: bool = _speaks_for("weight_rule", "bias_rule", default=False)  # in a large table


def members_of(plugin: Any) -> Members:
    found = {
        member.name: value
        for member in fields(Members)
        if (value := getattr(plugin, member.name, None)) is not None
        and _still_holds(plugin, member.name, member.metadata.get("speaks for", ()))
    }
    if initialise := getattr(plugin, "initialise", None):
        found["wants_words"] = "words" in inspect.signature(initialise).parameters
    return Members(**found)


def _still_holds(plugin: object, member: str, spoken_for: tuple[str, ...]) -> bool:
    if member in getattr(plugin, "__dict__", ()):
        return True
    for owner in type(plugin).__mro__:
        if member in vars(owner):
            break
        methods = {
            name for name, value in vars(owner).items() if _is_method(value) and name[:2] != "__"
        }
        if methods if _ANY_METHOD in spoken_for else methods.intersection(spoken_for):
            return False
    return True


def _is_method(value: object) -> bool:
    return callable(value) or isinstance(value, classmethod | partialmethod)
