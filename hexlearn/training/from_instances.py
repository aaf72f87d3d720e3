"""The stages of training on instances: select on validation rows, then finish or refit.

``pipeline.py`` calls them in order.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.constraints.holdout import HeldOutEdges, hold_out_folds
from hexlearn.errors import Note
from hexlearn.model.trained import Model, Probe
from hexlearn.nn.devices import CPU, larger_batch, seeded
from hexlearn.nn.network import Network
from hexlearn.progress import Progress
from hexlearn.settings import Overrides, Settings
from hexlearn.training import defaults
from hexlearn.training.loop import (
    DivergenceError,
    EarlyStopping,
    Job,
    Learner,
    StageResult,
    run_epochs,
)
from hexlearn.training.splits import Split, Splits
from hexlearn.training.thresholds import DEFAULT_THRESHOLD
from hexlearn.training.training_set import TrainingSet
from hexlearn.training.validation import Validator

_FINISH_SHARE, _PROBE_SHARE = 0.1, 0.5
_STEPS_PER_VALIDATION = 36
_WORTH_OF_NESTING = 0.02


@dataclass(frozen=True, eq=False)
class Selection:
    """A run that validation stopped, the kept edges that it was not shown, and its gain in mAP."""

    training_set: TrainingSet
    outcome: StageResult
    threshold: float | NDArray[np.float32]
    hidden: HeldOutEdges | None
    gain: float | None = None

    @property
    def score(self) -> float:
        """The validation mAP."""
        return self.outcome.best.validation or 0.0

    @property
    def nested(self) -> bool:
        """Whether its balls nest by construction."""
        return self.training_set.settings.nested


def scale_and_plan(
    splits: Splits, split: Split, settings: Settings, progress: Progress
) -> TrainingSet:
    """Fit the scaling to these rows, close their labels, and choose the constraints."""
    with progress.task("Scaling the rows and planning the constraints"):
        return TrainingSet.of(splits, split, settings)


def select(
    splits: Splits, training_set: TrainingSet, job: Job, progress: Progress, stage: str
) -> Selection:
    """Train until the validation rows stop improving."""
    settings = training_set.settings
    with progress.task("Holding out edges"):
        # Nested balls cannot take new edges late, so their probe has a stage of its own.
        hidden = (
            _held_out(training_set) if _refits(splits, settings) or not settings.nested else None
        )
        shown = _without(training_set, hidden)
        validator = None if splits.valid is None else Validator(splits, training_set)
    period = -(-_STEPS_PER_VALIDATION * settings.batch_size // training_set.targets.shape[0])
    period = min(period, max(1, settings.patience // 4))
    stopping = EarlyStopping(validator.score, settings.patience, period) if validator else None

    def concluded(outcome: StageResult) -> Selection:
        if validator is None:
            return Selection(training_set, outcome, DEFAULT_THRESHOLD, hidden)
        gain = validator.gain(outcome.best.validation or 0.0)
        return Selection(training_set, outcome, validator.threshold(outcome.network), hidden, gain)

    with seeded(settings.seed):
        learner = _start(shown, job, progress)
        try:
            return concluded(run_epochs(learner, stage, settings.epochs, progress, stopping, job))
        except DivergenceError as error:
            if error.outcome:
                error.model = _model(splits, [concluded(error.outcome)])
            raise


def resolve(
    splits: Splits, overrides: Overrides, has_hex: bool, job: Job, progress: Progress
) -> defaults.Candidates:
    """Return the settings that suit the training rows and the device."""
    with progress.task("Choosing the settings"):
        shape = defaults.DataShape.of(splits, defaults.before_data(overrides), has_hex)
    return defaults.for_instances(overrides, shape, larger_batch(job.device, shape.rows))


def stages(
    candidates: defaults.Candidates, selections: Sequence[Selection]
) -> Iterator[tuple[str, Settings]]:
    """Yield each stage's title and settings. The caller adds its result to ``selections``."""
    yield "Training", candidates.initial
    gain = selections[0].gain
    if gain is not None and (other := candidates.second_opinion(gain)) != candidates.initial:
        yield "Training with other noise", other
    if gain is not None and candidates.freeing:
        best = _best(selections).training_set.settings
        yield "Training with free balls", replace(best, **candidates.freeing)


@contextmanager
def keeping_last_good(splits: Splits, selections: Sequence[Selection]) -> Iterator[None]:
    """If a later stage diverges, hand the best finished one over with the error."""
    try:
        yield
    except DivergenceError as error:
        if selections:
            error.model = _model(splits, selections)
        raise


