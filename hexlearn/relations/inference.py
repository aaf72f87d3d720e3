"""From a model to the list that a curator reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.relations.calibration import CalibrationReport
from hexlearn.relations.context import RankingContext, context_of
from hexlearn.relations.evidence import explain
from hexlearn.relations.kinds import KINDS
from hexlearn.relations.pairwise import among, ranks_within
from hexlearn.relations.recovery import WithheldCounts
from hexlearn.relations.relation_type import relation_types
from hexlearn.relations.safety import ScoredEdge, reserved, safe_list
from hexlearn.relations.scoring import Ranking, ScoredPairs, score_candidates
from hexlearn.relations.suggestions import Suggestion
from hexlearn.relations.suspects import doubt_exclusions, doubt_implications

DEFAULT_TOP = 1_000
_TYPED_AT_ONCE = 50_000

Scored = dict[str, ScoredPairs]
"""By kind."""


@dataclass(frozen=True)
class ListOptions:
    """What to list.

    Attributes:
        per_term: Each term's best few, each judged alone, in place of one safe list of ``top``.
        root: List only pairs within this label's branch.
        suspect: List existing edges that look wrong, in place of missing ones.
        rejected: Rows never to list again.
    """

    kind: str = "both"
    top: int = DEFAULT_TOP
    per_term: int | None = None
    root: str | None = None
    suspect: bool = False
    rejected: Sequence[Suggestion] = ()


@dataclass(frozen=True)
class Inference:
    """The rows, best first, and how far to trust them.

    Attributes:
        closure: Whether the rows' labels were closed under the ``full`` graph, which gives hidden
            edges away, or under the ``sampled`` one. None without instances.
    """

    rows: list[Suggestion]
    reports: Mapping[str, CalibrationReport] = field(default_factory=dict)
    withheld: WithheldCounts | None = None
    notes: tuple[Note, ...] = ()
    closure: str | None = None


def infer_relations(model: Model, options: ListOptions, progress: Progress = SILENT) -> Inference:
    """Rank the missing relations, or the suspect ones."""
    kinds, branch = _kinds(options.kind), _branch(model.graph, options.root)
    with progress.task("Reading the labels' text"):
        context = context_of(model)
    if options.suspect:
        ranking = _doubts(context, kinds)
    else:
        ranking = score_candidates(model, context, kinds, options.per_term, progress)

    with progress.task("Checking the rows and gathering evidence"):
        scored = {kind: each[branch[each.pairs].all(1)] for kind, each in ranking.scored.items()}
        scored, notes = _without_rejected(model.graph, scored, options.rejected)
        if options.per_term:
            scored = _per_term(scored, options.per_term)
        elif not options.suspect:
            scored = _safe(context, scored, options.top)
        rows = _rows(context, scored, ranking.reports, options)
    return Inference(rows, ranking.reports, ranking.withheld, notes, model.closure)


def measure_recovery(model: Model, progress: Progress = SILENT) -> Inference:
    """Return the figures that the default list comes with, without making that list."""
    with progress.task("Reading the labels' text"):
        context = context_of(model)
    ranking = score_candidates(model, context, progress=progress)
    return Inference([], ranking.reports, ranking.withheld, closure=model.closure)


def _kinds(kind: str) -> list[str]:
    if kind not in (*KINDS, "both"):
        raise HexlearnError(f"The kind must be implication, exclusion or both, not {kind!r}.")
    return list(KINDS) if kind == "both" else [kind]


def _doubts(context: RankingContext, kinds: Sequence[str]) -> Ranking:
    doubts = {"implication": doubt_implications, "exclusion": doubt_exclusions}
    return Ranking({kind: ScoredPairs(*doubts[kind](context)) for kind in kinds}, {})


def _without_rejected(
    graph: HexGraph, scored: Scored, rejected: Sequence[Suggestion]
) -> tuple[Scored, tuple[Note, ...]]:
    if not rejected:
        return scored, ()
    kept = {
        kind: each[~among(each.pairs, _rejected_pairs(graph, kind, rejected))]
        for kind, each in scored.items()
    }
    count = sum(len(scored[kind].pairs) - len(kept[kind].pairs) for kind in scored)
    return kept, (Note("rejected", count, f"Left out {count:,} candidate(s) that you rejected."),)


def _rows(
    context: RankingContext,
    scored: Scored,
    reports: Mapping[str, CalibrationReport],
    options: ListOptions,
) -> list[Suggestion]:
    rows = []
    for kind, each in scored.items():
        calibrated = kind in reports and reports[kind].method != "uncalibrated"
        rows += explain(context, kind, each.pairs, each.confidences, calibrated, options.suspect)
    rows.sort(key=lambda row: -row.confidence)
    if options.suspect:
        return _with_origins(context.facts, rows if options.per_term else rows[: options.top])
    return rows


def _branch(graph: HexGraph, root: str | None) -> Mask:
    if root is None:
        return np.ones(len(graph.labels), bool)
    return graph.ancestors[:, [LabelFinder(graph).find(root)]].toarray().ravel()


def _rejected_pairs(graph: HexGraph, kind: str, rows: Sequence[Suggestion]) -> Pairs:
    pairs = as_pairs(
        [(graph.index[r.source], graph.index[r.target]) for r in rows if r.kind == kind]
    )
    return np.sort(pairs, axis=1) if kind == "exclusion" else pairs


def _safe(context: RankingContext, scored: Scored, top: int) -> Scored:
    def ranked(kind: str) -> Iterator[ScoredEdge]:
        pairs, confidences = scored[kind].pairs, scored[kind].confidences
        order = np.argsort(-confidences, kind="stable")[: np.count_nonzero(confidences > 0)]
        typed = (
            kind == "implication"
            and context.targets is None
            and len(context.facts.clashing_exclusions)
        )
        for block in np.split(order, range(_TYPED_AT_ONCE, len(order), _TYPED_AT_ONCE)):
            parts = (
                relation_types(context, pairs[block]) == "part_of"
                if typed
                else np.zeros(len(block), bool)
            )
            columns = (*pairs[block].T, confidences[block], parts)
            yield from (
                ScoredEdge(kind, *row)
                for row in zip(*(each.tolist() for each in columns), strict=True)
            )

    rows = safe_list(context.facts, {kind: ranked(kind) for kind in scored}, top)
    return {
        kind: ScoredPairs(
            as_pairs([(row.source, row.target) for row in rows if row.kind == kind]),
            np.array([row.confidence for row in rows if row.kind == kind]),
        )
        for kind in scored
    }


def _per_term(scored: Scored, count: int) -> Scored:
    """Keep each term's best ``count``. An exclusion is a candidate of both its terms."""
    if exclusions := scored.get("exclusion"):
        both_ways = np.concatenate([exclusions.pairs, exclusions.pairs[:, ::-1]])
        scored = scored | {"exclusion": ScoredPairs(both_ways, np.tile(exclusions.confidences, 2))}
    sources = np.concatenate([each.pairs[:, 0] for each in scored.values()])
    claims = [
        each.confidences + (ranks_within(each.pairs[:, 0], each.confidences) < reserved(count))
        for each in scored.values()
    ]
    kept = ranks_within(sources, np.concatenate(claims)) < count
    masks = np.split(kept, np.cumsum([len(claim) for claim in claims])[:-1])
    return {kind: each[mask] for (kind, each), mask in zip(scored.items(), masks, strict=True)}


def _with_origins(facts: HexGraph, rows: list[Suggestion]) -> list[Suggestion]:
    edges = facts.asserted_implications
    origins = dict(zip(map(tuple, edges.pairs.tolist()), edges.main_origins(), strict=True))
    return [
        row._replace(
            relation=origins.get(
                (facts.index[row.source], facts.index[row.target]), "disjoint_from"
            )
        )
        for row in rows
    ]
