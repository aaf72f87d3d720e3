"""``decisions.tsv``: every decision that a curator has made, one line each, sorted for git."""

import csv
import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hexlearn.curation.review.sheet import ReviewedRow, ReviewSheet, cells_of, read_review_sheet
from hexlearn.curation.suggestions import Key, Suggestion
from hexlearn.errors import Note, file_error, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, check_writable, spreadsheet_text

DEFAULT_PATH = "decisions.tsv"


@dataclass(frozen=True)
class Decisions:
    """What earlier rounds settled, for the next list to respect.

    Attributes:
        recorded: The rows of ``decisions.tsv``. Only the unsure ones are listed again.
        path: Where the recorded rows were read, if anywhere.
    """

    recorded: Mapping[Key, Suggestion] = field(default_factory=dict)
    path: StrPath | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def read(cls, graph: HexGraph, path: StrPath | None = None) -> "Decisions":
        """Read ``path``, or else ``decisions.tsv`` if there is one."""
        if path is None and not Path(DEFAULT_PATH).is_file():
            return cls()
        log = _read_log(path or DEFAULT_PATH, graph)
        recorded = {entry.row.key: entry.row for entry in log.decided}
        message = plural(len(recorded), "Read {} decision[|s] from ") + f"{log.path}."
        retired = tally(
            "unknown_rejected",
            "Ignored {} decision[|s] about a term that is not in the graph.",
            [f"{log.path}, line {entry.line}" for entry in log.decided if entry.unknown],
        )
        notes = (*log.notes, Note("decisions", len(recorded), message), *retired)
        return cls(recorded, log.path, notes)

    def having(self, decision: str) -> list[Suggestion]:
        """Return the rows with this decision."""
        return [row for row in self.recorded.values() if row.decision == decision]

    def mark(self, rows: Sequence[Suggestion]) -> list[Suggestion]:
        """Give each undecided row the decision that was made on it, with the chosen relation."""
        marked = []
        for row in rows:
            earlier = self.recorded.get(row.key)
            # To reject a suggestion is not to ask for the removal of an edge added since.
            if earlier and not row.decision and (earlier.existing or not row.existing):
                row = row._replace(
                    relation=earlier.relation or row.relation,
                    decision=earlier.decision,
                    note=row.note or earlier.note,
                    date=earlier.date,
                    by=earlier.by,
                )
            marked.append(row)
        return marked


@dataclass(frozen=True)
class Recording:
    """What merging some sheets did.

    Attributes:
        changed: Each row whose decision or relation was replaced, before and after.
        rows: All decisions that the file now holds.
    """

    added: list[Suggestion]
    changed: list[tuple[Suggestion, Suggestion]]
    rows: list[Suggestion]
    notes: list[Note]


def record_decisions(
    sheets: Sequence[StrPath],
    path: StrPath = DEFAULT_PATH,
    graph: HexGraph | None = None,
    by: str = "",
    today: datetime.date | None = None,
) -> Recording:
    """Merge the sheets' decisions into the file. The later of two decisions on a pair stands.

    Args:
        graph: Finds ids again that a spreadsheet changed, or that a new release replaced.
        by: Who decided the rows that do not say.
    """
    check_writable(path)
    log = _read_log(path, graph) if Path(path).exists() else ReviewSheet(path, [])
    day = (today or datetime.date.today()).isoformat()
    entries: dict[Key, ReviewedRow] = {}
    for entry in log.entries:
        if entry.row.decision or entry.row.key not in entries:
            entries[entry.row.key] = entry
    added, changed, notes = [], [], list(log.notes)
    outdated, undecided, unknown = [], [], []
    for sheet in [read_review_sheet(each, graph) for each in sheets]:
        notes += [*sheet.notes, *sheet.note_own_columns()]
        for entry in sheet.entries:
            row, place = entry.row, f"{sheet.path}, line {entry.line}"
            if not row.decision:
                undecided += [place] * bool(row.note)
                continue
            held = entries.get(row.key)
            old = held.row if held and held.row.decision else None
            if old and not _differs(old, row):
                stale = row.date and row.date < old.date
                new = old if stale else old._replace(note=row.note or old.note)
            elif old and row.date and row.date < old.date:
                outdated.append(f"{place} ({row.statement})")
                continue
            elif old:
                new = _replacing(old, row, day, by)
                changed.append((old, new))
            else:
                new = row._replace(date=row.date or day, by=row.by or by)
                added.append(new)
                unknown += [f"{place} ({entry.unknown})"] * bool(entry.unknown)
            entries[row.key] = replace(held, row=new) if held else ReviewedRow(0, new)

    ordered = [entries[key] for key in sorted(entries, key=lambda key: (*key[1:], key[0]))]
    _write_log(path, ordered, log.own_columns)
    notes += tally(
        "outdated_decisions",
        f"Kept {{}} decision(s) in {path} that are dated later than the sheet's. To replace one, "
        "empty the sheet's date.",
        outdated,
    )
    notes += tally(
        "undecided_notes",
        "Left out {} note(s) on rows with no decision. Mark a row unsure to keep its note.",
        undecided,
    )
    notes += tally(
        "unknown_decided",
        "Recorded {} row(s) that name a label which is not in the graph.",
        unknown,
    )
    return Recording(added, changed, [e.row for e in ordered if e.row.decision], notes)


def _differs(old: Suggestion, new: Suggestion) -> bool:
    relation = new.relation or old.relation
    return (old.decision, old.relation, old.existing) != (new.decision, relation, new.existing)


def _replacing(old: Suggestion, new: Suggestion, today: str, by: str) -> Suggestion:
    """A list carries a row's date and author along, so unchanged ones are not this decision's."""
    if (new.date, new.by) == (old.date, old.by):
        new = new._replace(date="", by=by or old.by)
    return new._replace(
        relation=new.relation or old.relation, date=new.date or today, by=new.by or by
    )


def _read_log(path: StrPath, graph: HexGraph | None) -> ReviewSheet:
    if not Path(path).is_file():
        raise file_error(path, "there is no such file. hexlearn decide writes it.")
    return read_review_sheet(path, graph) if Path(path).stat().st_size else ReviewSheet(path, [])


def _write_log(path: StrPath, entries: Sequence[ReviewedRow], own_columns: Sequence[str]) -> None:
    with atomic_text(path) as stream:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow([*Suggestion._fields, *map(spreadsheet_text, own_columns)])
        for entry in entries:
            own = (spreadsheet_text(entry.own.get(name, "")) for name in own_columns)
            table.writerow([*cells_of(entry.row), *own])
