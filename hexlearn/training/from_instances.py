"""The stages of training on rows. Each is a function, and ``pipeline.py`` calls them in order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import Note
from hexlearn.model.classifier import Classifier
from hexlearn.nn.devices import CPU, seeded
from hexlearn.progress import Progress
from hexlearn.settings import Overrides, Settings
from hexlearn.training import defaults
from hexlearn.training.loop import DivergenceError, EarlyStopping, Job, StageResult, run_epochs
from hexlearn.training.splits import Splits
from hexlearn.training.thresholds import DEFAULT_THRESHOLD
from hexlearn.training.training_set import TrainingSet
from hexlearn.training.validation import Validator

_STEPS_PER_VALIDATION = 36
_TRIAL_STEPS = 40
# Nested balls start slowly: in the trial they lag by about 3 points where they later catch up, and
# by over 10 where they never do.
_LAG_OF_NESTING = 0.05


@dataclass(frozen=True, eq=False)
class Selection:
    """A trained network, and what the validation rows said of it.

    Attributes:
        outcome: Its ``history`` includes the stages that led here.
        score: The validation mAP. None without validation rows.
        gain: The share of the way from the mAP of label frequencies to 1 that ``score`` goes.
    """

    training_set: TrainingSet
    outcome: StageResult
    threshold: float | NDArray[np.float32] = DEFAULT_THRESHOLD
    score: float | None = None
    gain: float | None = None
    notes: tuple[Note, ...] = ()

    @property
    def settings(self) -> Settings:
        """The settings that it was trained with."""
        return self.training_set.settings


def train(
    splits: Splits, overrides: Overrides, shape: defaults.DataShape, job: Job, progress: Progress
) -> Selection:
    """Train with the settings that suit the rows, and again if validation calls for others."""
    settings, notes = defaults.for_instances(overrides, shape), tuple[Note, ...]()
    if splits.valid is not None and defaults.nesting_is_risky(overrides, shape):
        freed = Overrides({**overrides, "nested": False})
        both = settings, defaults.for_instances(freed, shape)
        nested, free = try_briefly(splits, *both, job, progress)
        if free > nested + _LAG_OF_NESTING:
            overrides, settings, notes = freed, both[1], (_freed_note(nested, free),)
    best = replace(select(splits, settings, "Training", job, progress), notes=notes)

    other = defaults.for_instances(overrides, shape, best.gain)
    if other == settings:
        return best
    with _falling_back_to(splits, best):
        second = select(splits, other, "Training with other regularisation", job, progress)
    history = best.outcome.history + second.outcome.history
    best = max(best, second, key=lambda each: each.score or 0.0)
    return replace(best, outcome=replace(best.outcome, history=history), notes=notes)


def try_briefly(
    splits: Splits, nested: Settings, free: Settings, job: Job, progress: Progress
) -> tuple[float, float]:
    """Return the validation mAP of nested balls and of free ones, after a few steps of each.

    Where nested balls fail, they do so from the start, so a full run would tell no more.
    """
    rows = TrainingSet.of(splits, splits.train, nested)
    stopping = EarlyStopping(Validator(splits, rows).score, patience=1)

    def score(stage: str, settings: Settings) -> float:
        with seeded(settings.seed):
            learner = replace(rows, settings=settings).learner(job.device, _TRIAL_STEPS)
            outcome = run_epochs(learner.share_with(job.group), stage, 1, progress, stopping, job)
        return outcome.best.validation or 0.0

    return score("Trying nested balls", nested), score("Trying free balls", free)


def select(
    splits: Splits, settings: Settings, stage: str, job: Job, progress: Progress
) -> Selection:
    """Train until the validation rows stop improving."""
    rows = TrainingSet.of(splits, splits.train, settings)
    validator = None if splits.valid is None else Validator(splits, rows)
    period = -(-_STEPS_PER_VALIDATION * settings.batch_size // rows.targets.shape[0])
    period = min(period, max(1, settings.patience // 4))
    stopping = EarlyStopping(validator.score, settings.patience, period) if validator else None

    def concluded(outcome: StageResult) -> Selection:
        if validator is None:
            return Selection(rows, outcome)
        score, threshold = outcome.best.validation, validator.threshold(outcome.network)
        return Selection(rows, outcome, threshold, score, validator.gain(score or 0.0))

    with seeded(settings.seed), _keeping_last_good(splits, concluded):
        learner = rows.learner(job.device).share_with(job.group)
        return concluded(run_epochs(learner, stage, settings.epochs, progress, stopping, job))


def refit(splits: Splits, best: Selection, job: Job, progress: Progress) -> Selection:
    """Train afresh on the training and validation rows, for the epochs that validation chose."""
    rows = TrainingSet.of(splits, splits.all_rows(), best.settings)
    stage, epochs = "Refitting on all rows", best.outcome.best.epoch
    with seeded(best.settings.seed), _falling_back_to(splits, best):
        learner = rows.learner(job.device).share_with(job.group)
        outcome = run_epochs(learner, stage, epochs, progress, None, job)
    history = best.outcome.history + outcome.history
    return replace(best, training_set=rows, outcome=replace(outcome, history=history))


def as_model(splits: Splits, selection: Selection) -> Classifier:
    """Return a selection as a model that can be saved, and can predict."""
    rows, outcome = selection.training_set, selection.outcome
    return Classifier(
        settings=rows.settings,
        graph=splits.graph,
        constraints=rows.constraints,
        inputs=rows.inputs,
        points=rows.label_points(outcome.network),
        network=outcome.network.to(CPU),
        threshold=selection.threshold,
        targets=rows.targets,
        observed=splits.graph.close(splits.all_rows().annotated),
        history=outcome.history,
        validation=selection.score,
        notes=(*splits.notes, *rows.constraints.notes, *selection.notes),
    )


@contextmanager
def _keeping_last_good(
    splits: Splits, concluded: Callable[[StageResult], Selection]
) -> Iterator[None]:
    """If the stage diverges, hand its best epoch over with the error."""
    try:
        yield
    except DivergenceError as error:
        if error.outcome:
            error.model = as_model(splits, concluded(error.outcome))
        raise


@contextmanager
def _falling_back_to(splits: Splits, finished: Selection) -> Iterator[None]:
    """If the stage diverges, hand an earlier one's result over with the error."""
    try:
        yield
    except DivergenceError as error:
        error.model = as_model(splits, finished)
        raise


def _freed_note(nested: float, free: float) -> Note:
    message = (
        f"The balls do not nest: in a short trial, nested ones had a validation mAP of "
        f"{nested:.1%} and free ones {free:.1%}. Predictions still obey the graph, except with "
        "--raw. --nested insists on nesting."
    )
    return Note("balls_freed", 1, message)
