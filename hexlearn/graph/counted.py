"""Which labels count: not the roots, nor those of a namespace in which a row has no annotation."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.hexgraph import HexGraph

_ALWAYS_TRUE = re.compile(r"root|GO[:_]?(0003674|0005575|0008150)")


@dataclass(frozen=True)
class KnownLabels:
    """Which labels each row speaks of.

    Attributes:
        names: The namespaces.
        namespace_of: Each label's column of ``known``. Labels in no namespace take the last.
        known: Boolean [rows, namespaces + 1]. The last column is always true.
    """

    names: tuple[str, ...]
    namespace_of: NDArray[np.intp]
    known: NDArray[np.bool_]

    def mask(self, labels: NDArray | slice = slice(None)) -> NDArray[np.bool_]:
        """Return, as [rows, labels], where a label's absence means that it is false."""
        return self.known[:, self.namespace_of[labels]]

    def rows_per_label(self) -> NDArray[np.int64]:
        """Return the number of rows that speak of each label."""
        return self.known.sum(axis=0)[self.namespace_of]


def counted_labels(graph: HexGraph) -> NDArray[np.bool_]:
    """Return which labels the metrics count: all but ARFF's ``root`` and GO's aspect roots."""
    has_children = np.bincount(graph.asserted_implications.pairs[:, 1], minlength=len(graph.labels))
    roots = np.array([bool(_ALWAYS_TRUE.fullmatch(label)) for label in graph.labels], bool)
    roots &= has_children > 0
    if "root" in graph.index:  # a word of the user's own, if it has a parent
        place = graph.index["root"]
        roots[place] &= place not in graph.asserted_implications.pairs[:, 0]
    return ~roots


def known_namespaces(graph: HexGraph, targets: sparse.csr_array) -> KnownLabels | None:
    """Return the namespaces in which each row has a label below the root.

    None stands for a graph that is not split as GO is: there, every absent label is false.
    """
    spaces, counted = np.array([term.namespace for term in graph.terms]), counted_labels(graph)
    names = sorted(set(spaces.tolist()) - {""})
    if len(names) < 2 and not any(spaces[~counted]):
        return None
    namespace_of = np.where(spaces == "", len(names), np.searchsorted(names, spaces))
    entries = targets.tocoo()
    telling = counted[entries.col]
    known = np.zeros((targets.shape[0], len(names) + 1), bool)
    known[entries.row[telling], namespace_of[entries.col[telling]]] = True
    known[:, -1] = True
    return KnownLabels(tuple(names), namespace_of, known)
