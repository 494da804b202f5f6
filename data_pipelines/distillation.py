"""Pages with a teacher's answers in place of labels, for distillation."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.special
from jaxtyping import Float
from tqdm import tqdm

from layoutlm_jax.data_pipelines.batching import Example, TaggingBatcher
from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding.windows import NO_WORD
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.training.objectives import TEMPERATURE

Answers = Float[np.ndarray, "words tracks tags"]


@dataclasses.dataclass(frozen=True, eq=False)
class SoftLabelledPage(Page):
    answers: Answers = dataclasses.field(kw_only=True)


class SoftLabelledPages(Sequence[Document]):
    """Pages with the mean of the teachers' probabilities. Each teacher reads each once, here."""

    def __init__(self, pages: Any, teachers: Sequence[SavedModel]) -> None:
        self._pages = pages
        each = [self._answers_of(teacher) for teacher in teachers]
        self._answers = [np.mean(answers, axis=0) for answers in zip(*each, strict=True)]

    def __len__(self) -> int:
        return len(self._pages)

    def __getitem__(self, index: Any) -> Any:
        document = self._pages[index]
        page = SoftLabelledPage(**vars(document.pages[0]), answers=self._answers[index])
        return dataclasses.replace(document, pages=[page])

    def groups(self) -> list[str]:
        return self._pages.groups()

    def _answers_of(self, teacher: SavedModel) -> list[Answers]:
        shape = (-1, *teacher.pipeline.scheme.shape)
        read = teacher.tagger().log_probabilities(self._pages[index] for index in range(len(self)))
        return [
            scipy.special.softmax(scores.reshape(shape) / TEMPERATURE, axis=-1).astype(np.float16)
            for (scores,) in tqdm(read, "asking a teacher", len(self), leave=False, disable=None)
        ]


class DistillationBatcher(TaggingBatcher):
    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        assert isinstance(page, SoftLabelledPage)
        return [
            (window, page.answers[window.words] * (window.words != NO_WORD)[:, None, None])
            for window in self.kept_windows(page, page.answers.argmax(axis=-1), generator)
        ]

    def _padding(self) -> tuple[float, tuple[int, ...]]:
        return 0.0, self.pipeline.scheme.shape
