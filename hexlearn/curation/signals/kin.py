"""Where the two terms stand in the graph, and where the source's siblings and children lie."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.pairwise import lengths, row_means, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.errors import plural
from hexlearn.graph.edges import lookup

_TELLING_SHARE = 0.5
_MANY_SIBLINGS = 4


class Kin(Signal):
    """No column says that the source seems to have just lost a parent.

    A ranker learns from edges that were hidden at random, but true omissions leave no fresh hole.
    Such a column would single out the exceptions that curators made on purpose.
    """

    def columns(self) -> Columns:
        """Return sizes, shared ancestors, and the shares of the kin that lie under the target."""
        context, pairs, source, target = self.context, self.pairs, self.sources, self.targets
        ancestors, parents = context.ancestors, context.parents
        shared = sparse_dots(ancestors, ancestors, pairs)
        mean_parent = row_means(parents)
        children_of = (row_means(context.children) @ parents).T.tocsr()
        siblings, siblings_under = self._siblings
        children, children_under = self._children
        return {
            "has no parent": lengths(parents)[source] == 0,
            "descendants": np.log(lengths(context.descendants))[source],
            "target's parents": np.log1p(lengths(parents))[target],
            "target's children": np.log1p(lengths(context.children))[target],
            "target's descendants": np.log(lengths(context.descendants))[target],
            "target's depth": np.log(lengths(ancestors))[target],
            "new ancestors": np.log1p(lengths(ancestors)[target] - shared),
            "shared ancestors": shared / lengths(ancestors)[source],
            "shared parents": self._shared_parents,
            "target's parents above": sparse_dots(mean_parent, ancestors, self.back),
            "parents above target": sparse_dots(mean_parent, ancestors, pairs),
            "parents near target": sparse_dots(mean_parent, parents @ parents, pairs),
            "children under target": children_under / np.maximum(children, 1),
            "siblings under target": siblings_under / (siblings + 1),
            "siblings with target": sparse_dots(mean_parent, children_of, pairs),
        }

    def clauses(self) -> Iterator[Clause]:
        """Say how many siblings and children lie under the target, if most do or none."""
        for (every, under), noun in ((self._siblings, "sibling"), (self._children, "child term")):
            for row in rows_of((under > 0) & (under >= _TELLING_SHARE * every)):
                kin = plural(every[row], f"{{}} {noun}[|s]")
                yield Clause(row, plural(under[row], f"{{}} of its {kin} lie[s|] under the target"))
        every, under = self._siblings
        near = sparse_dots(self.context.parents, self.context.ancestors, self.pairs) > 0
        for row in rows_of((every >= _MANY_SIBLINGS) & (under == 0) & ~near):
            yield Clause(row, f"none of its {every[row]:,} siblings lies under the target", False)

    @cached_property
    def _shared_parents(self) -> NDArray:
        return sparse_dots(self.context.parents, self.context.parents, self.pairs)

    @cached_property
    def _siblings(self) -> tuple[NDArray, NDArray]:
        """The number of siblings, and of those under the target. Each counts once a parent."""
        context = self.context
        under = (context.children.astype(np.float32) @ context.ancestors).T.tocsr()
        every = (context.parents @ (lengths(context.children) - 1))[self.sources]
        # Neither the source nor a sibling that is the target itself says anything.
        itself = lookup(context.ancestors, *self.pairs.T) * lengths(context.parents)[self.sources]
        counts = sparse_dots(context.parents, under, self.pairs) - itself - self._shared_parents
        return (every - self._shared_parents).astype(int), counts.astype(int)

    @cached_property
    def _children(self) -> tuple[NDArray, NDArray]:
        children = self.context.children
        under = children.astype(np.int32) @ self.context.ancestors
        return lengths(children)[self.sources].astype(int), lookup(under, *self.pairs.T)
