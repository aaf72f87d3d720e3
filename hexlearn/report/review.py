"""The rows that a page offers for review, with all that is needed to judge them."""

from collections.abc import Sequence
from typing import Any

from hexlearn.curation.neighbours import Neighbours, file_stem, link_of, ontology_name
from hexlearn.curation.review.accepted import in_graph
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.sheet import cells_of, read_review_sheet
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions

MOST_ROWS = 50_000
"""The page holds every row that it lets a curator download."""


def read_list(
    path: StrPath, facts: HexGraph, reading: ReadOptions = NO_OPTIONS
) -> tuple[list[Suggestion], list[Note]]:
    """Return a sheet's rows."""
    sheet = read_review_sheet(path, facts, reading)
    if len(sheet.entries) > MOST_ROWS:
        raise file_error(
            path,
            f"it has {len(sheet.entries):,} rows, and a page holds at most {MOST_ROWS:,}. "
            "List fewer, with infer-relations --top or --root.",
        )
    retired = sheet.note_retired(sheet.entries, facts, "{} row(s) name a label that is gone.")
    missing = [entry for entry in sheet.entries if not entry.unknown and not entry.row.existing]
    held = in_graph(facts, [entry.row for entry in missing])
    known = [f"line {entry.line}" for entry, is_held in zip(missing, held, strict=True) if is_held]
    message = "{} row(s) of the sheet are not missing: the graph holds them already."
    notes = [
        *sheet.notes,
        *sheet.note_own_columns(),
        *retired,
        *tally("known_rows", message, known),
    ]
    return [entry.row for entry in sheet.entries], notes


def review_data(
    facts: HexGraph, rows: Sequence[Suggestion], decisions: Decisions
) -> dict[str, Any]:
    """Return what the page's script reads: the list's rows, then those decided in earlier lists."""
    listed = {row.key for row in rows if row.decision}
    every = [*rows, *(row for key, row in decisions.recorded.items() if key not in listed)]
    near, index = Neighbours(facts), facts.index
    table, terms = [cells_of(row) for row in every], {}
    for row, cells in zip(every, table, strict=True):
        for label, cell in ((row.source, cells[1]), (row.target, cells[3])):
            if label in index and cell not in terms:
                terms[cell] = _term(near, index[label])
    return {
        "ontology": ontology_name(facts).casefold(),
        "file": f"{file_stem(facts)}-reviewed.tsv",
        "header": Suggestion._fields,
        "rows": table,
        "listed": len(rows),
        "recorded": [
            place
            for place, row in enumerate(every)
            if row.decision and row.key in decisions.recorded
        ],
        "doubts": bool(rows) and all(row.existing for row in rows),
        "defined": any(term.definition for term in facts.terms),
        "terms": list(terms.items()),
        "effects": [_effect(near, row) for row in every],
    }


def _term(near: Neighbours, label: int) -> dict[str, str]:
    term = near.facts.terms[label]
    parents = (
        near.name(step.target)
        + ("" if step.relation in ("is_a", "implies") else f" ({step.relation})")
        for step in near.parents(label)
    )
    url = link_of(near.facts, term.id)
    return {"definition": term.definition, "parents": "; ".join(parents), "url": url}


def _effect(near: Neighbours, row: Suggestion) -> tuple[str, str] | None:
    """Return a heading and a text that say what else the row would change."""
    if row.source not in near.facts.index or row.target not in near.facts.index:
        return "Gone:", "the graph no longer has both terms."
    source, target = near.facts.index[row.source], near.facts.index[row.target]
    below = near.count_descendants(source)
    if row.kind == "exclusion":
        below += near.count_descendants(target)
        return ("Also holds for:", f"the {below:,} term(s) under the two") if below else None
    too = f" ({below:,} term(s) under it would too)" if below else ""
    if row.existing:
        return "Would also lose:", (
            near.names(near.lost(source, target)) or "no other ancestor"
        ) + too
    gained = near.gained(source, target)
    return "Would also gain:", near.names(gained) + too if gained else "no other ancestor"
