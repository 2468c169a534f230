"""Sending a run to another process, with the code of any plugin that is not installed there."""

import io
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import cloudpickle

from nnlm.api.registry import Plugin, registry
from nnlm.experiments.source_code import imported_modules, is_editable


class Parcel:
    """Its content is packed only if it leaves this process, and unpacked only by `open`.

    So a worker that cannot unpack it fails that run alone.
    """

    def __init__(self, content: Any, plugins: Iterable[Plugin] = (), packed: bytes = b"") -> None:
        self._content = content
        self._plugins = list(plugins)
        self._packed = packed

    def open(self) -> Any:
        return cloudpickle.loads(self._packed) if self._packed else self._content

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (None, (), self._packed or self._pack())

    def _pack(self) -> bytes:
        """A class that was passed in from Python goes as it is in memory, with its helpers."""
        passed_in = [plugin for plugin in self._plugins if not plugin.can_be_named]
        modules = {module for plugin in passed_in for module in imported_modules(plugin)}
        packed = io.BytesIO()
        with ExitStack() as undo:
            for module in filter(is_editable, modules):
                if module.__name__.partition(".")[0] not in ("nnlm", "nnlm_plugins"):
                    cloudpickle.register_pickle_by_value(module)
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
            _Packer(packed).dump(self._content)
        return packed.getvalue()


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A class from a plugin's file is made again from the sources that were loaded."""
        if isinstance(value, type):
            for plugin in registry().plugins:
                if plugin.code and plugin.code.has_class(value):
                    return plugin.code.class_named, (value.__module__, value.__qualname__)
        return super().reducer_override(value)
