"""Whether the ontology already joins the pair in another way, such as by ``regulates``."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.graph.edges import Pairs, adjacency, lookup


class Links(Signal):
    """A pair that another relation joins is seldom a missing parent."""

    def columns(self) -> Columns:
        """Return whether such a relation joins the pair, its kin, or names that differ alike."""
        context, pairs, hashes = self.context, self.pairs, self.text.name_hashes
        edges = context.other_edges
        others = adjacency(edges, context.size)
        above = context.kinds.ancestors
        inherited = above @ others
        of_children = sparse.csr_array((context.children.astype(np.float32) @ others).T)
        alike = EditCounts(edits(hashes, edges)).count(edits(hashes, pairs))
        return {
            "related": lookup(others, *pairs.T),
            "related in reverse": lookup(others, *self.back.T),
            "related to a descendant": lookup(others @ above, *pairs.T),
            "related by inheritance": lookup(inherited, *pairs.T),
            "related by inheritance, in reverse": lookup(inherited, *self.back.T),
            "related in two steps": lookup(others @ others, *pairs.T),
            "implied by another relation": context.facts.implies(pairs) & ~context.holds(pairs),
            "kin related to target": np.log1p(sparse_dots(context.parents, of_children, pairs)),
            "target has other relations": np.log1p(others.sum(axis=0))[self.targets],
            "related to nothing": lengths(others)[self.sources] == 0,
            "name edit on other relations": np.log1p(alike),
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the relation."""
        forwards, backwards = self._relations(self.pairs), self._relations(self.back)
        for row in rows_of(forwards != ""):
            yield Clause(row, f"it is already joined to the target by {forwards[row]}", False)
        for row in rows_of((backwards != "") & (backwards != forwards)):
            yield Clause(row, f"the target is joined to it by {backwards[row]}", False)

    def _relations(self, pairs: Pairs) -> NDArray[np.object_]:
        names, facts = np.full(len(pairs), "", object), self.context.facts
        implied = facts.asserted_implications.by_origin() if self.context.relation else {}
        for name, stated in (*facts.links.items(), *implied.items()):
            names[lookup(adjacency(stated, self.context.size), *pairs.T)] = name
        return names
