"""Read instances and labels from files. docs/data.md describes the formats and the joins."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hexlearn.data import readers
from hexlearn.data.columns import Columns
from hexlearn.data.features import columns_like, read_features
from hexlearn.data.gathering import Gathered, gather, read_ids, summarise
from hexlearn.data.instances import Features, Instances, LabelledInstances, LabelSets, Targets
from hexlearn.data.matching import LabelMatcher
from hexlearn.data.readers.delimited import require_text_header
from hexlearn.data.roles import assign_roles
from hexlearn.data.targets import Matched, match_entries, no_labels, unlabelled_notes
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff


def read_instances(path: StrPath, *, like: Columns | None = None) -> Instances:
    """Read rows to predict. With ``like``, read just those columns, with their types then."""
    kind = sniff(path)
    if kind is FileFormat.TABLE and like and like.texts and not like.width:
        require_text_header(path, like.texts)
    sheet = readers.read_sheet(path, kind, None, mulan_beside=like is None)
    trained = columns_like(sheet, like) if like else None
    roles = assign_roles(sheet, None, find_labels=False, features=trained)
    features = read_features(sheet, roles.features, like)
    ids = read_ids(sheet, roles)
    repeated = [id_ for id_, count in Counter(ids).items() if count > 1]
    notes = (
        summarise(sheet, roles, features, labelled=False),
        *sheet.notes,
        *(note for note in roles.notes if note.code != "label_columns_unused"),
        *tally("repeated_ids", "{} id(s) stand on several rows, which all stay.", repeated),
    )
    return Instances(tuple(ids), features, notes)


def load_labelled(
    paths: Sequence[StrPath],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    like: Columns | None = None,
) -> LabelledInstances:
    """Read the rows of ``paths`` whose labels are known, from their own columns or ``labels``.

    The notes account for every row and label that was left out.

    Raises:
        HexlearnError: A file is bad or ambiguous, or almost nothing matches.
    """
    matcher = LabelMatcher(graph)
    gathered = gather(paths, labels, evidence, matcher, with_features=True, like=like)
    matched = _match(gathered, matcher, held_out=like is not None)
    features = gathered.features
    assert features is not None
    features, constant = (features, []) if like else _without_constant_words(features)
    return LabelledInstances(
        tuple(gathered.entries[row].id for row in matched.rows),
        features if len(matched.rows) == len(features) else features.take(np.array(matched.rows)),
        matched.targets,
        matched.negatives,
        (*gathered.notes, *constant, *matched.notes),
    )


def load_targets(
    paths: Sequence[StrPath],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
) -> Targets:
    """As :func:`load_labelled`, without features. With no ``paths``, take all of ``labels``."""
    matcher = LabelMatcher(graph)
    gathered = gather(paths, labels, evidence, matcher, with_features=False)
    matched = _match(gathered, matcher)
    ids = tuple(gathered.entries[row].id for row in matched.rows)
    return Targets(ids, matched.targets, matched.negatives, (*gathered.notes, *matched.notes))


def read_label_sets(
    paths: Sequence[StrPath], *, labels: StrPath | None = None, evidence: str = "experimental"
) -> LabelSets:
    """As :func:`load_targets`, with no graph to match the names to."""
    gathered = gather(paths, labels, evidence, None, with_features=False)
    entries = [entry for entry in gathered.entries if entry.labels is not None]
    if gathered.refusal or not any(entry.labels for entry in entries):
        raise file_error(gathered.source, gathered.refusal or no_labels(gathered.entries))
    return LabelSets(
        tuple(entry.id for entry in entries),
        tuple(tuple(dict.fromkeys(entry.labels or ())) for entry in entries),
        (*gathered.notes, *unlabelled_notes(gathered.entries)),
    )


def _without_constant_words(features: Features) -> tuple[Features, list[Note]]:
    """A remark that every row repeats teaches nothing, and prediction should not ask for it."""
    varied = {name: cells for name, cells in features.categorical.items() if len(set(cells)) > 1}
    if not (varied or features.texts or features.numeric.shape[1]):
        return features, []
    constant = [name for name in features.categorical if name not in varied]
    message = "Left {} column(s) with the same word in every row out of the features."
    return replace(features, categorical=varied), tally("constant_columns", message, constant)


def _match(gathered: Gathered, matcher: LabelMatcher, held_out: bool = False) -> Matched:
    matched = match_entries(gathered.entries, matcher, held_out)
    if refusal := gathered.refusal or matched.refusal:
        raise file_error(gathered.source, refusal)
    return matched
