"""What the page needs to draw any label among its parents, children and exclusions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.edges import Pairs, pair_keys, pairs_from_keys
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn.model.terms import TermModel
from hexlearn.model.trained import Model
from hexlearn.report.picture import arcs_of


def neighbourhood_data(model: Model, graph: HexGraph, start: int | None) -> dict[str, Any]:
    """Return the labels and the edges as plain data, for ``neighbourhood.js``.

    An edge is its two labels and whether the model bears it out, or None if it has no balls to
    ask. An exclusion adds whether it is enforced. Assumed ones that bind nothing are left out.

    Args:
        start: The label to show first. By default it is one with much around it.
    """
    geometry, implications = model.network.geometry, graph.minimal_implications.pairs
    enforced = pair_keys(np.sort(model.constraints.enforced, axis=1))
    keys = np.union1d(enforced, pair_keys(graph.facts.asserted_exclusions.pairs))
    exclusions = pairs_from_keys(keys)
    inside = apart = None
    if geometry.has_balls:
        apart = geometry.margins(exclusions)[1] >= 0
        if isinstance(model, TermModel):
            inside = geometry.depths(model.points, implications) >= 0
        else:
            inside = geometry.margins(implications)[0] >= 0
    exact = geometry.has_balls and geometry.directions.shape[1] == 2
    return {
        "ids": graph.labels,
        "names": [display_name(term) for term in graph.terms],
        "implications": _edges(implications, inside),
        "exclusions": _edges(exclusions, apart, np.isin(keys, enforced)),
        "arcs": np.column_stack(arcs_of(geometry)).round(9).tolist() if exact else None,
        "start": _busiest(len(graph.labels), implications, exclusions) if start is None else start,
    }


def _edges(pairs: Pairs, *flags: NDArray[np.bool_] | None) -> list[list[int | None]]:
    columns = [[None] * len(pairs) if each is None else each.astype(int).tolist() for each in flags]
    return [[*pair, *rest] for pair, *rest in zip(pairs.tolist(), *columns, strict=True)]


def _busiest(size: int, implications: Pairs, exclusions: Pairs) -> int:
    """Return a label with neighbours of as many kinds as any has, and a few of each."""
    ends = (implications[:, 0], implications[:, 1], exclusions.ravel())
    counts = np.array([np.bincount(each, minlength=size) for each in ends])
    return int(np.lexsort((-np.minimum(counts, 4).sum(axis=0), -(counts > 0).sum(axis=0)))[0])
