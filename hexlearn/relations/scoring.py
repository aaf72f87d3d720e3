"""Give every candidate relation a confidence. This is the costly half of ``infer-relations``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.edges import Mask, Pairs
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.relations.calibration import PER_TERM, CalibrationReport, calibrate, trials_of
from hexlearn.relations.context import RankingContext
from hexlearn.relations.kinds import KINDS
from hexlearn.relations.recovery import WithheldCounts, count_recovered

# Where the direct parent is in doubt, a sure grandparent serves the one list better than a guess.
# The safe list still moves down to the parent wherever that is nearly as sure.
_HEDGE = 0.05


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs of label positions, each with a confidence."""

    pairs: Pairs
    confidences: NDArray[np.floating]

    def __getitem__(self, rows: Mask) -> "ScoredPairs":
        return ScoredPairs(self.pairs[rows], self.confidences[rows])


@dataclass(frozen=True)
class Ranking:
    """The scored candidates of each kind, and how the scores did on held-out edges."""

    scored: Mapping[str, ScoredPairs]
    reports: Mapping[str, CalibrationReport]
    withheld: WithheldCounts | None = None


def score_candidates(
    model: Model,
    context: RankingContext,
    kinds: Sequence[str] = tuple(KINDS),
    per_term: int | None = None,
    progress: Progress = SILENT,
) -> Ranking:
    """Fit a ranker for each kind on held-out edges, and score the candidates with it.

    Args:
        per_term: The length of each term's own list, or None for one list over all terms.
    """
    trials = trials_of(model, context)
    scored, reports = {}, {}
    for name in kinds:
        hedge = _HEDGE * (not per_term and name == "implication")
        with progress.task(f"Calibrating {name}s on hidden edges"):
            calibration = calibrate(KINDS[name], trials, context, hedge)
        with progress.task(f"Ranking {name}s"):
            pairs = KINDS[name].candidates(context, max(PER_TERM, per_term or 0))
            scored[name] = ScoredPairs(pairs, calibration.confidences(context, pairs))
        reports[name] = calibration.report
    return Ranking(scored, reports, count_recovered(model, context))
