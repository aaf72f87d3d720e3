"""A trained model, and its predictions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.constraints.paths import leaf_paths, unknown_below
from hexlearn.constraints.planning import Constraints
from hexlearn.data.instances import Features
from hexlearn.data.views import Matrix
from hexlearn.encoders.inputs import Inputs, InstanceInputs, Rows
from hexlearn.errors import HexlearnError, Note
from hexlearn.evidence.homology.hits import Hits
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels
from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import sparse_sets
from hexlearn.io.files import StrPath
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.model.calibration import Calibration
from hexlearn.model.domain import Domain, with_unusual
from hexlearn.model.neighbours import TrainingRows
from hexlearn.model.top_k import BLOCK_ROWS, TieOrder, TopK, TopKSearch
from hexlearn.model.unvoted import follow_ancestors
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.nn.path_loss import PathLoss
from hexlearn.progress import SILENT, Progress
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
        calibration: How often it was right on those rows. Format version 1 has none.
        training_rows: The rows of ``observed``, by id and point. Format version 1 has none.
        domain: How far from those rows an input may lie before it is flagged.
        zero_shot: The labels that have no training row, and whose ball the GNN filled in.
        label_gnn: The weights of that GNN.
        raised: The labels that gained trained descendants in a newer release. They take those
            labels' scores, and do not cap them. It is not stored.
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
    calibration: Calibration | None = None
    training_rows: TrainingRows | None = None
    domain: Domain | None = None
    zero_shot: NDArray[np.bool_] | None = None
    label_gnn: Mapping[str, NDArray] | None = None
    raised: NDArray[np.bool_] | None = None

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

    @cached_property
    def hierarchy(self) -> HexGraph:
        """The graph or, if it has no edges, the one that training mined."""
        graph, found = self.graph, self.constraints
        if len(graph.asserted_implications) or len(graph.asserted_exclusions):
            return graph
        return graph.with_edges(
            Edges.of({"cooccurrence": found.mined}),
            Edges.of({"cooccurrence": found.enforced}, symmetric=True),
        )

    @cached_property
    def roots(self) -> NDArray[np.bool_]:
        """The labels that say nothing: GO's and ARFF's roots, and a top one that all rows have."""
        roots = ~counted_labels(self.graph)
        if self.targets is not None:
            children, parents = self.hierarchy.asserted_implications.pairs.T
            tops = np.setdiff1d(parents, children)
            roots[tops] |= self.support[tops] == np.count_nonzero(np.diff(self.targets.indptr))
        return roots

    def most_specific(self, chosen: sparse.csr_array) -> sparse.csr_array:
        """Drop from each set the roots, and the labels that another of its labels implies."""
        kept = chosen > chosen @ self._strict_ancestors
        kept.data &= ~self.roots[kept.indices]
        kept.eliminate_zeros()
        return kept

    def at_precision(self, precision: float, specific: bool = False) -> tuple["Model", list[Note]]:
        """Return the model with thresholds at which that share of its calls should be right.

        Args:
            specific: Count only the most specific calls.
        """
        if isinstance(precision, bool) or not isinstance(precision, Real) or not 0 < precision <= 1:
            raise HexlearnError(f"The precision must be above 0 and at most 1, not {precision!r}.")
        if self.calibration is None:
            raise HexlearnError(
                f"A stated precision needs a calibrated model. {self._uncalibrated}"
            )
        by_namespace, notes = self.calibration.thresholds(float(precision), specific)
        stated = [by_namespace.get(term.namespace, np.inf) for term in self.graph.terms]
        threshold = np.where(self.roots, self.threshold, stated).astype(np.float32)
        return replace(self, threshold=threshold), notes

    def ground_truth(
        self, annotated: sparse.csr_array, unknown: sparse.csr_array | None = None
    ) -> GroundTruth:
        """Return labels to measure against. With one path a row, it is unknown below its end."""
        if (paths := self.consistency.paths) is not None:
            below = unknown_below(paths, self.graph.close(annotated))
            unknown = below if unknown is None else below + unknown
        return GroundTruth(self.graph, annotated, unknown)

    def on(self, device: torch.device) -> "Model":
        """Return the model with its network on a device."""
        network = self.network.to(device)
        return self if network is self.network else replace(self, network=network)

    def rows(
        self,
        ids: Sequence[str],
        features: Features,
        device: torch.device,
        progress: Progress = SILENT,
        hits: StrPath | None = None,
    ) -> Rows:
        """Return instances ready to be scored, with those flagged that are unlike training's."""
        assert isinstance(self.inputs, InstanceInputs)
        rows = self.inputs.rows(ids, features, device, progress, hits=hits)
        return with_unusual(rows, features, self.inputs, self.domain)

    def predict_blocks(
        self, matrix: Matrix, raw: bool = False, hits: Hits | None = None
    ) -> Iterator[tuple[Scores, Sets]]:
        """Yield the scores and the predicted sets of a few rows at a time.

        Args:
            raw: Give the geometry's own scores, which carry no guarantee.
            hits: Each row's similar training proteins, for a model that uses homology.
        """
        blocks = self.score_blocks(matrix, raw, hits)
        return ((scores, chosen.toarray()) for scores, chosen in blocks)

    def score_blocks(
        self, matrix: Matrix, raw: bool = False, hits: Hits | None = None
    ) -> SparseBlocks:
        """As :meth:`predict_blocks`, with sparse sets."""
        for start, points in self._points(matrix):
            yield from self._blocks_at(points, raw, hits, start)

    def best_labels(
        self, matrix: Matrix, top_k: int, raw: bool = False, hits: Hits | None = None
    ) -> Iterator[TopK]:
        """Yield the ``top_k`` best of :meth:`predict_blocks`, with parents first on a tie."""
        ties = TieOrder.of(self.graph)
        search = None if raw else self._top_k_search(top_k, ties)
        for start, encoded in self._points(matrix):
            for number, points in enumerate(encoded.split(BLOCK_ROWS, dim=1)):
                # The mean probability of an ensemble follows no one product.
                if search and len(points) == 1 and (best := search(points[0])):
                    yield best
                else:
                    for block in self._blocks_at(points, raw, hits, start + number * BLOCK_ROWS):
                        yield TopK.of_scores(*block, top_k, ties)

    def predict(
        self, matrix: Matrix, raw: bool = False, hits: Hits | None = None
    ) -> tuple[Scores, Sets]:
        """Return the [rows, labels] scores and predicted sets."""
        return self.gather(self.predict_blocks(matrix, raw, hits), matrix.shape[0])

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
        if self.targets is None:
            return Consistency(self.constraints, None)
        further = self._with_ball.copy()
        if self._homology is not None:
            further[self._homology.labels] = True
        paths = leaf_paths(self.targets) if self.settings.single_path else None
        return Consistency(self.constraints, self.support, further, paths)

    @property
    def _homology(self) -> Homology | None:
        return self.inputs.homology

    @cached_property
    def _with_ball(self) -> NDArray[np.bool_]:
        """The labels that the network can score. The others have only a start."""
        trained = (self.support > 0) | self.trained_on_ontology
        if self.zero_shot is None or self.settings.single_path:
            return trained
        return trained | self.zero_shot

    @cached_property
    def _unvoted(self) -> NDArray[np.bool_]:
        """Which of the scored labels no hit can vote for."""
        assert self._homology is not None
        return ~np.isin(self.consistency.scored, self._homology.labels)

    @cached_property
    def _path_softmax(self) -> PathLoss | None:
        if self.targets is None or not self.settings.single_path:
            return None
        return PathLoss(self.targets[:, self.consistency.scored])

    @cached_property
    def _strict_ancestors(self) -> sparse.csr_array:
        ancestors = self.hierarchy.ancestors
        return ancestors > sparse.eye_array(ancestors.shape[0], dtype=bool, format="csr")

    @property
    def _uncalibrated(self) -> str:
        if self.trained_on_ontology:
            return "This one learned from an ontology's text. Train one on instances, with --data."
        if self.validation is None:
            return "This one had no validation rows. Retrain it on more rows, or with --valid."
        return "This one is from an older hexlearn. Retrain it with hexlearn train."

    @cached_property
    def _scored_network(self) -> Network:
        """The network less the labels that the final pass sets to 0."""
        return replace(self.network, geometry=self.network.geometry.only(self.consistency.scored))

    def _points(self, matrix: Matrix) -> Iterator[tuple[int, Tensor]]:
        """Yield blocks of points, each with the number of its first row."""
        start = 0
        for points in self.network.points(matrix):
            lost = np.flatnonzero(~points[..., -1].isfinite().all(0).cpu().numpy())
            if len(lost):
                raise HexlearnError(
                    f"Row {start + lost[0] + 1:,} has values too far beyond those of training to "
                    "be scored. Check its features and their units."
                )
            yield start, points
            start += points.shape[1]

    def _blocks_at(self, points: Tensor, raw: bool, hits: Hits | None, start: int) -> SparseBlocks:
        for some in points.split(max(1, _BLOCK_SCORES // len(self.graph.labels)), dim=1):
            stop = start + some.shape[1]
            if raw:
                scores = self.network.scores_at(some)
                yield scores, sparse_sets(scores >= self.threshold)
            else:
                scores = self._consistent_scores(some, None if hits is None else hits[start:stop])
                yield scores, self.consistency.choose_sparse(scores, self.threshold)
            start = stop

    def _consistent_scores(self, points: Tensor, hits: Hits | None) -> Scores:
        network, scored = self._scored_network, self.consistency.scored
        if self._path_softmax is None:
            scores = network.scores_at(points)
        else:
            scores = self._path_softmax.scores_at(network.geometry, points)
        if self.raised is not None:
            trained = scores * (self.support[scored] > 0)
            lifted = self.consistency.propagator.raise_ancestors(trained)
            scores = np.where(self.raised[scored], np.maximum(scores, lifted), scores)
        if self._homology is not None:
            scores *= self._with_ball[scored]
            if hits is not None:
                own, scores = scores, self._homology.combine(scores, scored, hits)
                if self._unvoted.any():
                    propagator = self.consistency.propagator
                    scores = follow_ancestors(own, scores, self._unvoted, propagator)
        return self.consistency.scores(scores)

    def _top_k_search(self, top_k: int, ties: TieOrder) -> TopKSearch | None:
        geometry, consistency = self._scored_network.geometry, self.consistency
        if self.trained_on_ontology or geometry.score != "distance":
            return None
        adjusted = self.settings.single_path or self._homology or self.raised is not None
        if adjusted or top_k > len(consistency.scored):
            return None
        return TopKSearch(geometry, consistency, self.support, self.threshold, top_k, ties)
