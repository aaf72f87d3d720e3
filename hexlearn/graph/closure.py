"""Order, close and reduce implications, in time that follows the size of the closure."""

from itertools import pairwise, starmap

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from hexlearn.errors import HexlearnError
from hexlearn.graph.edges import Mask, Pairs, adjacency, lookup

MAX_CLOSURE = 200_000_000
_BLOCK_ENTRIES = 1_000_000


def ranges(starts: NDArray, lengths: NDArray) -> NDArray[np.int64]:
    """Return ``arange(start, start + length)`` for each start, joined."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.repeat(starts - (ends - lengths), lengths) + np.arange(ends[-1] if len(ends) else 0)


def blocks(costs: NDArray) -> list[slice]:
    """Cut a run of items into slices that each need a bounded number of array entries."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // _BLOCK_ENTRIES)) + 1
    return list(starmap(slice, pairwise([0, *cuts.tolist(), len(costs)])))


def find_cycle(pairs: Pairs, size: int) -> list[int]:
    """Return the labels along one shortest cycle through some label, or nothing if acyclic."""
    loops = pairs[pairs[:, 0] == pairs[:, 1]]
    if len(loops):
        return [int(loops[0, 0])]
    graph = adjacency(pairs, size)
    count, component = csgraph.connected_components(graph, connection="strong")
    if count == size:
        return []
    source, target = pairs[component[pairs[:, 0]] == component[pairs[:, 1]]][0].tolist()
    _, previous = csgraph.breadth_first_order(graph, target)
    back = [source]
    while back[-1] != target:
        back.append(int(previous[back[-1]]))
    return [source, *back[:0:-1]]


def levels(pairs: Pairs, size: int) -> list[NDArray[np.int64]]:
    """Group the labels of an acyclic graph so that every parent lies in an earlier group."""
    children = adjacency(pairs[:, ::-1], size)
    counts = np.diff(children.indptr)
    waiting = np.bincount(children.indices, minlength=size)
    groups = []
    level = np.flatnonzero(waiting == 0)
    while len(level):
        groups.append(level)
        reached = children.indices[ranges(children.indptr[level], counts[level])]
        reached, times = np.unique(reached, return_counts=True)
        waiting[reached] -= times
        level = reached[waiting[reached] == 0].astype(np.int64)
    return groups


def fewest_ancestors(groups: list[NDArray[np.int64]]) -> int:
    """Return a floor on the size of the closure: a label has an ancestor on each level above."""
    return sum(depth * len(level) for depth, level in enumerate(groups, 1))


def ancestors(pairs: Pairs, size: int) -> sparse.csr_array:
    """Return the boolean matrix whose row ``i`` holds label ``i`` and all that it implies."""
    parents = adjacency(pairs, size)
    counts = np.diff(parents.indptr)
    store = np.empty(4 * size, np.int32)
    starts, lengths, used = np.zeros(size, np.int64), np.zeros(size, np.int64), 0
    groups = levels(pairs, size)
    _check_closure(fewest_ancestors(groups))
    for level in groups:
        above = parents.indices[ranges(parents.indptr[level], counts[level])]
        costs = np.bincount(
            np.repeat(np.arange(len(level)), counts[level]), lengths[above], len(level)
        )
        for block in (level[part] for part in blocks(costs)):
            above = parents.indices[ranges(parents.indptr[block], counts[block])]
            owners = np.repeat(np.repeat(block * size, counts[block]), lengths[above])
            inherited = owners + store[ranges(starts[above], lengths[above])]
            keys = np.sort(np.concatenate([inherited, block * size + block]))
            keys = keys[np.diff(keys, prepend=-1) != 0]
            _check_closure(used + len(keys))
            if used + len(keys) > len(store):
                store, filled = np.empty(2 * (used + len(keys)), np.int32), store[:used]
                store[:used] = filled
            store[used : used + len(keys)] = keys % size
            first = np.searchsorted(keys, block * size)
            starts[block], lengths[block] = used + first, np.diff(first, append=len(keys))
            used += len(keys)
    pointers = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = np.empty(used, np.int32)
    for part in blocks(lengths):
        span = slice(pointers[part.start], pointers[part.stop])
        columns[span] = store[ranges(starts[part], lengths[part])]
    return sparse.csr_array((np.ones(used, bool), columns, pointers), shape=(size, size))


def _check_closure(entries: int) -> None:
    if entries > MAX_CLOSURE:
        raise HexlearnError(
            f"The hierarchy is too deep: its labels have more ancestors in all than the limit of "
            f"{MAX_CLOSURE:,}. Cut out a branch with --root or --namespace."
        )


def essential_implications(pairs: Pairs, closure: sparse.csr_array) -> Mask:
    """Return which implications no other path repeats. ``closure`` is from :func:`ancestors`."""
    size = closure.shape[0]
    shared = np.bincount(pairs[:, 0], minlength=size)[pairs[:, 0]] > 1
    rivals = pairs[shared]
    # How many of a label's parents lie at or below the target: only the target itself may.
    routes = adjacency(rivals, size).astype(np.int32) @ closure
    essential = np.ones(len(pairs), bool)
    essential[shared] = lookup(routes, rivals[:, 0], rivals[:, 1]) == 1
    return essential
