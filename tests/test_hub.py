import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading

import pytest

FILES = {
    "/team/whole/resolve/main/config.json": b"{}",
    "/team/whole/resolve/main/model.safetensors": b"weights",
    "/team/whole/resolve/main/vocab.txt": b"[PAD]",
    "/team/sharded/resolve/main/config.json": b"{}",
    "/team/sharded/resolve/main/model.safetensors.index.json": json.dumps(
        {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    ).encode(),
    "/team/sharded/resolve/main/model-1.safetensors": b"one",
    "/team/sharded/resolve/main/model-2.safetensors": b"two",
    "/team/cased/resolve/main/tokenizer.json": b"{}",
    "/team/cased/resolve/main/tokenizer_config.json": b"{}",
    "/team/refused/resolve/main/config.json": b"{}",
}
LIST_FOLDER = """
import sys
from layoutlm_jax import LayoutLMError, hub
try:
    folder = hub.local_folder(sys.argv[1], sum((getattr(hub, x) for x in sys.argv[2:]), ()))
    print(*sorted(file.name for file in folder.iterdir()))
except LayoutLMError as error:
    print(error)
"""


class Mirror(http.server.BaseHTTPRequestHandler):
    """Serves files by name, and no listing."""

    def do_HEAD(self):
        content = FILES.get(self.path, b"")
        self.send_response(200 if content else 403 if "refused" in self.path else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(FILES.get(self.path, b""))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fetch(tmp_path):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
    env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | env
    yield lambda *arguments: subprocess.run(
        [sys.executable, "-c", LIST_FOLDER, *arguments], capture_output=True, text=True, env=env
    )
    server.shutdown()
    server.server_close()


def test_files_come_from_a_mirror_without_a_listing_and_quietly_once_cached(fetch):
    fetch("team/whole", "WEIGHT_FILES", "TOKENIZER_FILES")
    again = fetch("team/whole", "WEIGHT_FILES", "TOKENIZER_FILES")
    assert again.stdout.split() == ["config.json", "model.safetensors", "vocab.txt"]
    assert again.stderr == ""


def test_a_tokenizers_settings_come_with_it(fetch):
    names = fetch("team/cased", "TOKENIZER_FILES").stdout.split()
    assert names == ["tokenizer.json", "tokenizer_config.json"]


def test_shards_are_fetched_by_their_index(fetch):
    names = fetch("team/sharded", "WEIGHT_FILES").stdout.split()
    assert {"model-1.safetensors", "model-2.safetensors"} < {*names}


@pytest.mark.parametrize(
    ("model", "cause"),
    [("team/refused", "model.safetensors: HTTP 403"), ("team/none", "config.json: HTTP 404")],
)
def test_the_error_names_the_file_and_the_status(fetch, model, cause):
    assert cause in fetch(model, "WEIGHT_FILES").stdout
