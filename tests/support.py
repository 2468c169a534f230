"""What tests need from outside the repository. A missing piece skips a test; in CI it fails."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("NNLM_SHARED", ROOT.parent / "shared"))


def require(present, reason):
    if present:
        return
    if os.environ.get("NNLM_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(name):
    """A file or folder of the material that we may not ship: the course's data, the oracle."""
    require((SHARED / name).exists(), f"needs {name} under $NNLM_SHARED (default ../shared)")
    return SHARED / name


def peer(module):
    require(importlib.util.find_spec(module), f"needs {module}: pip install -e '.[dev]'")
    return importlib.import_module(module)


def octave(code, cwd):
    """Run code in real Octave with the reference implementation on its path; return its output."""
    require(shutil.which("octave-cli"), "needs Octave (octave-cli)")
    command = ["octave-cli", "--norc", "--path", ROOT / "reference" / "octave", "--eval", code]
    result = subprocess.run(command, cwd=cwd, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()
