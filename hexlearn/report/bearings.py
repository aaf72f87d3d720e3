"""Set directions of many dimensions round a circle, so that near ones stay near."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist


def bearings(directions: NDArray) -> NDArray[np.floating]:
    """Return an angle for each direction. Neighbours are as alike as their clusters allow.

    The principal plane would not do: it shows two or three families, and piles up the rest.
    """
    if len(directions) < 3:
        return np.pi * np.arange(len(directions))
    units = directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)
    order = hierarchy.leaves_list(hierarchy.linkage(pdist(units), "average", optimal_ordering=True))
    gaps = np.square(units[order] - units[np.roll(order, 1)]).sum(axis=1)
    gaps += gaps.mean() / 4 + 1e-9  # equal directions still need room for their names
    return (2 * np.pi * np.cumsum(gaps) / gaps.sum())[np.argsort(order)]
