"""What tests need from outside the repository. A missing piece skips a test; in CI it fails."""

import importlib.util
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nnlm.api.training import Training
from nnlm.files.writing import atomic_write
from nnlm.training.planning import choose_plan

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("NNLM_SHARED", ROOT.parent / "shared"))
IS_WINE = sys.platform == "win32" and "WINEPREFIX" in os.environ
PATIENCE = 4 if IS_WINE else 1  # times the usual time limits, as Wine starts Python slowly


def require(present, reason):
    if present:
        return
    if os.environ.get("NNLM_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_octave():
    require(shutil.which("octave-cli"), "needs Octave (octave-cli)")


def link(path, target):
    """Wine says that it made one, and makes none. Windows may refuse."""
    with suppress(OSError):
        Path(path).symlink_to(target)
    require(Path(path).is_symlink(), "needs symbolic links")


def shared(name):
    """A file or folder of the material that we may not ship: the course's data, the oracle."""
    require((SHARED / name).exists(), f"needs {name} under $NNLM_SHARED (default ../shared)")
    return SHARED / name


def peer(module):
    package = module.partition(".")[0]  # find_spec raises on a submodule of a missing package
    require(importlib.util.find_spec(package), f"needs {package}: pip install -e '.[dev,peers]'")
    return importlib.import_module(module)


def torch_that_may_raise():
    require(not IS_WINE, "Wine crashes once PyTorch has raised a few errors")
    return peer("torch")


def octave(code, cwd):
    """Run code in real Octave with the reference implementation on its path; return its output."""
    require_octave()
    command = ["octave-cli", "--norc", "--path", ROOT / "reference" / "octave", "--eval", code]
    result = subprocess.run(command, cwd=cwd, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


NNLM = [sys.executable, "-m", "nnlm"]
PAIRS = [(a, o) for a in ("ngram", "cbow", "skipgram") for o in ("softmax", "hs", "ns")]
RIGHT_ANSWERS = [
    "1 / (1 + np.exp(-inputs_to_hidden_units))",
    "hid_to_output_weights.T @ hidden_layer_state + output_bias",
    "embedding_layer_state @ back_propagated_deriv_1.T",
    "back_propagated_deriv_1.sum(axis=1, keepdims=True)",
    "embed_to_hid_weights @ back_propagated_deriv_1",
]


def fill_blanks(folder, answers=RIGHT_ANSWERS):
    path = Path(folder, "exercises.py")
    source = path.read_text()
    for answer in answers:
        source = source.replace("raise NotImplementedError", f"return {answer}", 1)
    path.write_text(source)


def octave_solution(folder):
    """A right solution in the course's layout, with the reference's routines for the rest."""
    require_octave()
    shutil.copytree(ROOT / "tests/fixtures/solutions/octave", folder)
    routines = "load_data predict_next_word display_nearest_words word_distance"
    for name in [*routines.split(), "word_ids", "distances_from", "model_fprop"]:
        shutil.copy(ROOT / f"reference/octave/{name}.m", folder)
    return folder


def python_port(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(ROOT / "tests/fixtures/solutions/port.py", folder))


def edit(folder, old, new):
    """Replace text in the one source file of the folder that has it."""
    [path] = [p for p in folder.iterdir() if p.suffix in (".m", ".py") and old in p.read_text()]
    path.write_text(path.read_text().replace(old, new))


def worst_difference(first, second):
    """Over all of two models' arrays. NaN comes through, and so fails any `<`."""
    assert first.arrays.keys() == second.arrays.keys()
    return np.max(
        [np.abs(array - second.arrays[name]).max() for name, array in first.arrays.items()]
    )


def pip_install(source, target):
    """Build and install a package alone, offline. Returns an environment that sees it first."""
    flags = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, source], check=True)
    return os.environ | {"PYTHONPATH": str(target)}


def run_by(plan, data, resume=None, **options):
    """A run that steps by this `Plan`, or for "compiled" by the one that a large job would get."""
    run = Training(data, options, resume).start()
    if plan == "compiled":
        plan = choose_plan(run.job, run.trainer_members, always_compile=True)
    run.job = replace(run.job, plan=plan)
    return run


def write_bytes(path, content, kind):
    with atomic_write(path, kind) as file:
        file.write(content)
