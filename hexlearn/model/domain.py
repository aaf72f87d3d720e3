"""Tell the inputs that are unlike the training rows, for which the scores mean little.

It reads the rows as the user gave them, so it is the same for every encoder. Each measure of
oddness is fitted on half of the training rows, and gets its limit from the other half.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.views import Matrix, RowView, blocks, stack_rows, take_columns
from hexlearn.encoders.tokens import tokens
from hexlearn.errors import plural

# A limit is the margin times what only this share of the training rows exceed.
_RARE_SHARE, _MARGIN = 0.002, 2.0
_FEWEST_ROWS, _MOST_ROWS, _MOST_ENTRIES = 50, 8_000, 20_000_000
_FIT_ROWS, _AXES, _LEAST_VARIANCE = 1_000, 32, 0.02
# However alike the training rows are, no limit is tighter than these.
_LEAST_SPANS, _LEAST_UNKNOWN_WORDS, _LEAST_BITS = 2.0, 0.5, 1.0
_SPANS_OF_FEW, _OFTEN_EMPTY = 10.0, 0.02
# Among fewer columns, zero in all of them may be a measurement.
_FEWEST_ZEROS = 5

Reasons = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Ranges:
    """Each numeric column's lowest and highest value. ``limit`` is in spans of that range."""

    low: NDArray[np.float32]
    high: NDArray[np.float32]
    limit: float = _LEAST_SPANS

    @classmethod
    def of(cls, numbers: Matrix) -> Self:
        """Take the ranges of some rows."""
        if isinstance(numbers, sparse.csr_array):
            return cls(numbers.nanmin(axis=0).toarray(), numbers.nanmax(axis=0).toarray())
        ends = np.array([(np.fmin.reduce(b), np.fmax.reduce(b)) for b in blocks(numbers)])
        return cls(np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1]))

    def measure(self, numbers: NDArray | sparse.csr_array) -> sparse.csr_array:
        """Return by how many spans each value lies outside. A constant column has no span."""
        if isinstance(numbers, np.ndarray):
            rows, columns = np.nonzero((numbers < self.low) | (numbers > self.high))
            values = numbers[rows, columns]
        else:
            entries = numbers.tocoo()
            rows, columns, values = entries.row, entries.col, entries.data
        low, high = self.low[columns].astype(float), self.high[columns].astype(float)
        spans = np.maximum(low - values, values - high) / np.where(high > low, high - low, np.inf)
        return sparse.csr_array((np.fmax(spans, 0), (rows, columns)), numbers.shape)


