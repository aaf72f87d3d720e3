"""What a trained model of either kind has. ``classifier`` and ``terms`` hold the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.planning import Constraints
from hexlearn.data.views import Matrix
from hexlearn.encoders.inputs import InstanceInputs, Rows, TermInputs
from hexlearn.errors import HexlearnError, Note
from hexlearn.evidence.source import Found, take_found
from hexlearn.graph.counted import counted_labels
from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import sparse_sets
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.model.top_k import BLOCK_ROWS, TieOrder, TopK, TopKSearch
from hexlearn.nn.devices import CPU
from hexlearn.nn.network import Network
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


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """A network over a graph's labels, and its predictions.

    Attributes:
        kind: The name of the subclass in a stored model.
        threshold: The score from which a label is predicted: one for all labels, or one each.
        points: Where each label's own instances fall on average, [labels, dim + 1].
        validation: The best validation score: mAP, or MRR for a model of terms.
    """

    kind: ClassVar[str]
    settings: Settings
    graph: HexGraph
    constraints: Constraints
    inputs: InstanceInputs | TermInputs
    network: Network
    threshold: float | NDArray[np.float32]
    points: Tensor
    history: tuple[Epoch, ...] = ()
    validation: float | None = None
    notes: tuple[Note, ...] = ()

    @property
    @abstractmethod
    def consistency(self) -> Consistency:
        """The final pass."""

    @property
    @abstractmethod
    def used_settings(self) -> dict[str, Any]:
        """Every setting by name, with None for those that had no effect."""

    @abstractmethod
    def read(
        self,
        path: StrPath,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        *,
        hits: StrPath | None = None,
        features: Sequence[StrPath] = (),
        reading: ReadOptions = NO_OPTIONS,
    ) -> Rows:
        """Read a file of what the model scores. ``features`` are more columns, joined by id."""

    @property
    def closure(self) -> str | None:
        """Whether training labels were closed under the ``full`` graph or only the ``sampled``."""
        return None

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
        """The labels that say nothing, such as GO's and ARFF's roots."""
        return ~counted_labels(self.graph)

    def most_specific(self, chosen: sparse.csr_array) -> sparse.csr_array:
        """Drop from each set the roots, and the labels that another of its labels implies."""
        kept = chosen > chosen @ self._strict_ancestors
        kept.data &= ~self.roots[kept.indices]
        kept.eliminate_zeros()
        return kept

    def at_precision(self, precision: float, specific: bool = False) -> tuple[Self, list[Note]]:
        """Return the model with thresholds at which that share of its calls should be right.

        Args:
            specific: Count only the most specific calls.
        """
        if isinstance(precision, bool) or not isinstance(precision, Real) or not 0 < precision <= 1:
            raise HexlearnError(f"The precision must be above 0 and at most 1, not {precision!r}.")
        by_namespace, notes = self._thresholds_at(float(precision), specific)
        stated = [by_namespace.get(term.namespace, np.inf) for term in self.graph.terms]
        threshold = np.where(self.roots, self.threshold, stated).astype(np.float32)
        return replace(self, threshold=threshold), notes

    def on(self, device: torch.device) -> Self:
        """Return the model with its network on a device."""
        network = self.network.to(device)
        return self if network is self.network else replace(self, network=network)

    def predict_blocks(
        self, matrix: Matrix, raw: bool = False, found: Found | None = None
    ) -> Iterator[tuple[Scores, Sets]]:
        """Yield the scores and the predicted sets of a few rows at a time.

        Args:
            raw: Give the geometry's own scores, which carry no guarantee.
            found: What the sources of evidence looked up for these rows: ``Rows.found``.
        """
        blocks = self.score_blocks(matrix, raw, found)
        return ((scores, chosen.toarray()) for scores, chosen in blocks)

    def score_blocks(
        self, matrix: Matrix, raw: bool = False, found: Found | None = None
    ) -> SparseBlocks:
        """As :meth:`predict_blocks`, with sparse sets."""
        for start, points in self._points(matrix):
            yield from self._blocks_at(points, raw, found, start)

    def best_labels(
        self, matrix: Matrix, top_k: int, raw: bool = False, found: Found | None = None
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
                    for block in self._blocks_at(points, raw, found, start + number * BLOCK_ROWS):
                        yield TopK.of_scores(*block, top_k, ties)

    def predict(
        self, matrix: Matrix, raw: bool = False, found: Found | None = None
    ) -> tuple[Scores, Sets]:
        """Return the [rows, labels] scores and predicted sets."""
        return self.gather(self.predict_blocks(matrix, raw, found), matrix.shape[0])

    def gather(self, blocks: Iterator[tuple[Scores, Sets]], count: int) -> tuple[Scores, Sets]:
        """Join blocks of ``count`` rows in all, without holding them twice."""
        shape = (count, len(self.graph.labels))
        scores, chosen, start = np.empty(shape, np.float32), np.empty(shape, bool), 0
        for block in blocks:
            rows = slice(start, start + len(block[0]))
            scores[rows], chosen[rows] = block
            start = rows.stop
        return scores, chosen

    def count_holding(self, graph: HexGraph) -> tuple[int, int]:
        """Return how many of a graph's implications, and exclusions, hold in the balls."""
        inside, _ = self.network.geometry.margins(graph.asserted_implications.pairs)
        _, apart = self.network.geometry.margins(graph.asserted_exclusions.pairs)
        return int((inside >= 0).sum()), int((apart >= 0).sum())

    @abstractmethod
    def _thresholds_at(
        self, precision: float, specific: bool
    ) -> tuple[dict[str, float], list[Note]]:
        """Return each namespace's threshold for a precision."""

    @abstractmethod
    def _scores_at(self, points: Tensor, found: Found) -> Scores:
        """Return the scores of the labels ``consistency.scored``, before the final pass."""

    def _top_k_search(self, top_k: int, ties: TieOrder) -> TopKSearch | None:
        return None

    @cached_property
    def _strict_ancestors(self) -> sparse.csr_array:
        ancestors = self.hierarchy.ancestors
        return ancestors > sparse.eye_array(ancestors.shape[0], dtype=bool, format="csr")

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

    def _blocks_at(
        self, points: Tensor, raw: bool, found: Found | None, start: int
    ) -> SparseBlocks:
        for some in points.split(max(1, _BLOCK_SCORES // len(self.graph.labels)), dim=1):
            stop = start + some.shape[1]
            if raw:
                scores = self.network.scores_at(some)
                yield scores, sparse_sets(scores >= self.threshold)
            else:
                scores = self._scores_at(some, take_found(found, slice(start, stop)))
                scores = self.consistency.scores(scores)
                yield scores, self.consistency.choose_sparse(scores, self.threshold)
            start = stop
