"""Labels that nobody has looked for: a row with no annotation in a namespace says nothing of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.training.validation import counted_labels


@dataclass(frozen=True)
class Unknown:
    """Which labels each row speaks of.

    Attributes:
        names: The namespaces.
        namespace_of: Each label's column of ``known``. Labels in no namespace take the last.
        known: Boolean [rows, namespaces + 1]. The last column is always true.
    """

    names: tuple[str, ...]
    namespace_of: NDArray[np.intp]
    known: NDArray[np.bool_]

    def take(self, rows: NDArray | slice) -> Self:
        """Return the given rows."""
        return replace(self, known=self.known[rows])

    def mask(self, labels: NDArray | slice = slice(None)) -> NDArray[np.bool_]:
        """Return, as [rows, labels], where a label's absence means that it is false."""
        return self.known[:, self.namespace_of[labels]]

    def rows_per_label(self) -> NDArray[np.int64]:
        """Return the number of rows that speak of each label."""
        return self.known.sum(axis=0)[self.namespace_of]


def known_namespaces(graph: HexGraph, targets: sparse.csr_array) -> Unknown | None:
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
    return Unknown(tuple(names), namespace_of, known)
