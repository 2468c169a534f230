import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import nnlm
from nnlm.files.archive import FORMAT_VERSION, read_archive, write_archive
from tests.support import worst_difference

FIXTURES = Path(__file__).parent.parent / "fixtures" / "models"


@pytest.mark.parametrize("layer", ["softmax", "hs", "ns"])
def test_format_version_1_always_opens(layer):
    """Never regenerate these files: they stand for what users have saved."""
    model = nnlm.load(FIXTURES / f"v1-{layer}.h5")
    expected = json.loads((FIXTURES / "v1-predictions.json").read_text())[layer]
    assert dict(nnlm.predict(model, "the queen wrote", 5)) == pytest.approx(expected, abs=1e-12)
    assert model.seed == 1 and len(model.history.epochs) == 2 and model.vocabulary.counts.sum() > 0
    assert model.plugins["output_layer"].name == layer and list(model.snapshots) == [0, 1, 2]


def test_a_version_1_checkpoint_always_resumes(here):
    resumed = nnlm.train(
        "sample", resume=FIXTURES / "v1-ns-checkpoint.h5", epochs=2, checkpoint="run.h5"
    )
    assert worst_difference(resumed, nnlm.load(FIXTURES / "v1-ns.h5")) < 1e-9


def test_format_version_2_always_opens_and_resumes(here):
    """Never regenerate these either."""
    model = nnlm.load(FIXTURES / "v2-hs.h5")
    expected = json.loads((FIXTURES / "v2-predictions.json").read_text())
    assert dict(nnlm.predict(model, "the queen wrote", 5)) == pytest.approx(expected, abs=1e-12)
    assert model.data["init"] == "v1-softmax.h5" and len(model.history.epoch_seconds) == 2
    resumed = nnlm.train(
        "sample", resume=FIXTURES / "v2-hs-checkpoint.h5", epochs=2, checkpoint="r.h5"
    )
    assert worst_difference(resumed, model) < 1e-9


def test_format_version_3_always_opens_and_resumes(here):
    """Nor these. The checkpoint is from mid-epoch, and names its three texts without a folder."""
    for path in FIXTURES.glob("v3-*"):
        shutil.copy(path, here)
    model = nnlm.load("v3-nce.h5")
    expected = json.loads((FIXTURES / "v3-predictions.json").read_text())
    assert dict(nnlm.predict(model, "the", 5)) == pytest.approx(expected, abs=1e-12)
    assert model.knows_sentences and model.plugins["output_layer"].options["tied"]
    resumed = nnlm.train(resume="v3-nce-checkpoint.h5")
    assert worst_difference(resumed, model) < 1e-9
    test_ce = pytest.approx(1.9551354656247064)
    assert resumed.history.test_ce == test_ce and nnlm.evaluate(model)["test"]["all"].ce == test_ce
    text = Path("v3-test.txt").read_text()
    assert np.log(nnlm.score(model, text, charge_unknown=False).perplexity) == test_ce
    zork, unknown = nnlm.score(model, ["the zork", "the <unk>"])
    count = model.vocabulary.counts[model.vocab.index("<unk>")]
    assert unknown.log_prob - zork.log_prob == pytest.approx(np.log(count)) and count > 1


def test_a_version_3_checkpoint_reads_its_text_as_it_did(here):
    """To it, <s> is a word, @-@ is three, and the lines of a book are sentences."""
    for path in FIXTURES.glob("v3-marked*"):
        shutil.copy(path, here)
    nnlm.train(resume="v3-marked-checkpoint.h5", epochs=2).save("resumed.h5")
    model, test_ce = nnlm.load("resumed.h5"), pytest.approx(3.2150548416522073)
    assert model.history.test_ce == test_ce and nnlm.evaluate(model)["test"]["all"].ce == test_ce
    assert nnlm.score(model, "<s> @-@")[0].read_as == ["<s>", "@", "-", "@", "</s>"]
    assert nnlm.train(init=model, batchsize=20).history.held_out


