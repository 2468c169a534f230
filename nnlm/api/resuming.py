"""Resuming a checkpoint, and refusing whatever would make the resumed run a different one."""

from dataclasses import replace

from nnlm.api.loading import model_from_archive, recorded_plugin
from nnlm.api.presets import preset_options
from nnlm.api.recipe import Options, flat_options, plain_name, plan
from nnlm.api.registry import KINDS, plugin_objects, registry
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, located, source_at
from nnlm.errors import NnlmError
from nnlm.files.archive import well_formed
from nnlm.files.reading import PathLike
from nnlm.model.network import Network
from nnlm.model.origins import read_as_by
from nnlm.options import option_values
from nnlm.training.checkpoint import SavedRun
from nnlm.training.run import Run
from nnlm.training.schedules import follows_schedule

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
        chosen = {k: registry().identify(k, options[k]).name for k in KINDS if options.get(k)}
        self._refuse_changes(recorded, chosen)
        self.recipe = plan(options, recorded | classes)
        unchanged = plan({}, recorded | classes)  # with the defaults of options that it predates
        self._refuse_changes(unchanged.flat(), self.recipe.flat())
        preset = preset_options(options.get("preset"))
        overridden = {
            plain_name(name).rpartition(".")[2] for name in options if options[name] is not None
        }
        self._refuse_changes(
            recorded, {n: v for n, v in preset.items() if n.rpartition(".")[2] not in overridden}
        )
        self._check_epochs()
        self._planned_epochs = recorded["epochs"]

    def source(self, data: DataSource) -> DataSource:
        if (source := source_at(self._saved.data_path, data)) is None:
            raise NnlmError(f"{self._path}: its data came from Python, so pass it again.")
        return source

    def dataset(self, source: DataSource) -> Dataset:
        """Read as when the run began, even if a default or a tokeniser has changed since."""
        return read_as_by(self._model, located(source))

    def restored_run(self, dataset: Dataset, network: Network) -> Run:
        recipe, began_on = self.recipe, self._model.data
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
        if epochs != self._planned_epochs and follows_schedule(recipe.trainer, run.job):
            raise NnlmError(
                f"{self._path}: epochs cannot change from {self._planned_epochs} to {epochs}, as "
                f"the steps of {recipe.plugins['trainer'].name} follow a schedule over the whole "
                "run. --init (init= in Python) starts a new run from this model."
            )
        return run

    def _check_epochs(self) -> None:
        position, epochs = self._saved.position, self.recipe.settings.epochs
        begun = position.epoch if position.batch else position.epoch - 1
        if epochs < begun:
            raise NnlmError(
                f"{self._path}: epochs is the total, and the run has reached epoch {begun}."
            )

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
