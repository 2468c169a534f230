"""Training flags, made from the options' own definitions so that help and checks stay in step."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from nnlm.api.keywords import OWNERS, meaning
from nnlm.api.presets import PRESETS
from nnlm.data.sources import DataSource
from nnlm.data.text import Paths
from nnlm.errors import NnlmError
from nnlm.options import option_kind, options_of
from nnlm.training.settings import Settings

Decorator = Callable[[Any], Any]

_METAVARS: dict[str | None, str] = {"int": "N", "float": "X", "str": "NAME"}
COURSE = [
    "epochs",
    "seed",
    "numhid1",
    "numhid2",
    "batchsize",
    "learning_rate",
    "momentum",
    "init_wt",
]

data_flag = click.option(
    "--data",
    metavar="PATH|sample",
    multiple=True,
    callback=lambda _context, _option, paths: as_source(paths),
    help="The data to use: a data.mat in any of Octave's formats, text (a file or a folder; "
    "repeat --data for more), or `sample`, a small made-up language. Default: the course's data, "
    "from the variable NNLM_DATA, ./data.mat, ./data/data.mat or `nnlm fetch`. Given a model, "
    "the default is that model's own data.",
)
set_flag = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="PLUGIN.OPTION=VALUE",
    help="Set any option that `nnlm plugins` lists, such as ns.negatives=10. You can repeat it.",
)


def as_source(paths: Sequence[str]) -> DataSource:
    return None if not paths else paths[0] if len(paths) == 1 else Paths(paths)


def stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def option_flags(names: Sequence[str]) -> Decorator:
    return stacked(*map(_flag, names))


def _flag(name: str) -> Decorator:
    owner, text = OWNERS[name], meaning(name)
    field, flag = options_of(owner)[name], "--" + name.replace("_", "-")
    if isinstance(field.default, bool):
        return click.option(f"{flag}/--no-{flag[2:]}", name, default=None, help=text)
    metavar = "|".join(field.metadata["choices"]) or _METAVARS[option_kind(owner, name)]
    return click.option(flag, name, metavar=metavar, help=text)


def _text_flag(name: str) -> Decorator:
    return click.option(
        f"--{name}",
        metavar="PATH",
        multiple=True,
        callback=lambda _context, _option, paths: as_source(paths),
        help=meaning(name),
    )


training_flags = stacked(
    data_flag,
    _text_flag("valid"),
    _text_flag("test"),
    option_flags(COURSE),
    click.option("--arch", metavar="NAME", help=meaning("arch")),
    click.option("--output-layer", metavar="NAME", help=meaning("output_layer")),
    click.option("--trainer", metavar="NAME", help=meaning("trainer")),
    click.option("--preset", metavar="|".join(PRESETS), help=meaning("preset")),
    click.option("--init", metavar="MODEL", help=meaning("init")),
    click.option(
        "--freeze",
        metavar="ARRAY",
        multiple=True,
        callback=lambda _context, _option, names: list(names) or None,
        help=f"{meaning('freeze')} Repeat the flag for each.",
    ),
    set_flag,
    option_flags(["context", "activation", "dropout", "embedding_dropout"]),
    option_flags([name for name in options_of(Settings) if name not in (*COURSE, "freeze")]),
)


def given_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were typed, with those of --set, as keywords for `nnlm.train`."""
    options = {name: value for name, value in flags.items() if value is not None}
    return options | dict(assignment(text, "--set") for text in options.pop("assignments", ()))


def assignment(text: str, flag: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise NnlmError(f"{flag} takes NAME=VALUE; got '{text}'.")
    return name.strip(), value.strip()
