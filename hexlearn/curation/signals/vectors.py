"""How alike a pretrained language model finds the two terms, and their neighbours."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import best_of, ranks_within
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.graph.edges import adjacency, as_pairs

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext

_MOST_CHILDREN = 4


class Vectors(Signal):
    """A target that is very like a present parent is a bad sign: it is that parent's sibling."""

    needs = Need.VECTORS
    costly = True
    context: "RankingContext"

    def columns(self) -> Columns:
        """Return cosines among the source, its parents, the target and a few of its children."""
        context, sources, targets = self.context, self.sources, self.targets
        assert context.vectors is not None
        edges = as_pairs(np.transpose(context.members.nonzero()))
        few = ranks_within(edges[:, 0], -edges[:, 1]) < _MOST_CHILDREN
        children = adjacency(edges[few], context.size)
        around = (context.parents[sources].indices, children[targets].indices)
        labels = np.unique(np.concatenate([sources, targets, *around]))
        vectors = context.vectors.of_terms([context.facts.terms[label] for label in labels])

        def cosines(first: NDArray, second: NDArray) -> NDArray:
            left, right = (vectors[np.searchsorted(labels, each)] for each in (first, second))
            return np.asarray(np.einsum("ij,ij->i", left, right))

        own = cosines(sources, targets)
        to_parents = best_of(context.parents, sources, lambda at, up: cosines(sources[at], up))
        return {
            "vectors alike": own,
            "vectors nearer than a parent's": own - to_parents,
            "vector like a child's": best_of(
                children, targets, lambda at, down: cosines(sources[at], down)
            ),
            "vector like a parent's": best_of(
                context.parents, sources, lambda at, up: cosines(targets[at], up)
            ),
        }
