"""Read data files and a file of labels, and line up their rows. The graph is only consulted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hexlearn.data import joining, readers
from hexlearn.data.annotations import Annotations, Entry, sheet_annotations
from hexlearn.data.columns import Columns
from hexlearn.data.evidence import Evidence
from hexlearn.data.features import columns_like, read_features
from hexlearn.data.instances import Features
from hexlearn.data.matching import LabelMatcher
from hexlearn.data.readers.gaf import read_annotations
from hexlearn.data.roles import Roles, assign_roles
from hexlearn.data.sheets import NoFeaturesError, Sheet, with_indicators
from hexlearn.data.spelling import listing
from hexlearn.data.targets import almost_nothing
from hexlearn.data.texts import kind_of
from hexlearn.data.views import blocks as row_blocks
from hexlearn.data.views import stack_rows
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff, wrong_kind
from hexlearn_ontologies.mulan import read_mulan

_ANNOTATION_KINDS = (FileFormat.GAF, FileFormat.GPAD)
_UNLABELLED_KINDS = (FileFormat.FASTA, FileFormat.NPY)


@dataclass(frozen=True)
class Gathered:
    """An entry for each row of the data, and its features if they were asked for.

    Attributes:
        source: The files of the labels, for messages.
        refusal: Why the two kinds of file do not belong together, if they do not.
    """

    entries: list[Entry]
    features: Features | None
    indicators: list[str]
    source: str
    notes: list[Note]
    refusal: str | None


def gather(
    paths: Sequence[StrPath],
    labels: StrPath | None,
    evidence: str,
    matcher: LabelMatcher | None,
    *,
    with_features: bool,
    like: Columns | None = None,
) -> Gathered:
    """Read ``paths`` one below the other, with their own labels or those in ``labels``."""
    accepted = Evidence.parse(evidence)
    if not paths and (with_features or labels is None):
        raise HexlearnError("There is no data. Give a file of instances with --data.")
    mulan = (
        labels if paths and labels is not None and sniff(labels) is FileFormat.MULAN_XML else None
    )
    outside = None if labels is None or mulan else _read_labels(labels, matcher, accepted)
    entries: list[Entry] = []
    names: list[Sequence[str]] = []
    blocks: list[Features] = []
    indicators: list[str] = []
    notes: list[Note] = []
    for path in paths:
        kind = sniff(path)
        if kind in _ANNOTATION_KINDS and outside is None:
            if with_features:
                advice = "Give it with --labels, and the features with --data."
                raise NoFeaturesError(str(wrong_kind(path, kind, advice)))
            own = read_annotations(path, kind, accepted)
        elif kind in _UNLABELLED_KINDS and outside is None:
            advice = (
                "It holds no labels: add --labels FILE, with a GAF or a table of ids and labels."
            )
            raise wrong_kind(path, kind, advice)
        else:
            sheet = readers.read_sheet(path, kind, matcher, mulan_beside=labels is None)
            if mulan:
                sheet = with_indicators(sheet, (term.id for term in read_mulan(mulan).terms), mulan)
            roles = assign_roles(
                sheet,
                matcher,
                find_labels=outside is None,
                features=columns_like(sheet, like) if like else None,
                id_name=outside.id_name if outside else None,
            )
            ids = read_ids(sheet, roles, len(entries))
            if with_features:
                blocks.append(read_features(sheet, roles.features, like))
                _refuse_repeats(sheet, ids, kind)
                like = like or Columns.fit(blocks[0])
            summary = summarise(sheet, roles, blocks[-1] if blocks else None, outside is None)
            notes += [summary, *sheet.notes, *(roles.notes if with_features else ())]
            if outside is None:
                own = sheet_annotations(sheet, roles, ids, matcher, accepted)
            else:
                names += _names_to_join(sheet, roles, ids)
                own = Annotations([Entry(id_) for id_ in ids])
        entries += own.entries
        indicators += own.indicators
        notes += own.notes
    counts = Counter(entry.id for entry in entries)
    repeated = [id_ for id_, count in counts.items() if count > 1]
    notes += tally("repeated_ids", "{} id(s) stand on several rows, which all stay.", repeated)
    refusal = None
    if outside is not None and labels is not None:
        notes += outside.notes
        entries, indicators = list(outside.entries), list(outside.indicators)
        if paths and outside.id_name is None:
            cause = "its rows have no ids, and labels are joined by id, never by row."
            raise file_error(labels, f"{cause} Add a column 'id'.")
        if paths:
            entries, found, account = joining.join(names, outside.entries, labels)
            notes += account
            if almost_nothing(found, min(len(names), len(outside.entries))):
                refusal = joining.describe_mismatch(names, outside.entries, found)
    source = ", ".join(map(str, paths)) if outside is None else str(labels)
    features = _stack(blocks) if blocks else None
    return Gathered(entries, features, indicators, source, notes, refusal)


def read_ids(sheet: Sheet, roles: Roles, rows_before: int = 0) -> list[str]:
    """Return the rows' ids, or their numbers from 1 if the sheet has none."""
    ids = roles.ids[0].texts() if roles.ids else None
    if ids is None:
        return [str(rows_before + row + 1) for row in range(sheet.size)]
    for row, id_ in enumerate(ids):
        if not id_ or "\t" in id_ or "\n" in id_:
            fault = "holds a tab or a line break" if id_ else "is empty"
            cause = f"the id in the column {roles.ids[0].name!r} {fault}."
            raise sheet.error(row, f"{cause} Give the row a plain id, or remove it.")
    return ids


