"""Banded Smith-Waterman alignment of many pairs of proteins at once, scored as BLAST scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.amino_acids import CODES, LETTERS, UNKNOWN

BORDER = UNKNOWN + 1
"""The code of the places between sequences."""

GAP_OPEN, GAP_EXTEND = 11, 1
LAMBDA, KAPPA = 0.267, 0.041
"""The Karlin-Altschul parameters of BLOSUM62 with these gap costs."""

BAND = 64
"""How many diagonals an alignment may wander over."""

# Henikoff and Henikoff 1992: the lower triangle, in the order of LETTERS.
_BLOSUM62 = """
 4
-1  5
-2  0  6
-2 -2  1  6
 0 -3 -3 -3  9
-1  1  0  0 -3  5
-1  0  0  2 -4  2  5
 0 -2  0 -1 -3 -2 -2  6
-2  0  1 -1 -3  0  0 -2  8
-1 -3 -3 -3 -1 -3 -3 -4 -3  4
-1 -2 -3 -4 -1 -2 -3 -4 -3  2  4
-1  2  0 -1 -3  1  1 -2 -1 -3 -2  5
-1 -1 -2 -3 -1  0 -2 -3 -2  1  2 -1  5
-2 -3 -3 -3 -2 -3 -3 -3 -1  0  0 -3  0  6
-1 -2 -2 -1 -3 -1 -1 -2 -2 -3 -3 -1 -2 -4  7
 1 -1  1  0 -1  0  0  0 -1 -2 -2  0 -1 -2 -1  4
 0 -1  0 -1 -1 -1 -1 -2 -2 -1 -1 -1 -1 -2 -1  1  5
-3 -3 -4 -4 -2 -2 -3 -2 -2 -3 -2 -3 -1  1 -4 -3 -2 11
-2 -2 -2 -3 -2 -1 -2 -3  2 -1 -1 -2 -1  3 -3 -2 -2  2  7
 0 -3 -3 -3 -1 -2 -2 -3 -3  3  1 -2  1 -1 -2 -2  0 -3 -1  4
