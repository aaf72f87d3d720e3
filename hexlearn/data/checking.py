"""Check labelled data against a graph: what matches, what is lost, and what is contradicted."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.account import feature_roles
from hexlearn.data.annotations import Annotations
from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.loading import label_rows, read_rows
from hexlearn.data.matching import Matched, match_entries
from hexlearn.data.sheets import NoFeaturesError
from hexlearn.errors import Note, plural
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.edges import Edges, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.graph.validation import describe
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.outputs import atomic_text, spreadsheet_id

_LISTED = 100
_SHOWN = 5


@dataclass(frozen=True)
class Contradiction:
    """A constraint that ``instances`` break, of which ``example`` is the first."""

    source: str
    target: str
    origin: str
    instances: int
    example: str


@dataclass(frozen=True)
class Contradictions:
    """How many of ``total`` constraints of a kind are broken, and those most often broken."""

    count: int
    total: int
    worst: tuple[Contradiction, ...]


@dataclass(frozen=True)
class DataCheck:
    """The outcome of :func:`check_data`.

    Attributes:
        closed: Boolean [instances, graph labels], with all that the annotations imply.
        annotations: Their number before closing.
        trainable: The data files have features that training can use.
        refusal: Why training would refuse the labels, if it would.
        columns: The role of each column of the data or, without data, of the file of labels.
    """

    graph: HexGraph
    ids: tuple[str, ...]
    closed: sparse.csr_array
    annotations: int
    negatives: int
    implications: Contradictions
    declared_exclusions: Contradictions
    assumed_exclusions: Contradictions
    notes: tuple[Note, ...]
    trainable: bool
    refusal: str | None
    columns: Mapping[str, str]

    @property
    def labels_used(self) -> int:
        """The number of labels that some instance has."""
        return int(np.count_nonzero(label_counts(self.closed)))

    def write_labels(self, path: StrPath) -> None:
        """Write the closed labels as ``id``, ``label`` rows."""
        labels, closed = [*map(spreadsheet_id, self.graph.labels)], self.closed
        with atomic_text(path) as stream:
            table = csv.writer(stream, "excel-tab", lineterminator="\n")
            table.writerow(("id", "label"))
            for row, id_ in enumerate(map(spreadsheet_id, self.ids)):
                places = closed.indices[closed.indptr[row] : closed.indptr[row + 1]]
                table.writerows((id_, labels[place]) for place in places.tolist())

    def __str__(self) -> str:
        instances = plural(len(self.ids), "{} instance[|s] [has|have]")
        annotations = plural(self.closed.nnz, "{} annotation[|s]")
        lines = [
            *map(str, self.notes),
            "",
            f"With the ancestors of their labels added, {instances} {annotations} "
            f"to {self.labels_used:,} of the graph's {len(self.graph.labels):,} labels.",
        ]
        kinds = (
            (self.implications, "implication", "but not", "The more general label is added."),
            (self.declared_exclusions, "declared exclusion", "and", "Training drops [it|them]."),
            (self.assumed_exclusions, "assumed exclusion", "and", "Training drops [it|them]."),
        )
        if not any(found.count for found, *_ in kinds):
            lines.append("No instance contradicts the graph.")
        for found, kind, link, outcome in kinds:
            if found.count:
                total = plural(found.total, f"{{}} {kind}[|s]")
                lines.append(plural(found.count, f"The data contradict {{}} of {total}. {outcome}"))
            for case in found.worst[:_SHOWN]:
                source, target = (
                    describe(self.graph.terms[self.graph.index[label]])
                    for label in (case.source, case.target)
                )
                who = plural(case.instances, "{} instance[ has|s have]")
                lines.append(f"  {who} {source} {link} {target}, such as {case.example}.")
        return "\n".join(lines)


def check_data(
    paths: Sequence[StrPath],
    graph: HexGraph,
    *,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    reading: ReadOptions = NO_OPTIONS,
    extra: Sequence[StrPath] = (),
) -> DataCheck:
    """Read the data as training would, and report where training would drop or refuse."""
    finder = LabelFinder(graph)
    rows, matched, data = _read(paths, labels, evidence, finder, reading, extra)
    ids, features = data.ids, data.features
    read_as = [
        name for name, role in rows.columns.items() if role not in ("id", "labels", "ignored")
    ]
    trainable = bool(features.categorical or features.texts or features.numeric.shape[1])
    closed = graph.close(matched.labels.true)
    exclusions = graph.asserted_exclusions
    counts, declared = pair_counts(closed, exclusions.pairs), exclusions.declared()
    refusal = rows.refusal or matched.refusal
    return DataCheck(
        graph,
        ids,
        closed,
        matched.labels.true.nnz,
        matched.labels.false.nnz,
        _broken_implications(finder, rows, matched, closed, ids),
        _rank(graph, exclusions[declared], counts[declared], closed, closed, ids),
        _rank(graph, exclusions[~declared], counts[~declared], closed, closed, ids),
        data.notes,
        trainable,
        refusal and f"{rows.source}: {refusal}",
        rows.columns | (feature_roles(read_as, features) if trainable else {}),
    )


def _read(
    paths: Sequence[StrPath],
    labels: StrPath | None,
    evidence: str,
    finder: LabelFinder,
    reading: ReadOptions,
    extra: Sequence[StrPath],
) -> tuple[Annotations, Matched, LabelledInstances]:
    def read(with_features: bool) -> tuple[Annotations, Matched, LabelledInstances]:
        rows, features = read_rows(
            paths, labels, evidence, finder, reading, with_features=with_features, extra=extra
        )
        matched = match_entries(rows.entries, finder)
        return rows, matched, label_rows(rows, features, matched, finder, is_training=True)

    try:
        rows, matched, data = read(bool(paths))
        notes = Columns.fit(data.features).notes(data.features) if data.ids else ()
    except NoFeaturesError as error:
        rows, matched, data = read(False)
        notes = (Note("no_features", 1, f"Only the labels were checked. {error}"),)
    return rows, matched, replace(data, notes=(*data.notes, *notes))


def _broken_implications(
    finder: LabelFinder,
    rows: Annotations,
    matched: Matched,
    closed: sparse.csr_array,
    ids: tuple[str, ...],
) -> Contradictions:
    """Find children whose parent is denied: by NOT, or by a 0 in the parent's own column."""
    graph = finder.graph
    has_column = np.zeros(len(graph.labels), bool)
    places = (finder.match(name).place for name in rows.indicators)
    has_column[[place for place in places if place is not None]] = True
    denied = closed > matched.labels.true
    denied.data &= has_column[denied.indices]
    denied = denied + matched.conflicts
    edges = graph.minimal_implications
    together = sparse.csr_array(closed.T.astype(np.int32) @ denied.astype(np.int32))
    counts = lookup(together, edges.pairs[:, 0], edges.pairs[:, 1])
    return _rank(graph, edges, counts, closed, denied, ids)


def _rank(
    graph: HexGraph,
    edges: Edges,
    counts: NDArray,
    sources: sparse.csr_array,
    targets: sparse.csr_array,
    ids: tuple[str, ...],
) -> Contradictions:
    """List the edges by ``counts``, the rows that have their source and their target."""
    broken = edges[counts > 0]
    counts, origins = counts[counts > 0], broken.main_origins()
    first, second = sources.tocsc(), targets.tocsc()
    worst = []
    for edge in np.argsort(-counts, kind="stable")[:_LISTED].tolist():
        source, target = broken.pairs[edge].tolist()
        row = first[:, [source]].multiply(second[:, [target]]).nonzero()[0].min()
        pair = graph.labels[source], graph.labels[target]
        worst.append(Contradiction(*pair, origins[edge], int(counts[edge]), ids[row]))
    return Contradictions(len(broken), len(edges), tuple(worst))
