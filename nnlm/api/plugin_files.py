"""Plugins from a Python file that the user names. Naming it runs it."""

import traceback
from pathlib import Path
from types import ModuleType

from nnlm.api.plugin_code import PluginCode
from nnlm.api.plugin_sources import read_sources
from nnlm.api.registry import (
    KINDS,
    Plugin,
    check_members,
    kind_of_class,
    offered_by,
    presets_offered_by,
    registry,
)
from nnlm.errors import NnlmError
from nnlm.files.reading import PathLike, first_bytes


def load_plugins(path: PathLike) -> list[str]:
    """Run a Python file, and let its plugins be chosen by name. Returns those names.

    Its hooks name them, if it has any. Otherwise each of its public classes that has a plugin's
    methods is one, under the class's name. Loading a file again replaces what it offered before,
    and runs the modules beside it afresh too.
    """
    first_bytes(path)  # which says why a file cannot be read
    file = Path(path).resolve()
    known = registry()
    try:
        code = PluginCode(*read_sources(file))
        module = code.module()
        offered = offered_by(module, None) or _classes_of(module)
        presets = presets_offered_by(module)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"{path}, line {lines[-1]}" if lines else path
        cause = error if isinstance(error, NnlmError) else f"{type(error).__name__}: {error}"
        raise NnlmError(f"{place}: {cause}") from error
    others = [plugin for plugin in known.plugins if plugin.file != file]
    taken = {(plugin.kind, plugin.name.lower()): plugin for plugin in others}
    for plugin in offered:
        if other := taken.get((plugin.kind, plugin.name.lower())):
            raise NnlmError(
                f"{path}: the name {plugin.name} is taken by {other.origin}. Rename it."
            )
    known.plugins = others + [plugin._replace(code=code) for plugin in offered]
    known.presets |= presets
    return [plugin.name for plugin in offered]


def _classes_of(module: ModuleType) -> list[Plugin]:
    own = [
        value
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and name[0] != "_"
    ]
    if not own:
        raise NnlmError("it defines no class. docs/plugins.md shows the shortest plugin.")
    plugins = [Plugin(kind_of_class(cls), cls.__name__, cls, None) for cls in own]
    whole = [p for p in plugins if all(hasattr(p.factory, m) for m in KINDS[p.kind].methods)]
    for plugin in whole or plugins[-1:]:  # the others are helpers; if all are, say what one lacks
        check_members(plugin.kind, plugin.factory)
    return whole
