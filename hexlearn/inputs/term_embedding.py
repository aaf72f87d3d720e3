"""Add what a pretrained encoder makes of each term's text to its n-grams."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.vectors.ngrams import TermVectors, name_of, unit_rows
from hexlearn.inputs.embedding import embed
from hexlearn.inputs.pretrained_files import PretrainedFiles
from hexlearn.progress import Progress
from hexlearn_ontologies.records import Term


@dataclass(frozen=True)
class TermEmbedder:
    """The n-grams stay, since a parent's name is most often a part of its child's.

    Attributes:
        centre: The mean embedding of the ontology's names, which tells no term from another.
    """

    files: PretrainedFiles
    centre: NDArray[np.float32]

    @classmethod
    def fit(
        cls, terms: Sequence[Term], encoder: str, device: torch.device, progress: Progress
    ) -> Self:
        """Fetch the encoder, and embed the names."""
        files = PretrainedFiles.find(encoder, progress)
        vectors = _embed(files, [*map(_name, terms)], device, progress)
        return cls(files, vectors.mean(axis=0))

    @property
    def width(self) -> int:
        """The number of columns that :meth:`extend` adds."""
        return len(self.centre)

    def extend(
        self, bags: TermVectors, terms: Sequence[Term], device: torch.device, progress: Progress
    ) -> TermVectors:
        """Return unit rows of the n-grams, then the embedding. A missing text stays empty."""
        texts = [
            *map(_name, terms),
            *("; ".join(term.synonyms) for term in terms),
            *(term.definition for term in terms),
        ]
        vectors = _embed(self.files, texts, device, progress) - self.centre
        vectors[[not text for text in texts]] = 0
        parts = (unit_rows(sparse.csr_array(part)) for part in np.split(vectors, len(bags)))
        return TermVectors(
            *(
                unit_rows(sparse.hstack([bag, part], format="csr"))
                for bag, part in zip(bags, parts, strict=True)
            )
        )

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        """Return what to store, as JSON and as arrays."""
        document, arrays = self.files.state()
        return document, arrays | {"centre": self.centre}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        """Undo :meth:`state`."""
        return cls(PretrainedFiles.restore(document, arrays), arrays["centre"])


def _embed(
    files: PretrainedFiles, texts: Sequence[str], device: torch.device, progress: Progress
) -> NDArray[np.float32]:
    vectors, _, notes = embed(files, texts, False, device, progress)
    for note in notes:
        progress.say(str(note))
    return vectors


def _name(term: Term) -> str:
    return name_of(term).replace("_", " ")
