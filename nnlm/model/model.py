"""A model: its vocabulary, its arrays, and the record of how it was made."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nnlm.data.reading import SENTENCES, recorded_reading
from nnlm.data.sources import DataSource
from nnlm.data.tokenisers import TOKENISERS, Tokeniser
from nnlm.data.vocabulary import Vocabulary
from nnlm.display import Displayed, Table
from nnlm.errors import NnlmError
from nnlm.files import course_structs, octave_arrays, vector_export
from nnlm.files.archive import Archive, write_archive
from nnlm.files.reading import PathLike
from nnlm.model.answers import sample_answers
from nnlm.model.formats import save_format
from nnlm.model.history import CE_MEANING, History
from nnlm.model.network import Network
from nnlm.model.protocols import EMBEDDINGS, Arrays
from nnlm.model.vectors import Vectors


class PluginRecord(NamedTuple):
    """A plugin as plain data. Opening a file looks the name up among what is installed."""

    name: str
    package: str | None  # None for a class that was passed in from Python
    options: dict[str, Any]

    def summary(self) -> str:
        options = (f"{name}={value}" for name, value in self.options.items() if value is not None)
        return " ".join([self.name, *options])


class _CourseField:
    """One of the course's five parameters, in Octave's shape."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Model, owner: type) -> np.ndarray:
        if model is None or self._name not in model.arrays:
            raise AttributeError(f"This model has no {self._name}; see model.arrays.")
        return octave_arrays.as_matrix(model.arrays[self._name])

    def __set__(self, model: Model, value: np.ndarray) -> None:
        current = self.__get__(model, Model)
        matrix = octave_arrays.numeric(self._name, value)
        octave_arrays.check_shape(self._name, matrix, current.shape)
        old = model.arrays[self._name]
        model.arrays[self._name] = np.array(matrix, old.dtype, order="C").reshape(old.shape)


