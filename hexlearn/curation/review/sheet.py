"""``relations.tsv``: write it for a curator, and read their decisions back."""

import csv
import datetime
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

import numpy as np

from hexlearn.curation.neighbours import Neighbours
from hexlearn.curation.review.revisions import UNDECIDED, Revision, parse_revisions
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
from hexlearn.io.tables import Table, read_table
from hexlearn_ontologies.identifiers import relation_name
from hexlearn_ontologies.records import Term

CONTEXT = ("source_definition", "target_definition", "source_parents")
"""The columns that come from the graph. They are written, and never read."""

COLUMNS = (
    *("source", "source_name", "relation", "target", "target_name", "confidence"),
    *("decision", "note", "evidence", "against", *CONTEXT, "precedents", "group"),
    *("kind", "existing", "replacement", "calibrated", "margin", "supporting", "contradicting"),
    *("by", "date", "based_on"),
)
"""In reading order: the claim, the decision, the grounds for it, and last what programs need."""

_READ = (*COLUMNS, "revisions", "pattern")  # older sheets repeat a precedent under "pattern"
_ENDS = ("source", "target")
_REQUIRED = ("kind", "source", "target", "decision")
_OTHER_HEADINGS = {"note": ("notes", "comment", "comments")}
_RELATIONS = {"implication": ("is_a", "part_of"), "exclusion": ("disjoint_from",)}
_TEXTS = ("evidence", "note", "by", "against", "precedents", "group", "based_on")
_FLAGS = {"": False, "no": False, "false": False, "yes": True, "true": True}
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


@dataclass(frozen=True)
class ReviewedRow:
    """A row of a sheet, with its line there.

    Attributes:
        unknown: Why the row names no label of the graph, or "" if it does.
        written: Its source and target as the sheet has them. They may have been merged since.
        own: The cells of the columns that the curator added, by heading.
        odd_date: A date that could not be read.
    """

    line: int
    row: Suggestion
    unknown: str = ""
    written: tuple[str, ...] = ()
    revisions: Sequence[Revision] = ()
    own: Mapping[str, str] = field(default_factory=dict)
    odd_date: str = ""


@dataclass(frozen=True)
class ReviewSheet:
    """A list that a curator may have worked on.

    Attributes:
        places: Where each column that hexlearn knows stands in the ``table``.
    """

    path: StrPath
    entries: Sequence[ReviewedRow]
    table: Table | None = None
    places: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[Note] = ()

    @property
    def decided(self) -> list[ReviewedRow]:
        """The rows that have a decision."""
        return [entry for entry in self.entries if entry.row.decision]

    def note_retired(
        self, entries: Iterable[ReviewedRow], graph: HexGraph, message: str
    ) -> list[Note]:
        """Count the rows whose labels have left the graph, and refuse those that never were in it.

        A dated decision may outlive its terms. In a fresh sheet, an unknown label is a slip.
        """
        finder, unknown = LabelFinder(graph), [entry for entry in entries if entry.unknown]
        for entry in unknown:
            dated = entry.row.date or entry.odd_date
            if not dated and finder.match(entry.unknown).way != "obsolete":
                try:
                    finder.find(entry.unknown)
                except UnknownLabelError as error:
                    raise file_error(self.path, str(error), entry.line) from None
        return tally("retired_labels", message, [f"line {e.line}, {e.unknown}" for e in unknown])


def write_sheet(rows: Iterable[Suggestion], graph: HexGraph, stream: TextIO) -> None:
    """Write rows as tab-separated text, with what the graph says of their terms."""
    table = csv.DictWriter(stream, COLUMNS, delimiter="\t", lineterminator="\n")
    table.writeheader()
    for row in with_context(rows, graph):
        context = {name: spreadsheet_text(getattr(row, name)) for name in CONTEXT}
        table.writerow(cells_of(row) | context)


def with_context(rows: Iterable[Suggestion], graph: HexGraph) -> Iterator[Suggestion]:
    """Yield each row with both definitions and the source's present parents."""
    near = Neighbours(graph)
    for row in rows:
        (source, parents), (target, _) = (context_of(near, end) for end in (row.source, row.target))
        yield row._replace(
            source_definition=source, target_definition=target, source_parents=parents
        )


def context_of(near: Neighbours, label: str) -> tuple[str, str]:
    """Return a label's definition and its present parents."""
    if (place := near.facts.index.get(label)) is None:
        return "", ""
    parents = (
        near.name(step.target)
        + ("" if step.relation in ("is_a", "implies") else f" ({step.relation})")
        for step in near.parents(place)
    )
    return near.facts.terms[place].definition, "; ".join(parents)


