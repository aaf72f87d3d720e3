"""Whether the edge would join two branches that the ontology keeps apart."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import best_of, lengths, row_means, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.graph.edges import lookup

_LARGE_BRANCH = 30


class Branches(Signal):
    """Genes and transcripts, or settings and devices, share words, but no term is both."""

    def columns(self) -> Columns:
        """Return how near the two branches meet, and how usual a second parent is there."""
        context, source, target = self.context, self.sources, self.targets
        kinds, scale = context.kinds, np.log(context.extent + 1)
        smallness = 1 - np.log(lengths(kinds.descendants)) / scale
        common = sparse.csr_array(kinds.ancestors * smallness.astype(np.float32))
        nearest = best_of(
            kinds.ancestors, target, lambda rows, up: lookup(common, source[rows], up)
        )
        # For part_of, the first whole is the further edge.
        further = (lengths(context.direct) > (context.relation != "part_of")).astype(np.float32)
        in_family = row_means(context.children) @ further
        under = sparse.csr_array((kinds.descendants.astype(np.float32) @ context.ancestors).T)
        shares = row_means(context.parents), lengths(context.descendants)[target]
        cousins = sparse_dots(shares[0], under, self.pairs)
        return {
            "nearest common ancestor": nearest,
            "no common ancestor": nearest == 0,
            "branches apart": np.log1p(self._apart),
            "branches apart, in share": np.log1p(self._apart) / scale,
            "target within parent": np.sqrt(cousins / shares[1]),
            "second parents": np.full(len(source), np.sqrt(further.mean())),
            "second parents among siblings": (shares[0] @ in_family)[source],
            "second parents under target": in_family[target],
        }

    def clauses(self) -> Iterator[Clause]:
        """Warn where two large branches would meet for the first time."""
        for row in rows_of((self._apart >= _LARGE_BRANCH) & (self.context.relation != "part_of")):
            said = f"it would join two branches of {self._apart[row]:,.0f} terms or more"
            yield Clause(row, f"{said}, which share none so far", False)

    @cached_property
    def _apart(self) -> NDArray:
        """The smaller size of the two largest branches that would meet for the first time."""
        above, sizes = self.context.kinds.ancestors, lengths(self.context.kinds.descendants)
        met = self.context.table(_met)
        rows = np.flatnonzero(~lookup(met, *self.pairs.T))
        sources, targets = self.pairs[rows].T

        def with_ancestor(places: NDArray, new: NDArray) -> NDArray:
            values, unmet = np.zeros(len(new)), ~lookup(met, sources[places], new)
            # Terms that gain the same ancestor are many, and each is asked only once.
            keys = sources[places[unmet]].astype(np.int64) * len(sizes) + new[unmet]
            keys, back = np.unique(keys, return_inverse=True)
            own, gained = np.divmod(keys, len(sizes))
            largest = best_of(above, own, lambda at, up: sizes[up] * ~lookup(met, gained[at], up))
            values[unmet] = np.minimum(largest, sizes[gained])[back]
            return values

        apart = np.zeros(len(self.pairs), np.float32)
        apart[rows] = best_of(above, targets, with_ancestor)
        return apart


def _met(context: GraphContext) -> sparse.csr_array:
    """Which two labels have a common descendant, each counting as its own."""
    return context.kinds.descendants @ context.kinds.ancestors
