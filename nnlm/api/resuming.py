"""Opening a checkpoint, and refusing whatever would make the resumed run a different one."""

from collections.abc import Mapping
from typing import Any

from nnlm.api.loading import model_from_archive, recorded_plugin
from nnlm.api.recipe import Recipe, flat_options, plan
from nnlm.api.registry import KINDS, registry
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource
from nnlm.data.text import Paths
from nnlm.errors import NnlmError
from nnlm.files.archive import read_archive, well_formed
from nnlm.files.reading import PathLike, first_bytes
from nnlm.options import option_values
from nnlm.training.checkpoint import restore_checkpoint
from nnlm.training.run import Position, Run

_FREE_TO_CHANGE = {"epochs", "threads"}


class Checkpoint:
    def __init__(self, path: PathLike, options: Mapping[str, Any], code: str | None) -> None:
        first_bytes(path)  # names a missing file as such
        archive = read_archive(path)
        if archive is None or "checkpoint" not in archive.header:
            raise NnlmError(f"{path}: this is not a checkpoint; `--checkpoint FILE` writes those.")
        self._path, self._archive = path, archive
        objects = [options[kind] for kind in KINDS if not isinstance(options.get(kind), str | None)]
        self._model = model_from_archive(archive, path, objects)
        if self._model.data.get("code") != code:
            command = "nnlm train" if code else "nnlm assignment train DIR"
            raise NnlmError(f"{path}: `{command}` began this run, so resume it with that.")
        with well_formed(path):
            self._data_path = archive.header["checkpoint"]["data_path"]
            position = Position(**archive.header["checkpoint"]["position"])
            recorded = flat_options(self._model.plugins, self._model.settings)
            classes = {
                k: recorded_plugin(k, self._model.plugins[k], objects).factory for k in KINDS
            }

        chosen = {k: registry().identify(k, options[k]).name for k in KINDS if options.get(k)}
        self._refuse_changes(recorded, chosen)
        self.recipe = plan(options, recorded | classes)
        self._refuse_changes(recorded, self.recipe.flat())
        epochs, begun = self.recipe.settings.epochs, position.epoch - (position.batch == 0)
        if epochs < begun:
            raise NnlmError(f"{path}: epochs is the total, and the run has reached epoch {begun}.")
        if epochs != recorded["epochs"] and self.recipe.trainer.follows_schedule:
            raise NnlmError(
                f"{path}: epochs cannot change from {recorded['epochs']} to {epochs}, because the "
                f"learning rate of {recorded['trainer']} falls to zero over the whole run."
            )

    def source(self, data: DataSource) -> DataSource:
        if data is not None:
            return data
        if not isinstance(self._data_path, str | list):
            raise NnlmError(f"{self._path}: its data came from Python, so pass it again.")
        return self._data_path if isinstance(self._data_path, str) else Paths(self._data_path)

    def restored_run(self, dataset: Dataset, recipe: Recipe) -> Run:
        model = self._model
        if dataset.fingerprint != model.data.get("fingerprint"):
            raise NnlmError(
                f"{self._path}: the data differs: the run began on {model.data.get('name')}, and "
                f"what {dataset.name} holds now is not the same."
            )
        model.network, model.settings = recipe.network, option_values(recipe.settings)
        run = Run(model, dataset, recipe.trainer, recipe.settings)
        with well_formed(self._path):
            restore_checkpoint(run, self._archive)
        return run

    def _refuse_changes(self, recorded: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
        changes = [
            f"{name} is {recorded[name]}, not {value}"
            for name, value in wanted.items()
            if name not in _FREE_TO_CHANGE and recorded.get(name, value) != value
        ]
        if changes:
            raise NnlmError(
                f"{self._path}: cannot resume with other settings: its {'; '.join(changes)}."
            )
