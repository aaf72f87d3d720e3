"""Lower the rows that repeat a rejected one, a level up or down."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.result import ScoredPairs
from hexlearn.curation.suggestions import Suggestion
from hexlearn.graph.edges import Pairs, adjacency, as_pairs
from hexlearn.graph.hexgraph import HexGraph

LOWERED_BY = 0.5
"""A kindred row keeps this share of its confidence. It is a convention, not a measurement."""


def lower_kindred(
    facts: HexGraph, kind: str, scored: ScoredPairs, rejected: Sequence[Suggestion]
) -> ScoredPairs:
    """Lower each kindred pair once, however many rejections it is akin to.

    The column ``kindred`` gives the place in ``rejected`` of one of them, or -1, and ``unlowered``
    the earlier confidence of a lowered pair, or 0.
    """
    pairs, places = pairs_of(facts, kind, rejected)
    if not len(pairs):
        return scored
    kin = kindred_rejections(facts, kind, scored.pairs, pairs)
    share = np.where(kin < 0, 1, LOWERED_BY)
    columns = {
        "kindred": np.where(kin < 0, -1, places[kin]),
        "unlowered": np.where(kin < 0, 0, scored.confidences),
    }
    return replace(
        scored,
        confidences=scored.confidences * share,
        columns={**scored.columns, **columns},
    )


def pairs_of(facts: HexGraph, kind: str, rows: Sequence[Suggestion]) -> tuple[Pairs, NDArray]:
    """Return the label positions of this kind's rows, and their places among the ``rows``."""
    index = facts.index
    places = [
        place
        for place, row in enumerate(rows)
        if row.kind == kind and row.source in index and row.target in index
    ]
    pairs = as_pairs([(index[rows[at].source], index[rows[at].target]) for at in places])
    return np.sort(pairs, axis=1) if kind == "exclusion" else pairs, np.array(places, int)


def kindred_rejections(facts: HexGraph, kind: str, pairs: Pairs, rejected: Pairs) -> NDArray:
    """Return for each pair the place in ``rejected`` of a row that it is akin to, or -1.

    A pair is akin to a rejected one if each end is that row's own, or its direct parent or child;
    or if accepting the pair would make the rejected row true after all.
    """
    found = np.full(len(pairs), -1)
    if not len(pairs) or not len(rejected):
        return found
    size, above = len(facts.labels), facts.ancestors
    parents = adjacency(facts.minimal_implications.pairs, size)
    near = sparse.csr_array(parents + parents.T + sparse.eye_array(size, dtype=bool))
    beyond = above if kind == "exclusion" else sparse.csr_array(above.T)
    ways = [rejected, rejected[:, ::-1]] if kind == "exclusion" else [rejected]
    for sources, targets in ((above, beyond), (near, near)):
        for way in ways:
            # Row i of these holds the rejections that label i could stand in, at that end.
            first = sparse.csr_array(sources[way[:, 0]].T)
            second = sparse.csr_array(targets[way[:, 1]].T)
            rows = np.flatnonzero(
                (np.diff(first.indptr)[pairs[:, 0]] > 0) & (np.diff(second.indptr)[pairs[:, 1]] > 0)
            )
            hits, places = first[pairs[rows, 0]].multiply(second[pairs[rows, 1]]).nonzero()
            found[rows[hits]] = places
    return found
