# ruff: noqa: RUF009, UP007, UP045
import typing
from dataclasses import dataclass, make_dataclass
from fractions import Fraction
from typing import Annotated, Optional, Union

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnlm
from nnlm import NnlmError, Settings, option
from nnlm.api.registry import offered_by, registry
from nnlm.options import checked, configured, one_of, option_kind
from tests.checks.trial_plugins import Adaptive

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


def layer_with(hint, default=()):
    return make_dataclass("Layer", [("x", hint, default)], bases=(nnlm.Softmax,), frozen=True)


@given(st.lists(st.integers(-(2**62), 2**62)).map(tuple))
def test_every_spelling_of_a_tuple_gives_it_back(numbers):
    factory, listed = layer_with(tuple[int, ...]), list(numbers)
    for value in (listed, np.array(listed), str(numbers), str(listed), ",".join(map(str, numbers))):
        assert repr(configured(factory, {"x": value}).x) == repr(numbers)


@pytest.mark.parametrize(
    ("hint", "value", "expected"),
    [
        (tuple[float, ...], "1, 0.5", (1.0, 0.5)),
        ("tuple[str, ...] | None", "('a', 'b')", ("a", "b")),
        (tuple[int, int], [1, 2], (1, 2)),
        (tuple[int, ...], 5, (5,)),
        (tuple, "3,4", (3, 4)),
        (list[int], "3,4", [3, 4]),
        (typing.Sequence[int], [3], (3,)),
        (typing.Literal["L1", "L2"], "l2", "L2"),
        (typing.Any, {"a": 1}, {"a": 1}),
    ],
)
def test_other_supported_types(hint, value, expected):
    factory = registry().identify("output_layer", layer_with(hint, (1, 2))).factory
    assert repr(configured(factory, {"x": value}).x) == repr(expected)


def test_each_item_and_the_length_are_checked():
    for value in ("1,x", "1,,2", [0], [1.5], [[1]], {1: 2}):
        with pytest.raises(NnlmError, match="Each value of cutoffs must be a whole number, at"):
            configured(Adaptive, {"cutoffs": value})
    with pytest.raises(NnlmError, match="x must have 2 values"):
        configured(layer_with(tuple[int, int]), {"x": "1,2,3"})


def offering(factory):
    module = type(typing)("offer")
    module.nnlm_output_layers = nnlm.hookimpl(lambda: {"offered": factory})
    return offered_by(module, "package")


@pytest.mark.parametrize("hint", [dict[str, int], np.ndarray, int | str, tuple[int, str], tuple])
def test_an_unsupported_type_is_refused_on_loading(hint):
    with pytest.raises(NnlmError, match=r"option x of Layer .* tuple\[int, \.\.\.\]"):
        nnlm.train("sample", output_layer=layer_with(hint))
    with pytest.raises(NnlmError, match="not supported"):
        offering(layer_with(hint))


def test_a_member_may_be_a_field_of_any_type():
    fields = [("word_axes", dict, None)]
    assert offering(make_dataclass("Layer", fields, bases=(nnlm.Softmax,), frozen=True))


def test_a_tuple_survives_the_command_line_saving_and_resuming(cli, here, monkeypatch):
    monkeypatch.setattr(registry(), "plugins", registry().plugins + offering(Adaptive))
    assert "offered.cutoffs=100,2000" in cli("plugins").out
    run = ["--data", "sample", "--output-layer", "offered", "--numhid1", 2, "--numhid2", 2]
    cli("train", *run, "--set", "cutoffs=5,20", "--checkpoint", "c.h5", "--save", "m.h5")
    resumed = nnlm.train(resume="c.h5", epochs=2, cutoffs=(5, 20))
    for model in (nnlm.load("m.h5"), resumed):
        assert model.network.output_layer.cutoffs == (5, 20)
    cli("sweep", *run, "--grid", "cutoffs=[5, 20],(6,30),7", "--jobs", 1)
    kept = {nnlm.load(path).network.output_layer.cutoffs for path in here.glob("nnlm-runs/*.h5")}
    assert kept == {(5, 20), (6, 30), (7,)}
