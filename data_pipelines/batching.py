"""Pages as the packed rows that each objective takes."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from layoutlm_jax.data_pipelines.masking import mask
from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import NO_WORD, Window
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.training.objectives import IGNORED, MaskedBatch, TaggedBatch
from layoutlm_jax.training.own_objective import TargetBatch

# A window, and what the model should answer at each of its tokens.
Example = tuple[Window, np.ndarray]


class Ordered(Sequence[Document]):
    """Stored pages in the order that a model reads their words."""

    def __init__(self, pages: Any, pipeline: PipelineConfig) -> None:
        self._pages, self._pipeline = pages, pipeline

    def __len__(self) -> int:
        return len(self._pages)

    def __getitem__(self, index: Any) -> Any:
        return self._pipeline.ordered(self._pages[index])

    def groups(self) -> list[str]:
        return self._pages.groups()


@dataclasses.dataclass(frozen=True)
class Batcher:
    tokenizer: Tokenizer
    pipeline: PipelineConfig

    def windows(self, page: Page) -> list[Window]:
        return self.pipeline.windows(page, self.tokenizer)

    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        raise NotImplementedError

    def rows(self, examples: Sequence[Example], multiple: int) -> Any:
        """A batch whose number of rows is a multiple of `multiple`."""
        raise NotImplementedError


@dataclasses.dataclass(frozen=True)
class TaggingBatcher(Batcher):
    empty_window_share: float = 1.0

    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        tags = self.pipeline.scheme.encode(page.gold, len(page.words))
        return [
            (window, np.where(window.words[:, None] == NO_WORD, IGNORED, tags[window.words]))
            for window in self.kept_windows(page, tags, generator)
        ]

    def kept_windows(
        self, page: Page, tags: np.ndarray, generator: np.random.Generator
    ) -> list[Window]:
        """Those with a field, and a share of the others."""
        return [
            window
            for window in self.windows(page)
            if tags[window.words[window.words != NO_WORD]].any()
            or generator.random() < self.empty_window_share
        ]

    def rows(self, examples: Sequence[Example], multiple: int) -> TaggedBatch:
        packing = Packing([window for window, _ in examples], self.pipeline.window, multiple)
        tags = packing.spread([tags for _, tags in examples], *self._padding())
        return TaggedBatch(packing.inputs(), tags)

    def _padding(self) -> tuple[float, tuple[int, ...]]:
        """The target of a padding token, and the shape of any token's."""
        return IGNORED, self.pipeline.scheme.shape[:1]


@dataclasses.dataclass(frozen=True)
class MaskingBatcher(Batcher):
    share: float = 0.15

    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        return [
            mask(window, self.tokenizer, self.share, generator) for window in self.windows(page)
        ]

    def rows(self, examples: Sequence[Example], multiple: int) -> MaskedBatch:
        length = self.pipeline.window
        packing = Packing([window for window, _ in examples], length, multiple)
        targets = packing.spread([targets for _, targets in examples], IGNORED)
        # Each window may round its count up. Only a row of very many tiny windows could need
        # more slots than these, and then its last few chosen tokens go unscored.
        slots = min(length, math.ceil(self.share * length) + 3)
        positions = np.argsort(targets == IGNORED, axis=1, kind="stable")[:, :slots].astype(
            np.int32
        )
        return MaskedBatch(packing.inputs(), positions, np.take_along_axis(targets, positions, 1))


@dataclasses.dataclass(frozen=True)
class KindBatcher(Batcher):
    """The top of each page, with the label of the page's gold span."""

    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        kind = np.array(self.pipeline.labels.index(page.gold[0].label))
        return [(self.windows(page)[0], kind)]

    def rows(self, examples: Sequence[Example], multiple: int) -> MaskedBatch:
        packing = Packing([window for window, _ in examples], self.pipeline.window, multiple)
        positions, slots = packing.first_tokens()
        targets = np.full_like(positions, IGNORED)
        targets[slots] = [kind for _, kind in examples]
        return MaskedBatch(packing.inputs(), positions, targets)


@dataclasses.dataclass(frozen=True)
class TargetBatcher(Batcher):
    """`targets` gives a page's targets, one a word. `blank` is such an array for no words."""

    targets: Callable[[Page], Any]
    blank: np.ndarray

    def examples(self, page: Page, generator: np.random.Generator) -> list[Example]:
        targets = np.asarray(self.targets(page)) if page.words else self.blank
        if targets.shape != (wanted := (len(page.words), *self.blank.shape[1:])):
            raise LayoutLMError(
                f"The task's targets have the shape {targets.shape}. Give one a word: {wanted}."
            )
        return [(window, targets[window.words]) for window in self.windows(page)]

    def rows(self, examples: Sequence[Example], multiple: int) -> TargetBatch:
        packing = Packing([window for window, _ in examples], self.pipeline.window, multiple)
        counted = packing.spread([window.words != NO_WORD for window in packing.windows])
        zero = 0.0 if self.blank.dtype.kind == "f" else 0
        targets = packing.spread([each for _, each in examples], zero, self.blank.shape[1:])
        targets[counted == 0] = 0
        return TargetBatch(packing.inputs(), targets, counted)