def finish(splits: Splits, selections: Sequence[Selection], job: Job, progress: Progress) -> Model:
    """Take the best selection through the last stage, and return it as a model."""
    best = _best(selections)
    last = _last_stage(splits, best, job, progress)
    with progress.task("Placing the labels among their rows"):
        model = _model(splits, selections, last)
    if best.hidden is None and (hidden := _held_out(best.training_set)):
        epochs = max(1, round(_PROBE_SHARE * best.outcome.best.epoch))
        with seeded(model.settings.seed):
            learner = _start(_without(best.training_set, hidden), job, progress)
            outcome = run_epochs(
                learner, "Probing with some edges held out", epochs, progress, None, job
            )
        model = replace(model, probes=(_probe(best.training_set, hidden, outcome.network),))
    return model


def before_last_stage(splits: Splits, selections: Sequence[Selection]) -> Model:
    """Return the best selection as it stood, before any refit showed it the validation rows."""
    return _model(splits, selections)


def _best(selections: Sequence[Selection]) -> Selection:
    """Nested balls are worth a little accuracy."""
    return max(selections, key=lambda each: each.score + _WORTH_OF_NESTING * each.nested)


def _freed_notes(selections: Sequence[Selection]) -> list[Note]:
    best, nested = _best(selections), [each.score for each in selections if each.nested]
    if best.nested or not nested:
        return []
    message = (
        f"The balls are free: nested ones had a validation mAP of {max(nested):.1%}, against "
        f"{best.score:.1%}. Predictions are consistent even so, but not --raw ones. --nested "
        "insists on nesting, and --no-nested saves the time of trying it."
    )
    return [Note("balls_freed", 1, message)]


def _refits(splits: Splits, settings: Settings) -> bool:
    return settings.refit and splits.valid is not None


def _held_out(training_set: TrainingSet) -> HeldOutEdges | None:
    """Return kept edges to calibrate infer-relations with, unless withheld ones can do that."""
    kept, settings = training_set.constraints.kept, training_set.settings
    folds = hold_out_folds(kept, kept, settings.seed, 1) if settings.sample_ratio == 1 else []
    return folds[0] if folds else None


def _without(training_set: TrainingSet, hidden: HeldOutEdges | None) -> TrainingSet:
    if hidden is None:
        return training_set
    return replace(training_set, constraints=training_set.constraints.without(hidden))


def _probe(training_set: TrainingSet, hidden: HeldOutEdges, network: Network) -> Probe:
    return Probe(hidden, network.to(CPU).geometry, training_set.label_points(network))


def _start(
    training_set: TrainingSet, job: Job, progress: Progress, network: Network | None = None
) -> Learner:
    with progress.task("Starting the labels"):
        return training_set.learner(job.device, network).share_with(job.group)


def _last_stage(
    splits: Splits, best: Selection, job: Job, progress: Progress
) -> tuple[TrainingSet, StageResult] | None:
    """Refit on all rows, or bring back the hidden edges, if either is called for."""
    training_set, epochs = best.training_set, best.outcome.best.epoch
    settings = training_set.settings
    if _refits(splits, settings):
        training_set = scale_and_plan(splits, splits.all_rows(), settings, progress)
        stage, network = "Refitting on all rows", None
    elif best.hidden is not None:
        stage, network = "Finishing with every edge", best.outcome.network
        epochs = max(1, round(_FINISH_SHARE * epochs))
    else:
        return None
    with seeded(settings.seed):
        learner = _start(training_set, job, progress, network)
        return training_set, run_epochs(learner, stage, epochs, progress, None, job)


def _model(
    splits: Splits,
    selections: Sequence[Selection],
    last: tuple[TrainingSet, StageResult] | None = None,
) -> Model:
    best = _best(selections)
    training_set, outcome = last or (best.training_set, best.outcome)
    history = tuple(epoch for selection in selections for epoch in selection.outcome.history)
    probes: tuple[Probe, ...] = ()
    if best.hidden is not None:
        probes = (_probe(best.training_set, best.hidden, best.outcome.network),)
    return Model(
        settings=training_set.settings,
        graph=splits.graph,
        constraints=training_set.constraints,
        inputs=training_set.inputs,
        points=training_set.label_points(outcome.network),
        network=outcome.network.to(CPU),
        threshold=best.threshold,
        targets=training_set.targets,
        observed=splits.graph.close(splits.all_rows().annotated),
        probes=probes,
        history=history + (outcome.history if last else ()),
        validation=best.outcome.best.validation,
        notes=(*splits.notes, *training_set.constraints.notes, *_freed_notes(selections)),
    )
