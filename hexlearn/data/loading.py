"""From files to labelled rows. `read_rows` lists the steps; docs/data.md describes the formats."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from hexlearn.data.annotations import Annotations, sheet_annotations, unlabelled_rows
from hexlearn.data.columns import Columns
from hexlearn.data.evidence import Evidence
from hexlearn.data.features import columns_like, read_features, stack_features
from hexlearn.data.instances import Features, Instances, LabelledInstances, LabelSets
from hexlearn.data.joining import join
from hexlearn.data.readers import read_sheet
from hexlearn.data.readers.delimited import require_text_header
from hexlearn.data.readers.gaf import read_annotations
from hexlearn.data.roles import Roles, assign_roles, read_ids
from hexlearn.data.sheets import NoFeaturesError, Sheet, with_indicators
from hexlearn.data.targets import match_entries, no_labels, unlabelled_notes
from hexlearn.data.texts import kind_of
from hexlearn.data.views import blocks as row_blocks
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.graph.assembly import assemble
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import listing
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff, wrong_kind
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn_ontologies import arff
from hexlearn_ontologies.mulan import read_mulan
from hexlearn_ontologies.reading import ONTOLOGY_KINDS

_ANNOTATION_KINDS = (FileFormat.GAF, FileFormat.GPAD)
_UNLABELLED_KINDS = (FileFormat.FASTA, FileFormat.NPY)


def read_rows(
    paths: Sequence[StrPath],
    labels: StrPath | None,
    evidence: str,
    finder: LabelFinder | None,
    *,
    with_features: bool,
    like: Columns | None = None,
) -> tuple[Annotations, Features | None]:
    """Read ``paths`` one below the other, with their own label names or those in ``labels``."""
    accepted = Evidence.parse(evidence)
    if not paths and (with_features or labels is None):
        raise HexlearnError("There is no data. Give a file of instances with --data.")
    mulan = labels if paths and labels and sniff(labels) is FileFormat.MULAN_XML else None
    outside = _read_labels(labels, finder, accepted) if labels and not mulan else None
    rows, blocks = Annotations(", ".join(map(str, paths))), []
    for path in paths:
        if outside is None and _holds_only_labels(path, with_features):
            rows.extend(_read_labels(path, finder, accepted))
            continue
        sheet = read_sheet(path, sniff(path), finder, mulan_beside=labels is None)
        if mulan:
            sheet = with_indicators(sheet, (term.id for term in read_mulan(mulan).terms), mulan)
        trained = columns_like(sheet, like) if like else None
        id_name = outside.id_name if outside else None
        roles = assign_roles(
            sheet, finder, find_labels=not outside, features=trained, id_name=id_name
        )
        ids = read_ids(sheet, roles, len(rows.entries))
        if with_features:
            blocks.append(read_features(sheet, roles.features, like))
            _refuse_repeats(sheet, ids, sniff(path))
            like = like or Columns.fit(blocks[0])
        summary = _summary(sheet, roles, blocks[-1] if blocks else None, not outside)
        rows.notes += [summary, *sheet.notes, *(roles.notes if with_features else ())]
        if outside:
            rows.extend(unlabelled_rows(sheet, roles, ids))
        else:
            rows.extend(sheet_annotations(sheet, roles, ids, finder, accepted))
    rows.notes += _repeated_ids(entry.id for entry in rows.entries)
    if outside:
        rows = join(rows, outside) if paths else outside
    return rows, stack_features(blocks) if blocks else None


def load_labelled(
    paths: Sequence[StrPath],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    like: Columns | None = None,
    reading: ReadOptions = NO_OPTIONS,
    extra: Sequence[StrPath] = (),
    with_features: bool = True,
) -> LabelledInstances:
    """Read the rows of ``paths`` whose labels are known, and match those to the graph.

    The notes account for every row and label that was left out.

    Raises:
        HexlearnError: A file is bad or ambiguous, or almost nothing matches.
    """
    finder = LabelFinder(graph)
    rows, features = read_rows(
        paths, labels, evidence, finder, with_features=with_features, like=like
    )
    matched = match_entries(rows.entries, finder, held_out=like is not None)
    if refusal := rows.refusal or matched.refusal:
        raise file_error(rows.source, refusal)
    if features is None:
        features = Features(np.zeros((len(rows.entries), 0)))
    features, constant = (features, []) if like else _without_constant_words(features)
    return LabelledInstances(
        tuple(rows.entries[row].id for row in matched.rows),
        features if len(matched.rows) == len(features) else features.take(np.array(matched.rows)),
        matched.targets,
        matched.negatives,
        (*rows.notes, *constant, *matched.notes),
    )


def load_targets(
    paths: Sequence[StrPath],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    reading: ReadOptions = NO_OPTIONS,
) -> LabelledInstances:
    """As :func:`load_labelled`, without features. With no ``paths``, take all of ``labels``."""
    return load_labelled(paths, graph, labels=labels, evidence=evidence, with_features=False)


def read_label_sets(
    paths: Sequence[StrPath],
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    reading: ReadOptions = NO_OPTIONS,
) -> LabelSets:
    """As :func:`load_targets`, with no graph to match the names to."""
    rows, _ = read_rows(paths, labels, evidence, None, with_features=False)
    entries = [entry for entry in rows.entries if entry.labels is not None]
    if rows.refusal or not any(entry.labels for entry in entries):
        raise file_error(rows.source, rows.refusal or no_labels(rows.entries))
    return LabelSets(
        tuple(entry.id for entry in entries),
        tuple(tuple(dict.fromkeys(entry.labels or ())) for entry in entries),
        (*rows.notes, *unlabelled_notes(rows.entries)),
    )


def read_full_label_sets(
    paths: Sequence[StrPath],
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    reading: ReadOptions = NO_OPTIONS,
) -> LabelSets:
    """Read each instance's labels, with those that its format leaves unsaid.

    A Clus row lists only its most specific labels, and means all that lie on their paths.
    """
    clus_files = []
    for path in paths:
        kind = sniff(path)
        if kind in ONTOLOGY_KINDS:
            advice = "To add mined exclusions to it, use --exclusions cooccurrence --data FILE."
            raise wrong_kind(path, kind, f"--from-cooccurrence needs labelled data. {advice}")
        if kind is FileFormat.ARFF and arff.read_header(path).hierarchical is not None:
            clus_files.append(path)
    found = read_label_sets(paths, labels=labels, evidence=evidence)
    if labels is not None or not clus_files:
        return found
    header = assemble([arff.read_hierarchy(path) for path in clus_files])
    finder = LabelFinder(header)
    meanings = {}
    for name in {name for row in found.labels for name in row}:
        place = finder.match(name).place
        meanings[name] = (
            [name]
            if place is None
            else [header.labels[i] for i in header.ancestors[[place]].indices]
        )
    rows = tuple(
        tuple(dict.fromkeys(label for name in row for label in meanings[name]))
        for row in found.labels
    )
    added = sum(map(len, rows)) - sum(map(len, found.labels))
    message = f"Added the {added:,} ancestor label(s) that the Clus rows stand for."
    notes = [Note("implied_labels", added, message)] if added > 0 else []
    return replace(found, labels=rows, notes=(*found.notes, *notes))


def read_instances(
    path: StrPath,
    *,
    like: Columns | None = None,
    reading: ReadOptions = NO_OPTIONS,
    extra: Sequence[StrPath] = (),
) -> Instances:
    """Read rows to predict. With ``like``, read just those columns, with their types then."""
    kind = sniff(path)
    if kind is FileFormat.TABLE and like and like.texts and not like.width:
        require_text_header(path, like.texts)
    sheet = read_sheet(path, kind, None, mulan_beside=like is None)
    trained = columns_like(sheet, like) if like else None
    roles = assign_roles(sheet, None, find_labels=False, features=trained)
    features = read_features(sheet, roles.features, like)
    ids = read_ids(sheet, roles)
    notes = (
        _summary(sheet, roles, features, labelled=False),
        *sheet.notes,
        *(note for note in roles.notes if note.code != "label_columns_unused"),
        *_repeated_ids(ids),
    )
    return Instances(tuple(ids), features, notes)


def _read_labels(path: StrPath, finder: LabelFinder | None, evidence: Evidence) -> Annotations:
    kind = sniff(path)
    if kind in _ANNOTATION_KINDS:
        return read_annotations(path, kind, evidence)
    if kind in (FileFormat.MULAN_XML, *_UNLABELLED_KINDS):
        raise wrong_kind(path, kind, "It gives no instance its labels. Name the data with --data.")
    sheet = read_sheet(path, kind, finder, mulan_beside=True)
    roles = assign_roles(sheet, finder, find_labels=True, annotations=True)
    read = sheet_annotations(sheet, roles, read_ids(sheet, roles), finder, evidence)
    return replace(read, notes=[_summary(sheet, roles, None, True), *sheet.notes, *read.notes])


def _holds_only_labels(path: StrPath, with_features: bool) -> bool:
    """Refuse a data file whose format cannot hold all that is needed of it."""
    kind = sniff(path)
    if kind in _UNLABELLED_KINDS:
        advice = "It holds no labels: add --labels FILE, with a GAF or a table of ids and labels."
        raise wrong_kind(path, kind, advice)
    if kind in _ANNOTATION_KINDS and with_features:
        advice = "Give it with --labels, and the features with --data."
        raise NoFeaturesError(str(wrong_kind(path, kind, advice)))
    return kind in _ANNOTATION_KINDS


def _repeated_ids(ids: Iterable[str]) -> list[Note]:
    repeated = [id_ for id_, count in Counter(ids).items() if count > 1]
    return tally("repeated_ids", "{} id(s) stand on several rows, which all stay.", repeated)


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


def _summary(sheet: Sheet, roles: Roles, features: Features | None, labelled: bool) -> Note:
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


def _without_constant_words(features: Features) -> tuple[Features, list[Note]]:
    """A remark that every row repeats teaches nothing, and prediction should not ask for it."""
    varied = {name: cells for name, cells in features.categorical.items() if len(set(cells)) > 1}
    if not (varied or features.texts or features.numeric.shape[1]):
        return features, []
    constant = [name for name in features.categorical if name not in varied]
    message = "Left {} column(s) with the same word in every row out of the features."
    return replace(features, categorical=varied), tally("constant_columns", message, constant)
