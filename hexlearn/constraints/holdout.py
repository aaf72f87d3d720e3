"""Hold some edges out of training, to learn afterwards how well a model finds them."""

from dataclasses import dataclass

import numpy as np

from hexlearn.graph.edges import Edges, Pairs, pair_keys
from hexlearn.graph.hexgraph import HexGraph

# Few enough that the rest still looks like the whole graph. Declared exclusions are scarce.
IMPLICATION_SHARE, EXCLUSION_SHARE = 0.1, 0.2
_ENOUGH_HIDDEN = 1_500


@dataclass(frozen=True)
class HeldOutEdges:
    """Edges that some geometry was trained without."""

    implications: Pairs
    exclusions: Pairs

    def __len__(self) -> int:
        return len(self.implications) + len(self.exclusions)

    def remove_from(self, graph: HexGraph) -> HexGraph:
        """Return the graph without these edges."""
        return graph.with_edges(
            _without(graph.asserted_implications, self.implications),
            _without(graph.asserted_exclusions, self.exclusions),
        )


def hold_out_folds(
    pool: HexGraph, whole: HexGraph, seed: int, most_folds: int
) -> list[HeldOutEdges]:
    """Draw disjoint sets from the edges of ``pool``, each a small share of ``whole``.

    A small graph gets more folds, so that enough edges are hidden in all. Only declared exclusions
    are drawn: finding an assumed one again would prove nothing.
    """
    random = np.random.default_rng([seed, 2])
    implications = random.permutation(pool.asserted_implications.pairs)
    exclusions = random.permutation(declared_exclusions(pool).pairs)
    per_fold = round(IMPLICATION_SHARE * len(whole.minimal_implications))
    exclusions_per_fold = round(EXCLUSION_SHARE * len(declared_exclusions(whole)))
    folds = [
        HeldOutEdges(
            implications[fold * per_fold : (fold + 1) * per_fold],
            exclusions[fold * exclusions_per_fold : (fold + 1) * exclusions_per_fold],
        )
        for fold in range(min(most_folds, -(-_ENOUGH_HIDDEN // max(per_fold, 1))))
    ]
    return [hidden for hidden in folds if len(hidden)]


def declared_exclusions(graph: HexGraph) -> Edges:
    """Return the exclusions that a source states."""
    return graph.asserted_exclusions[graph.asserted_exclusions.declared()]


def _without(edges: Edges, pairs: Pairs) -> Edges:
    return edges[~np.isin(pair_keys(edges.pairs), pair_keys(pairs))]
