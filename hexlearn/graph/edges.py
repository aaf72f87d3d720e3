"""A set of edges between label positions, each with the origins that assert it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hexlearn.errors import HexlearnError
from hexlearn_ontologies.records import ASSUMED, SUBCLASS

Pairs = NDArray[np.int32]
"""Label positions, of shape [edges, 2]."""

Mask = NDArray[np.bool_]

IS_A = (*SUBCLASS, "cooccurrence")
"""The origins of an implication that say "is a kind of". A mined one can say nothing else."""

# The strongest claim comes first: it stands for an edge that has several origins.
_PRECEDENCE = ("is_a", "part_of", "declared")
_MAX_ORIGINS = 32


def as_pairs(pairs: ArrayLike) -> Pairs:
    """Return ``pairs`` as an [edges, 2] array, also when it is empty."""
    return np.asarray(pairs, dtype=np.int32).reshape(-1, 2)


def pair_keys(pairs: Pairs) -> NDArray[np.int64]:
    """Return one integer for each pair, which sorts as the pairs do."""
    return (pairs[:, 0].astype(np.int64) << 32) | pairs[:, 1]


def pairs_from_keys(keys: NDArray[np.int64]) -> Pairs:
    """Undo :func:`pair_keys`."""
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1).astype(np.int32)


def adjacency(pairs: Pairs, size: int) -> sparse.csr_array:
    """Return the boolean [size, size] matrix that is true at each pair."""
    return sparse.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(size, size))


def lookup(matrix: sparse.csr_array, rows: NDArray, columns: NDArray) -> NDArray:
    """Return ``matrix[rows[i], columns[i]]`` for each ``i``."""
    if len(rows) == 0:
        return np.zeros(0, matrix.dtype)
    matrix.sum_duplicates()  # scipy bisects only rows that it knows to be sorted
    return np.asarray(matrix[rows, columns]).ravel()


@dataclass(frozen=True, eq=False)
class Edges:
    """Sorted, distinct pairs. Bit ``k`` of ``origins[i]`` says that ``names[k]`` asserts pair i."""

    pairs: Pairs
    origins: NDArray[np.uint32]
    names: tuple[str, ...]

    def __post_init__(self) -> None:
        self.pairs.flags.writeable = False
        self.origins.flags.writeable = False

    @classmethod
    def of(cls, by_origin: Mapping[str, ArrayLike], *, symmetric: bool = False) -> Self:
        """Gather pairs by origin. Symmetric edges are held with the lower position first."""
        groups = {name: as_pairs(pairs) for name, pairs in by_origin.items()}
        names = tuple(sorted((name for name in groups if len(groups[name])), key=_strength))
        if len(names) > _MAX_ORIGINS:
            raise HexlearnError(
                f"The edges have {len(names)} different origins, and a graph holds at most "
                f"{_MAX_ORIGINS}. An origin is a kind of edge, such as is_a or part_of."
            )
        pairs = np.concatenate([as_pairs([]), *(groups[name] for name in names)])
        bits = np.repeat(1 << np.arange(len(names)), [len(groups[name]) for name in names])
        keys = pair_keys(np.sort(pairs, axis=1) if symmetric else pairs)
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        origins = np.bitwise_or.reduceat(bits[order], starts).astype(np.uint32)
        return cls(pairs_from_keys(keys[order][starts]), origins, names)

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, mask: Mask) -> Self:
        return type(self)(self.pairs[mask], self.origins[mask], self.names)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Edges):
            return NotImplemented
        mine, theirs = self.by_origin(), other.by_origin()
        return mine.keys() == theirs.keys() and all(
            np.array_equal(mine[name], theirs[name]) for name in mine
        )

    def union(self, other: "Edges") -> "Edges":
        """Return the edges of both, each with all of its origins."""
        if not len(other):
            return self
        groups = self.by_origin()
        for name, pairs in other.by_origin().items():
            groups[name] = np.concatenate([groups.get(name, pairs[:0]), pairs])
        return Edges.of(groups)

    def having(self, origins: Collection[str]) -> Mask:
        """Return which edges one of ``origins`` asserts."""
        bits = sum(1 << bit for bit, name in enumerate(self.names) if name in origins)
        return (self.origins & np.uint32(bits)) != 0

    def declared(self) -> Mask:
        """Return which edges a source states, as against those assumed or seen in data."""
        return self.having(set(self.names) - set(ASSUMED))

    def by_origin(self) -> dict[str, Pairs]:
        """Undo :meth:`of`."""
        groups = {name: self.pairs[self.having([name])] for name in self.names}
        return {name: pairs for name, pairs in groups.items() if len(pairs)}

    def main_origins(self) -> list[str]:
        """Return each edge's strongest origin."""
        lowest_bit = np.bitwise_count((self.origins ^ (self.origins - 1)) >> 1)
        return [self.names[bit] for bit in lowest_bit.tolist()]


def _strength(origin: str) -> tuple[int, int, str]:
    if origin in _PRECEDENCE:
        return 0, _PRECEDENCE.index(origin), origin
    return (2, ASSUMED.index(origin), origin) if origin in ASSUMED else (1, 0, origin)
