"""The sections of the quiz's report that question the model with the default settings."""

from collections.abc import Sequence

import numpy as np

from nnlm.experiments import questions
from nnlm.experiments.page import Page
from nnlm.experiments.quiz import Quiz
from nnlm.model.model import Model
from nnlm.plots.word_map import word_map
from nnlm.queries.neighbours import RULES, analogy, distance, nearest
from nnlm.queries.next_word import generate, predict

_NO_WORDS = "This vocabulary lacks the words that the quiz asks about."
_RARE = 0.01  # of the median word's count


def add_model_sections(page: Page, quiz: Quiz, model: Model) -> None:
    train = quiz.dataset.train
    n = quiz.dataset.ngram_size
    if n:  # they overlap, so they do not tell how often the text had a word
        tokens = train.ngrams(n)[:, :-1].ravel()
        unit = f"in the contexts of the training {n}-grams"
    else:
        tokens = train.tokens
        unit = "in the training text"
    tally = np.bincount(tokens, minlength=len(model.vocab))
    counts = dict(zip(model.vocab, tally.tolist(), strict=True))
    _neighbours(page, model, counts, unit)
    _distances(page, model, counts, unit)
    _predictions(page, model, quiz.options["seed"])
    _analogies(page, model)
    page.section("A map of the embeddings")
    page.paragraph(
        "A method called t-SNE puts the embeddings on a flat page so that neighbours stay "
        "together. Look for groups of words that can take each other's place in a sentence. The "
        "distances between groups mean little."
    )
    marked = [word for word in questions.NEIGHBOURS_OF if word in model.vectors]
    page.figure(word_map(model, marked), "t-SNE map of the embeddings")


def _neighbours(page: Page, model: Model, counts: dict[str, int], unit: str) -> None:
    known, left_out = _askable(model, questions.NEIGHBOURS_OF)
    near = {word: nearest(model, word, metric="euclidean") for [word] in known}
    found = [
        f"Nearest to “{word}”: {', '.join(f'“{other}”' for other, _ in ranked[:3])}."
        for word, ranked in near.items()
    ]
    page.section(
        "Nearest words", "Which words does the model treat as alike?", " ".join(found) or _NO_WORDS
    )
    page.paragraph(
        "From here on, the model is the one with the default settings. It describes each word by "
        "a list of numbers, the word's embedding. Distance is the straight-line (Euclidean) "
        f"distance between two embeddings. Count is how often a word occurs {unit}. {left_out}"
    )
    for word, ranked in near.items():
        rows = [[other, far, f"{counts[other]:,}"] for other, far in ranked]
        page.table(["word", "distance", "count"], rows, f"Nearest to “{word}”")


def _distances(page: Page, model: Model, counts: dict[str, int], unit: str) -> None:
    known, left_out = _askable(model, [" ".join(pair) for pair in questions.DISTANCES])
    median = float(np.median(list(counts.values())))
    rows, found = [], []
    for a, b in known:
        far = distance(model, a, b)
        seen = f"{counts[a]:,} and {counts[b]:,}"
        rank = 1 + sum(distance(model, a, w) < far for w in model.vocab if w not in (a, b))
        if rank > min(10, len(model.vocab) // 2):
            verdict = "are not close in this model"
        elif min(counts[a], counts[b]) < _RARE * median:
            verdict = "are close, but too rare for that to say anything of their meaning"
        else:
            verdict = "are close and not rare, so the model has learned to use them alike"
        found.append(f"“{a}” and “{b}” (seen {seen} times {unit}) {verdict}.")
        rows.append([f"{a}, {b}", far, rank, seen])
    page.section(
        "Alike, or merely rare?",
        "Why are the embeddings of these pairs of words close?",
        " ".join(found) or _NO_WORDS,
    )
    page.paragraph(
        "An embedding learns only when the model predicts from its word. Rare words therefore "
        "stay where they started, near zero and near each other. Here a pair is close if the "
        "second word is among the ten nearest to the first (rank 1 is the nearest). A word is rare "
        f"if its count is under {_RARE:.0%} of the median count, {median:,.0f}. {left_out}"
    )
    page.table(["words", "distance", "rank", "counts"], rows)


def _predictions(page: Page, model: Model, seed: int) -> None:
    title = "Predictions and generated text"
    question = "Which word does the model expect next?"
    if model.context_size != 3:
        page.section(title, question, "The quiz asks this only of a model that reads three words.")
        return
    known, left_out = _askable(model, questions.CONTEXTS)
    known += _askable(model, questions.SAMPLE_CONTEXTS)[0]
    likeliest = {" ".join(words): predict(model, words, 3) for words in known}
    found = [
        f"After “{context}” it expects “{word}” (probability {p:.3f})."
        for context, [(word, p), *_] in likeliest.items()
    ]
    page.section(title, question, " ".join(found) or _NO_WORDS)
    for context, ranked in likeliest.items():
        page.table(["next word", "probability"], ranked, context)
    page.paragraph(
        "The article makes text by adding one of the three likeliest words, again and again. It "
        "gives the three an equal chance, so even a good model often goes astray. These texts stop "
        f"at 40 words at most. {left_out}"
    )
    made = [generate(model, words, rule="article", seed=seed, max_words=40) for words in known]
    texts = [[" ".join(text.words)] for text in made]
    page.table(["generated text"], texts)


def _analogies(page: Page, model: Model) -> None:
    known, left_out = _askable(model, questions.ANALOGIES)
    rows = []
    right = dict.fromkeys(RULES, 0)
    for a, b, c, expected in known:
        row: list[object] = [f"{a} is to {b} as {c} is to …", expected]
        for rule in RULES:
            ranked = analogy(model, a, b, c, len(model.vocab) - 3, rule=rule, markers=True).answers
            words = [word for word, _ in ranked]
            row += [words[0], words.index(expected) + 1]
            right[rule] += words[0] == expected
        rows.append(row)
    found = [f"The {rule} rule gets {n} of {len(known)} right." for rule, n in right.items()]
    page.section(
        "Analogies",
        "Can the embeddings complete the article's analogies?",
        " ".join(found) if known else _NO_WORDS,
    )
    page.paragraph(
        "The distance rule is the article's: it picks a word that is as far from the third word as "
        "the second is from the first. The offset rule is the usual one: it computes second minus "
        "first plus third, and picks the word whose embedding points most nearly that way. Rank is "
        f"the expected word's place among a rule's choices, so 1 is right. {left_out}"
    )
    header = [text for rule in RULES for text in (f"{rule} rule", "rank")]
    page.table(["question", "expected", *header], rows)


def _askable(model: Model, asked: Sequence[str]) -> tuple[list[list[str]], str]:
    """The words of each question that the model can be asked, and a sentence about the others."""
    unknown = [line for line in asked if not set(line.split()) <= set(model.vocab)]
    sentence = f"Left out, for a word that this vocabulary lacks: “{'”, “'.join(unknown)}”."
    return [line.split() for line in asked if line not in unknown], sentence if unknown else ""
