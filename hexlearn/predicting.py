"""Predict for a file of instances or of new terms, and write a table or arrays."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.validation import describe
from hexlearn.outputs import atomic_file, atomic_text, spreadsheet_text
from hexlearn.progress import SILENT, Progress
from hexlearn.training.devices import choose_device
from hexlearn.training.inputs import Rows
from hexlearn.training.model import Model, Scores, Sets
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.records import Note

ENDINGS = {"tsv": ".tsv", "npz": ".npz"}
DEFAULT_TOP_K = 100
_PLACEMENTS_SHOWN = 10

Blocks = Iterator[tuple[Scores, Sets]]


@dataclass(frozen=True)
class Written:
    """What went into a file. ``placements`` are the best parents of the first new terms."""

    rows: int
    predicted: int
    notes: tuple[Note, ...] = ()
    placements: tuple[str, ...] = ()


def predict_blocks(model: Model, rows: Rows, raw: bool = False, device: str = "auto") -> Blocks:
    """Yield the scores and the predicted sets of a few rows at a time."""
    where = choose_device(device)
    if rows.terms and not raw:
        from hexlearn.relations.placement import place_terms  # instances need no scikit-learn

        return place_terms(model, rows)
    return replace(model, network=model.network.to(where)).predict_blocks(rows.matrix, raw)


def write_arrays(model: Model, rows: Rows, blocks: Blocks, path: StrPath) -> Written:
    """Write every score as ``.npz``."""
    scores, predicted = model.gather(blocks, len(rows.ids))
    ids, labels = np.array(rows.ids, str), np.array(model.graph.labels, str)
    with atomic_file(path) as draft, draft.open("wb") as stream:
        np.savez(stream, ids=ids, labels=labels, scores=scores, predicted=predicted)
    return Written(len(scores), int(predicted.sum()))


def write_table(
    model: Model,
    rows: Rows,
    blocks: Blocks,
    path: StrPath,
    *,
    top_k: int = DEFAULT_TOP_K,
    min_score: float = 0.0,
    progress: Progress = SILENT,
) -> Written:
    """Write each row's best labels, by falling score."""
    terms, predicted, listed = model.graph.terms, 0, 0
    placements: list[str] = []
    names = [spreadsheet_text(term.name) for term in terms]
    # On a tie parents come first, so that a list stays closed wherever it is cut. For a new term
    # the children come first: its ancestors tie with its best parent, which is the answer.
    depth = np.diff(model.graph.ancestors.indptr) * (-1 if rows.terms else 1)
    with atomic_text(path) as stream, progress.task("Predicting", len(rows.ids)) as advance:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow(["id", "label", "name", "score", "predicted"])
        for id_, (order, scores, chosen) in zip(
            rows.ids, _ranked(blocks, depth, top_k), strict=True
        ):
            if rows.terms and len(placements) < _PLACEMENTS_SHOWN:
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


def _ranked(blocks: Blocks, ties: NDArray, top_k: int) -> Iterator[tuple[NDArray, ...]]:
    """Yield each row's best labels in order, with all its scores and its predicted set."""
    top_k = min(top_k, len(ties))
    for scores, chosen in blocks:
        floors = np.partition(scores, -top_k, axis=1)[:, -top_k]
        for row, floor, sets in zip(scores, floors, chosen, strict=True):
            best = np.flatnonzero(row >= floor)
            yield best[np.lexsort((ties[best], -row[best]))[:top_k]], row, sets
