"""Running the quiz's experiments, each distinct run once."""

import json
from dataclasses import dataclass
from typing import Any

from nnlm.api.request import recipe_for
from nnlm.api.training import new_run
from nnlm.data.dataset import Dataset
from nnlm.data.sources import DataSource, load_dataset
from nnlm.errors import NnlmError
from nnlm.experiments import runs
from nnlm.experiments.questions import EXPERIMENTS
from nnlm.experiments.runs import DEFAULT_FOLDER, Progress, Result
from nnlm.experiments.tasks import DEFAULT_SEED, plan_tasks
from nnlm.files.reading import PathLike
from nnlm.model.scoring import Split
from nnlm.options import checked


@dataclass(frozen=True)
class Quiz:
    dataset: Dataset
    options: dict[str, Any]  # shared by every run
    most_epochs: int
    results: dict[str, Result]  # by `_identity`

    def result(self, changes: dict[str, Any]) -> Result:
        return self.results[_identity(self.dataset, changes)]

    def ce_after(self, changes: dict[str, Any], epochs: int) -> tuple[float, float] | None:
        """Training and validation CE. A shorter run is a prefix of a longer one with its seed."""
        if not (model := self.result(changes).model):
            return None
        epoch = model.history.epochs[min(epochs, self.most_epochs) - 1]
        return epoch.value, next(p.value for p in model.history.validation if p[:2] == epoch[:2])

    def zero_weights_ce(self) -> float:
        run = new_run(self.dataset, recipe_for({"preset": "course", "init_wt": 0}, self.dataset))
        return Split(run.job.network, self.dataset.valid).losses(run.model.arrays).mean()


def run_quiz(
    data: DataSource = None,
    *,
    seed: int = DEFAULT_SEED,
    dtype: str | None = None,
    most_epochs: int = 10,
    folder: PathLike | None = DEFAULT_FOLDER,
    jobs: int | None = None,
    progress: Progress = None,
) -> Quiz:
    """Train everything that the quiz needs. `most_epochs` shortens the runs, for a quick look.

    Unless `dtype` is given, the default model is float64, so that it is Octave's own. The other
    runs give only CEs, and take float32, which is nearly twice as fast.
    """
    most_epochs = checked("epochs", most_epochs, "int", at_least=1)
    dataset = load_dataset(data)
    options = {"preset": "course", "seed": seed, "dtype": dtype or "float32"}
    if not len(dataset.valid):
        raise NnlmError(f"{dataset.name}: the quiz needs validation data.")
    longest: dict[str, dict[str, Any]] = {}
    for experiment in EXPERIMENTS:
        for changes in experiment.runs:
            run = longest.setdefault(_identity(dataset, changes), {**changes, "epochs": 0})
            run["epochs"] = min(max(run["epochs"], *experiment.epochs), most_epochs)
    if dtype is None:
        longest[_identity(dataset, {})]["dtype"] = "float64"
    tasks = plan_tasks(dataset, options, list(longest.values()))
    results = runs.train_all(tasks, folder, jobs, progress)
    return Quiz(dataset, options, most_epochs, dict(zip(longest, results, strict=True)))


def _identity(dataset: Dataset, changes: dict[str, Any]) -> str:
    """The same for {} and {"momentum": 0.9}, which is the default."""
    return json.dumps(recipe_for({"preset": "course", **changes}, dataset).flat())
