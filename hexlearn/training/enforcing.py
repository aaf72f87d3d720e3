"""Stop enforcing the assumed exclusions that cost right answers on the validation rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.errors import Note, tally
from hexlearn.graph.edges import Pairs, pair_keys
from hexlearn.graph.lookup import display_name
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Scores


def harmful_exclusions(model: Classifier, truth: GroundTruth, blocks: Iterable[Scores]) -> Pairs:
    """Return assumed exclusions without which the others do not lower the micro F1.

    No row breaks them. But where the model calls both labels of one, enforcing it keeps the
    higher, and that may be the wrong one.

    Args:
        blocks: The model's scores of the rows of ``truth``, which it was not trained on.
    """
    declared = model.graph.asserted_exclusions[model.graph.asserted_exclusions.declared()]
    enforced = model.constraints.enforced
    assumed = enforced[~np.isin(pair_keys(enforced), pair_keys(declared.pairs))]
    if not len(assumed) or model.consistency.paths is not None:
        return assumed[:0]
    free, kept_rows, kept_scores = without(model, assumed).consistency, [], []
    start = right = calls = 0
    for scores in blocks:
        rows, chosen = start + np.arange(len(scores)), free.choose_sparse(scores, model.threshold)
        true, false = _tallies(chosen, truth, rows)
        clashing = np.flatnonzero(_clashes(chosen, assumed).sum(axis=1))
        kept_rows.append(rows[clashing])
        kept_scores.append(scores[clashing])
        start, right, calls = start + len(rows), right + true.sum(), calls + (true + false).sum()
    rows, scores = np.concatenate(kept_rows), np.concatenate(kept_scores)
    if not len(rows):
        return assumed[:0]
    # To F1, a right call is worth 1 - F1 / 2, and a wrong one costs F1 / 2.
    half = right / max(calls + truth.counted.nnz, 1)

    def worth(chosen: sparse.csr_array) -> NDArray:
        true, false = _tallies(chosen, truth, rows)
        return (1 - half) * true - half * false

    unenforced = free.choose_sparse(scores, model.threshold)
    clashes, dropped = _clashes(unenforced, assumed), np.zeros(len(assumed), bool)
    while True:
        consistency = without(model, assumed[dropped]).consistency
        gains = worth(consistency.choose_sparse(scores, model.threshold)) - worth(unenforced)
        harmful = (gains @ clashes < 0) & ~dropped
        if not harmful.any() and gains.sum() < 0:  # a row's gain was credited to several
            harmful = ((gains < 0) @ clashes > 0) & ~dropped
        if not harmful.any():
            return assumed[dropped]
        dropped |= harmful


def without(model: Classifier, pairs: Pairs) -> Classifier:
    """Return the model that does not enforce these exclusions."""
    enforced = model.constraints.enforced
    enforced = enforced[~np.isin(pair_keys(enforced), pair_keys(pairs))]
    return replace(model, constraints=replace(model.constraints, enforced=enforced))


def harm_notes(model: Classifier, pairs: Pairs) -> list[Note]:
    """Name the exclusions that are no longer enforced."""
    terms = model.graph.terms
    names = [" and ".join(display_name(terms[label]) for label in pair) for pair in pairs]
    message = "Dropped {} assumed exclusion[|s] that would have lowered the validation F1."
    return tally("harmful_exclusions", message, names)


def _clashes(chosen: sparse.csr_array, pairs: Pairs) -> sparse.csr_array:
    """Return [rows, pairs]: whether a set holds both labels."""
    return sparse.csr_array(chosen[:, pairs[:, 0]].multiply(chosen[:, pairs[:, 1]]))


def _tallies(
    chosen: sparse.csr_array, truth: GroundTruth, rows: NDArray
) -> tuple[NDArray, NDArray]:
    """Count each row's right calls and its wrong ones, among those whose truth is known."""
    known = truth.masked(rows, chosen)
    right = known.multiply(truth.counted[rows]).sum(axis=1)
    return right, known.sum(axis=1) - right
