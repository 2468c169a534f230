"""`nnlm plugins`."""

import itertools
import sys
from collections import Counter
from typing import Any

import click

from nnlm.api.registry import KINDS, Plugin, registry
from nnlm.checks.plugins.conformance import run_checks
from nnlm.checks.plugins.trial import Outcome
from nnlm.checks.plugins.twin import compare_with_twin
from nnlm.cli.common import flag
from nnlm.cli.flags import given_options, set_flag
from nnlm.options import options_of


@click.group(invoke_without_command=True)
@click.pass_context
def plugins(context: click.Context) -> None:
    """List the installed plugins, or check one.

    A run has three plugins: an architecture, an output layer and a trainer. The list shows each
    option with its default. Change one with `nnlm train --set PLUGIN.OPTION=VALUE`. A line that
    starts with `brings` has the defaults that an architecture gives to the rest of the run.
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
    for (kind, name), count in Counter((p.kind, p.name.lower()) for p in installed).items():
        if count > 1:
            registry().find(kind, name)  # raises, naming both


def _describe(plugin: Plugin) -> None:
    click.echo(f"  {plugin.name}  ({plugin.origin})")
    summary = (plugin.factory.__doc__ or "").strip().partition("\n")[0]
    click.echo(f"      {summary}")
    for name, field in options_of(plugin.factory).items():
        choices = "|".join(field.metadata.get("choices", ()))
        default = field.default
        if isinstance(default, tuple):
            default = ",".join(map(str, default))  # as --set takes it
        setting = f"{plugin.name}.{name}={default}"
        meaning = field.metadata.get("help", "") + (choices and f" ({choices})")
        click.echo(f"      {setting:<32} {meaning}")
    if defaults := getattr(plugin.factory, "defaults", None):
        click.echo("      brings: " + " ".join(f"{n}={value}" for n, value in defaults.items()))


@plugins.command()
@click.argument("name")
@flag(
    "--octave",
    "Also compare an output layer with your own Octave function, on the same arrays.",
    "LAYER.m",
)
@set_flag
def check(name: str, octave: str | None, **flags: Any) -> None:
    """Check a plugin's gradients, normalisation and more.

    NAME is a plugin that `nnlm plugins` lists, and it is trained on toy languages. --set also
    chooses the other parts of that run. In Python, nnlm.testing.check_plugin does the same.

    \b
      nnlm plugins check hs --set arch=cbow
    """
    failed, options = False, given_options(flags)
    twin = [] if octave is None else compare_with_twin(name, octave, **options)
    compared = [
        Outcome(f"as in Octave: {f.quantity}", "FAIL" if f.problem else "ok", f.problem or "")
        for f in twin
    ]
    for outcome in itertools.chain(run_checks(name, **options), compared):
        click.echo(f"{outcome.verdict:<4}  {outcome}")
        failed |= outcome.verdict == "FAIL"
    sys.exit(int(failed))
