"""The versions of the rules by which dates and amounts are recognised for a model's input.

A model reads badly what it was not trained on, so it is saved with its version, and a version never
changes: tests/test_input_rules.py pins each. Better parsers get a new row here.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.parsing import amounts, dates, periods


class InputRules(NamedTuple):
    find_dates: Callable[..., Iterator[dates.Found]]
    is_date: Callable[[str], bool]
    is_amount: Callable[[str], bool]
    amount_readings: Callable[[str], dict[str, str]]
    find_periods: Callable[[str], list[periods.Period]] = lambda text: []


_FIRST = InputRules(dates.find, dates.is_date, amounts.is_amount, amounts.readings)
# Version 1 takes the "Jul 1 - 15" of a period for one date, whose ends then share a tag.
_VERSIONS = {1: _FIRST, 2: _FIRST._replace(find_periods=periods.find)}
LATEST = max(_VERSIONS)


def of(version: int) -> InputRules:
    """0 stands for the latest."""
    if version and version not in _VERSIONS:
        raise LayoutLMError(
            f"The input rules are of version {version}, and this release has 1 to {LATEST}. "
            "Check data.input_rules, or upgrade layoutlm-jax."
        )
    return _VERSIONS[version or LATEST]
