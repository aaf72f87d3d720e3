"""Ask the model everything that a list will need, so that the list itself can do without it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.curation.duplicates import likely_duplicates
from hexlearn.curation.ranking.context import RankingContext, context_of
from hexlearn.curation.ranking.history import HistoryPrior
from hexlearn.curation.ranking.result import Ranking, ScoredPairs
from hexlearn.curation.ranking.scoring import score_candidates
from hexlearn.curation.ranking.store import ScoredCandidates
from hexlearn.curation.review.safety import inferable
from hexlearn.curation.suspects import score_suspects
from hexlearn.graph.edges import Pairs
from hexlearn.model.trained import Model
from hexlearn.progress import Progress


def find_missing(
    model: Model,
    kinds: Sequence[str],
    per_term: int | None,
    progress: Progress,
    prior: HistoryPrior | None = None,
) -> ScoredCandidates:
    """Score the candidates, and mark those that a reasoner infers."""
    context = context_of(model)
    ranking = score_candidates(model, context, kinds, per_term, progress, prior)
    scored = {}
    with progress.task("Gathering evidence"):
        for kind, each in ranking.scored.items():
            known = inferable(context.facts, kind, each.pairs, each.relations == "part_of")
            scored[kind] = _with_columns(context, kind, each, inferable=known)
        duplicates = likely_duplicates(context) if "implication" in kinds else []
    ranking = replace(ranking, scored=scored)
    return ScoredCandidates(ranking, model.trained_on_ontology, model.closure, duplicates)


def find_suspects(model: Model, kinds: Sequence[str], progress: Progress) -> ScoredCandidates:
    """Give each of the graph's own edges a doubt."""
    with progress.task("Weighing the existing edges"):
        context = context_of(model)
        doubts = score_suspects(context, kinds)
        scored = {kind: _with_columns(context, kind, each) for kind, each in doubts.items()}
    return ScoredCandidates(Ranking(scored, {}), model.trained_on_ontology, model.closure)


def _with_columns(
    context: RankingContext, kind: str, scored: ScoredPairs, **more: NDArray
) -> ScoredPairs:
    return replace(scored, columns={**_columns(context, kind, scored.pairs), **more})


def _columns(context: RankingContext, kind: str, pairs: Pairs) -> dict[str, NDArray]:
    implies, columns = kind == "implication", {}
    if context.geometry.has_balls:
        _, inside, apart = context.margins(pairs)
        columns["margin"] = np.degrees(inside if implies else apart)
    if context.targets is None and context.geometry.has_balls:
        columns["depth"] = np.asarray(context.geometry.depths(context.points, pairs), np.float32)
    else:
        columns["score"] = special.expit(context.logits(pairs))
    if context.targets is not None:
        first, second, both = context.row_counts(pairs)
        columns["supporting"] = both if implies else first + second - 2 * both
        columns["contradicting"] = first - both if implies else both
    return columns
