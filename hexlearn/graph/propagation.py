"""Make scores respect implications, a level of the hierarchy at a time."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hexlearn.graph.closure import ancestors, levels, ranges
from hexlearn.graph.edges import Pairs, adjacency, as_pairs

_Round = tuple[NDArray[np.int32], NDArray[np.int32]]


class Entries(NamedTuple):
    """Some cells of an [instances, labels] matrix, in any order."""

    rows: NDArray[np.intp]
    labels: NDArray[np.intp]
    values: NDArray


def sparse_sets(sets: NDArray[np.bool_]) -> sparse.csr_array:
    """Return ``csr_array(sets)``, some ten times sooner."""
    places = np.flatnonzero(sets)
    pointers = np.searchsorted(places, np.arange(len(sets) + 1) * sets.shape[1])
    labels = places % max(sets.shape[1], 1)
    return sparse.csr_array((np.ones(len(places), bool), labels, pointers), sets.shape)


class Propagator:
    """Moves [instances, labels] scores along implications. Labels on a cycle end up equal."""

    def __init__(self, implications: Pairs, size: int) -> None:
        self._implications = implications
        _, group = csgraph.connected_components(adjacency(implications, size), connection="strong")
        _, leaders = np.unique(group, return_index=True)
        self._leader = leaders[group].astype(np.int32)
        self._followers = np.flatnonzero(self._leader != np.arange(size))
        between = self._leader[implications]
        self._pairs = between[between[:, 0] != between[:, 1]]

    def among(self, labels: NDArray) -> "Propagator":
        """Return the propagator of these labels alone, which it numbers from 0."""
        places = np.full(len(self._leader), -1, np.int32)
        places[labels] = np.arange(len(labels))
        pairs = places[self._implications]
        return Propagator(pairs[(pairs >= 0).all(axis=1)], len(labels))

    def closure(self) -> sparse.csr_array:
        """Return the boolean matrix whose row ``i`` holds label ``i`` and all that it implies."""
        return ancestors(self._pairs, len(self._leader))[self._leader][:, self._leader]

    def cap_descendants(self, scores: NDArray) -> NDArray:
        """Return each label's lowest score among itself and its ancestors."""
        return self._sweep(scores, self._downwards, np.minimum)

    def raise_ancestors(self, scores: NDArray) -> NDArray:
        """Return each label's highest score among itself and its descendants."""
        return self._sweep(scores, self._upwards, np.maximum)

    def cap_entries(self, entries: Entries) -> Entries:
        """As :meth:`cap_descendants`, for scores that are 0 outside ``entries``."""
        givers, depths = self._givers
        order = np.argsort(depths[entries.labels], kind="stable")
        rows, labels, values = (part[order] for part in entries)
        # A table of just the labels that occur. All others share its first line, of zeros.
        present, width = np.bincount(labels, minlength=len(depths)) > 0, rows.max(initial=0) + 1
        lines = np.cumsum(present) * present * width
        table, cells = np.zeros(lines.max() + width, values.dtype), lines[labels] + rows
        table[cells] = values
        counts = np.diff(givers.indptr)[labels]
        sources = lines[givers.indices[ranges(givers.indptr[labels], counts)]]
        sources, targets = sources + np.repeat(rows, counts), np.repeat(cells, counts)
        last_of_level = np.flatnonzero(np.diff(depths[labels], append=-1))
        for start, stop in pairwise([0, *np.cumsum(counts)[last_of_level].tolist()]):
            np.minimum.at(table, targets[start:stop], table[sources[start:stop]])
        return Entries(rows, labels, table[lines[self._leader[labels]] + rows])

    @cached_property
    def _givers(self) -> tuple[sparse.csr_array, NDArray]:
        pairs, depths = self._levelled(self._pairs)
        # numpy sorts small integers by radix.
        return adjacency(pairs, len(depths)), depths.astype(np.min_scalar_type(-1 - depths.max()))

    @cached_property
    def _downwards(self) -> list[_Round]:
        return self._rounds(*self._levelled(self._pairs))

    @cached_property
    def _upwards(self) -> list[_Round]:
        return self._rounds(*self._levelled(self._pairs[:, ::-1]))

    def _levelled(self, pairs: Pairs) -> tuple[Pairs, NDArray[np.int64]]:
        """Add the ``(receiver, giver)`` pairs that merge cycles, and put receivers the deeper."""
        merges = np.stack([self._leader[self._followers], self._followers], axis=1)
        pairs = np.concatenate([pairs, as_pairs(merges)])
        depth = np.zeros(len(self._leader), np.int64)
        for number, level in enumerate(levels(pairs, len(depth))):
            depth[level] = number
        return pairs, depth

    def _rounds(self, pairs: Pairs, depth: NDArray[np.int64]) -> list[_Round]:
        """Order ``(receiver, giver)`` pairs in rounds that name no receiver twice."""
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
