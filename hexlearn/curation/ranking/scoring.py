"""Give every candidate relation a confidence. This is the costly half of ``infer-relations``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.calibration import PER_TERM, Trial, calibrate, trials_of
from hexlearn.curation.ranking.confidence import CUTOFF
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.history import HistoryPrior, evidence, shipped_prior
from hexlearn.curation.ranking.ranker import Columns
from hexlearn.curation.ranking.recovery import count_recovered
from hexlearn.curation.ranking.result import CalibrationReport, Ranking, ScoredPairs
from hexlearn.curation.signals.exclusions import score_exclusions
from hexlearn.curation.signals.implications import IMPLICATION
from hexlearn.curation.signals.relation_type import relation_types
from hexlearn.curation.suggestions import KIND_NAMES
from hexlearn.errors import Note
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress

# Where the direct parent is in doubt, a sure grandparent serves the one list better than a guess.
# The safe list still moves down to the parent wherever that is nearly as sure.
_HEDGE = 0.05


def score_candidates(
    model: Model,
    context: RankingContext,
    kinds: Sequence[str] = KIND_NAMES,
    per_term: int | None = None,
    progress: Progress = SILENT,
    prior: HistoryPrior | None = None,
) -> Ranking:
    """Fit a ranker for each kind on held-out edges, and score the candidates with it.

    Args:
        per_term: The length of each term's own list, or None for one list over all terms.
        prior: In place of the shipped one.
    """
    trials, count = trials_of(model, context), max(PER_TERM, per_term or 0)
    scored, reports = {}, {}
    notes: tuple[Note, ...] = ()
    if "implication" in kinds:
        scored["implication"], reports["implication"] = score_parents(
            context, trials, progress, count, prior
        )
    if "exclusion" in kinds:
        scored["exclusion"], reports["exclusion"], notes = score_exclusions(
            context, trials, progress, count
        )
    return Ranking(scored, reports, count_recovered(model, context), notes)


def score_parents(
    context: RankingContext,
    trials: Sequence[Trial],
    progress: Progress,
    count: int,
    prior: HistoryPrior | None = None,
) -> tuple[ScoredPairs, CalibrationReport]:
    """Return the scored candidates for missing parents, and their figures on held-out edges.

    History corrects the one list over all terms. A term's own list follows the ranker alone.
    """
    scored, report, shortlist = rank_parents(context, trials, progress, count)
    if shortlist:
        confidences, (rows, columns) = scored.confidences.copy(), shortlist
        confidences[rows] = (prior or shipped_prior()).confidences(columns, scored.pairs[rows, 0])
        scored = replace(scored, confidences=confidences)
    return scored, report


def rank_parents(
    context: RankingContext, trials: Sequence[Trial], progress: Progress, count: int
) -> tuple[ScoredPairs, CalibrationReport, tuple[NDArray, Columns] | None]:
    """As :func:`score_parents`, by the ranker alone, with the evidence that history asks for.

    There is none unless the ranker is in use on the text of an ontology.
    """
    with progress.task("Calibrating implications on hidden edges"):
        calibration = calibrate(IMPLICATION, trials, context, _HEDGE)
    with progress.task("Ranking implications"):
        pairs = IMPLICATION.candidates(context, count)
        relations, features, shortlist = np.full(len(pairs), ""), {}, None
        if context.targets is None:
            relations = relation_types(context, pairs)
            if len(pairs) and calibration.report.method == "reranked":
                features = IMPLICATION.features(context, pairs)
        chances = calibration.confidences(context, pairs, dict(features))
        if "template share" in features:
            shortlist = evidence(context, pairs, chances, features)
    return ScoredPairs(pairs, chances, relations, cutoff=CUTOFF), calibration.report, shortlist
