"""When a run of `momentum` may take a compiled shortcut.

Only the sizes decide, never the machine or the number of epochs, so that a seed keeps its bits.
"""

from types import ModuleType

from nnlm.compiling import can_compile
from nnlm.model.network import Network
from nnlm.model.protocols import EMBEDDINGS
from nnlm.model.scoring import MANY_WORDS
from nnlm.training.protocol import Job
from nnlm.training.threads import products

_WORTH_LOADING = 2e10  # multiplications in an epoch's forward passes; Numba takes a second to load
_BATCH_OVERHEAD = 1.5e6  # what NumPy's calls for one batch cost, in the same unit


def compiled_course(job: Job, batchsize: int) -> ModuleType | None:
    """The compiled trainer, if this is exactly the course's network and the job repays it."""
    network = job.network
    if type(network) is not Network or not network.is_the_courses or job.frozen:
        return None
    if getattr(network.architecture, "dropout", 0) or not _may_compile(job):
        return None
    work = batchsize * products(network, job.arrays)
    batches = job.corpus.count_ngrams(network.ngram_size) // batchsize
    repays = batches * (work + _BATCH_OVERHEAD) >= _WORTH_LOADING
    if not (repays or job.shortcuts) or not can_compile():
        return None
    from nnlm.training.compiled import course

    return course


def lazy_tables(job: Job) -> list[str]:
    """The arrays whose rows may catch up only when they are read."""
    if not _may_compile(job) or not (job.shortcuts or len(job.arrays[EMBEDDINGS]) >= MANY_WORDS):
        return []
    names = job.network.lazy_rows if type(job.network) is Network else ()
    tables = [name for name in names if name in job.arrays and name not in job.frozen]
    return tables if tables and can_compile() else []


def _may_compile(job: Job) -> bool:
    is_plain = all(array.flags.c_contiguous for array in job.arrays.values())
    return job.shortcuts is not False and is_plain
