"""From a model to its scored candidates. This is the costly half of ``infer-relations``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.constraints.holdout import hold_out_folds
from hexlearn.curation.duplicates import likely_duplicates
from hexlearn.curation.exclusions import score_exclusions, why_none
from hexlearn.curation.ranking.candidates import PER_TERM
from hexlearn.curation.ranking.context import RankingContext, context_of
from hexlearn.curation.ranking.hidden_edges import fit_on_hidden_edges, trials_of
from hexlearn.curation.ranking.parents import Candidates, Rankers, score_parents
from hexlearn.curation.ranking.perceptron import shipped
from hexlearn.curation.ranking.recovery import count_recovered
from hexlearn.curation.ranking.result import CUTOFF, Ranking, ScoredPairs
from hexlearn.curation.ranking.row_exclusions import EXCLUSION
from hexlearn.curation.ranking.row_parents import IMPLICATION
from hexlearn.curation.ranking.trial import find_again
from hexlearn.curation.ranking.wording import Wording
from hexlearn.curation.review.safety import inferable, reasoner_of
from hexlearn.curation.signals import registry
from hexlearn.curation.suggestions import KIND_NAMES
from hexlearn.curation.suspects import score_suspects
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress

_SPELLED_OUT = 3_000
_UNCALIBRATED_CUTOFF = 0.1
_FEW, _TURNS = 300, 5  # a tenth of the edges of so few terms would show nothing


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
    context, count = context_of(model), max(PER_TERM, per_term or 0)
    if context.targets is None:
        return rank_ontology(context, shipped("parents"), kinds, count, progress)
    trials, scored, reports = trials_of(model, context), {}, {}
    for kind in (each for each in (IMPLICATION, EXCLUSION) if each.name in kinds):
        with progress.task(f"Ranking missing {kind.name}s"):
            ranker, pairs = (
                fit_on_hidden_edges(kind, trials, context),
                kind.candidates(context, count),
            )
            # A confidence that nothing has checked is only an order, and sets the list no end.
            cutoff = CUTOFF if ranker.ranker else _UNCALIBRATED_CUTOFF
            scored[kind.name] = ScoredPairs(
                pairs, ranker.confidences(context, pairs), cutoff=cutoff
            )
            reports[kind.name] = ranker.report
    withheld = count_recovered(model, context)
    ranking = Ranking(scored=scored, reports=reports, withheld=withheld, closure=model.closure)
    return _completed(context, ranking, progress)


def rank_ontology(
    context: RankingContext,
    rankers: Rankers,
    kinds: Sequence[str] = KIND_NAMES,
    count: int = PER_TERM,
    progress: Progress = SILENT,
) -> Ranking:
    """Score the candidates of an ontology alone, by fits that were made beforehand."""
    scored, wording = {}, Wording(context)
    if "implication" in kinds:
        with progress.task("Ranking missing parents"):
            found = scored["implication"] = score_parents(Candidates.of(context, count), rankers)
            # The tables that these sentences need are at hand now, and slow to make again.
            wording.of_parents(found[np.argsort(-found.confidences)[:_SPELLED_OUT]])
    if "exclusion" in kinds:
        with progress.task("Ranking missing exclusions"):
            scored["exclusion"] = score_exclusions(context)
    return _completed(context, Ranking(scored=scored, reasons=wording.known), progress)


def measure_recovery(model: Model, progress: Progress = SILENT) -> Ranking:
    """Return only the figures on hidden edges, for a model of an ontology alone."""
    with progress.task("Looking for hidden edges"):
        context, plan = context_of(model), model.constraints
        withheld = bool(len(plan.withheld.asserted_implications))
        pool, turns = plan.withheld if withheld else plan.kept, _TURNS if context.size < _FEW else 1
        folds = hold_out_folds(pool, context.facts, model.settings.seed, turns)
        report = find_again(context, [each.implications for each in folds], withheld)
        return Ranking(reports={"implication": report}, withheld=count_recovered(model, context))


def rank_suspects(model: Model, kinds: Sequence[str], progress: Progress = SILENT) -> Ranking:
    """Give each of the graph's own edges a doubt."""
    with progress.task("Weighing the existing edges"):
        context = context_of(model)
        doubts = score_suspects(context, kinds)
        scored = {kind: _with_figures(context, kind, each) for kind, each in doubts.items()}
    return Ranking(scored=scored, closure=model.closure)


def _completed(context: RankingContext, ranking: Ranking, progress: Progress) -> Ranking:
    """Add what a list needs besides the scores."""
    scored = {}
    with progress.task("Asking the reasoner"):
        reasoner = reasoner_of(context.facts)
        for kind, each in ranking.scored.items():
            parts = each.relations == "part_of"
            known = inferable(context.facts, kind, each.pairs, parts, reasoner)
            scored[kind] = _with_figures(context, kind, each, inferable=known)
    lacks_exclusions = "exclusion" in scored and not len(scored["exclusion"].pairs)
    return replace(
        ranking,
        scored=scored,
        notes=(why_none(context),) if lacks_exclusions else (),
        duplicates=likely_duplicates(context.facts) if "implication" in scored else [],
    )


def _with_figures(
    context: RankingContext, kind: str, scored: ScoredPairs, **more: NDArray
) -> ScoredPairs:
    kept = registry.kept(context, scored.pairs, kind == "implication")
    return replace(scored, columns={**scored.columns, **kept, **more})
