"""What the graph and the ranking say of one term, or of a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hexlearn.curation.duplicates import Duplicate
from hexlearn.curation.missing import ListOptions, choose_rows
from hexlearn.curation.neighbours import Neighbours, Step
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.ranking.result import Ranking, ScoredPairs
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.ranking.wording import Wording
from hexlearn.curation.review.accepted import edges_of
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.kindred import lower_kindred
from hexlearn.curation.review.safety import inferable, unsafe
from hexlearn.curation.suggestions import KIND_NAMES, Suggestion
from hexlearn.errors import HexlearnError
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.progress import SILENT, Progress

_BEST_PARENTS, _BEST_EXCLUSIONS = 5, 3
_DEFINITIONS_READ = 4_000


@dataclass(frozen=True)
class Verdict:
    """One relation that the graph lacks, judged alone.

    Attributes:
        candidate: Whether the ranking scored it. If not, its confidence is 0.
        inferable: Whether a reasoner infers it from the source, which keeps it out of a list.
        harm: What it would break, if anything.
        gained: The further ancestors that its source would gain.
    """

    row: Suggestion
    candidate: bool
    inferable: bool
    harm: str | None
    gained: Sequence[int]


@dataclass(frozen=True)
class TermExplanation:
    """A term's best candidates, and the terms that it may duplicate."""

    label: int
    verdicts: Sequence[Verdict]
    duplicates: Sequence[Duplicate]


@dataclass(frozen=True)
class PairExplanation:
    """How the graph relates two terms, and what the ranking makes of the rest.

    Attributes:
        related: The first ``implies`` the second, is ``implied`` by it or ``excludes`` it; or "".
        path: The edges that make it so.
        links: Other relations that the source states between the two.
        verdicts: The first under the second; then the reverse and the exclusion, if they are
            candidates.
        doubts: The edge between the two, if it is a suspect.
    """

    related: str
    path: Sequence[Step]
    links: Sequence[Step]
    verdicts: Sequence[Verdict] = ()
    duplicates: Sequence[Duplicate] = ()
    doubts: Sequence[Suggestion] = ()


def explain_term(
    store: RankingStore, label: int, decisions: Decisions, progress: Progress = SILENT
) -> TermExplanation:
    """Return a term's best candidates. Those that were decided are shown with their decision."""
    judge = _Judge(store, store.missing(progress=progress), decisions, [label])
    parents = judge.scored("implication", label)
    parents = parents[parents.pairs[:, 0] == label]
    exclusions = judge.scored("exclusion", label)
    exclusions = exclusions[exclusions.confidences >= exclusions.cutoff]
    pairs = exclusions.pairs
    exclusions = replace(exclusions, pairs=np.where(pairs[:, :1] == label, pairs, pairs[:, ::-1]))
    verdicts = [
        *judge.verdicts("implication", _best(parents, _BEST_PARENTS)),
        *judge.verdicts("exclusion", _best(exclusions, _BEST_EXCLUSIONS)),
    ]
    return TermExplanation(label, verdicts, judge.duplicates(label))


def explain_pair(
    store: RankingStore, first: int, second: int, decisions: Decisions, progress: Progress = SILENT
) -> PairExplanation:
    """Return how the graph relates two terms, and the evidence for what it leaves open.

    A path with a ``part_of`` in it leaves ``is_a`` open, and an exclusion leaves ``part_of`` open.
    """
    facts, pair = store.facts, as_pairs([first, second])
    if first == second:
        raise HexlearnError(f"Both name {facts.labels[first]}. Give one term, or two that differ.")
    links = [step for step in links_of(facts, first) if second in (step.source, step.target)]
    related, path = _relate(facts, first, second)
    found = PairExplanation(related, path, links, doubts=_doubts(store, path, decisions, progress))
    is_part = related == "implies" and not facts.is_a.implies(pair)[0]
    may_be_part = related == "excludes" and "part_of" in facts.asserted_implications.names
    if related and not (is_part or may_be_part):
        return found

    judge = _Judge(store, store.missing(progress=progress), decisions, [first, second])
    parents, exclusions = judge.scored("implication", first), judge.scored("exclusion", first)
    verdicts = judge.verdicts("implication", parents[among(parents.pairs, pair)])
    if may_be_part:
        return replace(found, verdicts=[one for one in verdicts if one.row.relation == "part_of"])
    verdicts = [
        *(verdicts or judge.unranked(pair)),
        *judge.verdicts("implication", parents[among(parents.pairs, pair[:, ::-1])]),
        *judge.verdicts("exclusion", exclusions[among(exclusions.pairs, np.sort(pair))]),
    ]
    twins = [each for each in judge.duplicates(first) if second in (each.first, each.second)]
    return replace(found, verdicts=verdicts, duplicates=twins)


