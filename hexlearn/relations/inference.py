"""From a model to the list that a curator reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import HexlearnError, Note
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.relations.calibration import (
    Calibration,
    CalibrationReport,
    Trial,
    calibrate,
    trials_of,
)
from hexlearn.relations.candidates import PER_TERM
from hexlearn.relations.context import RankingContext, context_of
from hexlearn.relations.evidence import Suggestion, explain
from hexlearn.relations.kinds import KINDS
from hexlearn.relations.pairwise import among, ranks_within
from hexlearn.relations.recovery import WithheldCounts, count_recovered
from hexlearn.relations.relation_type import relation_types
from hexlearn.relations.safety import ScoredEdge, reserved, safe_list
from hexlearn.relations.suspects import doubt_exclusions, doubt_implications

DEFAULT_TOP = 1_000
# Where the direct parent is in doubt, a sure grandparent serves the one list better than a guess.
# The safe list still moves down to the parent wherever that is nearly as sure.
_HEDGE = 0.05
_TYPED_AT_ONCE = 50_000

Scored = dict[str, tuple[Pairs, NDArray]]
"""Pairs with their confidences, by kind."""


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


def infer_relations(model: Model, request: ListOptions, progress: Progress = SILENT) -> Inference:
    """Rank the missing relations, or the suspect ones."""
    if request.kind not in (*KINDS, "both"):
        raise HexlearnError(
            f"The kind must be implication, exclusion or both, not {request.kind!r}."
        )
    kinds = list(KINDS) if request.kind == "both" else [request.kind]
    branch = _branch(model.graph, request.root)
    with progress.task("Reading the labels' text"):
        context = context_of(model)

    scored: Scored = {}
    reports = {}
    if request.suspect:
        doubts = {"implication": doubt_implications, "exclusion": doubt_exclusions}
        scored = {name: doubts[name](context) for name in kinds}
    else:
        trials = trials_of(model, context)
        for name in kinds:
            calibration = _calibrate(name, trials, context, not request.per_term, progress)
            with progress.task(f"Ranking {name}s"):
                pairs = KINDS[name].candidates(context, max(PER_TERM, request.per_term or 0))
                scored[name] = pairs, calibration.confidences(context, pairs)
            reports[name] = calibration.report

    silenced = 0
    for name, (pairs, confidences) in scored.items():
        rejected = among(pairs, _rejected_pairs(model.graph, name, request.rejected))
        wanted = branch[pairs].all(axis=1)
        silenced += int((rejected & wanted).sum())
        scored[name] = pairs[wanted & ~rejected], confidences[wanted & ~rejected]

    with progress.task("Checking the rows and gathering evidence"):
        if request.per_term:
            scored = _per_term(scored, request.per_term)
        elif not request.suspect:
            scored = _safe(context, scored, request.top)
        rows = []
        for name, (pairs, confidences) in scored.items():
            calibrated = name in reports and reports[name].method != "uncalibrated"
            rows += explain(context, name, pairs, confidences, calibrated, request.suspect)
        rows.sort(key=lambda row: -row.confidence)
        withheld = None if request.suspect else count_recovered(model, context)
    message = f"Left out {silenced:,} candidate(s) that you rejected."
    notes = (Note("rejected", silenced, message),) if request.rejected else ()
    if request.suspect:
        rows = _with_origins(context.facts, rows if request.per_term else rows[: request.top])
    return Inference(rows, reports, withheld, notes, model.closure)


def measure_recovery(model: Model, progress: Progress = SILENT) -> Inference:
    """Return the figures that the default list comes with, without making that list."""
    with progress.task("Reading the labels' text"):
        context = context_of(model)
    trials = trials_of(model, context)
    reports = {name: _calibrate(name, trials, context, True, progress).report for name in KINDS}
    return Inference([], reports, count_recovered(model, context), closure=model.closure)


def _calibrate(
    name: str, trials: Sequence[Trial], context: RankingContext, one_list: bool, progress: Progress
) -> Calibration:
    with progress.task(f"Calibrating {name}s on hidden edges"):
        return calibrate(
            KINDS[name], trials, context, _HEDGE * (one_list and name == "implication")
        )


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
        pairs, confidences = scored[kind]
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
        kind: (
            as_pairs([(row.source, row.target) for row in rows if row.kind == kind]),
            np.array([row.confidence for row in rows if row.kind == kind]),
        )
        for kind in scored
    }


def _per_term(scored: Scored, count: int) -> Scored:
    """Keep each term's best ``count``. An exclusion is a candidate of both its terms."""
    if "exclusion" in scored:
        pairs, confidences = scored["exclusion"]
        scored = scored | {
            "exclusion": (np.concatenate([pairs, pairs[:, ::-1]]), np.tile(confidences, 2))
        }
    sources = np.concatenate([pairs[:, 0] for pairs, _ in scored.values()])
    claims = [
        confidences + (ranks_within(pairs[:, 0], confidences) < reserved(count))
        for pairs, confidences in scored.values()
    ]
    kept = ranks_within(sources, np.concatenate(claims)) < count
    masks = np.split(kept, np.cumsum([len(claim) for claim in claims])[:-1])
    return {
        kind: (pairs[mask], confidences[mask])
        for (kind, (pairs, confidences)), mask in zip(scored.items(), masks, strict=True)
    }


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
