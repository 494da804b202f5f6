import dataclasses
import io
from html.parser import HTMLParser

import numpy as np

from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.extraction.result import Check, Extraction, Field, Link, Part, Row
from layoutlm_jax.review.static_report import extraction_section, write_comparison, write_review


class Parsed(HTMLParser):
    """Each opening tag with its attributes, and the text that follows it."""

    def __init__(self, content):
        super().__init__()
        self.tags = []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append([tag, dict(attributes), ""])

    def handle_data(self, data):
        if self.tags:
            self.tags[-1][2] += data.strip()

    def texts(self, name):
        return [text for tag, _, text in self.tags if tag == name]


def extraction(file, text="Ada", confidence=0.99, checks=(), warnings=()):
    page = Page([text], np.array([[100, 200, 300, 220]]), width=500, height=1000)
    field = Field(text, text, text, confidence, 1, [100, 200, 300, 220])
    return Extraction(file, [field], checks, document=Document(file, [page]), warnings=warnings)


def review(*extractions):
    output = io.BytesIO()
    write_review(map(extraction_section, extractions), output)
    return Parsed(output.getvalue())


def test_doubtful_documents_come_first():
    page = review(
        extraction("sure"),
        extraction("unsure", confidence=0.4),
        extraction("warned", warnings=["page 1: a picture was not read."]),
        extraction("failed", checks=[Check("a = b", False, "1 against 2")]),
        Extraction("unread", error="it needs a password"),
    )
    assert page.texts("h2") == ["unread", "failed", "warned", "unsure", "sure"]
    assert page.texts("p") == ["4 of 5 to look at, shown first"]
    assert "page 1: a picture was not read." in page.texts("li")


def test_markup_in_a_document_stays_text():
    markup = '"><script>alert(1)</script><i>'
    page = review(
        extraction(markup, markup, checks=[Check(markup, False, markup)], warnings=[markup])
    )
    assert not page.texts("script") + page.texts("i")
    assert page.texts("h2") == page.texts("text")[:1] == [markup]


def test_a_mark_surrounds_its_words_on_a_page_of_the_right_shape():
    tags = {tag: attributes for tag, attributes, _ in review(extraction("a")).tags}
    assert tags["svg"]["viewbox"] == "0 0 1000 2000"
    assert [int(tags["rect"][name]) for name in ("x", "y", "width", "height")] == [97, 397, 206, 46]


def test_a_comparison_names_right_wrong_and_missed_spans(tmp_path):
    gold, predicted = [Span("x", 0, 1), Span("x", 2, 3)], [Span("x", 0, 1), Span("x", 1, 2)]
    documents = [
        Document(name, [Page(["a", "b", "c"], np.ones((3, 4)), gold, spans)])
        for name, spans in (("perfect", gold), ("flawed", predicted))
    ]
    write_comparison(documents, tmp_path / "page.html")
    page = Parsed((tmp_path / "page.html").read_bytes())
    assert page.texts("h2") == ["flawed", "perfect"]
    assert page.texts("title")[1:4] == ["x: right", "x: wrong", "x: missed"]


def test_rows_and_links_are_listed_and_each_part_has_its_box():
    def field(label, text, parts=()):
        return Field(label, text, text, 0.9, 1, [0, 0, 90, 90], parts=parts)

    two_lines = [Part(1, [10, 10, 50, 20]), Part(1, [10, 30, 50, 40])]
    rows = [Row([field("sum", "2.00")]), Row([field("item", "<i>", two_lines), field("sum", "3")])]
    links = [Link(field("question", "Name"), field("answer", "Ada"), 0.5)]
    checks = [Check("a = b", False, "row 2", row=2)]
    page = review(
        dataclasses.replace(extraction("a"), fields=[], rows=rows, links=links, checks=checks)
    )
    assert [x for x in page.texts("th") if x] == ["item", "sum", "r1", "r2", "key", "value", "k1"]
    assert page.texts("span")[1:] == ["2.00", "<i>", "3", "Name", "Ada"]
    classes = [attributes.get("class") for tag, attributes, _ in page.tags if tag == "tr"]
    assert classes[1:3] == ["", "wrong"]
    assert len(page.texts("rect")) == 6
