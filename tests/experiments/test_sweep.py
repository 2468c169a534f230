import csv
import statistics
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
    _, best, worse, diverged = map(str.split, out.splitlines())
    assert best[:4] == [
        "0.1",
        "2",
        f"{statistics.mean(values):.3f}",
        f"{statistics.stdev(values):.3f}",
    ]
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


@pytest.mark.parametrize("axis", ["min_count=1,50", "context=1,2"])
def test_runs_on_other_cases_are_ranked_apart(axis, cli, here):
    (here / "c.txt").write_text("".join(f"a b c d w{i % 9} a b c\n" for i in range(300)))
    grid = ["--grid", axis, "--grid", "numhid2=2,3", "--jobs", 1, "--preset", "course"]
    first, *groups = cli("sweep", "--data", "c.txt", *grid).out.split("\n\n")
    assert "ranked apart" in first and len(groups) == 2
    for group in groups:
        _, _, best, worst = map(str.split, group.splitlines())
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
    assert done.plot().axes[0].get_ylabel() == "training loss"
    sweep = ["sweep", "--data", "sample", "--arch", "cbow", "--grid", "seed=42", "--jobs", 1]
    assert (
        "only by --pairs" in cli(*sweep).err and "Spearman" in cli(*sweep, "--pairs", "p.txt").out
    )


def test_layers_are_validated_at_the_same_points_and_timed_without_that(monkeypatch):
    words = np.random.default_rng(0).integers(2500, size=(13_000, 10)).astype(str).tolist()
    clock, score = [0.0], Split.losses
    monkeypatch.setattr(run, "time", SimpleNamespace(perf_counter=lambda: clock[0]))
    monkeypatch.setattr(
        Split, "losses", lambda *given: clock.insert(0, clock[0] + 1) or score(*given)
    )
    grid, sizes = {"output_layer": ["hs", "ns"]}, {"arch": "ngram", "numhid1": 2, "numhid2": 2}
    done = run_sweep(words, grid, folder=None, jobs=1, **sizes)
    hs, ns = (result.model.history for result in done.results)
    assert [point.time for point in hs.validation] == [point.time for point in ns.validation] == [1]
    assert hs.seconds == 2 and [row.seconds for row in done.ranking()] == [0, 0]
    assert f"{np.exp(hs.valid_ce):.1f}" in repr(done).split()
