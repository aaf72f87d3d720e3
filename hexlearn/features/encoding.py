"""The costly step from features to numbers, which is taken once and before any label is seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.views import Matrix, stack_columns
from hexlearn.errors import HexlearnError, Note
from hexlearn.features.inputs import InstanceInputs, TableInputs, TextInputs
from hexlearn.features.scaling import Scaler
from hexlearn.features.vectorisers import Reader, choose_reader, default_encoder
from hexlearn.progress import Progress
from hexlearn.settings import Settings


@dataclass(frozen=True)
class Encoding:
    """Makes unscaled rows: what ``reader`` makes of the texts, if any, then the other columns.

    Attributes:
        name: The encoder that was chosen, or that suits the data.
    """

    name: str
    columns: Columns
    reader: Reader | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def fit(cls, features: Features, chosen: Mapping[str, Any], progress: Progress) -> Self:
        """Check that the chosen encoder suits the features, and find their vocabulary."""
        columns = Columns.fit(features)
        default = default_encoder(columns.text_kind) if columns.texts else "mlp"
        name = chosen.get("encoder", default)
        if chosen.get("glove") and (name, columns.holds) != ("textcnn", "text"):
            raise HexlearnError(
                "GloVe vectors start the words of --encoder textcnn, on text. Choose that "
                "encoder, or leave --glove out."
            )
        if columns.texts:
            texts = columns.documents(features)
            if not any(map(str.strip, texts)):
                raise HexlearnError(f"No training row has any {columns.holds}. Check the data.")
            reader, notes = choose_reader(texts, columns.text_kind, chosen, progress)
            return cls(default if name in ("mlp", "mobius") else name, columns, reader, (*notes,))
        if name not in ("mlp", "mobius"):
            raise HexlearnError(
                f"The encoder '{name}' reads text or sequences, and the data hold only feature "
                "columns. Leave --encoder out, or name the column to read 'text' or 'sequence'."
            )
        return cls("mlp", columns)

    def encode(
        self, features: Features, device: torch.device, progress: Progress
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return the rows, and count what could not be used."""
        table, notes = self.columns.encode(features), self.columns.notes(features)
        if self.reader is None:
            return table, notes
        read, more = self.reader.encode(self.columns.documents(features), device, progress)
        dense = table.toarray() if isinstance(table, sparse.csr_array) else table
        return stack_columns([read, dense]), (*notes, *more)

    def fitted(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> InstanceInputs:
        """Fit the rest of the way to the encoder on training rows and their closed labels."""
        if self.reader is not None:
            return TextInputs.fit(self.columns, self.reader, matrix, targets, settings)
        scaler = Scaler.fit(matrix, self.columns.numeric_count, settings.scaling)
        return TableInputs(self.columns, scaler)
