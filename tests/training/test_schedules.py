"""A resumed run may have more epochs only if that leaves its steps as they would have been."""

from dataclasses import dataclass

import pytest

import nnlm
from nnlm.training.adam import Adam
from nnlm.training.momentum import Momentum
from tests.support import worst_difference

SCALES = {
    "constant": lambda progress: 1,
    "falling": lambda progress: 1 - progress,
    "late_drop": lambda progress: 0.1 if progress > 0.9 else 1,
    "warm_up": lambda progress: min(1, 20 * progress),
}


@pytest.mark.parametrize("parent", [Momentum, Adam])
@pytest.mark.parametrize("scale", SCALES)
def test_epochs_may_grow_only_without_a_schedule(parent, scale, tiny, here):
    @dataclass(frozen=True)
    class Scheduled(parent):
        if scale == "constant":  # otherwise it may follow one, whatever its parent declares
            follows_schedule = False

        def update(self, arrays, gradients, state, progress):
            super().update(arrays, gradients, state, progress)
            arrays["hid_bias"] += 1e-3 * SCALES[scale](progress)

    options = {"trainer": Scheduled, "seed": 1, "numhid2": 4}
    nnlm.train(tiny, checkpoint="run.h5", **options)
    if scale == "constant":
        resumed = nnlm.train(tiny, resume="run.h5", epochs=2, trainer=Scheduled)
        assert worst_difference(resumed, nnlm.train(tiny, epochs=2, **options)) == 0
    else:
        with pytest.raises(nnlm.NnlmError, match="epochs cannot change from 1 to 2"):
            nnlm.train(tiny, resume="run.h5", epochs=2, trainer=Scheduled)
