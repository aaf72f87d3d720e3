"""The steps from labelled rows to a model. ``hexlearn train`` and ``HexClassifier`` share them."""

from dataclasses import replace

from hexlearn.errors import Note
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Overrides, unused_notes
from hexlearn.training import defaults, from_instances, from_ontology
from hexlearn.training.calibrating import prepare_prediction
from hexlearn.training.choices import settle
from hexlearn.training.dataset import Dataset
from hexlearn.training.linear import fitting as linear
from hexlearn.training.loop import Job
from hexlearn.training.shared_embedding import embed_in_shares


def fit(
    dataset: Dataset, overrides: Overrides, job: Job | None = None, progress: Progress = SILENT
) -> Model:
    """Train on the rows or, if the dataset has no ``data``, on the ontology's own text.

    ``read_dataset`` has turned each row of a file into features and a set of the graph's labels.
    """
    job = job or Job()
    if dataset.data is None:
        return _fit_ontology(dataset, overrides, job, progress)

    # Text goes to the linear solver, and all else to a network.
    given, (overrides, decided) = overrides, settle(dataset, overrides)
    for note in decided:
        progress.say(str(note))
    early = defaults.before_data(overrides)
    embed_in_shares(dataset, early, job, progress)
    if early.solver == "linear":
        settings = linear.settings_for(dataset, overrides)
        ignored = _report_unused(given, settings.unused(on_ontology=False), progress)
        model = linear.fit(dataset, settings, job, progress)
        return replace(model, notes=(*decided, *ignored, *model.notes))

    # 1. Vectorise the features (``encoders/``), and set validation rows aside.
    splits = dataset.split(early, job.device, progress, job.group)

    # 2. Minimise ``InstanceLearner.loss`` until the validation mAP stops rising.
    shape = defaults.DataShape.of(splits, early, dataset.has_hex, job.device)
    unused = defaults.unused_on(splits, defaults.for_instances(overrides, shape))
    ignored = _report_unused(given, unused, progress)
    splits = replace(splits, notes=(*splits.notes, *decided, *ignored))
    best = from_instances.train(splits, overrides, shape, job, progress)
    model = held_out = from_instances.as_model(splits, best)

    # 3. If asked, train again on the validation rows too. ``held_out`` never sees them.
    if best.settings.refit and splits.valid is not None:
        model = from_instances.as_model(splits, from_instances.refit(splits, best, job, progress))
    if not job.group.leads:
        return model

    # 4. Use the validation rows for what prediction needs.
    return prepare_prediction(model, held_out, splits, job.device, progress)


def _fit_ontology(dataset: Dataset, overrides: Overrides, job: Job, progress: Progress) -> Model:
    settings = defaults.for_ontology(overrides, len(dataset.graph.labels))
    ignored = _report_unused(overrides, settings.unused(on_ontology=True), progress)
    model = from_ontology.fit(dataset.graph, settings, job.device, progress, job.checkpointer)
    return replace(model, notes=model.notes + ignored)


def _report_unused(
    overrides: Overrides, unused: dict[str, str], progress: Progress
) -> tuple[Note, ...]:
    notes = unused_notes(overrides, unused)
    for note in notes:
        progress.say(str(note))
    return notes
