"""Finding the user's Octave, and making sure that it starts."""

import functools
import glob
import os
import re
import shutil
import tempfile

from nnlm.checks.processes import NoOctaveError, ends_in_time

_FLAGS = ("--norc", "--no-history", "--no-window-system", "--quiet", "--eval")
_TRIAL = "disp(fliplr('strats evatcO'))"  # fliplr is a .m file, so Octave must find its library
_TRIAL_SECONDS = 60.0
# Where the installers put it on Windows and macOS. None of them adds it to the PATH for sure.
_IN_AN_APP = "Applications/Octave*.app/Contents/Resources/usr/bin/octave-cli"
_ROOTS = ("$PROGRAMFILES/GNU Octave", "$LOCALAPPDATA/Programs/GNU Octave", "$SYSTEMDRIVE/Octave")
_USUAL_PLACES = [
    *(f"{root}/Octave*/{below}bin/octave-cli.exe" for root in _ROOTS for below in ("mingw*/", "")),
    *(f"{prefix}/bin/octave-cli" for prefix in ("/opt/homebrew", "/usr/local", "/opt/local")),
    *(f"{home}/{_IN_AN_APP}" for home in ("", "~")),
]


def octave_command(code: str) -> list[str]:
    """Raises NoOctaveError unless there is an Octave that starts."""
    octave = find_octave()
    _try_out(octave, os.environ.get("OCTAVE_HOME"))
    return [octave, *_FLAGS, code]


def find_octave() -> str:
    if named := os.environ.get("OCTAVE_EXECUTABLE", "").strip('"'):  # cmd.exe keeps the quotes
        if not (octave := shutil.which(os.path.expanduser(named))):
            raise NoOctaveError(
                f"OCTAVE_EXECUTABLE is {named}, which is not a program. Set it to the full path "
                "of octave-cli, or unset it."
            )
        return os.path.abspath(octave)
    if octave := shutil.which("octave-cli") or shutil.which("octave"):
        return os.path.abspath(octave)
    places = (os.path.expanduser(os.path.expandvars(place)) for place in _USUAL_PLACES)
    installed = [os.path.normpath(path) for place in places for path in glob.glob(place)]
    if not installed:
        raise NoOctaveError(
            "This needs GNU Octave, and none was found. Install it with `apt install octave`, "
            "`brew install octave`, or the installer from octave.org. If you have it, set "
            "OCTAVE_EXECUTABLE to the full path of octave-cli."
        )
    return max(installed, key=lambda path: list(map(int, re.findall(r"(?<=[-.])\d+", path))))


@functools.cache
def _try_out(octave: str, home: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        in_time = ends_in_time([octave, *_FLAGS, _TRIAL], scratch, _TRIAL_SECONDS, output=output)
        output.seek(0)
        said = " ".join(output.read(10_000).decode(errors="replace").split())
    if "Octave starts" not in said:
        silence = "nothing" if in_time else f"nothing in {_TRIAL_SECONDS:g} s"
        hint = f"OCTAVE_HOME is {home}." if home else "An Octave from conda needs OCTAVE_HOME."
        raise NoOctaveError(
            f"Octave ({octave}) cannot start, so no Octave code was checked. It said: "
            f"{said[:500].rstrip('.') or silence}. {hint} OCTAVE_EXECUTABLE can name another."
        )
