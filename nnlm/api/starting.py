"""Starting a run from a trained model: what it inherits, and which weights carry over."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nnlm.api.loading import load
from nnlm.api.recipe import Recipe
from nnlm.api.registry import registry
from nnlm.data.dataset import Dataset
from nnlm.data.reading import EDITION
from nnlm.data.sources import NAMES_FROM_PYTHON, DataSource, Source, is_text, located, source_name
from nnlm.data.splitting import Texts
from nnlm.data.tokenisers import BY_LETTERS
from nnlm.data.vocabulary import UNKNOWN
from nnlm.errors import NnlmError, log
from nnlm.files.reading import PathLike
from nnlm.model.members import Members
from nnlm.model.model import Model
from nnlm.model.origins import is_held_out, own_data, reading_of
from nnlm.model.protocols import EMBEDDINGS, Arrays
from nnlm.options import option_values, options_with_role
from nnlm.training.run import is_validated


class Start:
    """The model that `init` names."""

    def __init__(self, init: PathLike | Model, plugins: Sequence[object] = ()) -> None:
        if not isinstance(init, str | os.PathLike | Model):
            raise NnlmError(f"init must be a model or the path of one; got {init!r:.60}.")
        self.model = init if isinstance(init, Model) else load(init, plugins)
        self.name = "a model in Python" if isinstance(init, Model) else Path(init).name
        digest = hashlib.sha256("\0".join(self.model.vocab).encode(errors="replace"))
        for name in sorted(self.model.arrays):
            digest.update(np.ascontiguousarray(self.model.arrays[name]).data)
        self.fingerprint = digest.hexdigest()

    def source(self, data: DataSource) -> DataSource:
        return self._own_data if data is None else data

    @cached_property
    def _own_data(self) -> DataSource:
        return own_data(self.model)

    def options_for(self, arch: object, data: DataSource) -> dict[str, Any]:
        """What a run inherits, given the architecture and the data that were named (or None)."""
        options = self._of_the_network(arch)
        source = located(self.source(data))
        if not is_text(source):
            return options
        reading = reading_of(self.model)
        options["min_count"] = reading.min_count
        if "arch" in options:  # the network and word2vec cut text differently
            options["tokeniser"] = reading.tokeniser
            if reading.tokeniser:  # it learned from text too
                options["cases"] = reading.cases
        if self._is_own(source):
            options["lines"] = reading.lines
        if data is None:
            options |= {"encoding": reading.encoding, "column": reading.column}
        return options

    def edition_for(self, source: Source) -> int:
        """Its own text is read by its own rules, so that the same splits stay held out."""
        return reading_of(self.model).edition if self._is_own(source) else EDITION

    def _is_own(self, source: Source) -> bool:
        names = {source_name(source), self.model.data.get("name")}
        return len(names) == 1 or names == set(NAMES_FROM_PYTHON)

    def encoded(self, texts: Texts) -> Dataset:
        """To train on is to keep every word. Another task, or other units, only borrow vectors."""
        model = self.model
        is_same_task = model.network and model.is_next_word == bool(texts.reading.cases)
        was_in_letters = model.vocabulary.tokeniser in BY_LETTERS
        if not is_same_task or was_in_letters != (texts.reading.tokeniser in BY_LETTERS):
            return texts.dataset()
        dataset = texts.dataset_after(model.vocabulary)
        if dataset.fingerprint == model.data.get("fingerprint"):  # its counts have this text's
            return dataset.after(np.maximum(model.vocabulary.counts - dataset.own_counts, 0))
        return dataset

    def _of_the_network(self, arch: object) -> dict[str, Any]:
        """Options that describe the model itself. How it was trained is for the new run to say."""
        model = self.model
        network = model.network
        sizes: dict[str, Any] = {"arch.numhid1": model.vectors.vector_size}
        if network is None:
            return sizes
        own_arch = network.architecture
        own_layer = network.output_layer
        options: dict[str, Any] = {}
        for kind, part in [("arch", own_arch), ("output_layer", own_layer)]:
            for_training = options_with_role(part, "training")
            for name, value in option_values(part).items():
                if value or name not in for_training:
                    options[f"{model.plugins[kind].name}.{name}"] = value
        if arch is None or self.is_like("arch", arch):
            for name in options_with_role(own_arch, "size"):
                options[f"arch.{name}"] = getattr(own_arch, name)
            options["dtype"] = model.arrays[EMBEDDINGS].dtype.name
            return options | {"arch": type(own_arch), "output_layer": type(own_layer)}
        context_size = getattr(registry().identify("arch", arch).factory, "context_size", 0)
        if (context_size is not None) == network.is_next_word:  # as from skipgram to cbow
            options["output_layer"] = type(own_layer)
        return options | sizes

    def is_like(self, kind: str, choice: object) -> bool:
        """Whether a plugin is the model's own, its parent or its subclass."""
        if self.model.network is None:
            return False
        network = self.model.network
        own = type(network.architecture if kind == "arch" else network.output_layer)
        other = registry().identify(kind, choice).factory
        return issubclass(other, own) or issubclass(own, other)

    def check_sizes(self, arch: object) -> None:
        """In the model's own architecture, another size can only be one that the user gave."""
        if self.model.network is None or type(self.model.network.architecture) is not type(arch):
            return
        theirs = option_values(self.model.network.architecture)
        ours = option_values(arch)
        for name in options_with_role(arch, "size"):
            if theirs.get(name) != ours.get(name):
                raise NnlmError(
                    f"{name} is {ours[name]} in this run, but {theirs[name]} in {self.name}. Leave "
                    "the size out, to take the model's. To start from its word vectors alone, "
                    "convert it to .bin first."
                )


