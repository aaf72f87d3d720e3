"""Train a classifier of texts with the linear solver, from no rows upward."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.planning import plan_for_instances, plan_for_ontology
from hexlearn.data.columns import Columns
from hexlearn.encoders.inputs import InstanceInputs, Rows
from hexlearn.encoders.label_rows import label_rows
from hexlearn.encoders.registry import encoder_name
from hexlearn.errors import Note, plural
from hexlearn.evidence.unseen import UnseenLabels
from hexlearn.geometry.halfspaces import MAX_OFFSET
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.classifier import Classifier
from hexlearn.nn.linear import MOST_EXACT_LABELS, LinearEncoder, Placement, Scorer
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.progress import Progress
from hexlearn.settings import Overrides, Settings
from hexlearn.training import calibrating
from hexlearn.training.dataset import Dataset
from hexlearn.training.linear.blend import Scores
from hexlearn.training.linear.crossing import FEWEST_ROWS, Outcome, learn, log_odds
from hexlearn.training.linear.examples import VECTORS
from hexlearn.training.linear.experts import Key
from hexlearn.training.linear.task import Task, worded_labels
from hexlearn.training.loop import Job
from hexlearn.training.splits import Split, Splits
from hexlearn.training.supervision import Supervision
from hexlearn.training.thresholds import DEFAULT_THRESHOLD
from hexlearn.training.training_set import TrainingSet

_ONE_TEXT = Columns(0, (), texts=("text",))
_SAMPLE_SCORES = 4_000_000
# Of n-grams, at 8 bytes each in the stored model.
_MOST_WEIGHTS = 16_000_000
# Where more held-out rows than this are their label's only one, the figures are far too low.
_LONELY_SHARE = 0.2


def settings_for(dataset: Dataset, overrides: Overrides) -> Settings:
    """Return the settings of a linear run."""
    assert dataset.data is not None
    columns = Columns.fit(dataset.data.features) if dataset.data.ids else _ONE_TEXT
    usual = {"thresholds": "by-frequency", "mine_exclusions": not dataset.has_hex}
    if dataset.has_hex and overrides["single_path"] and overrides.get("sample_ratio", 1) == 1:
        # The paths say all. A parent would seem to imply the only child that has rows.
        usual["mine_implications"] = False
    # Rows that were set aside by their date still train in the end.
    given = Settings(**{**usual, "refit": dataset.valid is None, **overrides})
    return replace(given, encoder=encoder_name(columns, given))


def fit(dataset: Dataset, settings: Settings, job: Job, progress: Progress) -> Classifier:
    """Learn from the rows, if there are any, and from the labels' own text."""
    assert dataset.data is not None
    graph = dataset.graph
    worded = worded_labels(graph, dataset.annotated, settings)
    texts = label_rows(graph.terms, worded).texts
    if not dataset.data.ids:
        return _from_texts(dataset, texts, worded, settings, job, progress)

    splits = dataset.split(settings, job.device, progress, job.group, texts)
    every = splits.all_rows()
    given, trained = TrainingSet.of(splits, every, settings), every
    constraints, targets = given.constraints, given.targets
    if splits.valid is not None and not settings.refit:
        trained = splits.train
        constraints, targets = plan_for_instances(graph, trained.annotated, settings, splits.given)
        learned = (label_counts(targets) > 0) | (label_counts(graph.ancestors[worded]) > 0)
        known = given.targets @ sparse.diags_array(learned, dtype=bool)
        given = replace(given, constraints=constraints, targets=sparse.csr_array(known))
    task = Task.of(given, worded, job.device, progress)
    outcome = learn(
        task, every.groups, len(splits.train.ids), settings.refit, settings.seed, progress
    )

    model = _model(graph, task, outcome, targets, graph.close(every.annotated), splits.notes)
    whole = replace(splits, train=every, valid=None)
    model = calibrating.prepare_prediction(model, model, whole, job.device, progress)
    with progress.task("Calibrating on held-out rows"):
        return _calibrated(model, task, outcome, splits, every)


