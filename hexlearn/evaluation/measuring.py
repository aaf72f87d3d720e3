"""Measure a model on labelled rows, beside a predictor that knows only label frequencies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.accretion import read_accretion
from hexlearn.data.loading import load_labelled
from hexlearn.data.views import Matrix
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.evaluation.precision import PrecisionCheck
from hexlearn.evaluation.streaming import ScoreBlock, stream_metrics
from hexlearn.evidence.source import Found
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels, known_namespaces
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import sparse_sets
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.metrics.arrays import as_scores
from hexlearn.metrics.cafa import information_accretion
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.model.calibration import Bin, StatedPrecision
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.nn.devices import choose_device
from hexlearn.progress import SILENT, Advance, Progress

TITLES = {
    "map": "mAP",
    "cmap": "CmAP",
    "micro_auprc": "Micro AU(PRC)",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "hierarchical_f1": "Hierarchical F1",
    "exact_match": "Exact match",
    "hcv": "HCV (lower is better)",
    "ecv": "ECV (lower is better)",
    "ece": "ECE (lower is better)",
}
NAMESPACE_TITLES = {
    "fmax": "Fmax",
    "fmax_without_root": "Fmax without the root",
    "weighted_fmax": "Weighted Fmax",
    "smin": "Smin, bits (lower is better)",
}
_NOTHING_TO_MEASURE = "no row has a label below the roots, so there is nothing to measure."
_BLOCK_ROWS, _BLOCK_SCORES = 1_024, 4_000_000


@dataclass(frozen=True)
class Evaluation:
    """Metrics by name, for the model and the baseline. See :func:`by_namespace` for CAFA's.

    Attributes:
        precisions: What asking for some precisions gives, if the model is calibrated.
    """

    rows: int
    model: dict[str, float]
    baseline: dict[str, float]
    notes: tuple[Note, ...]
    reliability: tuple[Bin, ...] = ()
    precisions: tuple[StatedPrecision, ...] = ()


def evaluate(
    model: Model,
    path: StrPath,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    raw: bool = False,
    ia: StrPath | None = None,
    device: str = "auto",
    hits: StrPath | None = None,
    features: Sequence[StrPath] = (),
    reading: ReadOptions = NO_OPTIONS,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure the model on a file of labelled rows. ``ia`` is a file of information accretion."""
    graph, where = model.graph, choose_device(device)
    if not isinstance(model, Classifier):
        raise HexlearnError(
            "This model learned from an ontology's text and has seen no instances. hexlearn "
            "infer-relations measures it; to evaluate on instances, train with --data."
        )
    with progress.task(f"Reading {path}"):
        accretion, ia_notes = read_weights(ia, graph)
        data = load_labelled(
            [path],
            graph,
            labels=labels,
            evidence=evidence,
            like=model.inputs.columns,
            reading=reading,
            extra=features,
        )
    if not label_counts(data.labels.true)[counted_labels(graph)].any():
        raise file_error(path, _NOTHING_TO_MEASURE)
    rows = model.rows(data.ids, data.features, where, progress, hits)
    measured = measure_model(
        model.on(choose_device(device, len(data.ids) * len(graph.labels))),
        rows.matrix,
        data.labels.true,
        raw=raw,
        accretion=accretion,
        found=rows.found,
        unknown=data.labels.unknown,
        progress=progress,
    )
    return replace(measured, notes=(*data.notes, *rows.notes, *ia_notes, *measured.notes))


def read_weights(ia: StrPath | None, graph: HexGraph) -> tuple[NDArray | None, list[Note]]:
    """Read the information accretion that the user gave, if any."""
    return (None, []) if ia is None else read_accretion(ia, graph)


