"""Every score, as NumPy arrays."""

import numpy as np

from hexlearn.errors import HexlearnError
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_file
from hexlearn.predicting.predictor import PredictionSummary, Predictor


def write_arrays(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write an ``.npz`` file that opens with no pickle."""
    rows, graph = predictor.rows, predictor.model.graph
    count, size = len(rows.ids), len(graph.labels)
    try:
        scores, predicted = predictor.arrays()
    except MemoryError:
        raise HexlearnError(
            f"An .npz of {count:,} rows and {size:,} labels needs "
            f"{5 * count * size / 1e9:,.1f} GB of memory. Use --format tsv, which needs little."
        ) from None
    ids, labels = np.array(rows.ids, str), np.array(graph.labels, str)
    unusual = np.isin(np.arange(count), [*rows.unusual])
    with atomic_file(path) as draft, draft.open("wb") as stream:
        np.savez(
            stream, ids=ids, labels=labels, scores=scores, predicted=predicted, unusual=unusual
        )
    return PredictionSummary(count, int(np.count_nonzero(predicted)), scores.size)
