"""Measure a model on labelled rows, beside a predictor that knows only label frequencies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hexlearn import metrics
from hexlearn.data.loading import load_labelled
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.training.inputs import TableInputs
from hexlearn.training.model import Model
from hexlearn.training.validation import counted_labels
from hexlearn_ontologies.errors import HexlearnError, file_error
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.records import Note


@dataclass(frozen=True)
class Evaluation:
    """Metrics as fractions by name, for the model and the baseline."""

    rows: int
    model: dict[str, float]
    baseline: dict[str, float]
    notes: tuple[Note, ...]


def evaluate(
    model: Model,
    path: StrPath,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    raw: bool = False,
) -> Evaluation:
    """Measure the model on a file of labelled rows."""
    if model.targets is None or not isinstance(model.inputs, TableInputs):
        raise HexlearnError(
            "This model learned from an ontology's text and has seen no instances. hexlearn "
            "infer-relations measures it; to evaluate on instances, train with --data."
        )
    graph, columns = model.graph, model.inputs.columns
    data = load_labelled([path], graph, labels=labels, evidence=evidence, like=columns)
    truth, counted = graph.close(data.targets).toarray(), counted_labels(graph)
    skipped = int((~truth[:, counted].any(axis=1)).sum())
    if skipped == len(truth):
        raise file_error(
            path, "no row has a label below the roots, so there is nothing to measure."
        )
    notes = (*data.notes, *columns.notes(data.features))
    if skipped:
        message = f"mAP skips {skipped:,} row(s) with no label below the roots."
        notes += (Note("rows_without_labels", skipped, message),)

    matrix = model.inputs.scaler.transform(columns.encode(data.features))
    frequencies = label_counts(graph.close(model.targets)) / model.targets.shape[0]
    constant = frequencies.astype(np.float32), frequencies >= _best_cut(frequencies[counted])
    return Evaluation(
        len(truth),
        measure(graph, truth, *model.predict(matrix, raw)),
        measure(graph, truth, *(np.broadcast_to(row, truth.shape) for row in constant)),
        notes,
    )


def measure(graph: HexGraph, truth: NDArray, scores: NDArray, chosen: NDArray) -> dict[str, float]:
    """Return every metric. Accuracy leaves the roots out; violations take the whole graph."""
    counted = counted_labels(graph)
    roots = [graph.labels[place] for place in np.flatnonzero(~counted)]
    true, ranked, predicted = (table.compress(counted, axis=1) for table in (truth, scores, chosen))
    mean_precision = metrics.mean_average_precision(true, ranked)
    return {
        "map": mean_precision,
        "map_all_rows": mean_precision * float(true.any(axis=1).mean()),
        "cmap": metrics.constrained_mean_average_precision(truth, scores, graph, roots),
        "micro_auprc": metrics.micro_average_precision(true, ranked),
        "micro_f1": metrics.micro_f1(true, predicted),
        "macro_f1": metrics.macro_f1(true, predicted),
        "hierarchical_f1": metrics.hierarchical_f1(truth, chosen, graph, roots),
        "exact_match": metrics.exact_match(true, predicted),
        "hcv": metrics.hierarchy_violation(scores, graph),
        "ecv": metrics.exclusion_violation(chosen, graph),
    }


def _best_cut(frequencies: NDArray) -> float:
    """Return the frequency from which predicting a label gives the best micro F1 in training."""
    ordered = np.sort(frequencies)[::-1]
    gains = np.cumsum(ordered) / (np.arange(1, len(ordered) + 1) + ordered.sum())
    return float(ordered[np.argmax(gains)])
