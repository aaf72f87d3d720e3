"""Pretrained vectors of terms and of any text, for a model trained with ``--encoder hf:NAME``.

They know that "renal" means "of the kidney", which no count of shared words does. Training has
left the vectors of the graph's own names and definitions in the encoder's cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.terms import TermEmbedder, name_of
from hexlearn.model.terms import TermModel
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.records import Term

_DEFINITION_WEIGHT = 0.7


@dataclass(frozen=True)
class PretrainedVectors:
    """Gives unit rows, so that a product is a cosine. An empty text has a row of zeros."""

    embedder: TermEmbedder
    progress: Progress = SILENT

    @classmethod
    def of(cls, model: Model, progress: Progress = SILENT) -> Self | None:
        """Return the vectors of a model of terms, or None if it has no pretrained encoder."""
        embedder = model.inputs.embedder if isinstance(model, TermModel) else None
        return None if embedder is None else cls(embedder, progress)

    def of_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each text, less what all the ontology's names have in common."""
        vectors = np.zeros((len(texts), self.embedder.width), np.float32)
        if filled := [place for place, text in enumerate(texts) if text]:
            found = self.embedder.pretrained.embed(
                [texts[at] for at in filled], progress=self.progress
            )
            vectors[filled] = found.vectors - self.embedder.centre
        return _unit(vectors)

    def of_terms(self, terms: Sequence[Term]) -> NDArray[np.float32]:
        """Return a row for each term, known or new, from its name and its definition."""
        names = [name_of(term).replace("_", " ") for term in terms]
        vectors = self.of_texts([*names, *(term.definition for term in terms)])
        return _unit(vectors[: len(terms)] + _DEFINITION_WEIGHT * vectors[len(terms) :])


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))
