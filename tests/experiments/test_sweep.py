import csv
import statistics

import pytest

import nnlm
from nnlm.experiments import run_sweep
from tests.support import worst_difference


def test_the_table_is_ranked_and_the_csv_has_each_run(cli, here, tiny_file):
    grid = ["--grid", "learning-rate=0.0001,1e200,0.1", "--grid", "seed=1,2"]
    out = cli("sweep", "--data", tiny_file, *grid, "--activation", "relu").out
    values = [
        nnlm.train(tiny_file, seed=seed, activation="relu").history.valid_ce for seed in (1, 2)
    ]
    _, best, worse, diverged = map(str.split, out.splitlines())
    assert best == ["0.1", "2", f"{statistics.mean(values):.3f}", f"{statistics.stdev(values):.3f}"]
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
    grid = ["--grid", axis, "--grid", "numhid2=2,3", "--jobs", 1]
    first, *groups = cli("sweep", "--data", "c.txt", *grid).out.split("\n\n")
    assert "ranked apart" in first and len(groups) == 2
    for group in groups:
        _, _, best, worst = map(str.split, group.splitlines())
        assert best[0] == worst[0] and float(best[3]) <= float(worst[3])
