"""What the other relations and the logical definitions say about a possible parent."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.graph.edges import Mask, Pairs, adjacency, lookup
from hexlearn.graph.hexgraph import HexGraph


class Conditions:
    """What each label's members must do, such as "develops_from osteoblast".

    They come from its logical definition and its other relations. A kind of it inherits them all.

    Attributes:
        names: The relation and the filler's id, for each column of the matrices.
        stated: Row ``i`` holds label ``i``'s own conditions.
        met: Row ``i`` holds all that follow from its own and its ancestors'.
    """

    def __init__(self, facts: HexGraph) -> None:
        labels, opposites = facts.labels, set(map(frozenset, facts.opposites.tolist()))
        stated = {
            (source, (relation, labels[target]))
            for relation, pairs in facts.links.items()
            for source, target in pairs.tolist()
            if frozenset((source, target)) not in opposites
        }
        stated |= {
            (label, condition)
            for label, definition in facts.definitions.items()
            for condition in definition.differentia
        }
        self.names = sorted({condition for _, condition in stated})
        index = {condition: place for place, condition in enumerate(self.names)}
        weaker = [
            (place, index[relation, general])
            for (relation, filler), place in index.items()
            for general in _and_ancestors(facts, filler)
            if (relation, general) in index
        ]
        size = max(len(index), 1)
        self.stated = _matrix([(label, index[each]) for label, each in stated], len(labels), size)
        self.met = (facts.ancestors @ self.stated) @ _matrix(weaker, size, size)

    def count(self, pairs: Pairs) -> tuple[NDArray, NDArray]:
        """Return how many of each target's own conditions the source meets, and does not."""
        met = sparse_dots(self.stated, self.met, pairs[:, ::-1])
        return met, lengths(self.stated)[pairs[:, 1]] - met


def opposed(facts: HexGraph, pairs: Pairs) -> Mask:
    """Return where the target would put the source under both of two stated opposites."""
    if not len(facts.opposites):
        return np.zeros(len(pairs), bool)
    above = facts.ancestors
    opposite = above @ _opposites(facts)
    # What the source already has on both sides is not the new parent's doing.
    return sparse_dots(sparse.csr_array(opposite > above), above, pairs) > 0


def mirrored(facts: HexGraph, pairs: Pairs) -> Mask:
    """Return where the source's stated opposite lies under the target's."""
    opposites = _opposites(facts)
    return sparse_dots(opposites, opposites @ facts.ancestors, pairs[:, ::-1]) > 0


def linking_relations(facts: HexGraph, pairs: Pairs) -> NDArray[np.object_]:
    """Return the name of a relation that leads from each source to its target, or ""."""
    names = np.full(len(pairs), "", object)
    for name, stated in facts.links.items():
        names[lookup(adjacency(stated, len(facts.labels)), *pairs.T)] = name
    return names


def _opposites(facts: HexGraph) -> sparse.csr_array:
    return adjacency(np.concatenate([facts.opposites, facts.opposites[:, ::-1]]), len(facts.labels))


def _and_ancestors(facts: HexGraph, label: str) -> list[str]:
    if (place := facts.index.get(label)) is None:
        return [label]
    above = facts.ancestors
    found = above.indices[above.indptr[place] : above.indptr[place + 1]]
    return [facts.labels[each] for each in found.tolist()]


def _matrix(cells: list[tuple[int, int]], rows: int, columns: int) -> sparse.csr_array:
    places = np.array(cells, np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells), bool), tuple(places)), (rows, columns))
