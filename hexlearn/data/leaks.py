"""Features that give the labels away."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.instances import LabelledInstances
from hexlearn.data.label_cells import split_labels
from hexlearn.data.sheets import NoFeaturesError
from hexlearn.data.views import RowView, take_columns
from hexlearn.errors import Note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import column_note, fold, listing, match_names, name_key

_FEWEST_ERRORS = 10
_ALL_BUT, _MOSTLY = 0.9, 0.6
_SAMPLE_CELLS, _LONGEST_NAMES = 200, 200
_LABEL_WORD = re.compile(r"label|class|target|term")
_FILLERS = re.compile(r"(?:ontology|term|label|name|text|code|index|idx|id|s|\d)+$")


def spelled_labels(
    data: LabelledInstances, graph: HexGraph, label_columns: Sequence[str] = ()
) -> tuple[LabelledInstances, list[Note]]:
    """Drop the feature columns that spell the labels, unless ``--feature-column`` names them.

    Such a column names the row's labels, their ancestors or their descendants. Or its own name is
    akin to that of the labels' column, and either of the two all but determines the other.
    """
    features, finder = data.features, LabelFinder(graph)
    words, numbers = {**features.categorical, **features.texts}, features.numeric_names or ()
    sets, found = _label_sets(data.labels.true), []
    for name in (name for name in (*words, *numbers) if _is_akin(name, label_columns)):
        cells = (
            words[name]
            if name in words
            else RowView.of(take_columns(features.numeric, np.array([numbers.index(name)])))[
                :
            ].ravel()
        )
        found += [name] * (
            _determines(cells.tolist(), sets)
            or (name in words and _determines(sets, cells.tolist()))
        )
    found += [
        name for name in words if name not in found and _names_labels(words[name], data, finder)
    ]
    asked = match_names(features.reading.feature_columns, found).values()
    if not (found := [name for name in found if name not in asked]):
        return data, []
    kept = [place for place, name in enumerate(numbers) if name not in found]
    if len(kept) < len(numbers):
        numeric = take_columns(features.numeric, np.array(kept, np.intp))
        features = replace(
            features, numeric=numeric, numeric_names=(*(numbers[at] for at in kept),)
        )
    features = replace(
        features,
        categorical={
            name: cells for name, cells in features.categorical.items() if name not in found
        },
        texts={name: cells for name, cells in features.texts.items() if name not in found},
    )
    if not (features.categorical or features.texts or features.numeric.shape[1]):
        raise NoFeaturesError(
            f"Every feature column ({listing(found)}) spells the labels. Add others, or give "
            "--feature-column."
        )
    message = (
        "Left {} column[|s] out of the features, since [it spells|they spell] the labels and "
        "would be a leak. To keep one, give --feature-column."
    )
    return replace(data, features=features), column_note("label_columns_unused", message, found)


def leak_warnings(data: LabelledInstances) -> list[Note]:
    """Name the categorical columns that alone all but determine the labels."""
    columns, sets = data.features.categorical, _label_sets(data.labels.true)
    message = (
        "{} categorical column[|s] alone all but determine[s|] the labels, so the scores may be a "
        "leak. If new rows will not have such a column, train again with --ignore-column NAME."
    )
    found = [name for name, cells in columns.items() if _determines(cells.tolist(), sets)]
    return column_note("possible_leak", message, found)


def _determines(causes: Sequence[Hashable], effects: Sequence[Hashable]) -> bool:
    """Return whether knowing the cause mends nine in ten errors of guessing the commonest effect.

    A row's guess is the commonest effect of its cause, if another row has that pair too.
    """
    errors = len(effects) - max(Counter(effects).values(), default=0)
    right: dict[Hashable, int] = {}
    for (cause, _), count in Counter(zip(causes, effects, strict=True)).items():
        right[cause] = max(right.get(cause, 0), count if count > 1 else 0)
    left = len(effects) - sum(right.values())
    return errors >= _FEWEST_ERRORS and left <= (1 - _ALL_BUT) * errors


def _is_akin(name: str, label_columns: Sequence[str]) -> bool:
    """``cell_type`` is akin to ``cell_type_ontology_term_id``, and ``class_id`` to any."""
    key = name_key(name)
    stem, others = (
        _FILLERS.sub("", key),
        (_FILLERS.sub("", name_key(each)) for each in label_columns),
    )
    akin = (min(len(stem), len(other)) > 2 and (stem in other or other in stem) for other in others)
    return bool(_LABEL_WORD.search(key)) or any(akin)


def _names_labels(cells: NDArray, data: LabelledInstances, finder: LabelFinder[HexGraph]) -> bool:
    """Return whether most cells name a label that lies on a path through those of their row."""
    filled = np.flatnonzero(cells != "")
    if not len(filled) or np.median([*map(len, cells[filled])]) > _LONGEST_NAMES:
        return False
    graph, rows = (
        finder.graph,
        filled[np.argsort(cells[filled], kind="stable")][:: 1 + len(filled) // _SAMPLE_CELLS],
    )
    closed, hits = graph.close(data.labels.true[rows]), 0
    for row, names in enumerate(split_labels(cells[rows].tolist(), finder)):
        own = set(data.labels.true[[rows[row]]].indices.tolist())
        above = set(closed[[row]].indices.tolist())
        places = {place for name in names or () for place in finder.candidates(name)[1]}
        synonyms = {fold(text) for place in above for text in graph.terms[place].synonyms}
        below = any(own.intersection(graph.ancestors[[place]].indices.tolist()) for place in places)
        hits += bool(below or places & above or fold(cells[rows[row]]) in synonyms)
    return hits > _MOSTLY * len(rows)


def _label_sets(targets: sparse.csr_array) -> list[bytes]:
    return [
        row.tobytes() for row in np.split(targets.sorted_indices().indices, targets.indptr[1:-1])
    ]
