"""Files that real Octave and MATLAB wrote."""

import gzip
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from nnlm.matfile import MatFileError, Skipped, read
from tests.matfile.samples import (
    FIXTURES,
    OCTAVE_FORMATS,
    as_early_struct,
    assert_same,
    cell,
    fixture,
    load,
)
from tests.support import octave, require, shared

VOCAB = ["the", "#", "café", "a😀", "12", "nan", " ", "%", "i", "j", "last"]


def workspace(saved_as):
    """What write_fixtures.m saves."""
    expected = {
        "char_matrix": Skipped("char matrix"),
        "complex_matrix": Skipped("complex"),
        "complex_scalar": Skipped("complex"),
        "sparse_real": Skipped("sparse matrix"),
        "sparse_complex": Skipped("sparse matrix"),
        "sparse_logical": Skipped("sparse matrix"),
        "struct_array": Skipped("struct array"),
        "object": Skipped("object"),
        "range": np.array([[1.0, 2, 3]]),
        "diagonal": np.eye(2),
        "permutation": np.eye(2)[::-1],
        "found": np.array([[1.0, 3]]),
        "matrix": np.array([[1, 2, 3], [4, 5, np.pi]]),
        "special": np.array([[np.inf, -np.inf, np.nan, np.nan]]),
        "cube": np.arange(1, 13, dtype=np.int32).reshape((2, 3, 2), order="F"),
        "singles": np.array([[0.1], [2]], np.float32),
        "largest": np.array([[2**64 - 1]], np.uint64),
        "flag": np.array([[True]]),
        "mask": np.array([[True, False], [True, True]]),
        "empty": np.empty((0, 3)),
        "empty_cell": np.empty((0, 2), object),
        "no_fields": {},
        "grid": cell(
            [np.ones((1, 1)), "b", np.empty((0, 0))], ["", cell([np.array([[-3]], np.int8)]), "f"]
        ),
        "note": "one\n# name: fake\n# type: scalar\n7",
        "model": {"bias": np.array([[0.25]]), "vocab": cell(VOCAB)},
    }
    if saved_as in ("text", "binary", "hdf5"):
        expected["anonymous"] = expected["handle"] = Skipped("function handle")
        expected["range"] = Skipped("range")
        expected["zz_last"] = np.array([[1234.5]])
    if saved_as in ("text", "binary"):
        expected["diagonal"] = Skipped("diagonal matrix")
        expected["permutation"] = Skipped("permutation matrix")
    return expected


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize("saved_as", OCTAVE_FORMATS)
def test_every_format_gives_the_same_workspace(saved_as, wrap, tmp_path):
    path = tmp_path / "any.name"
    path.write_bytes(wrap(fixture(saved_as)))
    variables = read(path)
    assert_same(variables, workspace(saved_as))
    assert variables["matrix"].flags.writeable and variables["matrix"].flags.aligned


def test_text_from_a_windows_editor():
    edited = b"\xef\xbb\xbf" + fixture("text").replace(b"\n", b"\r\n")
    assert_same(load(edited), workspace("text"))


def test_the_script_still_writes_the_fixtures(tmp_path):
    script = FIXTURES.parents[2] / "reference" / "octave" / "fixtures"
    octave(f"addpath('{script}'); write_fixtures('.')", tmp_path)
    for saved_as in OCTAVE_FORMATS:
        assert_same(read(tmp_path / f"{saved_as}.mat"), workspace(saved_as))


def test_rarer_things_that_octave_saves(tmp_path):
    (tmp_path / "save_rare.m").write_text(
        """function save_rare()
          a = @inner; b = single([1i 2]); c = eye(2) * 1i; d = repmat('x', [1 2 2]);
          global e; e = 3;
          f = repmat(200, 100, 100); g = -f; h = f * 1000; z = 'end';
          save -text text; save -binary binary;
          tiny = ['ab'; 'cd']; save -v6 v6 f tiny; save -v7 v7 tiny z;
        end
        function inner()
        end"""
    )
    octave("save_rare", tmp_path)
    large = np.full((100, 100), 200.0)
    chars = Skipped("char matrix")
    expected = {"a": Skipped("function handle"), "b": Skipped("complex"), "c": Skipped("complex")}
    expected |= {"d": chars, "e": np.array([[3.0]]), "f": large, "g": -large, "h": large * 1000}
    assert_same(read(tmp_path / "text"), expected | {"z": "end"})
    assert_same(read(tmp_path / "binary"), expected | {"z": "end"})
    assert_same(read(tmp_path / "v6"), {"f": large, "tiny": chars})
    assert_same(read(tmp_path / "v7"), {"tiny": chars, "z": "end"})


