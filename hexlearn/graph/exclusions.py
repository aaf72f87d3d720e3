"""The logic of exclusions: which are impossible, which follow from others, which are assumed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.closure import blocks, ranges
from hexlearn.graph.edges import Mask, Pairs, adjacency, as_pairs, lookup

MAX_FAMILY = 3_000
MAX_SIBLING_PAIRS = 10_000_000


def share_descendant(pairs: Pairs, implications: Pairs, closure: sparse.csr_array) -> Mask:
    """Return which pairs have a common descendant, each label counting as its own."""
    shared = lookup(closure, pairs[:, 0], pairs[:, 1]) | lookup(closure, pairs[:, 1], pairs[:, 0])
    if shared.all():
        return shared
    below = _joins_below(implications, closure)
    counts = np.diff(below.indptr)
    swap = counts[pairs[:, 0]] > counts[pairs[:, 1]]
    fewer, more = np.where(swap, pairs.T[::-1], pairs.T)
    for block in blocks(counts[fewer]):
        lengths = counts[fewer[block]]
        owners = np.repeat(np.arange(block.start, block.stop), lengths)
        joins = below.indices[ranges(below.indptr[fewer[block]], lengths)]
        shared[owners[lookup(below, more[owners], joins)]] = True
    return shared


def _joins_below(implications: Pairs, closure: sparse.csr_array) -> sparse.csr_array:
    """Return, for each label, the descendants at which it could first meet an unrelated label.

    Such a descendant has several parents, and only some of them lie at or below the label.
    """
    size = closure.shape[0]
    parents = adjacency(implications, size)
    counts = np.diff(parents.indptr)
    joins = np.flatnonzero(counts > 1)
    routes = parents[joins].astype(np.int32) @ closure
    routes.data = routes.data < np.repeat(counts[joins], np.diff(routes.indptr))
    routes.eliminate_zeros()
    return routes.T.tocsr()


def common_descendant(pair: Sequence[int], closure: sparse.csr_array) -> int:
    """Return the most general label that implies both labels of ``pair``."""
    below = np.flatnonzero(closure[:, list(pair)].sum(axis=1) == 2)
    return int(below[np.argmin(np.diff(closure.indptr)[below])])


def count_covering(pairs: Pairs, exclusions: Pairs, closure: sparse.csr_array) -> NDArray[np.int64]:
    """Count, for each pair, the exclusions that join an ancestor of each of its labels.

    A pair is entailed if the count is positive. An exclusion is redundant if it is above 1.
    """
    size = closure.shape[0]
    counts = np.zeros(len(pairs), np.int64)
    if not len(pairs) or not len(exclusions):
        return counts
    partners = adjacency(np.concatenate([exclusions, exclusions[:, ::-1]]), size).astype(np.int32)
    degrees = np.diff(partners.indptr).astype(np.int64)
    above = closure.astype(np.int32)
    above.data *= degrees[above.indices] > 0
    above.eliminate_zeros()
    depths = np.diff(above.indptr)

    order = np.argsort(pairs[:, 0], kind="stable")
    first, second = pairs[order].T
    cost = depths[second] + (above @ degrees)[first] * (np.diff(first, prepend=-1) != 0)
    for block in blocks(cost):
        labels, rows = np.unique(first[block], return_inverse=True)
        lengths = depths[second[block]]
        owners = np.repeat(np.arange(len(lengths)), lengths)
        columns = above.indices[ranges(above.indptr[second[block]], lengths)]
        hits = lookup(above[labels] @ partners, rows[owners], columns)
        counts[order[block]] = np.bincount(owners, hits, minlength=len(lengths))
    return counts


def sibling_pairs(
    implications: Pairs, namespaces: Sequence[str]
) -> tuple[Pairs, list[tuple[int, int]]]:
    """Pair the labels that share a parent, or are top-level labels of one namespace.

    Pairs grow with the square of a family, so the largest families are left out where they pass
    ``MAX_FAMILY`` members or bring the total past ``MAX_SIBLING_PAIRS``.

    Returns:
        The pairs, with repeats, and ``(parent, members)`` for each family left out. The parent
        of top-level labels is -1.
    """
    size = len(namespaces)
    tops = np.flatnonzero(np.bincount(implications[:, 0], minlength=size) == 0)
    _, spaces = np.unique([namespaces[label] for label in tops.tolist()], return_inverse=True)
    members = np.concatenate([implications[:, 0], tops])
    families = np.concatenate([implications[:, 1], size + spaces])
    order = np.lexsort((members, families))
    members, families = members[order], families[order]

    sizes = np.bincount(families)
    by_size = np.argsort(sizes, kind="stable")
    too_large = sizes > MAX_FAMILY
    too_large[by_size] |= np.cumsum((sizes * (sizes - 1) // 2)[by_size]) > MAX_SIBLING_PAIRS
    later = np.cumsum(sizes)[families] - np.arange(len(members)) - 1
    later[too_large[families]] = 0
    pairs = np.stack(
        [np.repeat(members, later), members[ranges(np.arange(len(members)) + 1, later)]], axis=1
    )
    left_out = [
        (family if family < size else -1, int(sizes[family]))
        for family in np.flatnonzero(too_large).tolist()
    ]
    return as_pairs(pairs), left_out
