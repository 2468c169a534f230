"""The frozen description of a run: three configured plugins, and its settings."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from nnlm.api.offers import Offer, Options, Value, values_for
from nnlm.api.registry import Plugin, check_members
from nnlm.errors import NnlmError
from nnlm.model.members import Members, members_of
from nnlm.model.model import PluginRecord
from nnlm.model.network import Network
from nnlm.options import configured, option_values, options_of
from nnlm.training.protocol import Trainer
from nnlm.training.settings import Settings


class Part(NamedTuple):
    """One plugin of a run."""

    plugin: Plugin
    instance: Any

    @classmethod
    def offered(cls, plugin: Plugin, offers: Sequence[Offer]) -> Part:
        values = {name: found.value for name, found in values_for(plugin, offers).items()}
        part = cls(plugin, configured(plugin.factory, values))
        check_members(plugin.kind, part.instance)
        part.record()  # so that options which cannot be saved are refused before any work
        return part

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
    origins: dict[str, str]  # by the names of `flat`; a plugin's own default has none

    @classmethod
    def merged(cls, plugins: Mapping[str, Plugin], offers: Sequence[Offer]) -> Recipe:
        """Each option takes its value from the last offer that has one."""
        parts = {kind: Part.offered(plugin, offers) for kind, plugin in plugins.items()}
        general = {
            name: Value(value, origin)
            for origin, options in offers
            for name, value in options.items()
            if name in options_of(Settings)
        }
        settings = configured(Settings, {name: found.value for name, found in general.items()})
        origins = {name: found.origin for name, found in general.items()}
        for plugin in plugins.values():
            for name, found in values_for(plugin, offers).items():
                origins[f"{plugin.name}.{name}"] = found.origin
        return cls(parts, settings, origins)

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


def flat_options(plugins: Mapping[str, PluginRecord], settings: Options) -> dict[str, Any]:
    """Every choice under its full name, such as "ngram.numhid1", as an `Offer` takes them."""
    flat: dict[str, Any] = {kind: plugin.name for kind, plugin in plugins.items()}
    for plugin in plugins.values():
        flat |= {f"{plugin.name}.{option}": value for option, value in plugin.options.items()}
    return flat | dict(settings)
