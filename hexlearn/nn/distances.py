"""How far apart a model holds two labels."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hexlearn.geometry.points import lift
from hexlearn.nn.network import LabelGeometry

_BLOCK_PAIRS = 16_384


def label_points(geometry: LabelGeometry) -> Tensor:
    """Return a float64 hyperboloid point [labels, dim + 1] for each label.

    A half-space is taken at its boundary's nearest point to the origin, the HMI paper's ``c``.
    A free vector is lifted, which is HiddeN's map into the ball.
    """
    directions, offsets = geometry.directions.cpu().double(), geometry.offsets.cpu().double()
    return lift(directions if geometry.score == "dot" else directions * offsets.sinh()[:, None])


def label_distances(geometry: LabelGeometry, pairs: NDArray) -> NDArray[np.float64]:
    """Return the geodesic distance between the :func:`label_points` of each of [pairs, 2]."""
    points, distances = label_points(geometry).numpy(), np.empty(len(pairs))
    for start in range(0, len(pairs), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        products = points[pairs[block, 0]] * points[pairs[block, 1]]
        distances[block] = np.arccosh(np.maximum(products[:, -1] - products[:, :-1].sum(1), 1))
    return distances
