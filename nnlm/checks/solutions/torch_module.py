"""Checking a module of PyTorch as it is. Its owner has imported PyTorch, so nnlm need not."""

import copy
import sys
from typing import Any

from nnlm.checks.blame import python_fault
from nnlm.checks.diagnosis import Finding
from nnlm.checks.solutions.contents import arrays_in, contents
from nnlm.checks.solutions.forward_pass import Call, Forward, likeliest, readings
from nnlm.checks.solutions.ports import PortError
from nnlm.checks.solutions.stages import first_wrong, judge_gradients, judge_states, sized_cases
from nnlm.files.octave_arrays import matched_weights

_CASES = 100  # the course's batch size, which a module may rely on


def check_module(module: Any) -> list[Finding]:
    """Its states, and the gradients that autograd finds through it. A copy is what is changed."""
    torch = sys.modules["torch"]
    with torch.inference_mode(False), torch.enable_grad():  # whatever the caller has turned off
        return _check(_trainable_copy(module), torch)


def _trainable_copy(module: Any) -> Any:
    """A state that it kept from its last call is part of a graph, which cannot be copied."""
    kept = (value for _, value in contents(module) if getattr(value, "grad_fn", None) is not None)
    without_graphs = {id(state): state.detach().clone() for state in kept}
    return copy.deepcopy(module, without_graphs).cpu().eval().requires_grad_(True)


def _check(module: Any, torch: Any) -> list[Finding]:
    calls = [
        (Call(lambda words, module: module(words), (torch.full(shape, first), module), {}), first)
        for shape in [(_CASES, 3), (3, _CASES)]
        for first in (0, 1)
    ]
    forward = likeliest(f for call, first in calls for f in readings(call, ("words",), first))
    if forward is None:
        shapes = ", ".join(f"{name} is {tuple(w.shape)}" for name, w in module.named_parameters())
        raise PortError(
            "The module must take (B, 3) words, return a score for each word, and have the "
            f"course's five weights: V x d, 3d x H, H x V, H and V. Here {shapes}."
        )
    if errors := [error for _, error in forward.tried if isinstance(error, BaseException)]:
        raise PortError(f"The module failed: {python_fault(errors[0])}") from errors[0]
    states = first_wrong(judge_states(*tried) for tried in forward.tried)
    return states if any(finding.is_wrong for finding in states) else states + _gradients(forward)


def _gradients(forward: Forward) -> list[Finding]:
    case = sized_cases(*forward.sizes)[0]
    (words, module) = forward.call.given
    with forward.given(case):
        shape = case["output_layer_state"].shape[:: -1 if forward.has_rows else 1]
        *_, output = (v for _, v in contents([forward.call()]) if getattr(v, "shape", ()) == shape)
        output = output if forward.has_rows else output.T
        log_p = output.log_softmax(1) if (output < 0).any() else output.log()
        module.zero_grad()
        (-log_p[range(_CASES), case["target_batch"][0] - 1].sum()).backward()
        for weights in module.parameters():  # so that each gradient is found where its weights were
            weights.data = weights.data * 0 if weights.grad is None else weights.grad.to_dense()
    found = matched_weights(arrays_in({"words": words, "module": module}), forward.weights)
    return judge_gradients(case, list(found.values()))
