"""What a student sees in a real kernel: before filling a blank, after a slip, and at the end."""

import hashlib
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from threadpoolctl import ThreadpoolController, threadpool_limits

import nnlm
from nnlm.assignment.workspace import notebook_text
from nnlm.model import maths
from tests.assignment.few_words import write_few_words
from tests.support import PATIENCE, RIGHT_ANSWERS, fill_blanks

RAISE = "    raise NotImplementedError"


def run(text, before=(), after=(), **options):
    notebook = nbformat.reads(text, 4)
    first, last = (list(map(nbformat.v4.new_code_cell, cells)) for cells in (before, after))
    notebook.cells = [*first, *notebook.cells, *last]
    return NotebookClient(notebook, timeout=200, **options).execute()


def screen(cell):
    lines = [
        "\n".join(output.traceback) if "traceback" in output else output.get("text", "")
        for output in cell.get("outputs", [])
    ]
    return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(lines)).strip()


STOP = """
import signal
class Stop(nnlm.Listener):
    def stepped(self, run):
        signal.raise_signal(signal.SIGINT)
nnlm.train(data, listeners=[Stop()])
"""
# A cell, and the one line that it must show.
SLIPS = {
    "nnlm.train(data, learning_rat=1)": "Did you mean `learning_rate=`",
    "nnlm.nearest(nnlm.train(data), 'zebra')": "^Word 'zebra' not in vocabulary",
    "nnlm.load_dataset('nowhere.mat')": "nowhere.mat",
    "import os; os.remove('data.mat'); nnlm.load_dataset()": r"`nnlm.fetch\(\)` in Python",
    STOP: "^Training stopped in epoch 1.*`import nnlm; stopped = nnlm.Interrupted.last_model`",
    "model": "^There is no `model` yet",
    "import nnlm; model = nnlm.Interrupted.last_model; print(type(model).__name__)": "^Model$",
    "def train(): raise KeyboardInterrupt\ntrain()": "^Training stopped. Run the cell again",
    f"def hidden_state(z):\n{RAISE}\n    return z\ncheck(hidden_state)": "delete the `raise` line",
}
OWN_FAULTS = {
    "def mine(): return model2\nmine()": "(?s)Traceback.*def mine.*NameError",
    "def f(A): return A' * A": "(?s)SyntaxError.*`A.T`",
}


def test_unfilled_each_cell_says_what_to_do_first(here):
    write_few_words("data.mat")
    notebook = run(notebook_text(), after=[*SLIPS, *OWN_FAULTS], allow_errors=True)
    shown = {cell.source: screen(cell) for cell in notebook.cells if cell.cell_type == "code"}
    for cell, pattern in SLIPS.items():
        line = shown.pop(cell)
        assert (
            re.search(pattern, line)
            and "\n" not in line
            and ("--" not in line or "in Python" in line)
        ), line
    for cell, pattern in OWN_FAULTS.items():
        assert re.search(pattern, shown.pop(cell))
    start = [cell.startswith("model = train_with") for cell in shown].index(True)
    training, *later, _quiz, _curves = list(shown.values())[start:]
    assert "hidden_state: this blank is not filled in" in training and "\n" not in training
    assert len(later) == 8 and set(later) == {
        "There is no `model` yet. First run the first cell of section 4 to its end."
    }
    assert shown["check(embedding_deriv)"].startswith("Not yet: embedding_deriv: this blank")
    assert not any("Traceback" in text for text in shown.values())


def test_a_blank_whose_latest_cell_failed_is_not_right(here):
    write_few_words("data.mat")
    text = notebook_text()
    for answer in RIGHT_ANSWERS:
        text = text.replace(RAISE, f"    return {answer}", 1)
    setup = [
        cell.source
        for cell in nbformat.reads(text, 4).cells
        if cell.cell_type == "code" and cell.source.startswith(("import", "def", "data"))
    ]
    right = "def hidden_state(z):\n    return 1 / (1 + np.exp(-z))"
    octave = "def hidden_state(z):\n    return 1 ./ (1 + np.exp(-z)) .* 1"
    checks = ["check(hidden_state)", "check_all(globals())", "train_with(globals(), data).seed"]
    function = "function h = hidden_state(z)\n  h = 1 ./ (1 + exp(-z));\nend"
    unfilled = f"def hidden_state(z):\n{RAISE}"
    attempts = [octave, f"{unfilled}\n", function, f"oops\n{right}", right]
    cells = [*setup, *(cell for attempt in attempts for cell in [attempt, *checks])]
    notebook = run(nbformat.writes(nbformat.v4.new_notebook()), cells, allow_errors=True)
    shown = [screen(cell) for cell in notebook.cells[len(setup) :]]
    after_right, _, after_unfilled, at_run_time, mended = zip(*[iter(shown)] * 4, strict=True)
    for (_, check, marks, training), why in [
        (after_right, "SyntaxError.*`.\\*` and `./` are"),
        (after_unfilled, "SyntaxError"),
        (at_run_time, "NameError: name 'oops'"),
    ]:
        assert re.match(f"Not yet: The cell with hidden_state failed .*{why}", check), check
        assert "4 of 5" in marks and "not trained. The cell with hidden_state" in training
    assert mended[1].startswith("Right") and "5 of 5" in mended[2] and mended[3] == ""


