"""Commands that are printed for the user to paste into a terminal."""

import re
import shlex
import sys
from collections.abc import Iterable

# To cmd.exe and PowerShell alike, these are ordinary characters.
_PLAIN = re.compile(r"[\w./\\:+-]+")


def command_line(words: Iterable[object]) -> str:
    """The words, quoted for a POSIX shell or, on Windows, for cmd.exe."""
    quote = _windows_word if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _windows_word(word: str) -> str:
    """`subprocess.list2cmdline` is not enough: it leaves `&` and `%` for the shell to act on."""
    if _PLAIN.fullmatch(word):
        return word
    # A program halves the backslashes before a quote, and reads two quotes in quotes as one.
    word = re.sub(r'(\\+)(?=["%]|\Z)', r"\1\1", word).replace('"', '""')
    # cmd.exe expands %NAME% even in quotes, but not once a caret has become part of the name.
    return "^%".join(f'"{part}"' if part or not word else "" for part in word.split("%"))
