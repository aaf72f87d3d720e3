"""For a model of rows: fit a ranker on hidden edges, and measure how well it finds them again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.constraints.holdout import HeldOutEdges, hold_out_folds
from hexlearn.constraints.planning import most_specific
from hexlearn.curation.ranking import recovery
from hexlearn.curation.ranking.candidates import PER_TERM
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.pairwise import Values, among, ranks_within
from hexlearn.curation.ranking.ranker import FoldedRanker, Ranker, as_matrix
from hexlearn.curation.ranking.recovery import MIN_HIDDEN, Outcomes
from hexlearn.curation.ranking.result import Columns, HiddenEdgeReport, Recovery
from hexlearn.graph.edges import Mask, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.trained import Model

UNCALIBRATED_CEILING = 0.5
"""A score that nothing has checked should not outrank a measured one."""

_FOLDS = 3
_MOST_TURNS = 5
_MOST_EXAMPLES = 80_000


@dataclass(frozen=True)
class RelationKind:
    """The functions that serve implications, or exclusions.

    An exclusion's pair has its lower position first.

    Attributes:
        plain_score: A score from 0 to 1 that needs no calibration.
        baseline: The name and the scores of the simple method to beat.
    """

    name: str
    candidates: Callable[[RankingContext, int], Pairs]
    features: Callable[[RankingContext, Pairs], Columns]
    plain_score: Callable[[RankingContext, Pairs], Values]
    baseline: Callable[[RankingContext, Pairs], tuple[str, Values]]
    entailed: Callable[[HexGraph, Pairs], Mask]
    hidden: Callable[[HeldOutEdges], Pairs]


@dataclass(frozen=True)
class Trial:
    """A context from which some true edges are missing."""

    context: RankingContext
    hidden: HeldOutEdges


@dataclass(frozen=True)
class HiddenEdgeRanker:
    """Gives confidences for one kind of relation."""

    kind: RelationKind
    report: HiddenEdgeReport
    ranker: FoldedRanker | None = None

    def confidences(self, context: RankingContext, pairs: Pairs) -> NDArray[np.floating]:
        """Return a confidence for each of all the context's candidates."""
        if self.ranker is None or not len(pairs):
            return UNCALIBRATED_CEILING * self.kind.plain_score(context, pairs)
        if self.report.method == "geometry":
            return self.ranker.chances(
                _as_column(self.kind.plain_score(context, pairs)), pairs[:, 0]
            )
        matrix = as_matrix(self.kind.features(context, pairs))
        return self.ranker.chances(matrix, pairs[:, 0])


def trials_of(model: Model, context: RankingContext) -> list[Trial]:
    """Return the trials to fit on: parts of the withheld edges or, with none, of the others."""
    withheld, facts = model.constraints.withheld, context.facts
    pool = withheld if len(withheld.asserted_implications) else model.constraints.kept
    folds = hold_out_folds(pool, facts, model.settings.seed, _MOST_TURNS)
    return [hide(context, hidden, model.closure) for hidden in folds]


def hide(context: RankingContext, hidden: HeldOutEdges, closure: str | None) -> Trial:
    """Take edges out of a context and, under the sampled closure, out of its rows' labels too."""
    facts, targets = hidden.remove_from(context.facts), context.targets
    if closure == "sampled" and targets is not None:
        targets = facts.close(most_specific(context.facts, targets))
    return Trial(replace(context, facts=facts, targets=targets), hidden)


