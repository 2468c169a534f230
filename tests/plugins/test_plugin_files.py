"""A plugin in one file, with no package around it."""

import importlib
import math
import re
import shutil
import subprocess
import sys

import joblib
import pytest

import nnlm
from nnlm.api.registry import registry
from nnlm.experiments import run_sweep
from tests.support import NNLM, ROOT, peer

PLAIN = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"))[1]
MINE = ["--plugin", "mine.py"]


@pytest.fixture(autouse=True)
def mine(here, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (here / "mine.py").write_text(f"{PLAIN}\n\nclass Helper:\n    def forward(self): ...\n")
    yield here / "mine.py"
    registry.cache_clear()


def test_a_file_is_checked(cli, mine):
    assert cli("plugins", "check", "mine.py").out.startswith("The output layer Plain:\nok")
    assert "Plain  (mine.py)" in cli("plugins", *MINE).out
    mine.write_text(PLAIN.replace("-= 1", "-= 2"))
    assert "FAIL  gradients" in cli("plugins", "check", "mine.py", status=1).out


def test_it_serves_training_resuming_and_every_query_but_only_when_named(cli, tiny_file):
    shutil.copy(tiny_file, ".")
    cli("train", "--data", tiny_file, "--output-layer", "plain", *MINE, "--checkpoint", "m.h5")
    for command in [
        "train --resume m.h5 --epochs 2",
        "train --init m.h5",
        "predict m.h5 life in new",
        "generate m.h5 life in new",
        "nearest m.h5 day",
        "distance m.h5 day could",
        "analogy m.h5 eat ate write",
        "evaluate m.h5",
        "score m.h5 mine.py --words",
        "convert m.h5 m.vec",
        "plot curves m.h5",
        "plot next m.h5 life in new",
    ]:
        assert "--plugin FILE" in cli.refuses(*command.split())
        cli(*command.split(), *MINE)
    assert nnlm.load_plugins("mine.py") == nnlm.load_plugins("mine.py") == ["Plain"]
    assert nnlm.load("m.h5").plugins["output_layer"].name == "Plain"


def test_a_sweep_runs_it_in_other_processes_and_notices_an_edit(cli, mine, tiny_file):
    sweep = ["sweep", "--data", tiny_file, "--grid", "output_layer=softmax,plain", *MINE]
    assert "failed" not in cli(*sweep, "--jobs", 2).out
    assert cli(*sweep).err.count("reused") == 2
    mine.write_text(PLAIN.replace("-= 1", "-= 1 / 0"))
    assert re.search(
        r"Failed: (your plugin|mine.py), line \d+.*ZeroDivision", cli(*sweep, "--jobs", 2).out
    )


def test_hooks_name_a_files_plugins():
    assert nnlm.load_plugins(ROOT / "plugins/example/nnlm_class_softmax.py") == ["classes"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("", "defines no class"),
        ("x = 1\nimport absent", "mine.py, line 2: ModuleNotFoundError"),
        ("x = 1\ndef f(:", "SyntaxError.*line 2"),
        ("raise SystemExit(3)", "mine.py, line 1: SystemExit"),
        (
            PLAIN.replace("initialise", "initialize"),
            "Plain is no output layer: it lacks initialise",
        ),
        (PLAIN.replace("Plain", "Softmax"), "the name Softmax is taken by nnlm"),
    ],
)
def test_a_bad_file_gets_one_line(source, said, cli, mine):
    mine.write_text(source)
    assert re.search(said, cli.refuses("plugins", "check", "mine.py"))
    assert "absent.py" in cli.refuses("train", "--plugin", "absent.py")


def test_two_files_of_one_name_each_have_their_own_code(here, mine):
    (here / "other").mkdir()
    (here / "other/mine.py").write_text(PLAIN.replace("Plain", "Other"))

    def digest_of_plain():
        nnlm.load_plugins(mine), nnlm.load_plugins(here / "other/mine.py")
        return registry().find("output_layer", "Plain").code.digest

    before = digest_of_plain()
    mine.write_text(PLAIN.replace("-= 1", "-= 2"))
    assert digest_of_plain() != before


def scaled_plugin(folder, name, factor, importing="from knobs import factor", lazily=False):
    """Its scores are multiplied by a helper's number. At 0, every word is equally likely."""
    folder.mkdir(exist_ok=True)
    (folder / "knobs.py").write_text(f"factor = {factor}\n")
    source = PLAIN.replace("Plain", name).replace("hidden @ arrays", "factor * hidden @ arrays")
    if lazily:
        line = "        return nnlm.log_softmax"
        source = source.replace(line, f"        {importing}\n{line}")
    (folder / "layer.py").write_text(source if lazily else f"{importing}\n{source}")
    return folder / "layer.py"


def are_flat(data, layers, **options):
    done = run_sweep(data, {"output_layer": layers}, numhid1=4, numhid2=4, **options)
    assert [result.error for result in done.results] == [None] * len(layers)
    uniform = pytest.approx(math.log(len(data.vocabulary)))
    return [result.model.history.valid_ce == uniform for result in done.results]


