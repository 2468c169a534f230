"""From loose keywords to three configured plugins and a run's settings."""

from __future__ import annotations

import difflib
import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from nnlm.api.keywords import GENSIM_NAMES
from nnlm.api.presets import preset_options
from nnlm.api.registry import KINDS, Plugin, check_members, registry
from nnlm.data.dataset import Dataset
from nnlm.errors import NnlmError
from nnlm.model.members import members_of
from nnlm.model.model import PluginRecord
from nnlm.model.network import Network
from nnlm.model.ngram import NGram
from nnlm.model.scoring import MANY_WORDS
from nnlm.options import configured, loose_attributes, option_values, options_of
from nnlm.training.protocol import Trainer
from nnlm.training.settings import Settings

Options = Mapping[str, Any]

_log = logging.getLogger("nnlm")
_LARGE_TEXT = 100_000  # tokens
_COURSE = {"arch": "ngram", "output_layer": "softmax", "trainer": "momentum"}


class Part(NamedTuple):
    """One plugin of a run."""

    plugin: Plugin
    instance: Any
    chosen: frozenset[str]  # its options that something other than its own defaults set

    def record(self) -> PluginRecord:
        try:
            options = json.loads(json.dumps(option_values(self.instance), allow_nan=False))
        except (TypeError, ValueError) as error:
            name = self.plugin.name
            raise NnlmError(f"The options of {name} cannot be saved: {error}.") from error
        return PluginRecord(self.plugin.name, self.plugin.package, options)


@dataclass(frozen=True)
class Recipe:
    parts: dict[str, Part]  # by kind
    settings: Settings
    chosen: frozenset[str]  # the settings that something other than their own defaults set
    unused: list[str]  # given options that no part has

    @property
    def network(self) -> Network:
        return Network(self.parts["arch"].instance, self.parts["output_layer"].instance)

    @property
    def trainer(self) -> Trainer:
        return self.parts["trainer"].instance

    @property
    def plugins(self) -> dict[str, PluginRecord]:
        return {kind: part.record() for kind, part in self.parts.items()}

    def flat(self) -> dict[str, Any]:
        return flat_options(self.plugins, option_values(self.settings))

    def fitted_to(self, dataset: Dataset) -> Recipe:
        """Unless they were chosen: n-grams set the context's length, and text two settings."""
        arch = self.parts["arch"]
        if not dataset.ngram_size:  # text is often sorted, and its vocabulary large
            usual: dict[str, Any] = {
                "shuffle": True,
                "validate_every": self._validation_interval(dataset),
            }
            unchosen = {name: value for name, value in usual.items() if name not in self.chosen}
            return replace(self, settings=replace(self.settings, **unchosen))
        if "context" in options_of(arch.instance).keys() - arch.chosen:
            values = option_values(arch.instance) | {"context": dataset.ngram_size - 1}
            fitted = arch._replace(instance=configured(arch.plugin.factory, values))
            return replace(self, parts=self.parts | {"arch": fitted})
        return self

    def _validation_interval(self, dataset: Dataset) -> int:
        """Thousands of batches, enough that validation stays under a tenth of the time."""
        network, usual = self.network, Settings().validate_every
        cost = 0.5  # of scoring a case, as a share of training on one
        if network.loss_name != "CE":
            cost += len(dataset.vocabulary) / 1000  # it trains on a few words, but scores them all
        batches = len(dataset.valid) * cost / members_of(self.trainer).batchsize
        return usual * max(1, math.ceil(10 * batches / usual))

    def advise_on(self, dataset: Dataset) -> None:
        arch = self.parts["arch"]
        is_the_courses = type(arch.instance) is NGram and not {"numhid1", "numhid2"} & arch.chosen
        is_large = len(dataset.vocabulary) >= MANY_WORDS and len(dataset.train) >= _LARGE_TEXT
        if is_the_courses and is_large and not dataset.ngram_size:
            _log.warning(
                "These are the course's settings, which were made for 250 words. On a text of this "
                "size, the preset `text` gives a far better model."
            )

    def refuse_unused(self, name: str) -> None:
        if name in GENSIM_NAMES:
            raise NnlmError(f"'{name}' is gensim's name for it. Here it is {GENSIM_NAMES[name]}.")
        plugins = [part.plugin for part in self.parts.values()]
        valid = [f"{p.name}.{option}" for p in plugins for option in options_of(p.factory)]
        owners = [plugin.name for plugin in registry().plugins if _has(plugin, name)]
        problem = f"belongs to {' and '.join(owners)}, not in use here" if owners else "is unknown"
        valid += options_of(Settings)
        keywords = [option.rpartition(".")[2] for option in valid]
        close = [] if owners else difflib.get_close_matches(name, keywords, 1)
        advice = f"Did you mean `{close[0]}=`?" if close else f"Valid: {', '.join(keywords)}."
        raise NnlmError(
            f"The option '{name}' {problem}. Valid: {', '.join(valid)}.",
            in_python=f"The option '{name}' {problem}. {advice}",
        )


