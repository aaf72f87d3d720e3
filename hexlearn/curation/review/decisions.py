"""What ``decisions.tsv`` says of each pair, for lists, pages and exports to follow."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from hexlearn.curation.review.log import DEFAULT_PATH, read_log
from hexlearn.curation.review.revisions import UNDECIDED, Revision, digest, verdict_of
from hexlearn.curation.review.sheet import ReviewedRow, ReviewSheet
from hexlearn.curation.suggestions import Key, Suggestion
from hexlearn.errors import Note, file_error, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath

__all__ = ["DEFAULT_PATH", "Decisions", "Record", "records_of"]


@dataclass(frozen=True)
class Record:
    """The rows of the file about one pair. There are several after terms or branches were merged.

    Attributes:
        entry: The row that stands, with the revisions of them all. Its last revision describes it.
        clash: If a merge of terms made the rows disagree, how. The pair then counts as unsure.
    """

    entry: ReviewedRow
    rows: Sequence[ReviewedRow] = ()
    clash: str = ""

    @property
    def head(self) -> Revision:
        """The present revision."""
        return self.entry.revisions[-1]

    @property
    def ids(self) -> set[str]:
        """The ids of every revision that the file has seen."""
        return {revision.id for revision in self.entry.revisions}


def records_of(log: ReviewSheet) -> dict[Key, Record]:
    """Gather the rows by pair. Two that disagree, on the very same ids, are an error."""
    groups = defaultdict(list)
    for entry in log.entries:
        row = entry.row._replace(decision="") if entry.row.decision == "clear" else entry.row
        revisions = list(entry.revisions)
        if not (revisions and revisions[-1].describes(row)):  # someone wrote it by hand
            revisions.append(Revision.of(row, *(last.id for last in revisions[-1:])))
        groups[row.key].append(replace(entry, row=row, revisions=revisions))
    return {key: _record(log, rows) for key, rows in groups.items()}


def _record(log: ReviewSheet, rows: Sequence[ReviewedRow]) -> Record:
    if len(rows) == 1:
        return Record(rows[0], rows)
    # After git has merged two branches, a row may stand beside its own later revision.
    earlier = {revision.id for entry in rows for revision in entry.revisions[:-1]}
    latest = [entry for entry in rows if entry.revisions[-1].id not in earlier] or rows
    first, *others = [entry for entry in latest if entry.row.decision] or latest
    seen = [each for entry in rows for each in entry.revisions if each != first.revisions[-1]]
    entry = replace(first, revisions=[*dict.fromkeys(seen), first.revisions[-1]])
    rival = next((e for e in others if verdict_of(e.row) != verdict_of(first.row)), None)
    if rival is None:
        return Record(entry, rows)
    if set(first.written) == set(rival.written):
        raise file_error(
            log.path,
            f"two rows disagree on {first.row.statement}: line {first.line} says "
            f"{verdict_of(first.row)}, and this one {verdict_of(rival.row)}. Agree on one of them, "
            "and put # at the start of the other's line.",
            rival.line,
        )
    clash = " and ".join(
        f"{each.row.decision} of {' '.join(each.written)} (line {each.line})"
        for each in (first, rival)
    )
    row = first.row._replace(decision="unsure", note=f"Merged terms: {clash}", by="", date="")
    head = Revision.of(row)._replace(id=digest(*(each.id for each in entry.revisions)))
    return Record(replace(entry, row=row, revisions=[*entry.revisions, head]), rows, clash)


def clash_notes(path: StrPath, records: Mapping[Key, Record]) -> list[Note]:
    """Name the pairs on which a merge of terms made two rows disagree."""
    return tally(
        "merged_clashes",
        f"{path}: after a merge of terms, the decisions on {{}} pair[|s] clash. Both rows are "
        "kept, and count as unsure until you decide the pair again.",
        [f"{each.entry.row.statement}: {each.clash}" for each in records.values() if each.clash],
    )


@dataclass(frozen=True)
class Decisions:
    """What earlier rounds settled.

    Attributes:
        records: Each pair of the file, also those whose decision was taken back.
        path: Where they were read, if anywhere.
    """

    records: Mapping[Key, Record] = field(default_factory=dict)
    path: StrPath | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def read(cls, graph: HexGraph, path: StrPath | None = None) -> Self:
        """Read ``path``, or else ``decisions.tsv`` if there is one."""
        if path is None and not Path(DEFAULT_PATH).is_file():
            return cls()
        log = read_log(path or DEFAULT_PATH, graph)
        records = records_of(log)
        retired = tally(
            "unknown_rejected",
            "Ignored {} decision[|s] about a term that is not in the graph.",
            [f"{log.path}, line {entry.line}" for entry in log.decided if entry.unknown],
        )
        count = sum(bool(each.entry.row.decision) for each in records.values())
        said = plural(count, "Read {} decision[|s]")
        read = Note("decisions", count, f"{said} from {log.path}.")
        return cls(records, log.path, (read, *log.notes, *clash_notes(log.path, records), *retired))

    @cached_property
    def recorded(self) -> dict[Key, Suggestion]:
        """The rows that have a decision."""
        return {
            key: each.entry.row for key, each in self.records.items() if each.entry.row.decision
        }

    def having(self, decision: str, existing: bool | None = None) -> list[Suggestion]:
        """Return the rows with this decision: on existing edges, on suggestions, or on both."""
        rows = self.recorded.values()
        return [
            row for row in rows if row.decision == decision and existing in (None, row.existing)
        ]

    def mark(self, rows: Sequence[Suggestion]) -> list[Suggestion]:
        """Give each undecided row what the file says of it, and the revision that this is."""
        return [row if row.decision else self.as_recorded(row) for row in rows]

    def as_recorded(self, row: Suggestion) -> Suggestion:
        """Return a row with the file's decision on it, in place of any that it had."""
        row = row._replace(decision="", date="", by="", based_on=UNDECIDED)
        if (record := self.records.get(row.key)) is None:
            return row
        if (held := record.entry.row).decision:
            row = row._replace(
                relation=row.relation if row.existing else held.relation or row.relation,
                replacement=held.replacement if held.decision == "reject" else row.replacement,
                decision=held.decision,
                date=held.date,
                by=held.by,
            )
        row = row._replace(note=held.note if held.decision else "")
        return row._replace(
            based_on=str(record.head._replace(verdict=verdict_of(row), note=row.note))
        )
