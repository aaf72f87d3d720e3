"""Transfer labels from a protein's hits to its scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.features.homology.database import ProteinDatabase
from hexlearn.features.homology.hits import SIGNIFICANT_EVALUE, Hits
from hexlearn.features.vectoriser import Arrays
from hexlearn.graph.counted import KnownLabels, known_namespaces
from hexlearn.graph.hexgraph import HexGraph


@dataclass(frozen=True)
class Homology:
    """The training proteins with their labels, and the rule by which they vote.

    Attributes:
        targets: Their closed labels, [proteins, graph labels].
        annotated: The namespaces in which each has a label. In the others it has no vote.
    """

    database: ProteinDatabase
    targets: sparse.csr_array
    annotated: KnownLabels

    @classmethod
    def of(cls, database: ProteinDatabase, graph: HexGraph, targets: sparse.csr_array) -> Self:
        """Take the proteins' closed labels."""
        whole = KnownLabels(
            (), np.zeros(targets.shape[1], np.intp), np.ones((targets.shape[0], 1), bool)
        )
        return cls(database, targets, known_namespaces(graph, targets) or whole)

    def labelled(self, graph: HexGraph, targets: sparse.csr_array) -> Self:
        """Return the same proteins and rule with the labels of another graph."""
        annotated = self.of(self.database, graph, targets).annotated
        return replace(self, targets=targets, annotated=annotated)

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """The labels that a hit can vote for, sorted."""
        return np.unique(self.targets.indices).astype(np.intp)

    def combine(self, scores: NDArray, columns: NDArray, hits: Hits) -> NDArray[np.float32]:
        """Return the network's probabilities for the labels ``columns``, moved by the hits."""
        table = hits.table[hits.table["evalue"] <= SIGNIFICANT_EVALUE]
        shape = len(hits), self.targets.shape[0]
        weights = sparse.csr_array((table["bits"], (table["query"], table["subject"])), shape)
        votes = (weights @ self.targets[:, columns]).toarray()
        total = (weights @ self.annotated.known)[:, self.annotated.namespace_of[columns]]
        mixed = (scores + votes / np.maximum(total, 1)) / 2
        return np.where(total > 0, mixed, scores).astype(np.float32)

    def nearest(
        self, hits: Hits, row: int, label: int, count: int = 3
    ) -> list[tuple[str, float, float]]:
        """Return the id, identity and bit score of a row's best homologs that carry the label."""
        start, stop = np.searchsorted(hits.table["query"], [row, row + 1])
        table, carriers = hits.table[start:stop], self._carriers
        carry = carriers.indices[carriers.indptr[label] : carriers.indptr[label + 1]]
        table = table[np.isin(table["subject"], carry) & (table["evalue"] <= SIGNIFICANT_EVALUE)]
        return [
            (self.database.ids[hit["subject"]], float(hit["identity"]), float(hit["bits"]))
            for hit in table[:count]
        ]

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        database, annotated = self.database, self.annotated
        document = {"aligner": database.aligner, "ids": database.ids, "namespaces": annotated.names}
        return document, {
            "residues": np.frombuffer("\n".join(database.sequences).encode(), np.uint8),
            "pointers": self.targets.indptr,
            "labels": self.targets.indices,
            "namespace_of": annotated.namespace_of,
            "annotated": annotated.known,
        }

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        sequences = tuple(arrays["residues"].tobytes().decode().split("\n"))
        database = ProteinDatabase(document["aligner"], tuple(document["ids"]), sequences)
        entries = np.ones(len(arrays["labels"]), bool), arrays["labels"], arrays["pointers"]
        targets = sparse.csr_array(entries, (len(sequences), len(arrays["namespace_of"])))
        names = tuple(document["namespaces"])
        annotated = KnownLabels(names, arrays["namespace_of"], arrays["annotated"])
        return cls(database, targets, annotated)

    @cached_property
    def _carriers(self) -> sparse.csc_array:
        return self.targets.tocsc()
