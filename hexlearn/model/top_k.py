"""Each row's top k labels in order, and an exact search for them that skips most scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse, special
from torch import Tensor

from hexlearn.constraints.consistency import Consistency
from hexlearn.geometry import halfspaces
from hexlearn.graph.edges import lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Entries
from hexlearn.nn.network import LabelGeometry

BLOCK_ROWS = 512
_TILE_LABELS = 1_024
_PILOT_LABELS, _PILOT_PER_LISTED = 500, 3
_SMALLEST_SCORE = 1e-30  # near the end of float32, distinct products share one score
_SCORE_ROUNDING, _DISTANCE_ROUNDING = 1e-6, 1e-5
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
class TopK:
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

    @classmethod
    def of_sets(
        cls, scores: NDArray[np.float32], chosen: sparse.csr_array, top_k: int, ties: TieOrder
    ) -> Self:
        """List each row's ``top_k`` best predicted labels."""
        rows, labels = (places.astype(np.intp) for places in chosen.nonzero())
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


class TopKSearch:
    """Lists the ``top_k`` labels of one encoder's points, for half-spaces that are capped.

    Capping only lowers a score, and a score rises with one product, that of the point and the
    label's normal. So the search is exact, though it computes few scores:

    1. Some frequent labels, with all their ancestors, are capped in full. The k-th best of them is
       a floor: no label below it is among the row's k best.
    2. All other products are compared with that floor, a tile at a time while it is in the cache.
    3. Only the few that reach it, or reach a threshold, become scores and are capped.

    Args:
        geometry: Of the labels ``consistency.scored`` alone. They must number ``top_k`` or more.
        counts: Training rows for each label of the graph.
    """

    def __init__(
        self,
        geometry: LabelGeometry,
        consistency: Consistency,
        counts: NDArray,
        threshold: float | NDArray[np.float32],
        top_k: int,
        ties: TieOrder,
    ) -> None:
        self._consistency, self._top_k, self._ties = consistency, top_k, ties
        self._temperature, scored = geometry.temperature, consistency.scored
        self._propagator = consistency.propagator
        frequent = np.zeros((1, len(scored)), bool)
        frequent[0, np.argsort(-counts[scored])[: _PILOT_LABELS + _PILOT_PER_LISTED * top_k]] = True
        pilot = self._propagator.raise_ancestors(frequent)[0]
        self._pilot = self._propagator.among(np.flatnonzero(pilot))
        # From here on the pilot labels come first, as the first tile.
        self._order = np.argsort(~pilot, kind="stable")
        self._starts = [0, *range(int(pilot.sum()), len(scored), _TILE_LABELS)]
        normals = halfspaces.normals(geometry.directions, geometry.offsets)
        self._normals = normals[torch.from_numpy(self._order)].tensor_split(self._starts[1:])

        self._thresholds = np.broadcast_to(np.float32(threshold), len(counts))
        # A label's score matters from the lowest threshold among the labels that it caps.
        needed = -self._propagator.raise_ancestors(-self._thresholds[None, scored])[0]
        self._needed = self._lowest_products(needed)[self._order]

    def __call__(self, points: Tensor) -> TopK | None:
        """List a block of [rows, dim + 1] points; or return None where scores vanish."""
        tiles = self._tiles(points)
        first = next(tiles)
        capped = self._pilot.cap_descendants(first.cpu().numpy().T)
        floors = self._scores(np.partition(capped, -self._top_k, axis=1)[:, -self._top_k])
        if not (floors >= _SMALLEST_SCORE).all():
            return None
        found = self._reaching(first, tiles, self._lowest_products(floors))
        rows, labels, scores = self._propagator.cap_entries(
            found._replace(values=self._scores(found.values))
        )
        labels, shape = self._consistency.scored[labels], (len(points), len(self._thresholds))
        on = scores >= self._thresholds[labels]
        chosen = self._consistency.complete(
            sparse.csr_array((on[on], (rows[on], labels[on])), shape),
            lambda some: sparse.csr_array((scores, (rows, labels)), shape)[:, some].toarray(),
        )
        return TopK(*best_entries(Entries(rows, labels, scores), self._top_k, self._ties), chosen)

    def _tiles(self, points: Tensor) -> Iterator[Tensor]:
        """Yield [labels, rows] products. Each tile overwrites the one before."""
        space = points.new_empty(max(map(len, self._normals)), len(points))
        columns = points.T.contiguous()
        for normals in self._normals:
            yield torch.mm(normals, columns, out=space[: len(normals)])

    def _reaching(self, first: Tensor, tiles: Iterator[Tensor], floors: NDArray) -> Entries:
        """Return the products that reach their row's floor, or that their label needs."""
        places, values, tile = [], [], first
        # With one threshold for all labels, this leaves a single comparison for each product.
        floors = np.minimum(floors, self._needed.max())
        for start in self._starts:
            tile = next(tiles) if start else first
            found, products = _select(tile, floors, self._needed[start : start + len(tile)])
            values.append(products)
            places.append(found + start * len(floors))
        labels, rows = np.divmod(np.concatenate(places), len(floors))
        return Entries(rows, self._order[labels], np.concatenate(values))

    def _scores(self, products: NDArray[np.float32]) -> NDArray[np.float32]:
        distances = halfspaces.asinh(torch.from_numpy(products))
        return distances.mul_(self._temperature).sigmoid_().numpy()

    def _lowest_products(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """Undo :meth:`_scores`, erring low by more than float32 rounds."""
        lowered = np.clip(scores.astype(np.float64) * (1 - _SCORE_ROUNDING), 0, 1)
        distances = (
            special.logit(np.where(scores < _SMALLEST_SCORE, 0, lowered)) / self._temperature
        )
        distances = distances * (1 - _DISTANCE_ROUNDING * np.sign(distances)) - _DISTANCE_ROUNDING
        return torch.from_numpy(distances).sinh().float().numpy()


def _select(tile: Tensor, floors: NDArray, needed: NDArray) -> tuple[NDArray, NDArray]:
    """Return the flat places and the values of the products that reach a floor or a need."""
    if tile.device.type != "cpu":  # only what is found crosses to the host
        by_row, by_label = (torch.from_numpy(part).to(tile.device) for part in (floors, needed))
        places = (tile >= torch.minimum(by_row, by_label[:, None])).flatten().nonzero()[:, 0]
        return places.cpu().numpy(), tile.flatten()[places].cpu().numpy()
    products = tile.numpy()
    reaching, low = products >= floors, np.flatnonzero(needed < floors.max())
    reaching[low] |= products[low] >= needed[low, None]
    found = np.flatnonzero(reaching)
    return found, products.ravel()[found]


def without_rows(chosen: sparse.csr_array, emptied: NDArray[np.bool_]) -> sparse.csr_array:
    """Return predicted sets of which those of a mask are empty."""
    if not emptied.any():
        return chosen
    return sparse.csr_array(sparse.diags_array(~emptied, dtype=bool) @ chosen)
