"""The one place that chooses how a run of a `BatchTrainer` takes its steps.

Only sizes and plugins decide, never the machine or the number of epochs, so that a seed keeps its
bits. Work is counted in the multiplications of a forward pass.
"""

from typing import Any

import numpy as np

from nnlm.compiling import can_compile
from nnlm.data.corpus import Examples
from nnlm.errors import log
from nnlm.model.gradients import Gradients, Rows, size_of
from nnlm.model.members import Members
from nnlm.model.network import Network
from nnlm.model.ngram import NGram
from nnlm.model.protocols import EMBEDDINGS
from nnlm.model.scoring import MANY_WORDS
from nnlm.model.softmax import Softmax
from nnlm.training.batches import batches
from nnlm.training.protocol import Job, Plan

_WORTH_LOADING = 2e10  # in an epoch; Numba takes most of a second to load
_BATCH_OVERHEAD = 1.5e6  # what NumPy's calls for one batch cost
_WORTH_CUTTING = 4e7  # in a step; on less, Python's threads mostly wait for each other
_MOST_FUSED = 1e8  # in a step; on more, the general way is as fast, and has more than two cores
_MOST_IN_PARTS = 1 << 22  # weights of the softmax; each part would need a gradient that large
_FEWEST_CASES, _AMPLE_CASES = 32, 250  # of a part; products are slow on few cases
_MOST_PARTS = 8


def choose_plan(job: Job, trainer: Members, always_compile: bool = False) -> Plan:
    """`always_compile` is for the checks, which try the fast ways on tiny jobs."""
    network, size = job.network, trainer.batchsize
    is_large = always_compile or len(job.arrays[EMBEDDINGS]) >= MANY_WORDS
    cases = job.corpus.count_ngrams(network.ngram_size) if network.is_next_word else len(job.corpus)

    def repays_loading(work: int) -> bool:
        return is_large or cases // size * (work + _BATCH_OVERHEAD) >= _WORTH_LOADING

    most = size * sum(array.size for array in job.arrays.values())
    is_small = most < _WORTH_CUTTING and not repays_loading(most)
    if is_small or (batch := next(batches(job, 1, size), None)) is None:
        return Plan(most, reasons=("The job is small, so it runs in NumPy on one core.",))

    loss, gradients = _trial_step(job, batch.examples, {})
    work = size * sum(map(size_of, gradients.values()))
    is_plain = all(array.flags.c_contiguous for array in job.arrays.values())
    is_compiled = repays_loading(work) and is_plain and can_compile()
    has_rule = is_compiled and trainer.update_follows_rule
    if has_rule and _is_fusable(network) and work <= _MOST_FUSED:
        reason = "The course's network is one compiled loop, on two halves of its hidden units."
        return Plan(work, is_compiled=True, is_fused=True, reasons=(reason,))

    parts, reason = _parts(job, size, work)
    way = f"The steps between products run {'compiled' if is_compiled else 'in NumPy'}."
    plan = Plan(work, is_compiled, has_rule, parts=parts, reasons=(reason, way))
    rows_can_wait = has_rule and trainer.rows_can_wait and is_large
    if rows_can_wait and (tables := _tables(job, trainer, batch.examples, loss, gradients)):
        reason = f"A step moves only the rows in use of {', '.join(tables)}."
        return plan._replace(tables=tables, reasons=(*plan.reasons, reason))
    return plan


@np.errstate(all="ignore")
def _trial_step(job: Job, batch: Examples, stand_ins: dict[str, Any]) -> tuple[float, Gradients]:
    return job.network.loss_and_gradients(job.arrays | stand_ins, batch, np.random.default_rng(0))


def _is_fusable(network: Network) -> bool:
    """Exactly these classes, so that nobody's own code is passed over."""
    arch, layer = network.architecture, network.top
    is_ours = type(network) is Network and type(layer) is Softmax
    return is_ours and type(arch) is NGram and not (arch.dropout or arch.embedding_dropout)


def _parts(job: Job, size: int, work: int) -> tuple[int, str]:
    """How many, and why."""
    network = job.network
    if work < _WORTH_CUTTING or size < 2 * _FEWEST_CASES:
        return 1, "A batch is too small to cut into parts."
    softmax = job.arrays.get("hid_to_output_weights", np.empty(0))
    if type(network.output_layer) is Softmax and softmax.size > _MOST_IN_PARTS:
        return 1, "The softmax is shared among the cores in blocks of words."
    if type(network) is not Network:
        return 1, "Your own code takes each batch whole."
    is_arch_free = network.arch_members.independent_cases
    if not (is_arch_free and network.layer_members.independent_cases):
        plugin = network.output_layer if is_arch_free else network.architecture
        reason = f"{type(plugin).__name__} does not declare independent_cases = True."
        log.info(f"{reason} If that is true of it, it allows more cores.")
        return 1, f"Each batch stays whole, as {reason}"
    parts = max(2, min(2 ** int(np.log2(size / _AMPLE_CASES)), _MOST_PARTS))
    return int(parts), f"Each batch is cut into {parts} parts, which share the cores."


def _tables(
    job: Job, trainer: Members, batch: Examples, loss: float, gradients: Gradients
) -> tuple[str, ...]:
    """The arrays whose gradients are rows, if the trainer's rule can leave the other rows alone."""
    from nnlm.training.compiled.updates import TABLE_UPDATES

    assert trainer.weight_rule is not None
    stand_in = TABLE_UPDATES[type(trainer.weight_rule({}, 0.0))].trial_stand_in

    def is_read_by_rows(name: str) -> bool:
        try:
            trial_loss, _ = _trial_step(job, batch, {name: stand_in(job.arrays[name])})
        except Exception:  # it needs the real array, and so it gets that
            return False
        return bool(np.isclose(trial_loss, loss, rtol=1e-4))

    return tuple(
        name
        for name, gradient in gradients.items()
        if isinstance(gradient, Rows) and name not in job.frozen and is_read_by_rows(name)
    )
