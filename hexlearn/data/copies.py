"""Find the rows that are equal or nearly equal, at a cost near linear in their number.

A row with a text or a sequence is judged by that: by a MinHash sketch of its overlapping pieces.
Any other row is judged by its columns: by a random projection of them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.views import Matrix, RowView, blocks

# The length of a piece, and the share of all their pieces that two copies have in common. For
# sequences, that share is reached at about 92% (proteins) and 97% (nucleotides) identity.
_PIECES = {"text": (5, 0.8), "protein sequences": (5, 0.5), "nucleotide sequences": (15, 0.5)}
_HASHES, _BYTES_AT_ONCE = 64, 1_000_000
_NOT_A_WORD = re.compile(r"[\W_]+")

_AXES, _GRIDS = 16, 16
_SAMPLE_ROWS, _SAMPLE_ENTRIES = 1_000, 10_000_000
# Copies are this much nearer than a row's usual neighbours, or nearer still where few columns
# vary: so near that only this share of the rows would have such a neighbour by chance.
_NEAR, _BY_CHANCE, _ROUNDING = 0.25, 0.002, 1e-5
_LEAST_NEAR = 0.02


@dataclass(frozen=True)
class Projection:
    """Maps encoded columns to a few coordinates, in which copies lie close together.

    Attributes:
        radius: Rows that are this near may be copies, and so are kept on one side of a split.
        sure_radius: Rows that are this near are not so by chance, and so are reported as copies.
    """

    centres: NDArray[np.float32]
    scales: NDArray[np.float32]
    radius: float = _ROUNDING
    sure_radius: float = _ROUNDING

    @classmethod
    @np.errstate(over="ignore")
    def fit(cls, matrix: Matrix) -> Self:
        """Scale each column by its usual deviation, which no outlier sways."""
        count, width = matrix.shape
        most = (
            _SAMPLE_ROWS if sparse.issparse(matrix) else max(50, _SAMPLE_ENTRIES // max(width, 1))
        )
        sample = matrix[_random().permutation(count)[: min(most, _SAMPLE_ROWS)]]
        centres = np.zeros(width, np.float32)
        if not sparse.issparse(sample):
            centres = np.nan_to_num(np.ma.median(np.ma.masked_invalid(sample), axis=0).filled(0))
            sample = sample - centres
        plain = cls(centres.astype(np.float32), _usual_deviations(sample))
        usual, share = _neighbourhood(plain._project(sample), count)
        radius, sure = (max(_ROUNDING, usual * each) for each in (max(share, _LEAST_NEAR), share))
        return replace(plain, radius=radius, sure_radius=sure)

    @np.errstate(over="ignore")
    def points(self, matrix: Matrix) -> NDArray[np.float32]:
        """Return the coordinates of each row."""
        if sparse.issparse(matrix) and not self.centres.any():
            return self._project(matrix)
        return np.concatenate([self._project(b - self.centres) for b in blocks(RowView.of(matrix))])

    def _project(self, centred: Any) -> NDArray[np.float32]:
        """A missing value counts as 0, and one that overflowed as the largest number."""
        if sparse.issparse(centred):
            values = np.arcsinh(np.nan_to_num(centred.data / self.scales[centred.indices]))
            tamed = sparse.csr_array((values, centred.indices, centred.indptr), centred.shape)
        else:
            tamed = np.arcsinh(np.nan_to_num(centred / self.scales))
        axes = _random().standard_normal((len(self.scales), _AXES))
        return (tamed @ axes).astype(np.float32)


@dataclass(frozen=True)
class Fingerprints:
    """Enough of some rows to recognise their copies. No text can be spelled out from it.

    Attributes:
        digests: Equal for equal rows.
        has_text: Which rows have a text or a sequence.
        sketches: The MinHash of those rows, [rows with text, hashes].
        points: The projection of the others, [rows without text, axes].
        least_overlap: The share of equal hashes from which two sketches are copies.
        exact: Whether only equal rows count, as when all rows are variants of one another.

    >>> features = Features(np.array([[1.0, 5], [3, 2], [1, 5], [9, 0]]))
    >>> Fingerprints.of(Columns.fit(features), features).groups().tolist()
    [0, 1, 0, 2]
    """

    projection: Projection
    digests: NDArray[np.uint64]
    has_text: NDArray[np.bool_]
    sketches: NDArray[np.uint8]
    points: NDArray[np.float32]
    least_overlap: float
    exact: bool = False

    @classmethod
    def of(cls, columns: Columns, features: Features, projection: Projection | None = None) -> Self:
        """Take the fingerprints of rows. To compare them with others, give their projection."""
        table, (piece, least_overlap) = columns.encode(features), _PIECES[columns.text_kind]
        projection = projection or Projection.fit(table)
        texts = [*map(_plain, columns.documents(features))]
        has_text = np.array([*map(bool, texts)], bool)
        texts, points = [*filter(None, texts)], projection.points(table)[~has_text]
        digests = np.empty(len(features), np.uint64)
        # Half precision hides how a matrix product happened to round.
        digests[~has_text] = [*map(_digest, map(bytes, points.astype(np.float16)))]
        digests[has_text] = [*map(_digest, texts)]
        return cls(projection, digests, has_text, _sketches(texts, piece), points, least_overlap)

    def __len__(self) -> int:
        return len(self.digests)

    def take(self, chosen: NDArray[np.bool_]) -> Self:
        """Return the rows of a mask."""
        return replace(
            self,
            digests=self.digests[chosen],
            has_text=self.has_text[chosen],
            sketches=self.sketches[chosen[self.has_text]],
            points=self.points[chosen[~self.has_text]],
        )

    def joined(self, other: Self) -> Self:
        """Return these rows, then the other's."""
        names = ("digests", "has_text", "sketches", "points")
        arrays: Any = {n: np.concatenate([getattr(self, n), getattr(other, n)]) for n in names}
        return replace(self, **arrays)

    def groups(self) -> NDArray[np.intp]:
        """Number the groups that chains of copies join, in the order of their first rows."""
        _, firsts, same = np.unique(self.digests, return_index=True, return_inverse=True)
        links = [np.stack([np.arange(len(self)), firsts[same]])]
        if not self.exact:
            distinct = np.isin(np.arange(len(self)), firsts)
            links += self._near(distinct, self, distinct, self.projection.radius)
        return connected(np.concatenate(links, axis=1), len(self))

    def copied_by(self, other: Self) -> NDArray[np.bool_]:
        """Return which of the other's rows are copies of one of these."""
        found = np.isin(other.digests, self.digests)
        if not self.exact:
            distinct = np.isin(np.arange(len(self)), np.unique(self.digests, return_index=True)[1])
            for theirs, _ in self._near(distinct, other, ~found, self.projection.sure_radius):
                found[theirs] = True
        return found

    def _near(
        self, ours: NDArray, other: Self, theirs: NDArray, radius: float
    ) -> Iterator[NDArray]:
        """Yield [2, pairs]: a row of the other and a row of these. The masks choose the rows."""
        for texts in (True, False):
            values, rows = [], []
            for each, chosen in ((other, theirs), (self, ours)):
                of_kind = each.has_text == texts
                values.append((each.sketches if texts else each.points)[chosen[of_kind]])
                rows.append(np.flatnonzero(chosen & of_kind))
            if not all(map(len, rows)):
                continue
            keys = (_bands(each) if texts else _cells(each, radius) for each in values)
            for asked, known in _candidates(*keys):
                first, second = values[0][asked], values[1][known]
                if texts:
                    near = (first == second).mean(axis=1) >= self.least_overlap
                else:
                    near = np.linalg.norm(first - second, axis=1) <= radius
                yield np.stack([rows[0][asked[near]], rows[1][known[near]]])


