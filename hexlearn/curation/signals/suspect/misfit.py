"""Whether a child has nothing in common with its parent, as when an id was mistyped."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import expand, lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.graph.edges import lookup

_UNLIKE, _FAR = 0.05, 0.8


class Misfit(Signal):
    """Odd wording alone is weak: many right edges have it."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how unlike the child is to its parent's family, and how far its other parents."""
        return {
            "unlike its family": self._unlike,
            "unlike and far": self._unlike * self._astray,
        }

    def clauses(self) -> Iterator[Clause]:
        """Say what the child lacks, and whether it would be left without a parent."""
        for row in rows_of(self._unlike >= 0.5):
            yield Clause(row, "its text has next to nothing in common with the parent's family")
        for row in rows_of((self._astray >= _FAR) & (self._unlike >= 0.5)):
            yield Clause(row, "its other parents lie in another part of the ontology")
        edges = np.bincount(self.context.edges.pairs[:, 0], minlength=self.context.size)
        for row in rows_of(edges[self.sources] <= 1):
            yield Clause(
                row, "it is the child's only parent, so removing it calls for another", False
            )

    @cached_property
    def _unlike(self) -> NDArray:
        """It is 1 where no word is shared with the parent or its other children, and falls fast."""
        text, pairs, children = self.text, self.pairs, self.context.children.astype(np.float32)
        words = sparse.csr_array(text.title_vectors + text.definition_vectors) / 2
        direct = lookup(children, self.targets, self.sources)
        to_family = sparse_dots(words, children @ words, pairs)
        to_family -= direct * words.power(2).sum(axis=1)[self.sources]
        others = np.maximum(lengths(children)[self.targets] - direct, 1)
        alike = np.maximum(sparse_dots(words, words, pairs), to_family / others)
        return _UNLIKE / (_UNLIKE + alike.clip(0)) * text.has_text[pairs].all(axis=1)

    @cached_property
    def _astray(self) -> NDArray:
        """How large the least branch is that holds the parent and another of the child's, to 1.

        It counts for less where other children of the parent join those two branches as well.
        """
        context, above = self.context, self.context.ancestors
        sizes = np.log(lengths(context.descendants)) / np.log(context.size + 1)
        astray = np.full(len(self.pairs), np.inf)
        for block, owners, entries in expand(context.parents, self.sources):
            rows, others = block[owners], context.parents.indices[entries]
            rows, others = (each[others != self.targets[rows]] for each in (rows, others))
            common = above[others].multiply(above[self.targets[rows]]).multiply(1 - sizes)
            least = 1 - sparse.csr_array(common).max(axis=1).toarray()
            both = np.stack([self.targets[rows], others], axis=1)
            company = sparse_dots(context.children, context.descendants, both) - 1
            np.minimum.at(astray, rows, least / (1 + company.clip(0)))
        return np.where(np.isfinite(astray), astray, 0)
