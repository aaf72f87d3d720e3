"""Measure a model on labelled rows, beside a predictor that knows only label frequencies."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.accretion import read_accretion
from hexlearn.data.loading import load_labelled
from hexlearn.data.views import Matrix
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.evaluation.precision import PrecisionCheck
from hexlearn.evaluation.streaming import ScoreBlock, stream_metrics
from hexlearn.features.inputs import TermInputs
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels, known_namespaces
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import sparse_sets
from hexlearn.io.files import StrPath
from hexlearn.metrics.cafa import information_accretion
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.model.calibration import Bin, StatedPrecision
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
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure the model on a file of labelled rows. ``ia`` is a file of information accretion."""
    graph, inputs, where = model.graph, model.inputs, choose_device(device)
    if isinstance(inputs, TermInputs):
        raise HexlearnError(
            "This model learned from an ontology's text and has seen no instances. hexlearn "
            "infer-relations measures it; to evaluate on instances, train with --data."
        )
    with progress.task(f"Reading {path}"):
        accretion, ia_notes = (None, []) if ia is None else read_accretion(ia, graph)
        data = load_labelled([path], graph, labels=labels, evidence=evidence, like=inputs.columns)
    if not label_counts(data.targets)[counted_labels(graph)].any():
        raise file_error(
            path, "no row has a label below the roots, so there is nothing to measure."
        )
    matrix, unused = inputs.encode(data.features, where, progress)
    measured = measure_model(
        model.on(where), matrix, data.targets, raw=raw, accretion=accretion, progress=progress
    )
    return replace(measured, notes=(*data.notes, *unused, *ia_notes, *measured.notes))


def measure_model(
    model: Model,
    matrix: Matrix,
    annotated: sparse.csr_array,
    *,
    raw: bool = False,
    accretion: NDArray | None = None,
    hits: Any = None,
    unknown: sparse.csr_array | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure a model of instances on encoded rows, whose labels need not be closed.

    Args:
        accretion: Each label's weight, or NaN for none. By default a graph with namespaces takes
            it from the rows that the model was given, and another has no CAFA metrics.
    """
    assert model.targets is not None and model.observed is not None
    graph, rows = model.graph, annotated.shape[0]
    truth = model.ground_truth(annotated, unknown)
    notes = _left_out(truth)
    if accretion is not None:
        unweighted = np.flatnonzero(np.isnan(accretion) & (label_counts(truth.counted) > 0))
        message = "{} true label(s) have no value in --ia, and weigh 0."
        notes += tally("ia_missing", message, [graph.labels[place] for place in unweighted])
        accretion = np.nan_to_num(accretion)
    elif any(term.namespace for term in graph.terms):
        accretion = information_accretion(model.observed, graph)

    check = None if raw or model.calibration is None else PrecisionCheck(model, truth)
    with progress.task("Measuring, in two passes", 2 * rows) as advance:
        own, reliability = stream_metrics(
            truth,
            lambda: _blocks(model.score_blocks(matrix, raw, hits), advance),
            accretion,
            None if check is None else lambda block: check.add(block.rows, block.scores),
        )
    with progress.task("Measuring the baseline"):
        constant = partial(_constant_blocks, truth, *_frequencies(graph, model.targets))
        baseline, _ = stream_metrics(truth, constant, accretion)
    precisions = () if check is None else check.result()
    return Evaluation(rows, own, baseline, tuple(notes), reliability, precisions)


def measure(
    graph: HexGraph,
    truth: NDArray | sparse.csr_array,
    scores: NDArray,
    chosen: NDArray,
    accretion: NDArray | None = None,
) -> dict[str, float]:
    """Return the same metrics for any method's [rows, labels] scores, from 0 to 1, and sets."""
    step = min(_BLOCK_ROWS, 1 + _BLOCK_SCORES // len(graph.labels))
    parts = [slice(start, start + step) for start in range(0, len(scores), step)]

    def blocks() -> Iterator[ScoreBlock]:
        return _blocks((scores[p].astype(np.float32), sparse_sets(chosen[p])) for p in parts)

    return stream_metrics(
        GroundTruth(graph, sparse.csr_array(truth, dtype=bool)), blocks, accretion
    )[0]


def by_namespace(metrics: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """Group the metrics that are named ``NAMESPACE/METRIC``: ``rows`` and ``NAMESPACE_TITLES``."""
    groups: dict[str, dict[str, float]] = {}
    for key, value in metrics.items():
        namespace, _, name = key.rpartition("/")
        if namespace:
            groups.setdefault(namespace, {})[name] = value
    return groups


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
