"""A trained model, and its predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.constraints.planning import Constraints
from hexlearn.data.views import Matrix
from hexlearn.errors import HexlearnError, Note
from hexlearn.features.inputs import Inputs
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import sparse_sets
from hexlearn.model.top_k import BLOCK_ROWS, TieOrder, TopK, TopKSearch
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.settings import Settings

_BLOCK_SCORES = 4_000_000

Scores = NDArray[np.float32]
Sets = NDArray[np.bool_]
SparseBlocks = Iterator[tuple[Scores, sparse.csr_array]]


@dataclass(frozen=True)
class Epoch:
    """One line of a run's history. ``validation`` is None where it was not measured."""

    stage: str
    epoch: int
    loss: float
    validation: float | None


@dataclass(frozen=True)
class Probe:
    """A geometry that never saw some edges. It shows what a missing edge looks like.

    Attributes:
        points: Where each label's own instances fall on average, [labels, dim + 1].
    """

    hidden: HeldOutEdges
    geometry: LabelGeometry
    points: Tensor


@dataclass(frozen=True)
class Model:
    """All that ``hexlearn train`` learns.

    Attributes:
        threshold: The score from which a label is predicted: one for all labels, or one each.
        targets: The closed labels of the training rows, or None for an ontology alone.
        observed: The labels of the training and validation rows, closed under the whole graph.
        points: Where each label's own instances fall on average, [labels, dim + 1].
        probes: Earlier states of training, with the kept edges that they were not shown.
        validation: The best validation score: mAP, or MRR for an ontology alone.
        metrics: What ``evaluate`` gives on the validation rows, under ``model`` and ``baseline``.
    """

    settings: Settings
    graph: HexGraph
    constraints: Constraints
    inputs: Inputs
    network: Network
    threshold: float | NDArray[np.float32]
    targets: sparse.csr_array | None
    observed: sparse.csr_array | None
    points: Tensor
    probes: tuple[Probe, ...]
    history: tuple[Epoch, ...]
    validation: float | None
    notes: tuple[Note, ...]
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def trained_on_ontology(self) -> bool:
        """Whether the model learned from an ontology's own text, with no instances."""
        return self.targets is None

    @cached_property
    def support(self) -> NDArray[np.int64]:
        """The number of training rows that carry each label."""
        if self.targets is None:
            return np.zeros(len(self.graph.labels), np.int64)
        return label_counts(self.targets)

    def on(self, device: torch.device) -> "Model":
        """Return the model with its network on a device."""
        network = self.network.to(device)
        return self if network is self.network else replace(self, network=network)

    def predict_blocks(self, matrix: Matrix, raw: bool = False) -> Iterator[tuple[Scores, Sets]]:
        """Yield the scores and the predicted sets of a few rows at a time.

        ``raw`` gives the geometry's own scores, which carry no guarantee.
        """
        return ((scores, chosen.toarray()) for scores, chosen in self.score_blocks(matrix, raw))

    def score_blocks(self, matrix: Matrix, raw: bool = False) -> SparseBlocks:
        """As :meth:`predict_blocks`, with sparse sets."""
        for points in self._points(matrix):
            yield from self._blocks_at(points, raw)

    def best_labels(self, matrix: Matrix, top_k: int, raw: bool = False) -> Iterator[TopK]:
        """Yield the ``top_k`` best of :meth:`predict_blocks`, with parents first on a tie."""
        ties = TieOrder.of(self.graph)
        search = None if raw else self._top_k_search(top_k, ties)
        for encoded in self._points(matrix):
            for points in encoded.split(BLOCK_ROWS, dim=1):
                # The mean probability of an ensemble follows no one product.
                if search and len(points) == 1 and (listing := search(points[0])):
                    yield listing
                else:
                    for block in self._blocks_at(points, raw):
                        yield TopK.of_scores(*block, top_k, ties)

    def predict(self, matrix: Matrix, raw: bool = False) -> tuple[Scores, Sets]:
        """Return the [rows, labels] scores and predicted sets."""
        return self.gather(self.predict_blocks(matrix, raw), matrix.shape[0])

    def gather(self, blocks: Iterator[tuple[Scores, Sets]], count: int) -> tuple[Scores, Sets]:
        """Join blocks of ``count`` rows in all, without holding them twice."""
        shape = (count, len(self.graph.labels))
        scores, chosen, start = np.empty(shape, np.float32), np.empty(shape, bool), 0
        for block in blocks:
            rows = slice(start, start + len(block[0]))
            scores[rows], chosen[rows] = block
            start = rows.stop
        return scores, chosen

    @property
    def closure(self) -> str | None:
        """Whether training labels were closed under the ``full`` graph or only the ``sampled``."""
        if self.trained_on_ontology:
            return None
        return self.settings.closure if self.settings.sample_ratio < 1 else "full"

    def count_holding(self, graph: HexGraph) -> tuple[int, int]:
        """Return how many of a graph's implications, and exclusions, hold in the balls."""
        inside, _ = self.network.geometry.margins(graph.asserted_implications.pairs)
        _, apart = self.network.geometry.margins(graph.asserted_exclusions.pairs)
        return int((inside >= 0).sum()), int((apart >= 0).sum())

    @cached_property
    def consistency(self) -> Consistency:
        """The final pass."""
        return Consistency(self.constraints, None if self.trained_on_ontology else self.support)

    @cached_property
    def _scored_network(self) -> Network:
        """The network less the labels that the final pass sets to 0."""
        return replace(self.network, geometry=self.network.geometry.only(self.consistency.scored))

    def _points(self, matrix: Matrix) -> Iterator[Tensor]:
        start = 0
        for points in self.network.points(matrix):
            lost = np.flatnonzero(~points[..., -1].isfinite().all(0).cpu().numpy())
            if len(lost):
                raise HexlearnError(
                    f"Row {start + lost[0] + 1:,} has values too far beyond those of training to "
                    "be scored. Check its features and their units."
                )
            start += points.shape[1]
            yield points

    def _blocks_at(self, points: Tensor, raw: bool) -> SparseBlocks:
        for some in points.split(max(1, _BLOCK_SCORES // len(self.graph.labels)), dim=1):
            if raw:
                scores = self.network.scores_at(some)
                yield scores, sparse_sets(scores >= self.threshold)
            else:
                scores = self.consistency.scores(self._scored_network.scores_at(some))
                yield scores, self.consistency.choose_sparse(scores, self.threshold)

    def _top_k_search(self, top_k: int, ties: TieOrder) -> TopKSearch | None:
        geometry, consistency = self._scored_network.geometry, self.consistency
        if self.trained_on_ontology or geometry.score != "distance":
            return None
        if top_k > len(consistency.scored):
            return None
        return TopKSearch(geometry, consistency, self.support, self.threshold, top_k, ties)
