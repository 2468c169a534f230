"""Words on the command line, which may look like options."""

import re
from collections.abc import Sequence

import click

from nnlm.errors import NnlmError
from nnlm.model.model import Model

_ESCAPE = "\0"  # no real argument can hold it


class WordsCommand(click.Command):
    """A command whose arguments may be words such as `--` or `-lrb-`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        escaped = []
        is_value = False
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
