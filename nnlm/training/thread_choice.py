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
        self._seconds = 0.0
        self._steps = 0
        self._is_trial = True
        self._until_trial = self._trials_apart = 2

    def record(self, seconds: float, steps: int) -> None:
        self._seconds = self._seconds + seconds
        self._steps = self._steps + steps
        if self._most == 1 or self._seconds < _TRIAL_SECONDS:
            return
        pace = self._pace
        now = self._seconds / self._steps
        before = now if self._is_trial else pace[self.threads]
        pace[self.threads] = before + _SMOOTHING * (now - before)
        self._seconds = 0.0
        self._steps = 0
        self._is_trial = False
        if 1 not in pace:
            self.threads = 1
            self._is_trial = True
        elif pace[self._most] <= pace[1]:
            self.threads = self._most
            self._until_trial = 2
            self._trials_apart = 2
        elif self._until_trial > 0:
            self.threads = 1
            self._until_trial = self._until_trial - 1
        else:
            self.threads = self._most
            self._is_trial = True
            self._until_trial = self._trials_apart = min(2 * self._trials_apart, _MOST_TRIALS_APART)
