"""The one place that chooses how a run of a `BatchTrainer` takes its steps.

Only sizes and plugins decide, never the machine or the number of epochs, so that a seed keeps its
bits. Work is counted in the multiplications of a forward pass.
"""

from typing import Any, NamedTuple

import numpy as np

from nnlm.compiling import can_compile
from nnlm.data.corpus import Examples
from nnlm.model.gradients import Gradients, Rows, size_of
from nnlm.model.members import Members
from nnlm.model.network import Network
from nnlm.model.ngram import NGram
from nnlm.model.protocols import EMBEDDINGS
from nnlm.model.scoring import MANY_WORDS
from nnlm.model.softmax import Softmax
from nnlm.training.batches import batches
from nnlm.training.protocol import Job

_WORTH_LOADING = 2e10  # in an epoch; Numba takes most of a second to load
_BATCH_OVERHEAD = 1.5e6  # what NumPy's calls for one batch cost
_WORTH_CUTTING = 4e7  # in a step; on less, Python's threads mostly wait for each other
_MOST_FUSED = 1e8  # in a step; on more, the general way is as fast, and has more than two cores
_MOST_IN_PARTS = 1 << 22  # weights of the softmax; each part would need a gradient that large
_FEWEST_CASES, _AMPLE_CASES, _MOST_PARTS = 32, 250, 8  # of a part; products are slow on few cases


class Plan(NamedTuple):
    """How a run steps. `str(plan)` says so in words, with the reasons."""

    work: int = 0  # of one step
    is_compiled: bool = False  # whether the small steps between matrix products are
    is_fused: bool = False  # whether the whole network is one compiled loop
    parts: int = 1  # that each batch is cut into
    tables: tuple[str, ...] = ()  # the arrays of which a step moves only the rows in use
    reasons: tuple[str, ...] = ()
    advice: str | None = None  # what would make it much faster

    def __str__(self) -> str:
        return " ".join(self.reasons)


def choose_plan(job: Job, trainer: Members) -> Plan:
    network, size = job.network, trainer.batchsize
    has_many_words = len(job.arrays[EMBEDDINGS]) >= MANY_WORDS
    cases = job.corpus.count_ngrams(network.ngram_size) if network.is_next_word else len(job.corpus)

    def repays_loading(work: int) -> bool:
        if job.shortcuts is not None:
            return job.shortcuts
        return has_many_words or cases // size * (work + _BATCH_OVERHEAD) >= _WORTH_LOADING

    most = size * sum(array.size for array in job.arrays.values())
    is_small = most < _WORTH_CUTTING and not repays_loading(most)
    batch = None if is_small else next(batches(job, 1, size), None)
    if batch is None:
        return Plan(most, reasons=("The job is small, so it runs in NumPy on one core.",))

    loss, gradients = _trial_step(job, batch.examples, {})
    work = size * sum(map(size_of, gradients.values()))
    is_plain = all(array.flags.c_contiguous for array in job.arrays.values())
    is_compiled = repays_loading(work) and is_plain and can_compile()
    has_rule = is_compiled and trainer.update_follows_rule
    if has_rule and _is_fusable(network) and work <= _MOST_FUSED:
        reason = "The course's network is one compiled loop, on two halves of its hidden units."
        return Plan(work, is_compiled=True, is_fused=True, reasons=(reason,))

    parts, reason, advice = _parts(job, size, work)
    reasons = [
        reason,
        f"The steps between products run {'compiled' if is_compiled else 'in NumPy'}.",
    ]
    tables: tuple[str, ...] = ()
    if has_rule and trainer.rows_can_wait and (has_many_words or job.shortcuts):
        tables = _tables(job, trainer, batch.examples, loss, gradients)
    if tables:
        reasons.append(f"A step moves only the rows in use of {', '.join(tables)}.")
    return Plan(work, is_compiled, False, parts, tables, tuple(reasons), advice)


def _trial_step(job: Job, batch: Examples, stand_ins: dict[str, Any]) -> tuple[float, Gradients]:
    with np.errstate(all="ignore"):
        return job.network.loss_and_gradients(
            job.arrays | stand_ins, batch, np.random.default_rng(0)
        )


def _is_fusable(network: Network) -> bool:
    """Exactly these classes, so that nobody's own code is passed over."""
    arch, layer = network.architecture, network.top
    is_ours = type(network) is Network and type(layer) is Softmax
    return is_ours and type(arch) is NGram and not (arch.dropout or arch.embedding_dropout)


def _parts(job: Job, size: int, work: int) -> tuple[int, str, str | None]:
    """How many, why, and any advice."""
    network = job.network
    if job.shortcuts is False or work < _WORTH_CUTTING or size < 2 * _FEWEST_CASES:
        return 1, "A batch is too small to cut into parts.", None
    softmax = job.arrays.get("hid_to_output_weights", np.empty(0))
    if type(network.output_layer) is Softmax and softmax.size > _MOST_IN_PARTS:
        return 1, "The softmax is shared among the cores in blocks of words.", None
    if type(network) is not Network:
        return 1, "Your own code takes each batch whole.", None
    for plugin, members in [
        (network.architecture, network.arch_members),
        (network.output_layer, network.layer_members),
    ]:
        if not members.independent_cases:
            reason = (
                f"Each batch stays whole, as {type(plugin).__name__} does not declare "
                "independent_cases = True."
            )
            return 1, reason, f"{reason} If that is true of it, it lets the run use more cores."
    parts = max(2, min(2 ** int(np.log2(size / _AMPLE_CASES)), _MOST_PARTS))
    return int(parts), f"Each batch is cut into {parts} parts, which share the cores.", None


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
