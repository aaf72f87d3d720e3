"""A model that labels instances: a network, and the evidence that adjusts its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.paths import leaf_paths, leaves_among, path_ends, unknown_below
from hexlearn.data.copies import Fingerprints
from hexlearn.data.instances import Features
from hexlearn.data.loading import read_instances
from hexlearn.encoders.inputs import InstanceInputs, Rows
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.evidence.registry import SOURCES
from hexlearn.evidence.source import Block, Evidence, Found, Query
from hexlearn.evidence.unseen import UnseenLabels
from hexlearn.graph import cooccurrence
from hexlearn.graph.propagation import sparse_sets
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.metrics.by_label import LabelCounts
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.model.calibration import Calibration
from hexlearn.model.domain import Domain
from hexlearn.model.neighbours import TrainingRows
from hexlearn.model.top_k import TieOrder, TopKSearch
from hexlearn.model.trained import Model, Scores
from hexlearn.nn.devices import CPU
from hexlearn.nn.network import Network
from hexlearn.nn.path_loss import PathLoss
from hexlearn.progress import SILENT, Progress

Source = TypeVar("Source", bound=Evidence)


@dataclass(frozen=True, kw_only=True)
class Classifier(Model):
    """What ``hexlearn train`` learns from labelled rows.

    Attributes:
        targets: The closed labels of the training rows.
        by_text: A closed row for each label that has no training row, and is an answer even so.
        observed: The labels of the training and validation rows, closed under the whole graph.
        evidence: What adjusts the network's scores, in order.
        metrics: What ``evaluate`` gives on the validation rows, under ``model`` and ``baseline``.
        label_counts: The same for each label.
        metric_notes: What those figures leave out.
        calibration: How often it was right on those rows.
        training_rows: The rows of ``observed``, by id and point.
        fingerprints: What recognises those rows, and their near copies.
        validation_overlap: How many validation rows were copies of a training row.
        domain: How far from those rows an input may lie before it is flagged.
        label_gnn: The weights of the GNN that gives untrained labels their balls.
        data_name: The name of the file that it was trained on, if there was one.
        one_class_each: Whether ``y`` gave each row one class, so that ``predict`` names one.
        class_names: If so, and there was a graph, each label as ``y`` would write it; empty for
            one that is no class.
        numbered_labels: Whether ``y`` gave the labels as numbers.
    """

    kind: ClassVar[str] = "classifier"
    inputs: InstanceInputs
    targets: sparse.csr_array
    by_text: sparse.csr_array | None = None
    observed: sparse.csr_array
    evidence: tuple[Evidence, ...] = ()
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    label_counts: LabelCounts | None = None
    metric_notes: tuple[Note, ...] = ()
    calibration: Calibration | None = None
    training_rows: TrainingRows | None = None
    fingerprints: Fingerprints | None = None
    validation_overlap: int = 0
    domain: Domain = field(default_factory=Domain)
    label_gnn: Mapping[str, NDArray] | None = None
    data_name: str = ""
    one_class_each: bool = False
    class_names: tuple[str, ...] = ()
    numbered_labels: bool = False

    @cached_property
    def support(self) -> NDArray[np.int64]:
        """The number of training rows that carry each label."""
        return cooccurrence.label_counts(self.targets)

    @cached_property
    def roots(self) -> NDArray[np.bool_]:
        """The labels that say nothing: GO's and ARFF's roots, and a top one that all rows have."""
        roots = super().roots.copy()
        children, parents = self.hierarchy.asserted_implications.pairs.T
        tops = np.setdiff1d(parents, children)
        labelled = np.count_nonzero(np.diff(self._taught.indptr))
        roots[tops] |= cooccurrence.label_counts(self._taught)[tops] == labelled
        return roots

    @cached_property
    def answers(self) -> NDArray[np.bool_]:
        """The labels that it was taught to give."""
        return cooccurrence.label_counts(self._taught) > 0

    @cached_property
    def leaves(self) -> NDArray[np.intp]:
        """The most specific answers. ``--best`` and top-1 accuracy choose among these."""
        if (paths := self.consistency.paths) is None:
            return leaves_among(self.answers & ~self.roots, self.hierarchy)
        return np.sort(path_ends(paths, self.hierarchy))

    @property
    def closure(self) -> str:
        return self.settings.closure if self.settings.sample_ratio < 1 else "full"

    @cached_property
    def consistency(self) -> Consistency:
        further = np.zeros(len(self.graph.labels), bool)
        for source in self.evidence:
            further[source.labels] = True
        paths = leaf_paths(self._taught) if self.settings.single_path else None
        unseen = self.source(UnseenLabels)
        if paths is not None and unseen and unseen.raised is not None:
            # A newer release regrouped the labels. The old paths only give the scores.
            paths = leaf_paths(self.graph.ancestors[path_ends(paths, self.graph)])
        return Consistency(self.constraints, self.support, further, paths)

    @property
    def used_settings(self) -> dict[str, Any]:
        return self.settings.record(on_ontology=False)

    @property
    def holds_sequences(self) -> bool:
        """Whether the training sequences can be read from it: it compares new ones with them."""
        compares = self.settings.encoder != "textcnn" or self.source(Homology) is not None
        return self.inputs.columns.holds.endswith("sequences") and compares

    def source(self, cls: type[Source]) -> Source | None:
        """Return its source of evidence of a class, if it has one."""
        return next((each for each in self.evidence if isinstance(each, cls)), None)

    def with_source(self, source: Evidence) -> Self:
        """Return the model with a source of evidence, in the place of any of that class."""
        by_class = {type(each): each for each in (*self.evidence, source)}
        return replace(self, evidence=tuple(by_class[cls] for cls in SOURCES if cls in by_class))

    def ground_truth(
        self, annotated: sparse.csr_array, unknown: sparse.csr_array | None = None
    ) -> GroundTruth:
        """Return labels to measure against. With one path a row, it is unknown below its end."""
        if (paths := self.consistency.paths) is not None:
            below = unknown_below(paths, self.graph.close(annotated))
            unknown = below if unknown is None else below + unknown
        return GroundTruth(self.graph, annotated, unknown)

    def best_paths(self, scores: Scores) -> sparse.csr_array:
        """Return each row's likeliest leaf with its ancestors, however unsure."""
        reached = np.zeros(scores.shape, bool)
        if len(self.leaves):
            cells = np.arange(len(scores)), self.leaves[scores[:, self.leaves].argmax(axis=1)]
            reached[cells] = scores[cells] > 0
        return self.consistency.complete(sparse_sets(reached), lambda labels: scores[:, labels])

    def trained_on(self, features: Features) -> NDArray[np.bool_] | None:
        """Return which rows are equal or nearly equal to a training or validation row.

        None if the model keeps no fingerprints of those, and so cannot tell.
        """
        if (known := self.fingerprints) is None:
            return None
        return known.copied_by(Fingerprints.of(self.inputs.columns, features, known.projection))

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
        instances = read_instances(path, like=self.inputs.columns, reading=reading, extra=features)
        rows = self.rows(instances.ids, instances.features, device, progress, hits)
        return replace(rows, notes=(*instances.notes, *rows.notes))

    def rows(
        self,
        ids: Sequence[str],
        features: Features,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        hits: StrPath | None = None,
    ) -> Rows:
        """Return instances ready to be scored, with those flagged that are unlike training's.

        Args:
            hits: A BLAST table of these rows against the training rows, in place of a search.
        """
        if hits is not None and self.source(Homology) is None:
            raise HexlearnError(
                "This model was trained without homology, so it has no rule for --hits. Leave "
                "--hits out, or train again with --hits or on protein sequences."
            )
        query = Query(ids, self.inputs.columns.holds, self.inputs.columns.documents(features), hits)
        found, notes = dict[str, Any](), list[Note]()
        for source in self.evidence:
            looked_up, more = source.look_up(query, progress)
            found |= {} if looked_up is None else {source.kind: looked_up}
            notes += more
        matrix, unread = self.inputs.encode(features, device, progress)
        unusual = self.domain.unusual(self.inputs.columns, features)
        message = "{} row[|s] [is|are] unlike the training rows, so the scores mean little."
        notes += tally(
            "unusual_rows", message, [f"{ids[row]} ({why})" for row, why in unusual.items()]
        )
        return Rows(ids, matrix, (*unread, *notes), found=found, unusual=unusual)

    def _thresholds_at(
        self, precision: float, specific: bool
    ) -> tuple[dict[str, float], list[Note]]:
        if self.calibration is None:
            raise HexlearnError(
                "A stated precision needs a model that was calibrated on validation rows, and "
                "this one was not. Retrain it with hexlearn train, on more rows or with --valid."
            )
        return self.calibration.thresholds(precision, specific)

    def _scores_at(self, points: Tensor, found: Found) -> Scores:
        labels, propagator = self.consistency.scored, self.consistency.propagator
        network, trained = self._scored_network, self.answers[labels]
        if self._path_softmax is None:
            own = network.scores_at(points)
        else:
            own = self._path_softmax.scores_at(network.geometry, points)
            if not trained.all():  # a label that lies on no path has only its ball
                own = np.where(trained, own, network.scores_at(points))
        if self._keeps_network_scores:
            return own
        scores = own * trained
        for source in self.evidence:
            block = Block(labels, trained, own, propagator, found.get(source.kind))
            scores = source.adjust(scores, block)
        return scores

    def _top_k_search(self, top_k: int, ties: TieOrder) -> TopKSearch | None:
        geometry, consistency = self._scored_network.geometry, self.consistency
        plain = self._keeps_network_scores and not self.settings.single_path
        if not plain or geometry.score != "distance" or top_k > len(consistency.scored):
            return None
        return TopKSearch(geometry, consistency, self.support, self.threshold, top_k, ties)

    @cached_property
    def _taught(self) -> sparse.csr_array:
        parts = [self.targets, self.by_text]
        return self.targets if self.by_text is None else sparse.vstack(parts, format="csr")

    @property
    def _keeps_network_scores(self) -> bool:
        return all(source.keeps_network_scores for source in self.evidence)

    @cached_property
    def _path_softmax(self) -> PathLoss | None:
        if not self.settings.single_path:
            return None
        return PathLoss(self._taught[:, self.consistency.scored])

    @cached_property
    def _scored_network(self) -> Network:
        """The network less the labels that the final pass sets to 0."""
        return replace(self.network, geometry=self.network.geometry.only(self.consistency.scored))