class Transfer:
    """Carries a start's weights over to a new run's arrays, word by word."""

    def __init__(self, start: Start, dataset: Dataset, recipe: Recipe) -> None:
        self._start = start
        self._old = start.model
        self._dataset = dataset
        self._recipe = recipe
        self._rows = self._old.vocabulary.rows_of(dataset.vocabulary.words)  # (V,); -1 if new
        self._known = np.flatnonzero(self._rows >= 0)
        # To a model of sentences a new word was <unk>, so that is where its vectors start.
        was_unknown = self._old.knows_sentences and dataset.earlier_counts is not None
        stand_in = self._old.vocabulary.indices[UNKNOWN] if was_unknown else -1
        self._vector_rows = np.where(self._rows >= 0, self._rows, stand_in)
        words = dataset.vocabulary.words
        self._has_same_words = self._old.vocab == words
        begins_alike = self._old.vocab == words[: len(self._old.vocab)]
        self._has_only_more_words = begins_alike and not self._has_same_words
        if not len(self._known):
            raise NnlmError(f"{start.name} and {dataset.name} have no word in common.")

    def vectors(self) -> np.ndarray:
        """How the old model sees each word as a target, or else as a context; 0 if it is new."""
        axes = self._old.network.layer_members.word_axes if self._old.network else {}
        tables = [
            np.moveaxis(self._old.arrays[name], axis, 0)
            for name, axis in axes.items()
            if axis is not None and name in self._old.arrays and self._old.arrays[name].ndim == 2
        ]
        old = tables[0] if tables else self._old.vectors.matrix
        return np.where(self._rows[:, None] >= 0, old[self._rows], 0)

    def carry_over(self, lower: Arrays, upper: Arrays, counts: np.ndarray) -> dict[str, str]:
        """Fill in the architecture's arrays and the output layer's. Returns the model's record."""
        arch = self._recipe.parts["arch"]
        layer = self._recipe.parts["output_layer"]
        kept = [EMBEDDINGS]
        vectors = self._old.vectors.matrix
        network = self._recipe.network
        if self._start.is_like("arch", arch.instance):
            others = {name: array for name, array in lower.items() if name != EMBEDDINGS}
            kept += self._carried(network.arch_members, others, self._has_same_words)
            lower.update(others)
            is_whole = all(name in kept or a.dtype.kind != "f" for name, a in others.items())
            if is_whole and network.arch_members.word_vectors:  # the other parts are kept too
                vectors = self._old.arrays[EMBEDDINGS]
        if not self._copy(vectors, lower[EMBEDDINGS], 0):
            raise NnlmError(
                f"The word vectors of {self._start.name} have {vectors.shape[1]} numbers, but "
                f"those of this run's {arch.plugin.name} have {lower[EMBEDDINGS].shape[1]}, so "
                "there is nothing to start from."
            )
        is_alike = self._old.is_next_word == network.is_next_word
        new = layer.instance
        if is_alike and self._start.is_like("output_layer", new):
            old = self._old.network and self._old.network.output_layer
            is_same = type(old) is type(new) and option_values(old) == option_values(new)
            grow = network.layer_members.with_more_words
            if is_same and grow and self._has_only_more_words:
                grown = grow(
                    self._old.arrays, self._dataset.vocabulary.words, np.maximum(counts, 1)
                )
                upper.update({name: grown[name].astype(upper[name].dtype) for name in upper})
                kept += upper
            else:
                is_unchanged = is_same and self._has_same_words
                kept += self._carried(network.layer_members, upper, is_unchanged)
        self._report(kept, lower | upper)
        record = {"init": self._start.name, "init_fingerprint": self._start.fingerprint}
        return record | {"init_data": "same" if is_held_out(self._old, self._dataset) else "other"}

    def _carried(self, members: Members, arrays: Arrays, is_unchanged: bool) -> list[str]:
        """An array that `word_axes` does not explain, such as a tree and its table, may depend
        on the words in any way. So those are kept together, and only if nothing has changed."""
        axes = members.word_axes
        names = [n for n in arrays if n in self._old.arrays and (n in axes or is_unchanged)]
        kept = []
        for name in names:
            old = self._old.arrays[name]
            if name not in axes and old.dtype.kind != "f":  # a tree's depth follows the counts
                arrays[name] = old.copy()
            elif not self._copy(old, arrays[name], axes.get(name)):
                continue
            kept.append(name)
        return kept

    def _copy(self, old: np.ndarray, new: np.ndarray, word_axis: int | None) -> bool:
        """Whether it fitted. If not, the new array keeps its fresh start."""
        if old.ndim != new.ndim:
            return False
        rows: Any = ...
        if word_axis is not None:
            old = np.moveaxis(old, word_axis, 0)
            new = np.moveaxis(new, word_axis, 0)
            sources = self._rows if old.ndim == 1 else self._vector_rows
            rows = np.flatnonzero(sources >= 0)
            old = old[sources[rows]]
        fits = old.shape == new[rows].shape
        if fits:
            if word_axis is not None:  # new words keep their own draws too, and so differ
                is_new = self._rows[rows] < 0
                old[is_new] += new[rows[is_new]]
            new[rows] = old
        return fits

    def _report(self, kept: list[str], arrays: Arrays) -> None:
        name = self._start.name
        size = len(self._rows)
        share = f"{len(self._known):,} of {size:,} words"
        log.info(f"Kept from {name}, for {share}: {', '.join(kept)}")
        new = [array for array in arrays if array not in kept]
        if len(self._known) < size:
            new.append(f"the rows of {size - len(self._known):,} words")
        log.info(f"New: {', '.join(new) or 'nothing'}")
        dropped = [n for n, a in self._old.arrays.items() if n not in kept and a.dtype.kind == "f"]
        if absent := np.setdiff1d(np.arange(len(self._old.vocab)), self._rows).tolist():
            example = self._old.vocab[absent[0]]
            dropped.append(f"{len(absent):,} words that this run lacks, such as {example!r}")
        if dropped:  # a warning, so that it shows in Python too
            log.warning(f"Not carried over from {name}: {', '.join(dropped)}")
        dataset, recipe = self._dataset, self._recipe
        is_scored = len(dataset.valid) and is_validated(recipe.network, dataset, recipe.settings)
        if is_scored and not (dataset.repeated_splits or is_held_out(self._old, dataset)):
            log.warning(
                f"{name} may have learned this run's validation and test text, so the run has no "
                "test, and its cross entropy is marked as not held out."
            )
