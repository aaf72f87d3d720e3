"""From decisions to the changes that an ontology still needs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.merging import (
    REMOVED_SINCE,
    Change,
    Standing,
    decided_once,
    removed_since,
    spell_decision,
    undoes,
)
from hexlearn.curation.review.revisions import verdict_of
from hexlearn.curation.review.safety import Ledger, ScoredEdge, reasoner_of
from hexlearn.curation.review.sheet import ReviewedRow, ReviewSheet, as_axiom, read_review_sheet
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn_ontologies.records import DISJOINT, ENTAILED, Edge

Changes = tuple[list[Suggestion], list[Note]]
"""Rows to apply, and what was left out. A row about an existing edge removes it."""

_GONE = "Left out {} decision[|s] about a term that is obsolete, or in none of the sources."


def recorded_changes(decisions: Decisions, facts: HexGraph) -> Changes:
    """Return what ``decisions.tsv`` asks for and the graph lacks, if together it breaks nothing."""
    path = decisions.path or ""
    for record in decisions.records.values():
        if record.clash and any(_asks_for_change(each.row) for each in record.rows):
            raise file_error(
                path,
                f"after a merge of terms, two decisions on {record.entry.row.statement} clash: "
                f"{record.clash}. Decide the pair again: give hexlearn decide a sheet with it.",
            )
    entries = [record.entry for record in decisions.records.values()]
    gone = [f"line {e.line}, {e.unknown}" for e in entries if e.unknown and _asks_for_change(e.row)]
    rows, notes = _changes(path, entries, facts)
    removed = [e.row.statement for e in entries if removed_since(e.row, decisions.records)]
    notes += [
        *tally("retired_labels", _GONE, gone),
        *tally("removed_since", REMOVED_SINCE, removed),
    ]
    return rows, [*notes, *_overtaken(decisions, facts)]


def _overtaken(decisions: Decisions, facts: HexGraph) -> list[Note]:
    """Name the changes that the ontology has, though their decision was later taken back.

    They are not undone, since an editor may have made the same change for reasons of their own.
    """
    stated, cases = stated_edges(facts), []
    for record in decisions.records.values():
        row = as_axiom(record.entry.row)
        other_side = decisions.recorded.get(row._replace(existing=not row.existing).key)
        readded = other_side and row.existing and other_side.decision == "accept"
        if record.entry.unknown or readded or (other_side and other_side.date >= row.date):
            continue
        held = {way for way in ("is_a", "part_of", DISJOINT) if (*row.key[1:3], way) in stated}
        earlier = {each.verdict for each in record.entry.revisions} - {record.head.verdict}
        for decision, _, relation in sorted(verdict.partition(" ") for verdict in earlier):
            if not row.existing and decision == "accept":
                added = row._replace(relation=relation or row.relation)
                cases += [f"remove {added.statement}"] * (added.relation in held)
            elif row.existing and decision == "reject" and row.decision != "reject":
                cases += [f"put back {row.statement}"] * (row.relation not in held)
    return tally(
        "overtaken_changes",
        "The ontology still follows {} decision[|s] that [was|were] changed later. Edit by hand.",
        list(dict.fromkeys(cases)),
    )


def sheet_changes(
    path: StrPath, facts: HexGraph, decisions: Decisions, reading: ReadOptions = NO_OPTIONS
) -> Changes:
    """The same for a sheet. It must agree with ``decisions.tsv``, and be safe beside it."""
    sheet = read_review_sheet(path, facts, reading)
    entries = list(decided_once(sheet))
    wanted = [entry for entry in entries if _asks_for_change(entry.row)]
    if not wanted and not any(entry.row.existing or entry.row.date for entry in entries):
        raise file_error(path, "no row is accepted. Write accept in the decision column.")
    retired = sheet.note_retired(wanted, facts, _GONE)
    entries = [_agreed(sheet, entry, decisions) for entry in entries]
    # What the file accepts will be applied too, sooner or later.
    waiting = _additions([record.entry for record in decisions.records.values()])
    rows, notes = _changes(path, entries, facts, [entry.row for entry in waiting])
    return rows, [*sheet.notes, *notes, *retired]


def edges_of(facts: HexGraph, rows: Sequence[Suggestion]) -> list[ScoredEdge]:
    """Return the rows that the graph has both labels of, as edges between positions."""
    index = facts.index
    return [
        ScoredEdge(row.kind, index[row.source], index[row.target], 1.0, row.relation == "part_of")
        for row in rows
        if row.source in index and row.target in index
    ]


def in_graph(facts: HexGraph, rows: Sequence[Suggestion]) -> list[bool]:
    """Return which rows the graph entails, or states by a relation that is no implication in it."""
    ledger, stated = Ledger(facts), stated_edges(facts)
    return [
        ledger.follows(edge) or Edge(row.source, row.target, as_axiom(row).relation) in stated
        for row, edge in zip(rows, edges_of(facts, rows), strict=True)
    ]


def _asks_for_change(row: Suggestion) -> bool:
    return row.decision == ("reject" if row.existing else "accept")


def _agreed(sheet: ReviewSheet, entry: ReviewedRow, decisions: Decisions) -> ReviewedRow:
    """Return a sheet's row with the relation that was recorded, unless the file says otherwise."""
    if not _asks_for_change(entry.row):
        return entry
    held = decisions.records.get(entry.row.key)
    change = Change.of(sheet.path, entry, held)
    row, against = change.entry.row, None
    if held and held.head.verdict != verdict_of(row):
        ours = held.entry.row
        is_open = not ours.decision or (
            ours.decision == "unsure" and change.base and not held.clash
        )
        against = None if is_open and change.standing is Standing.LATER else held.entry
    removal = decisions.records.get(row._replace(existing=True).key)
    if not row.existing and removal and undoes(removal.entry.row, row):
        against = removal.entry
    if against:
        raise file_error(
            sheet.path,
            f"the sheet says {row.decision} of {row.statement}, but line {against.line} of "
            f"{decisions.path} says {spell_decision(against.row)}. Export what is recorded, with "
            f"--accept {decisions.path}. If the sheet is the later word, give it to hexlearn "
            "decide first.",
            entry.line,
        )
    return replace(entry, row=entry.row._replace(relation=row.relation))