@pytest.mark.parametrize("lazily", [False, True])
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_result_belongs_to_the_code_that_was_loaded(jobs, lazily, here, tiny):
    file = scaled_plugin(here / "a", "Scaled", 1, lazily=lazily)
    nnlm.load_plugins(file)
    scaled_plugin(here / "a", "Scaled", 0, lazily=lazily)  # edited, but not loaded again
    assert are_flat(tiny, ["scaled"], jobs=jobs) == [False]
    nnlm.load_plugins(file)
    assert are_flat(tiny, ["scaled"], jobs=jobs) == [True]
    assert len(list(here.glob("nnlm-runs/*"))) == 2


@pytest.mark.parametrize("lazily", [False, True])
@pytest.mark.parametrize("jobs", [1, 2])
def test_two_helpers_of_one_name_stay_apart(jobs, lazily, here, tiny):
    nnlm.load_plugins(scaled_plugin(here / "a", "Sharp", 1, lazily=lazily))
    nnlm.load_plugins(scaled_plugin(here / "b", "Flat", 0, lazily=lazily))
    assert are_flat(tiny, ["sharp", "flat"], jobs=jobs) == [False, True]
    assert "knobs" not in sys.modules


@pytest.mark.parametrize("is_package", [False, True])
def test_a_relative_import_works(is_package, here, tiny):
    file = scaled_plugin(here / "pkg", "Flat", 0, "from .knobs import factor")
    if is_package:
        (here / "pkg/__init__.py").write_text("from . import layer")
    nnlm.load_plugins(file)
    assert are_flat(tiny, ["flat"], jobs=2) == [True]


def test_a_helper_cannot_take_a_librarys_place(here, mine):
    (here / "numpy.py").write_text("raise SystemExit")
    assert nnlm.load_plugins(mine.rename("random.py")) == ["Plain"]


@pytest.mark.long
def test_a_cluster_needs_no_copy_of_the_files(here, tiny):
    distributed = peer("distributed")
    nnlm.load_plugins(scaled_plugin(here / "a", "Flat", 0, lazily=True))
    shutil.rmtree(here / "a")
    cluster = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(**cluster), joblib.parallel_config("dask"):
        assert are_flat(tiny, ["flat", "softmax"], jobs=2) == [True, False]


def test_a_class_from_an_imported_module_is_sent_as_it_is_in_memory(here, tiny, monkeypatch):
    scaled_plugin(here / "a", "Scaled", 1, "import knobs")
    file = here / "a/layer.py"
    file.write_text(file.read_text().replace("factor *", "knobs.factor *"))
    monkeypatch.syspath_prepend(here / "a")
    try:
        layer = importlib.import_module("layer")
        assert are_flat(tiny, [layer.Scaled], jobs=2) == [False]
        layer.knobs.factor = 0
        assert are_flat(tiny, [layer.Scaled], jobs=2) == [True]
    finally:
        del sys.modules["layer"], sys.modules["knobs"]


def test_an_imported_helper_that_was_edited_since_keeps_no_run(here, tiny, monkeypatch, caplog):
    file = scaled_plugin(here / "a", "Flat", 0, "import far\nfactor = far.factor")
    (here / "elsewhere").mkdir()
    (here / "elsewhere/far.py").write_text("factor = 0")
    monkeypatch.syspath_prepend(here / "elsewhere")
    try:
        nnlm.load_plugins(file)
        (here / "elsewhere/far.py").write_text("factor = 1.0")
        assert are_flat(tiny, ["flat"], jobs=2) == [True]
    finally:
        del sys.modules["far"]
    assert "far.py was saved after" in caplog.text and not list(here.glob("nnlm-runs/*"))


@pytest.mark.long
def test_numbas_cache_works_in_a_plugins_file_however_it_is_run(here, mine):
    kernel = "import numba\n@numba.njit(cache=True)\ndef fresh(n): return np.zeros(n)\n"
    mine.write_text(f"{PLAIN}\n{kernel}\nfresh(1)\nprint(len(fresh.stats.cache_hits))")
    loading = [*NNLM, "plugins", *MINE]
    hits = [
        subprocess.run(command, capture_output=True, text=True, check=True).stdout[0]
        for command in (loading, loading, [sys.executable, "-c", "import mine"])
    ]
    assert hits == ["0", "1", "1"]


@pytest.mark.parametrize("arch", ["ngram", "cbow"])
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("class Plain:", "# A new comment.\nclass Plain:", ""),
        ('hidden @ arrays["rows"].T', '(arrays["rows"] @ hidden.T).T', ""),
        ("log_softmax(hidden", "log_softmax(1.1 * hidden", "shows in its predictions"),
        ("targets].sum()", "targets].mean()", "shows in its loss."),
        ('"rows"', '"table"', "Plain no longer runs on this model's arrays (KeyError"),
    ],
)
def test_a_saved_model_notices_other_answers(old, new, said, arch, cli, mine, tiny_file):
    train = ["train", "--data", tiny_file, "--arch", arch, "--output-layer", "plain", "--epochs", 1]
    cli(*train, *MINE, "--init-wt", 0.3, "--seed", 1)
    assert old in PLAIN
    mine.write_text(PLAIN.replace(old, new))
    ran = cli("nearest", "model.h5", "day", *MINE, status=int("no longer" in said))
    assert said in ran.err and ("the code of Plain" in ran.err) == bool(said)
