"""From a reviewed sheet to the changes that an ontology still needs."""

from collections.abc import Sequence

from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.review.safety import Ledger, ScoredEdge
from hexlearn.curation.review.sheet import ReviewedRow, ReviewSheet, as_axiom, read_review_sheet
from hexlearn.curation.suggestions import Key, Suggestion
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions


def read_accepted(
    path: StrPath, facts: HexGraph, reading: ReadOptions = NO_OPTIONS
) -> tuple[list[Suggestion], list[Note]]:
    """Return the rows to add and the edges to remove, if together they break nothing.

    Those are the accepted rows that the graph lacks, and the rejected suspects that it still has.
    """
    sheet = read_review_sheet(path, facts, reading)
    entries, repeats = _distinct(sheet)
    wanted = [e for e in entries if e.row.decision == ("reject" if e.row.existing else "accept")]
    if not wanted and not any(entry.row.existing or entry.row.date for entry in entries):
        raise file_error(path, "no row is accepted. Write accept in the decision column.")
    retired = sheet.note_retired(
        wanted, facts, "Left out {} row(s) that name a label that is gone."
    )
    wanted = [entry for entry in wanted if not entry.unknown]

    doubted = [entry for entry in wanted if entry.row.existing]
    removals = [e for e, held in zip(doubted, _asserted(facts, doubted), strict=True) if held]
    remaining = _without(facts, [entry.row for entry in removals])
    accepted = [entry for entry in wanted if not entry.row.existing]
    present = in_graph(remaining, [entry.row for entry in accepted])
    additions = [entry for entry, held in zip(accepted, present, strict=True) if not held]
    _refuse_harm(sheet, remaining, additions)

    changes = {entry.line for entry in removals + additions}
    done = [entry.row.statement for entry in wanted if entry.line not in changes]
    kept = [e.row.statement for e in entries if e.row.existing and e.row.decision == "accept"]
    notes = [
        *sheet.notes,
        *tally("repeats", "Merged {} repeated row(s).", repeats),
        *tally("already_applied", "Left out {} row(s) that the graph follows already.", done),
        *tally("kept_edges", "{} doubted edge(s) were accepted as right, and so stay.", kept),
        *retired,
    ]
    return [as_axiom(entry.row) for entry in wanted if entry.line in changes], notes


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
    pairs = as_pairs([(facts.index[row.source], facts.index[row.target]) for row in rows])
    parts = among(pairs, facts.links.get("part_of", as_pairs([])))
    held = {"implication": facts.implies(pairs), "exclusion": facts.excludes(pairs)}
    return [
        bool(held[row.kind][at] or (row.relation == "part_of" and parts[at]))
        for at, row in enumerate(rows)
    ]


def _distinct(sheet: ReviewSheet) -> tuple[list[ReviewedRow], list[str]]:
    """Return each decided row once, and the lines that repeat one."""
    entries: dict[tuple[Key, str], ReviewedRow] = {}
    firm: dict[Key, ReviewedRow] = {}
    repeats = []
    for entry in sheet.decided:
        row = entry.row
        if row.decision == "unsure":
            continue
        if (first := firm.setdefault(row.key, entry)).row.decision != row.decision:
            cause = f"{row.statement} is {row.decision}ed here, and not on line {first.line}."
            raise file_error(sheet.path, f"{cause} Keep one of the two.", entry.line)
        if entries.setdefault((row.key, as_axiom(row).relation), entry) is not entry:
            repeats.append(f"line {entry.line}")
    return list(entries.values()), repeats


def _asserted(facts: HexGraph, entries: Sequence[ReviewedRow]) -> list[bool]:
    pairs = as_pairs([edge[1:3] for edge in edges_of(facts, [entry.row for entry in entries])])
    exclusions = facts.asserted_exclusions.pairs
    held = {
        "implication": among(pairs, facts.asserted_implications.pairs),
        "exclusion": among(pairs, exclusions) | among(pairs[:, ::-1], exclusions),
    }
    return [bool(held[entry.row.kind][at]) for at, entry in enumerate(entries)]


def _without(facts: HexGraph, rows: Sequence[Suggestion]) -> HexGraph:
    if not rows:
        return facts
    edges = edges_of(facts, rows)
    implications, exclusions = facts.asserted_implications, facts.asserted_exclusions
    implied = as_pairs([edge[1:3] for edge in edges if edge.kind == "implication"])
    excluded = as_pairs([sorted(edge[1:3]) for edge in edges if edge.kind == "exclusion"])
    return facts.with_edges(
        implications[~among(implications.pairs, implied)],
        exclusions[~among(exclusions.pairs, excluded)],
    )


def _refuse_harm(sheet: ReviewSheet, facts: HexGraph, entries: Sequence[ReviewedRow]) -> None:
    ledger = Ledger(facts)
    for entry, edge in zip(entries, edges_of(facts, [e.row for e in entries]), strict=True):
        if harm := ledger.conflict(edge):
            row = as_axiom(entry.row)
            raise file_error(
                sheet.path,
                f"{row.source} {row.relation} {row.target} would {harm}, given the graph and the "
                "rows accepted above it. Take back one of them.",
                entry.line,
            )
        ledger.accept(edge)
