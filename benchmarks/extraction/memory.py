"""The peak memory of `extract --output` as a folder of generated documents grows.

Example: python -m benchmarks.extraction.memory --model=runs/quickstart/tagger --documents 100 1000
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.extraction.command import measure
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf

DIFFERENT = 100  # The other files are links to these.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--documents", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--format", default="csv")
    parser.add_argument("--words", type=int, help="in place of PDFs, page JSON of so many words")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder, suffix = Path(name, "documents"), "json" if options.words else "pdf"
        folder.mkdir()
        sources = [Path(name, f"{index}.{suffix}") for index in range(DIFFERENT)]
        for index, source in enumerate(sources):
            _write(index, source, options.words)
        model = f"--model={options.model}"
        measure([model, sources[0]])  # Fills the cache.

        print("| Documents | Seconds | Peak memory, MB |\n|---|---|---|")
        for count in sorted(options.documents):
            for index in range(sum(1 for _ in folder.iterdir()), count):
                (folder / f"{index:06}.{suffix}").hardlink_to(sources[index % DIFFERENT])
            result = measure([model, folder, f"--output={name}/results.{options.format}"])
            print(f"| {count:,} | {result.seconds:.1f} | {result.peak_megabytes:.0f} |", flush=True)


def _write(index: int, file: Path, words: int | None) -> None:
    document = generate(1, index, "payslip")
    if not words:
        write_pdf(document, file)
        return
    (page,) = document.pages
    file.write_text(json.dumps({"words": page.words[:words], "boxes": page.boxes[:words].tolist()}))


if __name__ == "__main__":
    main()