def cells_of(row: Suggestion) -> dict[str, str]:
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
        "based_on": spreadsheet_text(row.based_on) or ("" if row.decision else UNDECIDED),
    }
    return {
        name: spelled[name] if name in spelled else spreadsheet_text(getattr(row, name))
        for name in COLUMNS
        if name not in CONTEXT
    }


def read_review_sheet(
    path: StrPath, graph: HexGraph | None, reading: ReadOptions = NO_OPTIONS
) -> ReviewSheet:
    """Read every row, however a spreadsheet saved it. With no graph, ids stay as written."""
    advice = "Give the table that infer-relations wrote, with its decision column filled in."
    if (kind := sniff(path)) not in TABLE_KINDS:
        raise wrong_kind(path, kind, advice)
    table = read_table(path, _READ, reading)
    found = {name: table.find(name, *_OTHER_HEADINGS.get(name, ())) for name in _READ}
    places = {name: at for name, at in found.items() if at is not None}
    if missing := [name for name in _REQUIRED if name not in places]:
        raise file_error(path, f"no column is headed {missing[0]}. {advice}", table.header_line)
    own = {name: at for at, name in enumerate(table.header) if name and at not in places.values()}

    records = [row for row in table.rows() if not row.cells[places["kind"]].startswith("#")]
    ids = (cells[places[end]] for _, cells in records for end in _ENDS)
    finder = None if graph is None else LabelFinder(graph, ids)
    days = _days([cells[places["date"]] for _, cells in records] if "date" in places else [])
    entries = []
    for line, cells in records:
        values = dict.fromkeys(_READ, "") | {name: cells[at] for name, at in places.items()}
        try:
            (source, target), unknown = _find_ends(finder, values)
            row = _parse_row(source, target, values)._replace(date=days.get(values["date"], ""))
        except HexlearnError as error:
            raise file_error(path, str(error), line) from None
        entries.append(
            ReviewedRow(
                line,
                row,
                unknown,
                tuple(_unguarded(values[end]) for end in _ENDS),
                parse_revisions(values["revisions"]),
                {name: cells[at] for name, at in own.items() if cells[at]},
                "" if row.date else values["date"],
            )
        )
    unclear = tally(
        "odd_dates",
        f"{path}: {{}} date[ is|s are] unclear, and kept as written. Write 2024-05-31.",
        [f"line {entry.line}, {entry.odd_date!r}" for entry in entries if entry.odd_date],
    )
    return ReviewSheet(path, entries, table, places, [*table.notes, *unclear])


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
    # The column whose relation the decision would add to the ontology.
    adds = {("accept", False): "relation", ("reject", True): "replacement"}.get(
        (decision, existing)
    )
    relations = {
        name: relation_name(values[name].casefold()) for name in ("relation", "replacement")
    }
    if adds and relations[adds] not in ("", *_RELATIONS[kind]):
        choices = " or ".join(_RELATIONS[kind])
        raise HexlearnError(f"an {kind} cannot be '{values[adds]}'. Write {choices}.")
    confidence, margin, agree, disagree = (
        _number(values[name]) for name in ("confidence", "margin", "supporting", "contradicting")
    )
    texts = {name: _unguarded(values[name]) for name in _TEXTS}
    texts["precedents"] = texts["precedents"] or _unguarded(values["pattern"])
    return Suggestion(
        kind,
        source.id,
        source.name,
        target.id,
        target.name,
        math.nan if confidence is None else confidence,
        calibrated=_FLAGS.get(fold(values["calibrated"]), False),
        margin=margin,
        supporting=None if agree is None else int(agree),
        contradicting=None if disagree is None else int(disagree),
        decision=decision,
        existing=existing,
        **relations,
        **texts,
    )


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


def _days(cells: Sequence[str]) -> dict[str, str]:
    """Return the ISO form of each cell that is surely one day, however a spreadsheet wrote it."""
    days = {c: str(np.datetime64(math.floor(day), "D")) for c, day in days_of(cells)[0].items()}
    for cell in set(cells) - days.keys():
        if len(cell) == 5 and cell.isdecimal():  # a date that lost its format is a count of days
            days[cell] = str(_SPREADSHEET_EPOCH + datetime.timedelta(int(cell)))
    return days
