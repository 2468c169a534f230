"""Training flags, made from the options' own definitions so that help and checks stay in step."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from nnlm.api.keywords import OWNERS, meaning
from nnlm.cli.common import Decorator, flag, plugin_flag, stacked
from nnlm.data import reading
from nnlm.data.sources import DataSource
from nnlm.data.text import Paths
from nnlm.data.tokenisers import RETIRED
from nnlm.errors import NnlmError
from nnlm.options import option_kind, options_of
from nnlm.training.settings import Settings

_METAVARS: dict[str | None, str] = {"int": "N", "float": "X", "str": "NAME"}
_SIZES_AND_RATES = ["numhid1", "numhid2", "batchsize", "learning_rate", "momentum", "init_wt"]
COURSE = ["epochs", "seed", *_SIZES_AND_RATES]
_SECTIONS = {  # of the help; any other flag comes last
    "Everyday options": "data save epochs seed preset arch output_layer init resume assignments",
    "The course's settings": " ".join(_SIZES_AND_RATES),
    "Text": " ".join(["valid", "test", *reading.OPTIONS]),
    "The network and its training": "context activation dropout embedding_dropout trainer freeze "
    "dtype shuffle threads plugin",
    "Validation": "early_stop patience validate_every hold_out",
}


class SectionedCommand(click.Command):
    """A command with so many flags that its help has sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {p.name: r for p in self.get_params(ctx) if (r := p.get_help_record(ctx))}
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([records.pop(name) for name in names.split()], col_max=24)
        with formatter.section("Files and output"):
            formatter.write_dl(list(records.values()), col_max=24)


set_flag = flag(
    "--set assignments",
    "Set any option that `nnlm plugins` lists, such as ns.negatives=10. You can repeat it.",
    "PLUGIN.OPTION=VALUE",
    multiple=True,
)


def option_flags(names: Sequence[str]) -> Decorator:
    return stacked(*map(_flag, names))


def _flag(name: str) -> Decorator:
    owner = OWNERS[name]
    text = meaning(name)
    field = options_of(owner)[name]
    spelling = "--" + name.replace("_", "-")
    if isinstance(field.default, bool):
        return click.option(f"{spelling}/--no-{spelling[2:]}", name, default=None, help=text)
    choices = [choice for choice in field.metadata["choices"] if choice not in RETIRED]
    metavar = "|".join(choices) or _METAVARS[option_kind(owner, name)]
    return flag(spelling, text, metavar)


def _paths_flag(name: str, help: str) -> Decorator:
    def as_source(_context: Any, _option: Any, paths: Sequence[str]) -> DataSource:
        return None if not paths else paths[0] if len(paths) == 1 else Paths(paths)

    return flag(f"--{name}", help, "PATH", multiple=True, callback=as_source)


data_flag = _paths_flag(
    "data",
    "A data.mat, a text, a folder of texts, or `sample`, a small made-up language. Repeat it for "
    "several texts. Default: a given model's own data, or else the course's, from `nnlm fetch`.",
)
training_flags = stacked(
    data_flag,
    *(_paths_flag(name, meaning(name)) for name in ("valid", "test")),
    option_flags(COURSE),
    flag("--arch", meaning("arch"), "NAME"),
    flag("--output-layer", meaning("output_layer"), "NAME"),
    flag("--trainer", meaning("trainer"), "NAME"),
    flag("--preset", meaning("preset"), "NAME"),
    flag("--init", meaning("init"), "MODEL"),
    flag("--freeze", f"{meaning('freeze')} Repeat the flag for each.", "ARRAY", multiple=True),
    set_flag,
    plugin_flag,
    option_flags(["context", "activation", "dropout", "embedding_dropout"]),
    option_flags([name for name in options_of(Settings) if name not in (*COURSE, "freeze")]),
)


def given_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were typed, with those of --set, as keywords for `nnlm.train`."""
    options = {name: value for name, value in flags.items() if value not in (None, ())}
    return options | dict(assignment(text, "--set") for text in options.pop("assignments", ()))


def assignment(text: str, flag: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise NnlmError(f"{flag} takes NAME=VALUE; got '{text}'.")
    return name.strip(), value.strip()
