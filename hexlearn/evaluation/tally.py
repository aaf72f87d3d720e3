"""Every metric of ``evaluate``, exactly, from a few rows of scores at a time."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.counted import counted_labels, known_namespaces
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics import cafa
from hexlearn.metrics.arrays import share
from hexlearn.metrics.constraints import broken_implications
from hexlearn.metrics.ranking import PooledPrecision, ranked_precisions
from hexlearn.model.submission import Submission

_UNRANKED = np.float32(-1)  # below every score, a false label changes no precision


class Block(NamedTuple):
    """Predictions for some rows. Rows that score alike, and are known alike, may share a line.

    Attributes:
        scores: From 0 to 1, as [lines, labels].
        chosen: The predicted sets, [lines, labels].
        line_of: The line of each of ``rows``.
    """

    rows: NDArray[np.intp]
    scores: NDArray[np.float32]
    chosen: sparse.csr_array
    line_of: NDArray[np.intp]


class Truth:
    """The labels of the rows to measure on, and where their absence means anything.

    Attributes:
        closed: The annotated labels with their ancestors.
        counted: Those of them that are not roots.
        pattern_of: Each row's line of ``patterns``.
        patterns: Boolean [patterns, labels]: the labels that count, and that a row speaks of.
    """

    def __init__(self, graph: HexGraph, annotated: sparse.csr_array) -> None:
        self.graph, self.closed = graph, graph.close(annotated)
        self.unknown, counted = known_namespaces(graph, self.closed), counted_labels(graph)
        self.patterns, self.pattern_of = counted[None], np.zeros(annotated.shape[0], np.intp)
        if self.unknown is not None:
            known, self.pattern_of = np.unique(self.unknown.known, axis=0, return_inverse=True)
            self.patterns = known[:, self.unknown.namespace_of] & counted
        self.counted = self.masked(np.arange(annotated.shape[0]), self.closed)

    def masked(self, rows: NDArray[np.intp], sets: sparse.csr_array) -> sparse.csr_array:
        """Return the sets of these rows, less the roots and the labels that are unknown."""
        patterns = np.repeat(self.pattern_of[rows], np.diff(sets.indptr))
        kept = sparse.csr_array(
            (self.patterns[patterns, sets.indices], sets.indices, sets.indptr),
            sets.shape,
            copy=True,
        )
        kept.eliminate_zeros()
        return kept

    def ranked(self, block: Block, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the block's lines of scores with the labels that do not count put last."""
        pattern_of = np.empty(len(scores), np.intp)
        pattern_of[block.line_of] = self.pattern_of[block.rows]
        return np.where(self.patterns[pattern_of], scores, _UNRANKED)


def tally_metrics(
    truth: Truth, blocks: Callable[[], Iterable[Block]], accretion: NDArray | None = None
) -> dict[str, float]:
    """Return every metric. Accuracy leaves the roots out; violations take the whole graph.

    Args:
        blocks: Yields all rows. It is called twice, since micro AU(PRC) pools their scores.
        accretion: A weight for each label. With it, CAFA's metrics join as ``NAMESPACE/METRIC``.
    """
    rankings, sets = _Rankings(truth, accretion), _Sets(truth)
    for block in blocks():
        rankings.add(block)
        sets.add(block)
    pooled = PooledPrecision(np.concatenate(rankings.true_scores))
    for block in blocks():
        ranked, times = truth.ranked(block, block.scores), np.bincount(block.line_of)
        for count in np.unique(times).tolist():
            pooled.add(ranked[times == count], count)
    rows, graph = len(truth.pattern_of), truth.graph
    labelled = np.count_nonzero(np.diff(truth.counted.indptr))
    # A row that is unknown in every namespace is neither right nor wrong.
    judged = np.count_nonzero(truth.patterns.sum(axis=1)[truth.pattern_of])
    sizes = label_counts(truth.counted) + sets.predicted
    return {
        "map": share(rankings.precision, labelled),
        "map_all_rows": share(rankings.precision, judged),
        "cmap": share(rankings.closed_precision, labelled),
        "micro_auprc": pooled.result(),
        "micro_f1": share(2 * sets.hits.sum(), sizes.sum()),
        "macro_f1": share((2 * sets.hits / np.maximum(sizes, 1)).sum(), np.count_nonzero(sizes)),
        "hierarchical_f1": share(2 * sets.closed_hits, truth.counted.nnz + sets.closed_predicted),
        "exact_match": share(judged - sets.inexact, judged),
        "hcv": share(rankings.broken, rows * max(len(graph.minimal_implications), 1)),
        "ecv": share(sets.broken, rows * max(len(graph.minimal_exclusions), 1)),
        **rankings.by_namespace(),
    }


