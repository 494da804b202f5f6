"""What a model's labels mean, as declared in the config's `fields` and saved with the model."""

import dataclasses
import functools
import re
from collections.abc import Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.parsing import locales
from layoutlm_jax.parsing.dates import ORDERS
from layoutlm_jax.parsing.local_amounts import MARKS
from layoutlm_jax.parsing.normalization import Conventions, Kind, conventions_of
from layoutlm_jax.readers.table import column_name

_FIRST_DAY = {"begin", "beginning", "start", "starting", "from"}
_LAST_DAY = {"end", "ending", "to", "until", "through"}


@dataclasses.dataclass(frozen=True)
class Schema:
    """The first ten fields are described in configs/fields.py. Training sets the others."""

    amounts: Sequence[str] = ()
    dates: Sequence[str] = ()
    once: Sequence[str] = ()
    required: Sequence[str] = ()
    checks: Sequence[str] = ()
    date_order: str = ""
    languages: Sequence[str] = ()
    negative_mark: str = ""
    rows: Sequence[str] = ()
    row_checks: Sequence[str] = ()

    usual_date_order: str = ""
    calibration: Sequence[float] = ()
    # Whether a tagged "(45,00" is negative before "€)". Earlier models keep their value, and warn.
    split_brackets: bool = False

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
        if self.negative_mark not in ("", *MARKS):
            raise LayoutLMError(
                f"fields.negative_mark is {self.negative_mark!r}. Choose {' or '.join(MARKS)}."
            )
        if unknown := [code for code in self.languages if not locales.parse(code)]:
            raise LayoutLMError(
                f"fields.languages: {unknown[0]!r} is no known language. Give codes such as ru,hu."
            )

    def with_languages(self, *codes: str) -> "Schema":
        """Tesseract's codes will do. Those that name no language are passed over."""
        return dataclasses.replace(self, languages=locales.named(*self.languages, *codes))

    def period_end(self, label: str) -> tuple[int | None, str]:
        """Which end of a period a date is, 0 or 1, and the label of the other end, if known."""
        return next(
            (
                (pair.index(label), pair[pair[0] == label])
                for pair in self._periods
                if label in pair
            ),
            (None, ""),
        )

    @functools.cached_property
    def _periods(self) -> list[tuple[str, str]]:
        """The labels of first and last days: by their names, or else by a rule between them."""
        labels = {column_name(label): label for label in self.dates}
        firsts: dict[tuple[str, ...], str] = {}
        lasts: dict[tuple[str, ...], str] = {}
        for name, label in labels.items():
            words = name.split("_")
            for ends, markers in ((firsts, _FIRST_DAY), (lasts, _LAST_DAY)):
                if markers.intersection(words):
                    ends[tuple(word for word in words if word not in markers)] = label
        pairs = [(firsts.get(rest, ""), lasts.get(rest, "")) for rest in firsts | lasts]
        for rule in self.checks:
            sides = [labels.get(column_name(side), "") for side in re.split("[<>]=?", rule)]
            if len(sides) == 2 and all(sides):
                pairs.append((sides[0], sides[1]) if "<" in rule else (sides[1], sides[0]))
        return sorted(pairs, key=lambda pair: not all(pair))

    def kind(self, label: str) -> Kind:
        return "amount" if label in self.amounts else "date" if label in self.dates else "text"

    def conventions(self, document: Document) -> Conventions:
        """The document's own, and ours where it shows none."""
        # Joined by line breaks, so that neighbouring words never run together into a date.
        own = conventions_of("\n".join(page.words) for page in document.pages)
        date_order = self.date_order if self.date_order == "ymd" else own.date_order
        # Where decimal commas are written, the day comes first.
        usual = "dmy" if own.decimal_mark == "," else self.usual_date_order
        languages = locales.named(*self.languages)
        order = date_order or self.date_order
        return Conventions(order, own.decimal_mark, usual, languages, self.negative_mark)
