import inspect
import itertools
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness

import nnlm
from nnlm import plots
from nnlm.cli.plot import plot
from nnlm.data.vocabulary import Vocabulary
from nnlm.model.history import History
from nnlm.plots.animation import snapshot_models
from nnlm.plots.curves import curves_in_panels

ODD_WORDS = ["$a_b$", "$", "_x", "<b>", "=1+1", "\\frac"]


def labels(figure):
    return {text.get_text(): text for text in figure.axes[0].texts}


def positions(figure):
    return np.array([text.get_position() for text in labels(figure).values()]) / figure.bbox.size


def test_250_labels_cover_neither_each_other_nor_the_edge():
    rng = np.random.default_rng(0)
    clumps = rng.normal(size=(5, 8))[rng.integers(5, size=900)] + 0.02 * rng.normal(size=(900, 8))
    model = nnlm.Model(
        Vocabulary([f"word{i}" for i in range(900)], np.arange(900)), {nnlm.EMBEDDINGS: clumps}
    )
    figure = plots.word_map(model, ["word3"])
    shown = labels(figure)
    assert set(shown) == {"word3", *(f"word{i}" for i in range(650, 900))}
    assert shown["word3"].get_color() != shown["word899"].get_color()
    boxes = [text.get_window_extent() for text in shown.values()]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.fixture(scope="module")
def frames(sample_model):
    return [positions(frame) for frame in plots.word_map_animation(sample_model)]


def neighbours_kept(model, layout):
    """scikit-learn's score of a map: 1 if its neighbours are the true ones, 0.5 by chance."""
    order = np.argsort(-model.vocabulary.counts, kind="stable")
    return trustworthiness(model.arrays[nnlm.EMBEDDINGS][order], layout, n_neighbors=10)


def test_the_untrained_frame_shows_no_learned_clusters(frames):
    assert len(frames) == 4
    assert abs(spearmanr(pdist(frames[0]), pdist(frames[-1])).statistic) < 0.1


def test_a_frame_is_seeded_and_depends_on_no_later_epoch(frames, sample_model):
    early = {epoch: sample_model.snapshots[epoch] for epoch in (0, 1)}
    stopped = replace(sample_model, snapshots=early)
    assert np.array_equal([positions(f) for f in plots.word_map_animation(stopped)], frames[:2])


def test_later_frames_are_as_true_as_still_maps_and_steadier(frames, sample_model):
    snapshots = snapshot_models(sample_model).items()
    models = {epoch: replace(sample_model, arrays=then.arrays) for epoch, then in snapshots}
    stills = {epoch: positions(plots.word_map(models[epoch])) for epoch in (1, 2, 3)}
    for epoch, still in stills.items():
        model = models[epoch]
        assert neighbours_kept(model, frames[epoch]) > neighbours_kept(model, still) - 0.02 > 0.85
    steady, jumpy = (np.median(np.hypot(*(maps[3] - maps[2]).T)) for maps in (frames, stills))
    assert steady < min(0.12, jumpy / 2)


def test_words_that_start_on_one_spot_move_apart(sample_model):
    last = sample_model.snapshots[3]
    model = replace(sample_model, snapshots={0: 0 * last, 1: last})
    assert neighbours_kept(model, positions(plots.word_map_animation(model)[1])) > 0.9


