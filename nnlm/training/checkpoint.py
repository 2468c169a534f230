"""Checkpoints: a model file that also holds everything needed to carry on."""

import sys
import time
import warnings
from dataclasses import asdict

from nnlm.data.sources import Address
from nnlm.errors import DivergedError, NnlmError
from nnlm.files.archive import read_archive, well_formed, write_archive
from nnlm.files.reading import PathLike, first_bytes
from nnlm.training.run import Interrupted, Listener, Position, Run


def save_checkpoint(run: Run, path: PathLike, overwrite: bool = False) -> None:
    run.check_finite()
    twister = run.job.rng.bit_generator.state["state"]
    archive = run.model.to_archive()
    archive.header["checkpoint"] = {
        "position": asdict(run.position),
        "rand_position": twister["pos"],
        "data_path": run.data_path,
    }
    archive.arrays["checkpoint/rand_key"] = twister["key"]
    archive.add_group("checkpoint/trainer", run.job.state)
    archive.add_group("checkpoint/best", run.best_arrays)
    archive.add_group("checkpoint/last", run.last_arrays)
    write_archive(path, archive, overwrite)


class SavedRun:
    """A checkpoint as it was read."""

    def __init__(self, path: PathLike) -> None:
        first_bytes(path)  # names a missing file as such
        archive = read_archive(path)
        if archive is None or "checkpoint" not in archive.header:
            raise NnlmError(f"{path}: this is not a checkpoint; `--checkpoint FILE` writes those.")
        self.archive = archive
        self._saved = archive.header["checkpoint"]
        with well_formed(path):
            self.position = Position(**self._saved["position"])
            self.data_path: Address = self._saved["data_path"]

    def restore(self, run: Run) -> None:
        """Put a run of the checkpoint's model where the checkpoint was."""
        archive = self.archive
        key = self.archive.arrays["checkpoint/rand_key"]
        run.position = self.position
        run.job.rng.bit_generator.state = {
            "bit_generator": "MT19937",
            "state": {"key": key, "pos": self._saved["rand_position"]},
        }
        run.job.state.update(archive.group("checkpoint/trainer"))
        run.best_arrays = archive.group("checkpoint/best")
        run.model.arrays.update(archive.group("checkpoint/last"))
        run.model.history.valid_ce = run.model.history.test_ce = None  # until it finishes again


class Checkpointer(Listener):
    """Saves after each epoch, whenever `interval` seconds have passed, and on Ctrl-C."""

    each_step = False

    def __init__(self, path: PathLike, interval: float, overwrite: bool) -> None:
        self._path = path
        self._interval = interval
        self._overwrite = overwrite
        self._due = time.monotonic() + interval

    def stepped(self, run: Run) -> None:
        if time.monotonic() >= self._due:
            self.save(run)

    def epoch_ended(self, run: Run) -> None:
        self.save(run)

    def closed(self, run: Run) -> None:
        if isinstance(stop := sys.exception(), Interrupted) and self.save(run):
            stop.checkpoint = self._path

    def save(self, run: Run) -> bool:
        """A full disk is no reason to lose the run as well, so it only warns."""
        try:
            save_checkpoint(run, self._path, self._overwrite)
        except DivergedError:
            raise
        except NnlmError as error:
            warnings.warn(f"{error} Any earlier checkpoint stands.")
            return False
        finally:
            self._due = time.monotonic() + self._interval
        return True
