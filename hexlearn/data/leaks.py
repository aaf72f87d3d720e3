"""Features that give the labels away."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.copies import Fingerprints
from hexlearn.data.instances import Features, LabelledInstances
from hexlearn.data.label_cells import split_labels
from hexlearn.data.sheets import NoFeaturesError
from hexlearn.data.views import RowView, blocks, take_columns
from hexlearn.errors import Note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import column_note, fold, listing, match_names, name_key

_FEWEST_ERRORS = 10
_ALL_BUT, _MOSTLY = 0.9, 0.6
_SAMPLE_ROWS, _FEWEST_DISTINCT = 5_000, 20
_CELLS_AT_ONCE, _MOST_PASSES = 100_000, 30
_SAMPLE_CELLS, _LONGEST_NAMES = 200, 200
_LABEL_WORD = re.compile(r"label|class|target|term")
_FILLERS = re.compile(r"(?:ontology|term|label|name|text|code|index|idx|id|s|\d)+$")


def spelled_labels(
    data: LabelledInstances, graph: HexGraph, label_columns: Sequence[str] = ()
) -> tuple[LabelledInstances, list[Note]]:
    """Drop the feature columns that spell the labels, unless ``--feature-column`` names them.

    Such a column names the row's labels, their ancestors or their descendants. Or its value alone
    all but determines them, as a class's number does. Or the labels determine its value, and its
    name is akin to that of their column.
    """
    features, finder = data.features, LabelFinder(graph)
    words = {**features.categorical, **features.texts}
    sample = _sample(data)
    sets = _label_sets(sample.labels.true)
    determining = _determining(sample.features, sets)
    if determining:  # among copies of a row, every column would seem to
        sample = _without_copies(sample)
        sets = _label_sets(sample.labels.true)
        determining = _determining(sample.features, sets)
    sampled = {**sample.features.categorical, **sample.features.texts}
    sure = [name for name in determining if isinstance(name, str) and _is_akin(name, label_columns)]
    for name, cells in sampled.items():
        akin = _is_akin(name, label_columns)
        pairs = (sets, cells.tolist()), (cells.tolist(), sets)
        if name not in sure and (
            (akin and any(_determines(*pair) for pair in pairs))
            or _names_labels(words[name], data, finder)
        ):
            sure.append(name)

    def not_asked(names: list[str]) -> list[str]:
        asked = match_names(features.reading.feature_columns, names).values()
        return [name for name in names if name not in asked]

    named = [name for name in determining if isinstance(name, str) and name not in sure]
    found = not_asked([*sure, *named])
    # With nothing else to learn from, a column that only determines the labels is the task. And
    # columns that go by their places cannot be asked for.
    if _is_bare(_without(features, found)) or _go_by_place(features):
        found = not_asked(sure)
    if found and _is_bare(_without(features, found)):
        raise NoFeaturesError(
            f"Every feature column ({listing(found)}) spells the labels. Add others, or give "
            "--feature-column."
        )
    left_out = (
        "Left {} column[|s] out of the features, since [it spells|they spell] the labels and "
        "would be a leak. To keep one, give --feature-column."
    )
    kept = (
        "{} column[|s] alone all but determine[s|] the labels, so the scores may be a leak. If "
        "new rows will not have such a column, train again without it."
    )
    still = [x if isinstance(x, str) else f"column {x + 1}" for x in determining if x not in found]
    notes = column_note("label_columns_unused", left_out, found)
    return replace(data, features=_without(features, found)), notes + column_note(
        "possible_leak", kept, still
    )


def _without(features: Features, names: Sequence[str]) -> Features:
    numbers = features.numeric_names or ()
    kept = [place for place, name in enumerate(numbers) if name not in names]
    if len(kept) < len(numbers):
        numeric = take_columns(features.numeric, np.array(kept, np.intp))
        features = replace(
            features, numeric=numeric, numeric_names=(*(numbers[at] for at in kept),)
        )
    return replace(
        features,
        categorical={name: x for name, x in features.categorical.items() if name not in names},
        texts={name: cells for name, cells in features.texts.items() if name not in names},
    )


def _is_bare(features: Features) -> bool:
    return not (features.categorical or features.texts or features.numeric.shape[1])


def _go_by_place(features: Features) -> bool:
    """The columns of an array of words and numbers are named x0, x1 and so on."""
    names = {*(features.numeric_names or ()), *features.categorical, *features.texts}
    return bool(features.categorical) and names == {f"x{place}" for place in range(len(names))}


def _sample(data: LabelledInstances) -> LabelledInstances:
    if len(data.ids) <= _SAMPLE_ROWS:
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(len(data.ids), _SAMPLE_ROWS, False)))


def _without_copies(data: LabelledInstances) -> LabelledInstances:
    """Keep one of each group of copies, unless the rows take only a few values anyway."""
    groups = Fingerprints.of(Columns.fit(data.features), data.features).groups()
    firsts = np.unique(groups, return_index=True)[1]
    return data.take(firsts) if len(firsts) >= _FEWEST_DISTINCT else data


def _determining(features: Features, sets: Sequence[int]) -> list[str | int]:
    """Return the categories and numbers that determine the labels, by name or else by place."""
    columns, names = features.categorical, features.numeric_names
    found: list[str | int] = [name for name in columns if _determines(columns[name].tolist(), sets)]
    for place, values in _repeating_columns(features, np.array(sets, np.intp)):
        if _determines(values.tolist(), sets) and not _is_measurement(values, sets):
            found.append(place if names is None else names[place])
    return found


def _repeating_columns(features: Features, sets: NDArray) -> Iterator[tuple[int, NDArray]]:
    """Yield the few numeric columns in which rows of equal value mostly have equal labels."""
    numeric, places = features.numeric, np.arange(features.numeric.shape[1])
    if (errors := len(sets) - np.bincount(sets).max(initial=0)) < _FEWEST_ERRORS:
        return
    if isinstance(numeric, sparse.csr_array):  # a column must be set in the rows that it explains
        places = np.flatnonzero(numeric.count_nonzero(axis=0) >= _MOSTLY * errors)
    step = max(_CELLS_AT_ONCE // len(sets), len(places) // _MOST_PASSES)
    for start in range(0, len(places), step):
        some = places[start : start + step]
        values = np.vstack([RowView.of(block[:, some])[:] for block in blocks(numeric)])
        values = np.nan_to_num(values.T, nan=-np.inf)
        order = np.argsort(values, axis=1)
        ordered = np.take_along_axis(values, order, axis=1)
        equal, alike = ordered[:, 1:] == ordered[:, :-1], np.diff(sets[order]) == 0
        pairs = equal.sum(axis=1)
        likely = (4 * pairs >= len(sets)) & ((equal & alike).sum(axis=1) >= _MOSTLY * pairs)
        yield from zip(some[likely].tolist(), values[likely], strict=True)


def _is_measurement(values: NDArray, sets: Sequence[int]) -> bool:
    """Return whether each set of labels has a range of several values, as an age group has."""
    counts = Counter(zip(values.tolist(), sets, strict=True))
    commonest = {value: labels for (value, labels), _ in reversed(counts.most_common())}
    ordered = [commonest[value] for value in sorted(commonest)]
    runs = 1 + int(np.count_nonzero(np.diff(ordered)))
    return len(ordered) > 2 * len(set(ordered)) and 2 * runs < len(ordered)


def _determines(causes: Sequence[Hashable], effects: Sequence[Hashable]) -> bool:
    """Return whether knowing the cause mends nine in ten errors of guessing the commonest effect.

    A row's guess is the commonest effect of its cause, if another row has that pair too. A cause
    that comes once tells nothing, and most must come oftener.
    """
    rows = Counter(causes)
    pairs = [pair for pair in zip(causes, effects, strict=True) if rows[pair[0]] > 1]
    errors = len(pairs) - max(Counter(effect for _, effect in pairs).values(), default=0)
    right: dict[Hashable, int] = {}
    for (cause, _), count in Counter(pairs).items():
        right[cause] = max(right.get(cause, 0), count if count > 1 else 0)
    left = len(pairs) - sum(right.values())
    enough = errors >= _FEWEST_ERRORS and len(pairs) >= _MOSTLY * len(causes)
    return enough and left <= (1 - _ALL_BUT) * errors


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


def _label_sets(targets: sparse.csr_array) -> list[int]:
    """Number each distinct set of labels."""
    rows, numbers = (
        np.split(targets.sorted_indices().indices, targets.indptr[1:-1]),
        dict[bytes, int](),
    )
    return [numbers.setdefault(row.tobytes(), len(numbers)) for row in rows][: targets.shape[0]]
