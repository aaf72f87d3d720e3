"""The label names of some instances, before any graph has been asked about them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from hexlearn.data import headers
from hexlearn.data.evidence import Evidence, evidence_code, is_evidence
from hexlearn.data.label_cells import read_indicator, read_label_column
from hexlearn.data.roles import Roles
from hexlearn.data.sheets import Sheet
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import commonest_spellings, name_key
from hexlearn.io.files import StrPath


@dataclass(slots=True)
class Entry:
    """What is said of one instance.

    Attributes:
        labels: None if they are not known, as against known to be none.
        filtered: Some of its annotations did not have the evidence that was asked for.
    """

    id: str
    labels: list[str] | None = None
    negatives: list[str] = field(default_factory=list)
    filtered: bool = False
    accessions: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()


@dataclass
class Annotations:
    """The entries of some files.

    Attributes:
        source: The files, for messages.
        indicators: The labels that have a column, so that leaving one off denies it.
        id_name: The name of the column of ids, if there is one.
        refusal: Why these labels and the instances do not belong together, if they do not.
    """

    source: str
    entries: list[Entry] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    indicators: list[str] = field(default_factory=list)
    id_name: str | None = None
    refusal: str | None = None

    def extend(self, other: "Annotations") -> None:
        """Put another file's entries below these."""
        self.entries += other.entries
        self.notes += other.notes
        self.indicators += other.indicators


class Collector:
    """Gathers a file's annotations by instance, and counts those that lack the evidence."""

    def __init__(self, path: StrPath, evidence: Evidence) -> None:
        self.entries: dict[str, Entry] = {}
        self._path = path
        self._evidence = evidence
        self._refused: Counter[str] = Counter()

    def add(
        self, id_: str, labels: Iterable[str] | None, code: str | None = None, qualifier: str = ""
    ) -> Entry:
        """Record labels, or with ``NOT`` in the qualifier their absence."""
        entry = self.entries.get(id_) or self.entries.setdefault(id_, Entry(id_))
        if code is not None and not self._evidence.accepts(evidence_code(code)):
            self._refused[evidence_code(code) or "no code"] += 1
            entry.filtered = True
        elif "NOT" in qualifier.upper().replace("|", " ").split():
            entry.negatives += labels or ()
        elif labels is not None:
            entry.labels = entry.labels or []
            entry.labels += labels
        return entry

    def notes(self) -> list[Note]:
        """Say how many annotations the evidence filter took."""
        count = self._refused.total()
        message = f"{self._path}: left out {count:,} annotation(s) for their evidence (--evidence)."
        codes = tuple(f"{code} ({number:,})" for code, number in self._refused.most_common(6))
        return [Note("evidence_filtered", count, message, codes)] if count else []


def sheet_annotations(
    sheet: Sheet, roles: Roles, ids: Sequence[str], finder: LabelFinder | None, evidence: Evidence
) -> Annotations:
    """Read a sheet's labels. Rows with the same id become one entry."""
    rows, notes = _row_labels(sheet, roles, finder)
    codes = _cells_named(sheet, headers.EVIDENCE_NAMES)
    if codes and 2 * sum(map(is_evidence, codes)) <= len(codes):
        codes = None
    qualifiers = _cells_named(sheet, headers.QUALIFIER_NAMES)
    other_ids = [column.texts() or [] for column in roles.ids[1:]]
    collector = Collector(sheet.path, evidence)
    for row, id_ in enumerate(ids):
        code, qualifier = codes[row] if codes else None, qualifiers[row] if qualifiers else ""
        entry = collector.add(id_, rows[row], code, qualifier)
        entry.symbols = tuple(cells[row] for cells in other_ids if not cells[row].isdigit())
    return Annotations(
        str(sheet.path),
        list(collector.entries.values()),
        [*notes, *collector.notes()],
        [_indicator_label(column.name, finder) for column in roles.indicators],
        roles.ids[0].name if roles.ids else None,
    )


def _row_labels(
    sheet: Sheet, roles: Roles, finder: LabelFinder | None
) -> tuple[list[list[str] | None], list[Note]]:
    rows: list[list[str] | None] = [None] * sheet.size
    for column in roles.labels:
        cells = read_label_column(sheet, column, finder.knows if finder else None)
        rows = [
            new if old is None else old + (new or []) for old, new in zip(rows, cells, strict=True)
        ]
    notes = []
    if roles.indicators:
        lists: list[list[str]] = [[] for _ in rows]
        gaps = np.zeros(sheet.size, np.int64)
        for column in roles.indicators:
            states, name = read_indicator(sheet, column), _indicator_label(column.name, finder)
            gaps += np.isnan(states)
            for row in np.flatnonzero(states == 1).tolist():
                lists[row].append(name)
        unknown = gaps == len(roles.indicators)
        rows = [None if unknown[row] else names for row, names in enumerate(lists)]
        if count := int(gaps[~unknown].sum()):
            message = f"{sheet.path}: read {count:,} missing cell(s) in the label columns as 0."
            notes.append(Note("missing_indicators", count, message))
    elif finder is None and not any(column.declared for column in roles.labels):
        spellings = commonest_spellings(Counter(name for names in rows for name in names or ()))
        rows = [names and [spellings[name] for name in names] for names in rows]
        merged = [f"{name} as {other}" for name, other in spellings.items() if name != other]
        message = f"{sheet.path}: read {{}} label(s) in their commoner letter case."
        notes += tally("label_spellings", message, merged)
    return rows, notes


def _indicator_label(name: str, finder: LabelFinder | None) -> str:
    if finder and finder.knows(name):
        return name
    bare = headers.without_label_prefix(name)
    return name if bare.isdigit() and finder is None else bare


def _cells_named(sheet: Sheet, names: Sequence[str]) -> list[str] | None:
    columns = (column for column in sheet.columns if name_key(column.name) in names)
    return next((column.texts() for column in columns), None)


def unlabelled_rows(sheet: Sheet, roles: Roles, ids: Sequence[str]) -> Annotations:
    """Return an entry for each row, with every id by which a file of labels may know it."""
    if not roles.ids:
        raise file_error(
            sheet.path,
            "its rows have no ids, and labels are joined by id, never by row. Add a column 'id' "
            "or, beside X_embeds.npy, a file X_ids.npy.",
        )
    others = [column.texts() or [] for column in roles.ids[1:]]
    entries = [
        Entry(id_, symbols=tuple(cells[row] for cells in others if not cells[row].isdigit()))
        for row, id_ in enumerate(ids)
    ]
    return Annotations(str(sheet.path), entries)
