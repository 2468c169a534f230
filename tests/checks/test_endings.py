"""A pass means that the program ran to its end, and a check changes nothing."""

import json

import pytest

from tests.checks.test_python_ports import FPROP, IMPORTS, LOAD_DATA, LOOP, MAIN, changed, verdict
from tests.support import PATIENCE, ROOT, edit, octave_solution, peer, shared

# Three styles of port, each with a closing figure and a question about a real word.
COURSE_LIKE = changed(
    "inputs, targets, *_, vocab =",
    "inputs, targets, valid, valid_targets, test, test_targets, vocab =",
    "    return weights, vocab",
    """    p = fprop(valid, *weights)[2]
    cases = valid.shape[1]
    print(f"Final Validation CE {-np.log(p[valid_targets, range(cases)]).sum() / cases:.3f}")
    names = ["word_embedding_weights", "embed_to_hid_weights", "hid_to_output_weights"]
    return dict(zip([*names, "hid_bias", "output_bias"], weights), vocab=vocab)""",
    MAIN.partition("\n")[2],
    'print(model["word_embedding_weights"][model["vocab"].index("day")])',
)
CELLS = [IMPORTS, LOAD_DATA, FPROP, "epochs = 3", LOOP, 'vocab.index("day")']
MODULE = (
    (ROOT / "tests/fixtures/solutions/module.py").read_text()
    + """
    test = torch.tensor(loadmat("data.mat")["data"]["testData"].item().T - 1).long()
    loss = nn.functional.cross_entropy(network(test[:, :3]), test[:, 3])
    print(f"Final Test CE {loss:.3f}")
"""
)
BATCHES = "range(inputs.shape[2])"
EPOCHS = "* epochs:"
AFRESH = """        if m == 0:
            weights = [0.01 * rng.normal(size=w.shape) * (w.ndim - 1) for w in weights]
            deltas = [0] * 5"""
ON_VALID = """    d0 = fprop(valid, *weights)[2]
    d0[valid_targets, range(len(d0.T))] -= 1
    weights[4] -= 0.1 * d0.mean(axis=1)
"""
AS_A_DICT = 'dict(zip([*names, "hid_bias", "output_bias"], weights), vocab=vocab)'
SHOWN = COURSE_LIKE.splitlines()[-1]


def write(style, here, *change):
    if style == "octave":
        folder = octave_solution(here / "s")
        for old, new in zip(change[::2], change[1::2], strict=True):
            edit(folder, old, new)
        return folder
    if style == "notebook":
        sources = changed(*change, source="\f".join(CELLS)).split("\f")
        cells = [{"cell_type": "code", "source": source} for source in sources]
        (here / "mine.ipynb").write_text(json.dumps({"cells": cells}))
        return "mine.ipynb"
    if style == "torch":
        peer("torch")
    (here / "port.py").write_text(
        changed(*change, source=MODULE if style == "torch" else COURSE_LIKE)
    )
    return "port.py"


def marked_if_torch(mark, cases):
    return [pytest.param(*case, marks=[mark] * (case[0] == "torch")) for case in cases]


