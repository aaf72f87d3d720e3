"""Give every candidate relation a confidence. This is the costly half of ``infer-relations``."""

from collections.abc import Sequence

import numpy as np

from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.relations.calibration import PER_TERM, calibrate, trials_of
from hexlearn.relations.context import RankingContext
from hexlearn.relations.kinds import KINDS
from hexlearn.relations.ranking import Ranking as Ranking
from hexlearn.relations.ranking import ScoredPairs as ScoredPairs
from hexlearn.relations.recovery import count_recovered
from hexlearn.relations.relation_type import relation_types

# Where the direct parent is in doubt, a sure grandparent serves the one list better than a guess.
# The safe list still moves down to the parent wherever that is nearly as sure.
_HEDGE = 0.05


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
            relations = np.full(len(pairs), "disjoint_from" * (context.targets is None))
            if name == "implication" and context.targets is None:
                relations = relation_types(context, pairs)
            confidences = calibration.confidences(context, pairs)
            scored[name] = ScoredPairs(pairs, confidences, relations, cutoff=0.1)
        reports[name] = calibration.report
    return Ranking(scored, reports, count_recovered(model, context))
