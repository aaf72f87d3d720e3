"""Read ``y``: lists of labels, an indicator matrix, or one class for each row."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data import headers
from hexlearn.data.annotations import Entry
from hexlearn.data.instances import Features, LabelledInstances
from hexlearn.data.label_cells import split_labels
from hexlearn.data.labels import Labels
from hexlearn.data.targets import Matched, match_entries
from hexlearn.data.taxonomy import path_ontology
from hexlearn.errors import HexlearnError
from hexlearn.estimator.cells import LISTS, column_names, is_frame, plain
from hexlearn.estimator.notes import warn_of_losses
from hexlearn.graph.assembly import assemble
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import commonest_spellings, number_text
from hexlearn.io.paths import STEP, join_levels

_FORMS = (
    "Give a list of labels for each row, or a matrix of 0, 1 and NaN with a column for each label."
)
_TOO_MANY_FOR_CHANCE = 10


@dataclass(frozen=True)
class LabelInput:
    """Each row's label names, or None where they are not known.

    Attributes:
        columns: The labels of an indicator matrix, in its order.
        numbered: The labels were given as numbers, or as columns without names.
        single: Each row was given as one bare class.
        dtype: That of an indicator matrix.
        unknown: Its NaN cells, [rows, columns].
    """

    rows: Sequence[list[str] | None]
    columns: Sequence[str] | None = None
    numbered: bool = False
    single: bool = False
    dtype: Any = bool
    unknown: sparse.csr_array | None = None

    @property
    def are_paths(self) -> bool:
        """Whether the labels spell a hierarchy, as ``Clothing > Men`` does."""
        names = chain.from_iterable(filter(None, self.rows))
        return self.columns is None and any(STEP in name for name in names)

    def as_graph(self) -> HexGraph:
        """Return the labels as a graph, with no edges unless they are paths."""
        counts = Counter(chain.from_iterable(filter(None, self.rows)))
        if self.columns is not None:
            return HexGraph.from_edges(labels=self.columns)
        if self.are_paths:
            return assemble([path_ontology(counts)])
        names = counts if self.single else commonest_spellings(counts).values()
        return HexGraph.from_edges(labels=sorted(set(names), key=int if self.numbered else str))

    def match(self, graph: HexGraph) -> Matched:
        """Match the names to the graph as the command line does, or refuse them."""
        if not any(self.rows):
            raise HexlearnError(f"No row of y has a label. {_FORMS}")
        entries = [Entry(f"row {number}", row) for number, row in enumerate(self.rows)]
        matched = match_entries(entries, LabelFinder(graph))
        if matched.refusal:
            raise HexlearnError(f"y: {matched.refusal}")
        return matched

    def unknown_in(self, graph: HexGraph) -> sparse.csr_array | None:
        """Return the labels of the graph that each row may or may not have."""
        if self.unknown is None or self.columns is None:
            return None
        places = [*map(LabelFinder(graph).match, self.columns)]
        own = {name: at for at, name in enumerate(self.columns)}
        pairs = np.array([(at, m.place) for at, m in enumerate(places) if m.place is not None])
        shape = (len(self.columns), len(graph.labels))
        to_graph = sparse.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape)
        cells = [(row, own[name]) for row, names in enumerate(self.rows) for name in names or ()]
        true = (
            sparse.csr_array(
                (np.ones(len(cells), bool), tuple(np.reshape(cells, (-1, 2)).T.astype(int))),
                self.unknown.shape,
            )
            @ to_graph
        )
        unknown, closed = self.unknown @ to_graph, graph.close(true)
        if (closed > true + unknown).nnz:
            # This matrix leaves the ancestors to be added, so a 0 above a NaN denies nothing.
            unknown = graph.close(unknown)
        return unknown > closed


def binarize(y: Any, graph: HexGraph) -> NDArray:
    """Return labels as an indicator matrix, with all that they imply.

    It is the truth for `hexlearn.metrics`, scikit-learn's scorers and `hexlearn.nn.HexLoss`.
    Labels that the graph lacks are counted in a warning. Every row stays. The matrix is
    boolean, unless `y` is one with NaN: then it is float32, and what is unknown stays NaN.

    Args:
        y: In any form that `HexClassifier.fit` takes.
        graph: Its `labels` are the columns.

    >>> graph = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")])
    >>> binarize([["dog"], []], graph).tolist()
    [[False, True, True], [False, False, False]]
    """
    matrix, unknown = true_and_unknown(y, check_graph(graph))
    if unknown is None:
        return matrix
    return np.where(unknown.toarray(), np.float32(np.nan), matrix)


def true_and_unknown(y: Any, graph: HexGraph) -> tuple[NDArray[np.bool_], sparse.csr_array | None]:
    """Return the closed labels of every row, and the cells that are not known."""
    labels = read_labels(y, graph)
    matrix = np.zeros((len(labels.rows), len(graph.labels)), bool)
    if any(labels.rows):
        matched = labels.match(graph)
        matrix[matched.rows] = graph.close(matched.targets).toarray()
        warn_of_losses(
            replace(note, message=note.message.replace("Left out", "Gave no label to"))
            for note in matched.notes
        )
    return matrix, labels.unknown_in(graph)


def label_rows(
    features: Features, labels: LabelInput, graph: HexGraph, sample_weight: Any = None
) -> LabelledInstances:
    """Join the rows to their labels, less those that have none or that weigh 0."""
    check_lengths(len(features), len(labels.rows))
    matched = labels.match(graph)
    if len(matched.rows) < len(features):
        features = features.take(np.array(matched.rows))
    ids = tuple(map(str, matched.rows))
    data = LabelledInstances(
        ids, features, Labels.of(matched.targets, matched.negatives), tuple(matched.notes)
    )
    if (unknown := labels.unknown_in(graph)) is not None:
        data = replace(data, labels=Labels.of(matched.targets, None, unknown[matched.rows]))
    if (weights := read_weights(sample_weight, len(labels.rows))) is None:
        return data
    weights = weights[matched.rows]
    if not weights.any():
        raise HexlearnError("Every labelled row has a sample_weight of zero. Give some a weight.")
    data = replace(data, weights=weights)
    return data if weights.all() else data.take(np.flatnonzero(weights))


def read_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    """Check that there is a weight for each row."""
    if sample_weight is None:
        return None
    wanted = f"sample_weight needs a number of 0 or more for each of the {rows:,} rows"
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise HexlearnError(f"{wanted}.") from None
    if weights.shape not in ((), (rows,)):
        raise HexlearnError(f"{wanted}, not the shape {weights.shape}.")
    if len(strays := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise HexlearnError(f"{wanted}, not {strays[0]}.")
    return np.broadcast_to(weights, rows).copy()


def check_lengths(rows: int, labelled: int) -> None:
    """Refuse an ``X`` and a ``y`` of different lengths."""
    if rows != labelled:
        raise HexlearnError(f"X has {rows:,} row(s) and y has {labelled:,}. Give as many of each.")


def check_graph(graph: object) -> HexGraph:
    """Refuse anything but a graph."""
    if not isinstance(graph, HexGraph):
        raise HexlearnError(
            f"graph must be a HexGraph, not {type(graph).__name__}. Make one with "
            "hexlearn.build_hex(source), or read one with HexGraph.load(path)."
        )
    return graph


def read_labels(y: Any, graph: HexGraph | None, single_path: bool = False) -> LabelInput:
    """Tell the form of ``y`` and read it. Columns without names are the graph's labels."""
    if y is None:
        raise HexlearnError(f"This requires y to be passed, but the target y is None. {_FORMS}")
    if sparse.issparse(y):
        return _indicator(y, None, graph)
    if isinstance(y, list | tuple):
        cells = [*map(plain, y)]
        if _are_flags(cells):
            return _indicator(np.array(cells), None, graph)
        return _levels(cells, graph, single_path, table=False) or _cells(y, graph)
    table, names = np.asarray(y), column_names(y)
    if table.ndim not in (1, 2):
        raise HexlearnError(f"y is a {type(y).__name__} of {table.ndim} dimensions. {_FORMS}")
    if table.ndim == 1:
        return read_labels(list(table), graph, single_path)
    one_label = graph is not None and (len(graph.labels) == 1 or table.dtype.kind in "biuf")
    if table.shape[1] == 1 and not one_label:
        if not is_frame(y):
            _warn_of_column_vector()
        return read_labels(list(table[:, 0]), graph)
    if table.dtype.kind in "OU" and any(isinstance(cell, str) for cell in table.flat):
        return _levels([*map(plain, table)], graph, single_path, table=True) or _cells(table, graph)
    return _indicator(table, names, graph)


