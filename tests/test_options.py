# ruff: noqa: RUF009, UP007, UP045
import typing
from dataclasses import dataclass, make_dataclass
from fractions import Fraction
from typing import Annotated, Optional, Union

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlm import NnlmError, Settings, option
from nnlm.options import checked, configured, one_of, option_kind

Size = int


@pytest.mark.parametrize(
    "hint",
    [
        *(int, int | None, None | int, Optional[int], Union[None, int], Annotated[int, "rows"]),
        *("int", "int | None", "Optional[int]", "typing.Optional[Size]", "'int'", Optional["int"]),
    ],
)
def test_every_spelling_of_a_type_is_converted_and_checked(hint):
    @dataclass
    class Layer:
        size: hint = option(1, "", at_least=1)

    assert option_kind(Layer, "size") == option_kind(Layer(), "size") == "int"
    assert configured(Layer, {"size": "42"}).size == 42
    with pytest.raises(NnlmError, match="whole number, at least 1"):
        configured(Layer, {"size": "0"})


def test_a_notebooks_class_may_have_annotations_that_cannot_be_resolved():
    cell = """
from __future__ import annotations
from dataclasses import dataclass
from typing import Optional

def make():
    class Local: ...

    @dataclass
    class Layer:
        helper: Local | None = None
        rate: Optional[float] = 0.5
        tied: bool = False

    return Layer
"""
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    factory = namespace["make"]()
    layer = configured(factory, {"helper": "as is", "rate": "2", "tied": "yes"})
    assert (layer.helper, layer.rate, layer.tied) == ("as is", 2.0, True)
    assert option_kind(factory, "helper") is None
    assert configured(factory, {"rate": None}).rate is None


def test_an_inherited_annotation_is_read_where_it_was_written():
    @dataclass
    class Base:
        size: "Size" = 1

    child = make_dataclass("Child", [("names", typing.Sequence[str], ())], bases=(Base,))
    child.__module__ = "math"
    assert (option_kind(child, "size"), option_kind(child, "names")) == ("int", None)


def test_the_seed_is_a_number_and_epochs_cannot_be_none():
    assert configured(Settings, {"seed": "42"}).seed == 42
    with pytest.raises(NnlmError, match="epochs must be"):
        configured(Settings, {"epochs": None})


def test_a_choice_is_matched_in_any_case_and_keeps_its_spelling():
    factory = make_dataclass("Layer", [("norm", str, option("L2", "", choices=("L1", "L2")))])
    assert [configured(factory, {"norm": norm}).norm for norm in ("l1", "L1")] == ["L1", "L1"]
    assert [one_of("unit", unit, ("mW", "MW")) for unit in ("mW", "MW")] == ["mW", "MW"]
    with pytest.raises(NnlmError, match="one of mW, MW"):
        one_of("unit", "mw", ("mW", "MW"))


@given(st.integers(2**53, 2**63 - 1))
def test_a_large_whole_number_keeps_every_digit(n):
    for value in (n, np.int64(n), Fraction(n), str(n), f" {n:_} ", f"{n}.0", f"{n}0e-1"):
        assert checked("n", value, "int") == n
    with pytest.raises(NnlmError):
        checked("n", f"{n}.5", "int")


@pytest.mark.parametrize("value", ["nan", "inf", "1e999999999", "1e-999999999", "", 1.5, True])
def test_what_is_not_a_whole_number_is_refused(value):
    with pytest.raises(NnlmError, match="whole number"):
        checked("n", value, "int")
