"""What a sequence is made of: its shortest k-mers overall, at its ends and in stretches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Residues = NDArray[np.uint8]
"""A sequence as the ASCII codes of its letters."""

_MIN_LETTER_SHARE = 0.002
_MOST_SHORT_KMERS = 64
# Signals that address a protein to a compartment sit within about this many residues of an end.
_END = 30
# Aliphatic, aromatic, small, polar, basic, acidic, proline. A membrane helix spans about 20.
_CLASSES = ("ILVMC", "FWY", "AG", "STNQH", "KR", "DE", "P")
_STRETCHES = (8, 20, 60)
_IN_CLASS = np.array([[chr(code) in each for each in _CLASSES] for code in range(256)], np.int32)


@dataclass(frozen=True)
class Alphabet:
    """The letters that are common enough to count. Any other, such as X, is in no k-mer."""

    letters: str

    @classmethod
    def fit(cls, sequences: Sequence[Residues]) -> Self:
        """Find the letters of proteins, DNA or whatever the sequences are."""
        counts = np.sum([np.bincount(each, minlength=256) for each in sequences], axis=0)
        return cls("".join(map(chr, np.flatnonzero(counts > _MIN_LETTER_SHARE * counts.sum()))))

    @property
    def size(self) -> int:
        """The base of a k-mer's number."""
        return max(2, len(self.letters))

    def kmers(self, sequence: Residues, k: int) -> NDArray[np.int64]:
        """Return each k-mer as a number below ``size ** k``."""
        digits, starts = self._digits[sequence], max(0, len(sequence) - k + 1)
        numbers, known = np.zeros(starts, np.int64), np.ones(starts, bool)
        for place in range(k):
            numbers = numbers * self.size + digits[place : place + starts]
            known &= digits[place : place + starts] >= 0
        return numbers[known]

    def composition(self, sequences: Sequence[Residues]) -> NDArray[np.float32]:
        """Return an unscaled row for each sequence."""
        k = max(1, int(np.log(_MOST_SHORT_KMERS + 1) / np.log(self.size)))
        width = 3 * self.size**k + 1 + 2 * len(_CLASSES) * len(_STRETCHES)
        rows = np.empty((len(sequences), width), np.float32)
        for row, sequence in zip(rows, sequences, strict=True):
            kmers = self.kmers(sequence, k)
            shares = [
                np.sqrt(np.bincount(part, minlength=self.size**k) / max(1, len(part)))
                for part in (kmers, kmers[:_END], kmers[-_END:])
            ]
            row[:] = np.concatenate([*shares, [np.log1p(len(sequence))], *_extremes(sequence)])
        return rows

    @cached_property
    def _digits(self) -> NDArray[np.int64]:
        return np.array([self.letters.find(chr(code)) for code in range(256)], np.int64)


def _extremes(sequence: Residues) -> list[NDArray]:
    """Return the highest and lowest share of each class of residue in stretches of each length."""
    totals = np.zeros((len(_CLASSES), len(sequence) + 1), np.int32)
    np.cumsum(_IN_CLASS[sequence].T, axis=1, out=totals[:, 1:])
    found = []
    for stretch in _STRETCHES:
        span = min(stretch, len(sequence))
        counts = totals[:, span:] - totals[:, : len(sequence) + 1 - span]
        found += [counts.max(axis=1) / stretch, counts.min(axis=1) / stretch]
    return found
