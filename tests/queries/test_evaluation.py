import math

import numpy as np
import pytest

import nnlm
from tests.support import peer


def test_scores_equal_predicting_one_case_at_a_time(tiny):
    model = nnlm.train(tiny, seed=1, epochs=3)
    words, seen = np.array(tiny.vocabulary.words), {tuple(g[:3]) for g in tiny.train.ngrams(4)}
    cases = {"all": [], "seen": [], "unseen": []}
    for gram in tiny.test.ngrams(4):
        ranked = dict(nnlm.predict(model, list(words[gram[:3]]), len(words)))
        case = (-math.log(ranked[words[gram[3]]]), list(ranked).index(words[gram[3]]))
        for group in ("all", "seen" if tuple(gram[:3]) in seen else "unseen"):
            cases[group].append(case)
    for group, score in nnlm.evaluate(model, tiny)["test"].items():
        losses, ranks = np.transpose(cases.pop(group))
        assert score.cases == len(losses) and score.ce == pytest.approx(losses.mean())
        assert score.perplexity == pytest.approx(math.exp(losses.mean()))
        assert score.top_k == {k: (ranks < k).mean() for k in (1, 5, 10)}
    assert not cases


def test_vector_scores_equal_gensims(cli):
    datapath = peer("gensim.test.utils").datapath
    files = [datapath(name) for name in ("questions-words.txt", "wordsim353.tsv", "simlex999.txt")]
    # Mixed case, and vectors that get some questions right and some wrong.
    words, rng = {}, np.random.default_rng(0)
    with open(files[0]) as questions:
        for a, b, *_ in (line.split() for line in questions if line[0] != ":"):
            words.setdefault(a, rng.normal(size=20))
            words.setdefault(b, words[a] + 0.5 + 0.6 * rng.normal(size=20))
    for file in files[1:]:
        with open(file) as pairs:
            words = {w: rng.normal(size=20) for line in pairs for w in line.split()[:2]} | words
    words |= {word.upper(): vector + 0.1 for word, vector in list(words.items())[::7]}
    theirs = peer("gensim.models").KeyedVectors(20)
    theirs.add_vectors(list(words), list(words.values()))
    theirs.save_word2vec_format("v.bin", binary=True)

    model = nnlm.load("v.bin")
    for top in (len(words) - 400, 300_000):
        accuracy, _ = theirs.evaluate_word_analogies(files[0], restrict_vocab=top)
        assert (
            0.05 < accuracy < 0.95
            and nnlm.evaluate_analogies(model, files[0], top).accuracy == accuracy
        )
    out = cli(
        "evaluate", "v.bin", "--analogies", files[0], "--pairs", files[1], "--pairs", files[2]
    ).out
    assert f"accuracy {accuracy:.4f}" in out
    for file in files[1:]:
        pearson, spearman, _ = theirs.evaluate_word_pairs(file)
        assert nnlm.evaluate_pairs(model, file)[:2] == pytest.approx(
            (spearman[0], pearson[0]), abs=1e-5
        )
        assert f"Spearman {spearman[0]:.4f}" in out
