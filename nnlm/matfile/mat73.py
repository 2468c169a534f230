"""MATLAB's `save -v7.3`: HDF5 with each value's class in an attribute."""

import h5py
import numpy as np

from nnlm.matfile import hdf5, values
from nnlm.matfile.limits import Budget
from nnlm.matfile.refusals import corrupt
from nnlm.matfile.values import Value

_DTYPES = {
    "double": "float64",
    "single": "float32",
    "logical": "bool",
    "char": "<u2",
    "cell": "object",
    "canonical empty": "float64",
    **{name: name for name in values.INTEGER_CLASSES},
}
_INTERNAL_GROUPS = ("#refs#", "#subsystem#")


def read(file: h5py.File, budget: Budget) -> dict[str, Value]:
    names = [name for name in hdf5.members(file) if name not in _INTERNAL_GROUPS]
    budget.add_values(len(names))
    reader = _Reader(file, budget)
    return {name: reader.value(file[name]) for name in names}


def _class_of(node: h5py.HLObject) -> str | None:
    if "MATLAB_class" not in node.attrs:
        return None
    attribute = node.attrs.get_id("MATLAB_class")
    if attribute.dtype.kind != "S" or attribute.shape != ():
        raise corrupt("a value's class is not a plain name")
    return values.decoded_name(node.attrs["MATLAB_class"])


class _Reader:
    def __init__(self, file: h5py.File, budget: Budget) -> None:
        self.file = file
        self.budget = budget
        self.entered: set[int] = set()

    def value(self, node: h5py.HLObject) -> Value:
        class_name = _class_of(node)
        if class_name is None:
            raise corrupt("a value has no class")
        if "MATLAB_sparse" in node.attrs:
            return values.SPARSE
        if class_name == "struct":
            return values.STRUCT_ARRAY if "MATLAB_empty" in node.attrs else self.struct(node)
        if class_name not in _DTYPES:
            return values.FUNCTION_HANDLE if class_name == "function_handle" else values.OBJECT
        dtype = np.dtype(_DTYPES[class_name])
        if "MATLAB_empty" in node.attrs:
            array = hdf5.empty_array(node, dtype, self.budget)
        elif class_name == "cell":
            return self.cell(node)
        elif isinstance(node, h5py.Dataset) and node.dtype.names == ("real", "imag"):
            return values.COMPLEX
        else:
            array = hdf5.read_numbers(node, dtype, self.budget)
        if class_name == "char":
            return values.text(array.tobytes(), array.shape, "utf-16-le")
        return array

    def enter(self, container: h5py.HLObject) -> None:
        address = hdf5.address(container)
        if address in self.entered:
            raise corrupt("its references form a cycle, or reach one cell or struct twice")
        self.entered.add(address)

    def struct(self, group: h5py.Group) -> Value:
        self.enter(group)
        names = hdf5.members(group)
        # The fields of a struct array are bare lists of references.
        if names and all(_class_of(group[name]) is None for name in names):
            return values.STRUCT_ARRAY
        with self.budget.container(len(names)):
            return {name: self.value(group[name]) for name in names}

    def cell(self, dataset: h5py.Dataset) -> np.ndarray:
        self.enter(dataset)
        is_dataset = isinstance(dataset, h5py.Dataset)
        if not is_dataset or h5py.check_ref_dtype(dataset.dtype) is not h5py.Reference:
            raise corrupt("a cell does not hold references")
        with self.budget.container(dataset.size or 0):
            references = np.atleast_2d(hdf5.read_typed(dataset, "O", self.budget))
            return values.cell(map(self.follow, references.ravel()), references.shape[::-1])

    def follow(self, reference: h5py.Reference) -> Value:
        node = self.file[reference]
        if isinstance(node, h5py.Group):  # it need not be in the tree that was checked
            hdf5.check_links(node)
        return self.value(node)
