"""From a model to the list that a curator reads. :func:`infer_relations` lists the steps."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from hexlearn.curation.duplicates import Duplicate
from hexlearn.curation.imports import imported
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among, ranks_within
from hexlearn.curation.ranking.result import Ranking, ScoredPairs
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.ranking.wording import Wording
from hexlearn.curation.review.accepted import edges_of
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.kindred import lower_kindred, pairs_of
from hexlearn.curation.review.safety import ScoredEdge, inferable_note, safe_list, unsafe
from hexlearn.curation.scope import Scope
from hexlearn.curation.suggestions import KIND_NAMES, Suggestion
from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.graph.coverage import unused_note
from hexlearn.graph.edges import Mask, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.progress import SILENT, Progress

if TYPE_CHECKING:
    from hexlearn.model.trained import Model

DEFAULT_TOP = 1_000
"""The most rows of a list whose end was not chosen."""

_BLOCK = 1_024
_RESERVED_SHARES = {"implication": 0.75, "exclusion": 0.25}
_LARGEST_PARENT, _FEW_TERMS = 0.5, 100


@dataclass(frozen=True)
class ListOptions:
    """What to list. With no ``top``, ``per_term`` or ``min_confidence``, all rows from 0.5 up.

    Attributes:
        per_term: Each term's best few, each judged alone, in place of one safe list.
        root: List only pairs within this label's branch.
        suspect: List existing edges that look wrong, in place of missing ones.
        prefixes: List only rows whose source has one of these prefixes.
        reaching: However soon the list would end by itself, go on down to this confidence.
        recovery: Also measure how well hidden edges are found again.
    """

    kind: str = "both"
    top: int | None = None
    per_term: int | None = None
    root: str | None = None
    suspect: bool = False
    min_confidence: float | None = None
    prefixes: Sequence[str] = ()
    reaching: float = 1.0
    decisions: Decisions = field(default_factory=Decisions)
    recovery: bool = False

    def __post_init__(self) -> None:
        if self.kind not in (*KIND_NAMES, "both"):
            raise HexlearnError(
                f"The kind must be implication, exclusion or both, not {self.kind!r}."
            )
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise HexlearnError(
                f"The minimum confidence must lie between 0 and 1, not {self.min_confidence}."
            )

    @property
    def kinds(self) -> Sequence[str]:
        """The kinds of relation to list."""
        return KIND_NAMES if self.kind == "both" else (self.kind,)

    @property
    def ends_itself(self) -> bool:
        """Whether nothing was said about the list's length."""
        return self.top is None and self.per_term is None and self.min_confidence is None

    @property
    def limit(self) -> int:
        """The most rows."""
        return self.top or (DEFAULT_TOP if self.ends_itself else sys.maxsize)

    def floor(self, scored: ScoredPairs) -> float:
        """Return the lowest confidence that is listed."""
        return min(scored.cutoff, self.reaching) if self.ends_itself else self.min_confidence or 0.0


def infer_relations(
    model: "Model | RankingStore", options: ListOptions, progress: Progress = SILENT
) -> Ranking:
    """List the missing relations, or the suspect ones. A store ranks its model only once."""
    store = model if isinstance(model, RankingStore) else RankingStore(model)
    Scope.of(store.facts, options.root, options.prefixes)  # a slip should not wait for the ranking
    if options.suspect:
        ranking = store.suspects(options.kinds, progress)
    else:
        ranking = store.missing(options.kinds, options.per_term, progress)
        ranking = store.with_recovery(ranking, progress) if options.recovery else ranking
    with progress.task("Choosing the rows"):
        found = choose_rows(store.facts, ranking, options)
    return replace(found, notes=(*found.notes, *store.notes))