"""

_BIAS_WINDOW = 41
_PAIRS_AT_ONCE, _POSITIONS_AT_ONCE = 1_024, 4_000_000
# Below a score, a cell counts the identical pairs and the columns of its alignment.
_COUNT_BITS = 20


def _substitutions() -> NDArray[np.int8]:
    matrix = np.full((32, 32), -1, np.int8)
    rows, columns = np.tril_indices(len(LETTERS))
    matrix[rows, columns] = matrix[columns, rows] = np.array(_BLOSUM62.split(), np.int8)
    matrix[BORDER] = matrix[:, BORDER] = -100
    return matrix


SUBSTITUTIONS = _substitutions()
"""[32, 32] scores by residue code."""


@dataclass(frozen=True)
class Proteins:
    """Sequences as one array of residue codes, with ``BAND`` borders around each."""

    codes: NDArray[np.uint8]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, sequences: Sequence[str]) -> Self:
        """Take sequences in upper case."""
        lengths, border = np.array([*map(len, sequences)], np.int64), " " * BAND
        text = np.frombuffer(border.join(["", *sequences, ""]).encode("ascii", "replace"), np.uint8)
        codes = np.where(text == ord(" "), np.uint8(BORDER), CODES[text])
        return cls(codes, np.cumsum(lengths + BAND) - lengths, lengths)

    def owners(self, places: NDArray[np.integer]) -> NDArray[np.intp]:
        """Return the sequence that each place belongs to."""
        return np.searchsorted(self.starts, places, "right") - 1

    def bias(self) -> NDArray[np.int8]:
        """Return by how much each residue scores higher with its neighbours than with any residue.

        Taking that off keeps two stretches from aligning just because both are, say, acidic.
        """
        real = self.codes < UNKNOWN
        near, total = window_sums(real, _BIAS_WINDOW) - 1, np.zeros(len(real), np.int32)
        for code in range(len(LETTERS)):
            others = window_sums(self.codes == code, _BIAS_WINDOW) - (self.codes == code)
            total += others * SUBSTITUTIONS[code][self.codes]
        excess = total / np.maximum(near, _BIAS_WINDOW // 2) - _EXPECTED[self.codes]
        return np.where(real, np.rint(excess), 0).astype(np.int8)


# Percentages of the residues in proteins at large, in the order of LETTERS.
_BACKGROUND = [7.8, 5.1, 4.5, 5.4, 1.9, 4.3, 6.3, 7.4, 2.2, 5.1]
_BACKGROUND += [9.0, 5.7, 2.2, 3.9, 5.2, 7.1, 5.8, 1.3, 3.2, 6.4]
_EXPECTED = SUBSTITUTIONS[:, : len(LETTERS)] @ np.array(_BACKGROUND) / sum(_BACKGROUND)


def window_sums(flags: NDArray[np.bool_], width: int) -> NDArray[np.int32]:
    """Count the flags in the window around each place."""
    padded = np.pad(flags, (width // 2 + 1, (width - 1) // 2))
    totals = np.cumsum(padded, dtype=np.int32)
    return totals[width:] - totals[:-width]


def align(
    queries: Proteins,
    subjects: Proteins,
    pairs: NDArray[np.int64],
    bias: NDArray[np.int8],
    count: bool = False,
) -> NDArray[np.int64]:
    """Return each pair's best local score and, with ``count``, its identities and its columns.

    Args:
        pairs: Rows of a query, a subject, and the diagonal in the middle of the band: a position
            in the subject less that in the query.
        bias: What to take off each query residue's scores.
    """
    query, subject, lowest = pairs[:, 0], pairs[:, 1], pairs[:, 2] - BAND // 2
    first = np.maximum(0, -lowest - BAND + 1)
    rows = np.minimum(queries.lengths[query], subjects.lengths[subject] - lowest) - first
    origins = queries.starts[query] + first, subjects.starts[subject] + lowest + first
    best, order = np.zeros(len(pairs), np.int64), np.argsort(-rows, kind="stable")
    while len(order):
        most = min(_PAIRS_AT_ONCE, 1 + _POSITIONS_AT_ONCE // (rows[order[0]] + BAND))
        some, order = order[:most], order[most:]
        steps = np.arange(rows[some[0]] + BAND)[:, None]
        down, across = (steps + each[some] for each in origins)
        residues, less = (each.take(down, mode="clip") for each in (queries.codes, bias))
        others = subjects.codes.take(across, mode="clip")
        best[some] = _best_cells(residues, less, others, rows[some], count)
    if not count:
        return best
    fields = (best >> 2 * _COUNT_BITS, best >> _COUNT_BITS, best)
    return np.stack([fields[0], *(each % (1 << _COUNT_BITS) for each in fields[1:])])


def _best_cells(
    residues: NDArray, bias: NDArray, others: NDArray, rows: NDArray, count: bool
) -> NDArray:
    """Run Gotoh's recursion on [band, pairs] cells, a query position at a time.

    The pairs come by falling number of ``rows``, so those that have ended drop off the end.
    """
    fits = rows[0] * (SUBSTITUTIONS.max() - min(0, int(bias.min()))).item() < 2**15 - 2 * BAND
    kind: Any = np.int64 if count else np.int16 if fits else np.int32
    point, column = (1 << 2 * _COUNT_BITS, 1) if count else (1, 0)
    table = SUBSTITUTIONS.astype(kind) * kind(point) + kind(column)
    table[np.diag_indices(len(LETTERS))] += column << _COUNT_BITS
    extend, opening = kind(GAP_EXTEND * point - column), kind(GAP_OPEN * point)
    ramp = np.arange(BAND, dtype=kind)[:, None] * extend
    offsets, less = residues.astype(np.uint16) * len(table), bias.astype(kind) * kind(point)
    cells, gaps, best = np.zeros((3, BAND + 1, len(rows)), kind)
    found = np.zeros(len(rows), np.int64)
    for row, alive in enumerate(np.searchsorted(-rows, -np.arange(rows[0]))):
        if alive < 0.9 * cells.shape[1]:
            found[: best.shape[1]] = best.max(axis=0)
            cells, gaps, best = (each[:, :alive].copy() for each in (cells, gaps, best))
        width = cells.shape[1]
        # A gap in the subject comes from the row above, which is one diagonal on.
        gaps[:-1] = np.maximum(gaps[1:], cells[1:] - opening) - extend
        here = cells[:-1]
        here += table.take(offsets[row, :width] + others[row : row + BAND, :width])
        here -= less[row, :width]
        np.maximum(here, gaps[:-1], out=here)
        np.maximum(here, 0, out=here)
        np.maximum(best[:-1, :alive], here[:, :alive], out=best[:-1, :alive])
        # A gap in the query comes from any cell to the left: a running maximum, by doubling.
        reach = here + ramp
        for step in (1 << power for power in range(BAND.bit_length() - 1)):
            reach[step:] = np.maximum(reach[step:], reach[:-step])
        np.maximum(here[1:], reach[:-1] - (ramp[1:] + opening), out=here[1:])
    found[: best.shape[1]] = best.max(axis=0)
    return found
