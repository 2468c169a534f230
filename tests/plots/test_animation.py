from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

import nnlm
from nnlm import plots
from nnlm.plots.animation import GLIDE_MS


def played(figures):
    """The GIF's images and durations, as Pillow reads them."""
    plots.save(figures, "a.gif")
    with Image.open("a.gif") as gif:
        assert gif.info["loop"] == 0
        return [
            (np.asarray(image.convert("RGB"), np.int16), image.info["duration"])
            for image in ImageSequence.Iterator(gif)
        ]


def bars(figure):
    axes = figure.axes[0]
    words = [label.get_text() for label in axes.get_yticklabels()]
    return dict(zip(words, axes.patches, strict=True))


@pytest.fixture(scope="module")
def maps(sample_model):
    return plots.word_map_animation(sample_model, ["day"], top=30)


@pytest.fixture(scope="module")
def neighbours(sample_model):
    return plots.neighbours_animation(sample_model, "day", 5)


@pytest.mark.parametrize("kind", ["maps", "neighbours"])
def test_the_gif_rests_on_each_epochs_own_figure(kind, request, here):
    figures = request.getfixturevalue(kind)
    assert isinstance(figures, list) and all(isinstance(figure, Figure) for figure in figures)
    stills = []
    for figure in figures[:2]:
        plots.save(figure, "f.png")
        with Image.open("f.png") as still:
            stills.append(np.asarray(still.convert("RGB")))
    for _ in range(2):  # gliding leaves the figures as they were
        rests = [image for image, duration in played(figures[:2]) if duration > GLIDE_MS]
        assert np.abs(np.subtract(rests, stills)).max() < 24


def test_a_word_glides_straight_to_its_next_place(maps, here):
    red = [np.argwhere(image[..., 0] - image[..., 1] > 80) for image, _ in played(maps[:2])]
    path = np.array([(pixels.min(axis=0) + pixels.max(axis=0)) / 2 for pixels in red])
    steps, whole = np.hypot(*np.diff(path, axis=0).T), np.hypot(*(path[-1] - path[0]))
    assert whole > 50 and steps.max() < whole / 5 and steps.sum() < 1.1 * whole


def test_bars_slide_and_grow_with_no_numbers_between_epochs(neighbours):
    before, after = neighbours[2:]

    def halfway(figure):
        assert not figure.axes[0].texts and "between epochs 2 and 3" in figure.axes[0].get_title()
        return {word: (bar.get_y(), bar.get_width()) for word, bar in bars(figure).items()}

    [middle] = before.glide(after, [0.5], halfway)
    staying = bars(before).keys() & bars(after).keys()
    assert staying
    for word in staying:
        ends = [(bars(f)[word].get_y(), bars(f)[word].get_width()) for f in (before, after)]
        assert middle[word] == pytest.approx(np.mean(ends, axis=0))


def test_a_neighbour_keeps_a_colour_of_its_own(neighbours):
    colours = {}
    for figure in neighbours:
        shown = {word: bar.get_facecolor() for word, bar in bars(figure).items()}
        assert len(set(shown.values())) == 5
        assert all(colours.setdefault(word, colour) == colour for word, colour in shown.items())
    assert len(colours) < 20


def test_bars_are_true_and_depend_on_no_later_epoch(neighbours, sample_model, here):
    last = [(word, bar.get_width()) for word, bar in bars(neighbours[-1]).items()]
    assert dict(last) == pytest.approx(dict(nnlm.nearest(sample_model, "day", 5)), rel=1e-5)
    stopped = replace(sample_model, snapshots={0: sample_model.snapshots[0]})
    [(alone, _)] = played(plots.neighbours_animation(stopped, "day", 5))
    assert np.array_equal(alone, played(neighbours[:1])[0][0])


def test_any_list_of_figures_is_saved_without_gliding(maps, neighbours, here):
    images = played([Figure((2, 1)), neighbours[0], maps[0]])
    assert [image.shape[1::-1] for image, _ in images] == [tuple(maps[0].bbox.size // 1)] * 3
    with pytest.raises(nnlm.NnlmError, match="empty"):
        plots.save([], "none.gif")
