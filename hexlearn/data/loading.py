"""From files to labelled rows. `read_rows` lists the steps; docs/data.md describes the formats."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.account import account
from hexlearn.data.annotations import Annotations, Entry, read_ids, sheet_annotations
from hexlearn.data.columns import Columns
from hexlearn.data.evidence_codes import EvidenceCodes
from hexlearn.data.features import DAYS, columns_like, read_features, stack_features
from hexlearn.data.instances import Features, Instances, LabelledInstances, LabelSets
from hexlearn.data.joining import entries_to_join, join, with_columns_of
from hexlearn.data.leaks import spelled_labels
from hexlearn.data.matching import Matched, match_entries, no_labels, unlabelled_notes
from hexlearn.data.readers import read_sheet
from hexlearn.data.readers.delimited import require_text_header
from hexlearn.data.readers.gaf import read_annotations
from hexlearn.data.roles import assign_roles
from hexlearn.data.sheets import NoFeaturesError, Sheet, with_indicators
from hexlearn.data.views import RowView, take_columns
from hexlearn.errors import HexlearnError, Note, file_error, plural, tally
from hexlearn.graph.assembly import assemble
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import column_note
from hexlearn.io.files import StrPath
from hexlearn.io.formats import TABLE_KINDS, FileFormat, sniff, wrong_kind
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.paths import STEP
from hexlearn_ontologies import arff
from hexlearn_ontologies.mulan import read_mulan
from hexlearn_ontologies.reading import ONTOLOGY_KINDS
from hexlearn_ontologies.taxonomy import path_ontology

Source: TypeAlias = StrPath | Sheet
"""A file, or the sheet that `hexlearn.data.readers.objects` made of Python objects."""

_ANNOTATION_KINDS = (FileFormat.GAF, FileFormat.GPAD)
_UNLABELLED_KINDS = (FileFormat.FASTA, FileFormat.NPY)


def read_rows(
    paths: Sequence[Source],
    labels: StrPath | None,
    evidence: str,
    finder: LabelFinder | None,
    reading: ReadOptions,
    *,
    with_features: bool,
    like: Columns | None = None,
    extra: Sequence[StrPath] = (),
) -> tuple[Annotations, Features | None]:
    """Read ``paths`` one below the other, with their own label names or those in ``labels``."""
    accepted = EvidenceCodes.parse(evidence)
    if not paths and (with_features or labels is None):
        raise HexlearnError("There is no data. Give a file of instances with --data.")
    sources, outside, more = _open(paths, labels, extra, finder, reading, like, with_features)
    encoding = (reading.over(like.reading) if like else reading).encoding
    given = _read_labels(outside, finder, accepted, encoding) if outside else None
    rows, blocks = Annotations(_names(paths)), []
    for sheet in sources:
        if not isinstance(sheet, Sheet):
            rows.extend(_read_labels(sheet, finder, accepted, encoding))
            continue
        sheet = with_columns_of(more, sheet, finder, like)
        trained = columns_like(sheet, like) if like else None
        id_name = given.id_name if given else None
        roles = assign_roles(
            sheet, finder, find_labels=not given, features=trained, id_name=id_name
        )
        ids = read_ids(sheet, roles, len(rows.entries))
        if with_features:
            _refuse_repeats(sheet, ids)
            blocks.append(read_features(sheet, roles.features, like))
            like = like or Columns.fit(blocks[0])
        rows.extend(account(sheet, roles, blocks[-1] if blocks else None))
        if given:
            rows.entries += entries_to_join(sheet, roles, ids)
        else:
            rows.extend(sheet_annotations(sheet, roles, ids, finder, accepted))
    rows.notes += _repeated_ids(entry.id for entry in rows.entries)
    if given:
        rows = join(rows, given) if paths else given
    return rows, stack_features(blocks) if blocks else None


def label_rows(
    rows: Annotations,
    features: Features | None,
    matched: Matched,
    finder: LabelFinder,
    is_training: bool,
    weights: NDArray[np.float64] | None = None,
) -> LabelledInstances:
    """Keep the rows whose labels matched. For training, drop leaks and constant columns."""
    entries, kept = [rows.entries[row] for row in matched.rows], np.array(matched.rows, np.intp)
    features = Features(np.zeros((len(rows.entries), 0))) if features is None else features
    features = features if len(kept) == len(features) else features.take(kept)
    groups = np.array([entry.group or "" for entry in entries], object)
    data = LabelledInstances(
        tuple(entry.id for entry in entries),
        features,
        matched.labels,
        weights=None if weights is None else weights[kept],
        dates=_dates(entries, features),
        groups=groups if any(entry.group is not None for entry in entries) else None,
    )
    data, dropped = (
        spelled_labels(data, finder.graph, rows.label_columns) if is_training else (data, [])
    )
    features, constant = _without_constant_words(data.features) if is_training else (features, [])
    return replace(
        data, features=features, notes=(*rows.notes, *dropped, *constant, *matched.notes)
    )


def load_labelled(
    paths: Sequence[Source],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    like: Columns | None = None,
    reading: ReadOptions = NO_OPTIONS,
    extra: Sequence[StrPath] = (),
    with_features: bool = True,
    weights: NDArray[np.float64] | None = None,
) -> LabelledInstances:
    """Read the rows of ``paths`` whose labels are known, and match those to the graph.

    The notes account for every row and label that was left out.

    Args:
        like: The columns of training, whose options hold unless ``reading`` has others.
        extra: Files of more features, joined by id.
        weights: One for each row, with or without labels.

    Raises:
        HexlearnError: A file is bad or ambiguous, or almost nothing matches.
    """
    finder = LabelFinder(graph)
    rows, features = read_rows(
        paths,
        labels,
        evidence,
        finder,
        reading,
        with_features=with_features,
        like=like,
        extra=extra,
    )
    matched = match_entries(rows.entries, finder, held_out=like is not None)
    if refusal := rows.refusal or matched.refusal:
        raise file_error(rows.source, refusal)
    return label_rows(rows, features, matched, finder, like is None, weights)


def load_targets(
    paths: Sequence[StrPath],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    reading: ReadOptions = NO_OPTIONS,
) -> LabelledInstances:
    """As :func:`load_labelled`, without features. With no ``paths``, take all of ``labels``."""
    return load_labelled(
        paths, graph, labels=labels, evidence=evidence, reading=reading, with_features=False
    )


def read_label_sets(
    paths: Sequence[Source],
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    reading: ReadOptions = NO_OPTIONS,
) -> LabelSets:
    """As :func:`load_targets`, with no graph to match the names to."""
    rows, _ = read_rows(paths, labels, evidence, None, reading, with_features=False)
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

    A Clus row, or a path, names only the most specific label and means all that lie above it.
    """
    clus_files = []
    for path in paths:
        kind = sniff(path)
        if kind in ONTOLOGY_KINDS:
            advice = "To add mined exclusions to it, use --exclusions cooccurrence --data FILE."
            raise wrong_kind(path, kind, f"--from-cooccurrence needs labelled data. {advice}")
        if (
            kind is FileFormat.ARFF
            and arff.read_header(path, reading.encoding).hierarchical is not None
        ):
            clus_files.append(path)
    found = read_label_sets(paths, labels=labels, evidence=evidence, reading=reading)
    names = {name for row in found.labels for name in row}
    if labels is None and clus_files:
        header = assemble([arff.read_hierarchy(path, reading.encoding) for path in clus_files])
    elif any(STEP in name for name in names):
        header = assemble([path_ontology(names)])
    else:
        return found
    finder = LabelFinder(header)
    meanings = {}
    for name in names:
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
    message = plural(added, "Added the {} ancestor label[|s] that the paths stand for.")
    notes = [Note("implied_labels", added, message)] if added > 0 else []
    return replace(found, labels=rows, notes=(*found.notes, *notes))


