"""The last steps of training on rows: what the model keeps of them for prediction."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.planning import most_specific
from hexlearn.data.labels import Labels
from hexlearn.data.views import take_rows
from hexlearn.encoders.inputs import Rows
from hexlearn.errors import Note, plural
from hexlearn.evaluation.measuring import measure_model
from hexlearn.evaluation.precision import fit_calibration
from hexlearn.evidence.registry import SOURCES
from hexlearn.evidence.source import Lesson, Query, Scores, take_found
from hexlearn.evidence.unseen import UnseenLabels
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import counted_labels
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.metrics.ranking import rank_last
from hexlearn.model.classifier import Classifier
from hexlearn.model.neighbours import TrainingRows
from hexlearn.progress import SILENT, Progress
from hexlearn.training.enforcing import harm_notes, harmful_exclusions, without
from hexlearn.training.splits import Split, Splits
from hexlearn.training.thresholds import choose_threshold
from hexlearn.training.zero_shot import add_zero_shot

_MOST_SCORES = 50_000_000


def prepare_prediction(
    model: Classifier,
    held_out: Classifier,
    splits: Splits,
    device: torch.device,
    progress: Progress,
) -> Classifier:
    """Return the model with its training rows, its evidence and its calibration.

    Args:
        held_out: The model that never saw the validation rows: ``model``, unless that is a refit.
    """
    same, model = held_out is model, _remember(model, splits.all_rows(), device)
    held_out = model if same else _remember(held_out, splits.train, device)
    model, held_out = add_zero_shot(model, held_out, splits, progress)
    held_out, rows, notes = fit_evidence(held_out.on(device), splits, progress)
    model = replace(model, evidence=held_out.evidence, notes=(*model.notes, *notes))
    model = replace(
        model,
        fingerprints=splits.fingerprints,
        validation_overlap=splits.overlap,
        domain=splits.domain,
    )
    model = _with_coverage_note(model)
    if splits.valid is None or rows is None:
        return model
    with progress.task("Calibrating on the validation rows"):
        return calibrate(model, held_out, rows, splits.valid.annotated, splits.valid.unknown)


def fit_evidence(
    model: Classifier, splits: Splits, progress: Progress = SILENT
) -> tuple[Classifier, Rows | None, list[Note]]:
    """Fit each source of evidence in turn. Also return the validation rows, ready to be scored."""
    valid, every = splits.valid, splits.all_rows()
    matrix = None if valid is None else model.inputs.transform(valid.matrix)
    targets = splits.graph.close(every.annotated)
    if model.closure == "sampled":
        targets = model.constraints.kept.close(most_specific(splits.graph, targets))
    placed = tuple(filter(None, [model.source(UnseenLabels)]))
    model, found, notes = replace(model, evidence=placed), dict[str, object](), list[Note]()

    def scores(rows: NDArray[np.integer]) -> Iterator[Scores]:
        assert matrix is not None
        blocks = model.score_blocks(take_rows(matrix, rows), found=take_found(found, rows))
        return (block for block, _ in blocks)

    lesson = Lesson(
        settings=model.settings,
        graph=splits.graph,
        constraints=model.constraints,
        rows=Query(every.ids, splits.columns.holds, every.documents, splits.hits),
        copies=every.copies,
        targets=targets,
        training_rows=len(splits.train.ids),
        support=model.support,
        unknown=None if valid is None else valid.unknown,
        scores=scores,
        progress=progress,
    )
    for source in SOURCES:
        if fitted := source.fit(lesson):
            model = model.with_source(fitted.source)
            found |= {} if fitted.found is None else {source.kind: fitted.found}
            notes += fitted.notes
    for note in notes:
        progress.say(str(note))
    rows = None if valid is None or matrix is None else Rows(valid.ids, matrix, found=found)
    return model, rows, notes


def _remember(model: Classifier, rows: Split, device: torch.device) -> Classifier:
    """Keep what explains a call. The rows are those of ``observed``."""
    matrix = model.inputs.transform(rows.matrix)
    training_rows = TrainingRows.of(model.network.to(device), rows.ids, matrix)
    return replace(model, training_rows=training_rows)


def _with_coverage_note(model: Classifier) -> Classifier:
    """Training's own note says that the untrained labels score 0. Some may no longer."""
    untrained = model.support == 0
    scored = np.zeros_like(untrained)
    scored[model.consistency.scored] = True
    if not (further := int((scored & untrained).sum())):
        return model
    means = ", and from ".join(source.means for source in model.evidence)
    message = f"Trained {np.count_nonzero(~untrained):,} of {len(untrained):,} labels. " + plural(
        further, f"{{}} more, with too few rows, [is|are] scored from {means}."
    )
    if rest := int((~scored).sum()):
        message += plural(rest, " The other {} score[s|] 0.")
    notes = [note for note in model.notes if note.code != "unsupported_labels"]
    return replace(model, notes=(*notes, Note("unsupported_labels", int(untrained.sum()), message)))


def calibrate(
    model: Classifier,
    held_out: Classifier,
    rows: Rows,
    annotated: sparse.csr_array,
    unknown: sparse.csr_array | None = None,
) -> Classifier:
    """Add the calibration and the metrics of the validation rows.

    Args:
        held_out: The model that never saw those rows: ``model`` itself, unless it was refitted.
        unknown: The cells of ``annotated`` whose truth is not known.
    """
    count, size = annotated.shape
    some = np.arange(0, count, 1 + count * size // _MOST_SCORES)
    matrix, found = rows.matrix, rows.found
    if len(some) < count:
        matrix, annotated = take_rows(matrix, some), annotated[some]
        found = take_found(found, some)
        unknown = None if unknown is None else unknown[some]
    if not (annotated @ counted_labels(model.graph)).any():
        return model
    truth = held_out.ground_truth(annotated, unknown)

    def blocks() -> Iterator[NDArray[np.float32]]:
        return (scores for scores, _ in held_out.score_blocks(matrix, found=found))

    if found:  # early stopping chose a threshold for the network's scores alone
        held_out = replace(held_out, threshold=_threshold(held_out, truth, blocks()))
    if len(harmful := harmful_exclusions(held_out, truth, blocks())):
        model, held_out = without(model, harmful), without(held_out, harmful)
        model = replace(model, notes=(*model.notes, *harm_notes(model, harmful)))
    measured = measure_model(held_out, matrix, annotated, found=found, unknown=unknown)
    return replace(
        model,
        threshold=held_out.threshold,
        calibration=fit_calibration(held_out, truth, blocks(), measured.reliability),
        metrics={"model": measured.model, "baseline": measured.baseline},
        label_counts=measured.label_counts,
        metric_notes=measured.notes,
    )


def with_threshold(model: Classifier, rows: Rows, labels: Labels) -> Classifier:
    """Return the model with the thresholds that suit some rows that it never saw."""
    truth = model.ground_truth(labels.true, labels.unknown)
    if not truth.counted.nnz:
        return model
    blocks = (scores for scores, _ in model.score_blocks(rows.matrix))
    return replace(model, threshold=_threshold(model, truth, blocks))


def _threshold(
    model: Classifier, truth: GroundTruth, blocks: Iterator[NDArray[np.float32]]
) -> float | NDArray[np.float32]:
    relevant = model.support + label_counts(truth.closed) > 0
    columns = np.flatnonzero(relevant & counted_labels(model.graph))
    scores = np.concatenate([scores[:, columns] for scores in blocks])
    scores = rank_last(scores, truth.patterns[:, columns][truth.pattern_of])
    true = truth.counted[:, columns].toarray()
    return choose_threshold(model.settings, true, scores, model.support, columns)