def test_curves_and_bars_show_the_models_numbers(sample_model):
    training, validation = plots.curves(sample_model).axes[0].lines
    assert list(training.get_ydata()) == [point.value for point in sample_model.history.training]
    assert validation.get_ydata()[-1] == sample_model.history.valid_ce
    bars = plots.next_word_bars(sample_model, "the queen wrote", 4).axes[0].patches
    assert [bar.get_width() for bar in bars] == [
        p for _, p in nnlm.predict(sample_model, "the queen wrote", 4)
    ]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([{"numhid1": 4, "seed": 1}, {"numhid1": 6, "seed": 2}], ["numhid1 4", "numhid1 6"]),
        ([{"seed": 1}, {"seed": 2}], ["seed 1", "seed 2"]),
        ([{}, {"output_layer": "ns"}], ["output_layer softmax", "output_layer ns"]),
        ([{}, {}], ["model 1", "model 2"]),
        (
            [{}, {}, {"momentum": 0.5}],
            ["model 1 (momentum 0.9)", "model 2 (momentum 0.9)", "model 3 (momentum 0.5)"],
        ),
    ],
)
def test_a_list_of_models_is_labelled_by_what_differs(runs, expected, tiny):
    models = [nnlm.train(tiny, **{"seed": 1} | run) for run in runs]
    figure = plots.curves(models)
    shown = [text.get_text() for text in figure.legends[0].texts]
    assert shown[: len(runs)] == expected and "validation CE" in shown
    ends = [line.get_ydata()[-1] for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert ends == [model.history.valid_ce for model in models]


def test_a_legend_stays_on_the_picture_and_off_the_curves(tiny):
    models = [nnlm.train(tiny, preset=name, numhid2=4, epochs=1) for name in ("course", "text")]
    for named in (models, {"a long name " * 30: models[0]}, dict.fromkeys(range(40), models[0])):
        (figure := plots.curves(named)).canvas.draw()
        box = figure.legends[0].get_window_extent()
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        assert not any(box.overlaps(axes.get_tightbbox()) for axes in figure.axes)


def test_a_loss_that_is_no_cross_entropy_has_its_own_panel(tiny):
    usual, ns = (nnlm.train(tiny, output_layer=layer) for layer in ("softmax", "ns"))
    entropies, losses = plots.curves([usual, ns]).axes
    assert len(entropies.lines) == 3 and "not a CE" in losses.get_ylabel()
    assert [line.get_ydata()[-1] for line in losses.lines] == [ns.history.training[-1].value]


def test_the_untrained_start_is_drawn_if_it_is_given(sample_model):
    _, validation = curves_in_panels({"a": sample_model}, 3, start=4.673).axes[0].lines
    assert tuple(validation.get_xydata()[0]) == (0, 4.673)


@pytest.mark.parametrize("wrong", [[], {}, "model.h5", None, {"a": 1}])
def test_curves_of_no_models_are_refused(wrong):
    with pytest.raises(nnlm.NnlmError, match="needs a model"):
        plots.curves(wrong)


def test_a_run_on_another_scale_gets_its_own_panel(sample_model):
    def scaled(factor):
        points = [p._replace(value=factor * p.value) for p in sample_model.history.training]
        return replace(sample_model, history=History(training=points))

    figure = curves_in_panels({"a": scaled(1), "huge": scaled(30), "b": scaled(1.1)}, 3, None)
    colours = [[line.get_color() for line in axes.lines] for axes in figure.axes]
    assert colours == [["C0", "C2"], ["C1"]]


@pytest.mark.parametrize(
    "args",
    [["curves"], ["map", "--top", 5], ["neighbours", "day", "-k", 1], ["next", "life in new"]],
)
def test_help_offers_just_the_formats_that_work(args, cli, here, sample_model_file):
    text = next(option.help for option in plot.commands[args[0]].params if option.name == "out")
    offered = re.findall(r" \.(\w+)", text)
    assert "gif" in offered
    for ending in ("png", "svg", "gif"):
        run = cli if ending in offered else cli.refuses
        run("plot", args[0], sample_model_file, *args[1:], "-o", f"x.{ending}")
        assert (here / f"x.{ending}").exists() == (ending in offered)


@pytest.mark.parametrize("name", plots.__all__)
def test_every_argument_is_explained(name):
    function = getattr(plots, name)
    assert all(f" {arg}: " in function.__doc__ for arg in inspect.signature(function).parameters)


def test_words_are_drawn_and_written_as_typed(cli, here):
    model = nnlm.train([ODD_WORDS] * 100, seed=1, snapshots=True)
    figures = [
        plots.word_map(model),
        plots.next_word_bars(model, ODD_WORDS[:3]),
        plots.neighbours_animation(model, "$a_b$")[0],
        plots.curves(dict.fromkeys(ODD_WORDS, model)),
    ]
    for figure in figures:
        plots.save(figure, "f.svg")
        drawn = " ".join(text.text for text in ElementTree.parse("f.svg").iterfind(".//{*}text"))
        assert all(word in drawn for word in ODD_WORDS)
    model.save("m.h5")
    cli("nearest", "m.h5", "$", "--csv", "near.csv")
    assert "\n'=1+1," in (here / "near.csv").read_text()


@pytest.mark.parametrize(
    ("args", "name", "frames"),
    [
        (["curves"], "curves.png", 1),
        (["map", "--animate", "--top", 20], "map.gif", 34),
        (["neighbours", "day"], "neighbours.gif", 34),
        (["next", "life in new"], "next.png", 1),
    ],
)
def test_the_commands_write_pictures(args, name, frames, cli, sample_model_file):
    cli("plot", args[0], sample_model_file, *args[1:])
    with Image.open(name) as image:
        assert image.n_frames == frames


def test_what_cannot_be_drawn_is_refused(cli, here, sample_model):
    sample_model.save("m.mat")
    assert "--snapshots" in cli.refuses("plot", "map", "m.mat", "--animate")
    assert "no training history" in cli.refuses("plot", "curves", "m.mat")
    assert ".gif" in cli.refuses("plot", "neighbours", "m.mat", "day", "-o", "x.png")
    assert [path.name for path in here.iterdir()] == ["m.mat"]


def test_a_map_of_chosen_words(sample_model, sample_model_file, cli, here):
    with pytest.warns(UserWarning, match="lacks 1 of the 4 words: zork"):
        figure = nnlm.plots.word_map(sample_model, "dog", words=["King", "queen", "zork", "day"])
    assert [label.get_text() for label in figure.labels] == ["dog", "king", "queen", "day"]
    (here / "list.csv").write_text('\ufeff"king";queen\r\n\r\nday,dog\n', "utf-8")
    cli(
        "plot", "map", sample_model_file, "--words-from", "list.csv", "--words", "he", "-o", "m.svg"
    )
    assert "t-SNE of 5 of" in (here / "m.svg").read_text("utf-8")
    assert "three words" in cli.refuses("plot", "map", sample_model_file, "--words", "king dog")
