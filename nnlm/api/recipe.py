"""From loose keywords to three configured plugins and a run's settings."""

from __future__ import annotations

import difflib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from nnlm.api.keywords import GENSIM_NAMES
from nnlm.api.presets import PRESETS, preset_options, text_options_for
from nnlm.api.registry import KINDS, Plugin, check_members, registry
from nnlm.data.dataset import Dataset
from nnlm.errors import NnlmError
from nnlm.model.members import Members, members_of
from nnlm.model.model import PluginRecord
from nnlm.model.network import Network
from nnlm.options import configured, loose_attributes, option_values, options_of
from nnlm.training.protocol import Trainer
from nnlm.training.settings import Settings

Options = Mapping[str, Any]

_NONE: Options = {}
_COURSE = {"arch": "ngram", "output_layer": "softmax", "trainer": "momentum"}


class ChosenPlugin(NamedTuple):
    """One plugin of a run."""

    plugin: Plugin
    instance: Any

    def record(self) -> PluginRecord:
        try:
            options = json.loads(json.dumps(option_values(self.instance), allow_nan=False))
        except (TypeError, ValueError) as error:
            name = self.plugin.name
            raise NnlmError(f"The options of {name} cannot be saved: {error}.") from error
        return PluginRecord(self.plugin.name, self.plugin.package, options)


@dataclass(frozen=True)
class Recipe:
    parts: dict[str, ChosenPlugin]  # by kind
    settings: Settings
    unused: list[str]  # given options that no part has
    given: Options
    inherited: Options
    is_fitted: bool  # to a data set

    @cached_property
    def network(self) -> Network:
        return Network(self.parts["arch"].instance, self.parts["output_layer"].instance)

    @property
    def trainer(self) -> Trainer:
        return self.parts["trainer"].instance

    @cached_property
    def trainer_members(self) -> Members:
        return members_of(self.trainer)

    @property
    def plugins(self) -> dict[str, PluginRecord]:
        return {kind: part.record() for kind, part in self.parts.items()}

    def flat(self) -> dict[str, Any]:
        return flat_options(self.plugins, option_values(self.settings))

    def fitted_to(self, dataset: Dataset) -> Recipe:
        """With the defaults that follow from the data."""
        if self.is_fitted:
            return self
        network, n = self.network, dataset.ngram_size
        usual: dict[str, Any] = {"context": n - 1} if n else {"shuffle": True}  # text may be sorted
        if network.arch_members.defaults_for:
            usual |= network.arch_members.defaults_for(dataset)
        if preset_options(self.given.get("preset")) is PRESETS["text"]:
            usual |= text_options_for(dataset.train.count_ngrams(n or 4) or 1)
        if not n:
            sized = recipe_for(self.given, self.inherited, strict=False, fitted=usual)
            usual["validate_every"] = sized._validation_interval(dataset)
        return recipe_for(self.given, self.inherited, strict=False, fitted=usual)

    def _validation_interval(self, dataset: Dataset) -> int:
        """Thousands of batches, enough that validation stays under a tenth of the time."""
        network, usual = self.network, Settings().validate_every
        cost = 0.5  # of scoring a case, as a share of training on one
        if network.loss_name != "CE":
            cost += len(dataset.vocabulary) / 1000  # it trains on a few words, but scores them all
        batches = len(dataset.valid) * cost / self.trainer_members.batchsize
        return usual * max(1, math.ceil(10 * batches / usual))

    def refuse_unused(self, name: str) -> None:
        if name in GENSIM_NAMES:
            raise NnlmError(f"'{name}' is gensim's name for it. Here it is {GENSIM_NAMES[name]}.")
        plugins = [part.plugin for part in self.parts.values()]
        valid = [f"{p.name}.{option}" for p in plugins for option in options_of(p.factory)]
        owners = [plugin.name for plugin in registry().plugins if _has(plugin, name)]
        problem = f"belongs to {' and '.join(owners)}, not in use here" if owners else "is unknown"
        valid += options_of(Settings)
        keywords = [option.rpartition(".")[2] for option in valid]
        if "momentum" in owners and self.given.get("preset") == "text":
            problem += ". For the course's network and trainer, choose the preset `course`"
        close = [] if owners else difflib.get_close_matches(name, keywords, 1)
        advice = f"Did you mean `{close[0]}=`?" if close else f"Valid: {', '.join(valid)}."
        raise NnlmError(f"The option '{name}' {problem}. {advice}")


def flat_options(plugins: Mapping[str, PluginRecord], settings: Options) -> dict[str, Any]:
    """Every choice under its full name, such as "ngram.numhid1". `recipe_for` takes these back."""
    flat: dict[str, Any] = {kind: plugin.name for kind, plugin in plugins.items()}
    for plugin in plugins.values():
        flat |= {f"{plugin.name}.{option}": value for option, value in plugin.options.items()}
    return flat | dict(settings)


