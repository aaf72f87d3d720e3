"""Whether the two labels are siblings, in a family that is declared disjoint."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import lengths, row_means, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Pattern, Signal, rows_of
from hexlearn.graph.edges import Pairs, as_pairs

_MOST_RIVALS = 200_000


class Family(Signal):
    """Exclusions are declared among siblings, and often among all of them."""

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the siblings that complete a family which is declared mutually disjoint."""
        if (lengths(context.partners).astype(np.int64) ** 2).sum() > _MOST_RIVALS:
            return as_pairs([])
        rivals = as_pairs(
            np.transpose(sparse.triu(context.partners @ context.partners, 1).nonzero())
        )
        return rivals[cls(context, rivals)._completes_clique]

    def columns(self) -> Columns:
        """Return the family's size, how much of it is declared, and the sizes of the two."""
        families, partners = self._families, self.context.partners.astype(np.float32)
        # For each label and each of its families, the share of its siblings disjoint from it.
        others = np.maximum(families.sum(axis=0) - 1, 1)
        declared = sparse.csr_array((partners @ families).multiply(families) / others)
        shares = np.stack([sparse_dots(declared, families, way) for way in (self.pairs, self.back)])
        below = np.log(lengths(self.context.descendants))[self.pairs.T]
        return {
            "siblings": self._sizes > 0,
            "family size": np.log1p(self._sizes),
            "completes a clique": self._completes_clique,
            "declared among siblings, lower": shares.min(axis=0).clip(max=1),
            "declared among siblings, higher": shares.max(axis=0).clip(max=1),
            "tangled": self._tangled,
            "descendants, fewer": below.min(axis=0),
            "descendants, more": below.max(axis=0),
        }

    def clauses(self) -> Iterator[Clause]:
        """Name what the two have in common, and say whether anything below them could overlap."""
        context = self.context
        for row, pair in enumerate(self.pairs.tolist()):
            if rivals := _common(context.partners, pair):
                yield Clause(row, f'both are declared disjoint from "{self.name(rivals[0])}"')
            if parents := _common(context.parents, pair):
                yield Clause(row, f'both are children of "{self.name(parents[0])}"')
            else:
                yield Clause(row, "they share no direct parent", False)
            below = np.diff(context.descendants.indptr)[pair] - 1
            if below.all() and not _common(context.descendants, pair):
                yield Clause(row, f"none of the {below.sum():,} terms below them lies under both")

    def patterns(self) -> Iterator[Pattern]:
        """Group the pairs of one declared family."""
        for row in rows_of(self._completes_clique):
            pair = self.pairs[row].tolist()
            rival = self.name(_common(self.context.partners, pair)[0])
            axioms = tuple(f"{self.name(label)} disjoint_from {rival}" for label in pair)
            yield Pattern(row, f'disjoint from "{rival}"', axioms)

    @cached_property
    def _families(self) -> sparse.csr_array:
        """Row ``i`` holds the parents of ``i`` or, for a top-level label, its namespace."""
        context = self.context
        tops = np.flatnonzero(lengths(context.parents) == 0)
        shape = (context.size, context.namespaces.max() + 1)
        spaces = sparse.csr_array((np.ones(len(tops)), (tops, context.namespaces[tops])), shape)
        return sparse.hstack([context.parents, spaces], format="csr", dtype=np.float32)

    @cached_property
    def _sizes(self) -> NDArray:
        families = self._families
        return sparse_dots(families, sparse.csr_array(families * families.sum(axis=0)), self.pairs)

    @cached_property
    def _tangled(self) -> NDArray:
        """How often the terms under their parents have several parents. Such classes overlap."""
        context = self.context
        shares = row_means(context.descendants) @ (lengths(context.parents) > 1)
        return np.asarray((row_means(context.parents) @ shares)[self.pairs].mean(axis=1))

    @cached_property
    def _completes_clique(self) -> NDArray:
        """Their common rivals are disjoint from each other too, as in a family that is all so."""
        partners = self.context.partners.astype(np.float32)
        common = sparse.csr_array(partners[self.sources].multiply(partners[self.targets]))
        is_clique = (common @ partners).multiply(common).sum(axis=1) > 0
        return (self._sizes > 0) & (is_clique | ((lengths(common) > 0) & (self._sizes <= 3)))


def _common(matrix: sparse.csr_array, pair: list[int]) -> list[int]:
    first, second = (matrix.indices[matrix.indptr[i] : matrix.indptr[i + 1]] for i in pair)
    return np.intersect1d(first, second).tolist()
