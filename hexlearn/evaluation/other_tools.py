"""Measure another tool's predictions, from a file, with the metrics of ``evaluate``."""

import math
import zipfile
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hexlearn.data.annotations import Annotations, Entry
from hexlearn.data.joining import join
from hexlearn.data.loading import load_targets
from hexlearn.errors import Note, file_error, plural, tally
from hexlearn.evaluation.measuring import measure_scores, read_weights
from hexlearn.evaluation.result import Evaluation
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import listing
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.tables import Table, read_table
from hexlearn.progress import SILENT, Progress

PREDICTED_FROM = 0.5
_IDS = ("id", "target", "entryid", "protein", "instance", "accession")
_LABELS = ("label", "term", "labels", "terms", "goid", "goterm", "class", "prediction")
_SCORES = ("score", "scores", "probability", "confidence", "prob")
_CAFA_KEYWORDS = ("AUTHOR", "MODEL", "KEYWORDS", "ACCURACY", "END")
_FLAGS = {"1": True, "true": True, "0": False, "false": False}
_LAYOUT = "Each line needs an id, a label and a score from 0 to 1, such as: P69905 GO:0005634 0.8"

Line = tuple[str, str, float, bool | None]
"""An id, a label, its score, and whether it is predicted if the file says so."""


@dataclass(frozen=True)
class Predictions:
    """Scores and predicted sets over a graph's labels, [ids, labels]. What is not listed is 0."""

    ids: Sequence[str]
    scores: sparse.csr_array
    chosen: sparse.csr_array
    notes: tuple[Note, ...] = ()


