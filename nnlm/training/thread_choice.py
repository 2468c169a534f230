"""One thread or all, by which is faster just now. The result is the same either way."""

_TRIAL_SECONDS = 0.03
_MOST_TRIALS_APART = 64
_SMOOTHING = 0.25  # the weight of a new timing, so that one slow moment does not decide


class ThreadChoice:
    """All are slower when another program holds a core.

    One thread is timed once at the start. While that is the faster way, all are tried again from
    time to time, and ever more rarely.
    """

    def __init__(self, most: int) -> None:
        self.threads = self._most = most
        self._pace: dict[int, float] = {}  # seconds a step, by threads
        self._seconds, self._steps, self._is_trial = 0.0, 0, True
        self._until_trial = self._trials_apart = 2

    def record(self, seconds: float, steps: int) -> None:
        self._seconds, self._steps = self._seconds + seconds, self._steps + steps
        if self._most == 1 or self._seconds < _TRIAL_SECONDS:
            return
        pace, now = self._pace, self._seconds / self._steps
        before = now if self._is_trial else pace[self.threads]
        pace[self.threads] = before + _SMOOTHING * (now - before)
        self._seconds, self._steps, self._is_trial = 0.0, 0, False
        if 1 not in pace:
            self.threads, self._is_trial = 1, True
        elif pace[self._most] <= pace[1]:
            self.threads, self._until_trial, self._trials_apart = self._most, 2, 2
        elif self._until_trial > 0:
            self.threads, self._until_trial = 1, self._until_trial - 1
        else:
            self.threads, self._is_trial = self._most, True
            self._until_trial = self._trials_apart = min(2 * self._trials_apart, _MOST_TRIALS_APART)
