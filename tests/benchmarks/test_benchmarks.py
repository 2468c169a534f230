"""Every script in this folder runs as a trial, on the inputs that its usage line names."""

import re
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import nnlm
from tests.support import ROOT, require

FOLDER = Path(__file__).parent
PEERS = sorted(FOLDER.glob("*_peer.py"))  # the benchmarks run these
NOT_BENCHMARKS = {*PEERS, Path(__file__), FOLDER / "__init__.py", FOLDER / "measure.py"}
NOT_BENCHMARKS.add(FOLDER / "peer_text.py")
BENCHMARKS = sorted(set(FOLDER.glob("*.py")) - NOT_BENCHMARKS)
# Those that the benchmarks ask about, and some from WordSim-353, SimLex-999 and the analogies.
WORDS = """one of the day he she his her they boy girl king queen tiger cat book paper plane car
old new hard difficult fast rapid"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    paths = {"CORPUS.txt": folder / "corpus.txt", "DATA.mat": folder / "data.mat"}
    paths |= {f"{split}.txt": folder / f"{split}.txt" for split in ("TRAIN", "VALID", "TEST")}
    for seed, path in enumerate(path for path in paths.values() if path.suffix == ".txt"):
        sentences = np.random.default_rng(seed).choice(WORDS.split(), (60, 15))
        path.write_text("\n".join(map(" ".join, sentences)))
    nnlm.prepare(paths["CORPUS.txt"], paths["DATA.mat"])
    return paths


def require_peers(source):
    require(sys.platform == "linux", "the benchmarks need Linux")
    if re.search("OCTAVE|/octave", source):
        require(shutil.which("octave-cli"), "needs Octave (octave-cli)")
    for library, sign in {"gensim": "gensim|word2vec", "jax": "jax", "torch": "torch"}.items():
        if re.search(sign, source):
            require(find_spec(library), f"needs {library}: pip install -e '.[dev,peers]'")


@pytest.mark.long
@pytest.mark.parametrize("script", BENCHMARKS, ids=lambda script: script.stem)
def test_every_benchmark_runs(script, inputs, here, monkeypatch, capsys):
    source = script.read_text("utf-8")
    usage = re.search(rf"python -m tests\.benchmarks\.{script.stem}\b(.*)", source)
    assert usage[0].lower() in (ROOT / "docs/benchmarks.md").read_text("utf-8").lower()
    require_peers(source)
    monkeypatch.setenv("NNLM_BENCHMARK_TRIAL", "1")
    monkeypatch.setattr(sys, "argv", ["", *(str(inputs[name]) for name in usage[1].split())])
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(r"\d\.\d", capsys.readouterr().out)


@pytest.mark.parametrize("script", PEERS, ids=lambda script: script.stem)
def test_every_peer_belongs_to_a_benchmark(script):
    names = (f'"{script.name}"', f'("{script.stem.removesuffix("_peer")}"')
    assert any(name in path.read_text("utf-8") for path in BENCHMARKS for name in names)
