"""The label names of some instances, before any graph has been asked about them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from hexlearn.data import headers
from hexlearn.data.dates import read_dates
from hexlearn.data.details import denied_rows, joined_texts
from hexlearn.data.evidence_codes import EvidenceCodes, evidence_code, evidence_in
from hexlearn.data.indicators import indicator_states, read_indicators
from hexlearn.data.label_cells import path_labels, read_label_column
from hexlearn.data.roles import Roles
from hexlearn.data.sheets import Column, Sheet
from hexlearn.errors import HexlearnError, Note, file_error, plural, tally
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.files import StrPath
from hexlearn.io.layouts import LAYOUTS
from hexlearn.io.paths import commonest_paths, level_steps

_MOST_BAD_LINES = 0.02


@dataclass(slots=True)
class Entry:
    """What is said of one instance.

    Attributes:
        labels: None if they are not known, as against known to be none.
        unknown: The labels whose own cell says neither yes nor no.
        filtered: Some of its annotations did not have the evidence that was asked for.
        day: That of its first accepted annotation, counted from 1970.
    """

    id: str
    labels: list[str] | None = None
    negatives: list[str] = field(default_factory=list)
    unknown: Sequence[str] = ()
    filtered: bool = False
    accessions: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    day: float = math.inf
    group: str | None = None


@dataclass
class Annotations:
    """The entries of some files.

    Attributes:
        source: The files, for messages.
        indicators: The labels that have a column, so that leaving one off denies it.
        id_name: The name of the column of ids, if there is one.
        label_columns: The names of those that hold the labels in their cells.
        columns: The role of every column.
        refusal: Why these labels and the instances do not belong together, if they do not.
    """

    source: str
    entries: list[Entry] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    indicators: list[str] = field(default_factory=list)
    id_name: str | None = None
    label_columns: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    refusal: str | None = None

    def extend(self, other: "Annotations") -> None:
        """Put another file's entries below these."""
        self.entries += other.entries
        self.notes += other.notes
        self.indicators += other.indicators
        self.label_columns += other.label_columns
        self.columns = other.columns | self.columns


class Collector:
    """Gathers a file's annotations by instance, and counts those that it leaves out."""

    def __init__(self, path: StrPath, evidence: EvidenceCodes) -> None:
        self.entries: dict[str, Entry] = {}
        self.bad_lines: list[str] = []
        self._path, self._evidence, self._count = path, evidence, 0
        self._refused: Counter[str] = Counter()

    def add(
        self,
        id_: str,
        labels: Iterable[str] | None,
        code: str | None = None,
        qualifier: str = "",
        day: float = math.nan,
    ) -> Entry:
        """Record labels, or with ``NOT`` in the qualifier their absence."""
        self._count += 1
        entry = self.entries.get(id_) or self.entries.setdefault(id_, Entry(id_))
        if code is not None and not self._evidence.accepts(code):
            self._refused[evidence_code(code) or "no code"] += 1
            entry.filtered = True
        elif "NOT" in re.split(r"[|,_\s]", qualifier.upper()):
            entry.negatives += labels or ()
        elif labels is not None:
            entry.labels = entry.labels or []
            entry.labels += labels
            entry.day = min(entry.day, day)  # NaN is never the less
        return entry

    def finish(self, fault: str) -> Annotations:
        """Return the entries. ``fault`` says what is wrong with a bad line, if many are."""
        bad, path = self.bad_lines, self._path
        if bad and (len(bad) >= self._count or len(bad) > max(1, _MOST_BAD_LINES * self._count)):
            cause = f"{fault} {len(bad):,} of {len(bad) + self._count:,} lines are like it."
            raise file_error(f"{path}, {bad[0]}", f"{cause} Mend them, or fetch the file again.")
        notes = tally("bad_lines", f"{path}: skipped {{}} line[|s]: {fault}", bad)
        if count := self._refused.total():
            message = f"{path}: " + plural(count, "--evidence left out {} annotation[|s].")
            codes = tuple(f"{code} ({number:,})" for code, number in self._refused.most_common(6))
            notes.append(Note("evidence_filtered", count, message, codes))
        return Annotations(str(path), list(self.entries.values()), notes)


def read_ids(sheet: Sheet, roles: Roles, rows_before: int = 0, blanks: bool = False) -> list[str]:
    """Return the rows' ids, or their numbers from 1 if the sheet has none."""
    ids = roles.ids[0].texts() if roles.ids else None
    if ids is None:
        return [str(rows_before + row + 1) for row in range(sheet.size)]
    for row, id_ in enumerate(ids):
        if not (id_ or blanks) or "\t" in id_ or "\n" in id_:
            fault = "holds a tab or a line break" if id_ else "is empty"
            cause = f"the id in the column {roles.ids[0].name!r} {fault}."
            raise sheet.error(row, f"{cause} Mend the row, or name another with --id-column.")
    if all(re.fullmatch(r"\d+\.0", id_) for id_ in ids):  # as pandas writes them beside a gap
        return [id_.removesuffix(".0") for id_ in ids]
    return ids


def row_entries(sheet: Sheet, roles: Roles, ids: Sequence[str]) -> list[Entry]:
    """Return an entry for each row, with its further ids and its group, and no labels yet."""
    others = [column.texts() or [] for column in roles.ids[1:]]
    groups = next((c.texts() for c in sheet.named([sheet.reading.group_column])), None)
    return [
        Entry(
            id_,
            symbols=tuple(cells[row] for cells in others if not cells[row].isdigit()),
            group=groups[row] if groups else None,
        )
        for row, id_ in enumerate(ids)
    ]


