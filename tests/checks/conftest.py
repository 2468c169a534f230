import pytest

from nnlm.checks.solutions import material


@pytest.fixture(autouse=True)
def _a_smaller_course(request, monkeypatch):
    """A run at the course's size takes some 20 seconds. Its 3,725 batches are 25 here."""
    if "true_size" not in request.fixturenames:
        monkeypatch.setattr(material, "FULL_SIZES", (2550, 468, 468))


@pytest.fixture
def true_size():
    return material.FULL_SIZES
