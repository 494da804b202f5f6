"""Kills the service during uploads and edits, and looks for all that it had acknowledged.

Example: python -m benchmarks.service.kills --kills=30
"""

import argparse
import concurrent.futures
import contextlib
import itertools
import random
import sqlite3
import tempfile
import threading
import time
from pathlib import Path

import httpx

from benchmarks.service import running

_LABELS = ("order_number", "buyer")  # An editor for each.


class Acknowledged:
    """Sends uploads and edits until the service is gone, and keeps those that it answered."""

    def __init__(self, client: httpx.Client) -> None:
        self._pdf, self._numbers = running.invoice(0), itertools.count()
        self.files: dict[int, bytes] = {}
        self.edits: dict[str, list[int]] = {label: [] for label in _LABELS}
        self.uploaded, self.edited = threading.Event(), threading.Event()
        self._upload(client)
        running.settle(client)

    def upload(self, client: httpx.Client) -> None:
        with contextlib.suppress(httpx.TransportError):
            while True:
                self._upload(client)

    def edit(self, client: httpx.Client, label: str) -> None:
        with contextlib.suppress(httpx.TransportError):
            view = client.get("/api/documents/1").json()
            while True:
                seen, number = (
                    view["slots"][""].get(label, {}).get("version", 0),
                    next(self._numbers),
                )
                edit = {"action": "set", "label": label, "text": str(number), "seen": seen}
                view = client.post("/api/documents/1/changes", json=edit).raise_for_status().json()
                self.edits[label].append(number)
                self.edited.set()

    def lost_values(self, client: httpx.Client) -> int:
        """A later edit may have been saved, though its answer never came."""
        slots = client.get("/api/documents/1").json()["slots"][""]
        stored = {x: int(slots[x]["text"]) if slots.get(x, {}).get("by") else -1 for x in _LABELS}
        return sum(stored[x] < numbers[-1] for x, numbers in self.edits.items() if numbers)

    def lost_records(self, client: httpx.Client) -> int:
        history = {(x["label"], x["after"]) for x in client.get("/api/documents/1/changes").json()}
        edits = {(label, str(number)) for label in _LABELS for number in self.edits[label]}
        running.settle(client)
        read = {x["id"] for x in client.get("/api/documents?limit=100000").json() if _is_read(x)}
        files = sum(
            number not in read or client.get(f"/api/documents/{number}/file").content != content
            for number, content in self.files.items()
        )
        return len(edits - history) + files

    def _upload(self, client: httpx.Client) -> None:
        content = self._pdf + f"% {next(self._numbers)}\n".encode()
        answer = client.post("/api/documents", files={"file": ("a.pdf", content)})
        self.files[answer.raise_for_status().json()["id"]] = content
        self.uploaded.set()


def _is_read(document: dict[str, str]) -> bool:
    return document["state"] not in ("arrived", "unreadable")


def run(folder: Path, kills: int) -> dict[str, int | str]:
    pauses, sent, lost = random.Random(0), None, 0
    for turn in range(kills + 1):
        with running.service("--fields=invoice", cwd=folder) as (process, client):
            sent = sent or Acknowledged(client)
            lost += sent.lost_values(client)
            if turn == kills:
                lost += sent.lost_records(client)
                break
            with concurrent.futures.ThreadPoolExecutor() as threads:
                sent.uploaded.clear()
                sent.edited.clear()
                work = [threads.submit(sent.edit, client, label) for label in _LABELS]
                work.append(threads.submit(sent.upload, client))
                sent.uploaded.wait(60)
                sent.edited.wait(60)
                time.sleep(pauses.uniform(0, 0.5))
                process.kill()
                for each in work:
                    each.result()
    assert sent is not None
    with contextlib.closing(sqlite3.connect(folder / "review-store/store.sqlite")) as database:
        (integrity,) = database.execute("PRAGMA integrity_check").fetchone()
    edits = sum(map(len, sent.edits.values()))
    return {"uploads": len(sent.files), "edits": edits, "lost": lost, "integrity": integrity}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder:
        print(f"{kills} kills: {run(Path(folder), kills)}")


if __name__ == "__main__":
    main()