def _warn_of_column_vector() -> None:
    from sklearn.exceptions import DataConversionWarning

    message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
    warnings.warn(message, DataConversionWarning, stacklevel=4)


def _are_flags(cells: list[Any]) -> bool:
    """Return whether nested lists are an indicator matrix, and not lists of numbered labels."""
    if not all(isinstance(cell, LISTS) for cell in cells) or len({*map(len, cells)}) != 1:
        return False
    flags = (item in (0, 1, None) or item != item for cell in cells for item in cell)
    return len(cells[0]) > 1 and all(flags)


def _levels(
    rows: list[Any], graph: HexGraph | None, single_path: bool, table: bool
) -> LabelInput | None:
    """Read each row as the levels of one path, as HiClass has them; or return None if it is not.

    Args:
        table: The rows came as an array or a DataFrame, and not as lists of labels.
    """
    if not all(isinstance(row, list) for row in rows):
        return None
    if graph is None:
        filled = [tuple(cell for cell in row if cell not in (None, "")) for row in rows]
        tops, lower = {row[0] for row in filled if row}, {c for row in filled for c in row[1:]}
        steps = {pair for row in filled for pair in pairwise(row)}
        padded, tree = any("" in row for row in rows), len(steps) == len(lower)
        fans_out = lower and not tops & lower and len(tops) < len(set(filled))
        if not (fans_out and (single_path or padded or (table and tree))):
            return None
    elif not any(STEP in label for label in graph.labels):
        return None
    try:
        paths = [*map(join_levels, rows)]
    except HexlearnError as error:
        if graph is None:
            raise HexlearnError(f"y: {error}") from None
        return None
    if graph is not None:
        knows = LabelFinder(graph).knows_id
        if not any(
            map(knows, {p for p, row in zip(paths, rows, strict=True) if p and p != row[0]})
        ):
            return None
    return LabelInput([[path] if path else None for path in paths])


