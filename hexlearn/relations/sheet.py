"""``relations.tsv``: write it for a curator, and read their decisions back."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TextIO

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder, UnknownLabelError
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff, wrong_kind
from hexlearn.io.outputs import spreadsheet_text
from hexlearn.io.tables import read_table
from hexlearn.relations.safety import Ledger, ScoredEdge
from hexlearn.relations.suggestions import Suggestion
from hexlearn_ontologies.identifiers import relation_name
from hexlearn_ontologies.records import Term

_ENDS = ("source", "target")
_REQUIRED = ("kind", "source", "target", "decision")
_DECISIONS = {
    "": "",
    **dict.fromkeys(("accept", "accepted", "yes", "y"), "accept"),
    **dict.fromkeys(("reject", "rejected", "no", "n"), "reject"),
}
_RELATIONS = {"implication": ("is_a", "part_of"), "exclusion": ("disjoint_from",)}


@dataclass(frozen=True)
class SheetRow:
    """A row of a reviewed sheet, with its line there."""

    line: int
    row: Suggestion


def write_sheet(rows: Iterable[Suggestion], stream: TextIO) -> None:
    """Write rows as tab-separated text."""
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    table.writerow(Suggestion._fields)
    table.writerows(map(cells_of, rows))


def cells_of(row: Suggestion) -> tuple[str, ...]:
    """Return a row as the sheet spells it: no cell is one that a spreadsheet would run."""
    return (
        row.kind,
        _id_cell(row.source),
        spreadsheet_text(row.source_name),
        _id_cell(row.target),
        spreadsheet_text(row.target_name),
        f"{row.confidence:.5g}",
        spreadsheet_text(row.relation),
        "yes" if row.calibrated else "no",
        "" if row.margin is None else f"{row.margin:.1f}",
        "" if row.supporting is None else str(row.supporting),
        "" if row.contradicting is None else str(row.contradicting),
        spreadsheet_text(row.pattern),
        spreadsheet_text(row.evidence),
        row.decision,
        *map(spreadsheet_text, row[14:20]),
        "yes" if row.existing else "no",
    )


def read_sheet(
    path: StrPath, graph: HexGraph, decision: str | None = None
) -> tuple[list[SheetRow], list[Note]]:
    """Return the rows with this decision, or all rows, however a spreadsheet saved them."""
    advice = "Give the table that infer-relations wrote, with its decision column filled in."
    if (kind := sniff(path)) is not FileFormat.TABLE:
        raise wrong_kind(path, kind, advice)
    table = read_table(path, Suggestion._fields)
    places = {name: table.find(name) for name in Suggestion._fields}
    if missing := [name for name in _REQUIRED if places[name] is None]:
        raise file_error(path, f"no column is headed {missing[0]}. {advice}", table.header_line)
    records = list(table.rows())
    ids = [at for name, at in places.items() if name in _ENDS and at is not None]
    finder = LabelFinder(graph, (cells[at] for _, cells in records for at in ids))
    find = cache(finder.find)
    found, unknown = [], []
    for line, cells in records:
        values = {name: "" if at is None else cells[at] for name, at in places.items()}
        try:
            if decision in (_decision(values["decision"]), None):
                source, target = (graph.terms[find(values[e], values[f"{e}_name"])] for e in _ENDS)
                found.append(SheetRow(line, _row(source, target, values, decision == "accept")))
        except HexlearnError as error:
            if decision != "reject" or not isinstance(error, UnknownLabelError):
                raise file_error(path, str(error), line) from None
            unknown.append(f"{path}, line {line}")  # the ontology has moved on
    message = "Ignored {} rejected row(s) that name a label which is not in the graph."
    notes = [*table.notes, *tally("unknown_rejected", message, unknown)]
    if decision is None:
        own = [name for at, name in enumerate(table.header) if name and at not in places.values()]
        notes += tally("own_columns", f"Left out {{}} column(s) that you added to {path}.", own)
    return found, notes


def read_accepted(path: StrPath, facts: HexGraph) -> tuple[list[Suggestion], list[Note]]:
    """Return the accepted rows, after checking that together they break nothing."""
    reviewed, notes = read_sheet(path, facts, "accept")
    if not reviewed:
        raise file_error(path, "no row is accepted. Write accept in the decision column.")
    ledger, repeats = Ledger(facts), []
    rows: dict[tuple[str, ...], Suggestion] = {}
    for entry in reviewed:
        row = entry.row
        source, target = facts.index[row.source], facts.index[row.target]
        pair = ScoredEdge(row.kind, source, target, row.confidence, row.relation == "part_of")
        if harm := ledger.conflict(pair):
            raise file_error(
                path,
                f"{row.source} {row.relation} {row.target} would {harm}, given the graph and the "
                "rows accepted above it. Take back one of them.",
                entry.line,
            )
        ledger.accept(pair)
        ends = (row.source, row.target)
        key = (row.relation, *(sorted(ends) if row.kind == "exclusion" else ends))
        if rows.setdefault(key, row) is not row:
            repeats.append(f"line {entry.line}")
    return list(rows.values()), [*notes, *tally("repeats", "Merged {} repeated row(s).", repeats)]


def _id_cell(label: str) -> str:
    """Where labels have no names, an id is any text. It must come back letter for letter."""
    return f"'{label}" if spreadsheet_text(label).startswith("'") else label


def _decision(text: str) -> str:
    if text.casefold() not in _DECISIONS:
        raise HexlearnError(f"the decision is '{text}'. Write accept or reject, or leave it empty.")
    return _DECISIONS[text.casefold()]


def _row(source: Term, target: Term, values: dict[str, str], as_axiom: bool) -> Suggestion:
    kind = values["kind"].casefold()
    if kind not in _RELATIONS:
        raise HexlearnError(f"the kind is '{values['kind']}'. Write implication or exclusion.")
    relation = relation_name(values["relation"].casefold())
    if as_axiom and not relation:  # by accepting a pattern in the data, the curator makes it one
        relation = _RELATIONS[kind][0]
    if as_axiom and relation not in _RELATIONS[kind]:
        choices = " or ".join(_RELATIONS[kind])
        raise HexlearnError(f"an {kind} cannot be '{values['relation']}'. Write {choices}.")
    confidence, margin, agree, disagree = (
        _number(values[name]) for name in ("confidence", "margin", "supporting", "contradicting")
    )
    return Suggestion(
        kind,
        source.id,
        source.name,
        target.id,
        target.name,
        1.0 if confidence is None else confidence,
        relation,
        values["calibrated"].casefold() == "yes",
        margin,
        None if agree is None else int(agree),
        None if disagree is None else int(disagree),
        values["pattern"].removeprefix("'"),
        values["evidence"],
        _decision(values["decision"]),
    )


def _number(text: str) -> float | None:
    """The numbers are only carried along, so one that a spreadsheet garbled stops nothing."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None
