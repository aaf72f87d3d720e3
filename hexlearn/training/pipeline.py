"""The steps from labelled rows to a model. ``hexlearn train`` and ``HexClassifier`` share them."""

from dataclasses import replace

from hexlearn.data.leaks import leak_warnings
from hexlearn.errors import Note
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Overrides, Settings, unused_notes
from hexlearn.training import defaults, from_instances, from_ontology
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import Job


def fit(
    dataset: Dataset, overrides: Overrides, job: Job | None = None, progress: Progress = SILENT
) -> Model:
    """Train on the rows or, if there are none, on the ontology's own text.

    ``read_dataset`` has turned each row of a file into features and a set of the graph's labels.
    """
    job = job or Job()
    if dataset.data is None:
        return _fit_ontology(dataset, overrides, job, progress)

    # 1. Vectorise the features (``features/``), and set validation rows aside.
    early = defaults.before_data(overrides)
    splits = job.group.together(lambda: dataset.split(early, job.device, progress))

    # 2. Resolve the settings. From here on, nothing looks at the overrides.
    candidates = from_instances.resolve(splits, overrides, dataset.has_hex, job, progress)
    ignored = _report_unused(overrides, candidates.first[0], False, progress)
    splits = replace(splits, notes=(*splits.notes, *ignored, *leak_warnings(dataset.data)))

    selections: list[from_instances.Selection] = []
    with from_instances.keeping_last_good(splits, selections):
        for stage, settings in from_instances.stages(candidates, selections):
            # 3. Scale the rows, close their labels, and choose the constraints (``constraints/``).
            training_set = from_instances.scale_and_plan(splits, splits.train, settings, progress)
            # 4. Minimise ``InstanceLearner.loss`` until the validation mAP stops rising.
            selections.append(from_instances.select(splits, training_set, job, progress, stage))
        # 5. Refit the best on all rows, or give it back the edges that were held out.
        model = from_instances.finish(splits, selections, job, progress)

    # 6. Measure it on the validation rows.
    return from_instances.with_metrics(model, splits, selections, job, progress)


def _fit_ontology(dataset: Dataset, overrides: Overrides, job: Job, progress: Progress) -> Model:
    settings = defaults.for_ontology(overrides, len(dataset.graph.labels))
    ignored = _report_unused(overrides, settings, True, progress)
    model = from_ontology.fit(dataset.graph, settings, job.device, progress, job.checkpointer)
    return replace(model, notes=model.notes + ignored)


def _report_unused(
    overrides: Overrides, settings: Settings, on_ontology: bool, progress: Progress
) -> tuple[Note, ...]:
    notes = unused_notes(overrides, settings, on_ontology)
    for note in notes:
        progress.say(str(note))
    return notes