def choose_rows(facts: HexGraph, ranking: Ranking, options: ListOptions) -> Ranking:
    """Return the ranking with its list: the best rows in scope that are not decided yet."""
    scope = Scope.of(facts, options.root, options.prefixes)
    decisions = options.decisions
    wording = Wording(GraphContext(facts, ranking.of_ontology), ranking.reasons)
    scored = {kind: each[scope.holds(kind, each.pairs)] for kind, each in ranking.scored.items()}
    scored, left_out = _leave_out(facts, scored, ranking.duplicates, options)
    if not options.prefixes:
        own = replace(scope, sources=~imported(facts))
        scope, left_out = own, [*left_out, *_imports_note(scored, own, options)]
        scored = {kind: each[scope.holds(kind, each.pairs)] for kind, each in scored.items()}
    rejected = [] if options.suspect else decisions.having("reject")
    scored = {kind: lower_kindred(facts, kind, each, rejected) for kind, each in scored.items()}
    if options.per_term:
        chosen = _per_term(facts, scored, scope, options)
    else:
        chosen = (
            _best(scored, options) if options.suspect else _safe(facts, scored, wording, options)
        )
        chosen = {kind: scope.oriented(each) for kind, each in chosen.items()}

    rows = []
    for kind, each in chosen.items():
        calibrated = ranking.is_calibrated(kind)
        rows += wording.rows(kind, each, calibrated, options.suspect, rejected)
    rows = decisions.mark(sorted(rows, key=lambda row: -row.confidence))
    left_out += _lowered(scored, rows, options)
    return replace(
        ranking,
        rows=rows,
        notes=(*decisions.notes, *ranking.notes, *left_out, *unused_note(facts)),
        ending=_ending(rows, scored, options),
        duplicates=[] if options.kind == "exclusion" else scope.duplicates(ranking.duplicates),
    )


def _leave_out(
    facts: HexGraph,
    scored: dict[str, ScoredPairs],
    duplicates: Sequence[Duplicate],
    options: ListOptions,
) -> tuple[dict[str, ScoredPairs], list[Note]]:
    """Drop what is decided, what a reasoner infers, and parents that are likely duplicates.

    A term's own list keeps what a reasoner infers: without it, the runners-up would pass for best.
    """
    decisions, counts = options.decisions, dict.fromkeys(("reject", "accept", "inferable"), 0)
    settled = {
        "reject": decisions.having("reject", existing=options.suspect or None),
        "accept": decisions.having("accept", existing=options.suspect),
    }
    twins = as_pairs([(each.first, each.second) for each in duplicates])
    kept = {}
    for kind, each in scored.items():
        causes = {
            decision: among(each.pairs, pairs_of(facts, kind, rows)[0])
            for decision, rows in settled.items()
        }
        if "inferable" in each.columns and not options.per_term:
            causes["inferable"] = each.columns["inferable"]
        dropped = among(each.pairs, np.concatenate([twins, twins[:, ::-1]]))
        listed = each.confidences >= options.floor(each)
        for cause, mask in causes.items():
            counts[cause] += int((mask & ~dropped & (listed | (cause != "inferable"))).sum())
            dropped |= mask
        kept[kind] = each[~dropped]
    notes = [
        Note(
            f"{word}ed",
            counts[word],
            plural(counts[word], f"Left out {{}} candidate[|s] that you {word}ed."),
        )
        for word in settled
        if counts[word]
    ]
    return kept, [*notes, *inferable_note(counts["inferable"])]


def _imports_note(scored: dict[str, ScoredPairs], own: Scope, options: ListOptions) -> list[Note]:
    """Count the rows that would be listed, were their source not an imported term."""
    count = sum(
        int((~own.holds(kind, each.pairs) & (each.confidences >= options.floor(each))).sum())
        for kind, each in scored.items()
    )
    message = "Left out {} candidate[|s] whose source is an imported term. --prefix lists them."
    return [Note("imported_sources", count, plural(count, message))] if count else []


def _best_first(scored: ScoredPairs, floor: float) -> np.ndarray:
    places = np.flatnonzero((scored.confidences >= floor) & (scored.confidences > 0))
    return places[np.argsort(-scored.confidences[places], kind="stable")]


def _safe(
    facts: HexGraph, scored: dict[str, ScoredPairs], wording: Wording, options: ListOptions
) -> dict[str, ScoredPairs]:
    """Return the best rows that can be accepted together, and with those accepted before.

    Where the list is too short for all, each kind keeps a share of it for its likely rows.
    """
    places: dict[ScoredEdge, int] = {}
    catch_alls = _catch_alls(facts)

    def ranked(kind: str, floor: float) -> Iterator[ScoredEdge]:
        order = _best_first(scored[kind], floor)
        for block in np.split(order, range(_BLOCK, len(order), _BLOCK)):
            if kind == "implication":
                some = scored[kind][block]
                vague = catch_alls[some.pairs[:, 1]] & (some.relations != "")
                block = block[wording.has_reason(some) & ~vague]
            for place, edge in zip(block.tolist(), _edges(kind, scored[kind][block]), strict=True):
                places[edge] = place
                yield edge

    waiting = edges_of(facts, options.decisions.having("accept", existing=False))
    every = {kind: ranked(kind, options.floor(each)) for kind, each in scored.items()}
    edges = safe_list(facts, every, options.limit, waiting, _RESERVED_SHARES)
    return {
        kind: each[np.array([places[edge] for edge in edges if edge.kind == kind], int)]
        for kind, each in scored.items()
    }


