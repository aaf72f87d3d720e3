"""Pass homology's evidence down to the labels that no training protein carries."""

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.propagation import Propagator

# The GNN's P(label | ancestors) is noisy, so it is drawn halfway to a usual value, in logarithms.
_WEIGHT, _USUAL = 0.5, 0.01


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
