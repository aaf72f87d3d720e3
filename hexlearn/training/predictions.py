"""Write a model's predictions as a table or as arrays."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.validation import describe
from hexlearn.outputs import atomic_file, atomic_text, spreadsheet_text
from hexlearn.progress import SILENT, Progress
from hexlearn.training.inputs import Rows
from hexlearn.training.model import Model
from hexlearn_ontologies.errors import HexlearnError
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.records import Note

DEFAULT_TOP_K = 100
_PLACEMENTS_SHOWN = 10


@dataclass(frozen=True)
class Written:
    """What went into a file. ``placements`` are the best parents of the first new terms."""

    rows: int
    predicted: int
    notes: tuple[Note, ...] = ()
    placements: tuple[str, ...] = ()


def choose_output(output: str | None, format_: str | None) -> tuple[str, str]:
    """Return the path and the format, each following the other where it is not given."""
    ending = Path(output or "").suffix.lower().lstrip(".")
    if format_ and ending in ("tsv", "npz") and ending != format_:
        raise HexlearnError(f"--format {format_} does not fit the name {output}. Change either.")
    format_ = format_ or ("npz" if ending == "npz" else "tsv")
    return output or f"predictions.{format_}", format_


def write_arrays(model: Model, rows: Rows, path: StrPath, *, raw: bool = False) -> Written:
    """Write every score as ``.npz``."""
    scores, predicted = model.predict(rows.matrix, raw)
    ids, labels = np.array(rows.ids, str), np.array(model.graph.labels, str)
    with atomic_file(path) as draft, draft.open("wb") as stream:
        np.savez(stream, ids=ids, labels=labels, scores=scores, predicted=predicted)
    return Written(len(scores), int(predicted.sum()))


def write_table(
    model: Model,
    rows: Rows,
    path: StrPath,
    *,
    top_k: int = DEFAULT_TOP_K,
    min_score: float = 0.0,
    raw: bool = False,
    progress: Progress = SILENT,
) -> Written:
    """Write each row's best labels, by falling score."""
    terms, predicted, listed = model.graph.terms, 0, 0
    placements: list[str] = []
    names = [spreadsheet_text(term.name) for term in terms]
    with atomic_text(path) as stream, progress.task("Predicting", len(rows.ids)) as advance:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow(["id", "label", "name", "score", "predicted"])
        for id_, (order, scores, chosen) in zip(
            rows.ids, _ranked(model, rows, top_k, raw), strict=True
        ):
            if model.targets is None and len(placements) < _PLACEMENTS_SHOWN:
                placements.append(
                    f"{id_} under {describe(terms[order[0]])}: {scores[order[0]]:.2f}"
                )
            order = order[scores[order] >= min_score]
            cells = zip(order.tolist(), scores[order].tolist(), chosen[order].tolist(), strict=True)
            table.writerows((id_, terms[i].id, names[i], f"{s:.6g}", int(on)) for i, s, on in cells)
            predicted, listed = predicted + int(chosen.sum()), listed + int(chosen[order].sum())
            advance(1, "")
    cut = predicted - listed
    message = f"{cut:,} predicted label(s) are not listed. Raise --top-k or lower --min-score."
    notes = (Note("predicted_not_listed", cut, message),) if cut else ()
    return Written(len(rows.ids), predicted, notes, tuple(placements))


def _ranked(model: Model, rows: Rows, top_k: int, raw: bool) -> Iterator[tuple[NDArray, ...]]:
    """Yield each row's best labels in order, with all its scores and its predicted set.

    On a tie parents come first, so that a list stays closed wherever it is cut. For a new term
    the children come first: its ancestors tie with its best parent, which is the answer.
    """
    depth = np.diff(model.graph.ancestors.indptr) * (-1 if model.targets is None else 1)
    top_k = min(top_k, len(depth))
    for scores, chosen in model.predict_blocks(rows.matrix, raw):
        floors = np.partition(scores, -top_k, axis=1)[:, -top_k]
        for row, floor, sets in zip(scores, floors, chosen, strict=True):
            best = np.flatnonzero(row >= floor)
            yield best[np.lexsort((depth[best], -row[best]))[:top_k]], row, sets
