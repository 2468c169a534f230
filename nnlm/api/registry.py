"""The plugins at hand: those installed, and those of files that the user names, never a model."""

import functools
import importlib.metadata
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pluggy

from nnlm.api.hooks import PROJECT, Hooks
from nnlm.api.plugin_code import PluginCode
from nnlm.api.presets import BEST, COURSE, Preset
from nnlm.errors import NnlmError
from nnlm.model.members import Members
from nnlm.model.ngram import NGram
from nnlm.model.softmax import Softmax
from nnlm.options import check_option_types, options_of
from nnlm.training.adam import Adam
from nnlm.training.batch_trainer import BatchTrainer
from nnlm.training.momentum import Momentum


class Kind(NamedTuple):
    noun: str
    hook: str
    methods: tuple[str, ...]  # what a class of this kind must have
    attributes: tuple[str, ...] = ()  # and, once it is built, its instance


KINDS = {
    "arch": Kind(
        "architecture",
        "nnlm_architectures",
        ("initialise", "examples", "forward"),
        ("context_size", "hidden_size", "init_wt", "output_bias"),
    ),
    "output_layer": Kind("output layer", "nnlm_output_layers", ("initialise", "forward")),
    "trainer": Kind("trainer", "nnlm_trainers", ("serves", "prepare", "epoch")),
}


class Plugin(NamedTuple):
    kind: str
    name: str
    factory: type
    package: str | None  # None for a class that was passed in from Python, or is from a file
    code: PluginCode | None = None  # of one that is from a file

    @property
    def file(self) -> Path | None:
        return self.code.file if self.code else None

    @property
    def can_be_named(self) -> bool:
        """Whether it was not just passed in from Python."""
        return bool(self.package or self.code)

    @property
    def origin(self) -> str:
        if self.file:
            return self.file.name
        return f"{self.package}: {self.factory.__module__}.{self.factory.__qualname__}"


class Registry:
    def __init__(self) -> None:
        self.plugins = [
            Plugin("arch", "ngram", NGram, PROJECT),
            Plugin("output_layer", "softmax", Softmax, PROJECT),
            Plugin("trainer", "momentum", Momentum, PROJECT),
            Plugin("trainer", "adam", Adam, PROJECT),
        ]
        self.presets = {"course": COURSE, "best": BEST}
        for entry in importlib.metadata.entry_points(group=PROJECT):
            package = entry.dist.name if entry.dist else entry.name
            try:
                module = entry.load()
                self.plugins += offered_by(module, package)
                self.presets |= presets_offered_by(module)
            except (Exception, SystemExit) as error:  # one broken package leaves the rest working
                cause = f"{type(error).__name__}: {error}"
                warnings.warn(f"The plugin {entry.value} of {package} failed to load ({cause}).")

    def names(self, kind: str) -> list[str]:
        return sorted({plugin.name for plugin in self.plugins if plugin.kind == kind})

    def find(self, kind: str, name: str) -> Plugin:
        noun = KINDS[kind].noun
        found = [p for p in self.plugins if p.kind == kind and p.name.lower() == name.lower()]
        if not found:
            installed = ", ".join(self.names(kind))
            raise NnlmError(
                f"There is no {noun} '{name}'. Installed: {installed}. For one of your own, name "
                "its file with --plugin (nnlm.load_plugins in Python)."
            )
        if len(found) > 1:
            origins = " and ".join(plugin.origin for plugin in found)
            raise NnlmError(f"Two {noun}s are named '{name}': {origins}. Uninstall one.")
        return found[0]

    def identify(self, kind: str, choice: object) -> Plugin:
        """The plugin behind a name, a class or an instance, installed or not."""
        if isinstance(choice, str):
            return self.find(kind, choice)
        factory = choice if isinstance(choice, type) else type(choice)
        check_members(kind, factory)
        installed = (p for p in self.plugins if p.kind == kind and p.factory is factory)
        return next(installed, Plugin(kind, factory.__name__, factory, None))

    def parents(self, plugin: Plugin) -> list[Plugin]:
        return [other for other in self.plugins if other.factory in plugin.factory.__mro__[1:]]


registry = functools.cache(Registry)


def plugin_objects(options: Mapping[str, object]) -> list[object]:
    """The plugins among a run's options that are classes or instances, and not names."""
    return [options[kind] for kind in KINDS if not isinstance(options.get(kind), str | None)]


def _hooks_of(module: object) -> pluggy.HookRelay:
    manager = pluggy.PluginManager(PROJECT)  # one each, so that origins and faults stay apart
    manager.add_hookspecs(Hooks)
    manager.register(module)
    manager.check_pending()  # a misspelt hook
    return manager.hook


def presets_offered_by(module: object) -> dict[str, Preset]:
    offers = _hooks_of(module).nnlm_presets()
    return {name: preset for offer in offers for name, preset in offer.items()}


def offered_by(module: object, package: str | None) -> list[Plugin]:
    hooks = _hooks_of(module)
    plugins = []
    for kind in KINDS:
        for offer in getattr(hooks, KINDS[kind].hook)():
            for name, factory in offer.items():
                check_members(kind, factory)
                plugins.append(Plugin(kind, name, factory, package))
    return plugins


def kind_of_class(plugin: object) -> str:
    if hasattr(plugin, "epoch"):
        return "trainer"
    return "arch" if hasattr(plugin, "examples") else "output_layer"


def check_members(kind: str, plugin: object) -> None:
    """Name what a class, or an instance, lacks, or an option of a type that is not supported."""
    factory = plugin if isinstance(plugin, type) else type(plugin)
    if hasattr(factory, "named_parameters"):
        raise NnlmError(
            f"{factory.__name__} is a module of PyTorch. Return it from the method `build` of a "
            "TorchLayer or a TorchArchitecture, as docs/pytorch.md shows."
        )
    members = list(KINDS[kind].methods)
    if plugin is not factory:
        members += KINDS[kind].attributes
    if isinstance(plugin, BatchTrainer):
        members.append("batchsize")
    missing = [member for member in members if not hasattr(plugin, member)]
    if all(getattr(factory, m, None) is getattr(BatchTrainer, m) for m in ("update", "epoch")):
        missing.append("update")
    if missing:
        raise NnlmError(
            f"{factory.__name__} is no {KINDS[kind].noun}: it lacks {', '.join(missing)}. "
            "docs/plugins.md lists the members."
        )
    inherited = {name for parent in factory.__mro__ for name in options_of(parent)}
    if lost := sorted(inherited - getattr(factory, "__dataclass_fields__", {}).keys()):
        raise NnlmError(
            f"{factory.__name__} would lose its parent's option {lost[0]}. Put "
            "@dataclass(frozen=True) above it, which gathers the options of all its parents."
        )
    check_option_types(factory, exempt=options_of(Members))  # a member may be written as a field
