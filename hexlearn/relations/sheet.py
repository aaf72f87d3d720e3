"""``relations.tsv``: write it for a curator, and read their decisions back."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TextIO

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.outputs import spreadsheet_text
from hexlearn.relations.evidence import Suggestion
from hexlearn.relations.naming import LabelFinder, UnknownLabelError
from hexlearn.relations.safety import Ledger, Row
from hexlearn_ontologies.delimited import read_table
from hexlearn_ontologies.errors import HexlearnError, file_error
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.identifiers import relation_name
from hexlearn_ontologies.records import Note, Term, tally
from hexlearn_ontologies.sniff import Kind, sniff, wrong_kind

_ENDS = ("source", "target")
_REQUIRED = ("kind", "source", "target", "decision")
_DECISIONS = {
    "": "",
    **dict.fromkeys(("accept", "accepted", "yes", "y"), "accept"),
    **dict.fromkeys(("reject", "rejected", "no", "n"), "reject"),
}
_RELATIONS = {"implication": ("is_a", "part_of"), "exclusion": ("disjoint_from",)}


@dataclass(frozen=True)
class Reviewed:
    """A row of a reviewed sheet, with its line there."""

    line: int
    row: Suggestion


def write_sheet(rows: Iterable[Suggestion], stream: TextIO) -> None:
    """Write rows as tab-separated text."""
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    table.writerow(Suggestion._fields)
    table.writerows(
        (
            row.kind,
            _id_cell(row.source),
            spreadsheet_text(row.source_name),
            _id_cell(row.target),
            spreadsheet_text(row.target_name),
            f"{row.confidence:.5g}",
            row.relation,
            "yes" if row.calibrated else "no",
            "" if row.margin is None else f"{row.margin:.1f}",
            row.supporting,
            row.contradicting,
            spreadsheet_text(row.pattern),
            spreadsheet_text(row.evidence),
            row.decision,
        )
        for row in rows
    )


def read_sheet(path: StrPath, graph: HexGraph, decision: str) -> tuple[list[Reviewed], list[Note]]:
    """Return the rows with this decision, however a spreadsheet saved them."""
    advice = "Give the table that infer-relations wrote, with its decision column filled in."
    if (kind := sniff(path)) is not Kind.TABLE:
        raise wrong_kind(path, kind, advice)
    table = read_table(path, Suggestion._fields)
    places = {name: table.find(name) for name in Suggestion._fields}
    if missing := [name for name in _REQUIRED if places[name] is None]:
        raise file_error(path, f"no column is headed {missing[0]}. {advice}", table.header_line)
    records = [
        (line, {name: "" if at is None else cells[at] for name, at in places.items()})
        for line, cells in table.rows()
    ]
    finder = LabelFinder(graph, (values[end] for _, values in records for end in _ENDS))
    found, unknown = [], []
    for line, values in records:
        try:
            if _decision(values["decision"]) == decision:
                ends = [
                    graph.terms[finder.find(values[end], values[f"{end}_name"])] for end in _ENDS
                ]
                found.append(Reviewed(line, _row(ends[0], ends[1], values, decision)))
        except HexlearnError as error:
            if decision == "accept" or not isinstance(error, UnknownLabelError):
                raise file_error(path, str(error), line) from None
            unknown.append(f"{path}, line {line}")  # the ontology has moved on
    message = "Ignored {} rejected row(s) that name a label which is not in the graph."
    return found, [*table.notes, *tally("unknown_rejected", message, unknown)]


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
        pair = Row(row.kind, source, target, row.confidence, row.relation == "part_of")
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


def _row(source: Term, target: Term, values: dict[str, str], decision: str) -> Suggestion:
    kind = values["kind"].casefold()
    if kind not in _RELATIONS:
        raise HexlearnError(f"the kind is '{values['kind']}'. Write implication or exclusion.")
    # By accepting a pattern in the data, the curator makes it an axiom.
    relation = relation_name(values["relation"].casefold()) or _RELATIONS[kind][0]
    if decision == "accept" and relation not in _RELATIONS[kind]:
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
        decision,
    )


def _number(text: str) -> float | None:
    """The numbers are only carried along, so one that a spreadsheet garbled stops nothing."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None
