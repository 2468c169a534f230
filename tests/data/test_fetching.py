import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import nnlm
from nnlm.data.fetching import cached_path, find_course_data
from nnlm.files.course_structs import COURSE_SHA256

CONTENT = b"stands in for data.mat"
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def _empty_cache(here, monkeypatch):
    monkeypatch.setenv("NNLM_CACHE", str(here / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/gone" else 200)
            self.end_headers()
            self.wfile.write(CONTENT if self.path == "/good" else b"<html>")

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture
def dead_address():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unlistening.getsockname()[1]}/good"


def test_fetch_gets_past_dead_and_corrupt_addresses(server, dead_address):
    path = nnlm.fetch(
        [dead_address, f"{server}/gone", f"{server}/corrupt", f"{server}/good"], DIGEST
    )
    assert path.read_bytes() == CONTENT and Path(find_course_data()) == path
    assert nnlm.fetch([dead_address], DIGEST) == path  # a sound copy needs no network


def test_a_corrupt_reply_is_never_kept(server):
    with pytest.raises(nnlm.NnlmError, match="wrong checksum"):
        nnlm.fetch([f"{server}/corrupt"], DIGEST)
    assert not cached_path().exists()


def test_the_pinned_checksum_is_the_courses(course_data):
    assert hashlib.sha256(course_data.read_bytes()).hexdigest() == COURSE_SHA256


def test_the_order_of_the_search(here, monkeypatch):
    for path in [cached_path(), Path("data/data.mat"), Path("data.mat")]:
        path.parent.mkdir(exist_ok=True)
        path.touch()
        assert Path(find_course_data()) == path
    monkeypatch.setenv("NNLM_DATA", "mine.mat")
    with pytest.raises(nnlm.NnlmError, match="NNLM_DATA names mine.mat"):
        find_course_data()
    (here / "mine.mat").touch()
    assert find_course_data() == "mine.mat"


def test_no_data_is_an_error_that_says_what_to_do(cli):
    line = cli.refuses("train")
    assert "nnlm fetch" in line and "--data sample" in line