@dataclass(eq=False, repr=False)
class Model(Displayed):
    """A trained model. `train` and `load` return one, and every query takes one.

    `arrays` has its weights by name, `vocab` its words, `vectors` the words' vectors, and `history`
    its curves. The course's five parameters are attributes too, in Octave's shapes.
    """

    vocabulary: Vocabulary
    arrays: Arrays
    network: Network | None = None  # None for vectors from another tool
    plugins: dict[str, PluginRecord] = field(default_factory=dict)  # by kind
    settings: dict[str, Any] = field(default_factory=dict)  # seed, epochs and so on
    data: dict[str, str] = field(default_factory=dict)  # what it learned from, and started from
    history: History = field(default_factory=History)
    snapshots: dict[int, np.ndarray] = field(default_factory=dict)  # embeddings by epoch, from 0
    source: DataSource = None  # where its data was; this is never saved
    _vectors: Vectors | None = field(default=None, init=False)

    word_embedding_weights = _CourseField()
    embed_to_hid_weights = _CourseField()
    hid_to_output_weights = _CourseField()
    hid_bias = _CourseField()
    output_bias = _CourseField()

    @classmethod
    def of(cls, source: Model | Vectors) -> Model:
        """A model as it is, or word vectors as a model that has nothing else."""
        if isinstance(source, Model):
            return source
        if not isinstance(source, Vectors):
            raise NnlmError(f"This takes a model, from train or load; got {source!r:.40}.")
        model = cls(source.vocabulary, {EMBEDDINGS: source.matrix})
        model._vectors = source
        return model

    @property
    def vocab(self) -> list[str]:
        """The words, in the order of the embeddings' rows."""
        return self.vocabulary.words

    @property
    def seed(self) -> int | None:
        """The seed that it was trained with, if that is known."""
        return self.settings.get("seed")

    @property
    def vectors(self) -> Vectors:
        """The words' vectors, with gensim's queries. `wv` is the same."""
        matrix = self.network.word_vectors(self.arrays) if self.network else self.arrays[EMBEDDINGS]
        kept = self._vectors  # with the lengths that its searches have measured
        if kept is None or kept.matrix is not matrix or kept.vocabulary is not self.vocabulary:
            kept = self._vectors = Vectors(self.vocabulary, matrix)
        return kept

    wv = vectors

    @property
    def is_next_word(self) -> bool:
        """Whether it learned to predict the next word. word2vec did not."""
        return self.network is not None and self.network.is_next_word

    @property
    def knows_sentences(self) -> bool:
        """Whether it learned every word and each sentence's end, with rare words as <unk>."""
        return self.data.get("cases") == SENTENCES

    @property
    def context_size(self) -> int | None:
        """How many words it predicts the next one from."""
        return self.network.architecture.context_size if self.network else None

    @property
    def tokeniser(self) -> Tokeniser:
        """What cuts a piece of text without spaces into words. With no record, that is `prose`."""
        return TOKENISERS[recorded_reading(self.data, self.settings).tokeniser or "prose"]

    def tokenise(self, text: str) -> list[str]:
        """The words of a string, cut as its training text was. It may not know all of them."""
        if not isinstance(text, str):
            raise NnlmError(f"tokenise takes one string; got {text!r:.60}.")
        tokeniser = self.tokeniser
        return [word for piece in text.split() for word in tokeniser(piece)]

    def __repr__(self) -> str:
        made_by = " + ".join(plugin.name for plugin in self.plugins.values()) or "vectors"
        words, dimensions = self.arrays[EMBEDDINGS].shape
        return f"<Model: {made_by}, {words} words, {dimensions} dimensions>"

    def _tables(self) -> list[Table]:
        rows: list[list[object]] = [
            [kind.replace("_", " "), plugin.summary()] for kind, plugin in self.plugins.items()
        ]
        history = self.history
        (words, dimensions) = self.vectors.matrix.shape
        facts = {
            "words": f"{words:,}, in {dimensions} dimensions: {' '.join(self.vocab[:8])} ...",
            "data": self.data.get("name"),
            "started from": self.data.get("init"),
            "seed": self.seed,
            "epochs": len(history.epochs) or None,
            "weights kept from": history.kept,
            "validation CE": history.valid_ce,
            "test CE": history.test_ce,
        }
        rows += [[name, value] for name, value in facts.items() if value is not None]
        notes = [] if history.valid_ce is None else [CE_MEANING]
        return [Table([], rows, 2, "Model", notes)]

    def next_word_network(self) -> Network:
        """The network, or the reason why this model cannot say what comes next."""
        if self.network and self.network.predicts_next_word:
            return self.network
        if self.is_next_word:
            layer = self.plugins["output_layer"].name
            raise NnlmError(f"The output layer {layer} has no log_probs, so it cannot rank words.")
        reason = "This file holds only word vectors"
        if self.network:
            reason = f"A {self.plugins['arch'].name} model learns from words on both sides"
        raise NnlmError(f"{reason}, so it cannot predict the next word. Use --arch ngram or bags.")

    def non_finite_array(self) -> str | None:
        """The name of an array that holds NaN or Inf, if there is one."""
        return next((name for name, a in self.arrays.items() if not np.isfinite(a).all()), None)

    def save(self, path: PathLike, format: str | None = None, *, overwrite: bool = False) -> None:
        """Write atomically, in the format that the extension names (docs/model-files.md).

        An existing file of another kind is refused. One of the same kind is first moved to an
        unused name, with a warning, if anything in it would be lost. `overwrite` just replaces it.
        """
        file_format = save_format(path, self.network, format)
        if name := self.non_finite_array():
            raise NnlmError(f"Cannot write {path}: {name} holds NaN or Inf.")
        if file_format == "nnlm":
            write_archive(path, self.to_archive(), overwrite)
        elif file_format == "octave":
            counts = self.vocabulary.counts if self.knows_sentences else None
            saved = course_structs.SavedModel(self.vocab, self.arrays, self.seed, self.data, counts)
            course_structs.write_model(path, saved, overwrite)
        else:
            matrix = self.vectors.matrix
            vector_export.write_vectors(path, self.vocab, matrix, file_format, overwrite)

    def to_archive(self) -> Archive:
        header = {
            "words": self.vocab,
            "tokeniser": self.vocabulary.tokeniser,
            "plugins": {kind: plugin._asdict() for kind, plugin in self.plugins.items()},
            "settings": self.settings,
            "data": self.data,
            "history": asdict(self.history),
        }
        archive = Archive(header, {"counts": self.vocabulary.counts})
        archive.add_group("arrays", self.arrays)
        archive.add_group("snapshots", {str(epoch): e for epoch, e in self.snapshots.items()})
        if self.network and self.foreign_plugins:
            with suppress(Exception):  # a plugin's fault is no reason to lose its model
                answers = sample_answers(self.network, self.arrays, self.vocabulary.counts)
                archive.add_group("answers", answers)
        return archive

    @property
    def foreign_plugins(self) -> list[str]:
        """The names of its layers that did not come with nnlm, and so may be edited."""
        layers = [record for kind, record in self.plugins.items() if kind != "trainer"]
        return [record.name for record in layers if record.package != "nnlm"]

    @classmethod
    def from_archive(
        cls, archive: Archive, network_of: Callable[[dict[str, PluginRecord]], Network]
    ) -> Model:
        """`network_of` looks the plugins up, which takes the registry."""
        header = archive.header
        if not all(isinstance(word, str) for word in header["words"]):
            raise NnlmError("the vocabulary holds something other than words.")
        plugins = {kind: PluginRecord(**plugin) for kind, plugin in header["plugins"].items()}
        return cls(
            Vocabulary(header["words"], archive.arrays["counts"], header["tokeniser"]),
            archive.group("arrays"),
            network_of(plugins) if plugins else None,
            plugins,
            settings=dict(header["settings"]),
            data=dict(header["data"]),
            history=History.from_json(header["history"]),
            snapshots=dict(sorted((int(e), a) for e, a in archive.group("snapshots").items())),
        )
