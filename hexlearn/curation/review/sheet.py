"""``relations.tsv``: write it for a curator, and read their decisions back."""

import csv
import datetime
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

import numpy as np

from hexlearn.curation.suggestions import KIND_NAMES, Suggestion
from hexlearn.data.dates import days_of
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder, UnknownLabelError
from hexlearn.io.cells import fold
from hexlearn.io.decisions import parse_decision
from hexlearn.io.files import StrPath
from hexlearn.io.formats import TABLE_KINDS, sniff, wrong_kind
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.outputs import spreadsheet_text
from hexlearn.io.tables import read_table
from hexlearn_ontologies.identifiers import relation_name
from hexlearn_ontologies.records import Term

_ENDS = ("source", "target")
_REQUIRED = ("kind", "source", "target", "decision")
_OTHER_HEADINGS = {"note": ("notes", "comment", "comments"), "precedents": ("pattern",)}
_RELATIONS = {"implication": ("is_a", "part_of"), "exclusion": ("disjoint_from",)}
_TEXTS = ("evidence", "note", "by", "against", "precedents", "group")
_FLAGS = {"": False, "no": False, "false": False, "yes": True, "true": True}


@dataclass(frozen=True)
class ReviewedRow:
    """A row of a sheet, with its line there.

    Attributes:
        unknown: Why the row names no label of the graph, or "" if it does.
        own: The cells of the columns that the curator added, by heading.
    """

    line: int
    row: Suggestion
    unknown: str = ""
    own: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ReviewSheet:
    """A list that a curator may have worked on."""

    path: StrPath
    entries: Sequence[ReviewedRow]
    own_columns: Sequence[str] = ()
    notes: Sequence[Note] = ()

    @property
    def decided(self) -> list[ReviewedRow]:
        """The rows that have a decision."""
        return [entry for entry in self.entries if entry.row.decision]

    def note_own_columns(self) -> list[Note]:
        """Name the curator's own columns, for a reader that does not carry them on."""
        message = f"Left out {{}} column(s) that you added to {self.path}."
        return tally("own_columns", message, self.own_columns)

    def note_retired(
        self, entries: Iterable[ReviewedRow], graph: HexGraph, message: str
    ) -> list[Note]:
        """Count the rows whose labels have left the graph, and refuse those that never were in it.

        A dated decision may outlive its terms. In a fresh sheet, an unknown label is a slip.
        """
        finder, unknown = LabelFinder(graph), [entry for entry in entries if entry.unknown]
        for entry in unknown:
            if not entry.row.date and finder.match(entry.unknown).way != "obsolete":
                try:
                    finder.find(entry.unknown)
                except UnknownLabelError as error:
                    raise file_error(self.path, str(error), entry.line) from None
        return tally("retired_labels", message, [f"line {e.line}, {e.unknown}" for e in unknown])


def write_sheet(rows: Iterable[Suggestion], stream: TextIO) -> None:
    """Write rows as tab-separated text."""
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    table.writerow(Suggestion._fields)
    table.writerows(map(cells_of, rows))


def cells_of(row: Suggestion) -> tuple[str, ...]:
    """Return a row as the sheet spells it: no cell is one that a spreadsheet would run."""
    spelled = {
        "source": _id_cell(row.source),
        "target": _id_cell(row.target),
        "confidence": "" if math.isnan(row.confidence) else f"{row.confidence:.5g}",
        "calibrated": "yes" if row.calibrated else "no",
        "margin": "" if row.margin is None else f"{row.margin:.1f}",
        "supporting": "" if row.supporting is None else str(row.supporting),
        "contradicting": "" if row.contradicting is None else str(row.contradicting),
        "existing": "yes" if row.existing else "no",
    }
    return tuple(
        spelled[name] if name in spelled else spreadsheet_text(value)
        for name, value in row._asdict().items()
    )


