"""Finding the course's `data.mat`, which has no licence and so is downloaded, not shipped."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from nnlm.errors import NnlmError
from nnlm.files.course_structs import COURSE_SHA256

ADDRESSES = (
    "https://raw.githubusercontent.com/torch/tutorials/8029c2fa8e843c15f1eddb48aed0fc56a42dfba3"
    "/coursera_neural_nets/assignment2/starter_code/data/data.mat",
    "https://raw.githubusercontent.com/BradNeuberg/hinton-coursera"
    "/578b7310e17b4b072f66fe83b4e9460a4f83d8d6/assignment2/data.mat",
)
NEARBY = ("data.mat", "data/data.mat")
_OTHER_DATA = (
    "Or name a copy with `--data PATH`, or use a small made-up language with `--data sample`. "
    'In Python, that is `nnlm.load_dataset("sample")`.'
)


def _pooch() -> ModuleType:
    """In a notebook, importing it warns about widgets for a progress bar that we never show."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")
        import pooch
    return pooch


def cached_path() -> Path:
    return Path(os.environ.get("NNLM_CACHE") or _pooch().os_cache("nnlm")) / "data.mat"


def course_data_paths() -> Iterator[str]:
    """Those that exist of `NNLM_DATA`, `./data.mat`, `./data/data.mat` and the cache."""
    if named := os.environ.get("NNLM_DATA"):
        if named != "sample" and not os.path.exists(named):
            raise NnlmError(f"NNLM_DATA names {named}, which does not exist.")
        yield named
    yield from filter(os.path.isfile, NEARBY)
    if cached_path().is_file():
        yield str(cached_path())


def find_course_data() -> str:
    if found := next(course_data_paths(), None):
        return found
    raise NnlmError(
        "The course's data.mat was not found. Download it with `nnlm fetch`, or `nnlm.fetch()` in "
        f"Python. {_OTHER_DATA}"
    )


def fetch(addresses: Sequence[str] = ADDRESSES, sha256: str = COURSE_SHA256) -> Path:
    """Download the course's data into the cache, unless a sound copy is there."""
    pooch = _pooch()
    target = cached_path()
    pooch.get_logger().setLevel("WARNING")
    failures = []
    for address in addresses:
        try:
            return Path(pooch.retrieve(address, f"sha256:{sha256}", target.name, target.parent))
        except OSError as error:  # the errors of requests are OSErrors too
            failures.append(f"{address} ({error.strerror or type(error).__name__})")
        except ValueError:
            failures.append(f"{address} (wrong checksum)")
    raise NnlmError(f"Could not fetch data.mat from {' or '.join(failures)}. {_OTHER_DATA}")
