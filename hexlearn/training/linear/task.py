"""From rows and a graph to the examples that the linear solver learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.paths import leaf_paths, path_ends, unknown_below
from hexlearn.constraints.planning import Constraints
from hexlearn.data.views import stack_columns
from hexlearn.encoders.label_rows import LabelRows, label_rows, texts_of
from hexlearn.errors import HexlearnError
from hexlearn.graph.closure import ancestors
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.nn.linear import MOST_EXACT_LABELS
from hexlearn.progress import Progress
from hexlearn.settings import Settings
from hexlearn.training.label_start import start_matrix
from hexlearn.training.linear.examples import COLUMNS, NGRAMS, VECTORS, Examples
from hexlearn.training.linear.solver import Rows
from hexlearn.training.training_set import TrainingSet

MOST_COORDINATES = 25_000_000
"""Every label of the graph is stored with two coordinates for each label that is learned."""


def worded_labels(graph: HexGraph, annotated: sparse.csr_array, settings: Settings) -> NDArray:
    """Return the labels whose text is learned: those with rows, and the rest if there is room."""
    has_text = np.array([bool(texts_of(term)) for term in graph.terms]) & (
        settings.start != "random"
    )
    if not annotated.shape[0]:
        if np.count_nonzero(has_text) < 2:
            raise HexlearnError(
                "With no rows, labels are learned from their text, and fewer than two have any. "
                "Give the labels names or definitions in the file that build-hex reads, and leave "
                'out start = "random"; or give rows with --data.'
            )
        return np.flatnonzero(has_text)
    closed = graph.close(annotated)
    has_rows = label_counts(closed) > 0
    unseen = has_text & ~has_rows
    if settings.single_path:  # no answer is finer than any row's
        ends = np.isin(np.arange(len(unseen)), path_ends(leaf_paths(closed), graph))
        unseen &= ~(graph.ancestors @ ends)
    learned = np.count_nonzero((has_rows | unseen) @ graph.ancestors)
    room = learned <= MOST_EXACT_LABELS and learned * len(unseen) <= MOST_COORDINATES
    # With edges withheld, a label could not be placed below the parents that it lacks.
    places = room and settings.zero_shot and settings.sample_ratio == 1
    return np.flatnonzero(has_text & has_rows | unseen & places)


@dataclass(frozen=True)
class Task:
    """The user's rows and then the label rows, over the labels that are learned.

    Attributes:
        rows: Both kinds, as the encoder reads them and over all labels.
        labels: The place in the graph of each label of ``examples``.
        start: [labels, labels]: how much of each other label's text a label starts from.
        paths: With one path a row, the [paths, labels] that there are.
        ends: Their most specific labels.
        centre: What was taken from the pretrained vectors, before they were divided by ``scale``.
    """

    rows: TrainingSet
    examples: Examples
    labels: NDArray[np.intp]
    start: sparse.csr_array
    paths: sparse.csr_array | None
    ends: NDArray[np.intp] | None
    centre: NDArray[np.float32]
    scale: float

    @classmethod
    def of(
        cls, given: TrainingSet, worded: NDArray[np.intp], device: torch.device, progress: Progress
    ) -> Self:
        """Add the text of the ``worded`` labels to the rows."""
        graph, inputs, settings = given.constraints.kept, given.inputs, given.settings
        texts, count = label_rows(graph.terms, worded), given.targets.shape[0]
        paths = None
        if settings.single_path:
            unseen = worded[label_counts(given.targets)[worded] == 0]
            paths = leaf_paths(_below(given.targets, graph.ancestors[unseen]))
        true, open_ = _label_truth(texts, given.constraints, paths)
        truth, supervision = _below(given.targets, true), given.supervision
        nothing = sparse.csr_array(given.targets.shape, dtype=bool)
        unknown = nothing if supervision.unknown is None else supervision.unknown
        if paths is not None:
            unknown = unknown + unknown_below(paths, given.targets)
        negatives = nothing if supervision.negatives is None else supervision.negatives
        labels = np.flatnonzero(label_counts(truth))

        assert inputs.vectoriser is not None
        matrix = sparse.csr_array(given.matrix)
        if texts.texts:
            read = inputs.vectoriser.transform(
                inputs.vectoriser.extract(texts.texts, device, progress)[0]
            )
            others = sparse.csr_array((len(texts.texts), inputs.columns.width), dtype=np.float32)
            matrix = _below(matrix, stack_columns([read, others]))
        views, centre, scale = _views(
            matrix, inputs.vectoriser.embedding_width, inputs.vectoriser.width
        )

        spaces, ends = supervision.namespaces, None
        if spaces is not None:
            known = np.pad(spaces.known, ((0, len(texts.texts)), (0, 0)), constant_values=True)
            spaces = replace(spaces, namespace_of=spaces.namespace_of[labels], known=known)
        weights, own_ends = np.ones(truth.shape[0], np.float32), np.full(truth.shape[0], -1)
        if supervision.weights is not None:
            weights[:count] = supervision.weights / supervision.weights.mean()
        if paths is not None:
            ends = np.searchsorted(labels, path_ends(paths, graph))
            whole, path = truth[:, labels[ends]].nonzero()
            own_ends[whole], paths = ends[path], paths[:, labels]
        examples = Examples(
            views=views,
            truth=truth[:, labels],
            unknown=_below(unknown, open_)[:, labels],
            negatives=_below(negatives, sparse.csr_array(true.shape, dtype=bool))[:, labels],
            namespaces=spaces,
            weights=weights,
            describes=np.append(np.full(count, -1), np.searchsorted(labels, texts.labels)),
            ends=own_ends,
        )
        start = sparse.eye_array(len(labels), dtype=np.float32, format="csr")
        if settings.start == "gnn" and settings.use_implications:
            start = start_matrix(graph)[labels][:, labels]
        rows = replace(given, matrix=matrix, targets=truth)
        return cls(rows, examples, labels, start, paths, ends, centre, scale)


def _below(first: Rows, second: Rows) -> sparse.csr_array:
    return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")


def _label_truth(
    texts: LabelRows, constraints: Constraints, paths: sparse.csr_array | None
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return what is true of each label row, and what is unknown: the labels below its own."""
    if paths is None:
        pairs = np.concatenate([constraints.kept.asserted_implications.pairs, constraints.mined])
        above = ancestors(pairs, len(constraints.kept.labels))
        return above[texts.labels], sparse.csr_array(above.T)[texts.labels]
    # Whatever lies on every path through the label is true.
    counts = paths.astype(np.int32)
    met = sparse.csr_array(counts.T)[texts.labels] @ counts
    always = met.data == np.repeat(label_counts(paths)[texts.labels], np.diff(met.indptr))
    true = sparse.csr_array((always, met.indices, met.indptr), met.shape, copy=True)
    true.eliminate_zeros()
    return true, met.astype(bool)


def _views(
    matrix: sparse.csr_array, vectors: int, texts: int
) -> tuple[dict[str, Rows], NDArray[np.float32], float]:
    """Part the columns. Pretrained vectors can crowd in a narrow cone, so they are spread out."""
    views: dict[str, Rows] = {}
    centre, scale = np.zeros(0, np.float32), 1.0
    if vectors:
        dense = matrix[:, :vectors].toarray()
        centre = dense.mean(axis=0)
        scale = max(float(dense.var(axis=0).sum() ** 0.5), 1e-6)
        views[VECTORS] = (dense - centre) / scale
    views[NGRAMS] = matrix[:, vectors:texts] if texts - vectors < matrix.shape[1] else matrix
    if texts < matrix.shape[1]:
        views[COLUMNS] = matrix[:, texts:]
    return views, centre, scale
