import numpy as np
import pytest

from layoutlm_jax.data_pipelines.alignment.disambiguation import CaptionStatistics, ValueMatches
from layoutlm_jax.data_pipelines.alignment.search import Searcher
from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding import input_rules
from layoutlm_jax.encoding.number_tokens import with_number_tokens
from layoutlm_jax.encoding.preprocessing import mark_largest_amount, split_joined
from layoutlm_jax.parsing.normalization import Conventions

RULES = input_rules.of(1)


def typeset(*lines):
    """A document in a fixed-width font, with its lines far apart."""
    words, boxes = [], []
    for row, line in enumerate(lines):
        column = 0
        for word in line.split(" "):
            if word:
                words.append(word)
                boxes.append([10 * column, 60 * row, 10 * (column + len(word)), 60 * row + 10])
            column += len(word) + 1
    return split_joined(Document("page", [Page(words, np.array(boxes))]), RULES)


def found(document, text, conventions=Conventions()):  # noqa: B008
    words = document.pages[0].words
    return [" ".join(words[p.start : p.end]) for p in Searcher(document).find(text, conventions)]


@pytest.mark.parametrize(
    ("typed", "line", "printed"),
    [
        ("2155", "21.55 Total $2,155.00 12,155.00", "$2,155.00"),
        ("$1,234.56", "Summe 1 234,56 EUR", "1 234,56"),
        ("155", "Quantity 2    155.00", "155.00"),
        ("45", "Tax (45.00)", "(45.00)"),
        ("45", "Discount -45.00 Total 45.00", "45.00"),
        ("45", "Net - 45.00", "45.00"),
        ("-45", "Net - 45.00", "- 45.00"),
        ("1200.5", "Total RM1,200.50", "RM1,200.50"),
        ("1200", "Total Rs.1,200/-", "Rs.1,200/-"),
        ("1234", "Summe 1.234,-", "1.234,-"),
        ("2024-02-03", "Du 3 FEVRIER 2024 au 4", "3 FEVRIER 2024"),
        ("06/02/20", "Due June 2, 2020 or later", "June 2, 2020"),
        ("2020-06-15", "Period 06/09/20-06/15/20", "06/15/20"),
        ("2024-04-03", "Am 3. April 2024", "3. April 2024"),
        ("2483103", "Order#:2483103 2483104", "2483103"),
        ("2483103", "Order 2483I03", "2483I03"),
        ("Acme Widgets, Inc.", "To: ACME WIDGETS INC - Sales", "ACME WIDGETS INC"),
        ("Acme Widgets", "To Acrne Widgels or Acme Widgcts", "Acme Widgcts"),
        ("Acme Widgets", "Acme Widgcts and Acme Widgets", "Acme Widgets"),
    ],
)
def test_a_value_is_found_by_its_meaning(typed, line, printed):
    assert found(typeset(line), typed) == [printed]


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("2483103", "Order 2483104"),
        ("Invoice series 2020", "Invoice series 2021"),
        ("Ace", "Palace Acme"),
        ("450", "4.50 M450 45"),
        ("2020-02-06", "06/02/20 06/25/20"),
        ("?", "a ? b"),
    ],
)
def test_a_similar_value_is_not_taken_for_it(typed, line):
    assert found(typeset(line), typed) == []


def test_the_tables_own_date_order_holds_against_the_pages():
    document = typeset("From June 2, 2020 or February 6, 2020")
    assert found(document, "06/02/20", Conventions("dmy")) == ["February 6, 2020"]


def labelled(examples):
    searched = [
        (
            document,
            [ValueMatches(k, v, Searcher(document).find(v, Conventions())) for k, v in row.items()],
        )
        for document, row in examples
    ]
    captions = CaptionStatistics(searched)
    found = ([run.span for runs in captions.entities(*item) for run in runs] for item in searched)
    return [sorted(spans, key=lambda span: span.start) for spans in found]


def test_a_coincidence_is_left_unlabelled_even_where_it_comes_first():
    examples = [
        (typeset(f"Price {price}.00", f"Total {total}.00"), {"total": str(total)})
        for price, total in [(70, 70), (10, 20), (15, 45), (30, 90), (12, 24)]
    ]
    assert [[span.start for span in spans] for spans in labelled(examples)] == [[3]] * 5


def test_a_value_under_two_sound_captions_is_labelled_at_both():
    examples = [(typeset(f"Total {n}.00", f"Payable {n}.00"), {"total": str(n)}) for n in (7, 8, 9)]
    assert [span.start for span in labelled(examples)[0]] == [1, 3]


def test_two_fields_with_one_value_each_get_their_own_place():
    row = {"start": "2020-06-25", "end": "2020-06-25"}
    (spans,) = labelled([(typeset("Period 06/25/20 - 06/25/20"), row)])
    assert [(span.label, span.start) for span in spans] == [("start", 1), ("end", 3)]


def test_split_words_share_out_the_box_of_the_whole():
    page = typeset("No.:12 10:30").pages[0]
    assert page.words == ("No.:", "12", "10:30")
    assert page.boxes[:, ::2].tolist() == [[0, 40], [40, 60], [70, 120]]


def test_numbers_become_number_tokens_and_the_largest_amount_stands_out():
    document = typeset("Total: $1,200.00 $ 45.00 06/25/20 6:30a TV0175545 12 ---S--")
    shown = with_number_tokens(mark_largest_amount(document, RULES).pages[0], RULES).texts
    assert " ".join(shown) == "Total: billion $ ten 1999 noon 000 12 -S-"


@pytest.mark.parametrize(
    ("typed", "line", "printed"),
    [
        ("2021-07-01", "Period Jul 1 - 15, 2021", "Jul 1"),
        ("2021-07-15", "Period Jul 1 - 15, 2021", "15, 2021"),
        ("2021-12-28", "Dec 28 - Jan 3, 2022", "Dec 28"),
        ("2024-03-15", "Дата 15 марта 2024 года", "15 марта 2024"),
        ("43376", "Due 3 October 2018", "3 October 2018"),
        ("43376", "Order 43376 of 3 October 2018", "43376"),
        ("1200000", "Rate 1.20    Cover $1.2 million", "$1.2"),
        ("45.5", "Total 45€50", "45€50"),
        ("123.45", "Total ١٢٣٫٤٥", "١٢٣٫٤٥"),
    ],
)
def test_periods_scales_and_day_numbers_are_found(typed, line, printed):
    document = typeset(line)
    (place,) = Searcher(document, ("ru",)).find(typed, Conventions())
    assert " ".join(document.pages[0].words[place.start : place.end]) == printed
