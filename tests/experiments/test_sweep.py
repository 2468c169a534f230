import csv
import re
import statistics
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import nnlm
from nnlm.experiments import run_sweep
from nnlm.model.scoring import Split
from nnlm.training import run
from tests.support import worst_difference


def test_the_table_is_ranked_and_the_csv_has_each_run(cli, here, tiny_file):
    grid = ["--grid", "learning-rate=0.0001,1e200,0.1", "--grid", "seed=1,2"]
    out = cli("sweep", "--data", tiny_file, *grid, "--activation", "relu").out
    values = [
        nnlm.train(tiny_file, seed=seed, activation="relu").history.valid_ce for seed in (1, 2)
    ]
    title, _, best, worse, diverged, winner, _, reason, _ = map(str.split, out.splitlines())
    assert title[-3:] == ["lower", "is", "better:"] and "diverged:" in reason
    assert best[:4] == [
        "0.1",
        "2",
        f"{statistics.mean(values):.3f}",
        f"{statistics.stdev(values):.3f}",
    ]
    assert winner == ["Best:", "learning-rate", "0.1."]
    assert worse[0] == "0.0001" and "failed" in diverged
    rows = list(csv.DictReader((here / "sweep.csv").read_text().splitlines()))
    assert [float(row["valid_ce"]) for row in rows[4:]] == values and "diverged" in rows[2]["error"]


def test_finished_runs_survive_an_interruption(here, tiny):
    def interrupt(options, result):
        raise KeyboardInterrupt

    grid = {"output_layer": ["softmax", "hs", "ns"]}
    with pytest.raises(KeyboardInterrupt):
        run_sweep(tiny, grid, jobs=1, progress=interrupt)
    results = run_sweep(tiny, grid, jobs=1).results
    assert [result.reused for result in results] == [True, False, False]
    assert worst_difference(results[0].model, nnlm.train(tiny, seed=42)) == 0


def test_a_run_is_reused_only_for_the_same_data_and_settings(here, tiny):
    def reused(data=tiny, **options):
        return run_sweep(data, {"numhid2": [4]}, jobs=1, **options).results[0].reused

    other = nnlm.Dataset(tiny.name, tiny.vocabulary, tiny.train, tiny.test, tiny.valid, 4)
    assert [reused(), reused(), reused(momentum=0.9)] == [False, True, True]
    assert not any([reused(other), reused(momentum=0.8), reused(epochs=2), reused(seed=1)])
    for path in (here / "nnlm-runs").iterdir():
        path.write_bytes(path.read_bytes()[:999])
    assert not reused()


def test_a_bad_grid_is_refused_before_any_run(cli, here, tiny_file):
    assert "numhid1 must be" in cli.refuses("sweep", "--data", tiny_file, "--grid", "numhid1=4,0")
    assert "NAME=VALUE" in cli.refuses("sweep", "--data", tiny_file, "--grid", "numhid1")
    assert "both" in cli.refuses("sweep", "--data", tiny_file, "--grid", "seed=1,2", "--seed", 3)
    assert list(here.iterdir()) == []


@pytest.mark.parametrize("axis", ["min_count=1,50", "cases=sentences,ngrams"])
def test_runs_on_other_cases_are_ranked_apart(axis, cli, here):
    (here / "c.txt").write_text("".join(f"a b c d w{i % 9} a b c\n" for i in range(300)))
    grid = ["--grid", axis, "--grid", "numhid2=2,3", "--jobs", 1, "--preset", "course"]
    first, *groups = cli("sweep", "--data", "c.txt", *grid).out.split("\n\n")
    assert "only within one" in first and len(groups) == 2
    for group in groups:
        _, _, best, worst, *_ = map(str.split, group.splitlines())
        assert best[0] == worst[0] and float(best[3]) <= float(worst[3])


def test_output_layers_are_compared(cli, here, tiny_file, sample_model_file):
    grid = ["--grid", "output_layer=softmax,hs,ns", "--grid", "ns.negatives=2,5", "--jobs", 1]
    out = cli(
        "sweep", "--data", tiny_file, "--init", sample_model_file, *grid, "--plot", "c.svg"
    ).out
    rows = list(csv.DictReader((here / "sweep.csv").read_text().splitlines()))
    assert [row["ns.negatives"] for row in rows] == ["", "", "2", "5"]
    for row in rows:
        model = nnlm.load(row["file"])
        size = sum(a.size for a in model.arrays.values() if a.dtype.kind == "f")
        assert (int(row["parameters"]), row["valid_ce"]) == (size, "")  # its start saw these cases
        assert float(row["CE (not held out)"]) == model.history.closing_ce
        assert row["file"] in out and f"{size:,}" in out and model.data["init"] == "sample.h5"
        assert 0 < model.history.validation_seconds[-1] <= float(row["seconds"])
    drawn = (here / "c.svg").read_text()
    assert all(f">{text}<" in drawn for text in ("output_layer ns, ns.negatives 2", "perplexity"))
    assert "belongs to ns" in cli.refuses("sweep", "--data", tiny_file, "--grid", "negatives=2")


