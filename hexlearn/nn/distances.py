"""How far apart a model holds two labels."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexlearn.geometry.points import lift
from hexlearn.nn.network import LabelGeometry

_BLOCK_PAIRS = 16_384
# The square root has no gradient at 0.
_LEAST_SQUARE = 1e-12


def vector_distances(first: Tensor, second: Tensor, metric: str) -> Tensor:
    """Return the distances between [..., dim] vectors: Euclidean, or geodesic once lifted.

    Lifting is HiddeN's ``x / (1 + sqrt(1 + |x|²))``, seen on the hyperboloid. There the distance
    is ``2 asinh(|x - y| / 2)`` in the Lorentz norm, which is precise for near points too.
    """
    squares = (first - second).square().sum(-1)
    if metric == "euclidean":
        return squares.clamp_min(_LEAST_SQUARE).sqrt()
    squares = squares - (lift(first)[..., -1] - lift(second)[..., -1]).square()
    return 2 * torch.asinh(squares.clamp_min(_LEAST_SQUARE).sqrt() / 2)


def label_points(geometry: LabelGeometry) -> Tensor:
    """Return a float64 hyperboloid point [labels, dim + 1] for each label.

    A half-space is taken at its nearest point to the origin: the HMI paper's ``c``, or the origin
    itself for a label so common that it covers it. A free vector is lifted.
    """
    directions, offsets = geometry.directions.cpu().double(), geometry.offsets.cpu().double()
    if not geometry.has_balls:
        return lift(directions)
    return lift(directions * offsets.clamp_min(0).sinh()[:, None])


def label_distances(geometry: LabelGeometry, pairs: NDArray) -> NDArray[np.float64]:
    """Return the distance between the labels of each of [pairs, 2], in the model's own metric."""
    vectors, distances = label_points(geometry)[:, :-1], np.empty(len(pairs))
    for start in range(0, len(pairs), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        first, second = vectors[torch.from_numpy(pairs[block].astype(np.int64)).T]
        distances[block] = vector_distances(first, second, geometry.metric).numpy()
    return distances
