"""How long the queue and a document take to open, with 100 documents and with 10,000.

Example: python -m benchmarks.service.scale

The small store has generated invoices. The large one has each of them, with its words, values and
history, a hundred times. The two services are asked in turn, for what the page asks.
"""

import argparse
import contextlib
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.service import running
from layoutlm_jax.review.inbox.database import Database

SMALL = 100
_REQUESTS = {
    "the queue": ("status", "documents"),
    "a document": ("documents/{}", "documents/{}/pages/1"),
    "its picture": ("documents/{}/pages/1/picture",),
    "a search that finds nothing": ("documents?search=nowhere",),
}
_COPIES = (
    "INSERT INTO documents (id, file, name, state, rank, summary, waiting) SELECT id + :shift, "
    ":shift || file, :shift || name, state, rank, summary, 0 FROM documents WHERE id <= :last",
    "INSERT INTO contents SELECT document + :shift, search, content FROM contents "
    "WHERE document <= :last",
    "INSERT INTO pages SELECT document + :shift, number, width, height, search, words FROM pages "
    "WHERE document <= :last",
    "INSERT INTO changes SELECT NULL, document + :shift, at, who, action, place, label, before, "
    "after FROM changes WHERE document <= :last",
)


def _fill(folder: Path, large: int) -> None:
    with running.service("--fields=invoice", "--store=small", cwd=folder) as (_, client):
        for index in range(SMALL):
            client.post("/api/documents", files={"file": (f"{index}.pdf", running.invoice(index))})
        running.settle(client)
    database = Database(shutil.copytree(folder / "small", folder / "large"))
    originals = list(database.files.iterdir())
    with contextlib.closing(database), database.writing() as connection:
        for shift in range(SMALL, large, SMALL):
            for statement in _COPIES:
                connection.execute(statement, {"shift": shift, "last": SMALL})
            for path in originals:
                path.with_name(f"{shift}{path.name}").hardlink_to(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=40)
    options, draws = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        _fill(Path(name), options.documents)
        services = (running.service(f"--store={x}", cwd=Path(name)) for x in ("small", "large"))
        clients = [stack.enter_context(service)[1] for service in services]
        sizes = [client.get("/api/status").json()["counts"]["all"] for client in clients]
        for what, paths in _REQUESTS.items():
            times: list[list[float]] = [[], []]
            for _ in range(options.repeats):
                for client, size, own in zip(clients, sizes, times, strict=True):
                    document, start = draws.randint(1, size), time.perf_counter()
                    for path in paths:
                        client.get(f"/api/{path.format(document)}").raise_for_status()
                    own.append(1000 * (time.perf_counter() - start))
            small, large = map(statistics.median, times)
            print(
                f"{what}: {small:.1f} ms with {sizes[0]:,}, {large:.1f} ms with {sizes[1]:,} "
                f"({large / small:.2f}x)"
            )


if __name__ == "__main__":
    main()
