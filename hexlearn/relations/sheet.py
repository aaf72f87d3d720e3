"""``relations.tsv``: write it for a curator, and read their decisions back."""

import csv
import difflib
import itertools
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.outputs import spreadsheet_text
from hexlearn.relations.evidence import Suggestion
from hexlearn.relations.safety import Ledger, Row
from hexlearn_ontologies.delimited import read_table
from hexlearn_ontologies.errors import HexlearnError, file_error
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.identifiers import relation_name, short_id
from hexlearn_ontologies.records import Note, tally
from hexlearn_ontologies.sniff import Kind, sniff, wrong_kind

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
            row.source,
            spreadsheet_text(row.source_name),
            row.target,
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
    found, unknown = [], []
    for line, cells in table.rows():
        values = {name: "" if at is None else cells[at] for name, at in places.items()}
        try:
            if _decision(values["decision"]) != decision:
                continue
            ends = [_known(graph, values[end]) for end in ("source", "target")]
            if decision == "reject" and None in ends:  # the ontology has moved on
                unknown.append(f"line {line}")
                continue
            found.append(Reviewed(line, _row(graph, values, decision)))
        except HexlearnError as error:
            raise file_error(path, str(error), line) from None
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
        pair = Row(row.kind, facts.index[row.source], facts.index[row.target], row.confidence)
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


def keep_reviewed_copy(path: StrPath) -> list[Note]:
    """Copy a sheet that holds decisions, before a new list replaces it."""
    file = Path(path)
    try:
        if not file.is_file() or sniff(file) is not Kind.TABLE:
            return []
        table = read_table(file, Suggestion._fields)
        place = table.find("decision")
        count = (
            0 if place is None else sum(bool(row.cells[place]) for row in table.rows(ragged=True))
        )
    except HexlearnError:
        return []
    if not count:
        return []
    names = (file.with_name(f"{file.stem}.reviewed-{n}{file.suffix}") for n in itertools.count(1))
    copy = shutil.copyfile(file, next(name for name in names if not name.exists()))
    return [Note("reviewed_copy", count, f"{path} held {count:,} decision(s). It is now {copy}.")]


def find_label(graph: HexGraph, text: str) -> int:
    """Return the position of the label with this id, alias or name."""
    if (place := _known(graph, text)) is not None:
        return place
    named = [i for i, term in enumerate(graph.terms) if term.name.casefold() == text.casefold()]
    if text and len(named) == 1:
        return named[0]
    close: Sequence[str] = [graph.labels[place] for place in named[:3] if text]
    close = close or difflib.get_close_matches(text, graph.labels, 1)
    hint = f"Did you mean {' or '.join(close)}?" if close else "Spell it as hexlearn export does."
    raise HexlearnError(f"'{text}' is not the id of a label in the model's graph. {hint}")


def _known(graph: HexGraph, text: str) -> int | None:
    keys = (text, short_id(text))
    return next(
        (graph.index[k] for key in keys if (k := graph.aliases.get(key, key)) in graph.index), None
    )


def _decision(text: str) -> str:
    if text.casefold() not in _DECISIONS:
        raise HexlearnError(f"the decision is '{text}'. Write accept or reject, or leave it empty.")
    return _DECISIONS[text.casefold()]


def _row(graph: HexGraph, values: dict[str, str], decision: str) -> Suggestion:
    kind = values["kind"].casefold()
    if kind not in _RELATIONS:
        raise HexlearnError(f"the kind is '{values['kind']}'. Write implication or exclusion.")
    # By accepting a pattern in the data, the curator makes it an axiom.
    relation = relation_name(values["relation"].casefold()) or _RELATIONS[kind][0]
    if decision == "accept" and relation not in _RELATIONS[kind]:
        choices = " or ".join(_RELATIONS[kind])
        raise HexlearnError(f"an {kind} cannot be '{values['relation']}'. Write {choices}.")
    source, target = (graph.terms[find_label(graph, values[end])] for end in ("source", "target"))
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
