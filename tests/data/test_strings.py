"""Text as people hold it in Python."""

import numpy as np
import pandas as pd
import pytest

import nnlm

WORDS = ["The", "cat,", "sat.", "a", "Dog"]
LINES = [" ".join(words) for words in np.random.default_rng(0).choice(WORDS, (60, 7))]
HOLDERS = {
    "list": list,
    "generator": iter,
    "array": np.array,
    "column with gaps": lambda lines: pd.Series([None, *lines, np.nan]),
    "column of strings": lambda lines: pd.Series([*lines, pd.NA], dtype="string"),
    "with line ends": lambda lines: [line.replace(" ", "\n", 1) + "\r\n" for line in lines],
}


@pytest.mark.parametrize("next_word", [True, False])
@pytest.mark.parametrize("holder", HOLDERS)
def test_strings_read_as_a_file_of_those_lines(holder, next_word, here):
    (here / "t.txt").write_text("\n".join(LINES))
    held = nnlm.load_dataset(HOLDERS[holder](LINES), next_word=next_word)
    assert held.fingerprint == nnlm.load_dataset("t.txt", next_word=next_word).fingerprint


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (["the", "cat", "sat"] * 9, r"pass \[words\]"),
        (["a.txt", "b.txt"], "Path objects"),
        (pd.DataFrame({"my text": LINES}), "one column"),
        ([*LINES, 7], "got the int 7"),
        (["我们今天去公园散步 他们在图书馆看书"] * 9, "without spaces"),
    ],
)
def test_what_is_no_list_of_lines_gets_advice(data, advice):
    with pytest.raises(nnlm.NnlmError, match=advice):
        nnlm.train(data)


def test_a_model_of_strings_is_saved_resumed_and_evaluated(here):
    options = {"preset": "course", "batchsize": 10, "seed": 1}
    nnlm.train(iter(LINES), checkpoint="c.h5", **options)
    model = nnlm.train(LINES, resume="c.h5", epochs=2)
    assert nnlm.evaluate(model, LINES)["test"]["all"].ce == pytest.approx(model.history.test_ce)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"preset": "course"}, ["the", "zork", ",", "sat", "."]),
        ({"arch": "cbow", "trainer": "adam", "sample": 0}, ["the", "zork", "sat"]),
        ({"preset": "course", "tokeniser": "none"}, ["The", "zork,", "sat."]),
    ],
)
def test_a_model_tokenises_as_it_read(options, words, here):
    nnlm.train(LINES, epochs=1, **options).save("m.h5")
    assert nnlm.load("m.h5").tokenise("The zork,\nsat.") == words
