"""A new source of evidence is one class and one entry."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from hexlearn.evidence.source import Evidence, Fitted
from hexlearn.model import classifier
from hexlearn.model.storage import load_model, save_model
from hexlearn.training import calibrating, pipeline
from synthetic import SMALL, dataset


@dataclass(frozen=True)
class EvenIds(Evidence):
    """Gives the rows with an even id the labels' frequencies."""

    kind: ClassVar[str] = "even ids"
    means: ClassVar[str] = "their ids"
    frequencies: NDArray[np.float32]

    @classmethod
    def fit(cls, lesson):
        source = cls((lesson.support / lesson.training_rows).astype(np.float32))
        return Fitted(source, source.look_up(lesson.rows, None)[0][lesson.training_rows :])

    def look_up(self, query, progress):
        return np.array(query.ids, int) % 2 == 0, []

    def adjust(self, scores, block):
        return np.where(block.found[:, None], self.frequencies[block.labels], scores)


def test_a_source_is_fitted_stored_and_applied(monkeypatch, tmp_path):
    for module in (classifier, calibrating):
        monkeypatch.setattr(module, "SOURCES", (EvenIds,))
    given = dataset()
    save_model(pipeline.fit(given, SMALL), tmp_path / "model")
    model = load_model(tmp_path / "model")
    rows = model.rows(given.data.ids, given.data.features)
    scores = model.predict(rows.matrix, found=rows.found)[0]
    expected = model.targets.mean(axis=0)
    np.testing.assert_allclose(scores[::2], np.tile(expected, (90, 1)), atol=1e-6)
    assert not np.allclose(scores[1], expected, atol=0.01)
    best = next(model.best_labels(rows.matrix, 1, found=rows.found))
    np.testing.assert_allclose(best.scores[0], expected.max(), atol=1e-6)