def summarise(sheet: Sheet, roles: Roles, features: Features | None, labelled: bool) -> Note:
    """Say what each column was taken for, so that a wrong guess shows."""
    parts = [f"ids from {roles.ids[0].name!r}" if roles.ids else "numbered in order"]
    if labelled:
        names = [column.name for column in (*roles.labels, *roles.indicators)]
        parts.append(f"labels from {listing(names, 3)}")
    if features:
        count, texts = features.numeric.shape[1], features.texts
        kinds = [f"{count:,} numeric features"] if count or not texts else []
        if texts:
            kind = kind_of(texts) if any(map(any, texts.values())) else "text"
            kinds.insert(0, f"{kind} from {listing(list(texts), 3)}")
        if features.categorical:
            names = list(features.categorical)
            kinds.append(f"{len(names):,} categorical ({listing(names, 3)})")
        parts.append(" and ".join(kinds))
        gaps = sum(
            int(np.isnan(block.data if sparse.issparse(block) else block).sum())
            for block in row_blocks(features.numeric)
        )
        gaps += sum(int(np.sum(column == "")) for column in features.categorical.values())
        parts += [f"{gaps:,} missing value(s)"] if gaps else []
    return Note("read", sheet.size, f"{sheet.path}: {sheet.size:,} rows; {'; '.join(parts)}.")


def _read_labels(path: StrPath, matcher: LabelMatcher | None, evidence: Evidence) -> Annotations:
    kind = sniff(path)
    if kind in _ANNOTATION_KINDS:
        return read_annotations(path, kind, evidence)
    if kind in (FileFormat.MULAN_XML, *_UNLABELLED_KINDS):
        raise wrong_kind(path, kind, "It gives no instance its labels. Name the data with --data.")
    sheet = readers.read_sheet(path, kind, matcher, mulan_beside=True)
    roles = assign_roles(sheet, matcher, find_labels=True, annotations=True)
    read = sheet_annotations(sheet, roles, read_ids(sheet, roles), matcher, evidence)
    return replace(read, notes=[summarise(sheet, roles, None, True), *sheet.notes, *read.notes])


def _names_to_join(sheet: Sheet, roles: Roles, ids: list[str]) -> list[Sequence[str]]:
    if not roles.ids:
        raise file_error(
            sheet.path,
            "its rows have no ids, and labels are joined by id, never by row. Add a column 'id' "
            "or, beside X_embeds.npy, a file X_ids.npy.",
        )
    others = [column.texts() or [] for column in roles.ids[1:]]
    return [
        [id_, *(cells[row] for cells in others if not cells[row].isdigit())]
        for row, id_ in enumerate(ids)
    ]


def _refuse_repeats(sheet: Sheet, ids: list[str], kind: FileFormat) -> None:
    """One row for each label of an instance would otherwise pass for several instances."""
    first: dict[str, int] = {}
    for row, id_ in enumerate(ids):
        if first.setdefault(id_, row) != row:
            cause = f"the id {id_!r} is also on {sheet.place(first[id_])}"
            cause += (
                ", with another sequence. Keep one, or give each an id of its own."
                if kind is FileFormat.FASTA
                else ". Give each instance one row; a file with a row for each label belongs "
                "after --labels."
            )
            raise NoFeaturesError(str(sheet.error(row, cause)))


def _stack(blocks: list[Features]) -> Features:
    """Join features that have the same columns in the same order."""
    if len(blocks) == 1:
        return blocks[0]
    numeric = stack_rows([block.numeric for block in blocks])
    categorical = {
        name: np.concatenate([block.categorical[name] for block in blocks])
        for name in blocks[0].categorical
    }
    texts = {
        name: np.concatenate([block.texts[name] for block in blocks]) for name in blocks[0].texts
    }
    return Features(numeric, blocks[0].numeric_names, categorical, texts)
