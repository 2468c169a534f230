"""The manual: every block of it runs, its links lead somewhere, and no public name is left out."""

import bz2
import importlib.util
import inspect
import pydoc
import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest

import nnlm
from nnlm.api.keywords import meaning
from nnlm.training.batch_trainer import RuleTrainer
from nnlm.training.compiled.fused import FusedStepper
from nnlm.training.compiled.updates import CompiledUpdate
from tests.assignment.few_words import write_few_words
from tests.support import ROOT, fill_blanks, octave, peer, pip_install, require, shared

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Setting up, the network and the benchmarks are not for a test.
CANNOT_RUN = (
    "make",
    ". .venv",
    "python3 -m venv",
    "pytest",
    "uv ",
    "nnlm fetch",
    "python -m tests.bench",
    "jupyter",
    "pip install -e",
)
MODULES = [
    "nnlm",
    "nnlm.course",
    "nnlm.plots",
    "nnlm.testing",
    "nnlm.assignment",
    "nnlm.experiments",
    "nnlm.matfile",
]


@pytest.fixture
def readers_files(page, here, monkeypatch, tiny_file):
    """What the pages take a reader to have, made from the sample."""
    if page.name == "assignment.md":  # it needs only the course's data, and trains very often
        write_few_words(here / "data.mat")
        return
    monkeypatch.setenv("NNLM_DATA", str(tiny_file))
    monkeypatch.syspath_prepend(here)
    sample = nnlm.load_dataset("sample")
    lines = [
        " ".join(sample.vocabulary.words[i] for i in gram) for gram in sample.train.ngrams(4)[:6000]
    ]
    lines = [f"{first} {second}" for first, second in zip(lines[::2], lines[1::2], strict=True)]
    lines += ["the king and the queen , a man and a woman , by the river or the lake ."] * 20
    if page.name == "language-models.md":  # the preset's network is large, so its text is short
        for name, start in [("book", 0), ("ptb.train", 0), ("ptb.valid", 60), ("ptb.test", 120)]:
            (here / f"{name}.txt").write_text("\n".join(lines[start : start + 60]))
        (here / "sentences.txt").write_text(lines[-1])
        return
    (here / "news.txt.bz2").write_bytes(bz2.compress(lines[0].encode()))
    for name in ("corpus.txt", "book.txt", "old.txt", "books/one.txt"):
        (here / name).parent.mkdir(exist_ok=True)
        (here / name).write_text("\n".join(lines))
    (here / "reviews.csv").write_text("".join(f'"{line}",1\n' for line in ["text", *lines]))
    (here / "wordsim353.tsv").write_text("king\tqueen\t8\nman\triver\t1\nriver\tlake\t7\n")
    (here / "questions-words.txt").write_text(": family\nman woman king queen\n")
    vectors = nnlm.train("corpus.txt", arch="cbow", epochs=1)
    for name in ("vectors.h5", "glove.6B.100d.txt"):
        vectors.save(name)
    (here / "plugins").mkdir()
    shutil.copytree(ROOT / "plugins/example", here / "plugins/example")
    shutil.copytree(ROOT / "reference", here / "reference")


class Shell:
    def __init__(self, cli, here):
        self._cli, self._here, self._env = cli, here, None
        self.lacks_octave = False

    def run(self, line):
        words = shlex.split(line, comments=True)
        if not words or line.startswith(CANNOT_RUN):
            return
        if words[0] == "pip":
            self._env = pip_install(self._here / words[-1], self._here / "site")
            return
        assert words[0] == "nnlm", line
        if {"--octave", "reference/octave"} & set(words) and not shutil.which("octave-cli"):
            self.lacks_octave = True  # the other lines still run
            return
        if "grade" in words:
            shutil.copytree(self._here / "work", self._here / "submissions/someone")
        if words[1] in ("quiz", "sweep") or {"--preset", "--epochs"} & set(words):
            words += ["--epochs", "1"]
        if words[1] in ("quiz", "sweep") and "--jobs" not in words:
            words += ["--jobs", "1"]  # workers take longer to start than these runs take
        if self._env:
            subprocess.run([sys.executable, "-m", *words], env=self._env, check=True)
        else:
            self._cli(*words[1:])
        if words[1:3] == ["assignment", "init"] and "--notebook" not in words:
            fill_blanks(words[3])


