"""Finding and replacing statements in the text of a .m file."""

import re
from collections.abc import Iterator, Mapping

_TOKEN = re.compile(r"""\.\.\..*\n?|[%#].*|"[^"\n]*"|(?<![\w)\]}.'])'[^'\n]*'|\w+|[\s\S]""")
_BLOCK_COMMENT = re.compile(r"(?ms)^[ \t]*[%#]\{\s*?$.*?^[ \t]*[%#]\}\s*?$")


def statements(source: str) -> Iterator[tuple[slice, str]]:
    """Each statement's place, and its text on one line without comments.

    The end of a line closes any open bracket, so that a syntax error spoils one statement only.
    """
    source = _BLOCK_COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), source)
    start = end = depth = 0
    text = ""
    for token in _TOKEN.finditer(source + "\n\n"):
        if token[0] == "\n" or (token[0] in ";," and depth <= 0):
            if text:
                yield slice(start, end), " ".join(text.split())
            text, depth = "", 0
        elif token[0].isspace() or token[0].startswith(("...", "%", "#")):
            text += " " if text else ""
        else:
            start = start if text else token.start()
            end = token.end()
            depth += (token[0] in "([{") - (token[0] in ")]}")
            text += token[0]


def assignments(source: str, variable: str) -> list[slice]:
    """Where the variable gets a value that does not come from its own earlier one."""
    fresh = re.compile(rf"{variable} ?=(?!=)(?!.*\b{variable}\b)")
    if variable not in source:
        return []
    return [place for place, text in statements(source) if fresh.match(text)]


def repaired(source: str, repairs: Mapping[str, str]) -> str:
    """With these right-hand sides, by variable. Every line keeps its number."""
    for variable, value in repairs.items():
        for place in reversed(assignments(source, variable)):
            breaks = " ...\n" * source[place].count("\n")
            source = f"{source[: place.start]}{variable} ={breaks} {value}{source[place.stop :]}"
    return source


def code_at(source: str, line: int) -> str:
    """The statements that have a part on this line."""
    *before, own = source.split("\n")[:line]
    start = sum(len(text) + 1 for text in before)
    there = (t for at, t in statements(source) if at.start <= start + len(own) and at.stop > start)
    return "; ".join(there)