@pytest.fixture
def shell(here):
    """A real kernel, which is told each cell's id as JupyterLab tells it."""
    manager, client = start_new_kernel()

    def run_cell(source, cell_id="scratch"):
        content = {"code": source, "silent": False, "allow_stdin": False, "stop_on_error": False}
        request = client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        client.shell_channel.send(request)
        shown = []
        for message in iter(lambda: client.get_iopub_msg(timeout=120), None):
            is_ours = message["parent_header"].get("msg_id") == request["header"]["msg_id"]
            if is_ours and message["content"] == {"execution_state": "idle"}:
                break
            content = message["content"]
            shown += [content.get("text", ""), *content.get("traceback", ())]
            shown.append(content.get("data", {}).get("text/plain", ""))
        return "\n".join(filter(None, shown)).strip()

    run_cell.client = client
    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_only_a_blanks_own_cell_can_fail_it(shell):
    write_few_words("data.mat")
    text = notebook_text()
    for answer in RIGHT_ANSWERS:
        text = text.replace(RAISE, f"    return {answer}", 1)
    cells = [
        c for c in nbformat.reads(text, 4).cells if c.source.startswith(("import", "def", "data"))
    ]
    for cell in cells:
        shell(cell.source, cell.id)
    for scratch in [
        "size = oops",
        "sum = oops",
        "T = oops",
        "np = oops",
        "def hidden_state(z): z'",
    ]:
        assert "Error" in shell(scratch)
        assert "5 of 5" in shell("check_all(globals())")
    [own] = [cell for cell in cells if cell.source.startswith("def hidden_state")]
    for replaced, said in [
        ("hidden_layer_state = 1 ./ (1 + exp(-inputs_to_hidden_units));", "cell with hidden_state"),
        ("# to do", "no longer defines it"),
        (own.source, "Right"),
    ]:
        shell(replaced, own.id)
        assert said in shell("check(hidden_state)")
    offered = shell.client.complete("train_with(globals(), learn", reply=True, timeout=60)
    assert "learning_rate=" in offered["content"]["matches"]


STOPPED_IMPORT = """
import signal, sys, nnlm
class Stopper:
    def find_spec(self, name, *_):
        if name == "numba.core.typeconv":
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Stopper())
large = {"numhid2": 3000, "batchsize": 2000}
nnlm.train("sample", **large)
"""


def test_stop_while_numba_is_imported_leaves_training_whole(shell):
    shown = shell(STOPPED_IMPORT)
    assert "KeyboardInterrupt" in shown or "Training stopped" in shown
    assert shell("nnlm.train('sample', **large, momentum=0).seed >= 0") == "True"


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.long
def test_a_sweep_has_a_bar_that_moves_and_stops_without_a_traceback(jobs, shell):
    shell("import nnlm, threading, _thread")
    shell(f"threading.Timer({8 * PATIENCE}, _thread.interrupt_main).start()")
    grid = {"epochs": [999, 1000]}
    shown = shell(f"nnlm.experiments.run_sweep('sample', {grid}, numhid2=2, jobs={jobs})")
    assert len(set(re.findall(r"\|(.*)\| 0/2 runs", shown))) > 2
    assert shown.endswith("Run it again to train the others.") and "Traceback" not in shown


def test_stop_in_the_quiz_keeps_the_finished_runs_and_the_model(here):
    write_few_words("data.mat")
    cells = [c.source for c in nbformat.reads(notebook_text(), 4).cells if c.cell_type == "code"]
    stopping = STOP.replace("run):", "run):\n      if run.trainer.learning_rate == 10:")
    setup = [cells[0], "data, model = nnlm.load_dataset(), 'mine'", stopping]
    quiz = cells[-2].replace("progress=True", "listeners=[Stop()]")
    keep = "exec(str(sys.last_value).split('`')[1]); print(len(runs), model)"
    notebook = nbformat.writes(nbformat.v4.new_notebook())
    shown = run(notebook, [*setup, quiz, f"import sys; {keep}"], allow_errors=True).cells
    assert screen(shown[-1]) == "2 mine"


