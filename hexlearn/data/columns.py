"""The columns that a model was trained on, and the encoding of new rows into them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.instances import Features
from hexlearn.data.texts import TextKind, check_kind, documents, kind_of, other_kind, text_notes
from hexlearn.data.views import (
    Matrix,
    RowView,
    blocks,
    stack_columns,
    take_columns,
    viewed_if_large,
)
from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.io.cells import commonest_spellings, fold, listing, match_names, number_text
from hexlearn.io.options import NO_OPTIONS, ReadOptions

MAX_CATEGORIES = 1_000
_MOST_DENSE_CATEGORIES = 256
_LARGEST = float(np.finfo(np.float32).max)
_MISSING, _UNSEEN = -1, -2


@dataclass(frozen=True)
class Columns:
    """The names and types of the input columns.

    Attributes:
        numeric_names: None if the source named no columns; they then match by position.
        categories: The values of each categorical column, one output column for each.
        texts: The columns of text or of sequences, which :meth:`encode` leaves to an encoder.
        reading: The options of training, with which later files are read too.

    >>> colours = {"colour": np.array(["red", "blue"])}
    >>> features = Features(np.array([[1.5], [np.nan]]), ("size",), colours)
    >>> Columns.fit(features).encode(features).tolist()
    [[1.5, 0.0, 1.0], [nan, 1.0, 0.0]]
    """

    numeric_count: int
    numeric_names: tuple[str, ...] | None = None
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    texts: tuple[str, ...] = ()
    text_kind: TextKind = "text"
    reading: ReadOptions = NO_OPTIONS

    @classmethod
    def fit(cls, features: Features) -> Self:
        """Record the columns, and the commonest ``MAX_CATEGORIES`` values of each category."""
        categories = {}
        for name, column in features.categorical.items():
            counts = Counter(filter(None, column.tolist()))
            merged: Counter[str] = Counter()
            for value, spelling in commonest_spellings(counts).items():
                merged[spelling] += counts[value]
            categories[name] = tuple(
                sorted(value for value, _ in merged.most_common(MAX_CATEGORIES))
            )
        count = features.numeric.shape[1]
        names = features.numeric_names if count else ()
        kind = kind_of(features.texts) if features.texts else "text"
        return cls(count, names, categories, tuple(features.texts), kind, features.reading)

    @property
    def holds(self) -> str:
        """What kind of instances these are, for a message."""
        return self.text_kind if self.texts else "feature columns"

    @property
    def width(self) -> int:
        """The number of columns that :meth:`encode` returns."""
        return self.numeric_count + sum(map(len, self.categories.values()))

    def encode(self, features: Features) -> Matrix:
        """Return float32 rows: the numeric columns in the fitted order, then the one-hot ones.

        A missing number stays NaN, and one that float32 cannot hold becomes NaN. A missing or
        unseen category sets none of its columns. Sparse features, and many categories, give
        a sparse matrix.
        """
        aligned = self.align(features)
        numeric = _as_float32(aligned.numeric)
        one_hot = []
        wide = self.width - self.numeric_count > max(_MOST_DENSE_CATEGORIES, self.numeric_count)
        for name, values in self.categories.items():
            codes = _codes(aligned.categorical[name], values)
            rows = np.flatnonzero(codes >= 0)
            entries = (np.ones(len(rows), np.float32), (rows, codes[rows]))
            block = sparse.csr_array(entries, shape=(len(codes), len(values)))
            one_hot.append(block if wide or sparse.issparse(numeric) else block.toarray())
        return stack_columns([numeric, *one_hot])

    def documents(self, features: Features) -> list[str]:
        """Return each row's text or sequence, or an empty string for each if there are none."""
        if not self.texts:
            return [""] * len(features)
        return documents(self.align(features).texts, self.text_kind)

    def notes(self, features: Features) -> tuple[Note, ...]:
        """Count the values that :meth:`encode` has to treat as missing."""
        aligned = self.align(features)
        notes = text_notes(aligned.texts, self.text_kind) if self.texts else []
        if count := sum(int(_out_of_range(_entries(b)).sum()) for b in blocks(aligned.numeric)):
            message = plural(count, "Read {} infinite or too large number[|s] as missing.")
            notes.append(Note("infinite_values", count, message))
        unseen: Counter[str] = Counter()
        for name, values in self.categories.items():
            column = aligned.categorical[name]
            unseen.update(
                f"{name} = {value}" for value in column[_codes(column, values) == _UNSEEN]
            )
        if unseen:
            message = plural(
                unseen.total(), "Read {} value[|s] that training did not have as missing."
            )
            examples = tuple(value for value, _ in unseen.most_common(3))
            notes.append(Note("unseen_categories", unseen.total(), message, examples))
        return tuple(notes)

    def align(self, features: Features) -> Features:
        """Return just these columns of ``features``, in the fitted order and under these names."""
        texts = self._align_texts(features)
        given = features.numeric_names
        positions = {name: place for place, name in enumerate(given or ())}
        by_name = self.numeric_names is not None and given is not None
        numeric_names = self.numeric_names or () if by_name else ()
        wanted = [*numeric_names, *self.categories]
        found = match_names(wanted, [*positions, *features.categorical])
        if absent := [name for name in wanted if name not in found]:
            raise HexlearnError(missing_columns(absent))
        numeric = features.numeric
        if by_name:
            if words := [name for name in numeric_names if found[name] not in positions]:
                raise HexlearnError(
                    f"Training had numbers in {listing(words)}, and these rows have text. "
                    "Convert them to numbers."
                )
            order = [positions[found[name]] for name in numeric_names]
            if order != list(range(numeric.shape[1])):
                numeric = take_columns(numeric, np.array(order, dtype=np.intp))
        elif numeric.shape[1] != self.numeric_count:
            raise HexlearnError(
                f"There are {numeric.shape[1]:,} numeric columns, and training had "
                f"{self.numeric_count:,}. Give features that were made in the same way."
            )
        categorical = {}
        for name in self.categories:
            if found[name] in features.categorical:
                categorical[name] = features.categorical[found[name]]
            else:
                column = take_columns(features.numeric, np.array([positions[found[name]]]))[:]
                numbers = column.toarray() if isinstance(column, sparse.csr_array) else column
                categorical[name] = np.array([*map(number_text, numbers[:, 0])], dtype=object)
        return Features(numeric, self.numeric_names, categorical, texts, features.reading)

    def _align_texts(self, features: Features) -> dict[str, NDArray]:
        given = features.texts
        if not self.texts:
            if given and not (features.numeric.shape[1] or features.categorical):
                raise HexlearnError(other_kind(self.holds, kind_of(given)))
            return {}
        if not given:
            raise HexlearnError(other_kind(self.holds, "feature columns"))
        found = match_names(self.texts, given)
        if len(self.texts) == len(given) == 1:
            found = {self.texts[0]: next(iter(given))}
        if absent := [name for name in self.texts if name not in found]:
            raise HexlearnError(missing_columns(absent))
        check_kind({name: given[name] for name in found.values()}, self.text_kind)
        return {name: given[found[name]] for name in self.texts}


