"""Finding the user's Octave, and making sure that it starts."""

import functools
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from nnlm.checks.processes import NoOctaveError, ends_in_time

_FLAGS = ("--norc", "--no-history", "--no-window-system", "--quiet", "--eval")
_TRIAL = "disp(fliplr('strats evatcO'))"  # fliplr is a .m file, so Octave must find its library
_TRIAL_SECONDS = 60.0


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
    installed = [path for root, pattern in _usual_places() for path in root.glob(pattern)]
    if not installed:
        raise NoOctaveError(
            "This needs GNU Octave, and none was found. Install it with `apt install octave`, "
            "`brew install octave`, or the installer from octave.org. If you have it, set "
            "OCTAVE_EXECUTABLE to the full path of octave-cli."
        )
    return str(max(installed, key=_version))


def _usual_places() -> list[tuple[Path, str]]:
    """Where the installers put it, none of which adds it to a program's PATH for sure."""
    if sys.platform == "win32":
        folders = {
            "PROGRAMFILES": "GNU Octave",
            "LOCALAPPDATA": "Programs/GNU Octave",  # installed for one user
            "SYSTEMDRIVE": "Octave",  # older releases
        }
        return [
            (Path(os.environ[variable] + os.sep, folder), f"Octave*/{programs}/octave-cli.exe")
            for variable, folder in folders.items()
            for programs in ("mingw*/bin", "bin")
            if variable in os.environ
        ]
    if sys.platform == "darwin":
        in_app = "Applications/Octave*.app/Contents/Resources/usr/bin/octave-cli"
        managers = ("/opt/homebrew", "/usr/local", "/opt/local")  # Homebrew twice, and MacPorts
        apps = [(Path("/"), in_app), (Path.home(), in_app)]
        return [(Path(prefix), "bin/octave-cli") for prefix in managers] + apps
    return []


def _version(path: Path) -> list[int]:
    return [int(n) for n in re.findall(r"\d+", "".join(re.findall(r"Octave-[\d.]+", str(path))))]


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
