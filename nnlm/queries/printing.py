"""Answers as the course prints them, for `nnlm.course` and the command line alike."""

from collections.abc import Sequence

from nnlm.model.model import Model
from nnlm.queries.neighbours import Analogy, distance
from nnlm.queries.next_word import GeneratedText, Prediction


def prediction_text(ranked: Prediction) -> str:
    return "\n".join(f"{' '.join([*ranked.context, word])} Prob: {p:.5f}" for word, p in ranked)


def neighbours_text(neighbours: Sequence[tuple[str, float]]) -> str:
    return "\n".join(f"{word} {value:.2f}" for word, value in neighbours)


def analogy_text(model: Model, result: Analogy) -> str:
    a, b, c = result.words
    lines = []
    for d, value in result.answers:
        lines.append(f"{a}:{b}::{c}:{d}")
        if result.rule == "distance":
            wanted = distance(model, a, b)
            lines.append(f"dist_E('{a}', '{b}')={wanted:f}, dist_E('{c}', '{d}')={value:f}")
        else:
            lines.append(f"cos('{b}' - '{a}' + '{c}', '{d}')={value:f}")
    return "\n".join(lines)


def generated_text(text: GeneratedText, space: str = " ") -> str:
    return space.join(text.words) + "\n" + " ".join(f"{p:.5f}" for p in text.probabilities)
