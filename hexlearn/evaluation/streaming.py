"""Every metric of ``evaluate``, exactly, from a few rows of scores at a time."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.metrics import cafa
from hexlearn.metrics.arrays import share
from hexlearn.metrics.constraints import broken_implications
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.metrics.ranking import PooledPrecision, average_precisions, rank_last
from hexlearn.model.calibration import Bin
from hexlearn.model.submission import Submission

_BINS = 10


class ScoreBlock(NamedTuple):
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

    def mask(self, truth: GroundTruth) -> NDArray[np.bool_]:
        """Return which cells of ``scores`` count."""
        rows = np.empty(len(self.scores), np.intp)
        rows[self.line_of] = self.rows
        return truth.mask(rows)

    def predicted(self, truth: GroundTruth) -> sparse.csr_array:
        """Return each row's predicted set, less the cells that do not count."""
        return truth.masked(self.rows, self.chosen[self.line_of])


Observer = Callable[[ScoreBlock], None]


class Reliability:
    """How often a label is true, by its score, in ten bins."""

    def __init__(self, truth: GroundTruth) -> None:
        self._truth = truth
        self._counts, self._scores, self._true = np.zeros((3, _BINS))

    def add(self, block: ScoreBlock) -> None:
        """Count a block's cells."""
        mask, times = block.mask(self._truth), np.bincount(block.line_of)
        scores = block.scores * mask
        lines, labels = np.divmod(np.flatnonzero(scores >= 1 / _BINS), scores.shape[1])
        values, bins = scores[lines, labels], _bins(scores[lines, labels])
        counts = np.bincount(bins, times[lines], _BINS).astype(float)
        sums = np.bincount(bins, values * times[lines], _BINS).astype(float)
        # Nearly all cells are in the first bin, which takes what the others leave.
        counts[0] += np.count_nonzero(mask, axis=1) @ times - counts.sum()
        sums[0] += scores.sum(axis=1, dtype=np.float64) @ times - sums.sum()
        rows, labels = self._truth.counted[block.rows].nonzero()
        self._true += np.bincount(_bins(scores[block.line_of[rows], labels]), minlength=_BINS)
        self._counts += counts
        self._scores += sums

    def bins(self) -> tuple[Bin, ...]:
        """Return the points of the reliability diagram."""
        sums = enumerate(zip(self._counts, self._scores, self._true, strict=True))
        return tuple(
            Bin(at / _BINS, (at + 1) / _BINS, int(count), share(scores, count), share(true, count))
            for at, (count, scores, true) in sums
        )

    def error(self) -> float:
        """Return the expected calibration error, less the first bin, which would drown it."""
        return share(np.abs(self._scores - self._true)[1:].sum(), self._counts[1:].sum())


def _bins(scores: NDArray[np.float32]) -> NDArray[np.intp]:
    return np.minimum((scores * _BINS).astype(np.intp), _BINS - 1)


def stream_metrics(
    truth: GroundTruth,
    blocks: Callable[[], Iterable[ScoreBlock]],
    accretion: NDArray | None = None,
    first: Sequence[Observer] = (),
    second: Sequence[Observer] = (),
) -> tuple[dict[str, float], tuple[Bin, ...]]:
    """Return every metric, and the reliability diagram.

    Accuracy leaves the roots out; violations take the whole graph.

    Args:
        blocks: Yields all rows. It is called twice, since micro AU(PRC) pools their scores.
        accretion: A weight for each label. With it, CAFA's metrics join as ``NAMESPACE/METRIC``.
        first: These are shown every block of the first pass; ``second``, of the other.
    """
    rankings, sets, reliability = (
        _RankingSums(truth, accretion),
        _SetSums(truth),
        Reliability(truth),
    )
    for block in blocks():
        for add in (rankings.add, sets.add, reliability.add, *first):
            add(block)
    pooled = PooledPrecision(np.concatenate(rankings.true_scores))
    for block in blocks():
        for add in second:
            add(block)
        ranked, times = rank_last(block.scores, block.mask(truth)), np.bincount(block.line_of)
        for count in np.unique(times).tolist():
            pooled.add(ranked[times == count], count)
    rows, graph = len(truth.pattern_of), truth.graph
    labelled = np.count_nonzero(np.diff(truth.counted.indptr))
    # A row that is unknown in every namespace is neither right nor wrong.
    judged = np.count_nonzero(truth.patterns.sum(axis=1)[truth.pattern_of])
    sizes = label_counts(truth.counted) + sets.predicted
    metrics = {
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
        "ece": reliability.error(),
        **rankings.by_namespace(),
    }
    return metrics, reliability.bins()


class _RankingSums:
    """The sums behind the metrics of scores."""

    def __init__(self, truth: GroundTruth, accretion: NDArray | None) -> None:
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

    def add(self, block: ScoreBlock) -> None:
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

    def _precision(self, block: ScoreBlock, scores: NDArray, true: sparse.coo_array) -> float:
        mask = block.mask(self._truth)
        return float(np.nansum(average_precisions(true.tocsr(), scores, mask, block.line_of)))


class _SetSums:
    """The sums behind the metrics of predicted sets."""

    def __init__(self, truth: GroundTruth) -> None:
        self._truth = truth
        self.hits, self.predicted = np.zeros((2, len(truth.graph.labels)), np.int64)
        self.closed_hits = self.closed_predicted = self.inexact = self.broken = 0

    def add(self, block: ScoreBlock) -> None:
        truth, graph, chosen = self._truth, self._truth.graph, block.chosen[block.line_of]
        true, predicted = truth.counted[block.rows], block.predicted(truth)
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
