"""Label sets as mining needs them: with nothing left unsaid."""

from collections.abc import Sequence
from dataclasses import replace

from hexlearn.data.instances import LabelSets
from hexlearn.data.loading import read_label_sets
from hexlearn.data.matching import LabelMatcher
from hexlearn.errors import Note
from hexlearn.graph.assembly import assemble
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff, wrong_kind
from hexlearn_ontologies import arff
from hexlearn_ontologies.reading import ONTOLOGY_KINDS


def read_full_label_sets(
    paths: Sequence[StrPath], *, labels: StrPath | None = None, evidence: str = "experimental"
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
    matcher = LabelMatcher(header)
    meanings = {}
    for name in {name for row in found.labels for name in row}:
        place = matcher.match(name).place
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
