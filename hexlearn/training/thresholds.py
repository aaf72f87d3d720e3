"""Choose on the validation rows the score from which a label is predicted."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.settings import Settings

DEFAULT_THRESHOLD = 0.5
_MIN_TRUE_FOR_THRESHOLD = 30
_LOGITS, _SLOPES = np.linspace(-6, 3, 181), np.linspace(0, 1, 11)
_SMOOTHING = np.hanning(11) / np.hanning(11).sum()


def choose_threshold(
    settings: Settings,
    truth: NDArray[np.bool_],
    scores: NDArray[np.float32],
    counts: NDArray,
    columns: NDArray,
) -> float | NDArray[np.float32]:
    """Return one threshold, or one for each label, as :func:`thresholds_by_frequency` does."""
    if settings.single_path:  # the answer stops at the last label that is more likely than not
        return DEFAULT_THRESHOLD
    if settings.thresholds == "shared":
        return best_threshold(truth, scores)
    return thresholds_by_frequency(truth, scores, counts, columns)


def best_threshold(truth: NDArray[np.bool_], scores: NDArray[np.float32]) -> float:
    """Return the threshold with the best micro F1, or one half if there is too little to tell."""
    true_scores = np.sort(scores[truth])
    candidates = np.unique(true_scores[true_scores > 0])
    if len(true_scores) < _MIN_TRUE_FOR_THRESHOLD or not len(candidates):
        return DEFAULT_THRESHOLD
    ordered = np.sort(scores, axis=None)
    below = np.searchsorted(ordered, candidates)
    hits = len(true_scores) - np.searchsorted(true_scores, candidates)
    best = np.argmax(hits / (len(ordered) - below + len(true_scores)))
    # Halfway to the next score down, since new rows fall on either side of these.
    next_down = max(ordered[below[best] - 1], 0.0) if below[best] else 0.0
    return (float(candidates[best]) + float(next_down)) / 2


def thresholds_by_frequency(
    truth: NDArray[np.bool_], scores: NDArray[np.float32], counts: NDArray, columns: NDArray
) -> float | NDArray[np.float32]:
    """Return a threshold for each label, for the best sum of micro and macro F1.

    A free threshold for each label would fit the noise of its few true rows. These have two
    parameters between them: their logit is a line in the logarithm of the label's count.

    Args:
        counts: The training rows of every label.
        columns: The labels that ``truth`` and ``scores`` hold.
    """
    if truth.sum() < _MIN_TRUE_FOR_THRESHOLD:
        return DEFAULT_THRESHOLD
    logs = np.log(np.maximum(counts, 1))
    logs -= np.average(logs[columns], weights=counts[columns] + 1e-9)
    rows, labels = np.nonzero(scores > 0)
    logits, true = special.logit(scores[rows, labels]), truth[rows, labels]
    positives, merits = truth.sum(axis=0), []
    for slope in _SLOPES:
        # The number of entries of _LOGITS that each score reaches, then counts at each entry.
        reach = np.searchsorted(_LOGITS, logits - slope * logs[columns][labels], "right")
        cells, shape = reach * len(columns) + labels, (len(_LOGITS) + 1, len(columns))
        chosen, hits = (
            np.bincount(some, minlength=np.prod(shape)).reshape(shape)[:0:-1].cumsum(0)[::-1]
            for some in (cells, cells[true])
        )
        micro = 2 * hits.sum(axis=1) / (chosen.sum(axis=1) + positives.sum())
        macro = (2 * hits / np.maximum(chosen + positives, 1))[:, positives > 0].mean(axis=1)
        padded = np.pad(micro + macro, len(_SMOOTHING) // 2, "edge")
        merits.append(np.convolve(padded, _SMOOTHING, "valid"))
    best = np.unravel_index(np.argmax(merits), (len(_SLOPES), len(_LOGITS)))
    return special.expit(_LOGITS[best[1]] + _SLOPES[best[0]] * logs).astype(np.float32)
