"""From what a run was asked to be, to its `Recipe`. Every default is settled here.

1. `Request` chooses the three plugins, and refuses a bad option.
2. The caller reads the data.
3. `Request.recipe` merges the list in `Request._offers`.
"""

import difflib
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NoReturn

from nnlm.api.keywords import GENSIM_NAMES
from nnlm.api.offers import USER, Offer, Options, has_option, plain_name
from nnlm.api.presets import COURSE, ON_TEXT, Preset
from nnlm.api.recipe import Part, Recipe
from nnlm.api.registry import KINDS, Plugin, registry
from nnlm.data.dataset import Dataset
from nnlm.errors import NnlmError
from nnlm.model.members import Members, members_of
from nnlm.model.network import Network
from nnlm.options import loose_attributes, one_of, option_values, options_of
from nnlm.training.settings import Settings

_NONE: Options = {}
_COURSES_PARTS = {"arch": "ngram", "output_layer": "softmax", "trainer": "momentum"}


class Request:
    """A run before its data is read.

    options: What the user gave, as `nnlm.train` takes it.
    is_text: Whether the data is running text, and not a data set of n-grams.
    from_model: The options of the model that it starts from, or of its checkpoint.
    for_fairness: Defaults that a sweep needs, so that its runs compare.
    """

    def __init__(
        self,
        options: Options,
        is_text: bool = False,
        from_model: Options = _NONE,
        for_fairness: Options = _NONE,
    ) -> None:
        self.with_fairness = partial(Request, options, is_text, from_model)
        given = {plain_name(name): value for name, value in options.items() if value is not None}
        named = given.pop("preset", None)
        self._given = _spelled_out(given)
        self._from_model = from_model
        self._for_fairness = for_fairness
        self._preset = COURSE if named is None else preset_named(named)
        self._task = COURSE  # the preset that applies because none was named
        if is_text and named is None:
            self._task = registry().presets.get(ON_TEXT, COURSE)
        self._arch = Members()

        arch = self._first_choice("arch")
        self._arch = members_of(arch.instance)
        if arch.instance.context_size is None:  # word2vec is another task, with its own defaults
            self._task = COURSE
        layer = self._first_choice("output_layer")
        trainer = self._trainer(arch, layer)
        self.plugins = {part.plugin.kind: part.plugin for part in (arch, layer, trainer)}
        self.unused = _unused(given, list(self.plugins.values()))
        # All but the defaults that depend on the data. It says how to read that.
        self.draft = Recipe.merged(self.plugins, self._offers())

    def _offers(self, dataset: Dataset | None = None) -> list[Offer]:
        """The one order of precedence: a later offer beats an earlier one."""
        return [
            Offer("the course", _COURSES_PARTS),
            Offer("the data", _suited_to(dataset) if dataset else {}),
            Offer("the task", _defaults_of(self._task, dataset)),
            Offer("the architecture", _defaults_of(self._arch, dataset)),
            Offer("the preset", _defaults_of(self._preset, dataset)),
            Offer("the sweep", self._for_fairness),
            Offer("the model", self._from_model),
            Offer(USER, self._given),
        ]

    def recipe(self, dataset: Dataset) -> Recipe:
        offers = self._offers(dataset)
        if not dataset.ngram_size:
            interval = _validation_interval(Recipe.merged(self.plugins, offers), dataset)
            offers.insert(0, Offer("the data", {"validate_every": interval}))
        return Recipe.merged(self.plugins, offers)

    @property
    def has_defaults_for_text(self) -> bool:
        return self._task is not COURSE

    def offered_to_every_layer(self) -> set[str]:
        """The defaults that name no plugin, such as `tied`."""
        sources = (self._task, self._arch, self._preset)
        return {name for source in sources for name in source.defaults if "." not in name}

    def serving_trainers(self) -> list[type]:
        """Those that are offered and can train it, with the first choice first."""
        network = self.draft.network
        return [t.plugin.factory for t in self._choices("trainer") if t.instance.serves(network)]

    def _choices(self, kind: str) -> Iterator[Part]:
        """From the last offer to the first. The user's own choice is the only one."""
        offers = self._offers()
        for origin, options in reversed(offers):
            if options.get(kind) is not None:
                yield Part.offered(registry().identify(kind, options[kind]), offers)
                if origin == USER:
                    return

    def _first_choice(self, kind: str) -> Part:
        return next(self._choices(kind))

    def _trainer(self, arch: Part, layer: Part) -> Part:
        network = Network(arch.instance, layer.instance)
        for trainer in self._choices("trainer"):
            if trainer.instance.serves(network):
                return trainer
        raise NnlmError(
            f"The trainer {self._first_choice('trainer').plugin.name} cannot train "
            f"{arch.plugin.name} with {layer.plugin.name}. Choose momentum or adam."
        )

    def refuse_unused(self, *others: "Request") -> None:
        """Each option must apply to this run, or to one of the others."""
        for name in self.unused:
            if all(name in other.unused for other in others):
                self._refuse(name)

    def _refuse(self, name: str) -> NoReturn:
        if name in GENSIM_NAMES:
            raise NnlmError(f"'{name}' is gensim's name for it. Here it is {GENSIM_NAMES[name]}.")
        valid = [f"{p.name}.{o}" for p in self.plugins.values() for o in options_of(p.factory)]
        valid += options_of(Settings)
        advice = f"Valid: {', '.join(valid)}."
        if owners := [plugin.name for plugin in registry().plugins if has_option(plugin, name)]:
            problem = f"belongs to {' and '.join(owners)}, not in use here"
            if "momentum" in owners and self.has_defaults_for_text:
                problem += ". For the course's network and trainer, choose the preset `course`"
            raise NnlmError(f"The option '{name}' {problem}. {advice}")
        keywords = [option.rpartition(".")[2] for option in valid]
        if close := difflib.get_close_matches(name, keywords, 1):
            advice = f"Did you mean `{close[0]}=`?"
        raise NnlmError(f"The option '{name}' is unknown. {advice}")


