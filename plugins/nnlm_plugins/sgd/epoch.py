"""One epoch of the compiled trainer: chunks of the corpus, shared out among lock-free threads."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from nnlm import EMBEDDINGS, DivergedError, Job, Step, spread
from nnlm_plugins.cbow import CBOW
from nnlm_plugins.labelled_rows import TABLE
from nnlm_plugins.sgd import sampling, simd, update
from nnlm_plugins.sgd.lanes import Lanes
from nnlm_plugins.windows import Windowed
from nnlm_plugins.word_rows import noise_distribution

_CHUNK_WORK = 30_000_000  # tokens x window x rows x dimensions: a few milliseconds
_CHUNKS_A_STEP = 32  # for each thread; the threads meet after each step, for Ctrl-C and checkpoints
_FEWEST_CHUNKS = 64  # so that the rate falls smoothly on a small corpus too
_DIVERGED_LOSS = 50.0  # a row; an untrained one loses log 2


class Epoch:
    def __init__(self, job: Job, number: int, rate: Callable[[float], float]) -> None:
        self._job = job
        self._number = number
        self._rate = rate
        self._arch = arch = cast(Windowed, job.network.architecture)
        self._keep = sampling.as_thresholds(arch.keep_probabilities(job.counts))
        self._negatives = getattr(job.network.output_layer, "negatives", 0)
        self._alias = sampling.alias_table(
            noise_distribution(job.arrays) if self._negatives else np.ones(1)
        )
        self._paths = job.arrays.get("tree_paths", np.empty((0, 0), np.int32))
        self._codes = job.arrays.get("tree_codes", np.empty((0, 0), np.int8))
        self._most_rows = max(1 + self._negatives, self._paths.shape[1])

        self._lanes = Lanes(self._paths, job.counts, 1 if TABLE in job.frozen else job.threads)
        self._inputs = self._padded(EMBEDDINGS)
        self._outputs = self._padded(TABLE, self._lanes.spare_rows)

        rng = job.stream(number)
        self._window_key, self._noise_key = rng.integers(2**64, size=2, dtype=np.uint64)
        size = _CHUNK_WORK // (arch.window * self._most_rows * max(arch.numhid1, 100))
        self._chunks = job.corpus.blocks(max(1, min(size, len(job.corpus) // _FEWEST_CHUNKS)))
        if job.settings.shuffle:
            rng.shuffle(self._chunks)

    def compile(self) -> None:
        self.train(self.windows(0, 0), self.noise(0, 0), rate=0.0)

    def steps(self, cursor: int) -> Iterator[Step]:
        lanes = range(self._job.threads)
        step_size = _CHUNKS_A_STEP * len(lanes)
        for first in range(cursor, len(self._chunks), step_size):
            stop = min(first + step_size, len(self._chunks))
            self._lanes.hand_out(self._outputs)
            waiting = iter(range(first, stop))  # one queue for all threads
            done = spread(functools.partial(self._train_chunks, waiting), lanes)
            loss, examples = map(sum, zip(*itertools.chain(*done), strict=True))
            self._lanes.average(self._outputs)
            if not loss <= _DIVERGED_LOSS * self._most_rows * examples:
                raise DivergedError("Training diverged: the loss blew up. Lower the learning rate.")
            yield Step(loss, examples, stop / len(self._chunks), stop)

    def windows(self, start: int, stop: int) -> sampling.Windows:
        corpus = self._job.corpus
        window = self._arch.window
        least = 1 if self._arch.random_radius else window
        text = (corpus.tokens, corpus.offsets, start, stop)
        radii = (least, window)
        return sampling.Windows(*sampling.cut_windows(*text, self._keep, *radii, self._window_key))

    def noise(self, start: int, count: int) -> np.ndarray:
        return sampling.draw_noise(self._alias, start, count, self._negatives, self._noise_key)

    def train(
        self, windows: sampling.Windows, noise: np.ndarray, rate: float, lane: int = 0
    ) -> tuple[float, int]:
        is_cbow = isinstance(self._arch, CBOW)
        is_mean = getattr(self._arch, "pooling", None) == "mean"
        return update.train_windows(
            simd.as_table(self._inputs),
            simd.as_table(self._outputs),
            self._lanes.places[lane % len(self._lanes.places)],
            *windows,
            noise,
            self._paths,
            self._codes,
            is_cbow,
            is_mean,
            EMBEDDINGS not in self._job.frozen,
            TABLE not in self._job.frozen,
            rate,
        )

    def _train_chunks(self, waiting: Iterator[int], lane: int) -> list[tuple[float, int]]:
        results = []
        for index in waiting:
            start, stop = self._chunks[index]
            windows = self.windows(start, stop)
            rate = self._rate(self._job.progress(self._number, index / len(self._chunks)))
            results.append(self.train(windows, self.noise(start, len(windows.centre)), rate, lane))
        return results

    def _padded(self, name: str, spare_rows: int = 0) -> np.ndarray:
        """Move an array into padded rows. The model keeps a view, so it is always up to date."""
        arrays = self._job.arrays
        rows = simd.padded(arrays[name], spare_rows)
        arrays[name] = rows[: len(arrays[name]), : arrays[name].shape[1]]
        return rows