def _from_texts(
    dataset: Dataset,
    texts: list[str],
    worded: NDArray[np.intp],
    settings: Settings,
    job: Job,
    progress: Progress,
) -> Classifier:
    assert dataset.data is not None
    columns = replace(_ONE_TEXT, reading=dataset.data.features.reading)
    inputs, notes = InstanceInputs.of(columns, texts, settings, progress)
    nothing = sparse.csr_array((0, len(dataset.graph.labels)), dtype=bool)
    matrix = sparse.csr_array((0, inputs.width), dtype=np.float32)
    constraints = plan_for_ontology(dataset.graph, settings)
    given = TrainingSet(settings, inputs, matrix, nothing, constraints, Supervision())
    task = Task.of(given, worded, job.device, progress)
    outcome = learn(task, np.zeros(0, np.intp), 0, False, settings.seed, progress)
    if silent := len(dataset.graph.labels) - len(task.labels):
        message = plural(silent, "{} label[|s] [has|have] no name or definition, and score[s|] 0.")
        notes.append(Note("unsupported_labels", silent, message))
    return _model(dataset.graph, task, outcome, nothing, nothing, tuple(notes))


def _model(
    graph: HexGraph,
    task: Task,
    outcome: Outcome,
    targets: sparse.csr_array,
    observed: sparse.csr_array,
    notes: tuple[Note, ...],
) -> Classifier:
    rows, network = task.rows, _network(task, outcome)
    placed = (label_counts(rows.targets) > 0) & (label_counts(targets) == 0)
    # Among sets of labels, a guess from the text alone is no match for a label that has rows.
    competes = placed.any() and (task.ends is not None or not targets.nnz)
    return Classifier(
        settings=replace(rows.settings, dim=network.geometry.directions.shape[1]),
        graph=graph,
        constraints=rows.constraints,
        inputs=rows.inputs,
        points=rows.label_points(network),
        network=network,
        threshold=DEFAULT_THRESHOLD,
        targets=targets,
        by_text=rows.constraints.kept.ancestors[np.flatnonzero(placed)] if competes else None,
        observed=observed,
        evidence=(UnseenLabels(placed),) if placed.any() else (),
        notes=(*notes, *rows.constraints.notes),
    )


