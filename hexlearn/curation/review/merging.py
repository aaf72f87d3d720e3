"""Merge reviewed sheets into ``decisions.tsv``, three ways.

A sheet's row knows the revisions that its curator had seen. It replaces the file's row if the
file's present revision is among them. If not, both changed meanwhile, and they agree or conflict.
"""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Literal

from hexlearn.curation.neighbours import Neighbours
from hexlearn.curation.review.decisions import Record, clash_notes, records_of
from hexlearn.curation.review.log import DEFAULT_PATH, editing, write_log
from hexlearn.curation.review.revisions import Revision, digest, parse_revisions, verdict_of
from hexlearn.curation.review.sheet import ReviewedRow, ReviewSheet, as_axiom, read_review_sheet
from hexlearn.curation.suggestions import Key, Suggestion
from hexlearn.errors import HexlearnError, Note, file_error, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions

_CONFLICTS_SHOWN = 10
REMOVED_SINCE = (
    "{} accepted row[ is|s are] not added, since the edge is also rejected as an existing one. To "
    "add one after all, give hexlearn decide the pair with existing yes and decision clear."
)


class Standing(Enum):
    """How a sheet's row stands to the file's."""

    KNOWN = auto()  # it is the file's own, or one that the file has since replaced
    LATER = auto()
    WITHDRAWN = auto()  # its curator made a change and took it back, and the file saw neither
    AGREES = auto()
    CONFLICTS = auto()


@dataclass(frozen=True)
class Change:
    """A decided row of a sheet, beside the file's record of the same pair.

    Attributes:
        entry: Its revisions are those that the sheet brings. The last describes the row.
        base: The file's revision when the row was listed.
    """

    entry: ReviewedRow
    base: Revision | None
    standing: Standing

    @classmethod
    def of(cls, path: StrPath, entry: ReviewedRow, held: Record | None, by: str = "") -> "Change":
        """Compare a row of the sheet at ``path``. ``by`` decided it, unless it says otherwise."""
        row, revisions = entry.row, list(entry.revisions)
        base = next(iter(parse_revisions(row.based_on)), None)
        last = revisions[-1] if revisions else base
        # A sheet that was typed, or that an earlier release wrote, does not say what it has seen.
        blind = not (row.based_on or revisions)
        if held and not row.relation:
            row = row._replace(relation=held.entry.row.relation)
        if not (last and last.describes(row)):
            if last and last.signature == f"{row.date} {row.by}".strip():  # the list carried these
                row = row._replace(date="", by="")
            elif blind and held and _carries_signature(row, held):
                row = row._replace(date="", by=by or row.by)
            row = row._replace(by=row.by or by)
            context = [Path(path).name] if blind else [last.id if last else "", row.by]
            revisions.append(
                Revision.of(row, *context, origin=digest(str(Path(path).resolve()))[:4])
            )
        entry = replace(entry, row=row, revisions=revisions)
        return cls(entry, base, _standing(entry, base, held, blind))


def _carries_signature(row: Suggestion, held: Record) -> bool:
    """An earlier release's list gave a row its recorded day and curator, which an edit leaves."""
    ours = held.entry.row
    same = bool(row.date) and (row.date, row.by) == (ours.date, ours.by)
    return same and verdict_of(row) != held.head.verdict


def _standing(
    entry: ReviewedRow, base: Revision | None, held: Record | None, blind: bool
) -> Standing:
    row, brought = entry.row, {revision.id for revision in entry.revisions}
    if not brought:
        return Standing.KNOWN
    if held is None:
        return Standing.KNOWN if blind and row.decision == "clear" else Standing.LATER
    head, ours, new = held.head, held.entry.row, entry.revisions[-1]
    if new.id in held.ids:
        return Standing.KNOWN
    outdated = row.date and row.date < ours.date
    if new.origin and new.origin == head.origin and not (row.by and ours.by and row.by != ours.by):
        # The sheet that made the file's decision has been edited since, which is no conflict.
        repeated = new.verdict == head.verdict and (not row.note or head.describes(row))
        return Standing.KNOWN if repeated or outdated else Standing.LATER
    if blind:
        # An earlier release kept no revisions, so its rows are known by their words alone.
        replaced = Revision.of(row).id in held.ids - {head.id} and not held.clash
        repeated = head.describes(row) and bool(row.date)
        return Standing.KNOWN if replaced or repeated or outdated else Standing.LATER
    if head.id in brought or (base and head.id == base.id):
        return Standing.LATER
    if not brought & held.ids and new.verdict == (base.verdict if base else "clear"):
        unchanged = base is None or base.describes(row)
        if unchanged or new.verdict != head.verdict:
            return Standing.WITHDRAWN
    return Standing.AGREES if new.verdict == head.verdict else Standing.CONFLICTS


