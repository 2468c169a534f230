"""Coverage-guided fuzzing of the readers, run by hand from the project's root:

    pip install atheris
    python -m tests.matfile.fuzz own CORPUS_FOLDER -max_total_time=400 -timeout=5
    python -m tests.matfile.fuzz hdf5 CORPUS_FOLDER -max_total_time=200 -timeout=5

`own` covers the formats parsed here; `hdf5` is apart because a fault in libhdf5 ends the run.
"""

import gzip
import random
import sys
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["nnlm"]):
    from nnlm.matfile import mat73, octave_hdf5  # noqa: F401 (otherwise imported too late)
    from tests.matfile import samples


def seeds(family):
    if family == "hdf5":
        small = [samples.WRITERS[name](samples.SMALL_MODEL) for name in ("hdf5", "mat73")]
        return [*small, samples.fixture("hdf5")]
    small = [samples.WRITERS[name](samples.SMALL_MODEL) for name in ("mat5", "text", "binary")]
    real = [samples.fixture(name) for name in ("v6", "v7", "text", "binary")]
    return [*small, *real, gzip.compress(small[1])]


def overwrite_bytes(content, _max_size, seed):
    """HDF5 is full of offsets, so inserting or deleting bytes would only break the first check."""
    generator = random.Random(seed)
    changed = bytearray(content or b"\0")
    for _ in range(generator.randint(1, 4)):
        changed[generator.randrange(len(changed))] = generator.randrange(256)
    return bytes(changed)


def main():
    program, family, corpus, *options = sys.argv
    Path(corpus).mkdir(exist_ok=True)
    for number, seed in enumerate(seeds(family)):
        Path(corpus, f"seed{number}").write_bytes(seed)
    warnings.simplefilter("error")
    arguments = [program, corpus, f"-artifact_prefix={corpus}-", *options]
    mutator = {"custom_mutator": overwrite_bytes} if family == "hdf5" else {}
    atheris.Setup(arguments, samples.outcome, **mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
