"""pymupdf4llm's outlines, as JSON for `titles_outlines --peer`. Run it where that is installed.

Example: peer-venv/bin/python benchmarks/titles_peer.py outlines/ report.pdf other.pdf
"""

import argparse
import json
import re
import time
from pathlib import Path

_HEADING = re.compile(r"^(#+) (.+)", re.MULTILINE)
_MARKUP = re.compile(r"</?\w+>|[*_`~]")


def main() -> None:
    import pymupdf4llm

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("paths", nargs="+", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for path in options.paths:
        start = time.process_time()
        pages = pymupdf4llm.to_markdown(str(path), page_chunks=True, use_ocr=False)
        outline = [
            {"title": _MARKUP.sub("", title).strip(), "level": len(marks), "page": number}
            for number, page in enumerate(pages, 1)
            for marks, title in _HEADING.findall(page["text"])
        ]
        (options.folder / f"{path.stem}.json").write_text(json.dumps(outline))
        print(f"{path.name}: {len(pages)} pages in {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main()
