"""Instances as the readers return them, and as training takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.labels import Labels
from hexlearn.data.views import Matrix, take_rows
from hexlearn.errors import Note
from hexlearn.io.options import NO_OPTIONS, ReadOptions


@dataclass(frozen=True)
class Features:
    """The input columns of some instances.

    Attributes:
        numeric: The numeric columns. There may be none, but its height is always the row count.
        numeric_names: Their names, or None if the source names no columns.
        categorical: The other columns by name, as arrays of strings; "" is a missing value.
        texts: The columns of prose or of sequences by name, as object arrays of strings.
        reading: The options with which they were read.
    """

    numeric: Matrix
    numeric_names: tuple[str, ...] | None = None
    categorical: Mapping[str, NDArray] = field(default_factory=dict)
    texts: Mapping[str, NDArray] = field(default_factory=dict)
    reading: ReadOptions = NO_OPTIONS

    def __len__(self) -> int:
        return self.numeric.shape[0]

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Return the given rows."""
        categorical = {name: column[rows] for name, column in self.categorical.items()}
        texts = {name: column[rows] for name, column in self.texts.items()}
        numeric = take_rows(self.numeric, rows)
        return replace(self, numeric=numeric, categorical=categorical, texts=texts)


@dataclass(frozen=True)
class Instances:
    """Rows to predict. Rows that their file does not name are numbered from 1."""

    ids: tuple[str, ...]
    features: Features
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class LabelledInstances:
    """Rows joined to the labels of a graph.

    Attributes:
        weights: How much each row counts.
        dates: The day of each row's first accepted annotation, or else that in the table's one
            column of dates. NaT where it is missing, and None if the files give no dates.
        groups: Each row's cell in ``ReadOptions.group_column``.
    """

    ids: tuple[str, ...]
    features: Features
    labels: Labels
    notes: tuple[Note, ...] = ()
    weights: NDArray[np.floating] | None = None
    dates: NDArray[np.datetime64] | None = None
    groups: NDArray | None = None

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Return the given rows."""
        names = ("weights", "dates", "groups")
        arrays = {name: held[rows] for name in names if (held := getattr(self, name)) is not None}
        ids = tuple(self.ids[row] for row in rows.tolist())
        return replace(
            self,
            ids=ids,
            features=self.features.take(rows),
            labels=self.labels.take(rows),
            **arrays,
        )


@dataclass(frozen=True)
class LabelSets:
    """Each instance's label names as its file spells them: no graph was asked, nothing closed."""

    ids: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    notes: tuple[Note, ...] = ()