def test_word2vec_is_ranked_by_pairs(cli, here):
    (here / "p.txt").write_text(
        "could should 9\nbread rice 8\nhe she 7\ncould rice 1\nhe bread 2\n"
    )
    grid = {"learning_rate": [1e-9, 0.05]}
    done = run_sweep("sample", grid, arch="cbow", pairs="p.txt", jobs=1)
    best, worst = done.ranking()
    assert best.options == {"learning_rate": 0.05} and best.score > worst.score
    assert best.score == nnlm.evaluate_pairs(nnlm.load(best.file), "p.txt").spearman
    sweep = ["sweep", "--data", "sample", "--arch", "cbow", "--grid", "seed=42", "--no-hold-out"]
    assert "Try --pairs" in cli(*sweep, "--jobs", 1, "--plot", "p.svg").out
    assert ">training loss<" in (here / "p.svg").read_text()
    assert "Spearman" in cli(*sweep, "--pairs", "p.txt").out


@pytest.fixture
def corpus(here):
    """A line keeps to one of two topics. Only `prose` keeps its full stop."""
    rng = np.random.default_rng(0)
    lines = [" ".join(rng.choice(list(("abcd", "wxyz")[i % 2]), 12)) + " ." for i in range(300)]
    (here / "c.txt").write_text("\n".join(lines))
    return "c.txt"


NINE = {"arch": ["ngram", "cbow", "skipgram"], "output_layer": ["softmax", "hs", "ns"]}


