"""The pluggy hooks. Each returns what it offers by name, and is called only once."""

from typing import Protocol

import pluggy

from nnlm.api.presets import Preset

PROJECT = "nnlm"  # also the entry point group

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks(Protocol):
    @hookspec
    def nnlm_architectures(self) -> dict[str, type]:
        """Classes that follow `nnlm.Architecture`."""

    @hookspec
    def nnlm_output_layers(self) -> dict[str, type]:
        """Classes that follow `nnlm.OutputLayer`."""

    @hookspec
    def nnlm_trainers(self) -> dict[str, type]:
        """Classes that follow `nnlm.Trainer`."""

    @hookspec
    def nnlm_presets(self) -> dict[str, Preset]:
        """Named sets of defaults."""
