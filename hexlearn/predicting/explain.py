"""The evidence for a call: the nearest training instances that carry its label."""

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.inputs import Rows
from hexlearn.errors import HexlearnError
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.io.outputs import spreadsheet_text
from hexlearn.model.classifier import Classifier
from hexlearn.model.neighbours import mean_points
from hexlearn.model.trained import Model
from hexlearn.predicting.cells import cells, spans
from hexlearn.predicting.predictor import Listed

_SHOWN = 3
_BLOCK_SIMILARITIES = 10_000_000


class Explainer:
    """Finds, for each line of a table, the rows of training that speak for it.

    They are the homologs that carry the label, by sequence identity, if there are any. Otherwise
    they are the rows that the encoder puts nearest, by cosine.
    """

    COLUMNS = ("support", "nearest", "similarity", "measure")

    def __init__(self, model: Model, rows: Rows) -> None:
        if not isinstance(model, Classifier):
            raise HexlearnError(
                "--explain shows training instances, and this model learned from an ontology's "
                "text. Leave it out: the table gives the evidence for each new term."
            )
        if model.training_rows is None:
            raise HexlearnError(
                "--explain needs the training rows, which this model does "
                "not hold. Retrain it with hexlearn train --data FILE."
            )
        self._model, self._rows, self._training = model, rows, model.training_rows
        self._carriers = model.observed.tocsc()

    def __call__(self, listed: Listed) -> NDArray[np.object_]:
        """Return the cells of ``COLUMNS`` for each of a block's lines."""
        block = self._rows.matrix[listed.start : listed.start + len(listed.ids)]
        points, found = mean_points(self._model.network, block), []
        step = 1 + _BLOCK_SIMILARITIES // len(self._training.ids)
        for line, span in enumerate(spans(listed.best.rows, len(listed.ids))):
            if line % step == 0:
                cosines = self._training.similarities(points[line : line + step])
            found += [
                self._cells(listed.start + line, label, cosines[line % step])
                for label in listed.best.labels[span].tolist()
            ]
        return np.array(found, object)

    def _cells(self, row: int, label: int, cosines: NDArray[np.float32]) -> str:
        start, stop = self._carriers.indptr[label : label + 2]
        carriers = self._carriers.indices[start:stop]
        homology, hits = self._model.source(Homology), self._rows.found.get(Homology.kind)
        homologs = (
            [] if homology is None or hits is None else homology.nearest(hits, row, label, _SHOWN)
        )
        nearest, measure = [(id_, identity) for id_, identity, _ in homologs], "identity"
        if not nearest:
            if len(carriers) > _SHOWN:
                carriers = carriers[np.argpartition(-cosines[carriers], _SHOWN)[:_SHOWN]]
            order = carriers[np.lexsort((carriers, -cosines[carriers]))].tolist()
            nearest, measure = (
                [(self._training.ids[at], float(cosines[at])) for at in order],
                "cosine",
            )
        ids = spreadsheet_text(";".join(id_ for id_, _ in nearest))
        values = spreadsheet_text(";".join(f"{max(value, 0):.2f}" for _, value in nearest))
        return cells(str(stop - start), ids, values, measure if nearest else "")
