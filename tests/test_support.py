import pytest

from tests.support import peer


@pytest.mark.parametrize("module", ["not_installed", "not_installed.models"])
def test_a_missing_peer_skips_in_a_plain_clone_and_fails_in_ci(module, monkeypatch):
    monkeypatch.delenv("NNLM_NO_SKIPS", raising=False)
    with pytest.raises(pytest.skip.Exception, match="needs not_installed"):
        peer(module)
    monkeypatch.setenv("NNLM_NO_SKIPS", "1")
    with pytest.raises(pytest.fail.Exception, match="needs not_installed"):
        peer(module)
