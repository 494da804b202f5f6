import http.server
import logging
import random
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from layoutlm_jax.data_pipelines.download import download
from layoutlm_jax.errors import LayoutLMError

CONTENT = random.Random(0).randbytes(50_000)
SECRET = "s3cr3t-t0ken"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        asked = self.headers["Range"]
        server.ranges.append(asked)
        if server.status != 200:
            return self.send_error(server.status, f"No such key {self.path}")
        partial = asked and server.resumes and self.headers["If-Range"] in (None, server.etag)
        start = int(asked.removeprefix("bytes=").rstrip("-")) if partial else 0
        if start >= len(server.content):
            return self.send_error(416)
        self.send_response(206 if partial else 200)
        self.send_header("ETag", server.etag)
        self.send_header("Content-Length", len(server.content) - start)
        self.end_headers()
        self.wfile.write(server.content[start:][: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    """`cuts` says after how many bytes each of the next answers breaks off."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.etag, server.status, server.resumes = CONTENT, '"1"', 200, True
        server.ranges, server.cuts = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}/data.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "new" / "data.zip"


def break_off(server, target, after):
    server.cuts = [after, 0]
    with pytest.raises(LayoutLMError, match=f"closed after {after:,} of 50,000 bytes"):
        download(server.url, target, secret=SECRET)
    server.ranges.clear()


def test_dropped_connections_continue_from_the_last_byte(server, target):
    server.cuts = [1000, 20_000]
    download(server.url, target)
    assert target.read_bytes() == CONTENT
    assert server.ranges == [None, "bytes=1000-", "bytes=21000-"]


def test_failed_download_leaves_no_target_and_the_next_call_continues(server, target):
    break_off(server, target, after=30_000)
    assert not target.exists()
    download(server.url, target)
    assert (target.read_bytes(), server.ranges) == (CONTENT, ["bytes=30000-"])


def test_server_without_ranges_starts_again(server, target):
    break_off(server, target, after=30_000)
    server.resumes = False
    download(server.url, target)
    assert target.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("content", "etag"), [(CONTENT[::-1], '"2"'), (b"shorter", '"1"')], ids=[0, 1]
)
def test_file_that_changed_meanwhile_is_not_spliced(server, target, content, etag):
    break_off(server, target, after=30_000)
    server.content, server.etag = content, etag
    download(server.url, target)
    assert target.read_bytes() == content


def test_jobs_that_want_the_same_file_fetch_it_once(server, target):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: download(server.url, target), range(4)))
    assert (target.read_bytes(), server.ranges) == (CONTENT, [None])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("403", "403.*token"), ("503", "503.*later"), ("refused", "refused"), ("newline", "control")],
)
def test_errors_name_the_cause_but_never_the_secret(server, target, caplog, capsys, fault, cause):
    caplog.set_level(logging.DEBUG)
    url, secret = server.url, SECRET
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        if fault == "refused":
            url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/{SECRET}/data.zip"
        elif fault == "newline":
            secret = f"{SECRET}\n"
            url = url.replace(SECRET, secret)
        else:
            server.status = int(fault)
        with pytest.raises(LayoutLMError, match=cause) as raised:
            download(url, target, secret=secret)
    assert raised.value.__context__ is None
    shown = [*traceback.format_exception(raised.value), caplog.text, *capsys.readouterr()]
    assert SECRET not in "".join(shown)


def test_secret_is_in_no_file_that_a_broken_download_leaves(server, target):
    break_off(server, target, after=30_000)
    left = list(target.parent.iterdir())
    assert left
    assert not any(SECRET.encode() in file.name.encode() + file.read_bytes() for file in left)
