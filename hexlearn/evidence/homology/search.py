"""The built-in search for homologs, in NumPy: spaced seeds, an ungapped filter, then alignment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.evidence.homology import alignment
from hexlearn.evidence.homology.alignment import LETTERS, SUBSTITUTIONS, UNKNOWN, Proteins
from hexlearn.evidence.homology.hits import HIT, LARGEST_EVALUE, MOST_HITS, Hits
from hexlearn.progress import SILENT, Progress

# Residues that often replace each other are one letter in a seed.
_CLASSES = ("ILVM", "KREQ", "DN", "ST", "A", "G", "FY", "P", "H", "C", "W")
_CLASS_OF = np.full(32, -1, np.int8)
_CLASS_OF[:UNKNOWN] = [next(n for n, c in enumerate(_CLASSES) if each in c) for each in LETTERS]
# The offsets that a seed reads. A small database takes the first few of each.
_SHAPES = (
    (0, 1, 3, 4, 7, 8, 10, 11, 13),
    (0, 1, 2, 5, 7, 9, 10, 12, 15),
    (0, 2, 3, 4, 9, 12, 13, 15, 17),
    (0, 1, 4, 6, 11, 12, 14, 16, 17),
)
# Seeds are long enough that a query position meets only a few by chance, whatever the database.
_CHANCE_OF_A_CLASS, _CHANCE_MATCHES = 0.15, 8.0
# Repeats and near copies share a seed thousands of times. Each position then looks at a few, and
# the next position at others, so that the work grows only with the length of the queries.
_MOST_MATCHES = 32
_BEFORE_SEED, _WINDOW, _LEAST_WINDOW_SCORE = 16, 48, 44
_CANDIDATES = MOST_HITS + 10
_ENTROPY_WINDOW, _LEAST_ENTROPY = 12, 1.9
_QUERY_RESIDUES, _MATCHES_AT_ONCE, _ALIGNED_AT_ONCE = 50_000, 20_000, 20_000
_SEED_SCORES = SUBSTITUTIONS.clip(-4).ravel()
_PLACE = np.uint64(2**32 - 1)


def search(queries: Sequence[str], subjects: Sequence[str], progress: Progress = SILENT) -> NDArray:
    """Return records of ``HIT``. A query's hits do not depend on the other queries."""
    distinct = {sequence: row for row, sequence in enumerate(dict.fromkeys(queries))}
    found = Hits.of(len(distinct), _search([*distinct], subjects, progress), _CANDIDATES)
    return found[np.array([distinct[each] for each in queries], np.intp)].table


def _search(queries: Sequence[str], subjects: Sequence[str], progress: Progress) -> NDArray:
    asked, database = Proteins.of(queries), Proteins.of(subjects)
    with progress.task("Searching for homologs", len(_SHAPES)) as advance:
        masked, bias = (_masked(asked), _masked(database)), asked.bias()
        candidates = np.empty((0, 4), np.int32)
        for shape in _SHAPES:
            found = _seeded_pairs(*masked, bias, shape[: _seed_length(database)])
            candidates = _best_pairs(np.concatenate([candidates, *found]))
            advance(1, "")
    hits = [np.empty(0, HIT)]
    with progress.task("Aligning", len(candidates)) as advance:
        for start in range(0, len(candidates), _ALIGNED_AT_ONCE):
            pairs = candidates[start : start + _ALIGNED_AT_ONCE, :3].astype(np.int64)
            hits.append(_hits(asked, database, pairs, alignment.align(*masked, pairs, bias), bias))
            advance(len(pairs), "")
    return np.concatenate(hits)


def _hits(
    queries: Proteins, subjects: Proteins, pairs: NDArray, scores: NDArray, bias: NDArray
) -> NDArray:
    """Keep the pairs that score well enough, and align them unmasked for their identity."""
    bits = (alignment.LAMBDA * scores - np.log(alignment.KAPPA)) / np.log(2)
    evalues = queries.lengths[pairs[:, 0]] * float(subjects.lengths.sum()) * np.exp2(-bits)
    kept = evalues <= LARGEST_EVALUE
    _, same, columns = alignment.align(queries, subjects, pairs[kept], bias, count=True)
    hits = np.empty(len(same), HIT)
    hits["query"], hits["subject"] = pairs[kept, :2].T
    hits["evalue"], hits["bits"] = evalues[kept], bits[kept]
    hits["identity"] = same / np.maximum(columns, 1)
    return hits


def _masked(proteins: Proteins) -> Proteins:
    """Make stretches of low complexity unknown: runs of Q or S would join unrelated proteins."""
    codes, width = proteins.codes, _ENTROPY_WINDOW
    terms = (special.entr(np.arange(width + 1) / width) / np.log(2)).astype(np.float32)
    entropy = sum(terms[alignment.window_sums(codes == n, width)] for n in range(UNKNOWN))
    plain = (entropy < _LEAST_ENTROPY) & (alignment.window_sums(codes < UNKNOWN, width) == width)
    covered = (alignment.window_sums(plain, width - 1) > 0) & (codes < UNKNOWN)
    return replace(proteins, codes=np.where(covered, np.uint8(UNKNOWN), codes))