def measure_model(
    model: Classifier,
    matrix: Matrix,
    annotated: sparse.csr_array,
    *,
    raw: bool = False,
    accretion: NDArray | None = None,
    found: Found | None = None,
    unknown: sparse.csr_array | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure a model of instances on encoded rows, whose labels need not be closed.

    Args:
        accretion: Each label's weight, or NaN for none. By default a graph with namespaces takes
            it from the rows that the model was given, and another has no CAFA metrics.
    """
    graph, rows = model.graph, annotated.shape[0]
    truth = model.ground_truth(annotated, unknown)
    accretion, notes = _accretion(truth, accretion, model.observed)
    check = None if raw or model.calibration is None else PrecisionCheck(model, truth)
    with progress.task("Measuring, in two passes", 2 * rows) as advance:
        own, reliability = stream_metrics(
            truth,
            lambda: _blocks(model.score_blocks(matrix, raw, found), advance),
            accretion,
            None if check is None else lambda block: check.add(block.rows, block.scores),
        )
    with progress.task("Measuring the baseline"):
        constant = partial(_constant_blocks, truth, *_frequencies(graph, model.targets))
        baseline, _ = stream_metrics(truth, constant, accretion)
    precisions = () if check is None else check.result()
    return Evaluation(rows, own, baseline, (*_left_out(truth), *notes), reliability, precisions)


def measure_scores(
    graph: HexGraph,
    annotated: sparse.csr_array,
    scores: sparse.csr_array,
    chosen: sparse.csr_array,
    accretion: NDArray | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure any tool's scores and sets.

    With no training rows at hand, the measured rows give the baseline's frequencies and the
    default information accretion.
    """
    truth, rows = GroundTruth(graph, annotated), annotated.shape[0]
    if not truth.counted.nnz:
        raise HexlearnError(f"Of the labelled rows, {_NOTHING_TO_MEASURE}")
    weights, notes = _accretion(truth, accretion, truth.closed)
    if accretion is None and weights is not None:
        message = "The information accretion is that of these rows. To compare tools, give --ia."
        notes.append(Note("ia_from_truth", 1, message))
    with progress.task("Measuring"):
        own, reliability = stream_metrics(truth, partial(_sliced, scores, chosen), weights)
        constant = partial(_constant_blocks, truth, *_frequencies(graph, truth.closed))
        baseline, _ = stream_metrics(truth, constant, weights)
    if own["hcv"] > 0:
        message = (
            "Some labels outscore their parents. CmAP, hierarchical F1, Fmax and Smin first add "
            "each label's ancestors; the other metrics take the predictions as they are."
        )
        notes.append(Note("inconsistent_scores", 1, message))
    return Evaluation(rows, own, baseline, (*_left_out(truth), *notes), reliability)


def measure(
    graph: HexGraph,
    truth: NDArray | sparse.csr_array,
    scores: NDArray,
    chosen: NDArray,
    accretion: NDArray | None = None,
) -> dict[str, float]:
    """Return the same metrics for any method's [rows, labels] scores, from 0 to 1, and sets."""
    true, blocks = (
        sparse.csr_array(truth, dtype=bool),
        partial(_sliced, scores, sparse_sets(chosen)),
    )
    return stream_metrics(GroundTruth(graph, true), blocks, accretion)[0]


def by_namespace(metrics: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """Group the metrics that are named ``NAMESPACE/METRIC``: ``rows`` and ``NAMESPACE_TITLES``."""
    groups: dict[str, dict[str, float]] = {}
    for key, value in metrics.items():
        namespace, _, name = key.rpartition("/")
        if namespace:
            groups.setdefault(namespace, {})[name] = value
    return groups


def _accretion(
    truth: GroundTruth, given: NDArray | None, rows: sparse.csr_array
) -> tuple[NDArray | None, list[Note]]:
    """Return the given weights or, for a graph with namespaces, those that ``rows`` imply."""
    graph = truth.graph
    if given is None:
        named = any(term.namespace for term in graph.terms)
        return information_accretion(rows, graph) if named else None, []
    unweighted = np.flatnonzero(np.isnan(given) & (label_counts(truth.counted) > 0))
    message = "{} true label(s) have no value in --ia, and weigh 0."
    return np.nan_to_num(given), tally(
        "ia_missing", message, [graph.labels[at] for at in unweighted]
    )


def _sliced(scores: NDArray | sparse.csr_array, chosen: sparse.csr_array) -> Iterator[ScoreBlock]:
    step = min(_BLOCK_ROWS, 1 + _BLOCK_SCORES // scores.shape[1])
    parts = (slice(start, start + step) for start in range(0, scores.shape[0], step))
    return _blocks((as_scores(scores[part]).astype(np.float32), chosen[part]) for part in parts)


def _blocks(
    predictions: Iterable[tuple[NDArray, sparse.csr_array]], advance: Advance | None = None
) -> Iterator[ScoreBlock]:
    start = 0
    for scores, chosen in predictions:
        lines = np.arange(len(scores))
        yield ScoreBlock(start + lines, scores, chosen, lines)
        start += len(scores)
        if advance:
            advance(len(scores), "")


def _constant_blocks(truth: GroundTruth, scores: NDArray, chosen: NDArray) -> Iterator[ScoreBlock]:
    """Give every row the same scores. Rows that are known alike share one line of them."""
    for pattern in range(len(truth.patterns)):
        rows = np.flatnonzero(truth.pattern_of == pattern)
        for some in np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS)):
            yield ScoreBlock(some, scores[None], sparse_sets(chosen[None]), np.zeros_like(some))


def _frequencies(graph: HexGraph, targets: sparse.csr_array) -> tuple[NDArray, NDArray]:
    """Return each label's share of the rows that speak of it, and the set best for micro F1."""
    closed, counted = graph.close(targets), counted_labels(graph)
    unknown, counts = known_namespaces(graph, closed), label_counts(closed)
    rows = np.full(len(counts), closed.shape[0]) if unknown is None else unknown.rows_per_label()
    frequencies = np.minimum(counts / np.maximum(rows, 1), 1)
    order = np.flatnonzero(counted)[np.argsort(-frequencies[counted], kind="stable")]
    gains = np.cumsum(counts[order]) / np.maximum(np.cumsum(rows[order]) + counts[order].sum(), 1)
    cut = frequencies[order[np.argmax(gains)]]
    return frequencies.astype(np.float32), (frequencies >= cut) & (counts > 0)


def _left_out(truth: GroundTruth) -> list[Note]:
    notes = []
    if skipped := int(np.count_nonzero(np.diff(truth.counted.indptr) == 0)):
        message = f"mAP skips {skipped:,} row(s) with no label below the roots."
        notes.append(Note("rows_without_labels", skipped, message))
    if truth.namespaces is not None and not truth.namespaces.known.all():
        names, silent = truth.namespaces.names, ~truth.namespaces.known[:, :-1]
        count = int(silent.any(axis=1).sum())
        each = [f"{n:,} in {name}" for name, n in zip(names, silent.sum(axis=0), strict=True) if n]
        message = (
            f"{count:,} row(s) have no annotation in some namespace, and are not measured there: "
            f"{', '.join(each)}."
        )
        notes.append(Note("unknown_namespaces", count, message))
    return notes