def _catch_alls(facts: HexGraph) -> Mask:
    """Return the labels under which most of their namespace lies already."""
    _, spaces, sizes = np.unique([term.namespace for term in facts.terms], False, True, True)
    below = facts.is_a.ancestors.sum(axis=0)
    return (below > _LARGEST_PARENT * sizes[spaces]) & (below > _FEW_TERMS)


def _edges(kind: str, scored: ScoredPairs) -> list[ScoredEdge]:
    columns = (*scored.pairs.T, scored.confidences, scored.relations == "part_of")
    return [ScoredEdge(kind, *row) for row in zip(*(c.tolist() for c in columns), strict=True)]


def _best(scored: dict[str, ScoredPairs], options: ListOptions) -> dict[str, ScoredPairs]:
    """Return the best rows over both kinds, whatever they would do together."""
    scored = {kind: each[_best_first(each, options.floor(each))] for kind, each in scored.items()}
    confidences = np.concatenate([each.confidences for each in scored.values()])
    return _kept(scored, ranks_within(np.zeros(len(confidences)), confidences) < options.limit)


def _per_term(
    facts: HexGraph, scored: dict[str, ScoredPairs], scope: Scope, options: ListOptions
) -> dict[str, ScoredPairs]:
    """Keep each term's best few. An exclusion is a candidate of both its terms."""
    own = {}
    for kind, each in scored.items():
        if kind == "exclusion":
            both_ways = np.concatenate([each.pairs, each.pairs[:, ::-1]])
            each = replace(each[np.tile(np.arange(len(each.pairs)), 2)], pairs=both_ways)
        own[kind] = each[
            scope.sources[each.pairs[:, 0]] & (each.confidences >= options.floor(each))
        ]
    sources = np.concatenate([each.pairs[:, 0] for each in own.values()])
    ranks = ranks_within(sources, np.concatenate([each.confidences for each in own.values()]))
    best = _kept(own, ranks < (options.per_term or 0))
    if options.suspect:
        return best
    harms = unsafe(facts, [edge for kind, each in best.items() for edge in _edges(kind, each)])
    return _kept(best, np.array([harm is None for harm in harms], bool))


def _kept(scored: dict[str, ScoredPairs], kept: Mask) -> dict[str, ScoredPairs]:
    """Apply one mask over the pairs of all kinds, in their order."""
    masks = np.split(kept, np.cumsum([len(each.pairs) for each in scored.values()])[:-1])
    return {kind: each[mask] for (kind, each), mask in zip(scored.items(), masks, strict=True)}


def _lowered(
    scored: dict[str, ScoredPairs], rows: Sequence[Suggestion], options: ListOptions
) -> list[Note]:
    """Count the kindred rows that are in the list, or would have been."""
    last = rows[-1].confidence if len(rows) == options.limit or (rows and options.per_term) else 0
    count = sum(
        int((each.columns["unlowered"] >= max(last, options.floor(each), math.ulp(0))).sum())
        for each in scored.values()
        if "unlowered" in each.columns
    )
    message = plural(
        count,
        "Halved the confidence of {} [candidate that repeats|candidates that repeat] a row you "
        "rejected, a level up or down.",
    )
    return [Note("kindred_lowered", count, message)] if count else []


def _ending(
    rows: Sequence[Suggestion], scored: dict[str, ScoredPairs], options: ListOptions
) -> str:
    """Say where the list ends, and why."""
    if options.per_term:
        return f"The list holds each term's {options.per_term} best, which are not safe together."
    where = "The list is empty"
    if rows:
        count = plural(len(rows), "{} row[|s]")
        where = f"The list ends after {count}, at confidence {rows[-1].confidence:.2f}"
    if len(rows) == options.limit and options.ends_itself:
        return f"{where}, since it holds no more by default. --top lists more."
    if len(rows) == options.limit:
        weak = sum(row.confidence < scored[row.kind].cutoff for row in rows)
        advice = f" Without it, the last {weak:,} would be left out as likelier wrong than right."
        return f"{where}, as --top asks.{advice * bool(weak)}"
    if options.min_confidence is not None:
        return f"{where}: no other row reaches {options.min_confidence:g}."
    floors = [options.floor(each) for each in scored.values() if len(each.pairs)]
    if not options.ends_itself or not floors:
        return f"{where}: there are no {'more ' * bool(rows)}candidates."
    return f"{where}. No other row reaches {min(floors):g}. --top N lists more."
