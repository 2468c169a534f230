import subprocess
import sys
from dataclasses import dataclass

import pytest

import nnlm
from nnlm import plots
from nnlm.api.request import recipe_for
from nnlm_plugins.hs import HierarchicalSoftmax
from nnlm_plugins.ns import NegativeSampling
from tests.support import NNLM, ROOT, pip_install, worst_difference


def run(env, *args):
    return subprocess.run([*NNLM, *map(str, args)], env=env, capture_output=True, text=True)


@pytest.fixture
def add_package(here, monkeypatch):
    """Lays out an installed package with one plugin module."""
    monkeypatch.setenv("PYTHONPATH", str(here))

    def add(name, source):
        info = here / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[nnlm]\n{name} = {name}\n")
        (here / f"{name}.py").write_text(source)

    return add


@pytest.mark.long
def test_the_example_installs_trains_and_is_missed_by_name(cli, here, tiny_file):
    env = pip_install(ROOT / "plugins/example", here / "site")
    assert "classes.class_size" in run(env, "plugins").stdout
    assert run(env, "plugins", "check", "classes").returncode == 0
    for arch in ("skipgram", "cbow", "ngram"):
        options = ["--arch", arch, "--output-layer", "classes", "--set", "classes.class_size=7"]
        assert run(env, "train", "--data", tiny_file, *options, "--save", "m.h5").returncode == 0
    assert run(env, "predict", "m.h5", "life", "in", "new").stdout.count("Prob") == 10
    assert "package nnlm-class-softmax, which is not installed" in cli.refuses(
        "nearest", "m.h5", "day"
    )


@pytest.mark.parametrize(
    "source", ["import nothing_like_this", "import nnlm\n@nnlm.hookimpl\ndef nnlm_typo(): ..."]
)
def test_a_broken_plugin_is_named_and_the_rest_work(source, add_package, tiny_file):
    add_package("broken", source)
    result = run(None, "train", "--data", tiny_file, "--output-layer", "hs")
    assert result.returncode == 0 and "Warning: The plugin broken of broken failed" in result.stderr


def test_two_plugins_with_one_name_are_both_named(add_package, tiny_file):
    add_package(
        "rival",
        "import nnlm\nfrom nnlm.model.softmax import Softmax\n"
        "@nnlm.hookimpl\ndef nnlm_output_layers(): return {'hs': Softmax}",
    )
    for args in (["plugins"], ["train", "--data", tiny_file, "--output-layer", "hs"]):
        result = run(None, *args)
        assert (
            result.returncode == 1
            and "rival: " in result.stderr
            and "nnlm_plugins.hs" in result.stderr
        )


@dataclass(frozen=True)
class Mine(NegativeSampling):
    pass


def test_an_object_needs_no_packaging(tiny, here):
    model = nnlm.train(tiny, output_layer=Mine(negatives=3), seed=1, checkpoint="run.h5")
    assert plots.next_word_bars(model, "life in new").axes
    model.save("m.h5")
    assert nnlm.load("m.h5", plugins=[Mine]).network.output_layer == Mine(negatives=3)
    assert worst_difference(model, nnlm.train(tiny, output_layer=Mine, resume="run.h5")) == 0
    with pytest.raises(nnlm.NnlmError, match=r"plugins=\[Mine\]"):
        nnlm.load("m.h5")


def test_an_object_whose_settings_would_not_be_saved_is_refused(tiny):
    class Plain(HierarchicalSoftmax):
        def __init__(self, temperature=2):
            self.temperature = temperature

    with pytest.raises(nnlm.NnlmError, match="Plain.temperature would not be saved"):
        nnlm.train(tiny, output_layer=Plain(0.5))


class OwnNoise(NegativeSampling):
    def draw_noise(self, arrays, cases, rng):
        return super().draw_noise(arrays, cases, rng)[::-1]


def test_sgd_serves_only_the_maths_that_it_has():
    for layer, trainer in [(NegativeSampling(), "sgd"), (Mine, "sgd"), (OwnNoise, "momentum")]:
        assert (
            recipe_for({"arch": "cbow", "output_layer": layer}).plugins["trainer"].name == trainer
        )
    with pytest.raises(nnlm.NnlmError, match="sgd cannot train cbow with OwnNoise"):
        recipe_for({"arch": "cbow", "output_layer": OwnNoise, "trainer": "sgd"})


def test_options_beat_presets_and_presets_beat_defaults():
    flat = recipe_for({"preset": "best", "numhid1": 5, "adam.batchsize": "7"}).flat()
    assert (flat["ngram.numhid1"], flat["adam.batchsize"], flat["ngram.activation"]) == (
        5,
        7,
        "relu",
    )
    assert recipe_for({"arch": "cbow"}).trainer.learning_rate == 0.05
    assert recipe_for({"arch": "skipgram"}).trainer.learning_rate == 0.025


def test_the_core_runs_without_the_bundled_plugins(tiny_file):
    code = "import sys; sys.modules['nnlm_plugins'] = None\n"
    code += f"import nnlm; print(nnlm.train({str(tiny_file)!r}))"
    assert (
        "ngram + softmax + momentum"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    )


@pytest.mark.long
def test_a_sweep_trains_again_after_a_plugin_is_edited(add_package, here, tiny_file):
    source = (
        "import nnlm, my_helper\nfrom nnlm.model.softmax import Softmax\nclass Mine(Softmax): ...\n"
        "@nnlm.hookimpl\ndef nnlm_output_layers(): return {'mine': Mine}\n"
    )
    add_package("mine", source)
    (here / "my_helper.py").write_text("SCALE = 1")

    def reused():
        result = run(None, "sweep", "--data", tiny_file, "--grid", "output_layer=mine", "--jobs", 1)
        assert result.returncode == 0
        return "(reused)" in result.stderr

    assert [reused(), reused()] == [False, True]
    (here / "mine.py").write_text(source + "EDITED = True")
    assert not reused()
    (here / "my_helper.py").write_text("SCALE = 22")
    assert not reused()