def _additions(entries: Sequence[ReviewedRow]) -> list[ReviewedRow]:
    """Return the accepted suggestions, and what is to take the place of rejected edges."""
    doubts, found = {e.row.key: e.row for e in entries if e.row.existing}, {}
    for entry in entries:
        row = entry.row
        if entry.unknown or not _asks_for_change(row):
            continue
        if row.existing:
            if not row.replacement:
                continue
            row = row._replace(relation=row.replacement, existing=False, decision="accept")
        elif (doubt := doubts.get(row._replace(existing=True).key)) and undoes(doubt, row):
            continue
        row = as_axiom(row)
        found[row.key, row.relation] = replace(entry, row=row)
    return list(found.values())


def _changes(
    path: StrPath,
    entries: Sequence[ReviewedRow],
    facts: HexGraph,
    beside: Sequence[Suggestion] = (),
) -> Changes:
    joined = [e for e in entries if _asks_for_change(e.row) and e.row.source == e.row.target]
    entries = [e for e in entries if not e.unknown and e.row.source != e.row.target]
    doubted = [entry for entry in entries if entry.row.existing and _asks_for_change(entry.row)]
    accepted, stated = _additions(entries), stated_edges(facts, (e.row.relation for e in doubted))
    relations: dict[tuple[str, str], list[str]] = {}
    for source, target, relation in stated:
        relations.setdefault((source, target), []).append(relation)
    added = {(entry.row.key[:3], entry.row.relation) for entry in accepted}
    removals = [
        replace(entry, row=entry.row._replace(relation=relation))
        for entry in doubted
        for relation in sorted(relations.get((entry.row.source, entry.row.target), ()))
        if (relation == DISJOINT) == (entry.row.kind == "exclusion")
        and entry.row.relation in ("", relation)
        and (entry.row.key[:3], relation) not in added
    ]
    remaining = _without(facts, [entry.row for entry in removals])
    present = in_graph(remaining, [entry.row for entry in accepted])
    additions = [entry for entry, held in zip(accepted, present, strict=True) if not held]
    _refuse_harm(path, remaining, additions, beside)

    lines = {entry.line for entry in removals + additions}
    # A list from a graph that was built with --reason holds edges that no axiom states.
    inferred = [e for e in doubted if e.row.relation == ENTAILED and e.line not in lines]
    reasoner = reasoner_of(remaining) if inferred else None
    inferred = [
        e for e in inferred if reasoner and e.row.target in reasoner.superclasses(e.row.source)
    ]
    lines |= {entry.line for entry in inferred}
    done = {e.line: e.row.statement for e in accepted if e.line not in lines}
    done |= {e.line: f"removing {e.row.statement}" for e in doubted if e.line not in lines}
    notes = [
        *tally(
            "derived_removals",
            "Left {} rejected edge[|s] that the logical definitions entail. Edit the definitions.",
            [entry.row.statement for entry in inferred],
        ),
        *tally(
            "already_applied",
            "Left out {} decision[|s] that the ontology follows already.",
            list(done.values()),
        ),
        *tally(
            "merged_terms",
            "Left out {} decision[|s] whose two terms are now one.",
            [" and ".join(entry.written) for entry in joined],
        ),
    ]
    return [entry.row for entry in sorted(removals + additions, key=lambda e: e.line)], notes


