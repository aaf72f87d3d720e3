"""Score a network on the validation rows, to stop training and to set the thresholds."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.planning import most_specific
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels, known_namespaces
from hexlearn.metrics.ranking import masked_map, rank_last
from hexlearn.nn.network import Network
from hexlearn.training.splits import Splits
from hexlearn.training.thresholds import best_threshold, thresholds_by_frequency
from hexlearn.training.training_set import TrainingSet

_MOST_SCORES = 20_000_000


class Validator:
    """Sees scores after the consistency pass. Labels that are unknown for a row are masked."""

    def __init__(self, splits: Splits, training_set: TrainingSet) -> None:
        assert splits.valid is not None
        graph, self._counts = splits.graph, label_counts(training_set.targets)
        self._settings, counted = training_set.settings, counted_labels(graph)
        rows = np.flatnonzero(splits.valid.annotated @ counted)
        if len(rows) * len(counted) > _MOST_SCORES:
            # Labels that are never scored and never true change no comparison.
            counted &= self._counts + label_counts(graph.close(splits.valid.annotated)) > 0
        self._counted = np.flatnonzero(counted)
        valid = splits.valid.take(rows[:: 1 + len(rows) * len(self._counted) // _MOST_SCORES])
        truth = graph.close(valid.annotated)
        if training_set.settings.closure == "sampled":
            truth = training_set.constraints.kept.close(most_specific(graph, truth))
        unknown = known_namespaces(graph, truth)
        self._mask = None if unknown is None else unknown.mask(self._counted)
        self._matrix = training_set.inputs.transform(valid.matrix)
        self.truth = truth[:, self._counted].toarray()
        self._consistency = Consistency(training_set.constraints, self._counts)

    def gain(self, score: float) -> float:
        """Return the share of the way from the mAP of label frequencies to 1 that a score goes."""
        frequencies = np.tile(self._counts[self._counted].astype(np.float32), (len(self.truth), 1))
        baseline = masked_map(self.truth, frequencies, self._mask)
        return (score - baseline) / max(1 - baseline, 1e-9)

    def score(self, network: Network) -> float:
        """Return the mAP."""
        return masked_map(self.truth, self._scores(network), self._mask)

    def threshold(self, network: Network) -> float | NDArray[np.float32]:
        """Return one threshold, or one for each label of the graph."""
        scores = self._scores(network)
        scores = scores if self._mask is None else rank_last(scores, self._mask)
        if self._settings.thresholds == "shared":
            return best_threshold(self.truth, scores)
        return thresholds_by_frequency(self.truth, scores, self._counts, self._counted)

    def _scores(self, network: Network) -> NDArray[np.float32]:
        consistency = self._consistency
        network = replace(network, geometry=network.geometry.only(consistency.scored))
        scores = np.zeros((len(self.truth), len(self._counted)), np.float32)
        _, here, there = np.intersect1d(self._counted, consistency.scored, return_indices=True)
        capped = consistency.propagator.cap_descendants(network.scores(self._matrix))
        scores[:, here] = capped[:, there]
        return np.nan_to_num(scores, copy=False)