def sheet_annotations(
    sheet: Sheet,
    roles: Roles,
    ids: Sequence[str],
    finder: LabelFinder | None,
    evidence: EvidenceCodes,
) -> Annotations:
    """Read a sheet's labels. Rows with the same id become one entry."""
    names = [_indicator_label(column.name, finder) for column in roles.indicators]
    unknown: Sequence[Sequence[str]] = [()] * sheet.size
    notes: list[Note] = []
    if names:
        labels, unknown = _indicated_labels(sheet, roles.indicators, names)
    else:
        labels, notes = _listed_labels(sheet, roles, finder)
    fields = {field: column for column, field in reversed([*roles.details.items()])}
    denied, days = denied_rows(sheet, roles.details), np.full(sheet.size, np.nan)
    absent: list[int] = []
    if "present" in fields:
        absent = np.flatnonzero(indicator_states(fields["present"]) != 1).tolist()
    answers = (fields["answer"].texts() if "answer" in fields else None) or ()
    absent += [row for row, cell in enumerate(answers) if cell != "accept"]
    annotators = (fields["annotator"].texts() if "annotator" in fields else None) or ()
    for row in (*absent, *(row for row, cell in enumerate(annotators) if not cell)):
        labels[row] = None
    message = f"{sheet.path}: skipped {{}} row[|s] marked as no annotation."
    notes += tally("absent_rows", message, [sheet.place(row) for row in absent])
    with suppress(KeyError, HexlearnError):  # only a split by date needs them, and says so
        days = read_dates(sheet, fields["date"])
    codes = joined_texts(fields["evidence"]) if "evidence" in fields else None
    if sheet.reading.evidence_given and not codes:
        message = f"{sheet.path}: no column holds evidence codes, so --evidence left nothing out."
        notes.append(Note("no_evidence_column", 1, message))
    collector = Collector(sheet.path, evidence)
    for row, own in enumerate(row_entries(sheet, roles, ids)):
        if not own.id:
            collector.bad_lines.append(sheet.place(row))
            continue
        for some, code in _with_evidence(sheet, row, labels[row], codes[row] if codes else None):
            entry = collector.add(own.id, some, code, "NOT" * int(denied[row]), days[row])
        entry.unknown = (*entry.unknown, *unknown[row])
        entry.symbols, entry.group = (*dict.fromkeys(entry.symbols + own.symbols),), own.group
    read = collector.finish("the id is empty.")
    read.notes[:0] = notes
    read.indicators = names
    read.label_columns = [column.name for column in roles.labels]
    return read


def _with_evidence(
    sheet: Sheet, row: int, labels: list[str] | None, cell: str | None
) -> list[tuple[list[str] | None, str | None]]:
    """Pair a row's labels with its codes: one for all, one for each, or several for one."""
    codes = evidence_in(cell or "")
    if len(codes) < 2:
        return [(labels, codes[0] if codes else cell)]
    if not labels or len(labels) == 1:
        return [(labels, code) for code in codes]
    if len(codes) != len(labels):
        cause = f"it has {len(labels)} labels and {len(codes)} evidence codes."
        raise sheet.error(row, f"{cause} Give each label its code, or a row of its own.")
    return [([label], code) for label, code in zip(labels, codes, strict=True)]


def _indicated_labels(
    sheet: Sheet, columns: list[Column], names: list[str]
) -> tuple[list[list[str] | None], list[list[str]]]:
    """Return each row's labels that are on, or None if no cell is known, and the unknown ones."""
    on, unknown = (
        [[names[at] for at in cells.indices[a:b].tolist()] for a, b in pairwise(cells.indptr)]
        for cells in read_indicators(sheet, columns)
    )
    pairs = zip(on, unknown, strict=True)
    return [None if len(gaps) == len(names) else row for row, gaps in pairs], unknown


def _listed_labels(
    sheet: Sheet, roles: Roles, finder: LabelFinder | None
) -> tuple[list[list[str] | None], list[Note]]:
    rows: list[list[str] | None] = [None] * sheet.size
    if roles.labels == sheet.named(sheet.reading.levels):
        found: dict[tuple[str, ...], list[str] | None] = {}
        for row, levels in enumerate(zip(*(c.texts() or [] for c in roles.labels), strict=False)):
            try:
                rows[row] = found.get(levels) or path_labels(level_steps(levels), finder) or None
            except HexlearnError as error:
                raise sheet.error(row, str(error)) from None
            found[levels] = rows[row]
    else:
        usual = LAYOUTS["annotations"][roles.layout].get("label_separator")
        for column in roles.labels:
            pairs = zip(rows, read_label_column(sheet, column, finder, usual), strict=True)
            rows = [new if old is None else old + (new or []) for old, new in pairs]
    if finder or any(column.declared for column in roles.labels):
        return rows, []
    spellings = commonest_paths(Counter(name for names in rows for name in names or ()))
    merged = [f"{name} as {other}" for name, other in spellings.items() if name != other]
    message = f"{sheet.path}: read {{}} label[|s] in their commoner letter case."
    rows = [names and [spellings[name] for name in names] for names in rows]
    said = sheet.reading.label_separator or sheet.reading.levels
    escaped = any("\\," in cell for column in roles.labels for cell in column.texts() or ())
    commas = [] if said or escaped else [name for name in spellings if "," in name]
    kept = (
        f"{sheet.path}: took the comma in {{}} label[|s] for part of the name. If commas part "
        'labels, give --label-separator ",".'
    )
    return rows, [*tally("label_spellings", message, merged), *tally("label_commas", kept, commas)]


def _indicator_label(name: str, finder: LabelFinder | None) -> str:
    if finder and finder.knows(name):
        return name
    bare = headers.without_label_prefix(name)
    return name if bare.isdigit() and finder is None else bare
