"""Running a tagging model over documents."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from layoutlm_jax import runtime
from layoutlm_jax.batch import Inputs, Packing, half_with
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.encoding import NO_WORD, Window
from layoutlm_jax.extraction.fields import SURE
from layoutlm_jax.extraction.values import comparable
from layoutlm_jax.models import hf
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMForTokenClassification
from layoutlm_jax.models.layoutlm import Slots
from layoutlm_jax.models.matmul import with_rounded_kernels
from layoutlm_jax.saved_model import SavedModel
from layoutlm_jax.tag_scheme import LogProbabilities

DECODERS = ("viterbi", "argmax", "one_value")
# Enough to pack rows well, and few enough that results keep flowing.
PAGES_AT_ONCE = 32


class Tagger:
    """Tags in float32 unless told otherwise, so that a model gives the same tags everywhere."""

    def __init__(self, model: SavedModel, dtype: str = "float32") -> None:
        self.model = model
        self._config = dataclasses.replace(model.config, dtype=dtype, rematerialize=False)
        params = jax.device_put(model.params, jax.local_devices()[0])
        self._params = with_rounded_kernels(params, dtype)

    def tag(self, documents: Iterable[Document], decoder: str = "viterbi") -> Iterator[Document]:
        """The same documents, in order, with each page's `predicted` filled in."""
        for document, scores in self.log_probabilities(documents):
            pages = [
                dataclasses.replace(page, predicted=self._spans(page, page_scores, decoder))
                for page, page_scores in zip(document.pages, scores, strict=True)
            ]
            yield dataclasses.replace(document, pages=pages)

    def log_probabilities(
        self, documents: Iterable[Document]
    ) -> Iterator[tuple[Document, list[LogProbabilities]]]:
        """Each document with one array a page. Pages of neighbouring documents share rows."""
        for group in _grouped(documents):
            pages = [page for document in group for page in document.pages]
            scores = (
                page_scores
                for start in range(0, len(pages), PAGES_AT_ONCE)
                for page_scores in self._score(pages[start : start + PAGES_AT_ONCE])
            )
            for document in group:
                yield document, [next(scores) for _ in document.pages]

    def _spans(self, page: Page, scores: LogProbabilities, decoder: str) -> list[Span]:
        spans = self.model.settings.scheme.decode(scores, valid_only=decoder != "argmax")
        return _one_value_each(page, spans) if decoder == "one_value" else spans

    def _score(self, pages: Sequence[Page]) -> list[LogProbabilities]:
        settings, tokenizer = self.model.settings, self.model.tokenizer
        windows = [settings.windows(page, tokenizer) for page in pages]
        rows = runtime.rows_per_device(PAGES_AT_ONCE)
        packing = Packing([window for page in windows for window in page], settings.window, rows)
        packed, places = self._score_rows(packing, rows), iter(packing.places)

        def by_word(page: Page, windows: Sequence[Window]) -> LogProbabilities:
            scores = np.zeros((len(page.words), packed[0].shape[-1]), np.float32)
            has_token = np.zeros(len(scores), bool)
            for window, (row, tokens) in zip(windows, places, strict=False):
                starts = window.words != NO_WORD
                scores[window.words[starts]] = packed[row][tokens][starts]
                has_token[window.words[starts]] = True
            for word in np.flatnonzero(~has_token):
                scores[word] = settings.scheme.continued(scores[word - 1])
            return scores

        return list(map(by_word, pages, windows))

    def _score_rows(self, packing: Packing, rows: int) -> list[np.ndarray]:
        """Log probabilities by token, which mean something only where a word starts."""
        inputs, tracks = packing.inputs(), len(self.model.settings.scheme.tracks)
        starts = packing.spread([window.words != NO_WORD for window in packing.windows]) > 0
        lengths, parts = runtime.row_lengths(self._config.hidden_size), []
        for row in range(0, packing.shape[0], rows):
            part = Inputs(*(array[row : row + rows] for array in inputs))
            length = part.needed_length(lengths)
            at = half_with(starts[row : row + rows, :length]) if lengths > 1 else None
            parts.append(_forward(self._params, part.cut(length), at, self._config, tracks))
        return [row for part in parts for row in np.asarray(part)]


@functools.partial(jax.jit, static_argnums=(3, 4))
def _forward(
    params: hf.Params, inputs: Inputs, at: Slots | None, config: LayoutLMConfig, tracks: int
) -> jax.Array:
    logits = LayoutLMForTokenClassification(config).apply({"params": params}, *inputs, at=at)
    assert isinstance(logits, jax.Array)
    scores = jax.nn.log_softmax(logits.reshape(*logits.shape[:2], tracks, -1)).reshape(logits.shape)
    if at is None:
        return scores
    whole = jnp.zeros((*inputs.input_ids.shape, scores.shape[-1]))
    return whole.at[jnp.arange(len(at))[:, None], at].set(scores)


def _one_value_each(page: Page, spans: Sequence[Span]) -> list[Span]:
    """Of each label: the likeliest span, the repeats of its value, and what else is nearly sure."""
    ranked = sorted(spans, key=lambda span: span.confidence)
    best = {span.label: comparable(page.text(span), "text") for span in ranked}
    return [
        span
        for span in spans
        if span.confidence > SURE or comparable(page.text(span), "text") == best[span.label]
    ]


def _grouped(documents: Iterable[Document]) -> Iterator[list[Document]]:
    group: list[Document] = []
    for document in documents:
        group.append(document)
        if sum(len(member.pages) or 1 for member in group) >= PAGES_AT_ONCE:
            yield group
            group = []
    yield group
