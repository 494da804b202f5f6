"""Examples as matrices of features, from which rankers are fitted and cross-validated."""

import array
import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from layoutlm_jax.extraction.zero_shot import learning
from layoutlm_jax.extraction.zero_shot.answers import Example, places
from layoutlm_jax.extraction.zero_shot.candidates import Candidate, Candidates, Shape
from layoutlm_jax.extraction.zero_shot.particulars import Memory
from layoutlm_jax.extraction.zero_shot.queries import Query
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.extraction.zero_shot.ranking import Option, options
from layoutlm_jax.extraction.zero_shot.traits import Traits
from layoutlm_jax.parsing.normalization import Conventions

Choices = dict[str, Option]

_FOLDS, _FOLDS_OF_FEW, _FEW = 5, 10, 30
_SMALLEST_STEP = 0.005


class Lesson(NamedTuple):
    """`right` lacks a label whose value was typed but is not on the pages: that teaches nothing."""

    example: Example
    conventions: Conventions
    candidates: Mapping[Shape, Sequence[Candidate]]
    shared: Mapping[Shape, sparse.csr_array]
    own: Mapping[str, sparse.csr_array]
    right: Mapping[str, Sequence[int]]


class Lessons:
    """`ranker` is the one that needs no training. `conventions` are the table's."""

    def __init__(
        self, ranker: Ranker, examples: Sequence[Example], conventions: Conventions
    ) -> None:
        self.ranker, self.conventions = ranker, conventions
        self._columns: dict[str, int] = collections.defaultdict(itertools.count(1).__next__, any=0)
        self._values = self._values_of(examples)
        self._memories = {label: Memory(values) for label, values in self._values.items()}
        groups = collections.defaultdict(list)
        for example in examples:
            groups[example.group].append(example)
        self._groups = groups
        self.lessons = [self._lesson(example) for example in examples]

    def fitted(self) -> tuple[Ranker, list[Choices], list[Choices]]:
        """The ranker from all lessons, and each lesson's choices before and after learning.

        Those after come from weights that were fitted without the lesson's group.
        """
        before: list[dict[str, list[Option]]] = [{} for _ in self.lessons]
        after: list[dict[str, list[Option]]] = [{} for _ in self.lessons]
        queries = []
        for query in self.ranker.queries:
            learned, scores = self._fit(query)
            queries.append(learned)
            for index, (untrained, held_out) in enumerate(scores):
                found = self.lessons[index].candidates[query.shape]
                before[index][query.label] = options(found, untrained)
                after[index][query.label] = options(found, held_out)
        ranker = dataclasses.replace(self.ranker, queries=queries)
        return ranker, [*map(ranker.decide, before)], [*map(ranker.decide, after)]

    def _fit(self, query: Query) -> tuple[Query, list[tuple[np.ndarray, np.ndarray]]]:
        names, matrices = list(self._columns), list(self._matrices(query))
        prior = np.array([query.weights.get(name, 0.0) for name in names])
        problems = {
            index: learning.Problem(matrices[index], lesson.right[query.label])
            for index, lesson in enumerate(self.lessons)
            if query.label in lesson.right
        }
        spread = learning.spreads([*problems.values()], prior, np.array(["=" in x for x in names]))
        small = dict(
            zip(problems, learning.rivals([*problems.values()], prior, spread), strict=True)
        )

        count = _FOLDS if len(self._groups) > _FEW else _FOLDS_OF_FEW
        fold_of = {group: index % count for index, group in enumerate(self._groups)}
        folds = [fold_of[lesson.example.group] for lesson in self.lessons]
        without = {
            fold: learning.fit([x for i, x in small.items() if folds[i] != fold], prior, spread)
            for fold in {*folds}
        }
        scores = [(x @ prior, x @ without[fold]) for x, fold in zip(matrices, folds, strict=True)]

        weights = learning.fit([*small.values()], prior, spread)
        moved = np.flatnonzero(np.abs(weights - prior) >= _SMALLEST_STEP)
        learned = {**query.weights, **{names[i]: round(float(weights[i]), 3) for i in moved}}
        values = self._values[query.label]
        return dataclasses.replace(query, weights=learned, values=values, trust=1.0), scores

    def _matrices(self, query: Query) -> Iterator[sparse.csr_array]:
        for lesson in self.lessons:
            shared, own = lesson.shared[query.shape], lesson.own[query.label]
            for matrix in (shared, own):
                matrix.resize(matrix.shape[0], len(self._columns))
            yield shared + own

    def _values_of(self, examples: Sequence[Example]) -> dict[str, collections.Counter[str]]:
        return {
            query.label: collections.Counter(
                text
                for example in examples
                if query.shape not in ("date", "amount")
                for text in example.values.get(query.label, ())
            )
            for query in self.ranker.queries
        }

    def _lesson(self, example: Example) -> Lesson:
        candidates = Candidates(example.document, self.ranker.schema, self.ranker.names)
        traits, of_group = Traits(candidates), self._values_of(self._groups[example.group])
        found = {query.shape: candidates.of(query.shape) for query in self.ranker.queries}
        shared = {shape: self._matrix(traits.with_particulars(shape)) for shape in found}
        own, right = {}, {}
        for query in self.ranker.queries:
            label, memory, less = (
                query.label,
                self._memories[query.label],
                Memory(of_group[query.label]),
            )
            own[label] = self._matrix(
                fits | memory.features(each, less) if self._values[label] else fits
                for each, fits in zip(
                    found[query.shape], self.ranker.fits(query, traits), strict=True
                )
            )
            texts = example.values.get(label, ())
            indices = places(found[query.shape], query.shape, texts, self.conventions)
            if indices or not texts:
                right[label] = indices
        if not any(right.values()):  # The wrong file, or a row that is not yet filled in.
            right = {}
        return Lesson(example, candidates.conventions, found, shared, own, right)

    def _matrix(self, rows: Iterable[Mapping[str, float]]) -> sparse.csr_array:
        data, columns, ends = array.array("f"), array.array("i"), array.array("i", [0])
        for row in rows:
            data.extend(row.values())
            columns.extend(map(self._columns.__getitem__, row))
            ends.append(len(data))
        parts = tuple(np.array(part) for part in (data, columns, ends))
        matrix = sparse.csr_array(parts, shape=(len(ends) - 1, len(self._columns)))
        matrix.sort_indices()
        return matrix
