"""Rows that have one path each: a most specific label, with all that it implies."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.errors import HexlearnError, plural
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.edges import as_pairs, lookup
from hexlearn.graph.hexgraph import HexGraph


def leaf_paths(targets: sparse.csr_array) -> sparse.csr_array:
    """Return the distinct label sets that no other row's extends, as boolean [paths, labels].

    They are read from the closed rows, so they need no graph and hold in a DAG as in a tree.

    >>> leaf_paths(sparse.csr_array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 0]])).toarray()
    array([[ True,  True, False],
           [ True, False,  True]])
    """
    rows = sparse.csr_array(targets, dtype=bool).sorted_indices()
    spans = enumerate(pairwise(rows.indptr.tolist()))
    distinct = {tuple(rows.indices[a:b].tolist()): row for row, (a, b) in spans if b > a}
    sets = rows[[distinct[labels] for labels in sorted(distinct)]]
    inner, outer = _supersets(sets, sets)
    return sets[np.setdiff1d(np.arange(sets.shape[0]), inner[inner != outer])]


def path_ends(paths: sparse.csr_array, graph: HexGraph) -> NDArray[np.intp]:
    """Return each path's most specific label: the deepest of those that lie on the fewest paths."""
    depths = np.diff(graph.ancestors.indptr)
    return _rarest(paths, label_counts(paths) - depths / (depths.max() + 1))


def leaves_among(answers: NDArray[np.bool_], graph: HexGraph) -> NDArray[np.intp]:
    """Return the ``answers`` that have no other of them below."""
    return np.flatnonzero(answers & (answers.astype(np.int32) @ graph.ancestors == 1))


def on_best_path(
    chosen: sparse.csr_array, scores: NDArray, paths: sparse.csr_array
) -> sparse.csr_array:
    """Cut each set down to the path on which its labels' scores have the highest sum.

    Args:
        scores: One for each stored entry of ``chosen``.
    """
    weighted = sparse.csr_array((scores, chosen.indices, chosen.indptr), chosen.shape)
    best = (weighted @ paths.T).toarray().argmax(axis=1)
    return sparse.csr_array(chosen.multiply(paths[best]))


def unknown_below(paths: sparse.csr_array, closed: sparse.csr_array) -> sparse.csr_array:
    """Return the labels that each row may still have: those of the paths that extend its own."""
    rows, extending = _supersets(closed, paths)
    cells = np.ones(len(rows), bool), (rows, extending)
    return sparse.csr_array(cells, (closed.shape[0], paths.shape[0])) @ paths > closed


def check_single_path(graph: HexGraph, annotated: sparse.csr_array, ids: Sequence[str]) -> None:
    """Refuse rows with two labels of which neither implies the other."""
    rows, first, second = forks(graph, annotated)
    if len(rows):
        raise HexlearnError(
            plural(len(set(rows)), "--single-path needs one path for each row, and {} row[|s] ")
            + f"{'has' if len(set(rows)) == 1 else 'have'} more. For example, '{ids[rows[0]]}' has "
            f"both '{graph.labels[first[0]]}' and '{graph.labels[second[0]]}', and neither implies "
            "the other. Correct those rows, or train without --single-path."
        )


def forks(graph: HexGraph, annotated: sparse.csr_array) -> tuple[NDArray, NDArray, NDArray]:
    """Return rows, their most specific labels, and their labels that those do not imply."""
    closed = graph.close(annotated)
    rows, labels = closed.nonzero()
    if not len(rows):
        return rows, labels, labels
    if not len(graph.asserted_implications):
        return forks_by_rows(closed)
    deepest = _rarest(closed, -np.diff(graph.ancestors.indptr))[rows]
    stray = ~lookup(graph.ancestors, deepest, labels).astype(bool)
    return rows[stray], deepest[stray], labels[stray]


def forks_by_rows(closed: sparse.csr_array) -> tuple[NDArray, NDArray, NDArray]:
    """As :func:`forks`, where a row's rarest label implies the labels that always come with it."""
    rows, labels = closed.nonzero()
    deepest = _rarest(closed)[rows]
    together = pair_counts(closed, as_pairs(np.stack([deepest, labels], axis=1)))
    stray = together < label_counts(closed)[deepest]
    return rows[stray], deepest[stray], labels[stray]


def _supersets(sets: sparse.csr_array, others: sparse.csr_array) -> tuple[NDArray, NDArray]:
    """Pair each set that is not empty with the ``others`` that hold all of it."""
    # Only the few that hold its rarest label can.
    inner, outer = others[:, _rarest(sets, label_counts(others))].T.nonzero()
    within = (np.diff((sets[inner] > others[outer]).indptr) == 0) & (np.diff(sets.indptr) > 0)[
        inner
    ]
    return inner[within], outer[within]


def _rarest(sets: sparse.csr_array, counts: NDArray | None = None) -> NDArray[np.intp]:
    """Return each row's label with the lowest count, by default of rows; 0 for an empty row."""
    counts, entries = label_counts(sets) if counts is None else counts, sets.tocoo()
    ordered = entries.col[np.lexsort((counts[entries.col], entries.row))]
    return np.append(ordered, 0)[sets.indptr[:-1]].astype(np.intp)
