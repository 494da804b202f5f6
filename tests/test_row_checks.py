import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Field, Offer, Row
from layoutlm_jax.extraction.row_checks import row_checks
from layoutlm_jax.inference.schema import Schema

AMOUNTS = ("quantity", "price", "amount", "total", "tax", "credit", "debit", "balance")
PRODUCT, SUM = "quantity * price = amount", "sum(amount) + tax = total"
BALANCE = "previous(balance) + credit - debit = balance"


def fields(**values):
    return [Field(label, x, x, 1.0, 1, [0, 0, 1, 1]) for label, x in values.items()]


def checked(rules, rows, rivals=(), **outside):
    schema = Schema(amounts=AMOUNTS, row_checks=rules)
    return row_checks(fields(**outside), [Row(fields(**row)) for row in rows], schema, rivals)


def item(quantity, price, amount):
    return {"quantity": quantity, "price": price, "amount": amount}


def test_sums_that_hold_pass_with_a_price_that_was_rounded():
    rows = [item("3", "3.33", "10.00"), item("2", "4.50", "9.00")]
    assert [x.passed for x in checked([PRODUCT, SUM], rows, tax="1.90", total="20.90")] == [
        True
    ] * 2


def test_a_misread_digit_fails_both_its_rules_and_the_right_one_is_offered():
    rows = [item("2", "4.50", "9.00"), item("4", "9.50", "88.00")]
    checks = checked([PRODUCT, SUM], rows, total="47.00")
    assert [(x.passed, x.row) for x in checks] == [(False, 2), (False, None)]
    assert {x.offer for x in checks} == {Offer("amount", "38.00", 2)}


def test_a_total_that_the_page_also_has_is_offered():
    (check,) = checked([SUM], [{"amount": "12.40"}], fields(total="12.40"), total="555.55")
    assert check.offer == Offer("total", "12.40")


def test_nothing_is_offered_where_two_readings_would_do():
    (check,) = checked([SUM], [{"amount": "1.00"}, {"amount": "1.00"}], total="8.00")
    assert (check.passed, check.offer) == (False, None)


@given(st.lists(st.integers(-999, 999).filter(bool), min_size=2, max_size=9), st.booleans())
def test_a_balance_runs_on_in_either_direction(changes, latest_first):
    rows = [
        {"credit" if x > 0 else "debit": str(abs(x)), "balance": str(sum(changes[: n + 1]))}
        for n, x in enumerate(changes)
    ]
    assert [x.passed for x in checked([BALANCE], rows[:: -1 if latest_first else 1])] == [True]
    rows[-1]["balance"] = "50000"
    assert False in [x.passed for x in checked([BALANCE], rows)]


def test_a_rule_with_nothing_to_check_neither_passes_nor_fails():
    assert [x.passed for x in checked([PRODUCT], [{"amount": "1.00"}])] == [None]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [("price", "needs one ="), ("cost = total", '"cost"'), ("tax = previous(tax)", "in the form")],
)
def test_a_mistyped_rule_names_its_fault(rule, cause):
    with pytest.raises(LayoutLMError, match=cause):
        checked([rule], [])
