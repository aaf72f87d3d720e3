"""What a boolean [instances, labels] matrix says about pairs of labels."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.graph.edges import Pairs, as_pairs, lookup

_BLOCK_LABELS = 2_048


def label_counts(targets: sparse.csr_array) -> NDArray[np.int64]:
    """Return the number of instances that carry each label."""
    return np.bincount(targets.indices, minlength=targets.shape[1])


def pair_counts(targets: sparse.csr_array, pairs: Pairs) -> NDArray[np.int64]:
    """Return the number of instances that carry both labels of each pair."""
    rows = targets.astype(np.int32)
    columns = rows.T.tocsr()
    counts = np.zeros(len(pairs), np.int64)
    blocks = pairs[:, 0] // _BLOCK_LABELS
    for block in np.unique(blocks).tolist():
        start, chosen = block * _BLOCK_LABELS, np.flatnonzero(blocks == block)
        together = columns[start : start + _BLOCK_LABELS] @ rows
        counts[chosen] = lookup(together, pairs[chosen, 0] - start, pairs[chosen, 1])
    return counts


def confident_pairs(
    targets: sparse.csr_array, min_support: int = 1, min_confidence: float = 1.0
) -> Pairs:
    """Return each ``(a, b)`` seen ``min_support`` times, with P(b | a) of ``min_confidence``.

    Labels that always come together give a pair in each direction.
    """
    rows = targets.astype(np.int32)
    columns = rows.T.tocsr()
    counts = label_counts(targets)
    found = [as_pairs([])]
    for start in range(0, targets.shape[1], _BLOCK_LABELS):
        together = (columns[start : start + _BLOCK_LABELS] @ rows).tocoo()
        source, target = together.row + start, together.col
        keep = (source != target) & (together.data >= min_support)
        keep &= together.data / counts[source] >= min_confidence
        found.append(as_pairs(np.stack([source[keep], target[keep]], axis=1)))
    return np.concatenate(found)


def chance_of_never_meeting(first: NDArray, second: NDArray, total: int) -> NDArray[np.float64]:
    """Return the chance that independent labels with these counts share none of ``total`` rows.

    This is the one-sided p-value of Fisher's exact test for an empty overlap.
    """
    spare = total - first - second
    log_chance = (
        special.gammaln(total - first + 1)
        + special.gammaln(total - second + 1)
        - special.gammaln(np.maximum(spare, 0) + 1)
        - special.gammaln(total + 1)
    )
    return np.where(spare < 0, 0.0, np.exp(log_chance))
