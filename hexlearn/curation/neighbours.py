"""Where a term stands in the graph, and what a row would change there."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hexlearn.curation.scope import prefix_of
from hexlearn.graph.edges import adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn_ontologies.records import ASSUMED


class Step(NamedTuple):
    """An edge between label positions, with its relation."""

    source: int
    relation: str
    target: int


class Neighbours:
    """Walks a graph's stated edges, a few labels at a time."""

    def __init__(self, facts: HexGraph) -> None:
        self.facts = facts
        self._edges = facts.asserted_implications
        self._starts = np.searchsorted(self._edges.pairs[:, 0], np.arange(len(facts.labels) + 1))

    @cached_property
    def _relations(self) -> list[str]:
        origins = self._edges.main_origins()
        return ["implies" if origin in ASSUMED else origin for origin in origins]

    @cached_property
    def _partners(self) -> sparse.csr_array:
        pairs = self.facts.is_a.asserted_exclusions.pairs
        return adjacency(np.concatenate([pairs, pairs[:, ::-1]]), len(self.facts.labels))

    @cached_property
    def _descendant_counts(self) -> np.ndarray:
        return self.facts.ancestors.sum(axis=0) - 1

    def name(self, label: int) -> str:
        """Return a label's name."""
        return display_name(self.facts.terms[label])

    def names(self, labels: Sequence[int], most: int = 8) -> str:
        """Return the first names, and how many more there are."""
        more = len(labels) - most
        shown = "; ".join(map(self.name, labels[:most]))
        return f"{shown}; and {more:,} more" if more > 0 else shown

    def parents(self, label: int) -> list[Step]:
        """Return the edges that a label states."""
        places = range(self._starts[label], self._starts[label + 1])
        return [Step(label, self._relations[at], int(self._edges.pairs[at, 1])) for at in places]

    def count_descendants(self, label: int) -> int:
        """Return how many labels imply this one."""
        return int(self._descendant_counts[label])

    def partners(self, label: int) -> list[int]:
        """Return the labels that this one is stated to exclude."""
        return _row(self._partners, label)

    def ancestors(self, label: int, avoiding: int | None = None) -> dict[int, Step]:
        """Return the ancestors, nearest first, each with the edge that first reached it.

        ``avoiding`` is a parent whose edge is not taken.
        """
        reached: dict[int, Step] = {}
        queue = deque([label])
        while queue:
            for step in self.parents(queue.popleft()):
                if step.target not in reached and (step.source, step.target) != (label, avoiding):
                    reached[step.target] = step
                    queue.append(step.target)
        return reached

    def path(self, source: int, target: int) -> list[Step] | None:
        """Return a shortest path upwards, which is empty from a label to itself, or None."""
        reached = self.ancestors(source)
        if target != source and target not in reached:
            return None
        steps = []
        while target != source:
            steps.append(reached[target])
            target = steps[-1].source
        return steps[::-1]

    def gained(self, source: int, target: int) -> list[int]:
        """Return the ancestors that a new parent would bring, besides itself, nearest first."""
        held = set(_row(self.facts.ancestors, source))
        return [label for label in self.ancestors(target) if label not in held]

    def lost(self, source: int, target: int) -> list[int]:
        """Return the ancestors that would go with an edge, besides its parent, nearest first."""
        kept = self.ancestors(source, avoiding=target)
        return [label for label in self.ancestors(target) if label not in kept]

    def excluding(self, first: int, second: int) -> tuple[int, int] | None:
        """Return the nearest ancestors of the two that are stated to exclude each other."""
        above = [second, *self.ancestors(second)]
        for label in [first, *self.ancestors(first)]:
            partners = set(self.partners(label))
            if found := [other for other in above if other in partners]:
                return label, found[0]
        return None


def link_of(graph: HexGraph, label: str) -> str:
    """Return the web address of a label, or "" if its id is none."""
    iri = graph.metadata.expand(label)
    return iri if iri.startswith(("http://", "https://")) else ""


def ontology_name(graph: HexGraph) -> str:
    """Return a short name that stays from one release, and one model, to the next.

    It is the source's own; else the ids' commonest prefix; else the top of the largest branch.
    """
    if graph.metadata.name:
        return graph.metadata.name
    prefix, count = Counter(map(prefix_of, graph.labels)).most_common(1)[0]
    if prefix and 2 * count > len(graph.labels):
        return prefix.rstrip("/#").rpartition("/")[2]
    return display_name(graph.terms[int(graph.ancestors.sum(axis=0).argmax())])


def title_of(graph: HexGraph) -> str:
    """Return the ontology's name, for a heading."""
    return graph.metadata.title or ontology_name(graph)


def file_stem(graph: HexGraph) -> str:
    """Return the ontology's name, fit for a file's."""
    return re.sub(r"\W+", "-", ontology_name(graph).casefold()).strip("-")[:60] or "labels"


def _row(matrix: sparse.csr_array, label: int) -> list[int]:
    return matrix.indices[matrix.indptr[label] : matrix.indptr[label + 1]].tolist()