@dataclass(frozen=True)
class Combinations:
    """How the numeric columns vary together: a Mahalanobis distance under probabilistic PCA.

    Attributes:
        units: A column that is never negative is read on a log scale, in this unit. Otherwise 0.
        axes: The principal axes, [axes, columns].
        variances: The variance along each axis, then that of every other direction.
    """

    units: NDArray[np.float32]
    centre: NDArray[np.float32]
    scales: NDArray[np.float32]
    axes: NDArray[np.float32]
    variances: NDArray[np.float32]
    limit: float = np.inf

    @classmethod
    def of(cls, numbers: NDArray) -> Self:
        """Fit on rows that lack no value."""
        count, width = numbers.shape
        units = np.array([np.quantile(c[c > 0], 0.1) if _is_amount(c) else 0.0 for c in numbers.T])
        numbers = _on_log_scale(numbers, units)
        centre, scales = numbers.mean(axis=0, dtype=float), numbers.std(axis=0, dtype=float)
        scales[np.ptp(numbers, axis=0) == 0] = np.inf
        _, lengths, axes = np.linalg.svd(np.arcsinh((numbers - centre) / scales), False)
        variances, kept = lengths**2 / count, min(_AXES, width, count // 4)
        rest = variances[kept:].sum() / max(width - kept, 1)
        least = _LEAST_VARIANCE * variances.sum() / width + 1e-12
        floored = np.maximum(np.append(variances[:kept], rest), least)
        arrays: Any = [x.astype(np.float32) for x in (units, centre, scales, axes[:kept], floored)]
        return cls(*arrays)

    def measure(self, numbers: NDArray) -> NDArray:
        """Return each row's squared distance; NaN for a row that lacks a value."""
        with np.errstate(over="ignore", invalid="ignore"):
            tamed = np.arcsinh((_on_log_scale(numbers, self.units) - self.centre) / self.scales)
            along = np.square(tamed @ self.axes.T)
            rest = np.maximum(np.einsum("ij,ij->i", tamed, tamed) - along.sum(axis=1), 0)
        return along @ (1 / self.variances[:-1]) + rest / self.variances[-1]


@dataclass(frozen=True)
class Words:
    """The checksums of the words of training. ``limit`` is a share of unknown words in a text."""

    known: NDArray[np.uint32]
    limit: float = 1.0

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Take the words of some texts."""
        words = {word for text in texts for word in tokens(text, marks=True)}
        return cls(np.unique(_checksums([*words])))

    def measure(self, texts: Sequence[str]) -> NDArray:
        """Return the share of each text's words that are unknown, or else that of its marks."""
        words = [tokens(text) or tokens(text, marks=True) for text in texts]
        counts = np.array([*map(len, words)], np.intp)
        asked = _checksums([word for each in words for word in each])
        places = np.searchsorted(self.known, asked)
        unknown = np.append(self.known, 0)[places] != asked
        owners = np.repeat(np.arange(len(texts)), counts)
        return np.bincount(owners, unknown, len(texts)) / np.maximum(counts, 1)


@dataclass(frozen=True)
class Letters:
    """The share of each letter in the training sequences. ``limit`` is in bits a residue."""

    shares: NDArray[np.float32]
    limit: float = np.inf

    @classmethod
    def of(cls, sequences: Sequence[str]) -> Self:
        """Count the letters of some sequences."""
        counts = _letter_counts(sequences).sum(axis=0) + 1
        return cls((counts / counts.sum()).astype(np.float32))

    def measure(self, sequences: Sequence[str]) -> NDArray:
        """Return how far each composition diverges, less what its length alone would explain."""
        counts = _letter_counts(sequences)
        lengths = np.maximum(counts.sum(axis=1), 1)
        own = counts / lengths[:, None]
        bits = (own * np.log2(np.where(counts, own / self.shares, 1))).sum(axis=1)
        return bits - np.count_nonzero(self.shares > 0.005) / lengths


@dataclass(frozen=True)
class Domain:
    """The applicability domain. With none of its parts, it still knows an empty row.

    Attributes:
        shortest: A sequence of fewer residues is a fragment.
        often_blank: Whether training rows often lack their text or, in a table with no texts,
            every value. A model of texts never accepts a row with neither.
        zeros_are_blank: Whether a row of zeros is rare in training, and so stands for no values.
    """

    ranges: Ranges | None = None
    combinations: Combinations | None = None
    words: Words | None = None
    letters: Letters | None = None
    shortest: int = 0
    often_blank: bool = False
    zeros_are_blank: bool = False

    @classmethod
    def fit(
        cls,
        columns: Columns,
        parts: Sequence[Features],
        copies: NDArray[np.intp],
        further_texts: Sequence[str] | None,
    ) -> Self:
        """Learn what the training rows are like.

        Args:
            parts: The rows of training and, if they were given apart, those of validation.
            copies: A number that a row shares with its copies. One of each sets the limits.
            further_texts: Other texts whose words the model knows. None if it knows any word.
        """
        if not len(copies):
            return cls()
        table = stack_rows([*map(columns.encode, parts)])
        documents = [each for part in parts for each in columns.documents(part)]
        most = min(_MOST_ROWS, _MOST_ENTRIES // max(1, table.shape[1] * _is_dense(table)))
        distinct = np.unique(copies, return_index=True)[1]
        pool = distinct if len(distinct) >= _FEWEST_ROWS else np.arange(len(copies))
        sample = np.random.default_rng(0).permutation(pool)[: max(most, _FEWEST_ROWS)]
        halves = (sample[::2], sample[1::2]) if len(sample) >= _FEWEST_ROWS else None
        blank = _blank(columns, table[sample], [documents[row] for row in sample])
        domain = cls(often_blank=bool(blank.mean() > _OFTEN_EMPTY))
        if columns.numeric_count >= _FEWEST_ZEROS and not columns.texts:
            some = np.random.default_rng(0).permutation(len(copies))[: len(sample)]
            zeros = _all_zero(table[some]).mean()  # with their copies, which they all are
            domain = replace(domain, zeros_are_blank=bool(zeros <= _RARE_SHARE))
        if columns.numeric_count:
            domain = domain._with_numbers(take_columns(table, slice(columns.numeric_count)), halves)
        if not columns.texts or halves is None:
            return domain._with_shortest(columns, documents)
        first, second = ([documents[row] for row in half if documents[row]] for half in halves)
        if not (first and second):
            return domain
        if columns.holds != "text":
            limit = _limit(Letters.of(first).measure(second), _LEAST_BITS, margin=1.2)
            letters = replace(Letters.of(first + second), limit=limit)
            return replace(domain, letters=letters)._with_shortest(columns, documents)
        if further_texts is None:
            return domain
        unknown = Words.of([*first, *further_texts]).measure(second)
        if (limit := _limit(unknown, _LEAST_UNKNOWN_WORDS, margin=1.2)) >= 1:
            return domain  # real texts, too, may hold no known word
        return replace(domain, words=replace(Words.of([*documents, *further_texts]), limit=limit))

    def unusual(self, columns: Columns, features: Features) -> dict[int, str]:
        """Return why some rows, by their number, are unlike those of training."""
        documents, reasons, start = columns.documents(features), dict[int, str](), 0
        for block in blocks(columns.encode(features)):
            texts = documents[start : start + block.shape[0]]
            for row, why in self._reasons(columns, block, texts):
                reasons.setdefault(start + row, why)
            start += len(texts)
        return dict(sorted(reasons.items()))

    def _reasons(self, columns: Columns, table: NDArray, texts: Sequence[str]) -> Reasons:
        """Yield rows with a reason each, the plainest reasons first."""
        what = "values" if not columns.texts else "text" if columns.holds == "text" else "sequence"
        empty = _blank(columns, table, texts)
        if self.often_blank:
            empty &= _lack_values(columns, table) & bool(columns.texts)
        yield from ((row, f"it has no {what}") for row in np.flatnonzero(empty).tolist())
        if self.zeros_are_blank:
            zeros = np.flatnonzero(_all_zero(table))
            yield from ((row, "all its values are 0") for row in zeros.tolist())
        numbers = table[:, : columns.numeric_count]
        if self.ranges is not None:
            yield from _beyond_range(self.ranges, numbers, columns.numeric_names)
        if self.combinations is not None:
            for start in range(0, len(texts), _FIT_ROWS):
                some = RowView.of(numbers[start : start + _FIT_ROWS])[:]
                distances = self.combinations.measure(some)
                for row in np.flatnonzero(distances > self.combinations.limit).tolist():
                    yield start + row, "its combination of values is unlike any in training"
        for row, text in enumerate(texts if self.shortest else ()):
            if 0 < len(text) < self.shortest:
                yield row, plural(len(text), "with {} residue[|s], it is a fragment")
        for part, why in ((self.words, "wording is"), (self.letters, "composition is")):
            if part is not None:
                for row in np.flatnonzero(part.measure(texts) > part.limit).tolist():
                    yield row, f"its {why} unlike any in training"

    def _with_numbers(self, numbers: Matrix, halves: tuple[NDArray, NDArray] | None) -> Self:
        ranges = Ranges.of(numbers)
        if halves is None:  # so few rows leave most of a range unseen
            return replace(self, ranges=replace(ranges, limit=_SPANS_OF_FEW))
        first, second = (numbers[half] for half in halves)
        spans = Ranges.of(first).measure(second).max(axis=1).toarray()
        domain = replace(self, ranges=replace(ranges, limit=_limit(spans, _LEAST_SPANS)))
        if not _is_dense(numbers):
            return domain
        first, second = (half[~np.isnan(half).any(axis=1)] for half in (first, second))
        if 2 * min(len(first), len(second)) < _FEWEST_ROWS:
            return domain
        found = Combinations.of(first[:_FIT_ROWS])
        return replace(domain, combinations=replace(found, limit=_limit(found.measure(second), 1)))

    def _with_shortest(self, columns: Columns, documents: Sequence[str]) -> Self:
        lengths = [len(each) for each in documents if each]
        if not (lengths and columns.holds.endswith("sequences")):
            return self
        shortest = np.quantile(lengths, _RARE_SHARE) / _widened(_MARGIN, len(lengths))
        return replace(self, shortest=int(shortest))


def _limit(measured: NDArray, least: float, margin: float = _MARGIN) -> float:
    rare = np.quantile(measured, 1 - _RARE_SHARE, method="higher")
    return max(least, _widened(margin, len(measured)) * float(rare))


def _widened(margin: float, rows: int) -> float:
    """Too few rows to hold a rare one understate how odd a real row can be."""
    return 1 + (margin - 1) * max(1, (_RARE_SHARE * max(rows, _FEWEST_ROWS)) ** -0.5)


def _is_amount(column: NDArray) -> bool:
    return bool(column.min() >= 0 < column.max())


def _on_log_scale(numbers: NDArray, units: NDArray) -> NDArray:
    """Amounts often span decades, and on a linear scale all the small ones would look alike."""
    return np.where(units > 0, np.arcsinh(numbers / np.where(units > 0, units, np.inf)), numbers)


def _beyond_range(ranges: Ranges, numbers: NDArray, names: Sequence[str] | None) -> Reasons:
    spans = ranges.measure(numbers)
    for row in np.flatnonzero(spans.max(axis=1).toarray() > ranges.limit).tolist():
        at = int(spans[[row]].argmax())
        name, usual = names[at] if names else f"column {at + 1}", (ranges.low[at], ranges.high[at])
        yield (
            row,
            f"{name} is {numbers[row, at]:.4g}, and {usual[0]:.4g} to {usual[1]:.4g} in training",
        )


def _blank(columns: Columns, table: NDArray, texts: Sequence[str]) -> NDArray[np.bool_]:
    """Return the rows that lack their text or, in a table with no texts, every value."""
    if columns.texts:
        return np.array([not text.strip() for text in texts], bool)
    return _lack_values(columns, table)


def _all_zero(table: NDArray) -> NDArray[np.bool_]:
    return (table != 0).sum(axis=1) == 0


def _lack_values(columns: Columns, table: NDArray) -> NDArray[np.bool_]:
    """Return the rows with no number and no known category."""
    numbers, categories = table[:, : columns.numeric_count], table[:, columns.numeric_count :]
    missing = (numbers != numbers).sum(axis=1) == columns.numeric_count
    return missing & (categories.sum(axis=1) == 0)


def _is_dense(matrix: Matrix) -> bool:
    return not sparse.issparse(matrix)


def _checksums(words: Sequence[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(word.encode(errors="replace")) for word in words], np.uint32)


def _letter_counts(sequences: Sequence[str]) -> NDArray[np.int64]:
    """Sequences hold only the capitals A to Z."""
    codes = (np.frombuffer(each.encode(), np.uint8) - ord("A") for each in sequences)
    return np.array([np.bincount(each, minlength=26) for each in codes]).reshape(-1, 26)
