"""How well a ranking finds hidden edges again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.pairwise import best_partners, dense_dots, ranks_within
from hexlearn.curation.ranking.result import Recovery, WithheldCounts
from hexlearn.graph.closure import ranges
from hexlearn.graph.edges import Mask, Pairs
from hexlearn.metrics.ranking import average_precisions
from hexlearn.model.trained import Model

MIN_HIDDEN = 20
"""Fewer hidden edges than this show nothing."""

_LONGEST_LIST = 100
SHORTLIST = 10


@dataclass(frozen=True)
class Outcomes:
    """Sorted candidates, which of them are hidden edges, and how many edges were hidden in all."""

    pairs: Pairs
    truth: Mask
    hidden: int


def measure(trials: Sequence[Outcomes], scores: Sequence[NDArray]) -> Recovery:
    """Return the recovery over some trials, given the scores of each one's candidates."""
    weights = np.array([trial.hidden for trial in trials]) / sum(trial.hidden for trial in trials)
    k = min(_LONGEST_LIST, max(trial.hidden for trial in trials))
    ranks = np.concatenate([_ranks(*both) for both in zip(trials, scores, strict=True)])
    precisions = weights @ [_precisions(*both, k) for both in zip(trials, scores, strict=True)]
    within = (float(np.mean(values)) for values in (1 / ranks, ranks <= 1, ranks <= 10))
    return Recovery(next(within), next(within), next(within), k, *map(float, precisions))


def _ranks(trial: Outcomes, scores: NDArray) -> NDArray[np.float64]:
    """Rank each hidden edge against the wrong candidates of its source."""
    wrong, wrong_scores = trial.pairs[~trial.truth, 0], scores[~trial.truth]
    sources, true_scores = trial.pairs[trial.truth, 0], scores[trial.truth]
    starts = np.searchsorted(wrong, sources)
    counts = np.searchsorted(wrong, sources, "right") - starts
    owners = np.repeat(np.arange(len(sources)), counts)
    ahead = (1 + np.sign(wrong_scores[ranges(starts, counts)] - true_scores[owners])) / 2
    ranks = 1 + np.bincount(owners, ahead, minlength=len(sources))
    return np.concatenate([ranks, np.full(trial.hidden - len(ranks), np.inf)])


def _precisions(trial: Outcomes, scores: NDArray, k: int) -> tuple[float, float]:
    found = int(trial.truth.sum())
    if not found:
        return 0.0, 0.0
    k = min(k, len(scores))
    cut = np.partition(scores, -k)[-k]
    above, level = scores > cut, scores == cut
    hits = trial.truth[above].sum() + (k - above.sum()) * trial.truth[level].mean()
    return hits / k, average_precisions(trial.truth[None], scores[None])[0] * found / trial.hidden


def count_recovered(model: Model, context: RankingContext) -> WithheldCounts | None:
    """Return the counts, or None if nothing was withheld."""
    graph = model.constraints.withheld
    implications, exclusions = graph.asserted_implications, graph.asserted_exclusions
    if not len(implications) and not len(exclusions):
        return None
    mined = model.constraints.mined_back()
    mined_apart = model.constraints.kept.excludes(exclusions.pairs)
    unseen = graph.with_edges(implications[~mined], exclusions[~mined_apart])
    edges = unseen.asserted_implications.pairs
    nested, apart = model.count_holding(unseen) if context.geometry.has_balls else (None, None)
    known = context.facts.ancestors
    left, right = context.points, context.planes
    if model.kind != "terms":
        # Instances lie deepest in the commonest labels, so a parent is sought by its direction.
        left, right = context.nearness
        known = known + context.descendants
    wrong = best_partners(left, right, known, SHORTLIST)
    score = partial(dense_dots, left, right)
    last = wrong[ranks_within(wrong[:, 0], score(wrong)) == SHORTLIST - 1]
    bars = np.full(context.size, -np.inf)
    bars[last[:, 0]] = score(last)
    shortlisted = int((score(edges) > bars[edges[:, 0]]).sum())
    return WithheldCounts(
        len(implications),
        nested,
        shortlisted,
        len(exclusions),
        apart,
        int(mined.sum()),
        int(mined_apart.sum()),
    )
