"""The built-in search for homologs, in NumPy: spaced seeds, an ungapped filter, then alignment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.features.homology import alignment
from hexlearn.features.homology.alignment import BAND, LETTERS, SUBSTITUTIONS, UNKNOWN, Proteins
from hexlearn.features.homology.hits import HIT, LARGEST_EVALUE, MOST_HITS
from hexlearn.progress import Advance

# Residues that often replace each other are one letter in a seed.
_CLASSES = ("ILVM", "KREQ", "DN", "ST", "A", "G", "FY", "P", "H", "C", "W")
_CLASS_OF = np.full(32, -1, np.int8)
_CLASS_OF[:UNKNOWN] = [next(n for n, c in enumerate(_CLASSES) if each in c) for each in LETTERS]
# The offsets that a seed reads. A small database takes the first few of each.
_SHAPES = (
    (0, 1, 3, 4, 7, 8, 10, 11, 13, 14),
    (0, 1, 2, 5, 7, 9, 10, 12, 15, 16),
    (0, 2, 3, 4, 9, 12, 13, 15, 17, 18),
    (0, 1, 4, 6, 11, 12, 14, 16, 17, 20),
)
_CHANCE_OF_A_CLASS = 0.15
_CHANCE_MATCHES = 8.0
"""Seeds are the shortest of which a query position meets fewer than this by chance, for a shape."""
_MOST_MATCHES = 400
_WINDOW, _LEAST_WINDOW_SCORE = 32, 25
_CANDIDATES = MOST_HITS + 10
_ENTROPY_WINDOW, _LEAST_BITS = 12, 1.9
_QUERY_RESIDUES, _MATCHES_AT_ONCE = 2_000_000, 200_000


def search(queries: Sequence[str], subjects: Sequence[str], advance: Advance) -> NDArray:
    """Return records of ``HIT``. A query's hits do not depend on the other queries."""
    database, found = Proteins.of(subjects), [np.empty(0, HIT)]
    masked = _masked(database)
    ends = np.cumsum([len(each) + BAND for each in queries]) // _QUERY_RESIDUES
    for block in np.split(np.arange(len(queries)), np.flatnonzero(np.diff(ends)) + 1):
        asked = Proteins.of([queries[row] for row in block])
        hits = _aligned(asked, database, masked)
        hits["query"] = block[hits["query"]]
        found.append(hits)
        advance(len(block), "")
    return np.concatenate(found)


def _aligned(queries: Proteins, subjects: Proteins, masked_subjects: Proteins) -> NDArray:
    masked, bias = _masked(queries), queries.bias()
    pairs = _candidates(masked, masked_subjects, bias)
    scores = alignment.align(masked, masked_subjects, pairs, bias)
    bits = (alignment.LAMBDA * scores - np.log(alignment.KAPPA)) / np.log(2)
    evalues = queries.lengths[pairs[:, 0]] * float(subjects.lengths.sum()) * np.exp2(-bits)
    kept = evalues <= LARGEST_EVALUE
    _, same, columns = alignment.align(queries, subjects, pairs[kept], bias, count=True)
    hits = np.empty(len(same), HIT)
    hits["query"], hits["subject"] = pairs[kept, :2].T
    hits["identity"], hits["evalue"], hits["bits"] = (
        same / np.maximum(columns, 1),
        evalues[kept],
        bits[kept],
    )
    return hits


def _masked(proteins: Proteins) -> Proteins:
    """Make stretches of low complexity unknown: runs of Q or S would join unrelated proteins."""
    codes, width = proteins.codes, _ENTROPY_WINDOW
    terms = (special.entr(np.arange(width + 1) / width) / np.log(2)).astype(np.float32)
    entropy = sum(terms[alignment.window_sums(codes == n, width)] for n in range(UNKNOWN))
    plain = (entropy < _LEAST_BITS) & (alignment.window_sums(codes < UNKNOWN, width) == width)
    covered = (alignment.window_sums(plain, width - 1) > 0) & (codes < UNKNOWN)
    return replace(proteins, codes=np.where(covered, np.uint8(UNKNOWN), codes))


def _candidates(queries: Proteins, subjects: Proteins, bias: NDArray) -> NDArray[np.int64]:
    """Return each query's most promising subjects, with the diagonal of the best seed."""
    windows = [_windows(each) for each in (queries.codes, subjects.codes)]
    offsets, less = windows[0], _windows(bias).sum(axis=1, dtype=np.int16)
    table = SUBSTITUTIONS.clip(-4).ravel()
    found = [np.empty((3, 0), np.int64)]
    for here, there in _seed_matches(queries, subjects):
        codes = offsets[here].astype(np.uint16) * len(SUBSTITUTIONS) + windows[1][there]
        scores = table.take(codes).sum(axis=1, dtype=np.int16) - less[here]
        found.append(np.stack([here, there, scores])[:, scores >= _LEAST_WINDOW_SCORE])
    here, there, scores = np.concatenate(found, axis=1)
    query, subject = queries.owners(here), subjects.owners(there)
    diagonal = (there - subjects.starts[subject]) - (here - queries.starts[query])
    order = np.lexsort((diagonal, subject, -scores, query))
    best = np.unique((query << 32 | subject)[order], return_index=True)[1]
    pairs = np.stack([query, subject, diagonal], axis=1)[order[np.sort(best)]]
    return pairs[np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < _CANDIDATES]


def _windows(values: NDArray) -> NDArray:
    """Return, for each place, the values around a seed that starts there."""
    before = _WINDOW // 2 - 5
    padded = np.pad(values, (before, _WINDOW - before - 1), "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)


def _seed_matches(queries: Proteins, subjects: Proteins) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield places in the queries and in the subjects at which the same seed starts."""
    size = max(float(subjects.lengths.sum()), 1.0)
    weight = max(4, int(np.ceil(np.log(_CHANCE_MATCHES / size) / np.log(_CHANCE_OF_A_CLASS))))
    for shape in _SHAPES:
        (asked, here), (held, there) = (
            _seeds(each, shape[:weight]) for each in (queries, subjects)
        )
        starts = np.searchsorted(held, asked)
        counts = np.minimum(np.searchsorted(held, asked, "right") - starts, _MOST_MATCHES)
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _MATCHES_AT_ONCE)) + 1
        for places, firsts, n in zip(
            *(np.split(a, cuts) for a in (here, starts, counts)), strict=True
        ):
            others = np.arange(n.sum()) + np.repeat(firsts - (np.cumsum(n) - n), n)
            yield np.repeat(places, n), there[others]


def _seeds(proteins: Proteins, shape: Sequence[int]) -> tuple[NDArray, NDArray]:
    """Return the seeds as sorted numbers, and where each starts."""
    classes = _CLASS_OF[proteins.codes]
    count = len(classes) - shape[-1]
    numbers, whole = np.zeros(count, np.int64), np.ones(count, bool)
    for offset in shape:
        numbers = numbers * len(_CLASSES) + classes[offset : offset + count]
        whole &= classes[offset : offset + count] >= 0
    places = np.flatnonzero(whole)
    order = np.argsort(numbers[places], kind="stable")
    return numbers[places[order]], places[order]
