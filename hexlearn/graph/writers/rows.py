"""The edges that an export holds, spelled with label ids."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.records import ASSUMED, Edge

_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class ExportedEdges:
    """A graph, and those of its edges that are to be written.

    An edge is written once, with its strongest origin, or with ``every_origin`` once for each
    origin that a source states.
    """

    graph: HexGraph
    implications: Edges
    exclusions: Edges
    every_origin: bool = False

    def rows(self) -> Iterator[tuple[str, Edge]]:
        """Yield each edge with its kind."""
        yield from (("implication", edge) for edge in self._spell(self.implications))
        yield from (("exclusion", edge) for edge in self._spell(self.exclusions))

    def _spell(self, edges: Edges) -> Iterator[Edge]:
        """Yield edges with their labels' ids."""
        labels = self.graph.labels
        origins = {}
        for bits in np.unique(edges.origins).tolist():
            names = [name for bit, name in enumerate(edges.names) if bits >> bit & 1]
            stated = [name for name in names if name not in ASSUMED]
            origins[bits] = stated if stated and self.every_origin else names[:1]
        for start in range(0, len(edges), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            pairs, masks = edges.pairs[block].tolist(), edges.origins[block].tolist()
            for (source, target), bits in zip(pairs, masks, strict=True):
                for origin in origins[bits]:
                    yield Edge(labels[source], labels[target], origin)

    def edges_by_source(self) -> dict[str, list[tuple[str, Edge]]]:
        """Group :meth:`rows` by the label that they start from."""
        groups: dict[str, list[tuple[str, Edge]]] = {}
        for kind, edge in self.rows():
            groups.setdefault(edge.source, []).append((kind, edge))
        return groups

    def aliases_by_label(self) -> dict[str, list[str]]:
        """Return the other ids of each label that has any."""
        groups: dict[str, list[str]] = {}
        for alias, label in sorted(self.graph.aliases.items()):
            groups.setdefault(label, []).append(alias)
        return groups

    def relations(self) -> list[str]:
        """Return the origins of the implications, but for ``is_a``."""
        return [name for name in self.implications.by_origin() if name != "is_a"]
