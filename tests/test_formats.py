"""Every sample says "Total: $12.50" at the same place on a page of 200 by 100."""

import copy
import json
import math
import re

import numpy as np
import pytest

from layoutlm_jax import LayoutLMError, read

WORDS = {"Total:": (20, 10, 60, 20), "$12.50": (70, 10, 120, 20)}
PIECES = {
    "Total": (20, 10, 55, 20),
    ": ": (55, 10, 60, 20),
    "$": (70, 10, 78, 20),
    "12.50\n": (78, 10, 120, 20),
}
ON_GRID = [[100, 100, 300, 200], [350, 100, 600, 200]]


def corners(box):
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def points(box, width=1, height=1, keys="xy"):
    return [{keys[0]: x / width, keys[1]: y / height} for x, y in corners(box)]


def flat(box):
    return [value for point in corners(box) for value in point]


def textract():
    words = [
        {"BlockType": "WORD", "Text": text, "Geometry": {"Polygon": points(box, 200, 100, "XY")}}
        for text, box in WORDS.items()
    ]
    return {"DocumentMetadata": {"Pages": 1}, "Blocks": [{"BlockType": "PAGE"}, *words]}


def azure_2():
    words = [{"text": text, "boundingBox": flat(box)} for text, box in WORDS.items()]
    page = {"page": 1, "width": 200, "height": 100, "lines": [{"words": words}]}
    return {"status": "succeeded", "analyzeResult": {"readResults": [page]}}


def azure_4(outline=flat):
    words = [{"content": text, "polygon": outline(box)} for text, box in WORDS.items()]
    page = {"pageNumber": 1, "width": 200, "height": 100, "words": words}
    return {"status": "succeeded", "analyzeResult": {"modelId": "prebuilt-read", "pages": [page]}}


def document_ai():
    tokens, start = [], 0
    for text, box in PIECES.items():
        segment = {"endIndex": str(start + len(text))} | (
            {"startIndex": str(start)} if start else {}
        )
        polygon = {"normalizedVertices": points(box, 200, 100)}
        tokens.append(
            {"layout": {"textAnchor": {"textSegments": [segment]}, "boundingPoly": polygon}}
        )
        start += len(text)
    page = {"dimension": {"width": 200, "height": 100}, "tokens": tokens}
    return {"text": "".join(PIECES), "pages": [page]}


def vision():
    words = [
        {"boundingBox": {"vertices": points(box)}, "symbols": [{"text": c} for c in text.strip()]}
        for text, box in PIECES.items()
    ]
    page = {"width": 200, "height": 100, "blocks": [{"paragraphs": [{"words": words}]}]}
    return {"fullTextAnnotation": {"text": "".join(PIECES), "pages": [page]}}


def docile():
    words = [
        {"value": text, "geometry": (np.reshape(box, (2, 2)) / [200, 100]).tolist()}
        for text, box in WORDS.items()
    ]
    page = {"page_idx": 0, "dimensions": [100, 200], "blocks": [{"lines": [{"words": words}]}]}
    return {"pages": [page]}


def snake_case(content):
    def key(match):
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", match.group()).lower()

    return json.loads(re.sub(r'"\w+":', key, json.dumps(content)))


HOCR_PAGE = """<div class="ocr_page" title='image "a; bbox 1.png"; bbox 0 0 200 100'><p>
<span class="ocr_line" title="bbox 20 10 120 20"><br>
<span class="ocrx_word" title="bbox 20 10 60 20; x_wconf 90"><strong>Total</strong>:</span>
<span class="ocrx_word" title="bbox 70 10 120 20">&#36;12.50</span>
<span class="ocrx_word" title="bbox 0 0 5 99"> </span></span></div>"""
ALTO_PAGE = """<Page WIDTH="200" HEIGHT="100"><PrintSpace><TextBlock><TextLine>
<String CONTENT="Total:" HPOS="20" VPOS="10" WIDTH="40" HEIGHT="10"/><SP/>
<String CONTENT="$12.50" HPOS="70.0" VPOS="10" WIDTH="50" HEIGHT="10"/>
</TextLine></TextBlock></PrintSpace></Page>"""
ALTO = '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout>{}</Layout></alto>'

