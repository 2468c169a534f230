"""From loose keywords to three configured plugins and a run's settings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nnlm.api.presets import PRESETS
from nnlm.api.registry import KINDS, Plugin, registry
from nnlm.errors import NnlmError
from nnlm.model.model import PluginRecord
from nnlm.model.network import Network
from nnlm.options import configured, loose_attributes, one_of, option_values, options_of
from nnlm.training.protocol import Trainer
from nnlm.training.settings import Settings

_COURSE = {"arch": "ngram", "output_layer": "softmax", "trainer": "momentum"}


@dataclass(frozen=True)
class Recipe:
    network: Network
    trainer: Trainer
    settings: Settings
    plugins: dict[str, PluginRecord]  # by kind

    def flat(self) -> dict[str, Any]:
        return flat_options(self.plugins, option_values(self.settings))


def flat_options(
    plugins: Mapping[str, PluginRecord], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Every choice under its full name, such as "ngram.numhid1". `plan` takes these back."""
    flat: dict[str, Any] = {kind: plugin.name for kind, plugin in plugins.items()}
    for plugin in plugins.values():
        flat |= {f"{plugin.name}.{option}": value for option, value in plugin.options.items()}
    return flat | dict(settings)


def plan(options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Recipe:
    """Resolve what `nnlm.train` was given.

    Later beats earlier: a plugin's own defaults, its architecture's, `defaults`, the preset,
    `options`. Only `options` must all apply to the chosen plugins.
    """
    given = {
        name.replace("-", "_") if "." not in name else name: v
        for name, v in options.items()
        if v is not None
    }
    preset = PRESETS[one_of("preset", given.pop("preset", "course"), tuple(PRESETS))]
    soft = {**(defaults or {}), **preset}
    choices = {kind: given.pop(kind, soft.get(kind)) for kind in KINDS}
    arch = registry().identify("arch", choices["arch"] or _COURSE["arch"])
    soft = {**_COURSE, **getattr(arch.factory, "defaults", {}), **soft}
    layer = registry().identify("output_layer", choices["output_layer"] or soft["output_layer"])

    def build(plugin: Plugin) -> Any:
        choice = choices[plugin.kind]
        is_object = not isinstance(choice, str | type | None)
        if is_object and (loose := loose_attributes(choice)):
            raise NnlmError(
                f"{plugin.name}.{loose[0]} would not be saved with the model. Make {plugin.name} a "
                f"dataclass, with {loose[0]} as a field."
            )
        start = option_values(choice) if is_object else _addressed_to(plugin, soft)
        return configured(plugin.factory, start | _addressed_to(plugin, given))

    network = Network(build(arch), build(layer))
    trainer = registry().identify("trainer", choices["trainer"] or soft["trainer"])
    if not choices["trainer"] and not trainer.factory().serves(network):
        trainer = registry().find("trainer", _COURSE["trainer"])
    built = {arch: network.architecture, layer: network.output_layer, trainer: build(trainer)}
    if not built[trainer].serves(network):
        raise NnlmError(
            f"The trainer {trainer.name} cannot train {arch.name} with {layer.name}. "
            "Choose momentum or adam."
        )
    for name in given.keys() - options_of(Settings).keys():
        _check_addressed(name, list(built))
    settings = {
        name: value for name, value in (soft | given).items() if name in options_of(Settings)
    }
    records = {plugin.kind: _record(plugin, instance) for plugin, instance in built.items()}
    return Recipe(network, built[trainer], configured(Settings, settings), records)


def _addressed_to(plugin: Plugin, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values named `option` or `plugin.option`, for options that the plugin has."""
    found = {}
    for name, value in values.items():
        owner, _, option = name.rpartition(".")
        option = option.replace("-", "_")
        if owner.lower() in ("", plugin.name.lower()) and option in options_of(plugin.factory):
            found[option] = value
    return found


def _check_addressed(name: str, chosen: list[Plugin]) -> None:
    """An option must reach exactly one of the chosen plugins."""
    takers = [plugin.name for plugin in chosen if _addressed_to(plugin, {name: None})]
    if len(takers) == 1:
        return
    if takers:
        raise NnlmError(f"{' and '.join(takers)} both have '{name}': write {takers[0]}.{name}.")
    valid = [
        f"{plugin.name}.{option}" for plugin in chosen for option in options_of(plugin.factory)
    ]
    owners = [plugin.name for plugin in registry().plugins if _addressed_to(plugin, {name: None})]
    problem = f"belongs to {' and '.join(owners)}, not in use here" if owners else "is unknown"
    raise NnlmError(
        f"The option '{name}' {problem}. Valid: {', '.join([*valid, *options_of(Settings)])}."
    )


def _record(plugin: Plugin, instance: object) -> PluginRecord:
    try:
        options = json.loads(json.dumps(option_values(instance), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise NnlmError(f"The options of {plugin.name} cannot be saved: {error}.") from error
    return PluginRecord(plugin.name, plugin.package, options)
