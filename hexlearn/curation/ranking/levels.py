"""How each candidate stands to those around it: a level up or down, and beside it."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import best_of, lengths, row_means
from hexlearn.curation.ranking.result import Columns
from hexlearn.graph.edges import Mask, Pairs, lookup

_FAINT = 1e-3
_LIFTED_SHARE, _MOST_LEVELS = 0.8, 4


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
        return np.sqrt(best_of(kin, source, partial(_of_other_source, belief, target)))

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


def lift(context: GraphContext, pairs: Pairs, chances: NDArray, plain: Mask) -> NDArray:
    """Give the top of a branch most of the chance of the rows below it, so that it replaces them.

    Args:
        plain: Whether a source's own name or definition says that it is the target. A chance
            passes up only through such rows.
    """
    own, best, shape = pairs[plain], chances[plain], (context.size, context.size)
    for _ in range(_MOST_LEVELS):
        below = sparse.csr_array((best, tuple(own.T)), shape)
        value = partial(_of_other_source, below, own[:, 1])
        best = np.maximum(best, best_of(context.children, own[:, 0], value))
    lifted = chances.copy()
    lifted[plain] = np.maximum(chances[plain], _LIFTED_SHARE * best)
    return lifted


def _of_other_source(
    belief: sparse.csr_array, targets: NDArray, rows: NDArray, sources: NDArray
) -> NDArray:
    return lookup(belief, sources, targets[rows])