def stated_edges(facts: HexGraph, also: Iterable[str] = ()) -> set[Edge]:
    """Return the edges that the source states. An exclusion is there both ways round.

    Args:
        also: Relations that count, as ``part_of`` does, even where they are no implications.
    """
    implications = facts.asserted_implications.by_origin().items()
    parts = [(name, facts.links[name]) for name in {"part_of", *also} & facts.links.keys()]
    disjoint = [facts.asserted_exclusions.pairs, facts.clashing_exclusions.pairs]
    exclusions = [(DISJOINT, way) for pairs in disjoint for way in (pairs, pairs[:, ::-1])]
    groups = (*implications, *parts, *exclusions)
    return {Edge(*pair, relation) for relation, pairs in groups for pair in facts.spell(pairs)}


def _without(facts: HexGraph, rows: Sequence[Suggestion]) -> HexGraph:
    if not rows:
        return facts
    gone = {(facts.index[row.source], facts.index[row.target], row.relation) for row in rows}
    gone |= {(b, a, relation) for a, b, relation in gone if relation == DISJOINT}

    def kept(edges: Edges, relation: str = "") -> Edges:
        groups = {
            origin: [pair for pair in pairs.tolist() if (*pair, relation or origin) not in gone]
            for origin, pairs in edges.by_origin().items()
        }
        return Edges.of(groups, symmetric=bool(relation))

    graph = facts.with_edges(
        kept(facts.asserted_implications), kept(facts.asserted_exclusions, DISJOINT)
    )
    return replace(graph, clashing_exclusions=kept(facts.clashing_exclusions, DISJOINT))


def _refuse_harm(
    path: StrPath, facts: HexGraph, entries: Sequence[ReviewedRow], beside: Sequence[Suggestion]
) -> None:
    if not entries:
        return
    ledger, own = Ledger(facts), {entry.row.key for entry in entries}
    for edge in edges_of(facts, [row for row in beside if row.key not in own]):
        if not ledger.conflict(edge):
            ledger.assume(edge)
    for entry, edge in zip(entries, edges_of(facts, [e.row for e in entries]), strict=True):
        if harm := ledger.conflict(edge):
            row = entry.row
            named = f" In words: {row.statement}." if row.source_name else ""
            raise file_error(
                path,
                f"{row.source} {row.relation} {row.target} would {harm}, given the ontology and "
                f"the other accepted rows.{named} Nothing was written. Reject or clear one of the "
                "rows with hexlearn decide.",
                entry.line,
            )
        ledger.accept(edge)
