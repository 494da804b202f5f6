import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.document import Page, Span, Style
from layoutlm_jax.readers.order import upright
from layoutlm_jax.readers.reorder import in_reading_order


def typeset(*phrases, slope=0.0):
    """Phrases of (text, left, top), with characters 8 wide and 12 high."""
    words, boxes = [], []
    for text, left, top in phrases:
        for word in text.split():
            right = left + 8 * len(word)
            ends = top + slope * left, top + slope * right
            words.append(word)
            boxes.append([left, min(ends), right, max(ends) + 12])
            left = right + 6
    return words, np.array(boxes)


def shuffled(words, boxes):
    places = random.Random(0).sample(range(len(words)), len(words))
    return Page([words[place] for place in places], boxes[places])


TABLE = [
    (text, left, 100 + 18 * row)
    for row in range(12)
    for text, left in (
        (f"Item number {row} of the list", 60),
        (f"{row}.50", 500),
        (f"{row}9.00", 850),
    )
]


@pytest.mark.parametrize("degrees", [0, 0.5, -1, 2, -4])
def test_rows_of_a_crooked_table_are_read_across(degrees):
    words, boxes = typeset(*TABLE, slope=math.tan(math.radians(degrees)))
    assert list(in_reading_order(shuffled(words, boxes)).words) == words


def test_staggered_columns_are_not_taken_for_a_tilt():
    words, boxes = typeset(("Net pay", 50, 100), ("Page one", 800, 130), ("Tax paid", 50, 160))
    assert list(in_reading_order(shuffled(words, boxes)).words) == words


def test_phrases_at_slightly_different_heights_do_not_interleave():
    words, boxes = typeset(("June 2, 2020", 50, 103), ("Acme Trading Ltd", 400, 100))
    boxes[1, 1] += 4
    assert list(in_reading_order(shuffled(words, boxes)).words) == words


def test_thin_dash_stays_in_its_row():
    words, boxes = typeset(("Bonus", 50, 100), ("-", 400, 100), ("12.50", 800, 100))
    boxes[1, 1::2] = 107, 108
    assert list(in_reading_order(shuffled(words, boxes)).words) == words


def test_tall_word_beside_two_lines_does_not_mix_them():
    words, boxes = typeset(
        ("ACME", 10, 100), ("first line here", 50, 100), ("second line too", 50, 115)
    )
    boxes[0, 3] = 127
    text = " ".join(in_reading_order(shuffled(words, boxes)).words)
    assert "first line here" in text and "second line too" in text


@pytest.mark.parametrize("way", ["up", "down"])
def test_sideways_page_is_read_as_if_turned(way):
    words, boxes = typeset(*TABLE)
    left, top, right, bottom = boxes.T
    turned = {
        "up": [top, 1000 - right, bottom, 1000 - left],
        "down": [1000 - bottom, left, 1000 - top, right],
    }
    page = in_reading_order(shuffled(words, np.stack(turned[way], axis=1)))
    assert list(page.words) == words
    np.testing.assert_array_equal(upright(page).boxes, boxes)


def test_note_in_the_margin_comes_last_and_whole():
    words, boxes = typeset(*TABLE)
    note = [[20, 250, 32, 290], [20, 228, 32, 244], [20, 150, 32, 222]]
    page = shuffled([*words, "Proof", "of", "payment"], np.vstack([boxes, note]))
    assert list(in_reading_order(page).words) == [*words, "Proof", "of", "payment"]
    assert upright(page) is page


def test_spans_and_styles_move_with_their_words():
    words, boxes = typeset(("2 June", 300, 100), ("Paid", 50, 100))
    styles = [Style(word, 10, False, False) for word in words]
    page = in_reading_order(Page(words, boxes, gold=[Span("DATE", 0, 2)], styles=styles))
    assert page.gold == [Span("DATE", 1, 3)]
    assert [style.font for style in page.styles] == ["Paid", "2", "June"]


def test_split_span_keeps_its_label_on_every_piece_and_is_reported(caplog):
    words, boxes = typeset(("Acme", 50, 100), ("Ltd", 50, 115), ("Total", 600, 100))
    page = in_reading_order(Page(words, boxes, gold=[Span("NAME", 0, 2)]), "a.json")
    assert page.gold == [Span("NAME", 0, 1), Span("NAME", 2, 3)]
    assert (
        'a.json: reading order splits 1 labelled field(s), such as NAME "Acme Ltd"' in caplog.text
    )


PLACE = st.sampled_from([0, 100, 104, 110, 130, 150, 400, 990, 1000])
WORD = st.tuples(st.sampled_from(["", "a", "Net", "Total", "12.50"]), st.tuples(*[PLACE] * 4))


@given(st.lists(WORD, max_size=25).flatmap(lambda items: st.tuples(*[st.permutations(items)] * 2)))
def test_order_keeps_every_word_and_ignores_the_order_given(two_orders):
    def listed(page):
        return list(zip(page.words, page.boxes.tolist(), strict=True))

    first, second = (Page([w for w, _ in items], [b for _, b in items]) for items in two_orders)
    assert listed(in_reading_order(first)) == listed(in_reading_order(second))
    assert sorted(listed(in_reading_order(first))) == sorted(listed(first))
