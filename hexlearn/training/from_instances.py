"""The stages of training on instances: select on validation rows, then finish or refit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch

from hexlearn.nn.network import Network
from hexlearn.progress import SILENT, Progress
from hexlearn.training import presets
from hexlearn.training.constraints import Constraints
from hexlearn.training.devices import seeded
from hexlearn.training.hiding import Hidden, hide_in_turns
from hexlearn.training.loop import Outcome, Stopping, run_epochs
from hexlearn.training.model import Model, Probe
from hexlearn.training.problem import Judge, Prepared, Problem
from hexlearn.training.settings import Settings
from hexlearn.training.validation import DEFAULT_THRESHOLD

_FINISH_SHARE = 0.1
_STEPS_PER_VALIDATION = 36
_MAP_PER_SHORTFALL, _TOLERANCE, _PAIRS_CHECKED = 0.03, 0.05, 1_000


@dataclass(frozen=True)
class Selection:
    """A run that validation stopped, the kept edges that it was not shown, and its gain in mAP."""

    prepared: Prepared
    outcome: Outcome
    threshold: float
    hidden: Hidden | None
    gain: float | None = None

    @property
    def score(self) -> float:
        """The validation mAP."""
        return self.outcome.best.validation or 0.0


def select(
    problem: Problem, settings: Settings, device: torch.device, progress: Progress, stage: str
) -> Selection:
    """Train until the validation rows stop improving."""
    prepared = Prepared.of(problem, problem.train, settings)
    kept = prepared.constraints.kept
    # With nothing withheld, some edges wait outside this stage: they calibrate infer-relations.
    turns = hide_in_turns(kept, kept, settings.seed, 1) if settings.sample_ratio == 1 else []
    shown = prepared.constraints.without(turns[0]) if turns else prepared.constraints
    hidden = turns[0] if turns else None
    with seeded(settings.seed):
        with progress.task("Starting the labels"):
            learner = replace(prepared, constraints=shown).learner(device)
        if problem.valid is None:
            outcome = run_epochs(learner, stage, settings.epochs, progress)
            return Selection(prepared, outcome, DEFAULT_THRESHOLD, hidden)
        judge = Judge(problem, prepared)
        period = -(-_STEPS_PER_VALIDATION * settings.batch_size // prepared.targets.shape[0])
        period = min(period, max(1, settings.patience // 4))
        stopping = Stopping(
            judge.score, settings.patience, period, partial(_unmet, shown, settings)
        )
        outcome = run_epochs(learner, stage, settings.epochs, progress, stopping)
    gain = judge.gain(outcome.best.validation or 0.0)
    return Selection(prepared, outcome, judge.threshold(outcome.network), hidden, gain)


def select_among_defaults(
    problem: Problem, chosen: Mapping[str, Any], device: torch.device, progress: Progress
) -> list[Selection]:
    """Run each set of defaults that the data call for."""
    shape = problem.shape(chosen)
    candidates = presets.for_instances(chosen, shape)[: 1 if problem.valid is None else None]
    selections = [
        select(problem, settings, device, progress, f"Training, {settings.scaling} scaling")
        for settings in candidates
    ]
    best = max(selections, key=lambda selection: selection.score)
    if best.gain is not None:
        other = presets.second_opinion(chosen, shape, best.prepared.settings, best.gain)
        if other not in candidates:
            selections.append(select(problem, other, device, progress, "Training with other noise"))
    return selections


def fit(
    problem: Problem, chosen: Mapping[str, Any], device: torch.device, progress: Progress = SILENT
) -> Model:
    """Train a model. ``chosen`` holds the settings that the user gave."""
    selections = select_among_defaults(problem, chosen, device, progress)
    best = max(selections, key=lambda selection: selection.score)
    prepared, outcome, settings = best.prepared, best.outcome, best.prepared.settings
    history = tuple(epoch for selection in selections for epoch in selection.outcome.history)
    probes: tuple[Probe, ...] = ()
    if best.hidden is not None:
        geometry = outcome.network.to(torch.device("cpu")).geometry
        probes = (Probe(best.hidden, geometry, prepared.label_points(outcome.network)),)

    with seeded(settings.seed):
        if settings.refit and problem.valid is not None:
            prepared = Prepared.of(problem, problem.all_rows(), settings)
            stage = "Refitting on all rows"
            outcome = run_epochs(prepared.learner(device), stage, outcome.best.epoch, progress)
        elif probes:
            epochs = max(1, round(_FINISH_SHARE * outcome.best.epoch))
            learner = prepared.learner(device, outcome.network)
            outcome = run_epochs(learner, "Finishing with every edge", epochs, progress)
    return Model(
        settings=settings,
        graph=problem.graph,
        constraints=prepared.constraints,
        inputs=prepared.inputs,
        points=prepared.label_points(outcome.network),
        network=outcome.network.to(torch.device("cpu")),
        threshold=best.threshold,
        targets=prepared.targets,
        observed=problem.graph.close(problem.all_rows().annotated),
        probes=probes,
        history=history + (() if outcome is best.outcome else outcome.history),
        validation=best.outcome.best.validation,
        notes=(*problem.notes, *prepared.constraints.notes),
    )


def _unmet(constraints: Constraints, settings: Settings, network: Network) -> float:
    """Return the mAP to give up for balls that obey: mAP alone may peak before they do."""
    if not settings.constraint_weight or settings.constraint_target == 1:
        return 0.0
    kinds = (
        (constraints.kept.asserted_implications.pairs, settings.use_implications),
        (constraints.kept.asserted_exclusions.pairs, settings.use_exclusions),
    )
    shares = [
        float(
            (network.geometry.margins(pairs[:: 1 + len(pairs) // _PAIRS_CHECKED])[kind] >= 0).mean()
        )
        for kind, (pairs, used) in enumerate(kinds)
        if used and len(pairs)
    ]
    wanted = settings.constraint_target - _TOLERANCE
    return _MAP_PER_SHORTFALL * sum(max(0.0, wanted - share) for share in shares)