@pytest.mark.long
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_code_block_runs(page, cli, here, readers_files, monkeypatch):
    """In order, on the sample, with the longest runs cut to one epoch."""
    if page.name == "pytorch.md":
        peer("torch")
    shell, module, missing = Shell(cli, here), type(sys)("page"), set()
    monkeypatch.setitem(sys.modules, "page", module)
    blocks = re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"))
    assert {language for language, _ in blocks} <= {"sh", "python", "octave", "text", "toml", "bat"}
    for language, code in blocks:
        if language == "sh":
            code = textwrap.dedent(code).replace("\\\n", "")
            for line in re.split(r"\n| && ", re.sub(r"(?m)^(uv|python3) .*", "", code)):
                shell.run(line)
        elif language == "octave":
            octave(code, here)
        elif language == "python":
            code = textwrap.dedent(code)
            if "class Plain:" in code:
                (here / "mine.py").write_text(code)
            if lacking := missing_libraries(code):
                missing |= lacking  # the other blocks still run
            else:
                exec(compile(code, page.name, "exec"), vars(module))
    require(not missing, f"needs {', '.join(sorted(missing))}: pip install -e '.[peers]'")
    require(not shell.lacks_octave, "ran, but for the lines that need Octave")


def missing_libraries(code):
    """The optional ones that it imports. Any other missing module is a mistake in the page."""
    imported = re.findall(r"(?m)^\s*(?:import|from) (dask|distributed|gensim|jax|torch)\b", code)
    return {name for name in imported if not importlib.util.find_spec(name)}


def test_a_block_without_its_library_fails_in_ci(here, monkeypatch):
    (here / "page.md").write_text("```python\nimport torch\n```\n")
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setenv("NNLM_NO_SKIPS", "1")
    with pytest.raises(pytest.fail.Exception, match="needs torch"):
        test_every_code_block_runs(here / "page.md", None, here, None, monkeypatch)


def test_links_lead_to_files_and_headings():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\(([^#):]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, path, anchor))
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_terms_are_explained_at_first_use(page):
    prose = " ".join(re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8")).split())
    for short, long in [(r"\bCEs?\b", "[Cc]ross entrop"), ("article", "Sandipan Dey")]:
        if used := re.search(short, prose):
            assert re.search(long, prose[: used.end() + 30]), short


def test_cross_entropy_and_perplexity_are_defined_once():
    for definition in ("mean surprisal", "e to the power"):
        assert [page.name for page in PAGES if definition in page.read_text("utf-8")] == [
            "usage.md"
        ]


@pytest.mark.parametrize(
    ("job", "data"),
    [
        ("a small one", "cases/text/unk.txt"),
        ("the default on a book", "benchmark/ptb/ptb.train.txt"),
        ("the default on the course's data", "course/data.mat"),
    ],
)
def test_the_named_functions_are_the_way_to_an_update(job, data, monkeypatch):
    def stop(*given):
        names = [frame.frame.f_code.co_qualname for frame in inspect.stack(0)]
        raise InterruptedError(names)

    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"(?m)^\d\. \[?`(.+?)`", page)
    named += re.findall(r"`(.+?)`", re.search(rf"(?m)^\| {job} \|.*", page)[0])
    owners = {cls.__name__: cls for cls in (RuleTrainer, CompiledUpdate, FusedStepper)}
    owner, method = named[-1].split(".")
    monkeypatch.setattr(owners[owner], method, stop)
    with pytest.raises(InterruptedError) as stopped:
        nnlm.train(shared(data), **({"preset": "course"} if "small" in job else {}))
    assert stopped.value.args[0][1 : len(named)] == named[-2::-1]


@pytest.mark.parametrize("name", MODULES)
def test_every_public_name_has_a_docstring_and_a_place_on_the_api_page(name):
    page, module = (ROOT / "docs/api.md").read_text("utf-8"), importlib.import_module(name)
    section = page.partition(f"## `{name}`\n")[2].partition("\n## ")[0]
    for public in module.__all__:
        assert re.search(rf"`{public}[`(]", section), public
        value = getattr(module, public)
        if inspect.isfunction(value) or type(value).__name__.endswith(("type", "Meta")):
            assert value.__doc__ and not value.__doc__.startswith(f"{public}("), public


@pytest.mark.parametrize("train", [nnlm.train, nnlm.course.train])
def test_the_common_options_are_real_keywords_with_help(train):
    shown = " ".join(pydoc.plain(pydoc.render_doc(train)).split())
    for name in ("numhid1", "numhid2", "learning_rate", "momentum", "batchsize", "init_wt", "seed"):
        assert "| None" in inspect.signature(train).parameters[name].annotation
        assert f"{name}: {meaning(name)}" in shown
    assert "Default in the course: 50." in shown and "Union[" not in shown


def test_help_on_fprop_is_short():
    shown = pydoc.plain(pydoc.render_doc(nnlm.course.fprop))
    assert len(shown) < 1200 and "_SupportsArray" not in shown
