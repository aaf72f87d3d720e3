"""The training rows as a model remembers them, to show which of them a prediction rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.views import Matrix
from hexlearn.nn.network import Network


@dataclass(frozen=True)
class TrainingRows:
    """The ids of the training and validation rows, and where the encoder puts them.

    Attributes:
        centre: The mean of their points, [dim].
        directions: The unit vector from the centre to each row's point, [rows, dim].
    """

    ids: tuple[str, ...]
    centre: NDArray[np.float32]
    directions: NDArray[np.float16]

    @classmethod
    def of(cls, network: Network, ids: Sequence[str], matrix: Matrix) -> Self:
        """Remember encoded rows."""
        points = mean_points(network, matrix)
        centre = points.mean(axis=0)
        return cls(tuple(ids), centre, _unit(points - centre).astype(np.float16))

    def similarities(self, points: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the cosines of [rows, dim] points with the training rows, seen from the centre."""
        return (_unit(points - self.centre) @ self._columns).clip(-1, 1)

    @cached_property
    def _columns(self) -> NDArray[np.float32]:
        return self.directions.T.astype(np.float32)


def mean_points(network: Network, matrix: Matrix) -> NDArray[np.float32]:
    """Return the space coordinates of each row's point, [rows, dim], averaged over the members."""
    return np.concatenate([b.mean(0)[:, :-1].cpu().numpy() for b in network.points(matrix)])


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