def read_review_sheet(
    path: StrPath, graph: HexGraph | None, reading: ReadOptions = NO_OPTIONS
) -> ReviewSheet:
    """Read every row, however a spreadsheet saved it. With no graph, ids stay as written."""
    advice = "Give the table that infer-relations wrote, with its decision column filled in."
    if (kind := sniff(path)) not in TABLE_KINDS:
        raise wrong_kind(path, kind, advice)
    table = read_table(path, Suggestion._fields, reading)
    found = {name: table.find(name, *_OTHER_HEADINGS.get(name, ())) for name in Suggestion._fields}
    places = {name: at for name, at in found.items() if at is not None}
    if missing := [name for name in _REQUIRED if name not in places]:
        raise file_error(path, f"no column is headed {missing[0]}. {advice}", table.header_line)
    known = {*places.values(), table.find("pattern")}  # older sheets repeat a precedent there
    own = {name: at for at, name in enumerate(table.header) if name and at not in known}

    records = list(table.rows())
    ids = (cells[places[end]] for _, cells in records for end in _ENDS)
    finder = None if graph is None else LabelFinder(graph, ids)
    entries, undated = [], []
    days = days_of(cells[places["date"]] for _, cells in records)[0] if "date" in places else {}
    for line, cells in records:
        values = dict.fromkeys(Suggestion._fields, "") | {k: cells[at] for k, at in places.items()}
        try:
            (source, target), unknown = _find_ends(finder, values)
            row = _parse_row(source, target, values)
        except HexlearnError as error:
            raise file_error(path, str(error), line) from None
        if not row.date and values["date"] in days:  # as a spreadsheet rewrites them
            row = row._replace(date=str(np.datetime64(math.floor(days[values["date"]]), "D")))
        entries.append(ReviewedRow(line, row, unknown, {k: cells[at] for k, at in own.items()}))
        if values["date"] and not row.date:
            undated.append(f"line {line}, {values['date']!r}")
    message = f"{path}: ignored {{}} date(s) that are unclear. Write them like 2024-05-31."
    return ReviewSheet(
        path, entries, list(own), [*table.notes, *tally("odd_dates", message, undated)]
    )


def as_axiom(row: Suggestion) -> Suggestion:
    """Give an accepted row a relation: to accept a pattern in the data is to make it an axiom."""
    return row._replace(relation=row.relation or _RELATIONS[row.kind][0])


def _find_ends(finder: LabelFinder | None, values: Mapping[str, str]) -> tuple[list[Term], str]:
    """Return the two terms, as written where the graph lacks them, and why it does."""
    ends, unknown = [], ""
    for end in _ENDS:
        text, name = values[end], values[f"{end}_name"]
        if not text:
            raise HexlearnError(f"the row has no {end}. Fill it in, or delete the row.")
        term = Term(_unguarded(text), _unguarded(name))
        if finder is not None:
            # Looking for a near miss is slow, and a log of decisions may hold many retired terms.
            if finder.knows(text) or finder.knows(term.id):
                try:
                    term = finder.graph.terms[finder.find(text, name)]
                except UnknownLabelError:
                    unknown = unknown or text
            else:
                unknown = unknown or text
        ends.append(term)
    return ends, unknown


def _parse_row(source: Term, target: Term, values: Mapping[str, str]) -> Suggestion:
    kind, decision = fold(values["kind"]), parse_decision(values["decision"])
    if kind not in KIND_NAMES:
        raise HexlearnError(f"the kind is '{values['kind']}'. Write implication or exclusion.")
    existing = _FLAGS.get(fold(values["existing"]))
    if existing is None:
        raise HexlearnError(f"the column existing says '{values['existing']}'. Write yes or no.")
    relation = relation_name(values["relation"].casefold())
    if decision == "accept" and not existing and relation not in ("", *_RELATIONS[kind]):
        choices = " or ".join(_RELATIONS[kind])
        raise HexlearnError(f"an {kind} cannot be '{values['relation']}'. Write {choices}.")
    confidence, margin, agree, disagree = (
        _number(values[name]) for name in ("confidence", "margin", "supporting", "contradicting")
    )
    row = Suggestion(
        kind,
        source.id,
        source.name,
        target.id,
        target.name,
        math.nan if confidence is None else confidence,
        relation,
        _FLAGS.get(fold(values["calibrated"]), False),
        margin,
        None if agree is None else int(agree),
        None if disagree is None else int(disagree),
        decision=decision,
        date=_day(values["date"]),
        existing=existing,
    )
    return row._replace(**{name: _unguarded(values[name]) for name in _TEXTS})  # type: ignore[arg-type]


def _id_cell(label: str) -> str:
    """Where labels have no names, an id is any text. It must come back letter for letter."""
    return f"'{label}" if spreadsheet_text(label).startswith("'") else label


def _unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps a spreadsheet from running a cell."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@", "''")) else cell


def _number(text: str) -> float | None:
    """The numbers are only carried along, so one that a spreadsheet garbled stops nothing."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None


def _day(text: str) -> str:
    """Read the ISO form. Any other may need the whole column to tell the day from the month."""
    try:
        return datetime.datetime.fromisoformat(text).date().isoformat()
    except ValueError:
        return ""
