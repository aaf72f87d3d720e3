"""Predict for a file of instances or of new terms, and write a table, a submission or arrays."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.features.inputs import Rows
from hexlearn.graph.propagation import sparse_sets
from hexlearn.graph.validation import describe
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_file, atomic_text, spreadsheet_text
from hexlearn.model.submission import Submission
from hexlearn.model.top_k import TieOrder, TopK
from hexlearn.model.trained import Model, Scores, Sets
from hexlearn.nn.devices import choose_device
from hexlearn.progress import SILENT, Advance, Progress
from hexlearn_ontologies.records import Term

DEFAULT_TOP_K = 100
_PLACEMENTS_SHOWN = 10
_UNIPROT_HEADER = re.compile(r"(?:sp|tr)\|")

Blocks = Iterator[tuple[Scores, Sets]]


@dataclass(frozen=True)
class PredictionOptions:
    """How to predict, and for a table or a submission, which labels to list."""

    raw: bool = False
    device: str = "auto"
    top_k: int = DEFAULT_TOP_K
    min_score: float = 0.0


@dataclass(frozen=True)
class PredictionSummary:
    """What went into a file. ``placements`` are the best parents of the first new terms."""

    rows: int
    predicted: int
    listed: int
    notes: tuple[Note, ...] = ()
    placements: tuple[str, ...] = ()


def predict_blocks(model: Model, rows: Rows, raw: bool = False, device: str = "auto") -> Blocks:
    """Yield the scores and the predicted sets of a few rows at a time."""
    where = choose_device(device)
    if model.trained_on_ontology and not raw:
        from hexlearn.relations.placement import place_terms

        return place_terms(model, rows)
    return model.on(where).predict_blocks(rows.matrix, raw)


def write_arrays(
    model: Model, rows: Rows, path: StrPath, request: PredictionOptions, progress: Progress = SILENT
) -> PredictionSummary:
    """Write every score as ``.npz``."""
    count, size = len(rows.ids), len(model.graph.labels)
    with progress.task("Predicting", count) as advance:
        blocks = _counted(predict_blocks(model, rows, request.raw, request.device), advance)
        try:
            scores, predicted = model.gather(blocks, count)
        except MemoryError:
            raise HexlearnError(
                f"An .npz of {count:,} rows and {size:,} labels needs "
                f"{5 * count * size / 1e9:,.1f} GB of memory. Use --format tsv, which needs little."
            ) from None
    ids, labels = np.array(rows.ids, str), np.array(model.graph.labels, str)
    with progress.task(f"Writing {path}"), atomic_file(path) as draft, draft.open("wb") as stream:
        np.savez(stream, ids=ids, labels=labels, scores=scores, predicted=predicted)
    return PredictionSummary(count, int(np.count_nonzero(predicted)), scores.size)


def write_table(
    model: Model, rows: Rows, path: StrPath, request: PredictionOptions, progress: Progress = SILENT
) -> PredictionSummary:
    """Write each row's best labels, by falling score."""
    terms, start, predicted, listed, shown = model.graph.terms, 0, 0, 0, 0
    cells, spelled = np.empty(len(terms), object), np.zeros(len(terms), bool)
    placements: list[str] = []
    with atomic_text(path) as stream, progress.task("Predicting", len(rows.ids)) as advance:
        stream.write("id\tlabel\tname\tscore\tpredicted\n")
        for best in _listings(model, rows, request):
            ids = rows.ids[start : start + best.chosen.shape[0]]
            if model.trained_on_ontology:
                firsts = np.flatnonzero(np.diff(best.rows, prepend=-1))
                placements += [
                    f"{id_} under {describe(terms[best.labels[first]])}: {best.scores[first]:.2f}"
                    for id_, first in zip(ids[:_PLACEMENTS_SHOWN], firsts, strict=False)
                ][: _PLACEMENTS_SHOWN - len(placements)]
            listing = best.only(best.scores >= request.min_score)
            flags, new = listing.predicted(), np.unique(listing.labels[~spelled[listing.labels]])
            cells[new], spelled[new] = [_label_cells(terms[label]) for label in new.tolist()], True
            columns = cells[listing.labels], listing.scores, flags
            stream.writelines(_lines(ids, listing.rows, "\t%s\t%.6g\t%d\n", columns))
            start, predicted = start + len(ids), predicted + best.chosen.nnz
            listed, shown = listed + len(flags), shown + int(flags.sum())
            advance(len(ids), "")
    cut = predicted - shown
    message = f"{cut:,} predicted label(s) are not listed. Raise --top-k or lower --min-score."
    notes = (Note("predicted_not_listed", cut, message),) if cut else ()
    return PredictionSummary(len(rows.ids), predicted, listed, notes, tuple(placements))


