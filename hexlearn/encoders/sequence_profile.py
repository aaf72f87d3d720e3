"""What the training sequences are like, so that a fragment or a shuffled protein is flagged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.amino_acids import CODES, UNKNOWN

_LETTERS = UNKNOWN + 1
_DISTANCES = ((1,), (2,), (3,), (4,), (5, 6), (7, 8), range(9, 15), range(15, 31))
_FEWEST_PROTEINS, _MOST_PROTEINS = 200, 5_000
_LENGTH_BINS = 5
# A cutoff is passed by all but this share of real proteins, and lies among the shuffled ones.
_REAL_BELOW, _SHUFFLED_BELOW = 0.05, (0.25, 0.99)
_SHORTEST_SHARE, _MOST_UNKNOWN = 0.8, 0.3


@dataclass(frozen=True)
class SequenceProfile:
    """The shortest training sequence and, for proteins, a linear test of the order of residues.

    Real proteins have some pairs of residues, at some distances, oftener than their composition
    explains. The test adds those excesses up, and a shuffled protein scores about 0.

    Attributes:
        weights: One for each pair and distance. Empty, if there were too few proteins to tell.
        lengths: The upper edges of all bins of length but the last.
        cutoffs: For each bin, the score below which the order looks random.
    """

    shortest: int
    proteins: bool
    weights: NDArray[np.float32]
    lengths: NDArray[np.float32]
    cutoffs: NDArray[np.float32]

    @classmethod
    def fit(cls, sequences: Sequence[str], proteins: bool) -> Self:
        """Learn the weights on half of the sequences, and the cutoffs on the other half."""
        sequences = [each for each in dict.fromkeys(sequences) if each]
        shortest, nothing = min(map(len, sequences)), np.zeros(0, np.float32)
        if not proteins or len(sequences) < _FEWEST_PROTEINS:
            return cls(shortest, proteins, nothing, nothing, nothing)
        random = np.random.default_rng(0)
        drawn = [
            _codes(sequences[row]) for row in random.permutation(len(sequences))[:_MOST_PROTEINS]
        ]
        excesses, tested = np.array([*map(_excess, drawn[::2])]), drawn[1::2]
        weights = excesses.mean(axis=0) / (excesses.var(axis=0) + 1e-4)
        real = np.array([_excess(each) @ weights for each in tested])
        shuffled = np.array([_excess(random.permutation(each)) @ weights for each in tested])
        cutoffs, edges = [], []
        for rows in np.array_split(np.argsort([*map(len, tested)], kind="stable"), _LENGTH_BINS):
            low, high = np.quantile(shuffled[rows], _SHUFFLED_BELOW)
            cutoff = min(np.quantile(real[rows], _REAL_BELOW), high)
            cutoffs.append(cutoff if cutoff > low else -np.inf)
            edges.append(len(tested[rows[-1]]))
        arrays = (np.array(each, np.float32) for each in (weights, edges[:-1], cutoffs))
        return cls(shortest, proteins, *arrays)

    def unusual(self, sequences: Sequence[str], has_homolog: NDArray[np.bool_]) -> dict[int, str]:
        """Return why some sequences, by their row, are unlike those of training."""
        reasons = map(self._reason, sequences, has_homolog)
        return {row: reason for row, reason in enumerate(reasons) if reason}

    def _reason(self, sequence: str, has_homolog: bool) -> str | None:
        if len(sequence) < self.shortest * _SHORTEST_SHARE:
            return f"{len(sequence):,} residue(s); the shortest in training has {self.shortest:,}"
        if not self.proteins or has_homolog:
            return None
        codes = _codes(sequence)
        if (share := np.mean(codes == UNKNOWN)) > _MOST_UNKNOWN:
            return f"{share:.0%} of its letters are no standard amino acid"
        if len(self.weights):
            cutoff = self.cutoffs[np.searchsorted(self.lengths, len(codes))]
            if _excess(codes) @ self.weights < cutoff:
                return "its residues are in no more order than a shuffled protein's"
        return None


def _codes(sequence: str) -> NDArray[np.intp]:
    return CODES[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)].astype(np.intp)


def _excess(codes: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return each pair's count at each distance, less its mean over all shuffles."""
    length, letters = len(codes), np.bincount(codes, minlength=_LETTERS)
    chance = (np.outer(letters, letters) - np.diag(letters)).ravel() / max(length * (length - 1), 1)
    found, firsts = [], codes * _LETTERS
    for distances in _DISTANCES:
        pairs = np.concatenate([firsts[:-each] + codes[each:] for each in distances])
        found.append(np.bincount(pairs, minlength=_LETTERS**2) - chance * len(pairs))
    return (np.concatenate(found) / np.sqrt(length)).astype(np.float32)
