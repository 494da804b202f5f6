"""Everything on a document's pages that could be a date, an amount, an identifier or a text."""

import dataclasses
import functools
import itertools
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from typing import Literal

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.zero_shot import number_runs, text_runs
from layoutlm_jax.extraction.zero_shot.captions import Captions, captions_of, follows_words
from layoutlm_jax.extraction.zero_shot.cues import usual_date_order
from layoutlm_jax.extraction.zero_shot.layout import Phrase, Run, phrases_of
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import (
    Conventions,
    letters_and_digits,
    possible_dates,
    read_amount,
)

# A block is a text of several lines. Words are any of a phrase's, for values within running text.
Shape = Literal["date", "amount", "identifier", "text", "block", "words"]
TEXTS = ("text", "block", "words")
_LINES_OF_A_NAME, _LINES_OF_A_BLOCK = 2, 6


@dataclasses.dataclass(slots=True, eq=False)
class Candidate:
    """Those with one `key` mean the same. `period_end` is "start" or "end" within a period."""

    runs: tuple[Run, ...]
    key: Decimal | str
    captions: Captions
    values: Sequence[str] = ()
    period_end: str = ""

    @property
    def text(self) -> str:
        return " ".join(run.text for run in self.runs)


class Candidates:
    """Each shape is looked for when it is first asked for. `names` are the fields' terms."""

    def __init__(self, document: Document, schema: Schema, names: Container[str] = ()) -> None:
        conventions = schema.conventions(document)
        usual = conventions.usual_date_order or usual_date_order(
            " ".join(word for page in document.pages for word in page.words)
        )
        self.conventions = conventions._replace(usual_date_order=usual)
        self.pages = [phrases for page in document.pages if (phrases := phrases_of(page))]
        self.phrases = [*itertools.chain(*self.pages)]
        self._names = names
        self._captions = functools.cache(captions_of)
        self._found: dict[Shape, list[Candidate]] = {}

    def of(self, shape: Shape) -> list[Candidate]:
        if shape not in self._found:
            finders = {
                "date": self._dates,
                "amount": self._amounts,
                "identifier": self._identifiers,
            }
            self._found[shape] = list(finders[shape]() if shape in finders else self._texts(shape))
        return self._found[shape]

    def _dates(self) -> Iterator[Candidate]:
        for page in self.pages:
            dates = [
                Candidate((run,), values[0], self._captions(run.phrase, run.start), values)
                for run, readings in number_runs.dates_on(page, self.conventions.languages)
                if (values := possible_dates(readings, self.conventions))
            ]
            for first, last in itertools.pairwise(dates):
                says_so = "period" in first.captions.left and not first.captions.skipped
                if not first.period_end and number_runs.are_a_period(
                    first.runs[0], last.runs[0], says_so
                ):
                    first.period_end, last.period_end = "start", "end"
                    last.captions = first.captions
            yield from dates

    @functools.cached_property
    def _without_dates(self) -> dict[Phrase, str]:
        texts = {phrase: phrase.text for phrase in self.phrases}
        for date in self.of("date"):
            if not date.period_end and number_runs.is_in_a_code(date.runs[0]):
                continue
            phrase, start, end = date.runs[0]
            texts[phrase] = texts[phrase][:start] + "\n" * (end - start) + texts[phrase][end:]
        return texts

    def _amounts(self) -> Iterator[Candidate]:
        for phrase, text in self._without_dates.items():
            for run in number_runs.amounts_in(phrase, text):
                if values := _amount(run.text.strip("()-"), self.conventions):
                    captions = self._captions(phrase, run.start)
                    yield Candidate((run,), abs(Decimal(values[0])), captions, values)

    def _identifiers(self) -> Iterator[Candidate]:
        for phrase, text in self._without_dates.items():
            for run in number_runs.identifiers_in(phrase, text):
                yield Candidate((run,), _letters(run.text), self._captions(phrase, run.start))

    def _texts(self, shape: Shape) -> Iterator[Candidate]:
        lines = _LINES_OF_A_BLOCK if shape == "block" else _LINES_OF_A_NAME
        for runs in text_runs.texts(self.phrases, self._names, lines, shape == "words"):
            key, first = "".join(_letters(run.text) for run in runs), runs[0]
            if key and (not key.isdigit() or follows_words(first)):
                yield Candidate(runs, key, self._captions(first.phrase, first.start))


_letters = functools.lru_cache(maxsize=2**14)(letters_and_digits)


@functools.lru_cache(maxsize=2**14)
def _amount(text: str, conventions: Conventions) -> list[str]:
    return read_amount(text, conventions).values