def preset_named(name: str | Preset) -> Preset:
    if isinstance(name, Preset):
        return name
    presets = registry().presets
    return presets[one_of("preset", name, tuple(presets))]


def _defaults_of(source: Preset | Members, dataset: Dataset | None) -> Options:
    if dataset is None or source.defaults_for is None:
        return source.defaults
    return {**source.defaults, **source.defaults_for(dataset)}


def _suited_to(dataset: Dataset) -> Options:
    if dataset.ngram_size:
        return {"context": dataset.ngram_size - 1}
    return {"shuffle": True}  # a text may be sorted


def _validation_interval(recipe: Recipe, dataset: Dataset) -> int:
    """Thousands of batches, enough that validation stays under a tenth of the time."""
    usual = Settings().validate_every
    cost = 0.5  # of scoring a case, as a share of training on one
    if recipe.network.loss_name != "CE":
        cost += len(dataset.vocabulary) / 1000  # it trains on a few words, but scores them all
    batches = len(dataset.valid) * cost / recipe.trainer_members.batchsize
    return usual * max(1, math.ceil(10 * batches / usual))


def _spelled_out(given: Options) -> Options:
    """An object stands for its class and every one of its options. A keyword beside it wins."""
    of_objects: dict[str, object] = {}
    for kind in KINDS:
        choice = given.get(kind)
        if isinstance(choice, str | type | None):
            continue
        registry().identify(kind, choice)  # which says what it lacks
        refuse_loose_attributes(choice)
        of_objects |= {f"{kind}.{option}": value for option, value in option_values(choice).items()}
    return {**of_objects, **given}


def refuse_loose_attributes(plugin: object) -> None:
    if loose := loose_attributes(plugin):
        name = type(plugin).__name__
        raise NnlmError(
            f"{name}.{loose[0]} would not be saved with the model. Make {name} a dataclass, with "
            f"{loose[0]} as a field."
        )


def _unused(given: Options, plugins: Sequence[Plugin]) -> list[str]:
    """The options that reach no plugin. One that reaches two is an error."""
    unused = []
    for name in given:
        if name in KINDS or name in options_of(Settings):
            continue
        takers = [plugin.name for plugin in plugins if has_option(plugin, name)]
        if len(takers) > 1:
            raise NnlmError(f"{' and '.join(takers)} both have '{name}': write {takers[0]}.{name}.")
        if not takers:
            unused.append(name)
    return unused


def recipe_for(options: Options, dataset: Dataset | None = None) -> Recipe:
    """For a caller that has its data already, or needs none."""
    request = Request(options, is_text=dataset is not None and not dataset.ngram_size)
    request.refuse_unused()
    return request.draft if dataset is None else request.recipe(dataset)