def write_submission(
    model: Model, rows: Rows, path: StrPath, request: PredictionOptions, progress: Progress = SILENT
) -> PredictionSummary:
    """Write CAFA's ``target``, ``term`` and ``score``, with each term's ancestors before it."""
    if repeated := [id_ for id_, count in Counter(rows.ids).items() if count > 1]:
        raise HexlearnError(
            f"A CAFA submission names each target once, and {len(repeated):,} id(s) stand on "
            f"several rows, such as '{repeated[0]}'. Remove or rename those rows."
        )
    labels, submission = model.graph.labels, Submission(model.graph, request.top_k)
    cells, used = np.array(list(map(_cells, labels)), object), np.zeros(len(labels), bool)
    start, predicted, lines = 0, 0, np.zeros(len(rows.ids), np.int64)
    with atomic_text(path) as stream, progress.task("Predicting", len(rows.ids)) as advance:
        blocks = predict_blocks(model, rows, request.raw, request.device)
        for scores, chosen in _counted(blocks, advance):
            block = slice(start, start + len(scores))
            entries = submission.entries(submission.closed(scores), request.min_score)
            columns = cells[entries.labels], entries.values
            stream.writelines(_lines(rows.ids[block], entries.rows, "\t%s\t%.3g\n", columns))
            lines[block], used[entries.labels] = (
                np.bincount(entries.rows, minlength=len(scores)),
                True,
            )
            start, predicted = block.stop, predicted + int(np.count_nonzero(chosen))
    names = [*rows.ids, *(labels[place] for place in np.flatnonzero(used))]
    spaced = [name for name in names if len(name.split()) != 1]
    absent = [rows.ids[row] for row in np.flatnonzero(lines == 0).tolist()]
    wrapped = [id_ for id_ in rows.ids if _UNIPROT_HEADER.match(id_)]
    notes = (
        *tally(
            "ids_not_accessions",
            "{} target(s) are named as in UniProt's FASTA files. CAFA's tools match ids letter for "
            "letter: if the truth has bare accessions, cut the headers down to those.",
            wrapped,
        ),
        *tally("targets_not_listed", "{} target(s) have no score high enough to list.", absent),
        *tally("ids_with_spaces", "{} id(s) hold a space, where CAFA's tools split lines.", spaced),
    )
    return PredictionSummary(len(rows.ids), predicted, int(lines.sum()), notes)


WRITERS = {"tsv": write_table, "npz": write_arrays, "cafa": write_submission}


def _listings(model: Model, rows: Rows, request: PredictionOptions) -> Iterator[TopK]:
    if not model.trained_on_ontology:
        placed = model.on(choose_device(request.device))
        return placed.best_labels(rows.matrix, request.top_k, request.raw)
    # A new term's ancestors tie with its best parent, which is the answer and so comes first.
    ties = TieOrder.of(model.graph, parents_first=False)
    return (
        TopK.of_scores(scores, sparse_sets(chosen), request.top_k, ties)
        for scores, chosen in predict_blocks(model, rows, request.raw, request.device)
    )


def _counted(blocks: Blocks, advance: Advance) -> Blocks:
    for block in blocks:
        yield block
        advance(len(block[0]), "")


def _lines(
    ids: Sequence[str], rows: NDArray, layout: str, columns: Sequence[NDArray]
) -> Iterator[str]:
    """Yield all lines of one id at a time, in under a third of the time of ``csv.writer``."""
    table = np.empty((len(rows), len(columns)), object)
    for place, column in enumerate(columns):
        table[:, place] = column
    bounds = np.searchsorted(rows, np.arange(len(ids) + 1)).tolist()
    for id_, (start, stop) in zip(ids, pairwise(bounds), strict=True):
        line = _cells(id_).replace("%", "%%") + layout
        yield line * (stop - start) % tuple(table[start:stop].ravel().tolist())


def _label_cells(term: Term) -> str:
    return _cells(term.id, spreadsheet_text(term.name))


def _cells(*texts: str) -> str:
    """Return part of a line. Each id and label is quoted once, however many lines it has."""
    line = io.StringIO()
    csv.writer(line, "excel-tab").writerow([*texts, ""])
    return line.getvalue().removesuffix("\t\r\n")