def recipe_for(
    options: Options, inherited: Options = _NONE, *, strict: bool = True, fitted: Options = _NONE
) -> Recipe:
    """Resolve what `nnlm.train` was given.

    Later beats earlier: a plugin's own defaults, its architecture's, those `fitted` to the data,
    the preset, `inherited` (as from a saved model), and `options`. If `strict`, each of `options`
    must apply to a part.
    """
    given = {plain_name(name): value for name, value in options.items() if value is not None}
    for_a_plugin = {name: value for name, value in fitted.items() if "." in name}
    offered = [for_a_plugin | preset_options(given.pop("preset", None)), inherited]
    arch = _part("arch", {**_COURSE, **fitted}, offered, given)
    usual = {**_COURSE, **members_of(arch.instance).defaults, **fitted}
    layer = _part("output_layer", usual, offered, given)
    trainer = _trainer(arch, layer, usual, offered, given)
    parts = {part.plugin.kind: part for part in (arch, layer, trainer)}
    settings = {
        name: value
        for source in (usual, *offered, given)
        for name, value in source.items()
        if name in options_of(Settings)
    }
    unused = _unused(given, [part.plugin for part in parts.values()])
    recipe = Recipe(parts, configured(Settings, settings), unused, options, inherited, bool(fitted))
    if strict and unused:
        recipe.refuse_unused(unused[0])
    return recipe


def plain_name(name: str) -> str:
    """`learning-rate` as `learning_rate`. A plugin's own name keeps its hyphens."""
    owner, dot, option = name.rpartition(".")
    return owner + dot + option.replace("-", "_")


def _part(kind: str, usual: Options, offered: Sequence[Options], given: Options) -> ChosenPlugin:
    choice = next(s[kind] for s in (given, *reversed(offered), usual) if s.get(kind) is not None)
    plugin = registry().identify(kind, choice)
    preset, inherited = (_own_defaults(plugin, source) for source in offered)
    if isinstance(choice, str | type):
        values = _own_defaults(plugin, usual) | preset | inherited
    else:  # an object's options stand, but those left at their defaults yield to a preset
        values = option_values(choice) | preset | _changed_options(plugin, choice)
    part = ChosenPlugin(plugin, configured(plugin.factory, values | _own_options(plugin, given)))
    check_members(kind, part.instance)
    part.record()  # so that options which cannot be saved are refused before any work
    return part


def _trainer(
    arch: ChosenPlugin,
    layer: ChosenPlugin,
    usual: Options,
    offered: Sequence[Options],
    given: Options,
) -> ChosenPlugin:
    """The one asked for. If that is only a default and cannot serve, the course's."""
    trainer = _part("trainer", usual, offered, given)
    if trainer.instance.serves(Network(arch.instance, layer.instance)):
        return trainer
    if "trainer" not in given:
        return _part("trainer", usual, offered, {**given, "trainer": _COURSE["trainer"]})
    raise NnlmError(
        f"The trainer {trainer.plugin.name} cannot train {arch.plugin.name} with "
        f"{layer.plugin.name}. Choose momentum or adam."
    )


def _own_options(plugin: Plugin, source: Options) -> dict[str, Any]:
    return {n.rpartition(".")[2]: value for n, value in source.items() if _has(plugin, n)}


def _own_defaults(plugin: Plugin, source: Options) -> dict[str, Any]:
    """A default that is meant for its parent yields to one that the subclass declares again."""
    own = options_of(plugin.factory)
    declared_again = {
        f"{parent.name}.{option}".lower()
        for parent in registry().parents(plugin)
        for option, field in options_of(parent.factory).items()
        if own.get(option) is not field
    }
    kept = {name: value for name, value in source.items() if name.lower() not in declared_again}
    return _own_options(plugin, kept)


def _changed_options(plugin: Plugin, instance: object) -> dict[str, Any]:
    if loose := loose_attributes(instance):
        raise NnlmError(
            f"{plugin.name}.{loose[0]} would not be saved with the model. Make {plugin.name} a "
            f"dataclass, with {loose[0]} as a field."
        )
    fields = options_of(instance)
    values = option_values(instance).items()
    return {name: value for name, value in values if repr(value) != repr(fields[name].default)}


def _has(plugin: Plugin, name: str) -> bool:
    """Whether `option` or `plugin.option` is one of its options. A parent's name will do too."""
    owner, _, option = name.rpartition(".")
    names = {"", *(p.name.lower() for p in (plugin, *registry().parents(plugin)))}
    return option in options_of(plugin.factory) and owner.lower() in names


def _unused(given: Options, plugins: Sequence[Plugin]) -> list[str]:
    """The options that reach no plugin. One that reaches two is an error."""
    unused = []
    for name in given:
        if name in KINDS or name in options_of(Settings):
            continue
        takers = [plugin.name for plugin in plugins if _has(plugin, name)]
        if len(takers) > 1:
            raise NnlmError(f"{' and '.join(takers)} both have '{name}': write {takers[0]}.{name}.")
        if not takers:
            unused.append(name)
    return unused
