"""Scores a document's candidates for each field."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from layoutlm_jax.extraction.checks import rules_of
from layoutlm_jax.extraction.tables import Table
from layoutlm_jax.extraction.zero_shot import meaning, ranking
from layoutlm_jax.extraction.zero_shot.candidates import Candidates
from layoutlm_jax.extraction.zero_shot.glossary import is_known
from layoutlm_jax.extraction.zero_shot.matching import Matcher
from layoutlm_jax.extraction.zero_shot.particulars import Memory
from layoutlm_jax.extraction.zero_shot.queries import Query
from layoutlm_jax.extraction.zero_shot.traits import Features, Traits
from layoutlm_jax.inference.schema import Schema

_PARTIES = ("seller", "buyer", "employer", "employee")


@dataclasses.dataclass(frozen=True)
class Ranker:
    """`table` reads the rows. With `by_meaning`, a field that is not found is tried so too."""

    queries: Sequence[Query]
    schema: Schema
    table: Table | None = None
    by_meaning: bool = False

    def choose(self, candidates: Candidates) -> dict[str, ranking.Option]:
        traits = Traits(candidates)
        chosen = self.decide({query.label: self._options(query, traits) for query in self.queries})
        return {
            query.label: ranking.Option(candidate, probability * query.trust)
            for query, (candidate, probability) in zip(self.queries, chosen.values(), strict=True)
        }

    def decide(self, choices: Mapping[str, list[ranking.Option]]) -> dict[str, ranking.Option]:
        parties = [label for label in _PARTIES if label in choices]
        return ranking.reconciled(choices, rules_of(self.schema), parties)

    def fits(self, query: Query, traits: Traits, by_meaning: bool = False) -> Iterator[Features]:
        """How each candidate's captions fit the field."""
        matcher = (self._meaning_matchers if by_meaning else self._matchers)[query.label]
        for candidate, own in zip(
            traits.candidates.of(query.shape), traits.of(query.shape), strict=True
        ):
            yield matcher.features(candidate, own, traits.title)

    def _options(self, query: Query, traits: Traits) -> list[ranking.Option]:
        found = traits.candidates.of(query.shape)
        options = ranking.options(found, self._scores(query, traits))
        is_rare = not all(is_known(term) for wording in query.wordings for term in wording)
        if (
            self.by_meaning
            and found
            and is_rare
            and options[-1].probability > 0.5
            and meaning.meanings()
        ):
            return ranking.options(found, self._scores(query, traits, by_meaning=True))
        return options

    def _scores(self, query: Query, traits: Traits, by_meaning: bool = False) -> np.ndarray:
        shared = traits.with_particulars if self._has_learned else traits.of
        parts = [shared(query.shape), self.fits(query, traits, by_meaning)]
        if query.values:
            parts.append(
                map(self._memories[query.label].features, traits.candidates.of(query.shape))
            )
        weight = query.weights.get
        return np.array(
            [
                sum(weight(name, 0.0) * value for part in features for name, value in part.items())
                for features in zip(*parts, strict=True)
            ]
        )

    @functools.cached_property
    def names(self) -> set[str]:
        return {term for query in self.queries for wording in query.wordings for term in wording}

    @functools.cached_property
    def _has_learned(self) -> bool:
        return any("=" in name for query in self.queries for name in query.weights)

    @functools.cached_property
    def _matchers(self) -> dict[str, Matcher]:
        return {query.label: Matcher(query.wordings, query.shape) for query in self.queries}

    @functools.cached_property
    def _memories(self) -> dict[str, Memory]:
        return {query.label: Memory(query.values) for query in self.queries}

    @functools.cached_property
    def _meaning_matchers(self) -> dict[str, Matcher]:
        meanings = meaning.meanings()
        similarity = meanings.similarity if meanings else None
        return {x.label: Matcher(x.wordings, x.shape, similarity) for x in self.queries}
