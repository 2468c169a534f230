import importlib
import logging
import os
import shutil
import subprocess
import sys

import numba
import pytest

import nnlm
from nnlm.model.scoring import MANY_WORDS
from tests.support import PAIRS, ROOT

CALLEE = """
from numba.extending import register_jitable

@register_jitable
def step(x):
    return x + 1
"""
KERNEL = """
import callee, nnlm

@nnlm.compiled({source})
def kernel(x):
    return 10 * callee.step(x)
"""


def edit(path, old, new):
    """Neither the size nor the date need give an edit away."""
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, (before.st_atime, before.st_mtime))


@pytest.fixture
def session(here, monkeypatch, caplog):
    """Imports the kernel afresh and calls it. Returns the result, and whether it compiled."""
    for name, text in {"callee": CALLEE, "kernels": KERNEL.format(source="callee")}.items():
        (here / f"{name}.py").write_text(text)
        os.utime(f"{name}.py", (1e9, 1e9))
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(here / "cache"))
    numba.config.reload_config()
    caplog.set_level(logging.INFO, "nnlm")

    def run(x=1):
        caplog.clear()
        try:
            kernel = importlib.import_module("kernels").kernel
            result, misses = kernel(x), len(kernel.stats.cache_misses)
        finally:
            del sys.modules["kernels"], sys.modules["callee"]
        assert caplog.messages == ["Compiling kernel (once). This takes some seconds."] * misses
        return result, bool(misses)

    yield run
    monkeypatch.undo()
    numba.config.reload_config()


def entries(here, pattern="*.*"):
    found = list((here / "cache").rglob(pattern))
    assert found
    return found


@pytest.mark.parametrize("source", ["callee", "callee.__file__"])
def test_the_cache_follows_both_files_and_keeps_no_old_entries(source, session, here):
    edit(here / "kernels.py", "(callee)", f"({source})")
    assert [session(), session()] == [(20, True), (20, False)]
    files = len(entries(here))
    edit(here / "callee.py", "+ 1", "+ 2")
    assert [session(), session()] == [(30, True), (30, False)]
    edit(here / "kernels.py", "10", "11")
    assert [session(), session()] == [(33, True), (33, False)]
    assert len(entries(here)) == files


def test_each_signature_is_kept(session):
    results = [session(x) for x in (1, 0.25, 1, 0.25)]
    assert results == [(20, True), (12.5, True), (20, False), (12.5, False)]


def test_code_that_was_imported_before_an_edit_is_not_kept(session, here):
    importlib.import_module("callee")
    (here / "callee.py").write_text(CALLEE.replace("+ 1", "+ 2"))
    assert session() == (20, True)
    os.utime("callee.py", (1e9, 1e9))  # as a later session sees it
    assert session() == (30, True)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc", "*.sum"])
@pytest.mark.parametrize("damage", ["missing", "half", "one byte"])
def test_a_damaged_entry_is_replaced(damage, pattern, session, here):
    session()
    [path] = entries(here, pattern)
    content = bytearray(path.read_bytes())
    content[len(content) // 4] ^= 255
    path.write_bytes(path.read_bytes()[: len(content) // 2] if damage == "half" else content)
    if damage == "missing":
        path.unlink()
    assert [session(), session()] == [(20, True), (20, False)]


def test_a_full_disk_neither_stops_a_run_nor_brings_old_code_back(session, here):
    resource = pytest.importorskip("resource")
    session()
    [code] = entries(here, "*.nbc")
    room = code.stat().st_size // 2  # for the index alone
    edit(here / "callee.py", "+ 1", "+ 2")
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", "import kernels; print(kernels.kernel(1))"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert printed == b"30\n" and session() == (30, True)


def test_no_folder_need_be_writable(session, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "makedirs", refuse)
    assert [session(), session()] == [(20, True), (20, True)]


def test_a_function_needs_no_file_but_a_source_must_exist():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert nnlm.compiled()(namespace["double"])(4) == 8
    with pytest.raises(FileNotFoundError):
        nnlm.compiled("misspelled.py")(namespace["double"])


TRAIN = """
import logging, nnlm
logging.basicConfig(level=logging.INFO)
print(nnlm.train([list("abcdef")] * 50, arch="cbow", sample=0, seed=1, threads=1).history.epochs)
"""


@pytest.mark.long
def test_word2vec_follows_edits_to_what_its_kernel_calls(here):
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "plugins/nnlm_plugins", "nnlm_plugins", ignore=skip)

    def train():
        command = [sys.executable, "-B", "-c", TRAIN]
        env = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}
        ran = subprocess.run(command, env=env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout, ran.stderr.count("Compiling")

    first, _ = train()
    assert train() == (first, 0)
    edit(here / "nnlm_plugins/sgd/logistic.py", "fadd(one, e)", "fadd(one, one)")
    second, compilations = train()
    assert second != first and compilations == 1
    edit(here / "nnlm_plugins/sgd/simd.py", "fmul(factor, b, flags=FAST)", "fsub(b, b)")
    assert train()[0] != second


@pytest.fixture(params=["variable", "config"])
def without_jit(request, monkeypatch):
    """Any use of a kernel fails, as it would in a process that never had the compiler."""
    numba.config.reload_config()
    if request.param == "variable":
        monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    else:
        monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    for package in ("nnlm.training.compiled", "nnlm_plugins.sgd.epoch"):
        for name in [package, *(name for name in sys.modules if name.startswith(package))]:
            monkeypatch.setitem(sys.modules, name, None)
    yield
    monkeypatch.undo()
    numba.config.reload_config()


def test_without_the_compiler_parity_passes_and_calls_nothing_compiled(without_jit, cli):
    report = cli("parity").out
    assert report.endswith(" 0 miss\n") and "compiled" not in report


@pytest.mark.parametrize(("arch", "layer"), PAIRS)
def test_without_the_compiler_a_run_trains_or_says_why_not(arch, layer, without_jit, cli, here):
    words = [f"w{i}" for i in range(MANY_WORDS + 500)]  # enough for a shortcut to be taken
    (here / "text").write_text(" ".join(words))
    train = ["train", "--data", "text", "--arch", arch, "--output-layer", layer]
    train += ["--min-count", 1, "--epochs", 1, "--numhid1", 4, "--save", "model.h5"]
    if arch != "ngram" and layer != "softmax":
        ran = cli(*train, status=1)
        assert ran.err.splitlines()[-1].startswith("Error: The trainer sgd needs Numba's compiler")
        train += ["--trainer", "momentum"]
    cli(*train)
    assert len(nnlm.load("model.h5").history.epochs) == 1


MOMENTUM = """
import numba.core.event
from tests.support import run_by
with numba.core.event.install_recorder("numba:compile") as recorder:
    run = run_by("compiled", "sample", output_layer="ns", numhid1=2, numhid2=2)
    run.train()
print(run.trainer.plan(run.job).is_compiled, len(recorder.buffer))
"""


def test_a_second_process_compiles_nothing():
    """Numba's own events tell, so this fails if a new Numba passes over our cache."""
    for _ in range(2):
        printed = subprocess.check_output([sys.executable, "-c", MOMENTUM], text=True, cwd=ROOT)
    assert printed.split() == ["True", "0"]
