"""Scored lines for a notebook: the more a word surprised the model, the stronger its orange."""

from collections.abc import Sequence

from nnlm.data.vocabulary import UNKNOWN
from nnlm.display import html_as_typed, printable

_STRONGEST = 12  # nats; fixed, so that two results can be compared
_MOST_LINES, _MOST_WORDS = 100, 200  # the second is for each line
_KEY = (
    "The stronger the orange, the higher a word's surprisal; point at one to see it, in nats. "
    "Unknown words are underlined."
)

Scored = tuple[float | None, Sequence[str], Sequence[str | None], Sequence[float | None]]


def shaded_lines(lines: Sequence[Scored], notes: Sequence[str]) -> str:
    rows = []
    for log_prob, words, read_as, surprisals in lines[:_MOST_LINES]:
        shown = list(map(_shaded, words[:_MOST_WORDS], read_as, surprisals))
        if len(words) > _MOST_WORDS:
            shown.append(f"and {len(words) - _MOST_WORDS:,} more words")
        rows.append(
            f'<tr><td style="text-align: right">{printable(log_prob)}</td>'
            f'<td style="text-align: left; line-height: 1.7">{" ".join(shown)}</td></tr>'
        )
    if len(lines) > _MOST_LINES:
        notes = [f"These are the first {_MOST_LINES} of {len(lines):,} lines.", *notes]
    head = '<tr><th>log probability</th><th style="text-align: left">words</th></tr>'
    below = "".join(f"<p>{html_as_typed(note)}</p>" for note in [*notes, _KEY])
    return f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>{below}"


def is_unknown(word: str, read_as: str | None) -> bool:
    return read_as is None or (UNKNOWN in read_as and word != read_as)


def _shaded(word: str, read_as: str | None, surprisal: float | None) -> str:
    if surprisal is None:
        title, style = "not scored", "color: grey"
    else:
        strength = 0.8 * min(surprisal / _STRONGEST, 1)
        title = f"{surprisal:.2f} nats"
        style = f"background: rgba(240, 100, 20, {strength:.2f})"
    text = html_as_typed(printable(word))
    if is_unknown(word, read_as):
        text = f"<u>{text}</u>"  # an untrusted notebook drops the style that would do this
    return f'<span title="{title}" style="padding: 2px; {style}">{text}</span>'
