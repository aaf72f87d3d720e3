"""Lay balls of many dimensions out in two, so that they nest and lie apart as they really do.

No linear map can: seen in any one plane, most directions fall together. But in the disk a ball is
an arc of the rim, and how arcs meet depends only on the order of their ends. So this searches for
the order that gets the most pairs right, and spaces the ends so that every gap can be seen.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

Flags = NDArray[np.bool_]

_APART, _INSIDE, _AROUND, _CROSSING = range(4)
# How an arc meets another, by whether its first and its last end lie before, in or after that one.
_MEETING = np.array(
    [[_APART, _CROSSING, _AROUND], [_CROSSING, _INSIDE, _CROSSING], [_AROUND, _CROSSING, _APART]]
)
_STATED, _ENTAILED, _INVENTED, _CLUTTER = 1_000.0, 20.0, 2.0, 0.05
_STARTS = 24
_OWN_WIDTH, _OPENING = 8.0, 6.0


@dataclass(frozen=True)
class BallRelations:
    """Two [labels, labels] tables: the first label is inside the second, or apart from it."""

    inside: Flags
    apart: Flags

    @classmethod
    def of_arcs(cls, centres: NDArray, spans: NDArray) -> "BallRelations":
        """Return how arcs meet. Each reaches its span to either side of its centre."""
        between = np.abs(np.angle(np.exp(1j * (centres[:, None] - centres))))
        others = ~np.eye(len(spans), dtype=bool)
        return cls((between + spans[:, None] <= spans) & others, between >= spans[:, None] + spans)


def arrange(
    true: BallRelations, stated: BallRelations, entailed: BallRelations
) -> tuple[NDArray, NDArray]:
    """Return each arc's centre and span, in radians.

    What is ``true`` of the graph's ``stated`` pairs comes first, whether they hold or not.
    """
    costs = _costs(true, stated, entailed)
    random, best, lowest = np.random.default_rng(0), np.empty((0, 2)), np.inf
    for _ in range(_STARTS):
        ends, cost = _improve(_as_tree(true, entailed, random), costs)
        if cost < lowest:
            best, lowest = ends, cost
        if cost == 0:
            break
    return _spaced(best, entailed, stated)


def _costs(true: BallRelations, stated: BallRelations, entailed: BallRelations) -> NDArray:
    """Return what it costs to draw each pair in each of the four ways."""
    real = np.stack([true.apart, true.inside, true.inside.T], axis=-1)
    real = np.concatenate([real, ~real.any(axis=-1, keepdims=True)], axis=-1)
    costs = _INVENTED * ~real
    # In many dimensions nearly all balls graze each other. Where no edge joins a pair,
    # drawing that would bury the pairs that one does join.
    free = real[..., _CROSSING] & ~(stated.inside | stated.inside.T | stated.apart)
    costs[free, _CROSSING] = _CLUTTER
    costs[free & ~entailed.inside & ~entailed.inside.T, _APART] = 0
    costs[free & entailed.inside, _INSIDE] = costs[free & entailed.inside.T, _AROUND] = 2 * _CLUTTER
    for claims, weight in ((stated, _STATED), (entailed, _ENTAILED)):
        for way, claimed in enumerate((claims.apart, claims.inside, claims.inside.T)):
            costs[claimed & real[..., way]] += weight * (np.arange(4) != way)
    for way, claimed in enumerate((stated.apart, stated.inside, stated.inside.T)):
        costs[claimed & ~real[..., way], way] += _STATED / 4
    costs[np.diag_indices(len(costs))] = 0
    return costs


def _as_tree(true: BallRelations, entailed: BallRelations, random: np.random.Generator) -> NDArray:
    """Return the [labels, 2] ends of a tree of true nestings, with its families in random order.

    A label that sticks out of its parent starts next to that parent.
    """
    size = len(true.inside)
    order: list[tuple[int, int]] = []
    depths = true.inside.sum(axis=1) + random.random(size)
    levels = entailed.inside.sum(axis=1) + depths
    placed = np.zeros(size, bool)
    for label in np.argsort(levels).tolist():
        around = placed & true.inside[label] & entailed.inside[label]
        above = around if around.any() else placed & entailed.inside[label]
        place = len(order)
        if above.any():
            parent, side = int(np.where(above, levels, -1).argmax()), int(random.integers(2))
            place = order.index((parent, side)) + (side != around.any())
        order[place:place] = [(label, 0), (label, 1)]
        placed[label] = True
    ends = np.empty((size, 2))
    ends[tuple(np.transpose(order))] = np.arange(2 * size)
    return ends


def _improve(ends: NDArray, costs: NDArray) -> tuple[NDArray, float]:
    """Move one arc at a time to its best place, until none moves. Return the cost too."""
    size, slots = len(ends), np.arange(2 * len(ends) + 1) - 0.5
    by_sides = costs[:, :, _MEETING]
    backwards = np.tril(np.full((len(slots),) * 2, np.inf), -1)
    moved, total = True, 0.0
    while moved:
        moved, total = False, 0.0
        for label in range(size):
            sides = np.eye(3)[(slots[:, None, None] > ends).sum(axis=2)]
            firsts = np.einsum("sja,jab->sjb", sides, by_sides[label]).reshape(len(slots), -1)
            table = firsts @ sides.reshape(len(slots), -1).T + backwards
            now = table[tuple(ends[label].astype(int))]
            total += now / 2
            if table.min() < now - _CLUTTER / 2:
                first, last = np.unravel_index(table.argmin(), table.shape)
                ends[label], moved = (slots[first], slots[last] + 0.25), True
                ends = ends.ravel().argsort().argsort().reshape(size, 2).astype(float)
    return ends, total


def _spaced(
    ends: NDArray, entailed: BallRelations, stated: BallRelations
) -> tuple[NDArray, NDArray]:
    """Spread the ends round the rim, clockwise from the bottom.

    Each label gets room where it is most alone. So an overlap shows as a sliver, as in many
    dimensions it is one.
    """
    middles = np.arange(2 * len(ends) - 1)[:, None] + 0.5
    covering = (ends[:, 0] < middles) & (middles < ends[:, 1])
    gaps = np.ones(len(middles))
    for label, within in enumerate(covering.T):
        above = entailed.inside[label]
        misfits = (covering != above).sum(axis=1) + (covering & stated.apart[label]).sum(axis=1)
        own = np.where(within, misfits, np.inf).argmin()
        gaps[own] += _OWN_WIDTH / (1 + entailed.inside[:, label].sum())
    # A lone ball, or a root, must not look like the whole space.
    opening = max(_OPENING, gaps.sum() / 8)
    angles = np.cumsum([opening / 2, *gaps]) / (gaps.sum() + opening) * 2 * np.pi
    first, last = angles[ends.astype(int)].T
    return -np.pi / 2 - (first + last) / 2, (last - first) / 2


def circular_layout(directions: NDArray) -> NDArray[np.floating]:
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
