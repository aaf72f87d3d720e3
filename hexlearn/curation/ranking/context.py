"""All that may be used to judge a pair: known facts, a geometry, the text and the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import Values, dense_dots, row_means
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.curation.text.term_text import TermText
from hexlearn.geometry import halfspaces
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.edges import Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.nn.distances import label_distances, label_points, vector_distances
from hexlearn.nn.network import LabelGeometry


@dataclass(frozen=True)
class RankingContext(GraphContext):
    """What a ranking may use. In a trial, some true edges are missing from it.

    Attributes:
        points: Where each label's own instances fall on average.
        targets: The closed labels of the rows, or None for an ontology alone.
    """

    facts: HexGraph
    geometry: LabelGeometry
    points: Tensor
    term_text: TermText
    targets: sparse.csr_array | None
    unfair: Need = Need.NOTHING
    vectors: PretrainedVectors | None = None

    @property
    def has(self) -> Need:
        """What it offers to the signals."""
        rows = Need.NOTHING if self.targets is None else Need.ROWS
        vectors = Need.NOTHING if self.vectors is None else Need.VECTORS
        return super().has | Need.BALLS | Need.NESTING | rows | vectors

    @cached_property
    def places(self) -> Tensor:
        """The direction of each label's point."""
        return halfspaces.unit(self.points[:, :-1])

    @cached_property
    def families(self) -> Tensor:
        """The mean direction of the points of each label's members."""
        return halfspaces.unit(torch.from_numpy(row_means(self.members) @ self.places.numpy()))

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


def context_of(model: Model) -> RankingContext:
    """Return everything that the model knows."""
    observed = model.observed if isinstance(model, Classifier) else None
    term_text = TermText(model.graph.terms, ids_are_names=observed is None)
    withheld = len(model.constraints.withheld.asserted_implications)
    unfair = Need.NOTHING if withheld and observed is not None else Need.NESTING
    return RankingContext(
        model.graph.facts,
        model.network.geometry,
        model.points,
        term_text,
        observed,
        unfair,
        PretrainedVectors.of(model),
    )
