"""Downloads, from a hub of our own on loopback."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from playground.models.local.fetching import choose_file, fetch, true_terms
from playground.models.local.weights import KNOWN, SMOLLM2, Weights

DATA = bytes(range(256)) * 40
ETAG = hashlib.sha256(DATA).hexdigest()
WEIGHTS = Weights(SMOLLM2, "")


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self, start=0):
        self.send_response(206 if start else 200)
        for header in {
            "etag": ETAG,
            "x-repo-commit": "a",
            "content-length": len(DATA) - start,
        }.items():
            self.send_header(*header)
        if start:
            self.send_header("content-range", f"bytes {start}-{len(DATA) - 1}/{len(DATA)}")
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("range", "bytes=0-")[6:-1])
        self.server.sent.append((self.path.partition("/resolve/")[2], start))
        self.do_HEAD(start)
        self.wfile.write(DATA[start:])


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.sent, url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        changes = {
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_OFFLINE": False,
            "HF_HUB_CACHE": "none",
        }
        for name, value in changes.items():
            monkeypatch.setattr(constants, name, value)
        yield server
        server.shutdown()


def begun(data):
    work = Path(f"{WEIGHTS.path}.download")
    work.mkdir(parents=True)
    (work / f"{ETAG}-{WEIGHTS.known.ready[1]}.part").write_bytes(data)


def test_the_makers_file_is_taken_and_resumed_and_nothing_else_is_left(hub):
    begun(DATA[:1000])
    assert "0.0 GB" in true_terms(WEIGHTS)
    fetch(WEIGHTS, str)
    assert hub.sent == [(f"{WEIGHTS.known.ready[2]}/smollm2-1.7b-instruct-q4_k_m.gguf", 1000)]
    assert [path.read_bytes() for path in Path("cache").rglob("*") if path.stat().st_size] == [DATA]


def test_a_damaged_download_is_not_kept(hub):
    begun(b"wrong")
    with pytest.raises(OSError, match="damaged"):
        fetch(WEIGHTS, str)
    fetch(WEIGHTS, str)
    assert WEIGHTS.path.read_bytes() == DATA


@pytest.mark.parametrize(
    ("copy", "downloads"), [(DATA, 0), (b"other weights", 1)], ids=["whole", "not"]
)
def test_the_users_own_copy_is_taken_only_if_it_is_whole(hub, monkeypatch, copy, downloads):
    Path("copy").write_bytes(copy)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: "copy")
    fetch(WEIGHTS, str)
    assert (WEIGHTS.path.read_bytes(), len(hub.sent)) == (DATA, downloads)


def test_every_known_checkpoint_is_pinned():
    assert all(len(known.revision) == 40 for known in KNOWN.values())
    assert all(len(known.ready[2]) == 40 for known in KNOWN.values() if known.ready)


def test_free_space_is_checked_first(hub, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OSError, match="GB free"):
        fetch(WEIGHTS, str)
    assert (hub.sent, WEIGHTS.needs_download) == ([], True)


def test_among_several_files_the_usual_one_is_taken_or_the_user_is_asked():
    assert choose_file("a/b", ["x.Q8_0.gguf", "x.Q4_K_M.gguf", "README.md"]) == "x.Q4_K_M.gguf"
    with pytest.raises(ValueError, match=r"as in local:a/b:x\.gguf"):
        choose_file("a/b", ["x.gguf", "y.gguf"])