def _network(task: Task, outcome: Outcome) -> Network:
    """Add the experts up, and give each label the half-space in which a row has that score."""
    examples, size = task.examples, len(task.labels)
    factors = outcome.blend.factors(size, task.ends)
    sample = examples.take(np.arange(0, len(examples), 1 + len(examples) * size // _SAMPLE_SCORES))
    scores = {key: each.scores(sample.views[key[1]]) for key, each in outcome.experts.items()}
    logits = _logits(scores, task, outcome)
    bias = _offsets(task, outcome) + sum(
        factors[key] * x.bias for key, x in outcome.experts.items()
    )
    if task.ends is not None and len(task.ends) > 1:
        # The softmax ignores a shift of all the ends. This one puts a typical row in one of them.
        shift = np.partition(logits[:, task.ends], -2, axis=1)[:, -2:].mean()
        logits[:, task.ends] -= shift
        bias[task.ends] -= shift

    dense, tables = np.zeros((len(task.centre), size), np.float32), []
    for view, rows in examples.views.items():
        own = {key: x.weights for key, x in outcome.experts.items() if key[1] == view}
        if view == VECTORS:
            dense = sum((x * factors[key] for key, x in own.items()), dense) / task.scale
        else:
            tables.append(_sum(own, factors, (rows.shape[1], size)))
    scorer = Scorer(
        dense, _largest(sparse.vstack(tables, format="csr")), bias - task.centre @ dense
    )

    if size > MOST_EXACT_LABELS:
        encoder, own_directions, own_offsets, temperature = LinearEncoder.sketched(scorer)
    else:
        placement, own_directions, own_offsets = Placement.around(logits)
        encoder, temperature = LinearEncoder(scorer, placement), float(placement.temperature)
    # A label that was not learned lies far out along the spare dimension.
    directions = torch.zeros(task.rows.targets.shape[1], own_directions.shape[1])
    offsets, directions[:, -1] = torch.full((len(directions),), MAX_OFFSET), 1
    directions[task.labels], offsets[task.labels] = own_directions, own_offsets
    return Network(encoder.eval(), LabelGeometry(directions, offsets, temperature, "distance"))


def _sum(
    weights: Mapping[Key, sparse.csr_array], factors: Mapping[Key, NDArray], shape: tuple[int, int]
) -> sparse.csr_array:
    total = sparse.csr_array(shape, dtype=np.float32)
    for key, each in weights.items():
        if factors[key].any():
            table = sparse.csr_array(each, copy=True)
            table.data *= factors[key][table.indices]
            total += table
    return total


def _largest(table: sparse.csr_array) -> sparse.csr_array:
    if table.nnz > _MOST_WEIGHTS:
        sizes = np.abs(table.data)
        table.data[sizes < np.partition(sizes, -_MOST_WEIGHTS)[-_MOST_WEIGHTS]] = 0
        table.eliminate_zeros()
    return table


def _offsets(task: Task, outcome: Outcome) -> NDArray[np.float32]:
    return outcome.blend.intercept + outcome.blend.slope * log_odds(task)


def _logits(scores: Scores, task: Task, outcome: Outcome) -> NDArray[np.float32]:
    factors = outcome.blend.factors(len(task.labels), task.ends)
    return _offsets(task, outcome) + sum(scores[key] * each for key, each in factors.items())


def _calibrated(
    model: Classifier, task: Task, outcome: Outcome, splits: Splits, every: Split
) -> Classifier:
    """Set the thresholds on all held-out rows. Validation rows, if given, do the rest alone."""
    places, training = outcome.held_out.rows, len(splits.train.ids)
    measured = np.flatnonzero(places >= (0 if splits.valid is None else training))
    if len(places) < FEWEST_ROWS and splits.valid is None:
        message = plural(training, "With {} row[|s], too few can be held out to measure the model.")
        return replace(model, notes=(*model.notes, Note("no_validation", training, message)))

    # A model whose rows are the held-out logits stands in for the models of all the folds.
    encoder, logits = model.network.encoder, _logits(outcome.held_out.scores, task, outcome)
    assert isinstance(encoder, LinearEncoder)
    stand_in = replace(model, network=replace(model.network, encoder=encoder.placement))
    labels = every.labels.take(places)
    stand_in = calibrating.with_threshold(stand_in, Rows([], logits), labels)
    rows, labels = Rows([], logits[measured]), labels.take(measured)
    model = replace(model, threshold=stand_in.threshold)
    model = calibrating.calibrate(model, stand_in, rows, labels.true, labels.unknown)
    notes = [] if splits.valid is not None else [_cross_validation_note(task, places, training)]
    score = model.metrics["model"]["map"] if model.metrics else None
    return replace(model, validation=score, notes=(*model.notes, *notes))


def _cross_validation_note(task: Task, places: NDArray[np.intp], rows: int) -> Note:
    message = (
        f"All {rows:,} rows train. The validation figures come from cross-validation, in which "
        f"{'each' if len(places) == rows else f'{len(places):,}'} of them "
        f"{'was' if len(places) == rows else 'were'} scored by a model of the others."
    )
    truth = task.examples.truth
    lonely = truth[places] @ (label_counts(truth[:rows]) == 1)
    if lonely.mean() > _LONELY_SHARE:
        message += (
            f" {lonely.mean():.0%} are the only row of a label, so expect better on new rows."
        )
    return Note("cross_validation", len(places), message)
