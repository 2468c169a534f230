"""What commands share: notes, tables, and words that look like options."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from nnlm.api.plugin_files import load_plugins
from nnlm.api.registry import registry
from nnlm.errors import NnlmError
from nnlm.model.model import Model
from nnlm.training.console import print_or_drop

Decorator = Callable[[Any], Any]
_ESCAPE = "\0"  # no real argument can hold it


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


def printable(message: str) -> str:
    """One line, and no control characters from a file's contents."""
    return "".join(c if c.isprintable() else " " for c in message)


class WordsCommand(click.Command):
    """A command whose arguments may be words such as `--` or `-lrb-`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        escaped, is_value = [], False
        for arg in args:
            is_option = re.sub(r"=.*|(?<=^-\w)\d+$", "", arg) in takes_value
            escaped.append(arg if is_value or is_option or arg[:1] != "-" else _ESCAPE + arg)
            is_value = not is_value and takes_value.get(arg, False)
        return super().parse_args(ctx, escaped)


def typed_words(arguments: Sequence[str], count: int | None) -> list[str]:
    """`count` words for a `WordsCommand`. They may also come quoted as one, or after a `--`."""
    words = [argument.removeprefix(_ESCAPE) for argument in arguments]
    if count is None or len(words) == count:
        return words
    if len(words) == count + 1 and "--" in words:
        words.remove("--")
    elif len(words) == 1:
        words = words[0].split()
    if len(words) != count:
        _refuse_options(words)
        noun = "words" if count > 1 else "word"
        raise NnlmError(f"This takes {count} {noun}; got {len(words)}: {' '.join(words)}")
    return words


def typed_context(arguments: Sequence[str], model: Model) -> str | list[str]:
    """The words before the next one. A model of sentences takes any text."""
    if not model.knows_sentences:
        return typed_words(arguments, model.context_size)
    words = typed_words(arguments, None)
    if words[:1] == ["--"] and len(words) >= model.next_word_network().ngram_size:
        return " ".join(words[1:])  # too far back to matter as a word, so it ends the options
    _refuse_options(words)
    return " ".join(words)


def _refuse_options(words: Sequence[str]) -> None:
    if unknown := [word for word in words if re.match(r"--\w", word)]:
        raise click.NoSuchOption(unknown[0])