FAULTS = [
    ("numpy", ("vocab=vocab)", "vocab=vocabb)"), 1, "'vocabb' is not defined"),
    ("numpy", (BATCHES, "range(inputs.shape[2] + 1)"), 1, "index 25 is out of bounds"),
    ("numpy", (BATCHES, "range(inputs.shape[2] - 1)"), 1, "only 24 of the 25 batches"),
    ("numpy", (BATCHES, "range(len(inputs))"), 1, "only 3 of the 25 batches"),
    ("numpy", ("* epochs:", "* (epochs + 1):"), 1, "should take 14 steps, but train takes 21"),
    ("numpy", ("* epochs:", "* 10:"), 1, "should take 14 steps, but train takes 70"),
    ("numpy", ("/ cases:", "/ batchsize:"), 1, "cross entropy of validation is printed as"),
    ("numpy", ("], weights), vocab", "], deltas), vocab"), 1, "other than the trained weights"),
    ("numpy", ('model["vocab"].index', "modle.index"), 1, "'modle' is not defined"),
    ("numpy", ('model["vocab"].index', 'model["vocb"].index'), 3, "KeyError: 'vocb'"),
    ("numpy", ("train(10_000)", "train(10_000, 2)"), 3, "TypeError"),
    ("numpy", (EPOCHS, f"{EPOCHS}\n{AFRESH}"), 3, "Are those made anew?"),
    (
        "numpy",
        ("    p = fprop(valid,", f"{ON_VALID}    p = fprop(valid,"),
        1,
        "validation data too",
    ),
    (
        "numpy",
        (AS_A_DICT, "[0 * w for w in weights], vocab", SHOWN, ""),
        1,
        "other than the trained",
    ),
    ("notebook", (BATCHES, "range(0, inputs.shape[2], 2)"), 1, "only 13 of the 25 batches"),
    ("notebook", ("for m in list(", "for m in [0] + list("), 1, "do not each visit every case"),
    ("notebook", (LOOP, f"{LOOP}\nprint(los)"), 1, "'los' is not defined"),
    ("notebook", (LOOP, f"{LOOP}\f{LOOP.replace(' * (1 - h)', '')}"), 1, "in a later loop"),
    ("notebook", (LOOP, f"{LOOP}\n{LOOP.replace('d1.sum', '2 * d1.sum')}"), 1, "in a later loop"),
    ("notebook", (LOOP, f"{LOOP}\f{LOOP.replace('-= learn', '-= learn_')}"), 1, "not defined"),
    ("notebook", (LOOP, f"{LOOP}\f{LOOP.replace(BATCHES, 'range(4)')}"), 3, "only some of the"),
    ("notebook", (LOOP, f"{LOOP}\f{LOOP.replace('-= 1', '-= 0.5')}"), 3, "in a later loop"),
    ("torch", ("DataLoader(grams,", "DataLoader(grams[:500],"), 1, "do not each visit every"),
    ("torch", ("optimiser.step()", "optimiser.step(); break"), 1, "only 20 of the 25 batches"),
    ("torch", ("test[:, 3])", 'test[:, 3], reduction="sum")'), 1, "of test is printed as"),
    ("torch", ('"testData"', '"validData"'), 1, "is computed on the validation data"),
    ("torch", ("{loss:.3f}", "{los:.3f}"), 1, "'los' is not defined"),
    ("octave", ("1:size(inputs, 3)", "1:size(inputs, 3) + 1"), 1, "out of bound"),
    ("octave", ("1:size(inputs, 3)", "1:size(inputs, 1)"), 1, "only 3 of the 25 batches"),
    ("octave", (", 1, epochs)", ", 1, 10)"), 1, "should take 14 steps, but train takes 70"),
    ("octave", ("1:size(inputs, 3)", "1:25", "-mean(log(", "-sum(log("), 1, "is printed as"),
]


@pytest.mark.parametrize(
    ("style", "change", "status", "said"), marked_if_torch(pytest.mark.slow, FAULTS)
)
def test_a_fault_outside_the_gradients_never_passes(style, change, status, said, cli, here):
    assert said in verdict(cli, write(style, here, *change), status)


SLOWER_LOOP = LOOP[LOOP.index("for m in") :].replace("learning_rate", "0.01")
UNWATCHED = "network.second(network.first(network.table(test[:, :3]).flatten(1)).sigmoid())"
RIGHT = [
    ("numpy", ()),
    ("numpy", (BATCHES, "range(25)")),
    ("numpy", ("/ cases:", "/ 468:")),
    ("numpy", ("model = train(10_000)", "train(1)\nmodel = train(5)")),
    ("numpy", ("model = train(10_000)", "import sys; model = train(int(sys.argv[1]))")),
    ("numpy", ('.index("day")])', '.index("day")])\nraise SystemExit')),
    ("numpy", ("        d1 =", "        print('Batch', m, 'of many ' * 5000)\n        d1 =")),
    ("numpy", ('"data.mat"', 'open("data.mat", "rb")')),
    ("numpy", ('"data.mat"', '"/home/me/week5_data.mat"')),
    ("numpy", ("import numpy", "import os, sys, io\nsys.stdout.reconfigure(encoding='utf-8')\n"
        "os.write(sys.stdout.fileno(), b'a')\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n"
        "import numpy")),
    ("numpy", ("import numpy", "get_ipython().run_line_magic('matplotlib', 'inline')\nimport numpy",
        "model = train(10_000)", "get_ipython().run_cell_magic('time', '', 'model = train(9)')")),
    ("notebook", ()),
    ("notebook", (LOOP, f"{LOOP}\f{LOOP}")),
    ("notebook", (LOOP, f"{LOOP}\f{SLOWER_LOOP}")),
    ("notebook", (LOOP, f"{LOOP.replace('list(', '[0] or list(')}\f{LOOP}")),
    ("torch", ()),
    ("torch", ("network(test[:, :3])", UNWATCHED)),
    ("octave", ("1:size(inputs, 3)", "1:25")),
]  # fmt: skip


