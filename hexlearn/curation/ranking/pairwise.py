"""Arithmetic on lists of label pairs, in blocks, so that nothing is labels by labels.

Each loop writes into an array made beforehand. A small result kept between two large temporaries
stops the allocator from using their space again, which cost gigabytes on the Gene Ontology.
Torch is imported only where it is used, since listing stored scores should not wait for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.closure import blocks, ranges
from hexlearn.graph.edges import Pairs, as_pairs, lookup, pair_keys, pairs_from_keys

if TYPE_CHECKING:
    from torch import Tensor

Values = NDArray[np.floating]

_BLOCK_PAIRS = 1_024
_BLOCK_ENTRIES = 4_000_000
_GROUP = 32
_COST_OF_A_SEARCH = 8


def distinct(*lists: Pairs) -> Pairs:
    """Return the sorted union of lists of pairs."""
    keys = np.sort(pair_keys(as_pairs(np.concatenate(lists))))
    return pairs_from_keys(keys[np.diff(keys, prepend=-1) != 0])


def among(pairs: Pairs, others: Pairs) -> NDArray[np.bool_]:
    """Return which pairs are in ``others``."""
    return np.isin(pair_keys(pairs), pair_keys(others))


def find(sorted_keys: NDArray, keys: NDArray) -> NDArray[np.int64]:
    """Return the first position of each key among the sorted ones, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, -1)


def lengths(matrix: sparse.csr_array) -> Values:
    """Return the number of entries in each row."""
    return np.diff(matrix.indptr).astype(np.float32)


def dense_dots(left: Tensor, right: Tensor, pairs: Pairs) -> Values:
    """Return ``left[i] · right[j]`` for each pair."""
    import torch

    dots = left.new_empty(len(pairs))
    first, second = left.new_empty(2, min(len(pairs), _BLOCK_PAIRS), left.shape[1])
    blocks = torch.from_numpy(pairs.astype(np.int64)).split(_BLOCK_PAIRS)
    for block, result in zip(blocks, dots.split(_BLOCK_PAIRS), strict=True):
        products = torch.index_select(left, 0, block[:, 0], out=first[: len(block)])
        products *= torch.index_select(right, 0, block[:, 1], out=second[: len(block)])
        torch.sum(products, 1, out=result)
    return dots.numpy()


def sparse_dots(left: sparse.csr_array, right: sparse.csr_array, pairs: Pairs) -> Values:
    """Return ``left[i] · right[j]`` for each pair. The cost follows the rows of ``left``."""
    result = np.zeros(len(pairs), np.float32)
    counts = np.diff(left.indptr)[pairs[:, 0]], np.diff(right.indptr)[pairs[:, 1]]
    used = np.flatnonzero((counts[0] > 0) & (counts[1] > 0))
    pairs, own, other = pairs[used], counts[0][used], counts[1][used]
    if other.sum() < _COST_OF_A_SEARCH * own.sum():
        # Walking along two sorted rows is faster than seeking one's entries in the other.
        left.sum_duplicates()
        right.sum_duplicates()
        for part in blocks(own + other):
            products = left[pairs[part, 0]].multiply(right[pairs[part, 1]])
            result[used[part]] = products @ np.ones(left.shape[1], np.float32)
        return result
    for block, owners, entries in expand(left, pairs[:, 0]):
        products = (
            lookup(right, pairs[block, 1][owners], left.indices[entries]) * left.data[entries]
        )
        result[used[block]] = np.bincount(owners, products, minlength=len(block))
    return result


def best_of(
    matrix: sparse.csr_array, rows: NDArray, value: Callable[[NDArray, NDArray], NDArray]
) -> Values:
    """Return for each of ``rows`` the largest ``value(places in rows, columns)`` of its entries.

    It is at least 0.
    """
    best = np.zeros(len(rows), np.float32)
    for block, owners, entries in expand(matrix, rows):
        values = value(block[owners], matrix.indices[entries])
        best[block] = group_maxima(owners, values, len(block), 0)
    return best


def expand(matrix: sparse.csr_array, rows: NDArray) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """Yield places in ``rows``, and for each entry of those rows its owner and its position."""
    counts = np.diff(matrix.indptr)[rows]
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _BLOCK_ENTRIES)) + 1
    for block in np.split(np.arange(len(rows)), cuts):
        owners = np.repeat(np.arange(len(block)), counts[block])
        yield block, owners, ranges(matrix.indptr[rows[block]], counts[block])


def best_partners(left: Tensor, right: Tensor, barred: sparse.csr_array, count: int) -> Pairs:
    """Return for each ``i`` the ``count`` labels ``j`` with the largest ``left[i] · right[j]``.

    Pairs in ``barred`` are passed over.
    """
    import torch

    size = len(right)
    padded = torch.cat([right, right.new_zeros(-size % _GROUP, right.shape[1])]).T.contiguous()
    step = max(1, _BLOCK_ENTRIES // size)
    table = left.new_empty(min(step, len(left)), padded.shape[1])
    found, filled = np.empty((len(left) * min(count, size), 2), np.int32), 0
    for start in range(0, len(left), step):
        block = left[start : start + step]
        scores = torch.mm(block, padded, out=table[: len(block)])
        scores[:, size:] = -torch.inf
        scores.numpy()[barred[start : start + step].nonzero()] = -np.inf
        # The best scores lie in the groups with the best maxima, and a maximum is cheap.
        groups = scores.view(len(scores), _GROUP, -1)
        width = groups.shape[2]
        chosen = groups.amax(1).topk(min(count, width), sorted=False).indices
        columns = (chosen.unsqueeze(1) + width * torch.arange(_GROUP).unsqueeze(1)).flatten(1)
        values, places = scores.gather(1, columns).topk(min(count, columns.shape[1]), sorted=False)
        rows, slots = values.isfinite().nonzero().T
        best = torch.stack([rows + start, columns[rows, places[rows, slots]]], 1)
        found[filled : filled + len(best)] = best.numpy()
        filled += len(best)
    return found[:filled]


def ranks_within(groups: NDArray, scores: NDArray) -> NDArray[np.int64]:
    """Return each score's place in its group, from 0 for the highest."""
    order = np.lexsort((-scores, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def group_maxima(groups: NDArray, values: NDArray, size: int, floor: float) -> Values:
    """Return the largest value in each of ``size`` groups, and at least ``floor``."""
    maxima = np.full(size, floor, np.float32)
    np.maximum.at(maxima, groups, values.astype(np.float32))
    return maxima


def row_means(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to sum to 1, so that a product with it is a mean."""
    counts = np.diff(matrix.indptr)
    data = (1 / np.repeat(counts, counts)).astype(np.float32)
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def lowest_share(hits: NDArray, trials: NDArray) -> Values:
    """Return the lower end of Wilson's 95% interval."""
    spread = 1.96 * np.sqrt(hits * (trials - hits) / np.maximum(trials, 1) + 0.9604)
    return np.maximum((hits + 1.9208 - spread) / (trials + 3.8416), 0)
