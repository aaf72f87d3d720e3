"""Predictions as a submission to the CAFA challenge."""

import re
from collections import Counter

import numpy as np

from hexlearn.errors import HexlearnError, tally
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_id
from hexlearn.model.submission import Submission
from hexlearn.predicting.cells import cells, lines
from hexlearn.predicting.predictor import PredictionSummary, Predictor

_UNIPROT_HEADER = re.compile(r"(?:sp|tr)\|")


def write_submission(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write CAFA's ``target``, ``term`` and ``score``, with each term's ancestors before it."""
    rows, graph, options = predictor.rows, predictor.model.graph, predictor.options
    if repeated := [id_ for id_, count in Counter(rows.ids).items() if count > 1]:
        raise HexlearnError(
            f"A CAFA submission names each target once, and '{repeated[0]}' stands on "
            "several rows. Remove or rename those rows."
        )
    labels, submission = graph.labels, Submission(graph, options.top_k)
    quoted = np.array([cells(spreadsheet_id(label)) for label in labels], object)
    ids, used = [*map(spreadsheet_id, rows.ids)], np.zeros(len(labels), bool)
    start, predicted, counts = 0, 0, np.zeros(len(rows.ids), np.int64)
    with atomic_text(path) as stream:
        for scores, chosen in predictor.blocks():
            block = slice(start, start + len(scores))
            scores[predictor.refused[block]] = 0  # the format has no place for a flag
            entries = submission.entries(submission.closed(scores), options.min_score)
            columns = quoted[entries.labels], entries.values
            stream.writelines(lines(ids[block], entries.rows, "\t%s\t%.3g\n", columns))
            counts[block] = np.bincount(entries.rows, minlength=len(scores))
            used[entries.labels] = True
            start, predicted = block.stop, predicted + chosen.nnz
    names = [*rows.ids, *(labels[place] for place in np.flatnonzero(used))]
    spaced = [name for name in names if len(name.split()) != 1]
    absent = [rows.ids[row] for row in np.flatnonzero((counts == 0) & ~predictor.refused).tolist()]
    wrapped = [id_ for id_ in rows.ids if _UNIPROT_HEADER.match(id_)]
    notes = (
        *tally(
            "ids_not_accessions",
            "{} target[|s] [is|are] named as in UniProt's FASTA files. CAFA's tools match ids "
            "letter for letter: if the truth has bare accessions, cut the headers down to those.",
            wrapped,
        ),
        *tally("targets_not_listed", "{} target[|s] [has|have] no score to list.", absent),
        *tally(
            "ids_with_spaces", "{} id[|s] hold[s|] a space, where CAFA's tools split lines.", spaced
        ),
    )
    return PredictionSummary(len(rows.ids), predicted, int(counts.sum()), notes)
