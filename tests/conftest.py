import os
from typing import NamedTuple

import pytest
from hypothesis import settings

# Workers keep the cores busy, and then BLAS's threads crawl, in Octave too. NumPy reads this once.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import nnlm
from nnlm.cli import main
from tests.support import shared

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_caches(tmp_path_factory, pytestconfig):
    """Never the user's data. Workers share compiled kernels, which follow their sources."""
    os.environ.pop("NNLM_DATA", None)
    os.environ["NNLM_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["NUMBA_CACHE_DIR"] = str(pytestconfig.cache.mkdir("numba"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Cli:
    """`nnlm`, run in this process and in an empty folder. A traceback fails the test."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *args, status=0):
        self._capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, args)))
        ran = Ran(ended.value.code or 0, *self._capsys.readouterr())
        assert status is None or ran.status == status, ran
        return ran

    def refuses(self, *args):
        """The one line of the error."""
        ran = self(*args, status=None)
        assert ran.status != 0 and ran.out == "", ran
        assert ran.err.startswith("Error: ") and ran.err.count("\n") == 1, ran
        return ran.err


@pytest.fixture
def cli(here, capsys):
    return Cli(capsys)


@pytest.fixture(scope="session")
def sample_model():
    return nnlm.train("sample", epochs=3, seed=42, snapshots=True)


@pytest.fixture(scope="session")
def sample_model_file(sample_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "sample.h5"
    sample_model.save(path)
    return path


@pytest.fixture(scope="session")
def tiny_file(tmp_path_factory):
    """The start of the sample, for tests that need a run but not a good model."""
    from nnlm.files.course_structs import write_data

    sample = nnlm.load_dataset("sample")
    path = tmp_path_factory.mktemp("data") / "tiny.mat"
    splits = [
        sample.train.ngrams(4)[:3050],
        sample.valid.ngrams(4)[:300],
        sample.test.ngrams(4)[:300],
    ]
    write_data(path, sample.vocabulary.words, splits)
    return path


@pytest.fixture(scope="session")
def tiny(tiny_file):
    return nnlm.load_dataset(tiny_file)


@pytest.fixture
def course_data():
    return shared("course/data.mat")


@pytest.fixture
def oracle_model():
    return shared("oracle/seed42-10epochs.mat")
