"""Choose rows that a reasoner would not infer, and that can all be accepted together."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from hexlearn.curation.ranking.result import CUTOFF
from hexlearn.errors import Note, plural
from hexlearn.graph.edges import IS_A, Mask, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.reasoning import Reasoner, can_infer
from hexlearn.graph.validation import describe
from hexlearn_ontologies.records import DISJOINT, Edge

# A sharper row replaces those that follow from it, unless it is far less likely than they are.
_REPLACES_AT = 0.75


class ScoredEdge(NamedTuple):
    """A suggestion between two label positions."""

    kind: str
    source: int
    target: int
    confidence: float
    part_of: bool = False

    @property
    def relation(self) -> str:
        """``is_a``, ``part_of`` or ``disjoint_from``."""
        return DISJOINT if self.kind == "exclusion" else "part_of" if self.part_of else "is_a"

    def replaces(self, other: "ScoredEdge") -> bool:
        """Return whether it is likely enough to stand for a row that follows from it."""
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


def inferable(
    facts: HexGraph,
    kind: str,
    pairs: Pairs,
    part_of: Mask | None = None,
    reasoner: Reasoner | None = None,
) -> Mask:
    """Return which pairs a reasoner would infer: as ``is_a``, or as ``part_of`` where marked."""
    part_of = np.zeros(len(pairs), bool) if part_of is None else part_of
    reasoner = reasoner or (reasoner_of(facts) if len(pairs) else None)
    if reasoner is None:
        return facts.holds(pairs, part_of) if kind == "implication" else facts.is_a.excludes(pairs)
    found, labels = np.zeros(len(pairs), bool), facts.labels
    if kind == "exclusion":
        found[:] = [reasoner.are_disjoint(labels[a], labels[b]) for a, b in pairs.tolist()]
        return found
    sources, targets = pairs.T.tolist()
    for wanted, ask in ((~part_of, reasoner.superclasses), (part_of, reasoner.wholes)):
        order = np.flatnonzero(wanted)[np.argsort(pairs[wanted, 0], kind="stable")].tolist()
        for source, group in groupby(order, sources.__getitem__):
            rows, above = list(group), ask(labels[source])
            found[rows] = [labels[targets[row]] in above for row in rows]
    return found


def inferable_note(count: int) -> list[Note]:
    """Return the note on the candidates that :func:`inferable` took from a list."""
    message = (
        "Left out {} candidate[|s] that a reasoner would infer from the ontology's own "
        "axioms. build-hex --reason adds such parents to the graph."
    )
    return [Note("inferable", count, plural(count, message))] if count else []


def unsafe(facts: HexGraph, rows: Iterable[ScoredEdge]) -> list[str | None]:
    """Return what each row would break if it alone were accepted."""
    return list(map(Ledger(facts).conflict, rows))


class _Paths:
    """The implications in one direction, by relation."""

    def __init__(self) -> None:
        self.every: dict[int, set[int]] = defaultdict(set)
        self._kinds: dict[int, set[int]] = defaultdict(set)
        self._parts: dict[int, set[int]] = defaultdict(set)

    def add(self, start: int, end: int, relation: str) -> None:
        self.every[start].add(end)
        if relation in IS_A or relation == "part_of":
            (self._parts if relation == "part_of" else self._kinds)[start].add(end)

    def by_is_a(self, *start: int) -> set[int]:
        """Return these labels, and those that ``is_a`` alone leads to."""
        return _reach(start, self._kinds)

    def by_part_of(self, start: int) -> set[int]:
        """Return the labels at the end of a path with a ``part_of`` in it."""
        first = {end for label in self.by_is_a(start) for end in self._parts.get(label, ())}
        return _reach(first, self._kinds, self._parts)


class Ledger:
    """A graph's facts together with the rows accepted so far.

    A row must fit the source's axioms as a reasoner reads them, so ``part_of`` neither stands in
    for ``is_a`` nor breaks an exclusion. It must also close no cycle of any relations, since a
    HEX graph can hold none.
    """

    def __init__(self, facts: HexGraph) -> None:
        self._facts, self._up, self._down = facts, _Paths(), _Paths()
        self._partners: dict[int, set[int]] = defaultdict(set)
        self._rows_at: dict[int, set[ScoredEdge]] = defaultdict(set)
        self.rows: dict[str, dict[ScoredEdge, None]] = {"implication": {}, "exclusion": {}}
        stated = facts.asserted_implications.by_origin()
        for relation, pairs in {**stated, DISJOINT: facts.is_a.asserted_exclusions.pairs}.items():
            for source, target in pairs.tolist():
                self._link(source, target, relation)

    def follows(self, row: ScoredEdge) -> bool:
        """Return whether the row adds nothing."""
        if row.relation == "part_of":
            return row.target in self._up.by_part_of(row.source)
        above = self._up.by_is_a(row.source)
        if row.relation == "is_a":
            return row.target in above
        return not self._excluded_by(above).isdisjoint(self._up.by_is_a(row.target))

    def conflict(self, row: ScoredEdge) -> str | None:
        """Return what accepting the row would break, if anything."""
        if row.kind == "implication" and row.source in _reach([row.target], self._up.every):
            return "close a cycle"
        forbidden = self._forbidden(row)
        if forbidden and not forbidden.isdisjoint(
            self._up.by_is_a(*self._down.by_is_a(row.source))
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
        kinds, parts = self._down.by_is_a(row.source), self._down.by_part_of(row.source)
        forbidden, above, wholes = self._forbidden(row), set[int](), set[int]()
        if row.kind == "implication":
            above, wholes = self._up.by_is_a(row.target), self._up.by_part_of(row.target)
        found = set()
        for label in (kinds | parts) & self._rows_at.keys():
            for other in self._rows_at[label]:
                far = other.target if other.source == label else other.source
                if other.kind == "exclusion":
                    follows = label in kinds and not forbidden.isdisjoint(self._up.by_is_a(far))
                elif other.source != label:
                    follows = False
                elif other.part_of:
                    follows = far in wholes or (far in above and (row.part_of or label in parts))
                else:
                    follows = far in above and label in kinds and not row.part_of
                if follows:
                    found.add(other)
        return found

    def assume(self, row: ScoredEdge) -> None:
        """Take a row as a fact, without listing it."""
        self._link(row.source, row.target, row.relation)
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
        return Edge(self._facts.labels[row.source], self._facts.labels[row.target], row.relation)

    def _link(self, source: int, target: int, relation: str) -> None:
        if relation == DISJOINT:
            self._partners[source].add(target)
            self._partners[target].add(source)
        else:
            self._up.add(source, target, relation)
            self._down.add(target, source, relation)

    def _forbidden(self, row: ScoredEdge) -> set[int]:
        """Return the labels of which the row would make its source no kind."""
        if row.kind == "exclusion":
            return {row.target}
        return set() if row.part_of else self._excluded_by(self._up.by_is_a(row.target))

    def _excluded_by(self, labels: Iterable[int]) -> set[int]:
        return {partner for label in labels for partner in self._partners.get(label, ())}


def safe_list(
    facts: HexGraph,
    ranked: Mapping[str, Iterable[ScoredEdge]],
    top: int,
    accepted: Iterable[ScoredEdge] = (),
    shares: Mapping[str, float] | None = None,
) -> list[ScoredEdge]:
    """Return up to ``top`` rows, best first, from each kind's rows in order of confidence.

    No row follows from the facts, the rows ``accepted`` earlier and the others, and together they
    break nothing.

    Args:
        shares: The part of ``top`` that each kind keeps for its rows that are likelier right than
            wrong, however much likelier the other kind's are.
    """
    ledger, rest = Ledger(facts), {kind: iter(rows) for kind, rows in ranked.items()}

    def reserved(kind: str, room: int) -> Iterator[ScoredEdge]:
        for row in rest[kind]:
            if row.confidence < CUTOFF or len(ledger.rows[kind]) >= room:
                rest[kind] = chain([row], rest[kind])
                return
            yield row

    def in_turn() -> Iterator[ScoredEdge]:
        first = (reserved(kind, int((shares or {}).get(kind, 0) * top)) for kind in ranked)
        for lists in (first, rest.values()):
            yield from heapq.merge(*lists, key=lambda row: -row.confidence)

    for row in accepted:
        if not ledger.conflict(row):
            ledger.assume(row)
    for row in in_turn():
        if sum(map(len, ledger.rows.values())) >= top:
            break
        if ledger.follows(row) or ledger.conflict(row):
            continue
        weaker = ledger.superseded(row)
        if all(map(row.replaces, weaker)):
            ledger.accept(row, weaker)
    rows = [row for rows in ledger.rows.values() for row in rows]
    return sorted(rows, key=lambda row: -row.confidence)


def _reach(start: Iterable[int], *tables: Mapping[int, set[int]]) -> set[int]:
    reached = set(start)
    frontier = reached
    while frontier:
        frontier = {far for links in tables for near in frontier for far in links.get(near, ())}
        frontier -= reached
        reached |= frontier
    return reached
