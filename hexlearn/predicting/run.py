"""The steps of ``hexlearn predict``: from a file of instances or new terms to a file of labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hexlearn.encoders.inputs import Rows
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.model.trained import Model
from hexlearn.nn.devices import choose_device
from hexlearn.predicting.arrays import write_arrays
from hexlearn.predicting.cafa import write_submission
from hexlearn.predicting.gaf import write_gaf
from hexlearn.predicting.predictor import PredictionOptions, PredictionSummary, Predictor
from hexlearn.predicting.table import write_stanzas, write_table, write_wide
from hexlearn.progress import SILENT, Progress

WRITERS: Mapping[str, Callable[[Predictor, StrPath], PredictionSummary]] = {
    "tsv": write_table,
    "wide": write_wide,
    "npz": write_arrays,
    "cafa": write_submission,
    "gaf": write_gaf,
    "obo": write_stanzas,
}


def read_rows(
    model: Model,
    path: StrPath,
    device: str = "auto",
    progress: Progress = SILENT,
    *,
    hits: StrPath | None = None,
    features: Sequence[StrPath] = (),
    reading: ReadOptions = NO_OPTIONS,
) -> Rows:
    """Read what the model takes. ``features`` are files of more columns, joined by id."""
    where = choose_device(device)
    return model.read(path, where, progress, hits=hits, features=features, reading=reading)


def write_predictions(
    model: Model,
    rows: Rows,
    path: StrPath,
    format_: str,
    options: PredictionOptions,
    progress: Progress = SILENT,
) -> PredictionSummary:
    """Predict, and write the result in one of the formats of ``WRITERS``."""
    predictor = Predictor(model, rows, options, progress)
    summary = WRITERS[format_](predictor, path)
    return replace(summary, notes=(*rows.notes, *predictor.notes, *summary.notes))
