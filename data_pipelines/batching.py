"""Pages as the packed rows that each objective takes."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from layoutlm_jax.data_pipelines.masking import mask
from layoutlm_jax.document import Page
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import NO_WORD, Window
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.training.objectives import IGNORED, MaskedBatch, TaggedBatch

# A window, and what the model should answer at each of its tokens.
Example = tuple[Window, np.ndarray]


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
