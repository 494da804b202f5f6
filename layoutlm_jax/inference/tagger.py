"""Running a tagging model over documents. Only the backend knows which engine does the work."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import NO_WORD, Window
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.tag_scheme import LogProbabilities

# Enough to pack rows well, and few enough that results keep flowing.
PAGES_AT_ONCE = 32

Scored = tuple[Document, list[LogProbabilities]]  # One array a page.


class Backend(Protocol):
    rows_at_once: int

    def __call__(self, packing: Packing) -> list[np.ndarray]:
        """Each row's log probabilities by token. They need be right only where a word starts."""


class Tagger:
    def __init__(self, pipeline: PipelineConfig, tokenizer: Tokenizer, backend: Backend) -> None:
        self.pipeline, self._tokenizer, self._backend = pipeline, tokenizer, backend

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents, in order, with each page's `predicted` filled in."""
        return (decode(*scored, self.pipeline) for scored in self.score(documents))

    def score(self, documents: Iterable[Document]) -> Iterator[Scored]:
        """Documents as they were read, each in the words that get tags, with its scores."""
        waiting: collections.deque[Document] = collections.deque()

        def model_input(document: Document) -> Document:
            waiting.append(self.pipeline.split_words(document))
            return self.pipeline.model_input(waiting[-1])

        for scores in self.log_probabilities(map(model_input, documents)):
            yield waiting.popleft(), scores

    def log_probabilities(self, inputs: Iterable[Document]) -> Iterator[list[LogProbabilities]]:
        """Of documents that are preprocessed already. Neighbouring documents share rows."""
        for group in grouped(inputs):
            pages = [page for document in group for page in document.pages]
            scores = (
                page_scores
                for start in range(0, len(pages), PAGES_AT_ONCE)
                for page_scores in self._score_pages(pages[start : start + PAGES_AT_ONCE])
            )
            for document in group:
                yield [next(scores) for _ in document.pages]

    def _score_pages(self, pages: Sequence[Page]) -> list[LogProbabilities]:
        pipeline = self.pipeline
        windows = [pipeline.windows(page, self._tokenizer) for page in pages]
        every = [window for page in windows for window in page]
        packing = Packing(every, pipeline.window, self._backend.rows_at_once)
        packed, places = self._backend(packing), iter(packing.places)

        def by_word(page: Page, windows: Sequence[Window]) -> LogProbabilities:
            scores = np.zeros((len(page.words), packed[0].shape[-1]), np.float32)
            has_token = np.zeros(len(scores), bool)
            for window, (row, tokens) in zip(windows, places, strict=False):
                starts = window.words != NO_WORD
                scores[window.words[starts]] = packed[row][tokens][starts]
                has_token[window.words[starts]] = True
            for word in np.flatnonzero(~has_token):
                scores[word] = pipeline.scheme.continued(scores[word - 1])
            return scores

        return list(map(by_word, pages, windows))


def grouped(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Neighbouring documents, which are enough to fill rows together."""
    group: list[Document] = []
    for document in documents:
        group.append(document)
        if sum(len(member.pages) or 1 for member in group) >= PAGES_AT_ONCE:
            yield group
            group = []
    yield group
