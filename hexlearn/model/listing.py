"""Each row's best labels in order: the form in which predictions are written."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.edges import lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Entries

_SCORE_BITS = 30  # the bits of a float32 from 0 to 1 sort as it does, and fit in these


@dataclass(frozen=True)
class TieOrder:
    """The order of labels that score alike: ``labels[rank]``, and ``ranks[label]``."""

    labels: NDArray[np.intp]
    ranks: NDArray[np.intp]

    @classmethod
    def of(cls, graph: HexGraph, parents_first: bool = True) -> Self:
        """With parents first, a list of consistent scores stays closed wherever it is cut."""
        depths = np.diff(graph.ancestors.indptr)
        labels = np.argsort(depths if parents_first else -depths, kind="stable")
        return cls(labels, np.argsort(labels))


def best_entries(entries: Entries, top_k: int, ties: TieOrder) -> Entries:
    """Return each row's ``top_k`` best float32 scores, row after row and by falling score."""
    rank_bits, top = len(ties.ranks).bit_length(), 2**_SCORE_BITS - 1
    # One sort of packed integers is many times quicker than a sort by three keys.
    keys = entries.rows.astype(np.int64) << _SCORE_BITS | top - entries.values.view(np.int32)
    keys = np.sort(keys << rank_bits | ties.ranks[entries.labels])
    rows = keys >> (_SCORE_BITS + rank_bits)
    counts = np.bincount(rows)
    listed = np.arange(len(rows)) < np.repeat(np.cumsum(counts) - counts + top_k, counts)
    keys = keys[listed]
    scores = (top - (keys >> rank_bits & top)).astype(np.int32).view(np.float32)
    return Entries(rows[listed], ties.labels[keys & (2**rank_bits - 1)], scores)


@dataclass(frozen=True)
class Listing:
    """Some labels of a block of rows: row after row, and within one by falling score.

    Attributes:
        chosen: The whole predicted sets, [rows, labels], whether their labels are listed or not.
    """

    rows: NDArray[np.intp]
    labels: NDArray[np.intp]
    scores: NDArray[np.floating]
    chosen: sparse.csr_array

    @classmethod
    def of_scores(
        cls, scores: NDArray[np.float32], chosen: sparse.csr_array, top_k: int, ties: TieOrder
    ) -> Self:
        """List each row's ``top_k`` best labels from all its scores."""
        top_k = min(top_k, scores.shape[1])
        floors = np.partition(scores, -top_k, axis=1)[:, [-top_k]]
        reaching = scores >= floors
        # Most labels may tie at 0, and only the first few of those can be listed.
        reaching[np.flatnonzero(floors == 0)] &= (scores[floors[:, 0] == 0] > 0) | (
            ties.ranks < top_k
        )
        rows, labels = np.divmod(np.flatnonzero(reaching), scores.shape[1])
        entries = Entries(rows, labels, scores[rows, labels].astype(np.float32, copy=False))
        return cls(*best_entries(entries, top_k, ties), chosen)

    def only(self, wanted: NDArray[np.bool_]) -> Self:
        """Return some of the entries."""
        return replace(
            self, rows=self.rows[wanted], labels=self.labels[wanted], scores=self.scores[wanted]
        )

    def predicted(self) -> NDArray[np.bool_]:
        """Return which entries are in their row's predicted set."""
        return lookup(self.chosen, self.rows, self.labels)
