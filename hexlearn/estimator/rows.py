"""Send ``X`` and ``y`` down the path that files take, from sheets to labelled rows."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.annotations import Annotations
from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.loading import load_labelled, read_rows
from hexlearn.data.new_terms import terms_from_records
from hexlearn.data.readers.label_objects import FORMS, GivenLabels
from hexlearn.data.readers.objects import column_names, has_words, plain, row_numbers, series
from hexlearn.data.sheets import Sheet
from hexlearn.errors import HexlearnError, plural
from hexlearn.graph.assembly import assemble
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import commonest_spellings
from hexlearn.io.options import ReadOptions
from hexlearn.io.paths import STEP
from hexlearn_ontologies.records import Term
from hexlearn_ontologies.taxonomy import path_ontology

if TYPE_CHECKING:  # binarize comes through here, and needs no torch
    from hexlearn.model.classifier import Classifier


def labelled_rows(
    features: Sheet,
    labels: GivenLabels,
    graph: HexGraph,
    reading: ReadOptions,
    *,
    like: Columns | None = None,
    sample_weight: Any = None,
) -> LabelledInstances:
    """Read ``X`` beside ``y`` as one table, less the rows that have no labels or that weigh 0."""
    check_lengths(features.size, labels.sheet.size)
    own, block = labels.sheet.columns, labels.sheet.block
    if features.block is not None:  # a sheet has room for one matrix
        own, block = [replace(column, place=None) for column in own], features.block
    sheet = Sheet("X and y", features.size, [*own, *features.columns], block=block)
    weights = read_weights(sample_weight, sheet.size)
    data = load_labelled(
        [sheet], graph, evidence="all", like=like, reading=reading, weights=weights
    )
    if data.weights is None or data.weights.all():
        return data
    if not data.weights.any():
        raise HexlearnError("Every labelled row has a sample_weight of zero. Give some a weight.")
    return data.take(np.flatnonzero(data.weights))


def label_names(labels: GivenLabels, graph: HexGraph | None, reading: ReadOptions) -> Annotations:
    """Return the label names of each row of ``y``."""
    sheet = replace(labels.sheet, columns=[row_numbers(labels.sheet.size), *labels.sheet.columns])
    finder, said = None if graph is None else LabelFinder(graph), reading.without_columns()
    return read_rows([sheet], None, "all", finder, said, with_features=False)[0]


def graph_of(labels: GivenLabels, names: Annotations) -> tuple[HexGraph, bool]:
    """Return a graph of the labels, with no edges unless they are paths.

    Also return whether each row was given as one bare class.
    """
    rows = [entry.labels for entry in names.entries if entry.labels is not None]
    if not (counts := Counter(chain.from_iterable(rows))):
        raise HexlearnError(f"No row of y has a label. {FORMS}")
    if names.indicators:
        return HexGraph.from_edges(labels=names.indicators), False
    if any(STEP in name for name in counts):
        return assemble([path_ontology(counts)]), False
    single = labels.flat and all(len(row) == 1 for row in rows)
    spellings = set(counts if single else commonest_spellings(counts).values())
    return HexGraph.from_edges(
        labels=sorted(spellings, key=int if labels.numbered else str)
    ), single


def class_names(labels: GivenLabels, names: Annotations, model: "Classifier") -> tuple[str, ...]:
    """If each row of ``y`` is one bare class, return each label as ``y`` would write it.

    A leaf that ``y`` lacks is given by its name if ``y`` goes by names, and else by its id.
    """
    rows = [entry.labels for entry in names.entries if entry.labels is not None]
    if not labels.flat or any(len(row) != 1 for row in rows):
        return ()
    graph, spellings = model.graph, Counter(chain.from_iterable(rows)).most_common()
    finder = LabelFinder(graph)
    by_id = 2 * sum(count for name, count in spellings if finder.knows_id(name)) >= len(rows)
    written = [""] * len(graph.labels)
    for leaf in model.leaves.tolist():
        term = graph.terms[leaf]
        name = term.id if by_id else term.name or term.id
        written[leaf] = name if name.isdecimal() or not labels.numbered else ""
    # Reading respells a path, as with another separator.
    cells = None if labels.numbered else labels.sheet.columns[0].texts()
    pairs = zip(names.entries, cells or (), strict=False)
    as_given = {entry.labels[0]: cell for entry, cell in pairs if entry.labels}
    for name, _ in reversed(spellings):
        if (place := finder.match(name).place) is not None:
            written[place] = as_given.get(name, name)
    return tuple(written)


def read_new_terms(table: Any) -> list[Term]:
    """Return the terms in a list of names, or in a DataFrame with ``name`` or ``definition``."""
    if names := column_names(table):
        rows = zip(*series(table), strict=True)
        records = [dict(zip(names, map(plain, row), strict=True)) for row in rows]
    elif has_words(table) and np.ndim(table) == 1:
        records = [{"name": plain(name)} for name in table]
    else:
        raise HexlearnError(
            "This model learned from an ontology's text, and places new terms. Give a list of "
            "their names, or a DataFrame with the columns name and definition."
        )
    return terms_from_records("X", records)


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
        raise HexlearnError(
            f"X has {plural(rows, '{} row[|s]')} and y has {labelled:,}. Give as many of each."
        )
