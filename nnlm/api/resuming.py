"""Resuming a checkpoint, and refusing whatever would make the resumed run a different one."""

from dataclasses import replace

from nnlm.api.loading import model_from_archive, recorded_plugin
from nnlm.api.presets import preset_options
from nnlm.api.recipe import Options, flat_options, recipe_for
from nnlm.api.registry import KINDS, plugin_objects
from nnlm.data.sources import DataSource, Source, source_at
from nnlm.errors import NnlmError
from nnlm.files.archive import well_formed
from nnlm.files.reading import PathLike
from nnlm.model.network import Network
from nnlm.model.origins import read_as_by
from nnlm.options import option_values
from nnlm.training.checkpoint import SavedRun
from nnlm.training.run import Run

_FREE_TO_CHANGE = {"epochs", "threads"}


class Resumption:
    def __init__(self, path: PathLike, options: Options, code: str | None) -> None:
        self._path, self._saved = path, SavedRun(path)
        objects = plugin_objects(options)
        self._model = model = model_from_archive(self._saved.archive, path, objects)
        if model.data.get("code") != code:
            command = "nnlm train" if code else "nnlm assignment train DIR"
            raise NnlmError(f"{path}: `{command}` began this run, so resume it with that.")
        with well_formed(path):
            classes = {k: recorded_plugin(k, model.plugins[k], objects).factory for k in KINDS}
            recorded = flat_options(model.plugins, model.settings)
        self._planned_epochs, preset = recorded["epochs"], preset_options(options.get("preset"))
        saved = recipe_for({}, recorded | classes)  # with the defaults of options that it predates
        asked = {name: value for name, value in preset.items() if name not in _FREE_TO_CHANGE}
        self.recipe = recipe_for({**options, "preset": None}, recorded | classes | asked)
        self._refuse_changes(saved.flat(), self.recipe.flat())
        position = self._saved.position
        if self.recipe.settings.epochs < (begun := position.epoch - (position.batch == 0)):
            raise NnlmError(f"{path}: epochs is the total, and the run has reached epoch {begun}.")

    def source(self, data: DataSource) -> DataSource:
        if (source := source_at(self._saved.data_path, data)) is None:
            raise NnlmError(f"{self._path}: its data came from Python, so pass it again.")
        return source

    def restored_run(self, source: Source, network: Network) -> Run:
        """Its text is read as when it began, even if a default or a tokeniser has changed since."""
        recipe, began_on, dataset = self.recipe, self._model.data, read_as_by(self._model, source)
        if dataset.fingerprint != began_on.get("fingerprint"):
            raise NnlmError(
                f"{self._path}: the data differs: the run began on {began_on.get('name')}, and "
                f"what {' or '.join([dataset.name, *dataset.split_names.values()])} holds now is "
                "not the same."
            )
        model = replace(self._model, network=network, settings=option_values(recipe.settings))
        run = Run(model, dataset, recipe.trainer, recipe.settings)
        with well_formed(self._path):
            self._saved.restore(run)
        epochs = recipe.settings.epochs
        if epochs != self._planned_epochs and recipe.trainer_members.follows_schedule:
            raise NnlmError(
                f"{self._path}: epochs cannot change from {self._planned_epochs} to {epochs}, as "
                f"the steps of {recipe.plugins['trainer'].name} follow a schedule over the whole "
                "run (follows_schedule). --init (init= in Python) starts a new run from this model."
            )
        return run

    def _refuse_changes(self, recorded: Options, wanted: Options) -> None:
        changes = [
            f"{name} is {recorded[name]}, not {value}"
            for name, value in wanted.items()
            if name not in _FREE_TO_CHANGE and recorded.get(name, value) != value
        ]
        if changes:
            raise NnlmError(
                f"{self._path}: cannot resume with other settings: its {'; '.join(changes)}. "
                "A checkpoint remembers its settings, so you can leave them out."
            )
