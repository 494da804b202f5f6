"""What `prepare` reports about the data."""

import collections
import dataclasses
import hashlib
from collections.abc import Iterable, Mapping

from tabulate import tabulate

from layoutlm_jax.document import Document
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.inference.pipeline import PipelineConfig

Counter = collections.Counter[str]


@dataclasses.dataclass
class Statistics:
    pages: int = 0
    groups: int = 0
    words: int = 0
    tokens: int = 0
    outside_words: int = 0
    long_pages: int = 0
    repaired_boxes: int = 0
    repeated_pages: int = 0  # With the same words as a page of an earlier split.
    shared_groups: int = 0  # That an earlier split has too.
    labels: dict[str, int] = dataclasses.field(default_factory=dict)  # Entities that open with B-.
    stray_labels: dict[str, int] = dataclasses.field(default_factory=dict)  # And with I-.
    split_entities: int = 0  # Whose words the word order does not keep together.


def measure(
    splits: Mapping[str, Iterable[Document]],
    tokenizer: Tokenizer,
    pipeline: PipelineConfig,
) -> dict[str, Statistics]:
    result = {}
    earlier_texts: set[bytes] = set()
    earlier_groups: set[str] = set()
    for name, documents in splits.items():
        result[name] = split = Statistics()
        texts, groups, labels, strays = set(), set(), Counter(), Counter()
        for document in documents:
            # Files of one name in two splits, each a group of its own, have nothing in common.
            is_alone = document.group in ("", document.id)
            groups.add(f"{name}/{document.id}" if is_alone else document.group)
            for page in pipeline.ordered(document).pages:
                tokens = sum(map(len, tokenizer.pieces(pipeline.input_words(page))))
                labelled = {word for span in page.gold for word in range(span.start, span.end)}
                text = hashlib.blake2b("\0".join(page.words).encode(), digest_size=8).digest()
                split.pages += 1
                split.words += len(page.words)
                split.tokens += tokens
                split.outside_words += len(page.words) - len(labelled)
                split.long_pages += tokens + 2 > pipeline.window
                split.repaired_boxes += page.repaired_boxes
                split.repeated_pages += bool(page.words) and text in earlier_texts
                texts.add(text)
                for first, *others in page.gold_entities():
                    (labels if first.well_formed else strays)[first.label] += 1
                    split.split_entities += bool(others)
        split.groups, split.shared_groups = len(groups), len(groups & earlier_groups)
        split.labels, split.stray_labels = (
            dict(sorted(labels.items())),
            dict(sorted(strays.items())),
        )
        earlier_texts |= texts
        earlier_groups |= groups
    return result


def format_statistics(
    splits: Mapping[str, Statistics], labelled: bool = True, tagged: bool = True
) -> str:
    """`labelled` adds the count of each label, and `tagged` those that only tags have."""
    columns = list(splits.values())
    counts = {
        "pages": "pages",
        "groups": "groups",
        "words": "words",
        "tokens": "tokens",
        "long pages (several windows)": "long_pages",
        "repaired boxes": "repaired_boxes",
        "pages repeated from an earlier split": "repeated_pages",
        "groups shared with an earlier split": "shared_groups",
    }
    rows = [[name, *(f"{getattr(c, field):,}" for c in columns)] for name, field in counts.items()]
    if labelled:
        labels = sorted({label for column in columns for label in column.labels})
        rows += [[label, *(f"{c.labels.get(label, 0):,}" for c in columns)] for label in labels]
    if labelled and tagged:
        rows += [
            ["entities that open with I-", *(f"{sum(c.stray_labels.values()):,}" for c in columns)],
            ["entities that the order splits", *(f"{c.split_entities:,}" for c in columns)],
            ["O", *(f"{c.outside_words:,}" for c in columns)],
            ["share of O", *(f"{c.outside_words / max(c.words, 1):.1%}" for c in columns)],
        ]
    align = ["left", *["right"] * len(splits)]
    return tabulate(rows, ["", *splits], "plain", disable_numparse=True, colalign=align)
