"""What a model's labels mean, as declared in the config's `fields` and saved with the model."""

import dataclasses
import functools
from collections.abc import Sequence

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.checks import Rule
from layoutlm_jax.extraction.dates import ORDERS
from layoutlm_jax.extraction.values import Kind


@dataclasses.dataclass(frozen=True)
class Schema:
    """The first six fields are described in configs/fields.py. Training sets the others."""

    amounts: Sequence[str] = ()
    dates: Sequence[str] = ()
    once: Sequence[str] = ()
    required: Sequence[str] = ()
    checks: Sequence[str] = ()
    date_order: str = ""

    usual_date_order: str = ""
    calibration: Sequence[float] = ()
    simple_words: bool = False  # Whether the model reads pages as extraction/words.py makes them.

    def __post_init__(self) -> None:
        if both := sorted({*self.amounts} & {*self.dates}):
            raise LayoutLMError(f"{both[0]} is in fields.amounts and fields.dates. Choose one.")
        if self.date_order not in ("", *ORDERS):
            raise LayoutLMError(
                f"fields.date_order is {self.date_order!r}. Choose from: {', '.join(ORDERS)}."
            )

    def kind(self, label: str) -> Kind:
        return "amount" if label in self.amounts else "date" if label in self.dates else "text"

    @functools.cached_property
    def rules(self) -> list[Rule]:
        kinds = {label: self.kind(label) for label in (*self.amounts, *self.dates)}
        return [Rule.parse(text, kinds) for text in self.checks]
