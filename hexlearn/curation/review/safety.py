"""Choose rows that a reasoner would not infer, and that can all be accepted together."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hexlearn.errors import Note
from hexlearn.graph.edges import Mask, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.reasoning import Reasoner, can_infer
from hexlearn.graph.validation import describe
from hexlearn_ontologies.records import Edge

# A sharper row replaces those that follow from it, unless it is far less likely than they are.
_REPLACES_AT = 0.75


class ScoredEdge(NamedTuple):
    """A suggestion between two label positions.

    Attributes:
        own: What orders its term's own candidates, if that is not the confidence.
    """

    kind: str
    source: int
    target: int
    confidence: float
    part_of: bool = False
    own: float = 0.0

    def replaces(self, other: "ScoredEdge") -> bool:
        """Return whether it is likely enough to stand for a row that follows from it."""
        if self.own and other.own and (self.kind, self.source) == (other.kind, other.source):
            return self.own >= _REPLACES_AT * other.own
        return self.confidence >= _REPLACES_AT * other.confidence


def reasoner_of(facts: HexGraph) -> Reasoner | None:
    """Return a reasoner over the source's axioms, or None if the graph's own paths say it all.

    An exclusion that clashes with ``part_of`` edges is not in the graph, but binds the reasoner.
    """
    if not (can_infer(facts.logic) or len(facts.clashing_exclusions)):
        return None
    edges = [
        Edge(source, target, origin)
        for origin, pairs in facts.asserted_implications.by_origin().items()
        for source, target in facts.spell(pairs)
    ]
    declared = facts.asserted_exclusions.pairs[facts.asserted_exclusions.declared()]
    disjoint = facts.spell(np.concatenate([declared, facts.clashing_exclusions.pairs]))
    return Reasoner(edges, disjoint, facts.logic)


def inferable(facts: HexGraph, kind: str, pairs: Pairs, part_of: Mask | None = None) -> Mask:
    """Return which pairs a reasoner would infer from the source.

    An inferred ``part_of`` counts where such edges are implications, or the pair is ``part_of``.
    """
    found = np.zeros(len(pairs), bool)
    reasoner = reasoner_of(facts) if len(pairs) else None
    if reasoner is None:
        return (facts.implies if kind == "implication" else facts.excludes)(pairs)
    labels = facts.labels
    if kind == "exclusion":
        found[:] = [reasoner.are_disjoint(labels[a], labels[b]) for a, b in pairs.tolist()]
        return found
    counts_parts = np.full(len(pairs), "part_of" in facts.asserted_implications.names)
    counts_parts |= False if part_of is None else part_of
    sources, targets = pairs.T.tolist()
    order = np.argsort(pairs[:, 0], kind="stable").tolist()
    for source, group in groupby(order, sources.__getitem__):
        rows, above = list(group), reasoner.superclasses(labels[source])
        wholes = reasoner.wholes(labels[source]) if counts_parts[rows].any() else set()
        for row in rows:
            target = labels[targets[row]]
            if target in above or (target in wholes and counts_parts[row]):
                found[row] = True
    return found


def inferable_note(count: int) -> list[Note]:
    """Return the note on the candidates that :func:`inferable` took from a list."""
    message = (
        f"Left out {count:,} candidate(s) that a reasoner would infer from the ontology's own "
        "axioms. build-hex --reason adds such parents to the graph."
    )
    return [Note("inferable", count, message)] if count else []


def unsafe(facts: HexGraph, rows: Iterable[ScoredEdge]) -> list[str | None]:
    """Return what each row would break if it alone were accepted."""
    return list(map(Ledger(facts).conflict, rows))


class Ledger:
    """A graph's facts together with the rows accepted so far.

    A row must fit the HEX graph, in which ``part_of`` is an implication like any other, and also
    the source's axioms as a reasoner reads them.
    """

    def __init__(self, facts: HexGraph) -> None:
        self._facts = facts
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
        if self._reasoner is None:
            return None
        axiom = self._axiom(row)
        if axiom.origin == "is_a" and axiom.source in self._reasoner.superclasses(axiom.target):
            return "close a cycle through the logical definitions"
        if broken := self._reasoner.add(axiom, keep=False):
            place = self._facts.index.get(broken)
            name = broken if place is None else describe(self._facts.terms[place])
            return f"make a label impossible (a reasoner finds {name} unsatisfiable)"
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

    def assume(self, row: ScoredEdge) -> None:
        """Take a row as a fact, without listing it."""
        self._link(row.kind, row.source, row.target)
        if self._reasoner:
            self._reasoner.add(self._axiom(row))

    def accept(self, row: ScoredEdge, instead_of: Iterable[ScoredEdge] = ()) -> None:
        """Add a row. Those it replaces leave the list; their links may stay, since they follow."""
        self.assume(row)
        self.rows[row.kind][row] = None
        for label in (row.source, row.target):
            self._rows_at[label].add(row)
        for other in instead_of:
            del self.rows[other.kind][other]
            for label in (other.source, other.target):
                self._rows_at[label].discard(other)

    @cached_property
    def _reasoner(self) -> Reasoner | None:
        return reasoner_of(self._facts)

    def _axiom(self, row: ScoredEdge) -> Edge:
        relation = (
            "disjoint_from" if row.kind == "exclusion" else "part_of" if row.part_of else "is_a"
        )
        return Edge(self._facts.labels[row.source], self._facts.labels[row.target], relation)

    def _link(self, kind: str, source: int, target: int) -> None:
        forwards, backwards = (
            (self._parents, self._children) if kind == "implication" else (self._partners,) * 2
        )
        forwards[source].add(target)
        backwards[target].add(source)

    def _excluded_by(self, labels: Iterable[int]) -> set[int]:
        return {partner for label in labels for partner in self._partners.get(label, ())}


def safe_list(
    facts: HexGraph,
    ranked: Mapping[str, Iterable[ScoredEdge]],
    top: int,
    accepted: Iterable[ScoredEdge] = (),
) -> list[ScoredEdge]:
    """Return up to ``top`` rows, best first, from each kind's rows in order of confidence.

    No row follows from the facts, the rows ``accepted`` earlier and the others, and together they
    break nothing.
    """
    ledger = Ledger(facts)
    for row in accepted:
        if not ledger.conflict(row):
            ledger.assume(row)
    for row in heapq.merge(*ranked.values(), key=lambda row: -row.confidence):
        if sum(map(len, ledger.rows.values())) >= top:
            break
        if ledger.follows(row) or ledger.conflict(row):
            continue
        weaker = ledger.superseded(row)
        if all(map(row.replaces, weaker)):
            ledger.accept(row, weaker)
    rows = [row for rows in ledger.rows.values() for row in rows]
    return sorted(rows, key=lambda row: -row.confidence)


def _reach(links: Mapping[int, set[int]], start: Iterable[int]) -> set[int]:
    reached = set(start)
    frontier = reached
    while frontier:
        frontier = {far for label in frontier for far in links.get(label, ())} - reached
        reached |= frontier
    return reached
