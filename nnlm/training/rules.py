"""How `momentum` and `adam` move a weight.

A step takes the weights, what the trainer remembers of each, and their gradients, which are sums
over the batch. It returns the new weights and memory. NumPy gives it whole arrays, and compiled
code one number at a time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Memory = tuple[Any, ...]  # each shaped like the weights


class MomentumRule(NamedTuple):
    momentum: float
    rate: float  # the learning rate over the batch size


def momentum_step(
    weights: Any, memory: Memory, gradient: Any, rule: MomentumRule
) -> tuple[Any, Memory]:
    (velocity,) = memory  # the course's delta, times the batch size
    velocity = rule.momentum * velocity + gradient
    return weights - rule.rate * velocity, (velocity,)


class AdamRule(NamedTuple):
    """The numbers of one step of Adam (Kingma and Ba, 2015; Loshchilov and Hutter, 2019)."""

    per_case: float  # 1 / batchsize
    mean_share: float  # 1 - beta1
    square_share: float  # 1 - beta2
    kept: float  # the share of a weight that weight decay leaves
    rate: float  # this and epsilon are corrected for the means' start at zero
    epsilon: float
    negligible: float = 1e-30  # a smaller mean would soon be subnormal, and so slow


def adam_step(weights: Any, memory: Memory, gradient: Any, rule: AdamRule) -> tuple[Any, Memory]:
    mean, square = memory
    gradient = gradient * rule.per_case
    mean = mean + rule.mean_share * (gradient - mean)
    mean = mean * (abs(mean) > rule.negligible)
    square = square + rule.square_share * (gradient * gradient - square)
    return rule.kept * weights - rule.rate * adam_direction(mean, square, rule), (mean, square)


def adam_direction(mean: Any, square: Any, rule: AdamRule) -> Any:
    return mean / (np.sqrt(square) + rule.epsilon)


Rule = MomentumRule | AdamRule
STEPS: dict[type, Callable[..., Any]] = {MomentumRule: momentum_step, AdamRule: adam_step}