@pytest.fixture
def served(here, monkeypatch):
    """A cell that fetches the data from a server of our own, and the data's words."""
    monkeypatch.setenv("NNLM_CACHE", str(here / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    words = write_few_words("served.mat")
    digest = hashlib.sha256((here / "served.mat").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=here)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/served.mat"
        yield f"import nnlm\nnnlm.fetch([{address!r}], {digest!r});", words
        server.shutdown()


def test_filled_in_it_runs_without_a_warning(served, cli):
    (fetching, words), text = served, notebook_text()
    for answer in RIGHT_ANSWERS:
        text = text.replace(RAISE, f"    return {answer}", 1)
    notebook = run(text, before=[fetching])
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    printed = "".join(output.get("text", "") for output in outputs)
    assert printed.count("Right: ") == 5 and "5 of 5" in printed
    assert " ".join(sorted(words)) in " ".join(printed.split()) and "life in new" in printed
    shown = [output.data for output in outputs if "data" in output]
    assert sum("100%|" in data["text/plain"] for data in shown) == 5  # each bar is one output
    pages = "".join(data.get("text/html", "") for data in shown)
    assert sum("image/png" in data for data in shown) == 4
    assert pages.count("<table>") == 5 and "data:image/gif" in pages
    assert "skipped" not in pages  # a data set has no unknown words
    nbformat.write(notebook, "exercises.ipynb")
    assert "5 of 5" in cli("assignment", "check", ".").out


@pytest.mark.parametrize(
    ("blank", "octave", "advice"),
    [
        (0, "1 / (1 + exp(-inputs_to_hidden_units))", "write `np.exp`"),
        (0, "1 / (1 + np.e ^ -inputs_to_hidden_units)", "`A ** b`"),
        (0, "1 ./ (1 + np.exp(-inputs_to_hidden_units)) .* 1", "are `*` and `/`"),
        (2, "embedding_layer_state * back_propagated_deriv_1.T", "product is `A @ B`"),
        (2, "embedding_layer_state @ back_propagated_deriv_1'", "`A.T`"),
        (2, "embedding_layer_state @ back_propagated_deriv_1", "Check each transpose"),
        (3, "np.sum(back_propagated_deriv_1, 2)", "axis=1"),
    ],
)
def test_octave_gets_its_numpy_form(blank, octave, advice, cli):
    cli("assignment", "init", "work")
    fill_blanks("work", [*RIGHT_ANSWERS[:blank], octave, *RIGHT_ANSWERS[blank + 1 :]])
    out = cli("assignment", "check", "work", "--debug", status=1).out
    assert advice in out and out.count("FAIL") == 1


def test_a_fault_while_training_keeps_the_students_traceback(cli, here, tiny):
    cli("assignment", "init", "work")
    z = "inputs_to_hidden_units"
    fill_blanks("work", [f"{RIGHT_ANSWERS[0]} if len({z}) != 77 else 1 // 0", *RIGHT_ANSWERS[1:]])
    names = {}
    exec(compile((here / "work/exercises.py").read_text(), "work/exercises.py", "exec"), names)
    with pytest.raises(nnlm.NnlmError) as raised:
        nnlm.assignment.train_with(names, tiny, numhid2=77)
    shown = "\n".join(raised.value._render_traceback_())
    assert re.findall(r", in (\w+)", shown) == ["fprop", "hidden_state"]


def test_init_brings_the_data_beside_it(cli, here, monkeypatch):
    words = write_few_words("data.mat")
    assert "exercises.ipynb" in cli("assignment", "init", "a/b", "--notebook").out.splitlines()[-1]
    monkeypatch.chdir("a/b")
    assert nnlm.load_dataset().vocabulary.words == words


def test_the_plain_loop_multiplies_on_one_thread(tiny, monkeypatch):
    threads, blas = set(), ThreadpoolController().select(user_api="blas")

    def watched(function, *arguments):
        threads.update(pool["num_threads"] for pool in blas.info())
        return function(*arguments)

    for name in ("affine", "affine_backward"):
        monkeypatch.setattr(maths, name, partial(watched, getattr(maths, name)))
    with threadpool_limits(2, "blas"):
        nnlm.loop.train(1, tiny)
    assert threads == {1}


def test_skipped_cells_are_named_and_right_blanks_are_not_blamed(here):
    write_few_words("data.mat")
    text = notebook_text()
    for answer in RIGHT_ANSWERS:
        text = text.replace(RAISE, f"    return {answer}", 1)
    notebook = run(re.sub(r"def (fprop|backprop)\(", r"def skipped_\1(", text), allow_errors=True)
    shown = [screen(cell) for cell in notebook.cells if cell.cell_type == "code"]
    assert sum("no `fprop` yet. First run the cell" in text for text in shown) == 2
    assert not any("fill in" in text for text in shown)
