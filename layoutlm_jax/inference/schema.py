"""What a model's labels mean, as declared in the config's `fields` and saved with the model."""

import dataclasses
from collections.abc import Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.parsing.dates import ORDERS
from layoutlm_jax.parsing.normalization import Conventions, Kind, conventions_of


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

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, list):  # As JSON gives them. A schema must be hashable.
                object.__setattr__(self, name, tuple(value))
        if both := sorted({*self.amounts} & {*self.dates}):
            raise LayoutLMError(f"{both[0]} is in fields.amounts and fields.dates. Choose one.")
        if self.date_order not in ("", *ORDERS):
            raise LayoutLMError(
                f"fields.date_order is {self.date_order!r}. Choose from: {', '.join(ORDERS)}."
            )

    def kind(self, label: str) -> Kind:
        return "amount" if label in self.amounts else "date" if label in self.dates else "text"

    def conventions(self, document: Document) -> Conventions:
        """The document's own, and ours where it shows none."""
        # Joined by line breaks, so that neighbouring words never run together into a date.
        own = conventions_of("\n".join(page.words) for page in document.pages)
        date_order = self.date_order if self.date_order == "ymd" else own.date_order
        # Where decimal commas are written, the day comes first.
        usual = "dmy" if own.decimal_mark == "," else self.usual_date_order
        return Conventions(date_order or self.date_order, own.decimal_mark, usual)
