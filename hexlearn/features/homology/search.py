"""The built-in search."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hexlearn.features.homology.hits import HIT
from hexlearn.progress import Advance


def search(queries: Sequence[str], subjects: Sequence[str], advance: Advance) -> NDArray:
    """Return records of ``HIT``."""
    return np.empty(0, HIT)
