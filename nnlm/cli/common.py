"""What commands share: flags and notes."""

import sys
from collections.abc import Callable
from typing import Any

import click

from nnlm.api.plugin_files import load_plugins
from nnlm.api.registry import registry
from nnlm.training.console import print_or_drop

Decorator = Callable[[Any], Any]


def flag(names: str, help: str, metavar: str | None = None, **settings: Any) -> Decorator:
    """`click.option`, with the spellings in one string. The help shows any default that is set."""
    return click.option(*names.split(), help=help, metavar=metavar, show_default=True, **settings)


def switch(names: str, help: str) -> Decorator:
    return click.option(*names.split(), help=help, is_flag=True)


def stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def plugins_of_file(path: str) -> list[str]:
    """They last as long as the command."""
    click.get_current_context().call_on_close(registry.cache_clear)
    return load_plugins(path)


plugin_flag = flag(
    "--plugin",
    "Run this Python file, so that its classes can be used as plugins. You can repeat it.",
    "FILE.py",
    multiple=True,
    expose_value=False,
    callback=lambda _context, _option, paths: list(map(plugins_of_file, paths)),
)
model_argument = stacked(click.argument("path", metavar="MODEL"), plugin_flag)
force_flag = switch("--force", "Replace an output file whatever it holds, and keep no copy of it.")


def note(text: str) -> None:
    print_or_drop(text, sys.stderr)
