"""The `nnlm` command. Results go to standard output, and all else to standard error."""

import importlib
import logging
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from nnlm.api.keywords import GENSIM_NAMES
from nnlm.api.registry import registry
from nnlm.cli.common import note
from nnlm.cli.output import portable_output
from nnlm.compiling import COMPILING
from nnlm.display import printable
from nnlm.errors import NnlmError
from nnlm.options import options_of

# By module, in the order of --help. Only the one that runs is imported, so queries start quickly.
_COMMANDS = {
    "train": ["train"],
    "queries": ["predict", "nearest", "distance", "analogy", "generate"],
    "score": ["score"],
    "evaluate": ["evaluate"],
    "files": ["convert", "prepare", "fetch"],
    "parity": ["parity"],
    "plugins": ["plugins"],
    "assignment": ["assignment"],
    "experiments": ["quiz", "sweep"],
    "plot": ["plot"],
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _COMMANDS.items():
            if cmd_name in names:
                return getattr(importlib.import_module(f"nnlm.cli.{module}"), cmd_name)
        return None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="nnlm")
def nnlm() -> None:
    """Train, query and check word-embedding models.

    \b
      nnlm train --data sample --epochs 3 --save model.h5
      nnlm predict model.h5 life in new
    """


class _Notes(logging.Handler):
    """What the library logs, such as how many files it read, is a note on standard error."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()  # many functions are compiled, and a sweep reads a text twice

    def emit(self, record: logging.LogRecord) -> None:
        is_compiling = record.msg == COMPILING
        text = "Compiling (once). This takes some seconds." if is_compiling else record.getMessage()
        if text not in self._said:
            self._said.add(text)
            note(printable(text))


def main(args: Sequence[str] | None = None) -> NoReturn:
    logger = logging.getLogger("nnlm")
    notes = _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        with portable_output(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(printable(f"Warning: {message}"))
            # On Windows, Click would read the words `?`, `*` and `~` as file patterns.
            sys.exit(nnlm.main(args, "nnlm", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(2)
    except click.NoSuchOption as error:
        _fail(error.format_message() + _set_hint(error.option_name), error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", 130)
    except (NnlmError, OSError) as error:
        _fail(str(error))
    except MemoryError as error:
        _fail(f"Out of memory. {error}")
    except Exception as error:  # a fault in a plugin's code is best shown by its traceback
        error.add_note("If this run has a plugin of your own, try `nnlm plugins check` on it.")
        raise
    finally:
        logger.removeHandler(notes)


def _set_hint(flag: str) -> str:
    name = flag.lstrip("-").replace("-", "_")
    if name in GENSIM_NAMES:
        return f" That is gensim's name; here it is {GENSIM_NAMES[name]}."
    is_option = any(name in options_of(plugin.factory) for plugin in registry().plugins)
    return f" A plugin's option is given as --set {name}=VALUE." if is_option else ""


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(printable(f"Error: {message}"), err=True)
    sys.exit(status)