def missing_columns(names: list[str]) -> str:
    """Return the message for training columns that are absent."""
    return (
        f"Missing {plural(len(names), '{} column[|s]')} of the training data: {listing(names)}. "
        "Add them; cells may be empty."
    )


def _entries(matrix: NDArray | sparse.csr_array) -> NDArray:
    return matrix.data if isinstance(matrix, sparse.csr_array) else matrix


def _out_of_range(values: NDArray) -> NDArray[np.bool_]:
    if values.dtype.itemsize <= 4:
        return np.isinf(values)
    return (values > _LARGEST) | (values < -_LARGEST)


def _as_float32(matrix: Matrix) -> Matrix:
    matrix = viewed_if_large(matrix)
    if isinstance(matrix, RowView):
        return matrix.map(_block_as_float32, matrix.shape[1])
    return _block_as_float32(matrix)


def _block_as_float32(matrix: Any) -> Any:
    with np.errstate(over="ignore"):
        result = (
            matrix.astype(np.float32) if sparse.issparse(matrix) else np.array(matrix, np.float32)
        )
    entries = _entries(result)
    entries[np.isinf(entries)] = np.nan
    return result


def _codes(column: NDArray, values: tuple[str, ...]) -> NDArray[np.int64]:
    """Return each cell's place among ``values``, or ``_MISSING`` or ``_UNSEEN``."""
    cells = column.tolist()
    folded = Counter(map(fold, values))
    loose = {fold(value): code for code, value in enumerate(values) if folded[fold(value)] == 1}
    codes = {cell: loose.get(fold(cell), _UNSEEN) for cell in set(cells)}
    codes |= {value: code for code, value in enumerate(values)} | {"": _MISSING}
    return np.array([codes[cell] for cell in cells], dtype=np.int64)
