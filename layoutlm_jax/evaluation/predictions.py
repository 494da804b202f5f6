"""predictions.jsonl: one line a page, with its gold and predicted entities."""

from collections.abc import Iterable, Sequence
from typing import Any

from layoutlm_jax import files
from layoutlm_jax.document import GRID, Document, Page, Run, Span, Structure
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.labels import to_spans, to_tags


def to_lines(documents: Iterable[Document], overlapping: bool = False) -> list[dict[str, Any]]:
    """Entities are BIO tags, one a word; where tags cannot tell them apart, or may not, spans.

    "split_gold" lists the gold entities of several runs, each run as its start and end.
    "structure" has the predicted ones of a model with a linker, with the rows and links of both.
    """

    def entities(spans: Sequence[Span], page: Page) -> list[Any]:
        words = [word for span in spans for word in range(span.start, span.end)]
        # A new word order can put an entity that opens with I- right after one of its label.
        ends = {(span.label, span.end) for span in spans}
        would_join = any(span[:2] in ends and not span.well_formed for span in spans)
        if overlapping or would_join or len(set(words)) < len(words):
            return [
                {"label": span.label, "start": span.start, "end": span.end}
                | ({"well_formed": False} if would_join and not span.well_formed else {})
                for span in spans
            ]
        return to_tags(spans, len(page.words))

    return [
        {
            "id": document.page_id(page),
            "group": document.group,
            "page": page.number,
            "size": [page.width, page.height],
            "words": page.words,
            "boxes": page.boxes.tolist(),
            "gold": entities(page.gold, page),
            "predicted": entities(page.predicted, page),
            "confidences": [round(span.confidence, 6) for span in page.predicted],
            **({"split_gold": split} if (split := _split_gold(page)) else {}),
            **({"structure": _structures(document, index)} if document.structure else {}),
        }
        for document in documents
        for index, page in enumerate(document.pages)
    ]


def _structures(document: Document, page: int) -> dict[str, Any]:
    """As far as they lie on this page. Rows and links hold indices of "entities"."""

    def on_page(structure: Structure) -> dict[str, Any]:
        own = [[x.span[:3] for x in runs if x.page == page] for runs in structure.entities]
        new = {old: new for new, old in enumerate(old for old, runs in enumerate(own) if runs)}
        rows = ([new[index] for index in row if index in new] for row in structure.rows)
        links = ((a, b, round(x, 6)) for a, b, x in structure.links or () if {a, b} <= new.keys())
        return {
            "entities": [*filter(None, own)],
            "rows": [*filter(None, rows)],
            "links": [(new[key], new[value], odds) for key, value, odds in links],
        }

    sides = {"gold": document.gold_structure(), "predicted": document.predicted_structure()}
    return {side: on_page(structure) for side, structure in sides.items()}


def _structure(content: dict[str, Any], spans: Sequence[Span]) -> Structure:
    named = {span[:3]: Run(0, span) for span in spans}
    entities = [[named[tuple(run)] for run in runs] for runs in content["entities"]]
    return Structure(entities, content["rows"], [*map(tuple, content["links"])])


def _split_gold(page: Page) -> list[dict[str, Any]]:
    return [
        {"label": runs[0].label, "runs": [[run.start, run.end] for run in runs]}
        for runs in page.gold_entities()
        if len(runs) > 1
    ]


def from_line(line: dict[str, Any]) -> Document:
    words, number = line["words"], line.get("page", 1)
    gold, predicted = (_spans(line.get(side), len(words)) for side in ("gold", "predicted"))
    if len(line.get("confidences", ())) == len(predicted) > 0:
        pairs = zip(predicted, line["confidences"], strict=True)
        predicted = [span._replace(confidence=confidence) for span, confidence in pairs]
    width, height = line.get("size", (GRID, GRID))
    named = {span[:3]: span for span in gold}
    split = [[named[x["label"], *run] for run in x["runs"]] for x in line.get("split_gold", ())]
    fields = {"number": number, "width": width, "height": height, "split_gold": split}
    structure = None
    if sides := line.get("structure"):
        structure, truth = (
            _structure(sides["predicted"], predicted),
            _structure(sides["gold"], gold),
        )
        firsts = [runs[0].span for runs in truth.entities]
        fields["gold_rows"] = [[firsts[index] for index in row] for row in truth.rows]
        fields["gold_links"] = [(firsts[key], firsts[value]) for key, value, _ in truth.links or ()]
    page = Page(words, line["boxes"], gold, predicted, **fields)
    name = str(line["id"]).removesuffix(f"#{number}" if number > 1 else "")
    return Document(name, [page], line.get("group", ""), structure=structure)


def read(path: files.PathLike) -> list[Document]:
    """One document for each line."""
    documents = []
    for number, line in enumerate(files.read_json_lines(path), 1):
        try:
            documents.append(from_line(line))
        except LayoutLMError as error:
            raise LayoutLMError(f"{path}, page {number}: {error}") from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise LayoutLMError(
                f"{path}, page {number} is not in the form of a run's predictions.jsonl: "
                "an object with id, words, boxes, gold and predicted."
            ) from error
    return documents


def _spans(entities: list[Any] | None, words: int) -> list[Span]:
    if not entities or isinstance(entities[0], dict):
        return [
            Span(span["label"], span["start"], span["end"], 1.0, span.get("well_formed", True))
            for span in entities or ()
        ]
    if len(entities) != words:
        raise LayoutLMError(f"{words} words but {len(entities)} tags. Give one tag a word.")
    return to_spans(entities)
