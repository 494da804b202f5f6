"""Measures a GPU or TPU in under ten minutes, with no network, data or cache.

Example: python -m benchmarks.accelerator --output=runs/accelerator

DIR/report.json is rewritten after each part. A part that fails does not stop the others.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.accelerator.worker import Worker
from layoutlm_jax import files
from layoutlm_jax.launch import cli

# Each part's module, function and arguments. What matters most comes first.
PARTS: dict[str, tuple[Any, ...]] = {
    "device": (".ours", "device"),
    "kernels": (".checks", "kernels"),
    "pretraining": (".ours", "training", "masked_lm"),
    "pretraining_transformers": (".peer", "training", "masked_lm"),
    "parity": (".checks", "parity"),
    "inference": (".ours", "inference"),
    "inference_transformers": (".peer", "inference"),
    "resume": (".checks", "resume"),
    "fine_tuning": (".ours", "training", "tagging"),
    "fine_tuning_transformers": (".peer", "training", "tagging"),
    "pretraining_plain_attention": (".ours", "training", "masked_lm", "xla"),
}
_SHARE_OF_ONE_PART = 0.35  # Of the time allowed.


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="DIR")
    add("--small", action="store_true", help="rehearse with a tiny model on two CPU devices")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART")
    add("--seconds", type=float, default=570, help="parts that do not fit in them are skipped")
    options = parser.parse_args(arguments)

    deadline, path = time.monotonic() + options.seconds, options.output / "report.json"
    parts: dict[str, Any] = {name: {"status": "not reached"} for name in options.parts}

    def write() -> None:
        files.write_json(path, {"small": options.small, "summary": summary(parts), "parts": parts})

    write()
    with tempfile.TemporaryDirectory() as cache:
        worker = Worker(cache, options.small)
        for name in parts:
            started = time.monotonic()
            seconds = min(deadline - started, _SHARE_OF_ONE_PART * options.seconds)
            parts[name] = worker.run(PARTS[name], seconds)
            parts[name]["seconds"] = round(time.monotonic() - started, 1)
            write()
            print(f"{name}: {parts[name]['status']} {parts[name].get('why', '')}", file=sys.stderr)
            if not options.small:  # So that each part has the device's memory to itself.
                worker.close()
        worker.close()
    print(json.dumps(summary(parts), indent=2))
    print(f"The report is in {path}.", file=sys.stderr)
    return int(any(part["status"] == "failed" for part in parts.values()))


def summary(parts: dict[str, Any]) -> dict[str, float]:
    """What takes two parts to tell. Rates are those of one device."""
    done = {name: part for name, part in parts.items() if part["status"] == "ok"}
    found = {}
    for name in ("pretraining", "fine_tuning", "inference"):
        if (ours := done.get(name)) and (theirs := done.get(f"{name}_transformers")):
            ratio = ours["pages_per_second"] / theirs["pages_per_second"]
            found[f"{name}_times_transformers"] = ratio
    if "pretraining" in done and "device" in done:
        for name in ("peak", "matmul"):
            if rate := done["device"][f"{name}_tflops"]:
                found[f"pretraining_share_of_{name}"] = done["pretraining"]["tflops"] / rate
    return found


if __name__ == "__main__":
    cli.run(main)