def evaluate_predictions(
    path: StrPath,
    graph: HexGraph,
    data: StrPath | None,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    ia: StrPath | None = None,
    reading: ReadOptions = NO_OPTIONS,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure the predictions in ``path`` on the labelled rows of ``data``, or of ``labels``."""
    with progress.task(f"Reading {path}"):
        accretion, ia_notes = read_weights(ia, graph)
        sources = [] if data is None else [data]
        truth = load_targets(sources, graph, labels=labels, evidence=evidence, reading=reading)
        found = _for_rows(read_predictions(path, graph, reading), truth.ids, path)
    measured = measure_scores(
        graph, truth.ids, truth.labels.true, found.scores, found.chosen, accretion, progress
    )
    return replace(measured, notes=(*truth.notes, *found.notes, *ia_notes, *measured.notes))


def read_predictions(
    path: StrPath, graph: HexGraph, reading: ReadOptions = NO_OPTIONS
) -> Predictions:
    """Read a table of ids, labels and scores, a matrix of scores, an ``.npz`` or a GAF file."""
    if str(path).lower().endswith(".npz"):
        return _collect(_array_lines(path), graph, path)
    said = ReadOptions(encoding=reading.encoding)
    if sniff(path) in (FileFormat.GAF, FileFormat.GPAD):
        given = load_targets([], graph, labels=path, evidence="all", reading=said)
        closed = graph.close(given.labels.true)
        return Predictions(given.ids, closed.astype(np.float32), closed, given.notes)
    table = read_table(path, (*_IDS, *_LABELS, *_SCORES), said)
    found = _collect(_table_lines(table, LabelFinder(graph)), graph, path)
    return replace(found, notes=(*table.notes, *found.notes))


def _table_lines(table: Table, finder: LabelFinder) -> Iterator[Line]:
    id_, label, score = (table.find(*names) for names in (_IDS, _LABELS, _SCORES))
    if label is None and sum(map(finder.knows, table.header[1:])) > 1:
        yield from _matrix_lines(table, id_ or 0)
        return
    named, flag = label is not None, table.find("predicted")
    # In the wide format, one line holds all of an instance's labels.
    several = label is not None and table.header[label].lower().endswith("s")
    id_, label = id_ or 0, 1 if label is None else label
    if not named:
        score = 2
    elif id_ == label:
        raise file_error(table.path, f"it has no column 'id'. {_LAYOUT}", table.header_line)
    elif score is None and (
        rest := [name for at, name in enumerate(table.header) if at not in (id_, label, flag)]
    ):
        cause = (
            f"it has no column 'score'. Give that name to one of {listing(rest)}, or remove them."
        )
        raise file_error(table.path, cause, table.header_line)
    for line, cells in table.rows(with_header=not named, ragged=not named):
        if not named:
            cells = cells[0].split() if not any(cells[1:]) else cells
            if cells[0].partition(" ")[0] in _CAFA_KEYWORDS:
                continue
        if len(cells) <= label or not cells[id_] or not (cells[label] or several):
            raise file_error(table.path, f"this line lacks its id or its label. {_LAYOUT}", line)
        names = [*filter(None, cells[label].split(";"))] if several else [cells[label]]
        if score is None or score >= len(cells):
            values = ["1"] * len(names)
        else:
            values = [*filter(None, cells[score].split(";"))] if several else [cells[score]]
        if len(values) != len(names):
            cause = plural(len(names), "it has {} label[|s] and ")
            cause += plural(len(values), "{} score[|s]. Give one for each.")
            raise file_error(table.path, cause, line)
        predicted = True if several else None
        if flag is not None and (predicted := _FLAGS.get(cells[flag].lower())) is None:
            raise file_error(table.path, f"'predicted' is '{cells[flag]}'. Write 1 or 0.", line)
        for name, value in zip(names, values, strict=True):
            yield cells[id_], name.strip(), _score(value, table, line), predicted


def _matrix_lines(table: Table, id_: int) -> Iterator[Line]:
    for line, cells in table.rows():
        for place, (name, cell) in enumerate(zip(table.header, cells, strict=False)):
            if place != id_:
                yield cells[id_], name, _score(cell or "0", table, line), None


def _score(text: str, table: Table, line: int) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise file_error(table.path, f"the score '{text[:30]}' is not from 0 to 1. {_LAYOUT}", line)
    return value


def _array_lines(path: StrPath) -> Iterator[Line]:
    wanted = "It needs the arrays ids, labels and scores, as hexlearn predict writes them."
    try:
        with np.load(path, allow_pickle=False) as arrays:
            ids, labels = (arrays[name].astype(str).tolist() for name in ("ids", "labels"))
            scores, chosen = arrays["scores"], arrays.get("predicted")
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
        raise file_error(path, f"these are not predictions. {wanted}") from None
    shapes = {scores.shape, (scores if chosen is None else chosen).shape, (len(ids), len(labels))}
    if (
        len(shapes) > 1
        or scores.dtype.kind not in "biuf"
        or not ((scores >= 0) & (scores <= 1)).all()
    ):
        raise file_error(path, "its scores must be from 0 to 1, one for each id and label.")
    for row, id_ in enumerate(ids):
        for at in np.flatnonzero(scores[row]).tolist():
            yield (
                id_,
                labels[at],
                scores[row, at],
                None if chosen is None else bool(chosen[row, at]),
            )


def _collect(lines: Iterator[Line], graph: HexGraph, path: StrPath) -> Predictions:
    finder, ids, places = LabelFinder(graph), dict[str, int](), dict[str, int | None]()
    rows, labels, scores, flags = array("q"), array("q"), array("f"), array("b")
    dropped, guessed = Counter[str](), False
    for id_, name, score, predicted in lines:
        if name not in places:
            places[name] = finder.match(name).place
        row, place = ids.setdefault(id_, len(ids)), places[name]
        if place is None:
            dropped[name] += 1
        elif score or predicted:
            guessed |= predicted is None and score < 1
            rows.append(row)
            labels.append(place)
            scores.append(score)
            flags.append(score >= PREDICTED_FROM if predicted is None else predicted)
    if not rows:
        found = f"Its labels look like {listing([*dropped], 3)}" if dropped else _LAYOUT
        raise file_error(
            path, f"it scores no label of the graph, such as {graph.labels[0]}. {found}."
        )
    # The first of each pair in this order is its highest score.
    order = np.argsort(-np.asarray(scores), kind="stable")
    cells = np.asarray(rows)[order], np.asarray(labels)[order]
    _, first = np.unique(cells[0] * len(graph.labels) + cells[1], return_index=True)
    kept, shape = (cells[0][first], cells[1][first]), (len(ids), len(graph.labels))
    matrix = sparse.csr_array((np.asarray(scores)[order][first], kept), shape)
    chosen = sparse.csr_array((np.asarray(flags)[order][first], kept), shape) != 0
    notes = tally(
        "predicted_unknown_labels",
        "Left out the scores of {} label[|s] that the graph lacks.",
        [*dropped],
    )
    if repeats := len(order) - len(first):
        message = plural(repeats, "{} line[|s] repeat[s|] an id and a label. The highest counts.")
        notes.append(Note("predicted_twice", repeats, message))
    if guessed:
        message = f"With no column 'predicted', a score of {PREDICTED_FROM} or more is a call."
        notes.append(Note("predicted_from_half", 1, message))
    return Predictions([*ids], matrix, chosen, tuple(notes))


def _for_rows(found: Predictions, ids: Sequence[str], path: StrPath) -> Predictions:
    """Put the predictions in the order of the labelled rows, joined by id or by accession."""
    if repeated := [id_ for id_, count in Counter(ids).items() if count > 1]:
        cause = f"the labelled rows repeat the id '{repeated[0]}', so it cannot be joined to them."
        raise file_error(path, f"{cause} Give each row an id of its own.")
    # Each entry carries its own row as its one label, through the join that labels take.
    entries = [Entry(id_, [str(row)]) for row, id_ in enumerate(found.ids)]
    joined = join(
        Annotations("", [*map(Entry, ids)]), Annotations(str(path), entries, id_name="id")
    )
    rows = np.array([int(entry.labels[0]) if entry.labels else -1 for entry in joined.entries])
    if joined.refusal:
        raise file_error(
            path,
            f"only {np.count_nonzero(rows >= 0):,} of its ids are those of labelled rows. It has "
            f"{listing(found.ids, 3)}; the labels have {listing(ids, 3)}. Give both the same ids.",
        )
    present, used = np.flatnonzero(rows >= 0), set(rows.tolist())
    cells = np.ones(len(present), bool), (present, rows[present])
    pick = sparse.csr_array(cells, (len(ids), len(found.ids)))
    absent = [id_ for id_, row in zip(ids, rows, strict=True) if row < 0]
    spare = [id_ for row, id_ in enumerate(found.ids) if row not in used]
    notes = (
        *found.notes,
        *tally(
            "rows_not_predicted",
            "{} labelled row[|s] [has|have] no prediction, and score[s|] 0.",
            absent,
        ),
        *tally("predicted_without_labels", "Left out {} predicted id[|s] with no labels.", spare),
    )
    return Predictions(ids, pick @ found.scores, pick @ found.chosen, notes)
