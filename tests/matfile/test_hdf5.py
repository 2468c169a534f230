import h5py
import numpy as np
import pytest

from nnlm.errors import NnlmError
from nnlm.matfile import MatFileError, Skipped, limits, read
from nnlm.matfile.hdf5 import open_hdf5, read_typed
from tests.matfile.samples import as_mat73, assert_same, cell, load


def saved(tmp_path, build):
    with h5py.File(tmp_path / "file.h5", "w") as file:
        build(file)
    return tmp_path / "file.h5"


def link(target):
    return lambda file: file.__setitem__("x", target(file))


def dataset(*arguments, **options):
    return lambda file: file.create_dataset("x", *arguments, **options)


def partly_written(file):
    file.create_dataset("x", (20,), "f8", chunks=(10,), compression="gzip")[:10] = 1


def virtual(file):
    layout = h5py.VirtualLayout((1,), "f8")
    layout[:] = h5py.VirtualSource("other.h5", "x", (1,))
    file.create_virtual_dataset("x", layout)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (link(lambda file: h5py.ExternalLink("other.h5", "x")), "external or soft link"),
        (link(lambda file: h5py.SoftLink("/x")), "external or soft link"),
        (link(lambda file: file["/"]), "cycle"),
        (lambda file: file.create_group("x/" * 200), "nest deeper"),
        (lambda file: file.create_group("x"), "array is missing"),
        (lambda file: None, "doesn't exist"),
        (virtual, "virtual"),
        (partly_written, "cannot hold"),
        (dataset((1,), "f8", external=[("other.raw", 0, 8)]), "external storage"),
        (dataset((10**5, 10**5), "f8"), "80,000,000,000 bytes that it cannot hold"),
        (dataset((10**8,), "f8", compression="gzip"), "cannot hold"),
        (dataset(data=np.ones(9), compression="lzf"), "other than gzip"),
        (dataset(data=h5py.Empty("f8")), "array is missing"),
    ],
)
def test_refusals(build, cause, tmp_path):
    path = saved(tmp_path, build)
    with pytest.raises(MatFileError, match=f"file.h5: .*{cause}"), open_hdf5(path) as file:
        read_typed(file["x"], "biuf")


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (np.float64(3), {}),
        (np.empty((0, 3)), {}),
        (np.zeros((300, 301), "f4"), {"compression": "gzip", "shuffle": True, "fletcher32": True}),
        (np.array([b"a", b"bc"], h5py.string_dtype()), {}),
    ],
)
def test_datasets_come_back_as_stored(data, options, tmp_path):
    with open_hdf5(saved(tmp_path, dataset(data=data, **options))) as file:
        array = read_typed(file["x"], data.dtype.kind)
    assert isinstance(array, np.ndarray)
    np.testing.assert_array_equal(array, data, strict=True)


@pytest.mark.parametrize(
    ("landmark", "offset"),
    [(b"GCOL", 24), (b"\x19\x01\x01\x00\x10", 1)],
    ids=["heap object size", "string datatype"],
)
def test_damaged_variable_length_strings_are_never_read(landmark, offset, tmp_path):
    """Reading these would hang and crash libhdf5 2.0."""
    path = saved(tmp_path, dataset(data=["ab", "cde"], dtype=h5py.string_dtype()))
    content = bytearray(path.read_bytes())
    content[content.index(landmark) + offset] = 0xFF
    path.write_bytes(content)
    with pytest.raises(MatFileError, match="corrupt"), open_hdf5(path) as file:
        read_typed(file["x"], "S")


def test_a_file_locked_by_a_writer(tmp_path):
    fcntl = pytest.importorskip("fcntl")
    path = saved(tmp_path, dataset(data=[1]))
    with path.open("rb") as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        with pytest.raises(MatFileError, match="another program is writing"):
            read(path)


def test_expansion_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 0)
    path = saved(tmp_path, dataset(data=np.zeros(10**6), chunks=(10**6,), compression="gzip"))
    with pytest.raises(MatFileError, match="expands past"), open_hdf5(path) as file:
        read_typed(file["x"], "biuf")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], "cut short"),
        (lambda content: b"", "empty"),
        (lambda content: b"plain words", "not an HDF5 file"),
        (lambda content: content.replace(b"TREE", b"TRXE"), "corrupt"),
    ],
)
def test_damaged_files(damage, cause, tmp_path):
    path = saved(tmp_path, dataset(data=[1]))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(MatFileError, match=f"file.h5: .*{cause}"), open_hdf5(path):
        pass


def test_the_callers_own_errors_pass_through(tmp_path):
    path = saved(tmp_path, dataset(data=[1]))
    with pytest.raises(NnlmError, match=r"^mine$"), open_hdf5(path):
        raise NnlmError("mine")


def test_other_hdf5_files_are_not_taken_for_octaves(tmp_path):
    with pytest.raises(MatFileError, match="not from Octave"):
        read(saved(tmp_path, dataset(data=[1])))


def test_a_cell_that_holds_itself():
    def close_the_loop(file):
        file["c"][0, 0] = file["c"].ref

    with pytest.raises(MatFileError, match="cycle"):
        load(as_mat73({"c": cell(["a"])}, close_the_loop))


def test_what_is_skipped_in_mat73():
    def add_others(file):
        file.create_group("#subsystem#")
        file.create_group("sparse").attrs["MATLAB_sparse"] = 2
        file.create_group("handle")
        file["table"] = np.zeros((1, 6), np.uint32)
        file["complex"] = np.zeros((1, 1), [("real", "f8"), ("imag", "f8")])
        file["chars"] = np.full((2, 2), 97, np.uint16)
        file["structs/field"] = np.array([[file["x"].ref] * 2], h5py.ref_dtype)
        classes = {"handle": "function_handle", "table": "table", "structs": "struct"}
        classes |= {"sparse": "double", "complex": "double", "chars": "char"}
        for name, class_name in classes.items():
            file[name].attrs["MATLAB_class"] = np.bytes_(class_name)

    kinds = {"sparse": "sparse matrix", "handle": "function handle", "table": "object"}
    kinds |= {"complex": "complex", "chars": "char matrix", "structs": "struct array"}
    expected = {name: Skipped(kind) for name, kind in kinds.items()}
    assert_same(load(as_mat73({"x": "kept"}, add_others)), expected | {"x": "kept"})