def fit_on_hidden_edges(
    kind: RelationKind, trials: Sequence[Trial], whole: RankingContext
) -> HiddenEdgeRanker:
    """Fit on the trials' hidden edges. Keep the reranker only if it beats the plain geometry.

    A pair that is true only because it follows from a hidden edge is neither answer nor mistake.
    """
    trials = [trial for trial in trials if len(kind.hidden(trial.hidden))]
    hidden = sum(len(kind.hidden(trial.hidden)) for trial in trials)
    if hidden < MIN_HIDDEN:
        return HiddenEdgeRanker(kind, HiddenEdgeReport("uncalibrated", hidden))

    cases = [_Cases.of(kind, trial, whole) for trial in trials]
    outcomes = [each.outcomes() for each in cases]

    def measure(scores: Sequence[NDArray]) -> Recovery:
        return recovery.measure(outcomes, [s[c.fair] for s, c in zip(scores, cases, strict=True)])

    plain = [each.plain for each in cases]
    names, simple = zip(*(kind.baseline(each.context, each.pairs) for each in cases), strict=True)
    geometry = measure(plain)
    report = HiddenEdgeReport(
        "uncalibrated", hidden, geometry, geometry, measure(simple), names[0], "rows and geometry"
    )

    examples = _Examples(cases)
    if not examples.can_fit():
        return HiddenEdgeRanker(kind, report)
    matrices = [
        as_matrix(kind.features(each.context, each.pairs)) for each in cases if len(each.pairs)
    ]
    matrix = np.concatenate(matrices) if len(matrices) > 1 else matrices[0]
    ranker, ends = examples.fit(matrix), np.cumsum([len(each.pairs) for each in cases])[:-1]
    reranked = measure(np.split(ranker.chances(matrix, examples.sources), ends))
    if _quality(reranked) > _quality(geometry):
        return HiddenEdgeRanker(kind, replace(report, method="reranked", ranking=reranked), ranker)
    ranker = examples.fit(_as_column(np.concatenate(plain)))
    if any(
        np.diff(each.chances(_as_column(np.array([0.25, 0.75])))) <= 0 for each in ranker.rankers
    ):
        return HiddenEdgeRanker(kind, report)  # a fit that turns the geometry round is noise
    return HiddenEdgeRanker(kind, replace(report, method="geometry"), ranker)


@dataclass(frozen=True)
class _Cases:
    """A trial's candidates: which are hidden edges, and which are those or wrong."""

    context: RankingContext
    pairs: Pairs
    plain: NDArray
    found: Mask
    fair: Mask
    hidden: int

    @classmethod
    def of(cls, kind: RelationKind, trial: Trial, whole: RankingContext) -> "_Cases":
        """Find and mark the candidates."""
        pairs, edges = kind.candidates(trial.context, PER_TERM), kind.hidden(trial.hidden)
        found = among(pairs, edges)
        fair = found | ~kind.entailed(whole.facts, pairs)
        return cls(
            trial.context, pairs, kind.plain_score(trial.context, pairs), found, fair, len(edges)
        )

    def outcomes(self) -> Outcomes:
        """Return the candidates that count in the measured recovery."""
        return Outcomes(self.pairs[self.fair], self.found[self.fair], self.hidden)


class _Examples:
    """The trials' candidates as training data, in folds that share no source term."""

    def __init__(self, cases: Sequence[_Cases]) -> None:
        self._found, fair, self.sources, ranks = (
            np.concatenate(parts)
            for parts in zip(
                *(
                    (c.found, c.fair, c.pairs[:, 0], ranks_within(c.pairs[:, 0], c.plain))
                    for c in cases
                ),
                strict=True,
            )
        )
        random = np.random.default_rng(0)
        self._folds = random.permutation(cases[0].context.size) % _FOLDS
        # Most candidates are plainly wrong. A weighted sample of those teaches as much.
        share = 1 / (1 + ranks)
        chance = np.minimum(1, share * _MOST_EXAMPLES / max(share.sum(), 1))
        chance[self._found] = 1
        self._weights = fair / chance
        used = (random.random(len(chance)) < chance) & (self._weights > 0)
        self._parts = [used & (self._folds[self.sources] != fold) for fold in range(_FOLDS)]

    def can_fit(self) -> bool:
        """Return whether every fold leaves right and wrong examples to learn from."""
        counts = [(self._found[rows].sum(), (~self._found[rows]).sum()) for rows in self._parts]
        return bool(np.min(counts) >= MIN_HIDDEN // _FOLDS)

    def fit(self, matrix: NDArray) -> FoldedRanker:
        """Fit a ranker for each fold, on the others."""
        rankers = [
            Ranker(matrix[rows], self._found[rows], self._weights[rows]) for rows in self._parts
        ]
        return FoldedRanker(self._folds, rankers)


def _quality(measured: Recovery) -> float:
    """Both lists count: each term's own, and the one over all terms."""
    return measured.mrr + measured.average_precision


def _as_column(scores: NDArray) -> NDArray[np.float64]:
    return special.logit(scores.clip(1e-30, 1 - 1e-15))[:, None]
