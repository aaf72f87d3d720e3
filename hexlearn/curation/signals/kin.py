"""Where the two terms stand in the graph, and where the source's siblings and children lie."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import (
    distinct,
    lengths,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.errors import plural
from hexlearn.graph.edges import Pairs, as_pairs, lookup

_TELLING_SHARE = 0.5
_MANY_SIBLINGS, _COMMONEST = 4, 2
_WORTH_ASKING = 0.3


class Kin(Signal):
    """No column says that the source seems to have just lost a parent.

    A ranker learns from edges that were hidden at random, but true omissions leave no fresh hole.
    Such a column would single out the exceptions that curators made on purpose.
    """

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the commonest ends of the edges of each term's siblings, and of its children."""
        children, found = context.children.astype(np.float32), []
        shares = children @ context.direct / (lengths(children) + 1)[:, None]
        shares = sparse.csr_array(shares.multiply(sparse.csr_array(shares) >= _WORTH_ASKING))
        for cells in (shares.tocoo(), (context.parents @ shares).tocoo()):
            pairs = as_pairs(np.transpose(cells.coords))
            new = ~context.holds(pairs)
            found.append(pairs[new][ranks_within(pairs[new, 0], cells.data[new]) < _COMMONEST])
        return distinct(*found)

    def columns(self) -> Columns:
        """Return sizes, shared ancestors, and the shares of the kin that lie under the target."""
        context, pairs, source, target = self.context, self.pairs, self.sources, self.targets
        kinds, parents, direct = context.kinds, context.parents, context.direct
        above, scale = kinds.ancestors, np.log(context.extent + 1)
        shared = sparse_dots(above, above, pairs)
        mean_parent = row_means(parents)
        children_of = (row_means(context.children) @ direct).T.tocsr()
        siblings, siblings_under = self._siblings
        children, children_under = self._children
        return {
            "has no parent": lengths(direct)[source] == 0,
            "descendants": np.log(lengths(kinds.descendants))[source],
            "target is a leaf": lengths(context.members)[target] == 0,
            "target's children": np.log1p(lengths(context.members))[target],
            "target's descendants": np.log(lengths(context.descendants))[target],
            "target's share": np.sqrt(lengths(kinds.descendants) / context.extent)[target],
            "target's size": np.log(lengths(kinds.descendants))[target] / scale,
            "target's parents": np.log1p(lengths(parents))[target],
            "target's depth": np.log(lengths(above))[target],
            "new ancestors": np.log1p(lengths(above)[target] - shared),
            "only new ancestor": lengths(above)[target] - shared == 1,
            "shared ancestors": shared / lengths(above)[source],
            "siblings": self._shared_parents > 0,
            "target's parents above": sparse_dots(mean_parent, context.ancestors, self.back),
            "parents above target": sparse_dots(mean_parent, above, pairs),
            "parents near target": np.log1p(sparse_dots(mean_parent, parents @ parents, pairs)),
            "children under target": children_under / (children + 0.5),
            "siblings under target": siblings_under / (siblings + 1),
            "some sibling under target": np.log1p(siblings_under),
            "siblings with target": sparse_dots(mean_parent, children_of, pairs),
        }

    def clauses(self) -> Iterator[Clause]:
        """Say how many siblings and children lie under the target, if most do or none."""
        of_parts = self.context.relation == "part_of"
        verb = "[is|are] part of" if of_parts else "lie[s|] under"
        for (every, under), noun in ((self._siblings, "sibling"), (self._children, "child term")):
            for row in rows_of((under > 0) & (under >= _TELLING_SHARE * every)):
                kin = plural(every[row], f"{{}} {noun}[|s]")
                yield Clause(row, plural(under[row], f"{{}} of its {kin} {verb} the target"))
        every, under = self._siblings
        near = sparse_dots(self.context.parents, self.context.ancestors, self.pairs) > 0
        for row in rows_of((every >= _MANY_SIBLINGS) & (under == 0) & ~near & (not of_parts)):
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
        counts = counts.clip(0)
        return (every - self._shared_parents).astype(int), counts.astype(int)

    @cached_property
    def _children(self) -> tuple[NDArray, NDArray]:
        children = self.context.children
        under = children.astype(np.int32) @ self.context.ancestors
        return lengths(children)[self.sources].astype(int), lookup(under, *self.pairs.T)