def test_octave_takes_our_early_structs_and_its_v4_is_named(tmp_path):
    for saved_as in ("text", "binary"):
        for in_cells in (True, False):
            fields = {"a": np.array([[7.0, 8]]), "b": "word"}
            content = as_early_struct(saved_as, fields, in_cells)
            (tmp_path / f"{saved_as}{in_cells}.old").write_bytes(content)
    check = "assert(load(f{1}).x, struct('a', [7 8], 'b', 'word')); disp('same');"
    output = octave(f"for f = glob('*.old')' {check} end; y = 1:3; save -v4 v4 y", tmp_path)
    assert output.split() == ["same"] * 4
    with pytest.raises(MatFileError, match="MAT v4"):
        read(tmp_path / "v4")


def test_good_samples_hold_the_expected_values():
    expected = json.loads(shared("formats/expected.json").read_text("utf-8"))
    paths = list(shared("formats/good").iterdir())
    assert paths
    for path in paths:
        entry, variables = expected["files"][path.name], read(path)
        for held in entry["holds"]:
            fields = variables if entry["fields_at_top_level"] else variables[held.split("_")[0]]
            assert fields["vocab"].ravel().tolist() == expected[entry["vocab"]], path.name
            for name in expected[held].keys() - {"vocab"}:
                assert fields[name].shape == np.shape(expected[held][name]), path.name
                np.testing.assert_allclose(fields[name], expected[held][name], entry["rtol"])


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("bad_typecode*", "corrupt: numbers have the unknown element type"),
        ("broken_workspace_charmatrix*", "corrupt"),
        ("empty*", "empty"),
        ("header_only*", "no variables"),
        ("html*", "web page"),
        ("huge*", "declares .* that it cannot hold"),
        ("lfs*", "Git LFS pointer"),
        ("trunc*", "cut short"),
    ],
)
def test_bad_samples_are_refused_cheaply(pattern, cause):
    paths = list(shared("formats/bad").glob(pattern))
    assert paths
    for path in paths:
        tracemalloc.start()
        try:
            with pytest.raises(MatFileError, match=f"{path.name}: .*{cause}"):
                read(path)
            assert tracemalloc.get_traced_memory()[1] < 10 << 20
        finally:
            tracemalloc.stop()


def test_a_save_that_stopped_early_is_a_valid_file_with_fewer_variables():
    variables = read(shared("formats/bad/broken_workspace_handles__v7.mat"))
    assert "a_bool" in variables and not {"model", "data"} & variables.keys()


def assert_agrees_with_scipy(path):
    def compare(ours, theirs):
        if isinstance(ours, dict):
            for name, value in ours.items():
                compare(value, theirs[0, 0][name])
        elif isinstance(ours, str):
            assert ours == "".join(theirs)
        elif isinstance(ours, np.ndarray) and ours.dtype == object:
            assert ours.shape == theirs.shape
            for pair in zip(ours.flat, theirs.flat, strict=True):
                compare(*pair)
        elif isinstance(ours, np.ndarray):
            assert_same(ours, theirs.astype(theirs.dtype.name))

    theirs = scipy.io.loadmat(path, mat_dtype=True)
    ours = read(path)
    assert ours.keys() == {name for name in theirs if not name.startswith("__")}
    for name, value in ours.items():
        compare(value, theirs[name])


@pytest.mark.parametrize(
    "name", ["course/data.mat", "course/student_model.mat", "oracle/seed42-1epoch.mat"]
)
def test_course_files_agree_with_scipy(name):
    assert_agrees_with_scipy(shared(name))


@pytest.fixture
def matlab_samples():
    """SciPy's wheels carry files from MATLAB 5 to 7 on Linux, Windows and big-endian Solaris."""
    folder = Path(scipy.io.__file__).parent / "matlab" / "tests" / "data"
    require(folder.is_dir(), "needs SciPy's sample files")
    return folder


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_matlab_files_agree_with_scipy(matlab_samples):
    paths = [path for path in matlab_samples.glob("test*_[5-7].*.mat") if "hdf5" not in path.name]
    assert any("SOL2" in path.name for path in paths)
    for path in [*paths, matlab_samples / "some_functions.mat"]:
        assert_agrees_with_scipy(path)


def test_matlab_oddities(matlab_samples):
    hdf5 = read(matlab_samples / "testhdf5_7.4_GLNX86.mat")
    assert_same(hdf5, read(matlab_samples / "testdouble_7.4_GLNX86.mat"))
    assert list(read(matlab_samples / "nasty_duplicate_fieldnames.mat")) == ["Summary"]