def read_instances(
    source: Source,
    *,
    like: Columns | None = None,
    reading: ReadOptions = NO_OPTIONS,
    extra: Sequence[StrPath] = (),
) -> Instances:
    """Read rows to predict. With ``like``, read just those columns, with their types then."""
    said = reading.over(like.reading) if like else reading
    if isinstance(source, Sheet):
        sheet = replace(source, reading=said)
    else:
        if sniff(source) in TABLE_KINDS and like and like.texts and not like.width:
            require_text_header(source, said, like.texts)
        sheet = read_sheet(source, said, None, mulan_beside=like is None)
    more = [read_sheet(path, said, None) for path in extra]
    _check_options([sheet, *more], reading, like)
    sheet = with_columns_of(more, sheet, None, like)
    trained = columns_like(sheet, like) if like else None
    roles = assign_roles(sheet, None, find_labels=False, features=trained)
    features, ids = read_features(sheet, roles.features, like), read_ids(sheet, roles)
    return Instances(
        tuple(ids), features, (*account(sheet, roles, features).notes, *_repeated_ids(ids))
    )


def _open(
    paths: Sequence[Source],
    labels: StrPath | None,
    extra: Sequence[StrPath],
    finder: LabelFinder | None,
    reading: ReadOptions,
    like: Columns | None,
    with_features: bool,
) -> tuple[list[Source], Source | None, list[Sheet]]:
    """Return the sheets of the data, the labels and the extra features. GAF and GPAD stay files."""
    said = reading.over(like.reading) if like else reading
    mulan = labels if paths and labels and sniff(labels) is FileFormat.MULAN_XML else None
    labelled = not labels or mulan is not None

    def sheet_of(path: Source, is_data: bool) -> Source:
        if isinstance(path, Sheet):
            return replace(path, reading=said)
        kind = sniff(path)
        if not is_data and kind in (FileFormat.MULAN_XML, *_UNLABELLED_KINDS):
            raise wrong_kind(
                path, kind, "It gives no instance its labels. Name the data with --data."
            )
        if labelled and kind in _UNLABELLED_KINDS:
            advice = (
                "It holds no labels: add --labels FILE, with a GAF or a table of ids and labels."
            )
            raise wrong_kind(path, kind, advice)
        if kind in _ANNOTATION_KINDS and (labelled or not is_data):
            if is_data and with_features:
                advice = "Give it with --labels, and the features with --data."
                raise NoFeaturesError(str(wrong_kind(path, kind, advice)))
            return path
        sheet = read_sheet(path, said, finder, mulan_beside=not (labels and is_data))
        return (
            with_indicators(sheet, (t.id for t in read_mulan(mulan).terms), mulan)
            if mulan
            else sheet
        )

    outside = sheet_of(labels, False) if labels and not mulan else None
    sources = [sheet_of(path, True) for path in paths]
    more = [read_sheet(path, said, finder) for path in extra]
    _check_options([*sources, outside, *more], reading, like)
    return sources, outside, more


