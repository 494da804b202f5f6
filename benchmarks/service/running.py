"""`layoutlm-jax serve` in a process of its own, and generated documents to send it."""

import contextlib
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

LAUNCH = Path(__file__).parents[2] / "launch"


@contextlib.contextmanager
def service(*flags: str, cwd: Path) -> Iterator[tuple[subprocess.Popen, httpx.Client]]:
    """On a free port of loopback: its process, and a client of it."""
    arguments = [sys.executable, str(LAUNCH / "serve.py"), "--port=0", *flags]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\S+", said)):
                if not (process.stderr and (line := process.stderr.readline())):
                    raise RuntimeError(f"The service did not start:\n{said}")
                said += line
            with httpx.Client(base_url=address[0], timeout=600, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def settle(client: httpx.Client) -> None:
    """Waits until every document has been read."""
    deadline = time.monotonic() + 600
    while client.get("/api/status").json()["counts"]["waiting"]:
        if time.monotonic() > deadline:
            raise TimeoutError("Documents still wait to be read.")
        time.sleep(0.05)


def invoice(index: int) -> bytes:
    from layoutlm_jax.data_pipelines.synthetic import itemised, pdf

    return pdf.pdf_bytes(itemised.generate(0, index, "invoice").document)