@pytest.mark.parametrize(("style", "change"), marked_if_torch(pytest.mark.long, RIGHT))
def test_a_right_program_passes_and_is_told_what_that_leaves_out(style, change, cli, here):
    out = cli("parity", write(style, here, *change), "--timeout", 20 * PATIENCE).out
    assert "does not cover the course's own data" in out.splitlines()[-1]
    assert ("epochs you meant (it ran" in out) == (style == "notebook") or style == "torch"
    assert ("ok    cross entropy" in out) == (style != "notebook")


def test_one_epoch_gives_the_figure_that_a_pass_names(cli, here):
    log = shared("oracle/seed42-1epoch.log").read_text()
    assert "Final Validation CE 3.3" in log
    assert verdict(cli, write("numpy", here), 0).endswith("about 3.3.")


def test_a_stage_that_was_not_seen_is_not_checked(cli, here):
    port = write("numpy", here, "    ids = [", "    __import__('os')._exit(0)\n    ids = [")
    assert verdict(cli, port, 3).startswith("Not checked: word_distance ended the whole program")


@pytest.mark.parametrize("style", ["notebook", "octave"])
def test_a_run_that_is_stopped_at_the_courses_size_is_not_checked(style, cli, here):
    change = {
        "notebook": (BATCHES, "range(25)", "epochs = 3", "epochs = 10_000"),
        "octave": ("1:size(inputs, 3), 1, epochs", "1:25, 1, 10000"),
    }
    out = cli("parity", write(style, here, *change[style]), "--timeout", 3 * PATIENCE, status=3).out
    assert f"at the course's size it did not end within {9 * PATIENCE} s" in out
    assert "ok    hid_bias" in out


@pytest.mark.slow
def test_a_right_loop_over_3725_batches_passes_in_octave(true_size, cli, here):
    folder = write("octave", here, "1:size(inputs, 3)", "1:3725")
    assert "All 15" in cli("parity", folder, "--timeout", 60).out


@pytest.mark.parametrize(
    ("folder", "status", "said"),
    [
        pytest.param("crash_at_the_end", 1, "NameError", marks=pytest.mark.slow),
        pytest.param("one_past_the_end", 1, "index 3725 is out", marks=pytest.mark.slow),
        pytest.param("wrong_closing_ce", 1, "cross entropy", marks=pytest.mark.slow),
        ("wrong_axis", 1, "only 100 of the 3,725"),
        ("five_batches", 1, "only 5 of the 3,725"),
        ("second_loop", 1, "code cell 7"),
        pytest.param("torch_main", 0, "All 10", marks=pytest.mark.slow),
        pytest.param("reconfigure", 0, "All 9", marks=pytest.mark.slow),
    ],
)
@pytest.mark.long
def test_the_shared_endings(folder, status, said, true_size, cli):
    peer("torch")
    assert said in verdict(cli, shared(f"cases/endings/{folder}"), status)


WRITES = [
    "open(FILE, 'w').write('new'); assert open(FILE).read() == 'new'",
    "open(FILE, 'a').write('!'); assert open(FILE).read() == 'mine!'",
    "pathlib.Path(FILE).write_text('new')",
    "np.savetxt(FILE, [1])",
    "np.ones(1).tofile(FILE)",
    "np.save(FILE + '.npy', [1]); assert np.load(FILE + '.npy') == 1",
    "import scipy.io; scipy.io.savemat(FILE, {'a': 1}, appendmat=False)",
    "import h5py; h5py.File(FILE, 'w').close()",
    "import sqlite3; sqlite3.connect(FILE + '.db').execute('create table t (a)')",
    "open('a', 'w').close(); shutil.copy('a', FILE); os.replace('a', FILE)",
    "os.makedirs(FILE + '.d/e'); os.rename(FILE, FILE + '.old')",
    "import nnlm; nnlm.train().save(FILE + '.h5'); nnlm.load(FILE + '.h5')",
    "os.remove(FILE); shutil.rmtree(os.path.dirname(FILE))",
]


@pytest.mark.parametrize("with_torch", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_port_changes_no_file_outside_its_copy(with_torch, cli, here):
    writes = [f"import {peer('torch').__name__}; torch.save(1, FILE)"] if with_torch else WRITES
    (here / "kept").mkdir()
    files = [here / "kept" / str(number) for number in range(len(writes))]
    lines = ["import os, pathlib, shutil"]
    for file, statement in zip(files, writes, strict=True):
        file.write_text("mine")
        lines += [f"FILE = {str(file)!r}", statement]
    (here / "port.py").write_text("\n".join([COURSE_LIKE, *lines]))
    assert verdict(cli, "port.py", 0).startswith("All")
    assert {file: file.read_text() for file in (here / "kept").iterdir()} == dict.fromkeys(
        files, "mine"
    )
