"""Running a tagging model over documents. Only the backend knows which engine does the work."""

import abc
import collections
import itertools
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
    def scores(
        self, pages: Iterable[Sequence[Window]], length: int
    ) -> Iterator[Sequence[np.ndarray]]:
        """For each window of each page, the log probabilities where words start.

        It may read ahead. No window is longer than `length`.
        """


class PackingBackend(abc.ABC):
    """For an engine that compiles each shape. Neighbouring pages share its rows."""

    rows_at_once: int

    @abc.abstractmethod
    def __call__(self, packing: Packing) -> list[np.ndarray]:
        """Each row's log probabilities by token. They need be right only where a word starts."""

    def scores(
        self, pages: Iterable[Sequence[Window]], length: int
    ) -> Iterator[Sequence[np.ndarray]]:
        pages = iter(pages)
        while batch := list(itertools.islice(pages, PAGES_AT_ONCE)):
            packing = Packing([x for page in batch for x in page], length, self.rows_at_once)
            rows = self(packing) if packing.windows else []
            scores = (
                rows[row][tokens][window.words != NO_WORD]
                for window, (row, tokens) in zip(packing.windows, packing.places, strict=True)
            )
            for page in batch:
                yield list(itertools.islice(scores, len(page)))


class Tagger:
    def __init__(self, pipeline: PipelineConfig, tokenizer: Tokenizer, backend: Backend) -> None:
        self.pipeline, self._tokenizer, self._backend = pipeline, tokenizer, backend
        self._tags = len(pipeline.scheme.names)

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
        """Of documents that are preprocessed already."""
        waiting: collections.deque[tuple[Document, Sequence[Window]]] = collections.deque()

        def pages() -> Iterator[Sequence[Window]]:
            for document in inputs:
                each = (self.pipeline.windows(page, self._tokenizer) for page in document.pages)
                # A document with no pages still takes its turn.
                for windows in each if document.pages else [[]]:
                    waiting.append((document, windows))
                    yield windows

        done: list[LogProbabilities] = []
        for scores in self._backend.scores(pages(), self.pipeline.window):
            document, windows = waiting.popleft()
            if document.pages:
                done.append(self._by_word(document.pages[len(done)], windows, scores))
            if len(done) == len(document.pages):
                yield done
                done = []

    def _by_word(
        self, page: Page, windows: Sequence[Window], scores: Sequence[np.ndarray]
    ) -> LogProbabilities:
        by_word = np.zeros((len(page.words), self._tags), np.float32)
        has_token = np.zeros(len(by_word), bool)
        for window, own in zip(windows, scores, strict=True):
            words = window.words[window.words != NO_WORD]
            by_word[words], has_token[words] = own, True
        for word in np.flatnonzero(~has_token):
            by_word[word] = self.pipeline.scheme.continued(by_word[word - 1])
        return by_word


def grouped(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Neighbouring documents, which are enough to fill rows together."""
    group: list[Document] = []
    for document in documents:
        group.append(document)
        if sum(len(member.pages) or 1 for member in group) >= PAGES_AT_ONCE:
            yield group
            group = []
    yield group
