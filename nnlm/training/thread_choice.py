"""One thread or all, by which is faster just now. The result is the same either way."""

_TRIAL_SECONDS = 0.03
_MOST_TRIALS_APART = 64
_SMOOTHING = 0.25  # the weight of a new timing, so that one slow moment does not decide


class ThreadChoice:
    """All are slower when another program holds a core.

    The slower way is tried again from time to time, and ever more rarely while it stays slower.
    """

    def __init__(self, most: int) -> None:
        self.threads = self._most = most
        self._pace = {1: 0.0, most: 0.0}  # seconds a step, by threads
        self._seconds, self._steps, self._is_trial = 0.0, 0, True
        self._until_trial = self._trials_apart = 2

    def record(self, seconds: float, steps: int) -> None:
        self._seconds, self._steps = self._seconds + seconds, self._steps + steps
        if self._most == 1 or self._seconds < _TRIAL_SECONDS:
            return
        pace, weight = self._pace, 1 if self._is_trial else _SMOOTHING
        pace[self.threads] += weight * (self._seconds / self._steps - pace[self.threads])
        self._seconds, self._steps = 0.0, 0
        self._until_trial -= 1
        faster, slower = sorted((self._most, 1), key=pace.__getitem__)
        self._is_trial = self._until_trial <= 0 or not pace[faster]
        self.threads = slower if self._until_trial <= 0 else faster
        if self._until_trial <= 0:
            self._until_trial = self._trials_apart = min(2 * self._trials_apart, _MOST_TRIALS_APART)
