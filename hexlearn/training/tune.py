"""Search for settings on the validation rows, with optuna."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from hexlearn.errors import HexlearnError, Note, memory_explained, missing_extra
from hexlearn.nn.devices import choose_device
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Overrides, unused_notes
from hexlearn.training import defaults, from_instances, pipeline
from hexlearn.training.choices import settle
from hexlearn.training.dataset import Dataset, Sources, read_dataset
from hexlearn.training.loop import DivergenceError, Job

_OF_THE_RUN = ("seed", "refit", "sample_ratio", "closure", "mine_exclusions", "mixed_precision")


@dataclass(frozen=True)
class Tuned:
    """The best settings that were found, with their validation mAP and that of the defaults."""

    settings: dict[str, Any]
    score: float
    default_score: float
    notes: tuple[Note, ...] = ()
    unused: tuple[str, ...] = ()


@memory_explained()
def tune(
    sources: Sources,
    overrides: Overrides,
    trials: int,
    device: str = "auto",
    progress: Progress = SILENT,
) -> Tuned:
    """Search the settings that the user left open. The defaults run first, and may win."""
    try:
        import optuna
        from optuna.distributions import CategoricalDistribution as Choice
        from optuna.distributions import FloatDistribution as Range
    except ImportError:
        raise missing_extra("tune", "hexlearn tune") from None
    if not sources.data:
        raise HexlearnError("tune needs instances to validate on. Give them with --data FILE.")
    dataset = read_dataset(sources, progress, defaults.before_data(overrides).split_by)
    job = Job(device=choose_device(device, dataset.work(overrides), progress.say))
    given, (overrides, _) = overrides, settle(dataset, overrides)
    if overrides["solver"] == "linear":
        return _linear(dataset, given, job, progress)
    early = defaults.before_data(overrides)
    splits = dataset.split(early, job.device, progress)
    if splits.valid is None:
        raise HexlearnError("There are too few rows to set some aside. Give more with --valid.")

    shape = defaults.DataShape.of(splits, early, dataset.has_hex, job.device)
    default = from_instances.train(splits, overrides, shape, job, progress)
    default_score, base = default.score or 0.0, default.settings
    results = [(default_score, base)]
    space: dict[str, Any] = {
        "learning_rate": Range(1e-4, 1e-2, log=True),
        "input_dropout": Range(0.0, 0.6),
        "weight_decay": Range(0.0, 3.0),
    }
    pretrained = base.encoder.startswith(PRETRAINED)
    if base.labels != "identity":
        space["dim"] = Choice((32, 64, 128, 256))
    if splits.columns.numeric_count or pretrained:
        space["scaling"] = Choice(("quantile", "log", "standard"))
    if base.encoder == "mlp" or pretrained:
        space |= {
            "input_noise": Range(0.0, 1.0),
            "dropout": Range(0.0, 0.7),
            "skip": Choice((False, True)),
            "hidden_layers": Choice((1, 2, 3)),
            "hidden_width": Choice((128, 256, 512, 1024)),
        }
    if base.encoder != "mobius":
        space["temperature"] = Range(2.0, 12.0, log=True)
    if base.labels == "anchors":
        space["constraint_weight"] = Range(1e-5, 1e-2, log=True)
    if base.labels == "vectors":
        space["cooccurrence_weight"] = Range(1e-2, 1.0, log=True)
    fixed = {*overrides, *base.unused(on_ontology=False)}
    space = {name: values for name, values in space.items() if name not in fixed}

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=early.seed, n_startup_trials=max(4, trials // 4))
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for number in range(1, trials + 1):
            trial = study.ask(space)
            settings = replace(base, **trial.params)
            try:
                stage = f"Trial {number} of {trials}"
                score = from_instances.select(splits, settings, stage, job, progress).score or 0.0
            except DivergenceError:
                study.tell(trial, 0.0)
                progress.say(f"Trial {number}: the loss stopped being finite.")
                continue
            study.tell(trial, score)
            results.append((score, settings))
            progress.say(f"Trial {number}: validation mAP {score:.1%}.")
    finally:
        optuna.logging.set_verbosity(verbosity)
    score, best = max(results, key=lambda result: result[0])
    # All that train would otherwise choose again. How to seed and sample is left open if it was.
    unused = tuple(best.unused(on_ontology=False))
    left_open = (set(_OF_THE_RUN) - overrides.keys()).union(unused)
    values = {name: value for name, value in asdict(best).items() if name not in left_open}
    notes = unused_notes(given, defaults.unused_on(splits, best))
    return Tuned(values, score, default_score, notes, unused)


def _linear(dataset: Dataset, overrides: Overrides, job: Job, progress: Progress) -> Tuned:
    """The linear solver does its own search, so this only measures it."""
    score = pipeline.fit(dataset, overrides, job, progress).validation
    if score is None:
        raise HexlearnError("There are too few rows to set some aside. Give more with --valid.")
    message = (
        "Text goes to the linear solver, which tunes itself in every run, so no trial was needed. "
        'To tune a network in its place, set solver = "network" in a --config file.'
    )
    return Tuned({**overrides, "solver": "linear"}, score, score, (Note("no_trials", 1, message),))
