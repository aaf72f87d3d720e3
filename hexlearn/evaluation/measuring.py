"""Measure a model on labelled rows, beside a predictor that knows only label frequencies."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.paths import leaves_among
from hexlearn.data.accretion import read_accretion
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.loading import load_labelled
from hexlearn.data.views import Matrix
from hexlearn.errors import HexlearnError, Note, file_error, plural, tally
from hexlearn.evaluation.disagreements import DisagreementFinder, NamedRows
from hexlearn.evaluation.one_path import PathAccuracy
from hexlearn.evaluation.per_label import LabelCounter
from hexlearn.evaluation.precision import PrecisionCheck
from hexlearn.evaluation.result import Evaluation
from hexlearn.evaluation.streaming import Observer, ScoreBlock, stream_metrics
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
from hexlearn.model.calibration import Bin
from hexlearn.model.classifier import Classifier
from hexlearn.model.top_k import without_rows
from hexlearn.model.trained import Model
from hexlearn.nn.devices import choose_device
from hexlearn.progress import SILENT, Advance, Progress

_NOTHING_TO_MEASURE = "no row has a label below the roots, so there is nothing to measure."
_OVERLAP_UNKNOWN = Note(
    "overlap_unknown",
    1,
    "This model is from an earlier hexlearn, and cannot tell which of these rows it was trained "
    "on. Train it again to have them counted.",
)
_BLOCK_ROWS, _BLOCK_SCORES = 1_024, 4_000_000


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
    graph = model.graph
    choose_device(device)  # a wrong name is refused before the files are read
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
    measured = evaluate_rows(
        model, data, raw=raw, accretion=accretion, device=device, hits=hits, progress=progress
    )
    return replace(measured, notes=(*measured.notes, *ia_notes))


def evaluate_rows(
    model: Classifier,
    data: LabelledInstances,
    *,
    raw: bool = False,
    accretion: NDArray | None = None,
    device: str = "auto",
    hits: StrPath | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure the model on labelled rows, and find those that it disagrees with."""
    rows = model.rows(data.ids, data.features, choose_device(device), progress, hits)
    notes = [*data.notes, *rows.notes]
    if (trained_on := model.trained_on(data.features)) is None:
        trained_on = np.zeros(len(data.ids), bool)
        notes += [_OVERLAP_UNKNOWN] * bool(model.observed.shape[0])
    measured = measure_model(
        model.on(choose_device(device, len(data.ids) * len(model.graph.labels))),
        rows.matrix,
        data.labels.true,
        raw=raw,
        accretion=accretion,
        found=rows.found,
        unknown=data.labels.unknown,
        unusual=np.isin(np.arange(len(data.ids)), [*rows.unusual]),
        named=NamedRows(data.ids, trained_on, model.inputs.columns.documents(data.features)),
        progress=progress,
    )
    return replace(measured, notes=(*notes, *measured.notes))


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
    unusual: NDArray[np.bool_] | None = None,
    named: NamedRows | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Measure a model of instances on encoded rows, whose labels need not be closed.

    Args:
        accretion: Each label's weight, or NaN for none. By default a graph with namespaces takes
            it from the rows that the model was given, and another has no CAFA metrics.
        unusual: The rows that get no predicted label, as in ``predict``.
        named: With it, the result lists the rows that the model disagrees with.
    """
    truth = model.ground_truth(annotated, unknown)
    observed, targets = model.observed, model.targets
    if rowless := not observed.shape[0]:
        observed = targets = truth.closed
    accretion, notes = _accretion(truth, accretion, observed)
    if rowless:
        message = "This model saw no rows, so the labels' frequencies are taken from these rows."
        notes.append(Note("frequencies_from_truth", 1, message))
    check = None if raw or model.calibration is None else PrecisionCheck(model, truth)
    labels = model.hierarchy, model.answers, model.leaves, model.roots
    method = _Method(*labels, model.settings.single_path, targets, unusual)
    with progress.task("Measuring", 2 * annotated.shape[0]) as advance:
        measured = _measure(
            truth,
            lambda: _blocks(model.score_blocks(matrix, raw, found), advance, unusual),
            method,
            accretion,
            named,
            [] if check is None else [lambda block: check.add(block.rows, block.scores)],
        )
    precisions = () if check is None else check.result()
    return replace(measured, notes=(*measured.notes, *notes), precisions=precisions)


def measure_scores(
    graph: HexGraph,
    ids: Sequence[str],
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
    truth = GroundTruth(graph, annotated)
    if not truth.counted.nnz:
        raise HexlearnError(f"Of the labelled rows, {_NOTHING_TO_MEASURE}")
    weights, notes = _accretion(truth, accretion, truth.closed)
    if accretion is None and weights is not None:
        message = "The information accretion is that of these rows. To compare tools, give --ia."
        notes.append(Note("ia_from_truth", 1, message))
    answers = label_counts(truth.closed) + label_counts(scores > 0) > 0
    counted = counted_labels(graph)
    leaves = leaves_among(answers & counted, graph)
    method = _Method(graph, answers, leaves, ~counted, False, truth.closed)
    named = NamedRows(ids, np.zeros(len(ids), bool), [""] * len(ids))
    with progress.task("Measuring"):
        measured = _measure(truth, partial(_sliced, scores, chosen), method, weights, named)
    if measured.model["hcv"] > 0:
        message = (
            "Some labels outscore their parents. CmAP, hierarchical F1, Fmax and Smin first add "
            "each label's ancestors; the other metrics take the predictions as they are."
        )
        notes.append(Note("inconsistent_scores", 1, message))
    return replace(measured, notes=(*measured.notes, *notes))


class _Method(NamedTuple):
    """What is known of whatever made the scores.

    Attributes:
        answers: The labels that it can predict.
        leaves: The most specific of those.
        single_path: Whether it gives each row one path.
        targets: The labelled rows that give the baseline its frequencies.
        refused: The rows to which it gives no label.
    """

    hierarchy: HexGraph
    answers: NDArray[np.bool_]
    leaves: NDArray[np.intp]
    roots: NDArray[np.bool_]
    single_path: bool
    targets: sparse.csr_array
    refused: NDArray[np.bool_] | None = None


def _measure(
    truth: GroundTruth,
    blocks: Callable[[], Iterable[ScoreBlock]],
    method: _Method,
    accretion: NDArray | None,
    named: NamedRows | None,
    also: Sequence[Observer] = (),
) -> Evaluation:
    graph, notes = truth.graph, _left_out(truth)
    labels = LabelCounter(truth, method.hierarchy)
    finder = DisagreementFinder(truth, method.hierarchy, method.answers)
    observers = [*also, labels.add, *[finder.add] * (named is not None)]

    def metrics(
        blocks: Callable[[], Iterable[ScoreBlock]],
        first: Sequence[Observer] = (),
        second: Sequence[Observer] = (),
        refused: NDArray[np.bool_] | None = None,
    ) -> tuple[dict[str, float], tuple[Bin, ...], int]:
        paths = PathAccuracy(truth, method.hierarchy, method.leaves, method.roots, refused)
        if paths.several and not method.single_path:
            return (*stream_metrics(truth, blocks, accretion, first, second), 0)
        found, reliability = stream_metrics(truth, blocks, accretion, [*first, paths.add], second)
        return found | paths.result(), reliability, paths.several

    own, reliability, several = metrics(blocks, observers, [labels.add_again], method.refused)
    baseline, _, _ = metrics(partial(_constant_blocks, truth, *_frequencies(graph, method.targets)))
    if several:
        message = "Top-k and per-level accuracy skip {} row[|s] with more than one path."
        notes.append(Note("several_paths", several, plural(several, message)))
    return Evaluation(
        graph,
        truth.closed.shape[0],
        own,
        baseline,
        labels.result(),
        errors=() if named is None else finder.result(named),
        trained_on=0 if named is None else int(named.trained_on.sum()),
        notes=tuple(notes),
        reliability=reliability,
    )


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


def _accretion(
    truth: GroundTruth, given: NDArray | None, rows: sparse.csr_array
) -> tuple[NDArray | None, list[Note]]:
    """Return the given weights or, for a graph with namespaces, those that ``rows`` imply."""
    graph = truth.graph
    if given is None:
        named = any(term.namespace for term in graph.terms)
        return information_accretion(rows, graph) if named else None, []
    unweighted = np.flatnonzero(np.isnan(given) & (label_counts(truth.counted) > 0))
    message = "{} true label[|s] [has|have] no value in --ia, and weigh[s|] 0."
    return np.nan_to_num(given), tally(
        "ia_missing", message, [graph.labels[at] for at in unweighted]
    )


def _sliced(scores: NDArray | sparse.csr_array, chosen: sparse.csr_array) -> Iterator[ScoreBlock]:
    step = min(_BLOCK_ROWS, 1 + _BLOCK_SCORES // scores.shape[1])
    parts = (slice(start, start + step) for start in range(0, scores.shape[0], step))
    return _blocks((as_scores(scores[part]).astype(np.float32), chosen[part]) for part in parts)


def _blocks(
    predictions: Iterable[tuple[NDArray, sparse.csr_array]],
    advance: Advance | None = None,
    unusual: NDArray[np.bool_] | None = None,
) -> Iterator[ScoreBlock]:
    start = 0
    for scores, chosen in predictions:
        lines = np.arange(len(scores))
        chosen = chosen if unusual is None else without_rows(chosen, unusual[start + lines])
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
        message = plural(skipped, "mAP skips {} row[|s] with no label below the roots.")
        notes.append(Note("rows_without_labels", skipped, message))
    if truth.namespaces is not None and not truth.namespaces.known.all():
        names, silent = truth.namespaces.names, ~truth.namespaces.known[:, :-1]
        count = int(silent.any(axis=1).sum())
        each = [f"{n:,} in {name}" for name, n in zip(names, silent.sum(axis=0), strict=True) if n]
        message = plural(count, "{} row[|s] [has|have] no annotation in some namespace, and ")
        message += plural(count, "[is|are] not measured there: ") + f"{', '.join(each)}."
        notes.append(Note("unknown_namespaces", count, message))
    return notes
