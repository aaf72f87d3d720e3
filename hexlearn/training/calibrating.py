"""The last steps of training on rows: what the model keeps of them for prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.views import Matrix, take_rows
from hexlearn.encoders.inputs import InstanceInputs, Rows
from hexlearn.evaluation.measuring import measure_model
from hexlearn.evaluation.precision import fit_calibration
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.metrics.ranking import rank_last
from hexlearn.model.domain import Domain, has_domain
from hexlearn.model.neighbours import TrainingRows
from hexlearn.model.trained import Model
from hexlearn.training.thresholds import choose_threshold

_MOST_SCORES = 50_000_000


def remember_rows(model: Model, ids: Sequence[str], matrix: Matrix) -> Model:
    """Keep what explains a call and flags an odd input. The rows are those of ``observed``."""
    assert isinstance(model.inputs, InstanceInputs)
    domain = Domain.fit(matrix) if has_domain(model.inputs, model.settings.encoder) else None
    return replace(model, training_rows=TrainingRows.of(model.network, ids, matrix), domain=domain)


def calibrate(
    model: Model,
    held_out: Model,
    rows: Rows,
    annotated: sparse.csr_array,
    unknown: sparse.csr_array | None = None,
) -> Model:
    """Add the calibration and the metrics of the validation rows.

    Args:
        held_out: The model that never saw those rows: ``model`` itself, unless it was refitted.
        unknown: The cells of ``annotated`` whose truth is not known.
    """
    count, size = annotated.shape
    some = np.arange(0, count, 1 + count * size // _MOST_SCORES)
    matrix, hits = rows.matrix, rows.hits
    if len(some) < count:
        matrix, annotated = take_rows(matrix, some), annotated[some]
        hits = None if hits is None else hits[some]
        unknown = None if unknown is None else unknown[some]
    if not (annotated @ counted_labels(model.graph)).any():
        return model
    truth = held_out.ground_truth(annotated, unknown)

    def blocks() -> Iterator[NDArray[np.float32]]:
        return (scores for scores, _ in held_out.score_blocks(matrix, hits=hits))

    if hits is not None:  # early stopping chose a threshold for the network's scores alone
        held_out = replace(held_out, threshold=_threshold(held_out, truth, blocks()))
    measured = measure_model(held_out, matrix, annotated, hits=hits, unknown=unknown)
    return replace(
        model,
        threshold=held_out.threshold,
        calibration=fit_calibration(held_out, truth, blocks(), measured.reliability),
        metrics={"model": measured.model, "baseline": measured.baseline},
    )


def _threshold(
    model: Model, truth: GroundTruth, blocks: Iterator[NDArray[np.float32]]
) -> float | NDArray[np.float32]:
    relevant = model.support + label_counts(truth.closed) > 0
    columns = np.flatnonzero(relevant & counted_labels(model.graph))
    scores = np.concatenate([scores[:, columns] for scores in blocks])
    scores = rank_last(scores, truth.patterns[:, columns][truth.pattern_of])
    true = truth.counted[:, columns].toarray()
    return choose_threshold(model.settings, true, scores, model.support, columns)
