"""Pass homology's evidence down to the labels that no training protein carries."""

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.propagation import Propagator

# Beside the hits, the GNN's P(label | ancestors) is noisy. So it is drawn most of the way to a
# usual value, in logarithms. Both numbers were chosen on a quarter of yeast's training proteins.
_WEIGHT, _USUAL = 0.125, 0.0005


def follow_ancestors(
    network: NDArray[np.float32],
    combined: NDArray[np.float32],
    unvoted: NDArray[np.bool_],
    propagator: Propagator,
) -> NDArray[np.float32]:
    """Return ``combined``, with ``P(ancestors) * P(label | ancestors)`` for the unvoted labels.

    The first factor includes the hits. The second is the network's, which never saw them.
    """
    before, after = (
        propagator.cap_descendants(np.where(unvoted, np.float32(1), scores))
        for scores in (network, combined)
    )
    given = np.minimum(network / np.maximum(before, np.float32(1e-30)), 1)
    return np.where(unvoted, after * given**_WEIGHT * _USUAL ** (1 - _WEIGHT), combined)
