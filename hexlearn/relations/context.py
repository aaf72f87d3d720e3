"""All that may be used to judge a pair: known facts, a geometry, the text and the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.holdout import declared_exclusions
from hexlearn.geometry import halfspaces
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.edges import Pairs, adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.trained import Model
from hexlearn.nn.distances import label_distances, label_points, vector_distances
from hexlearn.nn.network import LabelGeometry
from hexlearn.relations.pairwise import Values, dense_dots
from hexlearn.relations.term_text import TermText


@dataclass(frozen=True)
class RankingContext:
    """What a ranking may use. For calibration, some true edges are missing from it.

    Attributes:
        facts: The implications and the declared exclusions. Assumed exclusions are not facts.
        points: Where each label's own instances fall on average.
        targets: The closed labels of the rows, or None for an ontology alone.
    """

    facts: HexGraph
    geometry: LabelGeometry
    points: Tensor
    term_text: TermText
    targets: sparse.csr_array | None

    @property
    def size(self) -> int:
        """The number of labels."""
        return len(self.facts.labels)

    @cached_property
    def parents(self) -> sparse.csr_array:
        """Row ``i`` holds the direct parents of label ``i``."""
        return adjacency(self.facts.minimal_implications.pairs, self.size)

    @cached_property
    def children(self) -> sparse.csr_array:
        """Row ``i`` holds the direct children of label ``i``."""
        return self.parents.T.tocsr()

    @cached_property
    def descendants(self) -> sparse.csr_array:
        """Row ``i`` holds label ``i`` and all that imply it."""
        return self.facts.ancestors.T.tocsr()

    @cached_property
    def partners(self) -> sparse.csr_array:
        """Row ``i`` holds the labels declared disjoint from label ``i``."""
        pairs = self.facts.asserted_exclusions.pairs
        return adjacency(np.concatenate([pairs, pairs[:, ::-1]]), self.size)

    @cached_property
    def namespaces(self) -> NDArray[np.int64]:
        """A number for each label's namespace."""
        return np.unique([term.namespace for term in self.facts.terms], return_inverse=True)[1]

    @cached_property
    def nearness(self) -> tuple[Tensor, Tensor]:
        """Two tables whose product grows as labels draw near: in direction, or as points."""
        if self.geometry.has_balls:
            return self.geometry.directions, self.geometry.directions
        if self.geometry.metric == "euclidean":
            vectors = self.geometry.directions
            halves = vectors.square().sum(1, keepdim=True) / 2
            return torch.cat([vectors, torch.ones_like(halves)], 1), torch.cat(
                [vectors, -halves], 1
            )
        points = label_points(self.geometry).float()
        return torch.cat([points[:, :-1], -points[:, -1:]], 1), points

    @cached_property
    def planes(self) -> Tensor:
        """The labels' normals: a product with a point orders the labels by that point's depth."""
        return halfspaces.normals(self.geometry.directions, self.geometry.offsets)

    def logits(self, pairs: Pairs) -> Values:
        """Return how surely the first label's own instances fall within the second label."""
        geometry = self.geometry
        if self.geometry.has_balls:
            return np.arcsinh(dense_dots(self.points, self.planes, pairs)) * geometry.temperature
        dots = dense_dots(self.points[:, :-1], geometry.directions, pairs)
        return (dots - geometry.offsets.numpy()[pairs[:, 1]]) * geometry.temperature

    def margins(self, pairs: Pairs) -> tuple[Values, Values, Values]:
        """Return the angle between each pair, and by how much it is nested, and apart.

        For points it is their distance, and two detours, negated: that through the second on the
        first's way to the origin, and that through the origin on the way between them.
        """
        directions, offsets = self.geometry.directions, self.geometry.offsets
        if not self.geometry.has_balls:
            distances = label_distances(self.geometry, pairs)
            radii = vector_distances(directions, torch.zeros_like(directions), self.geometry.metric)
            far, near = radii.numpy()[pairs.T]
            return distances, far - near - distances, distances - near - far
        between = torch.from_numpy(dense_dots(directions, directions, pairs)).clamp(-1, 1).acos()
        first, second = offsets[torch.from_numpy(pairs.astype(np.int64)).T]
        inside = halfspaces.inside_margins(between, first, second)
        return (
            between.numpy(),
            inside.numpy(),
            halfspaces.disjoint_margins(between, first, second).numpy(),
        )

    def row_counts(self, pairs: Pairs) -> tuple[NDArray, NDArray, NDArray]:
        """Return the training rows with the first label, with the second, and with both."""
        assert self.targets is not None
        first, second = label_counts(self.targets)[pairs.T]
        return first, second, pair_counts(self.targets, pairs)


def lengths(matrix: sparse.csr_array) -> Values:
    """Return the number of entries in each row."""
    return np.diff(matrix.indptr).astype(np.float32)


def facts_of(graph: HexGraph) -> HexGraph:
    """Return the graph without its assumed exclusions."""
    return graph.with_edges(exclusions=declared_exclusions(graph))


def context_of(model: Model) -> RankingContext:
    """Return everything that the model knows."""
    term_text = TermText(model.graph.terms, ids_are_names=model.trained_on_ontology)
    geometry = model.network.geometry
    return RankingContext(facts_of(model.graph), geometry, model.points, term_text, model.observed)
