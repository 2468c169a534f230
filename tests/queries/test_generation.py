from collections import Counter

import numpy as np
import pytest
from scipy import stats

import nnlm


@pytest.mark.parametrize(("temperature", "k"), [(1, None), (0.5, None), (2, 4)])
def test_words_are_drawn_by_their_probability(temperature, k, sample_model):
    options = {"rule": "sample", "temperature": temperature, "max_words": 4}
    drawn = Counter(
        nnlm.generate(sample_model, "the queen wrote", k, seed=seed, **options).words[3]
        for seed in range(2000)
    )
    words, p = zip(
        *nnlm.predict(sample_model, "the queen wrote", k or len(sample_model.vocab)), strict=True
    )
    expected = 2000 * np.power(p, 1 / temperature) / np.power(p, 1 / temperature).sum()
    common = expected > 5
    counts = np.array([drawn[word] for word in words])
    assert counts.sum() == 2000 and common.sum() > 2
    assert stats.chi2.sf(((counts - expected) ** 2 / expected)[common].sum(), common.sum()) > 0.001


def test_a_sampled_text_is_one_sentence(sample_model, cli, sample_model_file):
    for seed in range(30):
        *rest, last = nnlm.generate(sample_model, "life in new", rule="sample", seed=seed).words
        assert last in ".?" and not {".", "?"} & set(rest)
    cold = nnlm.generate(sample_model, "life in new", rule="sample", temperature=1e-9, seed=1)
    assert cold.words == nnlm.generate(sample_model, "life in new", 1, min_words=0).words
    ask = ["generate", sample_model_file, "life in new", "--seed", 1, "--temperature", 1e-9]
    assert cli(*ask, "--rule", "sample").out.startswith(" ".join(cold.words))
    assert "rule `sample`" in cli.refuses(*ask)