def test_format_version_4_always_opens_and_resumes(here):
    """It has bags, and its text is a book. The checkpoint is from mid-epoch."""
    for name in ("v3-marked.txt", "v4-bags-checkpoint.h5"):
        shutil.copy(FIXTURES / name, here)
    model = nnlm.load(FIXTURES / "v4-bags.h5")
    assert nnlm.predict(model, "the", 1) == [("000", pytest.approx(0.08235205768939857))]
    assert nnlm.evaluate(model)["test"]["all"].ce == pytest.approx(2.7622512526050778)
    assert worst_difference(nnlm.train(resume="v4-bags-checkpoint.h5"), model) < 1e-9


@pytest.mark.parametrize("version", [4, 5])
def test_a_checkpoint_reads_notices_emoji_and_markup_as_it_did(version, here):
    """Never regenerate these. Format 4 left out the long story, and held out the text's end."""
    for name in ("v4-book.html", f"v{version}-book-checkpoint.h5"):
        shutil.copy(FIXTURES / name, here)
    model = nnlm.train("v4-book.html", resume=f"v{version}-book-checkpoint.h5", epochs=2)
    assert model.history.test_ce == pytest.approx(
        {4: 2.8363338211857996, 5: 2.688728872580051}[version]
    )
    assert ("ottoline" in model.vocab) == ("<p>" not in model.vocab) == (version == 5)
    assert len(model.tokenise("👍🏽")) == {4: 2, 5: 1}[version]
    assert nnlm.train("v4-book.html", init=model, batchsize=20).history.held_out


def test_everything_survives_saving(sample_model, sample_model_file):
    loaded = nnlm.load(sample_model_file)
    assert worst_difference(loaded, sample_model) == 0
    for name in ("vocab", "plugins", "settings", "data", "history", "network"):
        assert getattr(loaded, name) == getattr(sample_model, name)
    assert np.array_equal(loaded.vocabulary.counts, sample_model.vocabulary.counts)


def test_a_newer_format_says_to_upgrade(cli, sample_model):
    sample_model.save("new.h5")
    with h5py.File("new.h5", "r+") as file:
        file.attrs["nnlm_format_version"] = FORMAT_VERSION + 1
    assert "Upgrade nnlm" in cli.refuses("nearest", "new.h5", "day")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda a: a.header["plugins"]["output_layer"].update(name="this", package="this"),
            "package this",
        ),
        (
            lambda a: a.header["plugins"]["arch"].update(name="this:s", package=None),
            "with --plugin FILE",
        ),
        (lambda a: a.header["plugins"]["arch"].update(package="other"), "package other"),
        (
            lambda a: a.header["plugins"]["arch"]["options"].update(activation="eval"),
            "must be one of",
        ),
        (lambda a: a.header.update(words=7), "damaged"),
        (lambda a: a.header["words"].__setitem__(1, "."), "repeats the word"),
        (lambda a: a.arrays.pop("arrays/hid_bias"), "'hid_bias' is missing"),
        (lambda a: a.arrays.update({"arrays/hid_bias": np.ones(3)}), "damaged"),
        (lambda a: a.arrays["arrays/hid_bias"].fill(np.nan), "NaN"),
    ],
)
def test_a_doctored_file_is_refused_and_imports_nothing(damage, cause, cli, sample_model_file):
    archive = read_archive(sample_model_file)
    damage(archive)
    write_archive("bad.h5", archive)
    line = cli.refuses("nearest", "bad.h5", "day")
    assert "bad.h5" in line and cause in line and "this" not in sys.modules


def test_cut_or_changed_bytes_never_give_other_weights(here):
    good = (FIXTURES / "v1-hs.h5").read_bytes()
    original, rng = nnlm.load(FIXTURES / "v1-hs.h5"), np.random.default_rng(0)
    for at in rng.integers(len(good), size=150):
        for content in (good[:at], good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :]):
            (here / "bad.h5").write_bytes(content)
            try:
                model = nnlm.load("bad.h5")
            except nnlm.NnlmError:
                continue
            assert worst_difference(model, original) == 0 and model.vocab == original.vocab


def test_a_model_file_holds_no_folder_names(tiny_file, here):
    nnlm.train(tiny_file, checkpoint="run.h5").save("model.h5")
    assert str(tiny_file.parent).encode() not in (here / "model.h5").read_bytes()