def connected(links: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """Number the groups that [2, links] join among so many rows, in the order of their first."""
    graph = sparse.csr_array((np.ones(links.shape[1], bool), tuple(links)), (count, count))
    components = connected_components(graph, directed=False)[1]
    _, firsts, places = np.unique(components, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def merged(*groupings: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the groups that keep the groups of each of these together."""
    rows = np.arange(len(groupings[0]))
    found = (np.unique(each, return_index=True, return_inverse=True) for each in groupings)
    links = [[rows, firsts[places]] for _, firsts, places in found]
    return connected(np.concatenate(links, axis=1), len(rows))


def _bands(sketches: NDArray[np.uint8]) -> Iterator[NDArray]:
    """Yield a number for each three hashes. Similar sketches have some of these in common."""
    for start in range(0, _HASHES - 2, 3):
        yield sketches[:, start : start + 3] @ np.array([1, 2**8, 2**16], np.int32)


def _cells(points: NDArray[np.float32], radius: float) -> Iterator[NDArray]:
    """Yield a number for the cell of each point, in each of some shifted grids."""
    random, scaled = _random(), points.astype(np.float64) / (2 * radius)
    factors = random.randint(2**63, size=_AXES, dtype=np.int64)
    for shift in random.random_sample((_GRIDS, _AXES)):
        yield np.floor(scaled + shift).astype(np.int64) @ factors


def _candidates(
    asked: Iterator[NDArray], known: Iterator[NDArray]
) -> Iterator[tuple[NDArray, NDArray]]:
    """For each kind of key, pair each asked row with up to three known rows of the same key."""
    for theirs, ours in zip(asked, known, strict=True):
        order = np.argsort(ours, kind="stable")
        starts, stops = (np.searchsorted(ours[order], theirs, side) for side in ("left", "right"))
        sizes = stops - starts
        for least, places in enumerate(
            (starts, stops - 1, starts + np.arange(len(sizes)) % sizes.clip(1))
        ):
            rows = np.flatnonzero(sizes > least)
            yield rows, order[places[rows]]


def _neighbourhood(sample: NDArray[np.float32], count: int) -> tuple[float, float]:
    """Return the usual distance to a neighbour, and the share of it that chance rarely reaches.

    How the distance to the k-th neighbour grows with k tells the rows' dimension. The first few
    neighbours are passed over, since they may be copies.
    """
    from scipy.spatial.distance import pdist, squareform

    distances = np.sort(squareform(pdist(np.unique(sample, axis=0))))
    near, far = (
        max(8, len(distances) // 100),
        min(max(32, len(distances) // 25), len(distances) - 1),
    )
    if far <= near:
        return 0.0, 0.0
    inner, outer = np.median(distances[:, [near, far]], axis=0)
    inverse_dimension = np.log(outer / inner) / np.log(far / near)
    neighbours = count * far / len(distances)
    return float(outer), float(min(_NEAR, (_BY_CHANCE / neighbours) ** inverse_dimension))


def _plain(text: str) -> bytes:
    """Drop letter case, spacing and punctuation, unless nothing else is there."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return (_NOT_A_WORD.sub(" ", folded).strip() or folded.strip()).encode(errors="replace")


def _sketches(texts: Sequence[bytes], piece: int) -> NDArray[np.uint8]:
    """Return a byte of the least hash of each text's pieces, under each of some hash functions."""
    sketches = np.empty((len(texts), _HASHES), np.uint8)
    factors = _random().randint(2**32, size=_HASHES, dtype=np.uint32) | np.uint32(1)
    lengths = np.array([max(len(text), piece) for text in texts], np.int64)
    cuts = np.flatnonzero(np.diff(lengths.cumsum() // _BYTES_AT_ONCE)) + 1
    for rows in filter(len, np.split(np.arange(len(texts)), cuts)):
        letters = np.frombuffer(b"".join(texts[row].ljust(piece) for row in rows), np.uint8)
        counts = lengths[rows] - piece + 1
        places = np.arange(counts.sum()) + np.repeat((piece - 1) * np.arange(len(rows)), counts)
        mixed = np.zeros(len(places), np.uint64)
        for offset in range(piece):
            mixed = (mixed + letters[places + offset]) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        pieces, starts = mixed.astype(np.uint32), counts.cumsum() - counts
        for column, factor in enumerate(factors):
            sketches[rows, column] = np.minimum.reduceat(pieces * factor, starts) % 251
    return sketches


def _usual_deviations(centred: Any) -> NDArray[np.float32]:
    """Return the median size of each column's entries that are not 0; 1 if it has none."""
    entries = sparse.coo_array(centred)
    sizes = np.abs(np.nan_to_num(entries.data))
    columns, sizes = entries.col[sizes > 0], sizes[sizes > 0]
    counts = np.bincount(columns, minlength=centred.shape[1])
    ordered = np.append(sizes[np.lexsort((sizes, columns))], 1)
    middles = np.where(counts > 0, counts.cumsum() - counts + counts // 2, -1)
    return ordered[middles].astype(np.float32)


def _digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def _random() -> np.random.RandomState:
    """Stored fingerprints rest on these numbers, and NumPy never changes this generator's."""
    return np.random.RandomState(0)
