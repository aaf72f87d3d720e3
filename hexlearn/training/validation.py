"""What validation rows decide: the score that stops training, and the threshold."""

import re

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.hexgraph import HexGraph

DEFAULT_THRESHOLD = 0.5
_ALWAYS_TRUE = re.compile(r"root|GO[:_]?(0003674|0005575|0008150)")
_MIN_TRUE_FOR_THRESHOLD = 30


def counted_labels(graph: HexGraph) -> NDArray[np.bool_]:
    """Return which labels the metrics count: all but ARFF's ``root`` and GO's aspect roots."""
    has_children = np.bincount(graph.asserted_implications.pairs[:, 1], minlength=len(graph.labels))
    roots = np.array([bool(_ALWAYS_TRUE.fullmatch(label)) for label in graph.labels], bool)
    roots &= has_children > 0
    if "root" in graph.index:  # a word of the user's own, if it has a parent
        place = graph.index["root"]
        roots[place] &= place not in graph.asserted_implications.pairs[:, 0]
    return ~roots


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
    next_down = ordered[below[best] - 1] if below[best] else 0.0
    return (float(candidates[best]) + float(next_down)) / 2
