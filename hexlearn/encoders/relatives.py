"""Find the training sequences that share more long k-mers with a sequence than chance explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.encoders.composition import Alphabet, Residues

_PROFILE_WIDTH = 128
# A k-mer is long enough once chance puts it in no more than this many sequences.
_CHANCE_HOLDERS = 8
_BLOCK_ROWS = 512
_NATS_BEYOND_SEARCH, _WEIGHT_PER_ROOT_NAT = 4.0, 0.3


@dataclass(frozen=True)
class Relatives:
    """Training sequences, each with a short summary of its labels.

    Attributes:
        profiles: [sequences, width], the leading principal components of the labels.
    """

    alphabet: Alphabet
    sequences: Sequence[Residues]
    profiles: NDArray[np.float32]

    @classmethod
    def fit(
        cls, alphabet: Alphabet, sequences: Sequence[Residues], targets: sparse.csr_array
    ) -> Self:
        """Summarise the closed labels of the training sequences."""
        from sklearn.utils.extmath import randomized_svd  # scikit-learn takes a second to import

        seen = sparse.csr_array(targets[:, np.unique(targets.indices)], dtype=np.float32)
        width = min(_PROFILE_WIDTH, *seen.shape)
        profiles = seen @ randomized_svd(seen, width, n_iter=3, random_state=0)[2].T
        return cls(alphabet, sequences, (profiles - profiles.mean(axis=0)).astype(np.float32))

    def votes(self, sequences: Sequence[Residues], others_only: bool) -> NDArray[np.float32]:
        """Return each sequence's mean of its relatives' profiles, shrunk to 0 where they are weak.

        Args:
            others_only: Whether to ignore a relative with just the same k-mers. Otherwise a
                training sequence would be handed its own labels.
        """
        votes = np.empty((len(sequences), self.profiles.shape[1]), np.float32)
        for start in range(0, len(sequences), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            weights = self.weights(sequences[block], others_only)
            votes[block] = (weights @ self.profiles) / (1 + weights.sum(axis=1))[:, None]
        return votes

    def weights(self, sequences: Sequence[Residues], others_only: bool) -> sparse.csr_array:
        """Return [sequences, training sequences]: how surely two are related, or 0."""
        (holders, sizes, chance), asked = self._index, self._kmers(sequences)
        shared = (asked @ holders).tocoo()
        own, other = np.diff(asked.indptr)[shared.row], sizes[shared.col]
        expected = np.minimum(chance * own * other, shared.data)
        # The Poisson log-likelihood ratio, less what the best of so many strangers would reach.
        nats = shared.data * np.log(shared.data / expected) - (shared.data - expected)
        nats -= np.log(len(sizes)) + _NATS_BEYOND_SEARCH
        kept = nats > 0
        if others_only:
            kept &= (shared.data < own) | (shared.data < other)
        weights = _WEIGHT_PER_ROOT_NAT * np.sqrt(nats[kept])
        return sparse.csr_array((weights, (shared.row[kept], shared.col[kept])), shared.shape)

    @cached_property
    def k(self) -> int:
        """The length of the k-mers: 5 for a yeast proteome, 6 for 100,000 proteins."""
        residues = max(sum(map(len, self.sequences)) / _CHANCE_HOLDERS, 1)
        return max(3, int(np.ceil(np.log(residues) / np.log(self.alphabet.size))))

    @cached_property
    def _index(self) -> tuple[sparse.csr_array, NDArray, float]:
        """Who holds each k-mer, how many each holds, and the chance that two k-mers are equal."""
        kmers = self._kmers(self.sequences)
        holders = kmers.T.tocsr()
        counts = np.diff(holders.indptr)
        counts = counts[counts > 1].astype(np.float64)
        chance = (counts @ (counts - 1)) / max(kmers.nnz, 1) ** 2
        return holders, np.diff(kmers.indptr), max(chance, 1 / kmers.shape[1])

    def _kmers(self, sequences: Sequence[Residues]) -> sparse.csr_array:
        shape = len(sequences), self.alphabet.size**self.k
        kind = np.int32 if shape[1] < 2**31 else np.int64
        rows = [np.unique(self.alphabet.kmers(each, self.k)).astype(kind) for each in sequences]
        pointers = np.cumsum([0, *map(len, rows)], dtype=kind)
        entries = np.ones(pointers[-1], np.float32), np.concatenate(rows), pointers
        return sparse.csr_array(entries, shape)