def test_every_objective_has_a_figure_and_each_architecture_a_table_and_a_panel(corpus):
    done = run_sweep(corpus, NINE, jobs=1, epochs=2, numhid1=8, sample=0)
    rows, (_, *tables) = done.ranking(), repr(done).split("\n\n")
    assert [row.options["arch"] for row in rows] == np.repeat(NINE["arch"], 3).tolist()
    for start in (0, 3, 6):
        figures = [row.valid_ce for row in rows[start : start + 3]]
        assert figures == sorted(figures) and "lower is better" in tables[start // 3]
    assert "trainer adam" in tables[0] and "trainer momentum" in tables[1]
    assert "could take it: trainer=sgd" in tables[1] and "could take it: tied=True" in tables[0]
    panels = done.plot().axes
    assert [axes.get_title("left").split()[1] for axes in panels] == NINE["arch"]
    assert "do not compare" in done.plot().get_suptitle()
    for axes, best, table in zip(panels, rows[::3], tables, strict=True):
        *curves, guessing = axes.lines
        assert [line.get_color() for line in curves] == ["C0", "C1", "C2"]
        winner = f"output_layer {best.options['output_layer']}"
        assert winner in axes.get_title("left").partition("Best:")[2].replace("\n", " ")
        assert winner in table.partition("Best:")[2].splitlines()[0]
        assert guessing.get_ydata()[0] == best.by_frequency
    # Eight words are equally common. A line's 12 are followed by a full stop and its end.
    entropy = -(12 / 14 * np.log(12 / 14 / 8) + 2 / 14 * np.log(1 / 14))
    guesses = [row.by_frequency for row in rows[::3]]
    assert guesses == pytest.approx([entropy, np.log(8), np.log(8)], abs=0.02)


def test_pairs_put_all_nine_in_one_table(corpus, here):
    (here / "p.txt").write_text("a b 9\nw x 8\nc d 7\na w 1\nb z 2\n. a 3\n")
    table = repr(run_sweep(corpus, NINE, jobs=1, epochs=1, numhid1=8, pairs="p.txt"))
    title, header, *rows = table.partition("\nBest:")[0].splitlines()
    assert "5 pairs" in title and "higher" in title and len(rows) == 9 and "trainer" in header


@pytest.mark.parametrize("layer", ["softmax", "hs", "ns"])
@pytest.mark.parametrize("arch", ["cbow", "skipgram"])
def test_word2vecs_figure_is_the_entropy_of_a_known_language(arch, layer, corpus):
    """Four words of the topic are equally likely; a model that ignores it would get log 8."""
    model = nnlm.train(corpus, arch=arch, output_layer=layer, hold_out=True, epochs=8, sample=0)
    assert model.history.valid_ce == pytest.approx(np.log(4), abs=0.12)
    assert model.vocabulary.counts.sum() == 3600 - 180


def test_word2vec_learns_all_its_text_unless_it_is_asked_to_validate(corpus, here):
    (here / "v.txt").write_text("a b a c d d\nw w x z y x\n")
    plain, given = (nnlm.train(corpus, arch="cbow", seed=1, valid=v) for v in (None, "v.txt"))
    assert plain.history.valid_ce is None and 0 < given.history.valid_ce < 3
    assert worst_difference(plain, given) == 0
    assert not nnlm.train(corpus, arch="cbow", valid=corpus, epochs=1).history.held_out
    held = nnlm.train(corpus, arch="cbow", hold_out=True, checkpoint="run.h5")
    assert nnlm.train(resume="run.h5").history.valid_ce == held.history.valid_ce


def test_a_run_that_learned_by_heart_shows_its_lowest_too(tiny):
    done = run_sweep(tiny, {"epochs": [40]}, jobs=1, trainer="adam", learning_rate=0.03)
    [row], curve = done.ranking(), done.results[0].model.history.validation
    assert row.lowest == min(point.value for point in curve) < row.score - 0.05
    assert "by heart" in repr(done) and f"{row.lowest:.3f}" in repr(done)


def test_progress_can_be_a_bar(tiny, capsys):
    run_sweep(tiny, {"numhid2": [2, 3]}, jobs=1, folder=None, progress=True)
    assert "2/2" in capsys.readouterr().err


def test_layers_are_validated_at_the_same_points_and_timed_without_that(monkeypatch):
    words = np.random.default_rng(0).integers(2500, size=(13_000, 10)).astype(str).tolist()
    clock, score = [0.0], Split.losses
    monkeypatch.setattr(run, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(
        Split, "losses", lambda *given: clock.insert(0, clock[0] + 1) or score(*given)
    )
    grid, sizes = {"output_layer": ["hs", "ns"]}, {"preset": "course", "numhid1": 2, "numhid2": 2}
    sizes["batchsize"] = 40  # so that it is not a short run
    done = run_sweep(words, grid, folder=None, jobs=1, **sizes)
    hs, ns = (result.model.history for result in done.results)
    assert [point.time for point in hs.validation] == [point.time for point in ns.validation] == [1]
    assert hs.seconds == 2 and [row.seconds for row in done.ranking()] == [0, 0]
    assert f"{np.exp(hs.valid_ce):.1f}" in repr(done).split()


class Ordinary:
    """Our softmax, as anyone would write it."""

    loss_is_cross_entropy = True
    independent_cases = True

    def initialise(self, spec):
        words = len(spec.words)
        return {"W": spec.draw(spec.hidden_size, words), "b": np.zeros(words)}

    def log_probs(self, arrays, hidden):
        return nnlm.log_softmax(hidden @ arrays["W"] + arrays["b"])

    def forward(self, arrays, hidden, targets, rng):
        log_p = self.log_probs(arrays, hidden)
        one_hot = np.eye(log_p.shape[1], dtype=log_p.dtype)[targets]
        d = np.exp(log_p) - one_hot
        gradients = {"W": hidden.T @ d, "b": d.sum(axis=0)}
        return -(log_p * one_hot).sum(), lambda: (d @ arrays["W"].T, gradients)


@dataclass(frozen=True)
class Advantaged(Ordinary, nnlm.Tieable, nnlm.FirstGuess):
    word_table = "W"
    word_axes = {"W": 1, "b": 0}  # noqa: RUF012

    def initialise(self, spec):
        return super().initialise(spec) | {"b": self.first_biases(spec)}


def layers_swept(corpus, layers, **options):
    small = {"jobs": 1, "epochs": 1, "numhid1": 8, "numhid2": 8}
    return run_sweep(corpus, {"output_layer": layers}, **small, **options)


@pytest.mark.parametrize("preset", [None, "text", "best"])
@pytest.mark.parametrize(("rival", "is_tied"), [(Ordinary, False), (Advantaged, True)])
def test_the_same_maths_gets_the_same_figure(rival, is_tied, preset, corpus):
    done = layers_swept(corpus, ["softmax", rival], preset=preset)
    ours, theirs = (result.model for result in done.results)
    assert ours.history.valid_ce == pytest.approx(theirs.history.valid_ce, abs=1e-5)
    assert ours.network.output_layer.tied == is_tied and "a tie of" in repr(done)
    assert ("Left off for all" in repr(done)) != is_tied


def test_what_still_differs_between_rows_has_a_column(corpus):
    done = layers_swept(corpus, ["softmax", "sampled", Ordinary], tied=True)
    _, header, *rows = (re.split("  +", line) for line in repr(done).splitlines()[:5])
    cells = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert [cells[layer]["tied"] for layer in ("softmax", "Ordinary")] == ["True", "-"]
    assert [cells[layer]["noise"] for layer in ("softmax", "sampled")] == ["-", "1024"]
    layers = [result.model.network.output_layer for result in done.results[:2]]
    assert [layer.first_guess for layer in layers] == ["uniform"] * 2


def test_the_table_says_which_runs_were_reused(here, tiny):
    assert "reused" not in repr(run_sweep(tiny, {"numhid2": [2]}, jobs=1))
    done = run_sweep(tiny, {"numhid2": [2, 3]}, jobs=1)
    assert {row.options["numhid2"]: row.reused for row in done.ranking()} == {2: 1, 3: 0}
    assert all(f">{cell}<" in done._repr_html_() for cell in ("reused", "yes", "no"))
