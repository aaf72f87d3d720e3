"""What the source's definition says of the target."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of

_OPENING_LETTERS = 20


class Definitions(Signal):
    """A definition usually opens with the name of a parent."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how early and how fully each term's definition names the other."""
        text, pairs, places = self.text, self.pairs, self._places
        weights = text.name_vectors.power(2)
        return {
            "definition similarity": sparse_dots(
                text.definition_vectors, text.definition_vectors, pairs
            ),
            "target in definition": sparse_dots(weights, text.definition_words, self.back),
            "name in target's definition": sparse_dots(weights, text.definition_words, pairs),
            "definition opens with target": np.where(places < 0, 0, 10 / (10 + np.abs(places))),
        }

    def clauses(self) -> Iterator[Clause]:
        """Say whether the definition opens with the target, or mentions it."""
        for row in rows_of(self._places >= 0):
            verb = "opens with" if self._places[row] < _OPENING_LETTERS else "mentions"
            yield Clause(row, f"its definition {verb} the target")

    @cached_property
    def _places(self) -> NDArray:
        """Where the target's name starts in the source's definition, or -1."""
        names, spaced = self.text.names, cache(lambda label: f" {self.text.definition_of(label)} ")
        found = (spaced(a).find(f" {names[b] or '?'} ") for a, b in self.pairs.tolist())
        return np.fromiter(found, np.float32, len(self.pairs))
