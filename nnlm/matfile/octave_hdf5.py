"""Octave's `save -hdf5`: each variable is a group of `type` and `value`."""

import math

import h5py
import numpy as np

from nnlm.matfile import hdf5, octave_types, values
from nnlm.matfile.limits import Budget
from nnlm.matfile.refusals import Refusal, cannot_hold, corrupt, quoted
from nnlm.matfile.values import Value

_EMPTY = "OCTAVE_EMPTY_MATRIX"


def read(file: h5py.File, budget: Budget) -> dict[str, Value]:
    names = hdf5.members(file)
    budget.add_values(len(names))
    for name in names:
        if not isinstance(file[name], h5py.Group) or "type" not in file[name]:
            raise Refusal(f"this HDF5 file is not from Octave: {quoted(name)} has no Octave type")
    return {name: _variable(file[name], budget) for name in names}


def _variable(group: h5py.Group, budget: Budget) -> Value:
    if not isinstance(group, h5py.Group):
        raise corrupt("a value has no type")
    label = hdf5.read_typed(group["type"], "S", budget).tobytes()
    type_name = values.decoded_name(label.partition(b"\0")[0])
    if type_name in octave_types.STRINGS:
        characters = _array(group, np.dtype(np.int8), budget)
        return values.text(characters.tobytes(), characters.shape)
    for dtypes in (octave_types.MATRICES, octave_types.SCALARS):
        if type_name in dtypes:
            return _array(group, dtypes[type_name], budget)
    match type_name:
        case "cell":
            return _cell(group, budget)
        case "scalar struct":
            return _fields(group["value"], budget)
        case "struct":
            return octave_types.from_struct_array(_fields(group["value"], budget))
    return octave_types.skipped(type_name)


def _array(group: h5py.Group, dtype: np.dtype, budget: Budget) -> np.ndarray:
    read_array = hdf5.empty_array if _EMPTY in group.attrs else hdf5.read_numbers
    return read_array(group["value"], dtype, budget)


def _fields(group: h5py.Group, budget: Budget) -> dict[str, Value]:
    names = hdf5.members(group)
    with budget.container(len(names)):
        return {name: _variable(group[name], budget) for name in names}


def _cell(group: h5py.Group, budget: Budget) -> np.ndarray:
    if _EMPTY in group.attrs:
        return _array(group, np.dtype(object), budget)
    node = group["value"]
    names = [name for name in hdf5.members(node) if name != "dims"]
    shape = hdf5.read_shape(node["dims"], budget)[::-1]
    if len(names) != math.prod(shape):
        raise cannot_hold(f"{math.prod(shape):,} cells")
    names.sort(key=lambda name: int(name.removeprefix("_")))
    with budget.container(len(names)):
        return values.cell((_variable(node[name], budget) for name in names), shape)