def _indicator(table: Any, names: list[str] | None, graph: HexGraph | None) -> LabelInput:
    if table.dtype.kind == "O":
        table = np.array([*map(plain, table.flat)], float).reshape(table.shape)
    matrix = sparse.csr_array(table, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    unknown = sparse.csr_array(
        (np.isnan(matrix.data), matrix.indices, matrix.indptr), matrix.shape, copy=True
    )
    unknown.eliminate_zeros()
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    if len(strays := matrix.data[matrix.data != 1]):
        raise HexlearnError(f"Unknown label type: y is a matrix that holds {strays[0]}. {_FORMS}")
    width = matrix.shape[1]
    if names is not None:
        known = graph.index if graph else {}
        columns = [name if name in known else headers.without_label_prefix(name) for name in names]
    elif graph is None:
        columns = [*map(str, range(width))]
    elif width == len(graph.labels):
        columns = list(graph.labels)
        _warn_if_sorted(matrix + unknown, graph)
    else:
        raise HexlearnError(
            f"y has {width:,} column(s), and the graph has {len(graph.labels):,} labels. Give one "
            "for each, in the order of graph.labels; or a DataFrame that names its columns; or "
            "lists of labels."
        )
    places = matrix.indices.tolist()
    rows = [[columns[i] for i in places[a:b]] for a, b in pairwise(matrix.indptr.tolist())]
    return LabelInput(
        rows,
        columns,
        numbered=names is None,
        dtype=matrix.dtype,
        unknown=unknown if unknown.nnz else None,
    )


def _warn_if_sorted(matrix: sparse.csr_array, graph: HexGraph) -> None:
    """Notice the columns of ``MultiLabelBinarizer``, which are as many but in another order."""
    pairs, columns = graph.minimal_implications.pairs, sparse.csc_array(matrix, dtype=bool)

    def broken(pairs: NDArray) -> bool:
        return bool((columns[:, pairs[:, 0]] > columns[:, pairs[:, 1]]).nnz)

    if not broken(pairs):
        return
    if_sorted = np.argsort(np.argsort(graph.labels))[pairs]
    if not broken(if_sorted) and columns[:, if_sorted[:, 0]].nnz >= _TOO_MANY_FOR_CHANCE:
        warnings.warn(
            "The columns of y are read in the order of graph.labels, but they fit the graph in "
            "alphabetical order, as MultiLabelBinarizer's do. Use hexlearn.binarize(y, graph).",
            stacklevel=5,
        )


def _cells(given: Any, graph: HexGraph | None) -> LabelInput:
    cells = [*map(plain, given)]
    listed = any(isinstance(cell, LISTS) for cell in cells)
    lists = [cell if isinstance(cell, LISTS) else [cell] for cell in cells]
    items = [item for row in lists for item in row if item is not None]
    numbered = bool(items) and not any(isinstance(item, str) for item in items)
    if numbered and not listed and len(items) < len(cells):
        raise HexlearnError("Input y contains NaN. Leave out the rows whose class is not known.")
    names = [[_name(item) for item in row if item is not None] for row in lists]
    rows = [None if cell is None else row for cell, row in zip(cells, names, strict=True)]
    if listed or numbered:
        return LabelInput(rows, numbered=numbered, single=not listed)
    # A column that pandas read from a file holds "a;b" as the file did.
    texts = [row[0] if row else "?" for row in rows]
    split = split_labels(texts, LabelFinder(graph) if graph else None)
    single = all(row is None or len(row) == 1 for row in split)
    return LabelInput(split, single=single)


def _name(item: Any) -> str:
    if isinstance(item, str):
        return item.strip()
    if isinstance(item, int | float) and float(item).is_integer():
        return number_text(item)
    if isinstance(item, float) and np.isinf(item):
        raise HexlearnError("Input y contains infinity, which is no label. Leave out those rows.")
    kind = "continuous" if isinstance(item, float) else type(item).__name__
    raise HexlearnError(f"Unknown label type: {kind}. y holds {item!r}. {_FORMS}")
