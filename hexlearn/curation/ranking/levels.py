"""How each candidate stands to those around it: a level up or down, and beside it."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import best_of, lengths, row_means
from hexlearn.curation.ranking.result import Columns
from hexlearn.graph.edges import Pairs, lookup

_FAINT = 1e-3


def compare(context: GraphContext, pairs: Pairs, logits: NDArray, rows: NDArray) -> Columns:
    """Return the second stage's further columns for some ``rows`` of the first stage's pairs."""
    chances, shape = special.expit(logits).astype(np.float32), (context.size, context.size)
    clear = chances > _FAINT
    belief = sparse.csr_array((chances[clear], tuple(pairs[clear].T)), shape)
    (source, target), own = pairs[rows].T, chances[rows]

    def best_other(matrix: sparse.csr_array | None) -> NDArray:
        """The source's likeliest other candidate, among those in the target's row."""

        def value(at: NDArray, other: NDArray) -> NDArray:
            wanted = True if matrix is None else lookup(matrix, target[at], other)
            return lookup(belief, source[at], other) * (other != target[at]) * wanted

        return np.sqrt(best_of(belief, source, value))

    def best_kin(kin: sparse.csr_array) -> NDArray:
        return np.sqrt(best_of(kin, source, lambda at, other: lookup(belief, other, target[at])))

    siblings = row_means(context.parents) @ (context.children @ belief)
    family = (row_means(context.parents) @ lengths(context.children))[source]
    claims = (lookup(siblings, source, target) - own).clip(0)
    return {
        "first stage": logits[rows],
        "first stage's chance": own,
        "best other candidate": best_other(None),
        "best candidate below": best_other(context.kinds.descendants),
        "best candidate above": best_other(context.kinds.ancestors),
        "parent's chance": best_kin(context.parents),
        "child's chance": best_kin(context.children),
        "siblings' chances": np.sqrt(claims / np.maximum(family - 1, 1)),
        "other claimants": np.log1p((belief.sum(axis=0)[target] - own).clip(0)),
        "reverse chance": np.sqrt(lookup(belief, target, source)),
    }
