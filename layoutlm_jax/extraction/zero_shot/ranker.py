"""Scores a document's candidates for each field."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

import numpy as np

from layoutlm_jax.extraction.checks import rules_of
from layoutlm_jax.extraction.zero_shot import ranking
from layoutlm_jax.extraction.zero_shot.candidates import Candidates
from layoutlm_jax.extraction.zero_shot.matching import Matcher
from layoutlm_jax.extraction.zero_shot.queries import Query
from layoutlm_jax.extraction.zero_shot.traits import Features, Traits
from layoutlm_jax.inference.schema import Schema

_PARTIES = ("seller", "buyer", "employer", "employee")


@dataclasses.dataclass(frozen=True)
class Ranker:
    queries: Sequence[Query]
    schema: Schema

    def choose(self, candidates: Candidates) -> dict[str, ranking.Option]:
        traits = Traits(candidates)
        choices = {}
        for query in self.queries:
            weight = query.weights.get
            scores = [
                sum(weight(name, 0.0) * value for name, value in features.items())
                for features in self.features(query, traits)
            ]
            choices[query.label] = ranking.options(candidates.of(query.shape), np.array(scores))
        parties = [label for label in _PARTIES if label in choices]
        return ranking.reconciled(choices, rules_of(self.schema), parties)

    def features(self, query: Query, traits: Traits) -> Iterator[Features]:
        matcher = self._matchers[query.label]
        for candidate, own in zip(
            traits.candidates.of(query.shape), traits.of(query.shape), strict=True
        ):
            yield own | matcher.features(candidate, own, traits.title)

    @functools.cached_property
    def _matchers(self) -> dict[str, Matcher]:
        return {query.label: Matcher(query.wordings, query.shape) for query in self.queries}
