"""The tree as a whole: which way imports point, installing it, and the docs' own commands."""

import ast
import re
import shutil
import subprocess
import sys

import pytest

import nnlm
from tests.support import NNLM, ROOT, pip_install, require

LAYERS = [
    "errors",
    "packing",
    "display",
    "options",
    "rng",
    "compiling",
    "cores",
    "matfile",
    "files",
    "data",
    "model",
    "training",
]
LAYERS += [
    "queries",
    "api",
    "course",
    "checks",
    "testing",
    "loop",
    "plots",
    "experiments",
    "assignment",
]
LAYERS += ["cli"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    paths = [*(ROOT / "nnlm").glob(f"{layer}.py"), *(ROOT / "nnlm" / layer).rglob("*.py")]
    allowed = (
        ["errors", "packing", layer] if layer == "matfile" else LAYERS[: LAYERS.index(layer) + 1]
    )
    assert paths
    for path in (path for path in paths if "starter" not in path.parts):  # which is users' code
        for package, *rest in (name.split(".") for name in imports(path)):
            assert package not in ("nnlm_plugins", "pickle", "gensim", "torch"), path
            assert package != "nnlm" or rest[0] in allowed, (path, rest)


def test_plugins_use_only_public_names():
    paths = [*(ROOT / "plugins").rglob("*.py"), *(ROOT / "tests/plugins/research").glob("*.py")]
    paths += (ROOT / "nnlm/assignment/starter").glob("*.py")
    used = {name for path in paths for name in imports(path)}
    used |= {name for path in paths for name in re.findall(r"\bnnlm\.\w+", path.read_text())}
    assert {name.removeprefix("nnlm.") for name in used if name.startswith("nnlm.")} <= set(
        nnlm.__all__
    )


def test_a_query_imports_nothing_heavy(sample_model_file):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "nnlm",
        "nearest",
        sample_model_file,
        "day",
    ]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "h5py" in imported
    assert not re.search(r"\| +(scipy|numba|matplotlib|sklearn|pooch|joblib|tqdm)$", imported, re.M)


@pytest.mark.long
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_works_when_installed_elsewhere(route, here):
    source = f"git+{ROOT.as_uri()}"
    if route == "git":
        require(shutil.which("git") and (ROOT / ".git").exists(), "needs git, and a checkout")
    else:
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", here]
        subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
        [source] = here.glob("*.whl")
    env = pip_install(source, here / "site")
    if route == "git":  # the same files as in the wheel, so compiling them once will do
        env["NUMBA_DISABLE_JIT"] = "1"

    def run(*command):
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    where = run(sys.executable, "-c", "from nnlm.files.bundled import bundled; print(bundled())")
    assert where.startswith(str(here / "site"))
    assert "Final Test CE" in run(*NNLM, "train", "--data", "sample", "--numhid2", "4")
    assert " 0 miss" in run(*NNLM, "parity")
    assert "Wrote" in run(*NNLM, "assignment", "init", "work")


def test_the_tutorial_links_to_the_real_example():
    tutorial = (ROOT / "docs/plugins.md").read_text("utf-8")
    assert "](../plugins/example/nnlm_class_softmax.py)" in tutorial
