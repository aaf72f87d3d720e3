"""From a model to its scored candidates. This is the costly half of ``infer-relations``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.duplicates import likely_duplicates
from hexlearn.curation.exclusions import score_exclusions, why_none
from hexlearn.curation.ranking.context import RankingContext, context_of
from hexlearn.curation.ranking.hidden_edges import PER_TERM, Trial, fit_on_hidden_edges, trials_of
from hexlearn.curation.ranking.parents import IMPLICATION
from hexlearn.curation.ranking.recovery import count_recovered
from hexlearn.curation.ranking.result import HiddenEdgeReport, Ranking, ScoredPairs
from hexlearn.curation.ranking.row_exclusions import EXCLUSION
from hexlearn.curation.review.safety import inferable
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.relation_type import relation_types
from hexlearn.curation.suggestions import KIND_NAMES
from hexlearn.curation.suspects import score_suspects
from hexlearn.errors import Note
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress

CUTOFF = 0.1


def rank_missing(
    model: Model,
    kinds: Sequence[str] = KIND_NAMES,
    per_term: int | None = None,
    progress: Progress = SILENT,
) -> Ranking:
    """Score the candidates of each kind, and mark those that a reasoner infers.

    Args:
        per_term: The length of each term's own list, or None for one list over all terms.
    """
    context = context_of(model)
    trials, count = trials_of(model, context), max(PER_TERM, per_term or 0)
    scored, reports = {}, {}
    notes: tuple[Note, ...] = ()
    if "implication" in kinds:
        with progress.task("Ranking missing parents"):
            scored["implication"], reports["implication"] = _score_parents(context, trials, count)
    if "exclusion" in kinds:
        with progress.task("Ranking missing exclusions"):
            scored["exclusion"], reports["exclusion"] = _score_exclusions(context, trials, count)
        notes = () if len(scored["exclusion"].pairs) else (why_none(context),)
    with progress.task("Asking the reasoner"):
        for kind, each in scored.items():
            known = inferable(context.facts, kind, each.pairs, each.relations == "part_of")
            scored[kind] = _with_figures(context, kind, each, inferable=known)
    return Ranking(
        scored=scored,
        reports=reports,
        withheld=count_recovered(model, context),
        notes=notes,
        closure=model.closure,
        duplicates=likely_duplicates(context) if "implication" in kinds else [],
    )


def rank_suspects(model: Model, kinds: Sequence[str], progress: Progress = SILENT) -> Ranking:
    """Give each of the graph's own edges a doubt."""
    with progress.task("Weighing the existing edges"):
        context = context_of(model)
        doubts = score_suspects(context, kinds)
        scored = {kind: _with_figures(context, kind, each) for kind, each in doubts.items()}
    return Ranking(scored=scored, closure=model.closure)


def _score_parents(
    context: RankingContext, trials: Sequence[Trial], count: int
) -> tuple[ScoredPairs, HiddenEdgeReport]:
    ranker = fit_on_hidden_edges(IMPLICATION, trials, context)
    pairs = IMPLICATION.candidates(context, count)
    with_rows = context.targets is not None
    relations = np.full(len(pairs), "") if with_rows else relation_types(context, pairs)
    chances = ranker.confidences(context, pairs)
    return ScoredPairs(pairs, chances, relations, cutoff=CUTOFF), ranker.report


def _score_exclusions(
    context: RankingContext, trials: Sequence[Trial], count: int
) -> tuple[ScoredPairs, HiddenEdgeReport]:
    if context.targets is None:
        return score_exclusions(context), HiddenEdgeReport("uncalibrated", 0)
    ranker = fit_on_hidden_edges(EXCLUSION, trials, context)
    pairs = EXCLUSION.candidates(context, count)
    return ScoredPairs(pairs, ranker.confidences(context, pairs), cutoff=CUTOFF), ranker.report


def _with_figures(
    context: RankingContext, kind: str, scored: ScoredPairs, **more: NDArray
) -> ScoredPairs:
    kept = registry.kept(context, scored.pairs, kind == "implication")
    return replace(scored, columns={**scored.columns, **kept, **more})
