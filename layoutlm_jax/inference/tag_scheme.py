"""Spans as a tagging head's classes, and the head's output as spans."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from layoutlm_jax.document import Span
from layoutlm_jax.labels import tag_names, to_spans

LogProbabilities = Float[np.ndarray, "words classes"]


@dataclasses.dataclass(frozen=True)
class TagScheme:
    """BIO tags on parallel tracks, each with a softmax of its own.

    All labels share one track, unless they are `overlapping`: then each label has its own.
    With `majority`, decoding gives the spans that are more likely than not.
    """

    labels: tuple[str, ...]
    overlapping: bool = False
    majority: bool = False

    @property
    def tracks(self) -> list[Sequence[str]]:
        return [[label] for label in self.labels] if self.overlapping else [self.labels]

    @property
    def names(self) -> list[str]:
        """One name for each of the head's outputs."""
        if not self.overlapping:
            return tag_names(self.labels)
        return [f"{role}-{label}" for label in self.labels for role in "OBI"]

    @property
    def shape(self) -> tuple[int, int]:
        """The number of tracks, and of tags on each."""
        return len(self.tracks), len(self.names) // len(self.tracks)

    def encode(self, spans: Sequence[Span], words: int) -> Int[np.ndarray, "words tracks"]:
        tags = np.zeros((words, len(self.tracks)), np.int32)
        for span in spans:
            if span.label in self.labels:
                index = self.labels.index(span.label)
                track, begin = (index, 1) if self.overlapping else (0, 1 + 2 * index)
                tags[span.start : span.end, track] = begin + 1
                tags[span.start, track] -= span.well_formed
        return tags

    def continued(self, scores: Float[np.ndarray, " classes"]) -> Float[np.ndarray, " classes"]:
        """The scores of a word that must be tagged as part of the one before, given that one's."""
        tracks = scores.reshape(self.shape).copy()
        tracks[:, 2::2] = np.logaddexp(tracks[:, 1::2], tracks[:, 2::2])
        tracks[:, 1::2] = -np.inf
        return tracks.ravel()

    def decode(self, scores: LogProbabilities, valid_only: bool = True) -> list[Span]:
        """The likeliest valid tag sequence, or else each word's likeliest tag."""
        spans: list[Span] = []
        for labels, track in zip(self.tracks, np.hsplit(scores, len(self.tracks)), strict=True):
            if self.majority:
                spans += _majority_spans(track, labels)
                continue
            path = _viterbi(track) if valid_only else track.argmax(axis=1)
            for word in np.flatnonzero(is_continuation(track)):
                path[word] = path[word - 1] + path[word - 1] % 2
            if path.any():
                names = tag_names(labels)
                found = to_spans([names[tag] for tag in path])
                spans += [s._replace(confidence=_probability(s, path, track)) for s in found]
        return sorted(spans, key=lambda span: span.start)


def is_continuation(scores: LogProbabilities) -> Bool[np.ndarray, " words"]:
    """The words with no token of their own, whose scores were copied by `continued`."""
    return np.isneginf(scores[:, 1])


def _viterbi(scores: LogProbabilities) -> Int[np.ndarray, " words"]:
    """The likeliest path on which I- follows its own B- or I-. O is 0, B- is odd and I- is even."""
    path = scores.argmax(axis=1)
    before = np.concatenate([[0], path])[:-1]
    if ((path == 0) | (path % 2 == 1) | (before == path) | (before == path - 1)).all():
        return path
    inside = np.arange(2, scores.shape[1], 2)
    best = np.full(scores.shape[1], -np.inf)
    best[0] = 0
    came_from = np.empty(scores.shape, int)
    for word, row in enumerate(scores):
        came_from[word] = best.argmax()
        came_from[word, inside] = inside - (best[inside - 1] >= best[inside])
        best = best[came_from[word]] + row
    path[-1] = best.argmax()
    for word in range(len(scores) - 1, 0, -1):
        path[word - 1] = came_from[word, path[word]]
    return path


def _majority_spans(scores: LogProbabilities, labels: Sequence[str]) -> Iterator[Span]:
    """The spans that over half of the valid paths have, by weight. No two can overlap."""
    words, classes = scores.shape
    inside = np.arange(2, classes, 2)
    # Which tag may follow which: at a word with a token, and at one that continues its neighbour.
    valid, forced = np.ones((classes, classes)), np.zeros((classes, classes))
    valid[:, inside], forced[0, 0] = 0, 1
    for steps in (valid, forced):
        steps[inside - 1, inside] = steps[inside, inside] = 1
    continues = is_continuation(scores)
    weights = np.where(continues[:, None], 1, np.exp(scores.astype(float).clip(-300)))

    # The forward-backward algorithm, with each word's weights scaled so that nothing underflows.
    forward, backward = np.zeros((words + 1, classes)), np.ones((words, classes))
    forward[-1, 0] = 1
    for word in range(words):
        reached = forward[word - 1] @ (forced if continues[word] else valid) * weights[word]
        forward[word], weights[word] = reached / reached.sum(), weights[word] / reached.sum()
    for word in range(words - 1, 0, -1):
        backward[word - 1] = (forced if continues[word] else valid) @ (
            weights[word] * backward[word]
        )

    for start, label in np.argwhere((forward[:-1] * backward)[:, 1::2] > 0.5).tolist():
        path, tag = forward[start, 1 + 2 * label], 2 + 2 * label
        so_far = path * backward[start, tag - 1]
        for end in range(start + 1, words + 1):
            path *= weights[end, tag] if end < words else 0
            longer = path * backward[min(end, words - 1), tag]
            if so_far - longer > 0.5:
                yield Span(labels[label], start, end, min(float(so_far - longer), 1.0))
            if (so_far := longer) <= 0.5:
                break


def _probability(span: Span, path: np.ndarray, scores: LogProbabilities) -> float:
    """That the span's words have these tags, and that the next word does not continue it."""
    words = span.start + np.flatnonzero(~is_continuation(scores[span.start : span.end]))
    inside = path[span.start] + path[span.start] % 2
    continues = np.exp(scores[span.end, inside]) if span.end < len(scores) else 0.0
    return float(np.exp(scores[words, path[words]].sum()) * (1 - continues))
