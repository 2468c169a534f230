"""Resuming a checkpoint, and refusing whatever would make the resumed run a different one."""

from dataclasses import replace
from typing import Any

from nnlm.api.loading import model_from_archive, recorded_plugin
from nnlm.api.offers import Options
from nnlm.api.recipe import Recipe
from nnlm.api.registry import KINDS, plugin_objects
from nnlm.api.request import Request, preset_named
from nnlm.data.sources import DataSource, Source, source_at
from nnlm.errors import NnlmError
from nnlm.files.archive import well_formed
from nnlm.files.reading import PathLike
from nnlm.model.network import Network
from nnlm.model.origins import read_as_by
from nnlm.options import configured, option_values
from nnlm.training.checkpoint import SavedRun
from nnlm.training.run import Run
from nnlm.training.settings import Settings

_FREE_TO_CHANGE = {"epochs", "threads"}


class Resumption:
    def __init__(self, path: PathLike, options: Options, code: str | None) -> None:
        self._path = path
        self._saved = SavedRun(path)
        objects = plugin_objects(options)
        self._model = model_from_archive(self._saved.archive, path, objects)
        if self._model.data.get("code") != code:
            command = "nnlm train" if code else "nnlm assignment train DIR"
            raise NnlmError(f"{path}: `{command}` began this run, so resume it with that.")
        with well_formed(path):
            recorded = self._every_option(objects)
        self._planned_epochs = recorded["epochs"]
        self.request = Request(_with_presets_parts(options), from_model=recorded)
        self._refuse_changes(Request({}, from_model=recorded).draft, self.request.draft)
        position = self._saved.position
        begun = position.epoch - (position.batch == 0)
        if self.request.draft.settings.epochs < begun:
            raise NnlmError(f"{path}: epochs is the total, and the run has reached epoch {begun}.")

    def _every_option(self, objects: list[object]) -> dict[str, Any]:
        """With those that the checkpoint predates, so that no default of today's reaches it."""
        options = option_values(configured(Settings, self._model.settings))
        for kind in KINDS:
            record = self._model.plugins[kind]
            options[kind] = recorded_plugin(kind, record, objects).factory
            values = option_values(configured(options[kind], record.options))
            options |= {f"{record.name}.{name}": value for name, value in values.items()}
        return options

    def source(self, data: DataSource) -> DataSource:
        if (source := source_at(self._saved.data_path, data)) is None:
            raise NnlmError(f"{self._path}: its data came from Python, so pass it again.")
        return source

    def restored_run(self, source: Source, network: Network) -> Run:
        """Its text is read as when it began, even if a default or a tokeniser has changed since."""
        recipe = self.request.draft
        began_on = self._model.data
        dataset = read_as_by(self._model, source)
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

    def _refuse_changes(self, saved: Recipe, asked: Recipe) -> None:
        recorded = saved.flat()
        changes = [
            f"{name} is {recorded[name]}, not {value}"
            for name, value in asked.flat().items()
            if name not in _FREE_TO_CHANGE and recorded.get(name, value) != value
        ]
        if changes:
            raise NnlmError(
                f"{self._path}: cannot resume with other settings: its {'; '.join(changes)}. "
                "A checkpoint remembers its settings, so you can leave them out."
            )


def _with_presets_parts(options: Options) -> Options:
    """A preset of other parts means another run. Its numbers may have been tuned since, though."""
    if options.get("preset") is None:
        return options
    defaults = preset_named(options["preset"]).defaults
    parts = {kind: defaults[kind] for kind in KINDS if kind in defaults}
    return parts | {name: value for name, value in options.items() if value is not None}
