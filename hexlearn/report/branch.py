"""Choose the labels that a picture has room for."""

import numpy as np
from scipy import sparse

from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.relations.naming import LabelFinder

_FIRST_CHILDREN = 4
_PER_LEVEL = 0.5


def choose_labels(
    graph: HexGraph, targets: sparse.csr_array | None, root: str | None, room: int
) -> tuple[list[int], int | None, int]:
    """Return labels in order of importance, the root of their branch, and that branch's size.

    With no ``root``, a graph that does not fit gives its largest branch, if that fills the room.
    The choice never looks at the geometry, so it cannot flatter it.
    """
    size = len(graph.labels)
    children = adjacency(graph.minimal_implications.pairs[:, ::-1], size)
    below = graph.ancestors.sum(axis=0)
    weights = below / (size + 1) + (0 if targets is None else label_counts(targets))
    top = None if root is None else LabelFinder(graph).find(root)
    if top is None and size > room and below.max() >= room:
        top = int(below.argmax())
    tops = np.flatnonzero(np.diff(graph.ancestors.indptr) == 1).tolist() if top is None else [top]
    return _grow(tops, children, weights, room), top, size if top is None else int(below[top])


def _grow(tops: list[int], children: sparse.csr_array, weights: np.ndarray, room: int) -> list[int]:
    """Take the weightiest label under those taken, but let no family crowd out the next level."""
    waiting: dict[int, tuple[bool, float, int]] = {}
    levels: dict[int, int] = {}

    def offer(family: list[int], level: int) -> None:
        for place, label in enumerate(sorted(family, key=lambda label: -weights[label])):
            if label not in waiting and label not in levels:
                merit = weights[label] * _PER_LEVEL**level
                waiting[label] = (place >= _FIRST_CHILDREN, -merit, level)

    offer(tops, 0)
    while waiting and len(levels) < room:
        label = min(waiting, key=waiting.__getitem__)
        levels[label] = waiting.pop(label)[2]
        offer(children[[label]].indices.tolist(), levels[label] + 1)
    return list(levels)
