"""``y`` as a closed matrix, for metrics and losses."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.matching import match_entries
from hexlearn.data.readers.label_objects import label_sheet
from hexlearn.errors import HexlearnError
from hexlearn.estimator.notes import warn_of_losses
from hexlearn.estimator.rows import label_names
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.options import NO_OPTIONS, ReadOptions


def binarize(y: Any, graph: HexGraph, *, reading: ReadOptions = NO_OPTIONS) -> NDArray:
    """Return labels as an indicator matrix, with all that they imply.

    It is the truth for `hexlearn.metrics`, scikit-learn's scorers and `hexlearn.nn.HexLoss`.
    Labels that the graph lacks are counted in a warning. Every row stays. The matrix is
    boolean, unless `y` is one with NaN: then it is float32, and what is unknown stays NaN.

    Args:
        y: In any form that `HexClassifier.fit` takes.
        graph: Its `labels` are the columns.
        reading: As for `HexClassifier`.

    >>> graph = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")])
    >>> binarize([["dog"], []], graph).tolist()
    [[False, True, True], [False, False, False]]
    """
    matrix, unknown = true_and_unknown(y, check_graph(graph), reading)
    if unknown is None:
        return matrix
    return np.where(unknown.toarray(), np.float32(np.nan), matrix)


def true_and_unknown(
    y: Any, graph: HexGraph, reading: ReadOptions
) -> tuple[NDArray[np.bool_], sparse.csr_array | None]:
    """Return the closed labels of every row, and the cells that are not known."""
    entries = label_names(label_sheet(y, graph), graph, reading).entries
    # A row of nothing but NaN stays, and stays unknown.
    entries = [replace(one, labels=one.labels or []) if one.unknown else one for one in entries]
    matched = match_entries(entries, LabelFinder(graph))
    if matched.refusal and any(entry.labels for entry in entries):
        raise HexlearnError(f"y: {matched.refusal}")
    warn_of_losses(
        replace(note, message=note.message.replace("Left out", "Gave no label to"))
        for note in matched.notes
    )
    to_all = sparse.eye_array(len(entries), dtype=bool, format="csc")[:, matched.rows]
    true, unknown = graph.close(matched.labels.true), matched.labels.unknown
    return (to_all @ true).toarray(), None if unknown is None else (to_all @ unknown).tocsr()


def check_graph(graph: object) -> HexGraph:
    """Refuse anything but a graph."""
    if not isinstance(graph, HexGraph):
        raise HexlearnError(
            f"graph must be a HexGraph, not {type(graph).__name__}. Make one with "
            "hexlearn.build_hex(source), or read one with HexGraph.load(path)."
        )
    return graph
