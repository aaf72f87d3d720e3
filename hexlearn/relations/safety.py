"""Choose rows that can all be accepted together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph

# A sharper row replaces those that follow from it, unless it is far less likely than they are.
_REPLACES_AT = 0.75


class ScoredEdge(NamedTuple):
    """A suggestion between two label positions."""

    kind: str
    source: int
    target: int
    confidence: float
    part_of: bool = False


class Ledger:
    """A graph's facts together with the rows accepted so far.

    A declared exclusion that clashes with ``part_of`` edges is not among the facts, but a reasoner
    still holds the source's ``is_a`` edges to it. A second ledger, of those alone, checks that.
    """

    def __init__(self, facts: HexGraph) -> None:
        self._classes = None
        if len(facts.clashing_exclusions):
            edges = facts.asserted_implications
            classes = facts.with_edges(edges[edges.having(["is_a"])], facts.clashing_exclusions)
            self._classes = Ledger(replace(classes, clashing_exclusions=Edges.of({})))
        self._parents: dict[int, set[int]] = defaultdict(set)
        self._children: dict[int, set[int]] = defaultdict(set)
        self._partners: dict[int, set[int]] = defaultdict(set)
        self._rows_at: dict[int, set[ScoredEdge]] = defaultdict(set)
        self.rows: dict[str, dict[ScoredEdge, None]] = {"implication": {}, "exclusion": {}}
        for kind, edges in zip(
            self.rows, (facts.asserted_implications, facts.asserted_exclusions), strict=True
        ):
            for source, target in edges.pairs.tolist():
                self._link(kind, source, target)

    def follows(self, row: ScoredEdge) -> bool:
        """Return whether the row adds nothing."""
        above = _reach(self._parents, [row.source])
        if row.kind == "implication":
            return row.target in above
        return not self._excluded_by(above).isdisjoint(_reach(self._parents, [row.target]))

    def conflict(self, row: ScoredEdge) -> str | None:
        """Return what accepting the row would break, if anything."""
        if self._classes and _is_subclass(row) and (harm := self._classes.conflict(row)):
            return harm
        forbidden = {row.target}
        if row.kind == "implication":
            above = _reach(self._parents, [row.target])
            if row.source in above:
                return "close a cycle"
            forbidden = self._excluded_by(above)
        if forbidden and not forbidden.isdisjoint(
            _reach(self._parents, _reach(self._children, [row.source]))
        ):
            return "make a label impossible"
        return None

    def superseded(self, row: ScoredEdge) -> set[ScoredEdge]:
        """Return the accepted rows that would follow once this one is accepted too."""
        if row.kind == "implication":
            above = _reach(self._parents, [row.target])
            forbidden = self._excluded_by(above)
        else:
            above, forbidden = set(), {row.target}
        found = set()
        for label in _reach(self._children, [row.source]) & self._rows_at.keys():
            for other in self._rows_at[label]:
                far = other.target if other.source == label else other.source
                if other.kind == "implication":
                    if other.source == label and far in above:
                        found.add(other)
                elif not forbidden.isdisjoint(_reach(self._parents, [far])):
                    found.add(other)
        return found

    def accept(self, row: ScoredEdge, instead_of: Iterable[ScoredEdge] = ()) -> None:
        """Add a row. Those it replaces leave the list; their links may stay, since they follow."""
        self._link(row.kind, row.source, row.target)
        if self._classes and _is_subclass(row):
            self._classes.accept(row)
        self.rows[row.kind][row] = None
        for label in (row.source, row.target):
            self._rows_at[label].add(row)
        for other in instead_of:
            del self.rows[other.kind][other]
            for label in (other.source, other.target):
                self._rows_at[label].discard(other)

    def _link(self, kind: str, source: int, target: int) -> None:
        forwards, backwards = (
            (self._parents, self._children) if kind == "implication" else (self._partners,) * 2
        )
        forwards[source].add(target)
        backwards[target].add(source)

    def _excluded_by(self, labels: Iterable[int]) -> set[int]:
        return {partner for label in labels for partner in self._partners.get(label, ())}


def reserved(count: int) -> int:
    """Return how many of ``count`` places each kind may claim before confidence decides."""
    return (count + 1) // 3


def safe_list(
    facts: HexGraph, ranked: Mapping[str, Iterable[ScoredEdge]], top: int
) -> list[ScoredEdge]:
    """Return up to ``top`` rows, best first, from each kind's rows in order of confidence.

    No row follows from the facts and the others, and together they break nothing.
    """
    ledger = Ledger(facts)
    queues = {kind: iter(rows) for kind, rows in ranked.items()}
    heads = {kind: row for kind, queue in queues.items() if (row := next(queue, None))}
    while heads and (listed := sum(map(len, ledger.rows.values()))) < top:
        owed = {kind: reserved(top) - len(ledger.rows[kind]) for kind in heads}
        due = [kind for kind in heads if owed[kind] >= top - listed]
        row = max((heads[kind] for kind in due or heads), key=lambda row: row.confidence)
        if following := next(queues[row.kind], None):
            heads[row.kind] = following
        else:
            del heads[row.kind]
        if ledger.follows(row) or ledger.conflict(row):
            continue
        weaker = ledger.superseded(row)
        if all(row.confidence >= _REPLACES_AT * other.confidence for other in weaker):
            ledger.accept(row, weaker)
    rows = [row for rows in ledger.rows.values() for row in rows]
    return sorted(rows, key=lambda row: -row.confidence)


def _is_subclass(row: ScoredEdge) -> bool:
    return row.kind == "implication" and not row.part_of


def _reach(links: Mapping[int, set[int]], start: Iterable[int]) -> set[int]:
    reached = set(start)
    frontier = reached
    while frontier:
        frontier = {far for label in frontier for far in links.get(label, ())} - reached
        reached |= frontier
    return reached
