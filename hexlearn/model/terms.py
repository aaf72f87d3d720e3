"""A model that learned from an ontology's own text. It places new terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import torch
from torch import Tensor

from hexlearn.constraints.consistency import Consistency
from hexlearn.data.new_terms import read_terms
from hexlearn.encoders.inputs import Rows, TermInputs
from hexlearn.errors import HexlearnError, Note
from hexlearn.evidence.source import Found
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.model.trained import Model, Scores
from hexlearn.nn.devices import CPU
from hexlearn.progress import SILENT, Progress


@dataclass(frozen=True, kw_only=True)
class TermModel(Model):
    """Scores every term as a parent of a new one, by their names, synonyms and definitions."""

    kind: ClassVar[str] = "terms"
    inputs: TermInputs

    @cached_property
    def consistency(self) -> Consistency:
        return Consistency(self.constraints, None)

    @property
    def used_settings(self) -> dict[str, Any]:
        return self.settings.record(on_ontology=True)

    def read(
        self,
        path: StrPath,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        *,
        hits: StrPath | None = None,
        features: Sequence[StrPath] = (),
        reading: ReadOptions = NO_OPTIONS,
    ) -> Rows:
        if hits or features:
            raise HexlearnError(
                "This model learned from an ontology's text, and places new terms by theirs. "
                f"Leave out {'--hits' if hits else '--features'}."
            )
        terms, notes = read_terms(path, reading)
        rows = self.inputs.rows(terms, device, progress)
        return replace(rows, notes=(*notes, *rows.notes))

    def _thresholds_at(
        self, precision: float, specific: bool
    ) -> tuple[dict[str, float], list[Note]]:
        raise HexlearnError(
            "A stated precision needs a calibrated model. This one learned from an ontology's "
            "text. Train one on instances, with --data."
        )

    def _scores_at(self, points: Tensor, found: Found) -> Scores:
        return self.network.scores_at(points)