SAMPLES = {
    "textract.json": textract(),
    "textract-expense.json": {"DocumentMetadata": {}, "ExpenseDocuments": [textract()]},
    "textract-snake.json": snake_case(textract()),
    "azure-2.json": azure_2(),
    "azure-4.JSON": azure_4(),
    "azure-client.json": snake_case(azure_4(points)["analyzeResult"]),
    "document-ai.json": document_ai(),
    "document-ai-client.json": snake_case({"document": document_ai()}),
    "vision.json": vision(),
    "vision-file.json": {"responses": [{"responses": [vision()]}]},
    "docile.json": docile(),
    "page.json": {"Words": list(WORDS), "BOXES": ON_GRID},
    "a.hocr": HOCR_PAGE,
    "hocr.html": f"<html><body>{HOCR_PAGE}</body></html>",
    "hocr.xml": HOCR_PAGE,
    "alto.XML": ALTO.format(ALTO_PAGE),
    "old.alto": f"<alto><Layout>{ALTO_PAGE}</Layout></alto>",
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_page(saved, name, encoding):
    path = saved(name, SAMPLES[name], encoding)
    document = read(path)
    (page,) = document.pages
    assert (document.id, page.number, page.words) == (str(path), 1, tuple(WORDS))
    np.testing.assert_allclose(page.boxes, ON_GRID, atol=1)
    assert not document.warnings and not page.warnings


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [textract() | {"NextToken": "next"}, textract()]),
        ("a.json", {"responses": [vision(), vision()]}),
        ("a.hocr", HOCR_PAGE * 2),
        ("a.xml", ALTO.format(ALTO_PAGE * 2)),
    ],
)
def test_every_page_is_read(saved, name, content):
    pages = [(page.number, page.words) for page in read(saved(name, content)).pages]
    assert pages == [(1, tuple(WORDS)), (2, tuple(WORDS))]


def test_upside_down_outlines_are_read_from_right_to_left(saved):
    def upside_down(box):
        return [value for x, y in corners(box) for value in (200 - x, 100 - y)]

    page = read(saved("a.json", azure_4(upside_down))).pages[0]
    assert page.words == tuple(WORDS)
    assert page.boxes[0].tolist() == [700, 800, 900, 900]


