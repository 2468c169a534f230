"""Bringing what an older release stored up to today's format. Keys are added, and none changed."""

from pathlib import Path
from typing import Any

from nnlm.data.dataset import PUBLISHED


def upgrade(header: dict[str, Any]) -> None:
    """The header of an .h5 file, of any format version."""
    history, record = header["history"], header["data"]
    history.setdefault("training_seconds", history.get("seconds", 0.0))
    if not header["settings"].get("tokeniser") and header["tokeniser"] != "lower":  # format 1
        record.setdefault("tokeniser", header["tokeniser"])
    upgrade_record(record)
    history.setdefault("held_out", record.get("init_data", "same") == "same")


def upgrade_record(record: dict[str, str]) -> dict[str, str]:
    """`Model.data`, which a .mat file holds too."""
    if "markers" in record:  # format 3 noted only that it kept markers such as <unk> whole
        record.setdefault("edition", "3")
    if "init" in record:  # format 2 did not tell a start of the same data from an unknown one
        was_a_network = Path(record["init"]).suffix.lower() in ("", ".h5", ".hdf5", ".mat")
        was_same = was_a_network and record.get("fingerprint") in PUBLISHED
        record.setdefault("init_data", "same" if was_same else "other")
    return record
