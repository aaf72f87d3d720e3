"""Write a model's label geometry as NumPy arrays."""

import numpy as np

from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_file
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model


def export_labels(model: Model, path: StrPath) -> tuple[int, int]:
    """Write each label's id, name, direction, offset and support. Return the directions' shape."""
    geometry = model.network.geometry
    directions = geometry.directions.detach().cpu().numpy()
    no_rows = np.zeros(len(directions), np.int64)
    support = model.support if isinstance(model, Classifier) else no_rows
    with atomic_file(path) as draft, draft.open("wb") as stream:
        np.savez(
            stream,
            ids=np.array(model.graph.labels, str),
            names=np.array([term.name for term in model.graph.terms], str),
            directions=directions,
            offsets=geometry.offsets.detach().cpu().numpy(),
            support=support,
        )
    return directions.shape
