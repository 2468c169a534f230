"""The two sheets of exercises, as far as their names go. `checker.py` has how each is judged."""

from collections.abc import Collection
from typing import NamedTuple


class Sheet(NamedTuple):
    part: int
    blanks: tuple[str, ...]  # the functions that the student writes
    supplied: tuple[str, ...]  # the code around them
    suffix: str  # of its files' names, so that both parts fit in one folder

    @property
    def functions(self) -> tuple[str, ...]:
        return (*self.blanks, *self.supplied)


PART_ONE = Sheet(
    1,
    (
        "hidden_state",
        "softmax_inputs",
        "embed_to_hid_gradient",
        "hid_bias_gradient",
        "embedding_deriv",
    ),
    ("fprop", "backprop"),
    "",
)
# The student's plugins, by the kind and the name of ours that each replaces.
PLUGINS = {
    ("output_layer", "ns"): "MyNegativeSampling",
    ("output_layer", "hs"): "MyHierarchicalSoftmax",
    ("arch", "cbow"): "MyCBOW",
    ("arch", "skipgram"): "MySkipGram",
}
PART_TWO = Sheet(
    2,
    (
        "numerical_gradient",
        "noise_distribution",
        "negative_sampling",
        "huffman_tree",
        "path_loss",
        "context_vector",
        "context_backward",
        "skipgram_pairs",
    ),
    (*PLUGINS.values(), "case_by_case"),
    "2",
)
SHEETS = {sheet.part: sheet for sheet in (PART_ONE, PART_TWO)}
FUNCTIONS = tuple(name for sheet in SHEETS.values() for name in sheet.functions)


def blanks_among(names: Collection[str], sheet: Sheet) -> int:
    return sum(blank in names for blank in sheet.blanks)


def sheet_with(names: Collection[str], otherwise: Sheet = PART_ONE) -> Sheet:
    """The one of which these names have the most blanks."""
    return max([otherwise, *SHEETS.values()], key=lambda sheet: blanks_among(names, sheet))
