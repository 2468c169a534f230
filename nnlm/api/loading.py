"""Opening a model, whatever wrote it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlm import matfile
from nnlm.api.registry import KINDS, Plugin, registry
from nnlm.api.request import recipe_for
from nnlm.data.vocabulary import Vocabulary
from nnlm.errors import NnlmError, log
from nnlm.files import course_structs, octave_arrays, vector_files
from nnlm.files.archive import Archive, read_archive, well_formed
from nnlm.files.reading import PathLike, first_bytes, split_variable
from nnlm.model.answers import changed_answers
from nnlm.model.model import Model, PluginRecord
from nnlm.model.network import Network
from nnlm.model.protocols import EMBEDDINGS
from nnlm.model.upgrading import upgrade, upgrade_record
from nnlm.options import checked, configured


def load(path: PathLike, plugins: Sequence[object] = (), *, limit: int | None = None) -> Model:
    """Open our own file, any that Octave or MATLAB saved, or word vectors. Content decides.

    `plugins` are classes that the model was trained with but that no package provides.
    `limit` reads only the first so many words of a file of word vectors.
    """
    file, _ = split_variable(path)
    head = first_bytes(file)
    plugins = plugins if isinstance(plugins, Sequence) else [plugins]
    is_vectors = not matfile.recognises(head) and vector_files.looks_like_vectors(head)
    if limit is not None:
        limit = checked("limit", limit, "int", at_least=1)
        if not is_vectors:
            raise NnlmError(f"{path}: limit applies only to files of word vectors.")
    if archive := read_archive(file):
        return model_from_archive(archive, file, plugins)
    if is_vectors:
        words, matrix = vector_files.read_vectors(file, limit)
        return Model(Vocabulary(words), {EMBEDDINGS: matrix})
    if not (matfile.recognises(head) or matfile.impostor(head) or file.suffix.lower() == ".mat"):
        raise NnlmError(
            f"{path}: this is not a model of nnlm's, a file of Octave's, or word vectors. "
            "From gensim, export with model.wv.save_word2vec_format."
        )
    return course_model(course_structs.read_model(path))


def course_model(saved: course_structs.SavedModel) -> Model:
    """A model around the course's five parameters."""
    words, weights, seed, data, counts = saved
    numhid1 = weights[EMBEDDINGS].shape[1]
    (inputs, numhid2) = weights["embed_to_hid_weights"].shape
    recipe = recipe_for({"numhid1": numhid1, "numhid2": numhid2, "context": inputs // numhid1})
    records = {kind: recipe.plugins[kind] for kind in ("arch", "output_layer")}
    settings = {} if seed is None else {"seed": seed}
    vocabulary = Vocabulary(words, counts)
    record = upgrade_record(dict(data))
    return Model(vocabulary, weights, recipe.network, records, settings, record)


def model_from_archive(archive: Archive, path: PathLike, extra: Sequence[object] = ()) -> Model:
    model, changed = opened_model(archive, path, extra)
    if changed:
        log.warning(
            f"{path}: the code of {' or '.join(model.foreign_plugins)} has changed since this "
            f"model was saved, and the change shows in its {' and '.join(changed)}. Go back to "
            "the old code, or train the model again."
        )
    return model


def opened_model(
    archive: Archive, path: PathLike, extra: Sequence[object] = ()
) -> tuple[Model, list[str]]:
    """The model, and which of its answers are not those that it gave when it was saved."""
    with well_formed(path):
        upgrade(archive.header)
        model = Model.from_archive(archive, lambda records: _network(records, extra))
    kept = archive.group("answers")
    if not (kept and model.network):
        with well_formed(path):
            _check_arrays(model)
        return model, []
    try:
        _check_arrays(model)
        return model, changed_answers(model.network, model.arrays, kept)
    except Exception as error:  # the same arrays gave answers when they were saved
        raise NnlmError(
            f"{path}: the code of {' or '.join(model.foreign_plugins)} no longer runs on this "
            f"model's arrays ({type(error).__name__}: {error}). Go back to the old code."
        ) from error


def recorded_plugin(kind: str, record: PluginRecord, extra: Sequence[object]) -> Plugin:
    """Find a plugin that a file names. The name is only ever compared, never imported."""
    for choice in extra:
        factory = choice if isinstance(choice, type) else type(choice)
        if record.package is None and factory.__name__ == record.name:
            return registry().identify(kind, factory)
    needs = f"it needs the {KINDS[kind].noun} '{record.name}'"
    if record.package is None:
        for plugin in registry().plugins:
            if (plugin.kind, plugin.name, plugin.package) == (kind, record.name, None):
                return plugin
        raise NnlmError(
            f"{needs}, which no package has. Name its Python file with --plugin FILE. In Python, "
            f"call nnlm.load_plugins(FILE) first, or nnlm.load(path, plugins=[{record.name}])."
        )
    if record.name not in registry().names(kind):
        raise NnlmError(f"{needs} from the package {record.package}, which is not installed.")
    plugin = registry().find(kind, record.name)
    if plugin.package != record.package:
        raise NnlmError(f"{needs} from the package {record.package}, not that of {plugin.package}.")
    return plugin


def _network(records: dict[str, PluginRecord], extra: Sequence[object]) -> Network:
    layers: list[Any] = [
        configured(recorded_plugin(kind, records[kind], extra).factory, records[kind].options)
        for kind in ("arch", "output_layer")
    ]
    return Network(*layers)


def _check_arrays(model: Model) -> None:
    embeddings = model.arrays[EMBEDDINGS]
    if embeddings.ndim != 2 or len(embeddings) != len(model.vocab) or not embeddings.size:
        size = octave_arrays.size_text(embeddings)
        raise NnlmError(f"{EMBEDDINGS} is {size}, but there are {len(model.vocab)} words.")
    if name := model.non_finite_array():
        raise NnlmError(f"{name} holds NaN or Inf.")
    if model.network and model.network.predicts_next_word:
        # Only the plugins know the other shapes, so try them on one case.
        context = np.zeros((1, model.network.ngram_size - 1), np.int32)
        if model.network.log_probs(model.arrays, context).shape != (1, len(model.vocab)):
            raise NnlmError("the output layer's arrays do not fit the vocabulary.")
