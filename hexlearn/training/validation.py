"""Score a network on the validation rows, to stop training and to set the thresholds."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.paths import leaf_paths, unknown_below
from hexlearn.constraints.planning import most_specific
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels, known_namespaces
from hexlearn.metrics.ranking import masked_map, rank_last
from hexlearn.nn.network import Network
from hexlearn.nn.path_loss import PathLoss
from hexlearn.training.splits import Splits
from hexlearn.training.thresholds import choose_threshold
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
        targets = training_set.targets
        paths = leaf_paths(targets) if self._settings.single_path else None
        self._consistency = Consistency(training_set.constraints, self._counts, paths=paths)
        # The labels that can score come first, so that their scores are one slice.
        scored = self._consistency.scored
        self._columns = np.flatnonzero(counted[scored])
        others = np.setdiff1d(np.flatnonzero(counted), scored)
        self._counted = np.concatenate([scored[self._columns], others])
        valid = splits.valid.take(rows[:: 1 + len(rows) * len(self._counted) // _MOST_SCORES])
        truth = graph.close(valid.annotated)
        if training_set.settings.closure == "sampled":
            truth = training_set.constraints.kept.close(most_specific(graph, truth))
        self._matrix, self._weights = (
            training_set.inputs.transform(valid.matrix),
            valid.weights,
        )
        self._true = truth[:, self._counted]
        self.truth = self._true.toarray()
        self._softmax = None if paths is None else PathLoss(targets[:, self._consistency.scored])

        namespaces = known_namespaces(graph, truth)
        self._mask = None if namespaces is None else namespaces.mask(self._counted)
        for unknown in (
            valid.unknown,
            None if paths is None else unknown_below(paths, truth),
        ):
            if unknown is not None:
                known = ~(unknown > truth)[:, self._counted].toarray()
                self._mask = known if self._mask is None else known & self._mask

    def gain(self, score: float) -> float:
        """Return the share of the way from the mAP of label frequencies to 1 that a score goes."""
        frequencies = np.tile(self._counts[self._counted].astype(np.float32), (len(self.truth), 1))
        baseline = masked_map(self._true, frequencies, self._mask, self._weights)
        return (score - baseline) / max(1 - baseline, 1e-9)

    def score(self, network: Network) -> float:
        """Return the mAP."""
        return masked_map(self._true, self._scores(network), self._mask, self._weights)

    def threshold(self, network: Network) -> float | NDArray[np.float32]:
        """Return one threshold, or one for each label of the graph."""
        scores = self._scores(network)
        scores = scores if self._mask is None else rank_last(scores, self._mask)
        return choose_threshold(self._settings, self.truth, scores, self._counts, self._counted)

    def _scores(self, network: Network) -> NDArray[np.float32]:
        consistency = self._consistency
        network = replace(network, geometry=network.geometry.only(consistency.scored))
        scores = np.zeros((len(self.truth), len(self._counted)), np.float32)
        score = network.scores_at
        if self._softmax is not None:
            score = partial(self._softmax.scores_at, network.geometry)
        raw = np.concatenate([*map(score, network.points(self._matrix))])
        capped = consistency.propagator.cap_descendants(raw)
        scores[:, : len(self._columns)] = capped.take(self._columns, axis=1)
        return np.nan_to_num(scores) if np.isnan(raw.sum()) else scores
