"""`nnlm plugins`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from nnlm.api.offers import Offer, values_for
from nnlm.api.presets import COURSE, ON_TEXT
from nnlm.api.registry import KINDS, Plugin, registry
from nnlm.checks.plugins.conformance import kind_of, run_checks
from nnlm.checks.plugins.trial import Outcome
from nnlm.checks.plugins.twin import compare_with_twin
from nnlm.cli.common import flag, plugin_flag, plugins_of_file
from nnlm.cli.flags import given_options, set_flag
from nnlm.options import options_of


@click.group(invoke_without_command=True)
@plugin_flag
@click.pass_context
def plugins(context: click.Context) -> None:
    """List the installed plugins, or check one.

    A run has three plugins: an architecture, an output layer and a trainer. The list shows each
    option with its default. Change one with `nnlm train --set PLUGIN.OPTION=VALUE`. "On text" is
    for a model that predicts the next word; its epochs, batches and weight decay also follow the
    text's length. A line that starts with `brings` has the defaults that an architecture gives to
    the rest of the run.
    """
    if context.invoked_subcommand:
        return
    installed = registry().plugins
    for kind in KINDS:
        click.echo(f"{KINDS[kind].noun.capitalize()}s (--{kind.replace('_', '-')})")
        for plugin in installed:
            if plugin.kind == kind:
                _describe(plugin)
        click.echo()
    for plugin in installed:
        registry().find(plugin.kind, plugin.name)  # which raises if two have one name


def _describe(plugin: Plugin) -> None:
    click.echo(f"  {plugin.name}  ({plugin.origin})")
    summary = (plugin.factory.__doc__ or "").strip().partition("\n")[0]
    click.echo(f"      {summary}")
    text = registry().presets.get(ON_TEXT, COURSE)
    on_text = values_for(plugin, [Offer(ON_TEXT, text.defaults)])
    for name, field in options_of(plugin.factory).items():
        choices = "|".join(field.metadata.get("choices", ()))
        setting = f"{plugin.name}.{name}={_as_set(field.default)}"
        if name in on_text and on_text[name].value != field.default:
            usual = _as_set(field.default)
            setting = f"{plugin.name}.{name}={_as_set(on_text[name].value)} on text, else {usual}"
        meaning = field.metadata.get("help", "") + (choices and f" ({choices})")
        click.echo(f"      {setting:<44} {meaning}")
    if defaults := getattr(plugin.factory, "defaults", None):
        click.echo("      brings: " + " ".join(f"{n}={value}" for n, value in defaults.items()))


def _as_set(value: object) -> str:
    """As --set takes it."""
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


@plugins.command()
@click.argument("name", metavar="NAME|FILE.py")
@flag(
    "--octave",
    "Also compare an output layer with your own Octave function, on the same arrays.",
    "LAYER.m",
)
@set_flag
@plugin_flag
def check(name: str, octave: str | None, **flags: Any) -> None:
    """Check a plugin's gradients, normalisation and more.

    NAME is a plugin that `nnlm plugins` lists. A Python file stands for every plugin in it. Each is
    trained on toy languages, and --set also chooses the other parts of that run. In Python,
    nnlm.testing.check_plugin does the same.

    \b
      nnlm plugins check mine.py
      nnlm plugins check hs --set arch=cbow
    """
    names = plugins_of_file(name) if name.lower().endswith(".py") else [name]
    failed = False
    for plugin in names:
        if plugin != name:
            click.echo(f"The {KINDS[kind_of(plugin)].noun} {plugin}:")
        for outcome in _outcomes(plugin, octave, given_options(flags)):
            click.echo(f"{outcome.verdict:<4}  {outcome}")
            failed |= outcome.verdict == "FAIL"
    sys.exit(int(failed))


def _outcomes(name: str, octave: str | None, options: dict[str, Any]) -> Iterator[Outcome]:
    twin = [] if octave is None else compare_with_twin(name, octave, **options)
    yield from run_checks(name, **options)
    for found in twin:
        problem = found.problem or ""
        yield Outcome(f"as in Octave: {found.quantity}", "FAIL" if problem else "ok", problem)