def _seed_length(database: Proteins) -> int:
    residues = max(float(database.lengths.sum()), 1.0)
    return max(4, int(np.ceil(np.log(_CHANCE_MATCHES / residues) / np.log(_CHANCE_OF_A_CLASS))))


def _seeded_pairs(
    queries: Proteins, subjects: Proteins, bias: NDArray, shape: Sequence[int]
) -> Iterator[NDArray[np.int32]]:
    """Yield rows of a query, a subject, a diagonal, and the best ungapped score around a seed."""
    index = _seeds(subjects.codes, shape)
    ours, theirs, less = map(_windows, (queries.codes, subjects.codes, bias))
    for start in range(0, len(queries.codes), _QUERY_RESIDUES):
        seeds = _seeds(queries.codes[start : start + _QUERY_RESIDUES + shape[-1]], shape)
        found = [np.empty((0, 4), np.int32)]
        for here, there in _matches(seeds + np.uint64(start), index, queries):
            codes = ours[here].astype(np.uint16) * len(SUBSTITUTIONS) + theirs[there]
            scores = _best_stretches(_SEED_SCORES.take(codes) - less[here])
            here, there, scores = (a[scores >= _LEAST_WINDOW_SCORE] for a in (here, there, scores))
            query, subject = queries.owners(here), subjects.owners(there)
            diagonal = (there - subjects.starts[subject]) - (here - queries.starts[query])
            found.append(np.stack([query, subject, diagonal, scores], axis=1).astype(np.int32))
        yield _best_pairs(np.concatenate(found))


def _best_pairs(found: NDArray[np.int32]) -> NDArray[np.int32]:
    """Keep each query's most promising subjects, each on its best diagonal."""
    pairs = found[:, 0].astype(np.int64) << 32 | found[:, 1]
    # Of diagonals that score alike, as those of a repeat do, the middle one aligns the most.
    merits = (found[:, 3].astype(np.int64) << 32) - (2 * np.abs(found[:, 2]) + (found[:, 2] > 0))
    places = np.unique(pairs, return_inverse=True)[1]
    best = np.zeros(places.max(initial=-1) + 1, np.int64)
    np.maximum.at(best, places, merits)
    rows = np.empty(len(best), np.intp)
    rows[places[merits == best[places]]] = np.flatnonzero(merits == best[places])
    found = found[rows]
    found = found[np.lexsort((-found[:, 3], found[:, 0]))]
    return found[np.arange(len(found)) - np.searchsorted(found[:, 0], found[:, 0]) < _CANDIDATES]


def _best_stretches(scores: NDArray[np.int8]) -> NDArray[np.int16]:
    """Return the largest sum of a stretch in each row."""
    running, best = np.zeros((2, len(scores)), np.int16)
    for column in scores.T.astype(np.int16, order="C"):
        running += column
        np.maximum(running, 0, out=running)
        np.maximum(best, running, out=best)
    return best


def _windows(values: NDArray) -> NDArray:
    """Return, for each place, the values around a seed that starts there."""
    padded = np.pad(values, (_BEFORE_SEED, _WINDOW - _BEFORE_SEED - 1), "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)


def _seeds(codes: NDArray[np.uint8], shape: Sequence[int]) -> NDArray[np.uint64]:
    """Return the seeds, sorted: each one's number in the upper half, and its place in the lower."""
    classes, count = _CLASS_OF[codes], max(0, len(codes) - shape[-1])
    numbers, whole = np.zeros(count, np.uint32), np.ones(count, bool)
    for offset in shape:
        numbers *= len(_CLASSES)
        numbers += classes[offset : offset + count].view(np.uint8)
        whole &= classes[offset : offset + count] >= 0
    seeds = numbers[whole].astype(np.uint64) << np.uint64(32)
    seeds |= np.flatnonzero(whole).view(np.uint64)
    seeds.sort()
    return seeds


def _matches(
    seeds: NDArray, index: NDArray, queries: Proteins
) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield the places in the queries and in the subjects at which the same seed starts."""
    starts = np.searchsorted(index, seeds & ~_PLACE)
    sizes = np.searchsorted(index, seeds | _PLACE) - starts
    counts, places = np.minimum(sizes, _MOST_MATCHES), (seeds & _PLACE).view(np.int64)
    skipped = (places - queries.starts[queries.owners(places)]) * _MOST_MATCHES
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _MATCHES_AT_ONCE)) + 1
    for some in np.split(np.arange(len(seeds)), cuts):
        n = counts[some]
        seed = np.repeat(some, n)
        steps = np.arange(n.sum()) - np.repeat(np.cumsum(n) - n, n)
        others = starts[seed] + (skipped[seed] + steps) % sizes[seed]
        yield places[seed], (index[others] & _PLACE).view(np.int64)