class _Rankings:
    """The sums behind the metrics of scores."""

    def __init__(self, truth: Truth, accretion: NDArray | None) -> None:
        graph = truth.graph
        self._truth, self._submission = truth, Submission(graph)
        self.precision, self.closed_precision, self.broken = 0.0, 0.0, 0
        self.true_scores = [np.zeros(0, np.float32)]
        self._curves: dict[str, list[cafa.Curves]] = {}
        if accretion is not None:
            named, weights = cafa.namespaces(graph), (np.ones(len(accretion)), accretion)
            self._curves = {
                name or "all": [cafa.Curves(labels, w) for w in (*weights, cafa.below_roots(graph))]
                for name, labels in named.items()
                if name or len(named) == 1
            }

    def add(self, block: Block) -> None:
        true, closed = self._truth.counted[block.rows].tocoo(), block.scores
        self.true_scores.append(block.scores[block.line_of[true.row], true.col])
        precision = self._precision(block, block.scores, true)
        self.precision += precision
        if broken := int(broken_implications(block.scores, self._truth.graph)[block.line_of].sum()):
            self.broken += broken
            closed = self._submission.closed(block.scores)
            precision = self._precision(block, closed, true)
        self.closed_precision += precision
        if self._curves:
            submitted = self._submission.matrix(closed, cafa.THRESHOLDS[0])[block.line_of]
            annotated = self._truth.closed[block.rows]
            for weighings in self._curves.values():
                for curves in weighings:
                    curves.add(annotated, submitted)

    def by_namespace(self) -> dict[str, float]:
        return {
            f"{name}/{metric}": value
            for name, (plain, weighted, rootless) in self._curves.items()
            if plain.rows
            for metric, value in {
                "rows": plain.rows,
                "fmax": plain.fmax(),
                "fmax_without_root": rootless.fmax(),
                "weighted_fmax": weighted.fmax(),
                "smin": weighted.smin(),
            }.items()
        }

    def _precision(self, block: Block, scores: NDArray, true: sparse.coo_array) -> float:
        ordered = self._truth.ranked(block, scores)
        ordered.sort(axis=1)
        values = scores[block.line_of[true.row], true.col]
        return float(np.nansum(ranked_precisions(ordered, block.line_of, true.row, values)))


class _Sets:
    """The sums behind the metrics of predicted sets."""

    def __init__(self, truth: Truth) -> None:
        self._truth = truth
        self.hits, self.predicted = np.zeros((2, len(truth.graph.labels)), np.int64)
        self.closed_hits = self.closed_predicted = self.inexact = self.broken = 0

    def add(self, block: Block) -> None:
        truth, graph, chosen = self._truth, self._truth.graph, block.chosen[block.line_of]
        true, predicted = truth.counted[block.rows], truth.masked(block.rows, chosen)
        closed = truth.masked(block.rows, graph.close(chosen))
        self.hits += label_counts(sparse.csr_array(true.multiply(predicted)))
        self.predicted += label_counts(predicted)
        self.closed_hits += true.multiply(closed).nnz
        self.closed_predicted += closed.nnz
        self.inexact += int(np.count_nonzero(np.diff((true != predicted).indptr)))
        # Of a million exclusions, few join two labels that the block predicts at all.
        pairs, present = graph.minimal_exclusions.pairs, label_counts(chosen) > 0
        pairs = pairs[present[pairs[:, 0]]]
        self.broken += int(pair_counts(chosen, pairs[present[pairs[:, 1]]]).sum())
