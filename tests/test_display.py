import subprocess
import sys
from xml.etree import ElementTree

import numpy as np

import nnlm
from nnlm.experiments import run_sweep

WORDS = ["<script>", "$a$", "a&b", "\\(x\\)", "plain"]


def cells(shown):
    page = ElementTree.fromstring(f"<div>{shown._repr_html_()}</div>")
    assert {element.tag for element in page.iter()} <= {
        *["div", "p", "b", "table", "thead", "tbody", "tr", "th", "td", "span"]
    }
    return ["".join(cell.itertext()) for cell in page.iter("td")]


def test_results_are_small_tables_with_words_as_typed(here):
    others = np.random.default_rng(0).permuted([WORDS * 6] * 20, axis=1).tolist()
    data = nnlm.load_dataset([WORDS] * 100 + others[4:], valid=others[:2], test=others[2:4])
    model = nnlm.train(data, epochs=30, numhid2=2)
    for shown in (model, data):
        assert any(" ".join(WORDS) in cell for cell in cells(shown))
        assert "$a$" not in shown._repr_html_()  # which a notebook would draw as a formula
    assert f"{model.history.valid_ce:.3f}" in cells(model)
    assert cells(model.history)[-2:] == [
        f"{v:.3f}" for v in (model.history.train_loss, model.history.valid_ce)
    ]
    assert len(repr(model.history).splitlines()) < 25 and len(repr(data)) < 100
    scores = nnlm.evaluate(model, data)
    assert f"{scores['test']['all'].ce:.3f}" in cells(scores)
    done = run_sweep(data, {"learning_rate": [0.0001]}, folder=None, jobs=1)
    assert cells(done)[:3] == ["0.0001", "1", f"{done.ranking()[0].valid_ce:.3f}"]


def test_progress_shows_a_bar_only_when_asked(tiny, capsys):
    nnlm.train(tiny)
    assert capsys.readouterr() == ("", "")
    nnlm.train(tiny, progress=True)
    assert "100%|" in "".join(capsys.readouterr())


def test_plots_are_loaded_on_first_use():
    code = "import sys, nnlm; assert 'matplotlib' not in sys.modules; nnlm.plots.curves"
    subprocess.run([sys.executable, "-c", code], check=True)
