"""Give a trained model its homology evidence, by a rule fitted on the validation rows."""

from dataclasses import replace

import numpy as np

from hexlearn.constraints.planning import most_specific
from hexlearn.data.views import take_rows
from hexlearn.encoders.inputs import InstanceInputs, Rows
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.training import split_by
from hexlearn.training.splits import Splits

_MOST_ROWS = 2_000


def add_homology(
    model: Model, held_out: Model, splits: Splits, progress: Progress = SILENT
) -> tuple[Model, Model, Rows | None]:
    """Return both models with the evidence, if there is any, and the validation rows.

    Args:
        held_out: The model that never saw the validation rows: ``model``, unless that is a refit.
    """
    assert isinstance(held_out.inputs, InstanceInputs)
    valid, rows = splits.valid, None
    if valid is not None:
        rows = Rows(valid.ids, held_out.inputs.transform(valid.matrix), hits=splits.training_hits())
    if splits.database is None:
        return model, held_out, rows
    targets = splits.graph.close(splits.all_rows().annotated)
    if model.closure == "sampled":
        targets = model.constraints.kept.close(most_specific(splits.graph, targets))
    homology = Homology.of(splits.database, splits.graph, targets, len(splits.train.ids))
    if rows is not None:
        with progress.task("Weighing homologs against the network"):
            homology = _fitted(homology, held_out, splits, rows)
    final = _with(model, homology)
    return final, final if held_out is model else _with(held_out, homology), rows


def _fitted(homology: Homology, held_out: Model, splits: Splits, rows: Rows) -> Homology:
    assert splits.valid is not None and splits.hits is not None and rows.hits is not None
    settings, unknown = held_out.settings, splits.valid.unknown
    # A split by homology leaves a family's other validation rows as its only homologs. A date or
    # a column says that new rows will differ from their own kind's, so there only training counts.
    alike = settings.split_by in (split_by.RANDOM, split_by.HOMOLOGY)
    some = np.arange(0, len(rows.ids), 1 + len(rows.ids) // _MOST_ROWS)
    return homology.fit(
        (scores for scores, _ in held_out.score_blocks(take_rows(rows.matrix, some))),
        (splits.hits if alike else rows.hits)[some],
        homology.training_rows + some,
        None if unknown is None else unknown[some],
        recalibrate=not settings.single_path,  # or siblings would no longer share their parent's
    )


def _with(model: Model, homology: Homology) -> Model:
    assert isinstance(model.inputs, InstanceInputs)
    return replace(model, inputs=replace(model.inputs, homology=homology))
