"""Pages with a teacher's answers in place of labels, for distillation."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.special
from jaxtyping import Float
from tqdm import tqdm

from layoutlm_jax.batch import Packing
from layoutlm_jax.data_pipelines.batching import Example, TaggingBatcher
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding import NO_WORD
from layoutlm_jax.saved_model import SavedModel
from layoutlm_jax.tagger import Tagger
from layoutlm_jax.training.objectives import TEMPERATURE, TaggedBatch

Answers = Float[np.ndarray, "words tracks tags"]


@dataclasses.dataclass(frozen=True, eq=False)
class TaughtPage(Page):
    answers: Answers = dataclasses.field(kw_only=True)


class TaughtPages(Sequence[Document]):
    """The training pages and then the `extra` ones, with the mean of the teachers' probabilities.

    Each teacher reads each page once, here. `view` makes an extra page look like a training page.
    """

    def __init__(
        self,
        training: Pages,
        extra: Pages,
        teachers: Sequence[SavedModel],
        view: Callable[[Document], Document] | None,
    ) -> None:
        self._training, self._extra, self._view = training, extra, view
        each = [self._answers_of(teacher) for teacher in teachers]
        self._answers = [np.mean(answers, axis=0) for answers in zip(*each, strict=True)]

    def __len__(self) -> int:
        return len(self._training) + len(self._extra)

    def __getitem__(self, index: Any) -> Any:
        document = self._document(index)
        page = TaughtPage(**vars(document.pages[0]), answers=self._answers[index])
        return dataclasses.replace(document, pages=[page])

    def groups(self) -> list[str]:
        return self._training.groups() + self._extra.groups()

    def digest(self) -> str:
        return self._training.digest() + self._extra.digest()

    def _document(self, index: int) -> Document:
        if index < len(self._training):
            return self._training[index]
        document = self._extra[index - len(self._training)]
        return self._view(document) if self._view else document

    def _answers_of(self, teacher: SavedModel) -> list[Answers]:
        shape, places = (-1, *teacher.settings.scheme.shape), range(len(self))
        read = Tagger(teacher).log_probabilities(map(self._document, places))
        return [
            scipy.special.softmax(scores.reshape(shape) / TEMPERATURE, axis=-1).astype(np.float16)
            for _, (scores,) in tqdm(read, "teaching", len(self), leave=False, disable=None)
        ]


class TaughtBatcher(TaggingBatcher):
    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        assert isinstance(page, TaughtPage)
        examples = [
            (window, page.answers[window.words] * (window.words != NO_WORD)[:, None, None])
            for window in self.windows(page)
        ]
        return [
            example
            for example in examples
            if example[1].argmax(axis=-1).any() or generator.random() < self.empty_window_share
        ]

    def rows(self, examples: Sequence[Example], multiple: int) -> TaggedBatch:
        packing = Packing([window for window, _ in examples], self.settings.window, multiple)
        answers = [answers for _, answers in examples]
        return TaggedBatch(
            packing.inputs(), packing.spread(answers, 0.0, self.settings.scheme.shape)
        )