def _check_options(
    sources: Sequence[Source | None], reading: ReadOptions, like: Columns | None
) -> None:
    """An option must name a column of some file, unless it only repeats one of training."""
    columns = [c.name for sheet in sources if isinstance(sheet, Sheet) for c in sheet.columns]
    spare = [*like.reading.columns, reading.group_column or ""] if like else ()
    reading.check_columns(dict.fromkeys(columns), _names([*filter(None, sources)]), spare)


def _names(sources: Sequence[Source]) -> str:
    return ", ".join(str(one.path if isinstance(one, Sheet) else one) for one in sources)


def _read_labels(
    source: Source, finder: LabelFinder | None, evidence: EvidenceCodes, encoding: str | None
) -> Annotations:
    if not isinstance(source, Sheet):
        return read_annotations(source, sniff(source), evidence, encoding)
    roles = assign_roles(source, finder, find_labels=True, annotations=True)
    read = account(source, roles, None)
    read.extend(
        sheet_annotations(source, roles, read_ids(source, roles, blanks=True), finder, evidence)
    )
    return replace(read, id_name=roles.ids[0].name if roles.ids else None)


def _dates(entries: Sequence[Entry], features: Features) -> NDArray[np.datetime64] | None:
    days = np.array([entry.day for entry in entries])
    dated = [at for at, name in enumerate(features.numeric_names or ()) if name.endswith(DAYS)]
    if len(dated) == 1 and not np.isfinite(days).any():
        days = RowView.of(take_columns(features.numeric, np.array(dated)))[:][:, 0]
    known = np.isfinite(days)
    return np.where(known, np.floor(days), np.nan).astype("datetime64[D]") if known.any() else None


def _repeated_ids(ids: Iterable[str]) -> list[Note]:
    repeated = [id_ for id_, count in Counter(ids).items() if count > 1]
    return tally("repeated_ids", "{} id[|s] stand[s|] on several rows, which all stay.", repeated)


def _refuse_repeats(sheet: Sheet, ids: list[str]) -> None:
    """One row for each label of an instance would otherwise pass for several instances."""
    first: dict[str, int] = {}
    for row, id_ in enumerate(ids):
        if first.setdefault(id_, row) != row:
            cause = f"the id {id_!r} is also on {sheet.place(first[id_])}"
            cause += (
                ", with another sequence. Keep one, or give each an id of its own."
                if any(column.declared == "text" for column in sheet.columns)
                else ". Give each instance one row; a file with a row for each label belongs "
                "after --labels. If that column holds no ids, give --id-column or --feature-column."
            )
            raise NoFeaturesError(str(sheet.error(row, cause)))


def _without_constant_words(features: Features) -> tuple[Features, list[Note]]:
    """A remark that every row repeats teaches nothing, and prediction should not ask for it."""
    varied = {name: cells for name, cells in features.categorical.items() if len(set(cells)) > 1}
    if not (varied or features.texts or features.numeric.shape[1]):
        return features, []
    constant = [name for name in features.categorical if name not in varied]
    message = "Left {} column[|s] with the same word in every row out of the features."
    return replace(features, categorical=varied), column_note("constant_columns", message, constant)
