"""Give a trained model its homology evidence, by a rule fitted on the validation rows."""

from dataclasses import replace

from hexlearn.constraints.planning import most_specific
from hexlearn.features.homology.transfer import Homology
from hexlearn.features.inputs import InstanceInputs, Rows
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.training.splits import Splits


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
    homology = Homology.of(splits.database, splits.graph, targets)
    final = _with(model, homology)
    return final, final if held_out is model else _with(held_out, homology), rows


def _with(model: Model, homology: Homology) -> Model:
    assert isinstance(model.inputs, InstanceInputs)
    return replace(model, inputs=replace(model.inputs, homology=homology))