def on_page(number):
    return vision() | {"context": {"pageNumber": number}}


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (textract() | {"DocumentMetadata": {"Pages": 3}}, "lacks page(s) 2-3."),
        (textract() | {"JobStatus": "PARTIAL_SUCCESS"}, "only part"),
        (textract() | {"Warnings": [{"ErrorCode": "FAULT", "Pages": [2]}]}, "FAULT on page(s) 2"),
        ({"responses": [on_page(3), on_page(4)]}, "lacks page(s) 1-2."),
        ({"responses": [{"responses": [on_page(2)], "totalPages": 7}]}, "lacks page(s) 1, 3-7."),
        (document_ai() | {"shardInfo": {"shardCount": "2"}}, "shard 1 of 2"),
        (json.dumps(azure_4()).replace('"pageNumber": 1', '"pageNumber": 2'), "lacks page(s) 1."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_answer_that_lacks_pages_says_so(saved, content, warning):
    (given,) = read(saved("a.json", content)).warnings
    assert warning in given


@pytest.mark.parametrize("degrees", [12, -25, 102])
@pytest.mark.parametrize("service", ["textract", "azure"])
def test_amounts_follow_their_captions_on_a_tilted_page(saved, service, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    outlines = {
        f"{name}{row}": np.array(corners((left, 20 * row, left + 50, 20 * row + 10)))
        @ [[cos, sin], [-sin, cos]]
        + [300, 400]
        for row in range(5)
        for name, left in (("Pay", -200), ("12.0", 150))
    }
    words = [{"content": text, "polygon": at.ravel().tolist()} for text, at in outlines.items()]
    blocks = [
        {
            "BlockType": "WORD",
            "Text": text,
            "Geometry": {"Polygon": [{"X": x / 600, "Y": y / 800} for x, y in at]},
        }
        for text, at in outlines.items()
    ]
    azure = {"modelId": "read", "pages": [{"width": 600, "height": 800, "words": words}]}
    page = read(saved("a.json", azure if service == "azure" else {"Blocks": blocks})).pages[0]
    assert page.words == tuple(outlines)
    assert page.tilt == pytest.approx((degrees + 45) % 90 - 45, abs=0.1)
    np.testing.assert_allclose(page.boxes[0, :2], outlines["Pay0"].min(axis=0) / [0.6, 0.8], atol=1)


@pytest.mark.parametrize(
    "word",
    [
        """Total:<span class="ocrx_cinfo" id="lstm_choices_1_1_1">
        <span class="ocrx_cinfo" id="choice_1_1_1" title="x_confs 88">T</span>
        <span class="ocrx_cinfo" id="choice_1_1_2" title="x_confs 0">l</span></span>""",
        '<span class="alternatives"><ins>Total:</ins><del>Tota1</del></span>',
        "\n".join(
            f'<span class="ocrx_cinfo" title="x_bboxes 1 1 2 2">{c}</span>' for c in "Total:"
        ),
    ],
    ids=["Tesseract's", "the standard's", "none"],
)
def test_alternative_readings_are_no_part_of_a_word(saved, word):
    content = HOCR_PAGE.replace("<strong>Total</strong>:", word)
    assert read(saved("a.hocr", content)).pages[0].words == tuple(WORDS)


def test_number_that_ocr_is_unsure_of_is_named(saved):
    content = HOCR_PAGE.replace("bbox 70 10 120 20", "bbox 70 10 120 20; x_wconf 31")
    assert '"$12.50"' in read(saved("a.hocr", content)).pages[0].warnings[0]


def test_line_without_word_boxes_is_shared_out_by_characters(saved):
    line = '<span class="ocr_line" title="bbox 0 10 140 20">Net pay</span>'
    page = read(
        saved("a.hocr", f'<div class="ocr_page" title="bbox 0 0 200 100">{line}</div>')
    ).pages[0]
    assert page.words == ("Net", "pay")
    np.testing.assert_allclose(page.boxes[:, ::2], [[0, 300], [400, 700]], atol=1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", {"0": "O"}, "no known format.*Textract, Azure, Google"),
        ("a.json", {"blocks": {"a": 1}}, "no known format"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", '{"words": ["a"', "cut off"),
        ("a.json", {"word": ["a"], "boxes": [[0, 0, 1, 1]]}, '"words" and "boxes"'),
        ("a.json", textract() | {"NextToken": "next"}, "only part"),
        ("a.json", {"JobStatus": "IN_PROGRESS"}, "IN_PROGRESS"),
        ("a.json", {"status": "running", "lastUpdatedDateTime": ""}, "running"),
        ("a.json", {"responses": [{"error": {"message": "Bad image"}}]}, "Bad image"),
        ("a.hocr", HOCR_PAGE[:-60], "middle of a page"),
        ("a.hocr", HOCR_PAGE.replace("200 100", "20 10"), "far outside"),
        ("a.xml", ALTO.format(ALTO_PAGE)[:-30], "not valid XML"),
        ("a.xml", '<!DOCTYPE alto [<!ENTITY a "b">]><alto>&a;</alto>', "entities"),
        ("a.xml", "<invoice/>", "not ALTO or hOCR"),
        ("a.docx", "text", r"only these kinds.*\.pdf"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_file_is_named_once_with_the_cause(saved, name, content, cause):
    path = saved(name, content)
    with pytest.raises(LayoutLMError, match=cause) as caught:
        read(path)
    assert str(caught.value).count(str(path)) == 1


def test_missing_file_is_named(tmp_path):
    with pytest.raises(LayoutLMError, match=r"gone\.pdf: there is no such file"):
        read(tmp_path / "gone.pdf")


def damaged(content):
    """Every way to replace one value, at any depth, by a value of another kind."""
    yield from (None, "x", -1, float("nan"), 10**400, [], {})
    if isinstance(content, dict | list):
        for key in list(content) if isinstance(content, dict) else range(len(content))[:2]:
            for value in damaged(content[key]):
                changed = copy.copy(content)
                changed[key] = value
                yield changed


@pytest.mark.parametrize("sample", [textract, azure_2, azure_4, document_ai, vision, docile])
def test_damage_anywhere_gives_words_or_a_named_error(saved, sample):
    for content in damaged(sample()):
        path = saved("a.json", json.dumps(content))
        try:
            assert len(read(path).pages) == 1
        except LayoutLMError as error:
            assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("pdf/Invoice-6.pdf", "azure/analyze-result-invoice-6.pdf.json"),
        ("pdf/toolbox_invoice_test.pdf", "google/toolbox_invoice_test-0.json"),
        ("pdf/toolbox_invoice_test.pdf", "google/toolbox_invoice_test-0-vision.json"),
        ("hocr/wetzel_reisebegleiter_1901_0021.hocr", "alto/wetzel_reisebegleiter_1901_0021.alto"),
    ],
)
def test_real_page_reads_the_same_from_two_sources(real_data, first, second):
    one, other = (read(real_data("documents") / name).pages[0] for name in (first, second))
    # Azure takes two ticked boxes for the letter X.
    kept = [index for index, word in enumerate(other.words) if word != "X"]
    assert list(one.words) == [other.words[index] for index in kept]
    assert np.abs(one.boxes - other.boxes[kept]).mean() < 4
