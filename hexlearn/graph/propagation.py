"""Make scores respect implications, a level of the hierarchy at a time."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from hexlearn.graph.closure import levels
from hexlearn.graph.edges import Pairs, adjacency, as_pairs

_Round = tuple[NDArray[np.int32], NDArray[np.int32]]


class Propagator:
    """Moves [instances, labels] scores along implications. Labels on a cycle end up equal."""

    def __init__(self, implications: Pairs, size: int) -> None:
        _, group = csgraph.connected_components(adjacency(implications, size), connection="strong")
        _, leaders = np.unique(group, return_index=True)
        self._leader = leaders[group].astype(np.int32)
        self._followers = np.flatnonzero(self._leader != np.arange(size))
        between = self._leader[implications]
        self._pairs = between[between[:, 0] != between[:, 1]]

    def cap_descendants(self, scores: NDArray) -> NDArray:
        """Return each label's lowest score among itself and its ancestors."""
        return self._sweep(scores, self._downwards, np.minimum)

    def raise_ancestors(self, scores: NDArray) -> NDArray:
        """Return each label's highest score among itself and its descendants."""
        return self._sweep(scores, self._upwards, np.maximum)

    @cached_property
    def _downwards(self) -> list[_Round]:
        return self._rounds(self._pairs)

    @cached_property
    def _upwards(self) -> list[_Round]:
        return self._rounds(self._pairs[:, ::-1])

    def _rounds(self, pairs: Pairs) -> list[_Round]:
        """Order ``(receiver, giver)`` pairs in rounds that name no receiver twice."""
        merges = np.stack([self._leader[self._followers], self._followers], axis=1)
        pairs = np.concatenate([pairs, as_pairs(merges)])
        depth = np.zeros(len(self._leader), np.int64)
        for number, level in enumerate(levels(pairs, len(depth))):
            depth[level] = number
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        turn = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
        keys = depth[pairs[:, 0]] * len(pairs) + turn
        order = np.argsort(keys, kind="stable")
        parts = np.split(pairs[order], np.flatnonzero(np.diff(keys[order])) + 1)
        return [(part[:, 0].copy(), part[:, 1].copy()) for part in parts]

    def _sweep(self, scores: NDArray, rounds: list[_Round], combine: np.ufunc) -> NDArray:
        by_label = scores.T.copy()  # a label's scores are then adjacent in memory
        for receivers, givers in rounds:
            by_label[receivers] = combine(by_label[receivers], by_label[givers])
        by_label[self._followers] = by_label[self._leader[self._followers]]
        return np.ascontiguousarray(by_label.T)