def flat_options(plugins: Mapping[str, PluginRecord], settings: Options) -> dict[str, Any]:
    """Every choice under its full name, such as "ngram.numhid1". `plan` takes these back."""
    flat: dict[str, Any] = {kind: plugin.name for kind, plugin in plugins.items()}
    for plugin in plugins.values():
        flat |= {f"{plugin.name}.{option}": value for option, value in plugin.options.items()}
    return flat | dict(settings)


def plan(options: Options, inherited: Options | None = None, *, strict: bool = True) -> Recipe:
    """Resolve what `nnlm.train` was given.

    Later beats earlier: a plugin's own defaults, its architecture's, the preset, `inherited` (as
    from a saved model), and `options`. If `strict`, each of `options` must apply to a part.
    """
    given = {plain_name(name): value for name, value in options.items() if value is not None}
    offered = [preset_options(given.pop("preset", None)), inherited or {}]
    arch = _part("arch", _COURSE, offered, given)
    usual = {**_COURSE, **members_of(arch.instance).defaults}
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
    recipe = Recipe(parts, configured(Settings, settings), frozenset(settings), unused)
    if strict and unused:
        recipe.refuse_unused(unused[0])
    return recipe


def plain_name(name: str) -> str:
    """`learning-rate` as `learning_rate`. A plugin's own name keeps its hyphens."""
    owner, dot, option = name.rpartition(".")
    return owner + dot + option.replace("-", "_")


def _part(kind: str, usual: Options, offered: Sequence[Options], given: Options) -> Part:
    choice = next(s[kind] for s in (given, *reversed(offered), usual) if s.get(kind) is not None)
    plugin = registry().identify(kind, choice)
    preset, inherited = (_addressed(plugin, source, is_default=True) for source in offered)
    if isinstance(choice, str | type):
        values = _addressed(plugin, usual, is_default=True) | preset | inherited
    else:  # an object's options stand, but those left at their defaults yield to a preset
        values = option_values(choice) | preset | _changed_options(plugin, choice)
    values |= (typed := _addressed(plugin, given))
    if lost := [
        name for name, value in preset.items() if values[name] != value and name not in typed
    ]:
        _log.info(f"The preset does not set {', '.join(lost)}: the model or the object does.")
    part = Part(plugin, configured(plugin.factory, values), frozenset(values))
    check_members(kind, part.instance)
    part.record()  # so that options which cannot be saved are refused before any work
    return part


def _trainer(
    arch: Part, layer: Part, usual: Options, offered: Sequence[Options], given: Options
) -> Part:
    """The one asked for. If that is only a default and cannot serve, the course's."""
    network, trainer = (
        Network(arch.instance, layer.instance),
        _part("trainer", usual, offered, given),
    )
    if trainer.instance.serves(network):
        return trainer
    if "trainer" not in given:
        return _part("trainer", usual, offered, {**given, "trainer": _COURSE["trainer"]})
    raise NnlmError(
        f"The trainer {trainer.plugin.name} cannot train {arch.plugin.name} with "
        f"{layer.plugin.name}. Choose momentum or adam."
    )


def _addressed(plugin: Plugin, source: Options, is_default: bool = False) -> dict[str, Any]:
    """Its own options. A default meant for a parent yields to one that the subclass declares."""
    parents = {p.name.lower(): options_of(p.factory) for p in registry().parents(plugin)}
    own, values = options_of(plugin.factory), {}
    for name, value in source.items():
        owner, _, option = name.rpartition(".")
        is_redeclared = parents.get(owner.lower(), own).get(option) is not own.get(option)
        if _has(plugin, name) and not (is_default and is_redeclared):
            values[option] = value
    return values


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
