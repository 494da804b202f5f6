import json

import pytest

from layoutlm_jax import LayoutLMError, Page, read


def read_page(tmp_path, **content):
    file = tmp_path / "march.json"
    file.write_text(json.dumps({"words": ["Net", "Total"]} | content))
    return read(file, word_order="given").pages[0]


BOXES = [[0, 0, 10, 10], [100, 200, 300, 400]]


@pytest.mark.parametrize(
    "content",
    [
        {"boxes": BOXES},
        {"boxes": [[0, 0, 20, 30], [200, 600, 600, 1200]], "page_width": 2000, "page_height": 3000},
        {"boxes": [[0, 0, 5, 8], [50, 160, 150, 320]], "page_width": 500, "page_height": 800},
        {
            "actual_boxes": [[0, 0, 5, 8], [50, 160, 150, 320]],
            "page_width": 500,
            "page_height": 800,
        },
        {"boxes": BOXES, "actual_boxes": BOXES, "page_width": 2550, "page_height": 3300},
        {"boxes": [[0, 0, 0.01, 0.01], [0.1, 0.2, 0.3, 0.4]]},
        {"Boxes": [["0", "0", "10", "10"], [100.0, 200.4, 300, 400]]},
    ],
)
def test_boxes_in_any_stated_unit_land_on_the_grid(tmp_path, content):
    assert read_page(tmp_path, **content).boxes.tolist() == BOXES


def test_boxes_are_clipped_and_ordered_and_the_repairs_counted():
    page = Page(["a", "b", "c"], [[-3, 5, 1004, 9], [30, 40, 10, 20], [7, 7, 7, 9]])
    assert page.boxes.tolist() == [[0, 5, 1000, 9], [10, 20, 30, 40], [7, 7, 7, 9]]
    assert page.repaired_boxes == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"boxes": [BOXES[0], [1402, 88, 1530, 120]]}, r'word 2 \("Total"\).*pixels'),
        ({"boxes": [BOXES[0], [1, float("nan"), 3, 4]]}, r'word 2 \("Total"\)'),
        ({"boxes": [BOXES[0], [1, None, 3, 4]], "page_width": 9, "page_height": 9}, "word"),
        ({"boxes": BOXES[:1]}, "2 words but 1 boxes"),
        ({"boxes": [BOXES[0], [1, 2, 3]]}, "four numbers"),
        ({"boxes": BOXES, "labels": ["O"]}, "2 words but 1 labels"),
        ({"boxes": BOXES, "labels": [0, 1]}, "not of numbers"),
        ({"boxes": BOXES, "page_width": 100}, "page_height"),
        ({"boxes": BOXES, "words": ["a", 2]}, "must be text"),
    ],
)
def test_a_bad_page_gets_an_error_that_names_the_file(tmp_path, content, message):
    with pytest.raises(LayoutLMError, match=f"march.json.*{message}"):
        read_page(tmp_path, **content)


def test_cut_off_json_names_the_file(tmp_path):
    (tmp_path / "march.json").write_text('{"words": ["a"')
    with pytest.raises(LayoutLMError, match=r"march\.json"):
        read(tmp_path / "march.json")


@pytest.mark.parametrize(
    "labels",
    [
        ["O", "B-TOTAL", "I-TOTAL", "O", "B-TOTAL"],
        ["Other", "TOTAL", "TOTAL", "other", "TOTAL"],
        ["o", "B-TOTAL", "E-TOTAL", "", "S-TOTAL"],
        [None, "b-TOTAL", "L-TOTAL ", "O", "U-TOTAL"],
    ],
)
def test_every_tagging_scheme_gives_the_same_spans(tmp_path, labels):
    page = read_page(tmp_path, words=list("abcde"), boxes=BOXES[1:] * 5, labels=labels)
    assert [span[:3] for span in page.gold] == [("TOTAL", 1, 3), ("TOTAL", 4, 5)]
