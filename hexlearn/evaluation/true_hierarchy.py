"""Compare the distances between a model's labels with a hierarchy that is known to be true."""

from dataclasses import dataclass

import numpy as np

from hexlearn.errors import HexlearnError, Note, plural, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.metrics.hierarchy import path_lengths, rank_correlation
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.nn.distances import label_distances

_FEWEST_LABELS, _MOST_LABELS = 3, 1_000
_SHUFFLES, _SHUFFLED_PAIRS = 100, 5_000_000


@dataclass(frozen=True)
class Correlation:
    """Spearman's correlation over all pairs of so many labels.

    Attributes:
        shuffled: Its mean after the labels have swapped their places at random.
    """

    labels: int
    spearman: float
    shuffled: float
    notes: tuple[Note, ...]


def correlate(model: Model, hierarchy: HexGraph) -> Correlation:
    """Compare the labels that were trained and that the hierarchy has, or a sample if many."""
    if not len(hierarchy.asserted_implications):
        raise HexlearnError("this hierarchy has no implications. Name one that gives parents.")
    labels, matcher = model.graph.labels, LabelFinder(hierarchy)
    # Where a label without instances lies says nothing about what was learned.
    trained = model.support if isinstance(model, Classifier) else np.ones(len(labels))
    matched = {own: matcher.match(labels[own]).place for own in np.flatnonzero(trained).tolist()}
    shared = np.array([pair for pair in matched.items() if pair[1] is not None], np.intp)
    missing = [labels[own] for own, place in matched.items() if place is None]
    if len(shared) < _FEWEST_LABELS:
        raise HexlearnError(
            f"this hierarchy has only {len(shared)} of the model's {len(matched):,} trained "
            f"labels, and {_FEWEST_LABELS} are needed. Its labels look like "
            f"'{hierarchy.labels[0]}', and the model's like '{labels[0]}'."
        )
    notes = tally(
        "not_in_hierarchy", "{} trained label[|s] [is|are] not in the hierarchy.", missing
    )
    if others := len(hierarchy.labels) - len(set(shared[:, 1].tolist())):
        message = plural(others, "{} label[|s] of the hierarchy [was|were] not trained.")
        notes.append(Note("hierarchy_labels_not_trained", others, message))
    random = np.random.default_rng(0)
    if len(shared) > _MOST_LABELS:
        message = f"Compared a fixed sample of {_MOST_LABELS:,} of the {len(shared):,} labels."
        notes.append(Note("hierarchy_sampled", len(shared) - _MOST_LABELS, message))
        shared = random.choice(shared, _MOST_LABELS, replace=False)

    first, second = np.triu_indices(len(shared), 1)
    pairs = np.stack([shared[first, 0], shared[second, 0]], axis=1)
    learned, true = (
        label_distances(model.network.geometry, pairs),
        path_lengths(hierarchy, shared[:, 1]),
    )
    shuffles = min(_SHUFFLES, _SHUFFLED_PAIRS // len(pairs))
    orders = (random.permutation(len(shared)) for _ in range(shuffles))
    shuffled = [rank_correlation(learned, true[order[first], order[second]]) for order in orders]
    spearman = rank_correlation(learned, true[first, second])
    return Correlation(len(shared), spearman, float(np.mean(shuffled)), tuple(notes))
