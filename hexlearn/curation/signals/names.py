"""How much of the target's name the source's name and synonyms have."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import (
    best_of,
    lengths,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal
from hexlearn.graph.edges import Pairs

_LONGEST = 3


class Names(Signal):
    """A child is often named as its parent is, with a further word."""

    needs = Need.TEXT

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the longest names within each term's own."""
        text = context.term_text
        within = text.containments[~context.holds(text.containments)]
        return within[ranks_within(within[:, 0], text.name_lengths[within[:, 1]]) < _LONGEST]

    def columns(self) -> Columns:
        """Return similarities, and the words that the names share and do not."""
        text, pairs, source, target = self.text, self.pairs, self.sources, self.targets
        # A name very like a present parent's is that parent's sibling, and no second parent.
        like_parent = best_of(
            self.context.parents,
            source,
            lambda rows, parents: sparse_dots(
                text.name_vectors, text.name_vectors, np.stack([parents, target[rows]], axis=1)
            ),
        )
        shared = sparse_dots(text.name_words, text.name_words, pairs)
        similarity = sparse_dots(text.name_vectors, text.name_vectors, pairs)
        weights = text.name_vectors.power(2)
        family = sparse_dots(weights, row_means(self.context.members) @ text.name_words, pairs)
        return {
            "name similarity": similarity,
            "name behind best": self.behind_best(similarity),
            "synonym similarity": sparse_dots(text.title_vectors, text.title_vectors, pairs),
            "spelling similarity": sparse_dots(text.spellings, text.spellings, pairs),
            "name like a parent's": like_parent,
            "words dropped": np.log1p(lengths(text.name_words)[source] - shared),
            "words added": np.log1p(lengths(text.name_words)[target] - shared),
            "no word added": lengths(text.name_words)[target] == shared,
            "words": np.log1p(text.name_lengths[source]),
            "target's words": np.log1p(text.name_lengths[target]),
            "target in name": sparse_dots(weights, text.name_words, self.back),
            "target in synonyms": sparse_dots(weights, text.title_words, self.back),
            "name in target's children": family,
            "family behind best": self.behind_best(family),
            "name in target's synonyms": sparse_dots(weights, text.title_words, pairs),
            "name ends with target": self._ends_with_target,
            "same first word": text.first_words[source] == text.first_words[target],
            "same last word": text.last_words[source] == text.last_words[target],
        }

    def clauses(self) -> Iterator[Clause]:
        """Say where the target's whole name is found."""
        names, synonyms = self.text.name_tokens, self.text.synonym_tokens
        for row, (source, target) in enumerate(self.pairs.tolist()):
            if not (wanted := set(names[target])):
                continue
            if self._ends_with_target[row]:
                yield Clause(row, "its name ends with the target's name")
            elif wanted.issubset(names[source]):
                yield Clause(row, "its name has every word of the target's")
            elif any(map(wanted.issubset, synonyms[source])):
                yield Clause(row, "a synonym of it has every word of the target's name")

    @cached_property
    def _ends_with_target(self) -> NDArray[np.bool_]:
        names = np.array([f" {name}" for name in self.text.names], object)
        return np.fromiter(map(str.endswith, names[self.sources], names[self.targets]), bool)
