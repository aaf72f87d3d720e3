"""The rows that a page offers for review, with all that is needed to judge them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hexlearn.curation.neighbours import Neighbours, file_stem, link_of, ontology_name
from hexlearn.curation.review.accepted import in_graph
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.merging import Change, Standing, decided_once
from hexlearn.curation.review.revisions import spell_revisions, verdict_of
from hexlearn.curation.review.sheet import COLUMNS, CONTEXT, cells_of, context_of, read_review_sheet
from hexlearn.curation.scope import prefix_of
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import Note, file_error, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.outputs import spreadsheet_text

MOST_ROWS = 50_000
"""The page holds every row that it lets a curator download."""


def read_list(
    path: StrPath, facts: HexGraph, decisions: Decisions, reading: ReadOptions = NO_OPTIONS
) -> tuple[list[Suggestion], list[Note]]:
    """Return a sheet's rows, each with the later of its own decision and the recorded one."""
    sheet = read_review_sheet(path, facts, reading)
    if len(sheet.entries) > MOST_ROWS:
        raise file_error(
            path,
            f"it has {len(sheet.entries):,} rows, and a page holds at most {MOST_ROWS:,}. "
            "List fewer, with infer-relations --top or --root.",
        )
    later, overruled = {}, []
    for entry in decided_once(sheet):
        held = decisions.records.get(entry.row.key)
        change = Change.of(path, entry, held)
        if change.standing is Standing.LATER:
            row = change.entry.row
            later[row.key] = row._replace(
                decision="" if row.decision == "clear" else row.decision,
                based_on=decisions.as_recorded(row).based_on,
                revisions=spell_revisions(change.entry.revisions),
            )
        elif held and change.entry.revisions and held.head.verdict != verdict_of(change.entry.row):
            overruled.append(f"line {entry.line}")
    rows = [later.get(e.row.key) or decisions.as_recorded(e.row) for e in sheet.entries]

    missing = [entry for entry in sheet.entries if not entry.unknown and not entry.row.existing]
    present = in_graph(facts, [entry.row for entry in missing])
    notes = [
        *sheet.notes,
        *tally(
            "own_columns",
            f"The page leaves out {{}} column[|s] that you added to {path}.",
            list(Counter(name for entry in sheet.entries for name in entry.own)),
        ),
        *sheet.note_retired(sheet.entries, facts, "{} row[ names|s name] a term that is gone."),
        *tally(
            "known_rows",
            "The graph already holds {} row[|s] of the sheet.",
            [f"line {entry.line}" for entry, held in zip(missing, present, strict=True) if held],
        ),
        *tally(
            "overruled_rows",
            f"On {{}} row[|s] of the sheet, {decisions.path} says otherwise. The page follows it.",
            overruled,
        ),
    ]
    return rows, notes


def review_data(
    facts: HexGraph, rows: Sequence[Suggestion], decisions: Decisions
) -> dict[str, Any]:
    """Return what the page's script reads: the list's rows, then the other recorded ones."""
    listed, records = {row.key for row in rows}, decisions.records
    earlier = (each.entry.row for key, each in records.items() if key not in listed)
    every = [*rows, *map(decisions.as_recorded, earlier)]
    near, terms, table = Neighbours(facts), {}, []
    for row in every:
        cells = cells_of(row) | {"revisions": row.revisions}
        table.append(list(cells.values()))
        for end, label in (("source", row.source), ("target", row.target)):
            if label in facts.index and cells[end] not in terms:
                definition, parents = map(spreadsheet_text, context_of(near, label))
                url = link_of(facts, label)
                terms[cells[end]] = {"definition": definition, "parents": parents, "url": url}
    return {
        "ontology": _identity(facts),
        "name": ontology_name(facts).casefold(),
        "file": f"{file_stem(facts)}-reviewed.tsv",
        "columns": [*COLUMNS, "revisions"],
        "header": [*(name for name in COLUMNS if name not in CONTEXT), "revisions"],
        "rows": table,
        "listed": len(rows),
        "known": sorted(id_ for each in records.values() for id_ in each.ids),
        # Tells the script whether the file has been written since a download.
        "stamp": str(Path(decisions.path).stat().st_mtime_ns) if decisions.path else "",
        "doubts": bool(rows) and all(row.existing for row in rows),
        "defined": any(term.definition for term in facts.terms),
        "terms": list(terms.items()),
        "effects": [_effect(near, row) for row in every],
    }


def _identity(graph: HexGraph) -> str:
    """Return what the browser keeps changes under. Many ontologies' IRIs end in the same word."""
    prefix = Counter(map(prefix_of, graph.labels)).most_common(1)[0][0]
    return graph.metadata.iri or f"{prefix} {ontology_name(graph)}"


def _effect(near: Neighbours, row: Suggestion) -> tuple[str, str] | None:
    """Return a heading and a text that say what else the row would change."""
    if row.source not in near.facts.index or row.target not in near.facts.index:
        return "Gone:", "the graph no longer has both terms."
    source, target = near.facts.index[row.source], near.facts.index[row.target]
    below = near.count_descendants(source)
    if row.kind == "exclusion":
        below += near.count_descendants(target)
        return ("Also holds for:", plural(below, "{} term[|s] under the two")) if below else None
    too = plural(below, " ({} term[|s] under it would too)") if below else ""
    if row.existing:
        lost = near.names(near.lost(source, target)) or "no other ancestor"
        return None if row.replacement else ("Would also lose:", lost + too)
    gained = near.gained(source, target)
    return "Would also gain:", near.names(gained) + too if gained else "no other ancestor"