def _relate(facts: HexGraph, first: int, second: int) -> tuple[str, list[Step]]:
    kinds = Neighbours(facts.is_a)
    for neighbours in (kinds, Neighbours(facts)):
        if path := neighbours.path(first, second):
            return "implies", path
        if path := neighbours.path(second, first):
            return "implied", path
    if ends := kinds.excluding(first, second):
        up, down = kinds.path(first, ends[0]) or [], kinds.path(second, ends[1]) or []
        return "excludes", [*up, Step(ends[0], "disjoint_from", ends[1]), *down]
    return "", []


def _doubts(
    store: RankingStore, path: Sequence[Step], decisions: Decisions, progress: Progress
) -> list[Suggestion]:
    """Return the row that ``--suspect`` lists for a path of one edge, if it lists one."""
    if len(path) != 1 or path[0].relation == "disjoint_from":
        return []
    ranking = store.suspects(KIND_NAMES, progress).only(["implication"])
    edges = ranking.scored["implication"]
    own = edges[among(edges.pairs, as_pairs([path[0].source, path[0].target]))]
    options = ListOptions(suspect=True, decisions=decisions)
    return choose_rows(store.facts, replace(ranking, scored={"implication": own}), options).rows


def links_of(facts: HexGraph, label: int) -> list[Step]:
    """Return the stated relations at a label that are no implications, such as ``regulates``."""
    return [
        Step(source, relation, target)
        for relation, pairs in facts.links.items()
        for source, target in pairs[(pairs == label).any(axis=1)].tolist()
    ]


class _Judge:
    """Turns a few stored candidates into verdicts."""

    def __init__(
        self, store: RankingStore, candidates: Ranking, decisions: Decisions, labels: list[int]
    ) -> None:
        self._facts, self._candidates, self._decisions = store.facts, candidates, decisions
        context = GraphContext(_skimmed(store.facts, labels), candidates.of_ontology)
        self._wording = Wording(context, candidates.reasons)
        self._neighbours, self._rejected = Neighbours(store.facts), decisions.having("reject")

    def scored(self, kind: str, label: int) -> ScoredPairs:
        """Return the candidates that name a label, with the confidence that a list gives them."""
        every = self._candidates.scored[kind]
        return lower_kindred(
            self._facts, kind, every[(every.pairs == label).any(1)], self._rejected
        )

    def duplicates(self, label: int) -> list[Duplicate]:
        """Return a label's likely duplicates."""
        return [each for each in self._candidates.duplicates if label in (each.first, each.second)]

    def unranked(self, pair: np.ndarray) -> list[Verdict]:
        """Judge a parent that is no candidate, from the graph alone."""
        relation = np.array(["is_a" * self._candidates.of_ontology])
        known = {"inferable": inferable(self._facts, "implication", pair, np.zeros(1, bool))}
        return self.verdicts(
            "implication", ScoredPairs(pair, np.zeros(1), relation, columns=known), False
        )

    def verdicts(self, kind: str, scored: ScoredPairs, candidate: bool = True) -> list[Verdict]:
        """Return a verdict on each pair."""
        calibrated = self._candidates.is_calibrated(kind)
        rows = self._wording.rows(kind, scored, calibrated, rejected=self._rejected)
        rows = self._decisions.mark(rows)
        harms = unsafe(self._facts, edges_of(self._facts, rows)) if rows else []
        columns = (rows, scored.columns["inferable"].tolist(), harms, scored.pairs.tolist())
        return [
            Verdict(
                row,
                candidate,
                known,
                harm,
                self._neighbours.gained(*pair) * (kind == "implication"),
            )
            for row, known, harm, pair in zip(*columns, strict=True)
        ]


def _skimmed(facts: HexGraph, labels: list[int]) -> HexGraph:
    """Keep these labels' definitions, and enough others to show how the ontology words them.

    Reading all of a large ontology's would take longer than the rest of an explanation.
    """
    step = max(1, len(facts.terms) // _DEFINITIONS_READ)
    terms = (
        term if place in labels or place % step == 0 else term._replace(definition="")
        for place, term in enumerate(facts.terms)
    )
    return replace(facts, terms=tuple(terms))


def _best(scored: ScoredPairs, count: int) -> ScoredPairs:
    return scored[np.argsort(-scored.confidences, kind="stable")[:count]]