@dataclass(frozen=True)
class Recording:
    """What merging some sheets did.

    Attributes:
        changed: Each row whose decision or relation was replaced or cleared, before and after.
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
    *,
    conflicts: Literal["stop", "keep", "replace"] = "stop",
    reading: ReadOptions = NO_OPTIONS,
) -> Recording:
    """Merge the sheets' decisions into the file: all of them, or after a conflict none.

    Args:
        graph: Finds ids again that a spreadsheet changed, or that a new release replaced.
        by: Who decided the rows that do not say.
        conflicts: Where a sheet and the file both changed a row: ``keep`` the file's decision, or
            ``replace`` it.
    """
    read = [read_review_sheet(each, graph, reading) for each in sheets]
    with editing(path, graph) as log:
        before = records_of(log)
        merge = _Merge(dict(before), by, (today or datetime.date.today()).isoformat(), conflicts)
        for sheet in read:
            if not (Path(path).exists() and Path(sheet.path).samefile(path)):
                merge.take(sheet)
        if merge.conflicts and conflicts == "stop":
            raise _conflict_error(path, merge.conflicts)
        touched = {k: each.entry for k, each in merge.records.items() if each is not before.get(k)}
        if touched or log.table is None:
            changed = [
                replace(entry, line=old.line)
                for key, entry in touched.items()
                for old in (before[key].rows if key in before else ())
            ]
            write_log(log, changed, [entry for key, entry in touched.items() if key not in before])

    done = Recording([], [], [], [*log.notes, *(note for sheet in read for note in sheet.notes)])
    done.rows.extend(each.entry.row for each in merge.records.values() if each.entry.row.decision)
    for key, entry in touched.items():
        if key not in before or not before[key].entry.row.decision:
            done.added.extend([entry.row] * bool(entry.row.decision))
        elif verdict_of(before[key].entry.row) != verdict_of(entry.row):
            done.changed.append((before[key].entry.row, entry.row))
    done.notes.extend([*clash_notes(path, merge.records), *merge.notes(path)])
    given = {entry.row.key for sheet in read for entry in sheet.decided}
    blocked = [row for row in done.rows if row.key in given and removed_since(row, merge.records)]
    done.notes.extend(tally("removed_since", REMOVED_SINCE, [row.statement for row in blocked]))
    done.notes.extend(_misnamed_edges(touched.values(), graph) if graph else ())
    return done


def _misnamed_edges(entries: Iterable[ReviewedRow], graph: HexGraph) -> list[Note]:
    """One changes a suggestion's ``relation``. To do so on an existing edge changes nothing."""
    near, misnamed = Neighbours(graph), []
    for row in (entry.row for entry in entries if entry.row.existing and not entry.unknown):
        steps = near.parents(graph.index[row.source])
        stated = {step.relation for step in steps if step.target == graph.index[row.target]}
        if stated | {row.relation} == {"is_a", "part_of"} and row.replacement not in stated:
            misnamed += [row.statement] * (row.relation not in stated)
    return tally(
        "misnamed_edges",
        "{} row[ gives|s give] an existing edge another relation than it has, which changes "
        "nothing. Put relation back, reject the row, and write the new one under replacement.",
        misnamed,
    )


def decided_once(sheet: ReviewSheet) -> Iterator[ReviewedRow]:
    """Yield the first decided row of each pair. Another that disagrees is an error."""
    firsts: dict[Key, ReviewedRow] = {}
    # Another branch's decisions.tsv has no word for a decision that was taken back.
    for entry in sheet.entries:
        if not entry.row.decision and entry.revisions and entry.revisions[-1].verdict == "clear":
            entry = replace(entry, row=entry.row._replace(decision="clear"))
        if not entry.row.decision:
            continue
        first = firsts.setdefault(entry.row.key, entry)
        if first is entry:
            yield entry
        elif verdict_of(first.row) != verdict_of(entry.row):
            raise file_error(
                sheet.path,
                f"two rows disagree on {entry.row.statement}: line {first.line} says "
                f"{verdict_of(first.row)}, and this one {verdict_of(entry.row)}. Keep one of them.",
                entry.line,
            )


def undoes(doubt: Suggestion, accepted: Suggestion) -> bool:
    """An edge that was accepted, added and then rejected must not be added again."""
    same = doubt.relation in ("", as_axiom(accepted).relation)
    return doubt.decision == "reject" and same and not accepted.date > doubt.date


def removed_since(row: Suggestion, records: Mapping[Key, Record]) -> bool:
    """Return whether the row is an accepted suggestion that a recorded removal overrules."""
    removal = None if row.existing else records.get(row._replace(existing=True).key)
    return row.decision == "accept" and removal is not None and undoes(removal.entry.row, row)


def spell_decision(row: Suggestion) -> str:
    """Return a decision with its day, curator and note, as ``accept is_a (2024-05-31, Kim)``."""
    details = ", ".join(filter(None, [row.date, row.by, row.note and repr(row.note)]))
    return verdict_of(row) + (details and f" ({details})")


