"""The type names that Octave's own three formats share."""

import re

import numpy as np

from nnlm.matfile import values
from nnlm.matfile.values import Value

_INTEGERS = {f"{name} ": name for name in values.INTEGER_CLASSES}
_PREFIXES = {"": "float64", "float ": "float32", **_INTEGERS}
SCALARS = {f"{prefix}scalar": np.dtype(name) for prefix, name in _PREFIXES.items()}
SCALARS["bool"] = np.dtype(bool)
MATRICES = {f"{prefix}matrix": np.dtype(name) for prefix, name in _PREFIXES.items()}
MATRICES |= {"bool matrix": np.dtype(bool), "null_matrix": np.dtype(float)}
STRINGS = {"string", "sq_string", "null_string", "null_sq_string"}
_SKIPPED_KINDS = ["sparse matrix", "complex", "diagonal matrix", "permutation matrix", "range"]
_SKIPPED_KINDS += ["function handle"]


def skipped(type_name: str) -> values.Skipped:
    """Under the name that every format gives its kind."""
    if re.search("class|object|inline|onCleanup", type_name):
        return values.OBJECT
    known = (kind for kind in _SKIPPED_KINDS if kind.split()[0] in type_name)
    return values.Skipped(next(known, f"value of type {type_name[:60]!r}"))


def from_struct_array(fields: dict[str, Value]) -> Value:
    """The type `struct` keeps each field as a cell, even if the struct is 1 x 1.

    Early versions wrote a 1 x 1 struct's values bare, and Octave still takes them so.
    """
    scalar = {}
    for name, field in fields.items():
        if not isinstance(field, np.ndarray) or field.dtype != object:
            scalar[name] = field
        elif field.size == 1:
            scalar[name] = field.item()
        else:
            return values.STRUCT_ARRAY
    return scalar or values.STRUCT_ARRAY