@dataclass
class _Merge:
    """The records as the sheets so far leave them, and what there is to tell."""

    records: dict[Key, Record]
    by: str
    today: str
    on_conflict: str
    conflicts: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    lone_notes: list[str] = field(default_factory=list)

    def take(self, sheet: ReviewSheet) -> None:
        self.lone_notes += [
            f"{sheet.path}, line {entry.line}"
            for entry in sheet.entries
            if entry.row.note and not entry.row.decision
        ]
        for entry in decided_once(sheet):
            held, place = self.records.get(entry.row.key), f"{sheet.path}, line {entry.line}"
            change = Change.of(sheet.path, entry, held, self.by)
            standing, theirs = change.standing, self._signed(change.entry)
            if held is None:
                if standing is Standing.LATER:
                    self.records[entry.row.key] = Record(theirs)
                    self.unknown += [f"{place} ({entry.unknown})"] * bool(entry.unknown)
                continue
            ours = held.entry.row
            if standing is Standing.CONFLICTS:
                self.conflicts.append(
                    f"{place}: {entry.row.statement}: the sheet says "
                    f"{spell_decision(change.entry.row)}, the file {spell_decision(ours)}"
                )
            if standing is not Standing.KNOWN:
                wins = standing is Standing.CONFLICTS and self.on_conflict == "replace"
                self.records[entry.row.key] = _merged(
                    held, theirs, Standing.LATER if wins else standing
                )
            elif change.entry.revisions and verdict_of(ours) != verdict_of(theirs.row):
                self.outdated.append(f"{place} ({entry.row.statement})")

    def _signed(self, entry: ReviewedRow) -> ReviewedRow:
        """Give a row its day and curator. A decision that is taken back leaves an empty cell."""
        row = entry.row._replace(
            date=entry.row.date or ("" if entry.odd_date else self.today),
            by=entry.row.by or self.by,
            decision="" if entry.row.decision == "clear" else entry.row.decision,
        )
        signature = Revision.of(row).signature
        last = [revision._replace(signature=signature) for revision in entry.revisions[-1:]]
        return replace(entry, row=row, revisions=[*entry.revisions[:-1], *last])

    def notes(self, path: StrPath) -> list[Note]:
        side = "the sheet's" if self.on_conflict == "replace" else "the file's"
        return [
            *tally("conflicts", f"Took {side} decision in {{}} conflict[|s].", self.conflicts),
            *tally(
                "outdated_decisions",
                f"Left out {{}} decision[|s] that {path} has replaced since. To decide so after "
                "all, give the row a new note and empty its date.",
                self.outdated,
            ),
            *tally(
                "undecided_notes",
                "Left out {} note[ on a row|s on rows] with no decision. Mark a row unsure to keep "
                "its note.",
                self.lone_notes,
            ),
            *tally(
                "unknown_decided",
                "Recorded {} decision[|s] about a term that is not in the graph.",
                self.unknown,
            ),
        ]


def _merged(held: Record, theirs: ReviewedRow, standing: Standing) -> Record:
    """Return the record with a sheet's revisions in it, and its decision where that stands."""
    ours, new = held.entry, theirs.revisions[-1]
    unseen = [revision for revision in theirs.revisions if revision.id not in held.ids]
    if standing in (Standing.WITHDRAWN, Standing.CONFLICTS):
        revisions = [*ours.revisions[:-1], *unseen, held.head]
        return replace(held, entry=replace(ours, revisions=revisions))
    if standing is Standing.AGREES:
        # A new revision, so that neither curator can later overrule the other without seeing it.
        notes = dict.fromkeys(filter(None, (ours.row.note, theirs.row.note)))
        row = ours.row._replace(note="; ".join(notes))
        entry = replace(ours, row=row, own={**theirs.own, **ours.own})
        return Record(
            replace(
                entry, revisions=[*ours.revisions, *unseen, Revision.of(row, held.head.id, new.id)]
            )
        )
    entry = theirs
    if new.verdict == held.head.verdict and not held.clash:  # only the note differs
        typed = not theirs.row.based_on
        note = theirs.row.note or (ours.row.note if typed else "")
        row = ours.row._replace(note=note, by=ours.row.by or theirs.row.by)
        entry, new = replace(ours, row=row, own=theirs.own), new._replace(note=row.note)
    earlier = [each for each in (*ours.revisions, *unseen) if each.id != new.id]
    return Record(replace(entry, revisions=[*earlier, new]))


def _conflict_error(path: StrPath, conflicts: Sequence[str]) -> HexlearnError:
    lines = [
        plural(len(conflicts), "{} decision[ conflicts|s conflict] with ")
        + f"{path}, which changed after the sheet was listed. Nothing was recorded.",
        *(f"  {each}" for each in conflicts[:_CONFLICTS_SHOWN]),
        *(
            [f"  and {len(conflicts) - _CONFLICTS_SHOWN:,} more"]
            * (len(conflicts) > _CONFLICTS_SHOWN)
        ),
        "Add --conflicts keep to let the file's decisions stand, or --conflicts replace for the "
        "sheet's. Either way the sheet's other rows are recorded.",
    ]
    return HexlearnError("\n".join(lines))
