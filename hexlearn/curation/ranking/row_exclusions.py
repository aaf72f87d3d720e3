"""Missing exclusions of a model of rows, by a ranker that is fitted on hidden exclusions."""

from functools import partial

import numpy as np

from hexlearn.curation.exclusions import SIGNALS, possible_exclusions
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.hidden_edges import RelationKind
from hexlearn.curation.ranking.pairwise import Values
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.exclusion.family import Family
from hexlearn.curation.signals.exclusion.rows import RowsApart
from hexlearn.graph.edges import Pairs
from hexlearn.graph.hexgraph import HexGraph


def _candidates(context: RankingContext, count: int) -> Pairs:
    pairs = possible_exclusions(context, count)
    return pairs[context.row_counts(pairs)[2] == 0]


def _baseline(context: RankingContext, pairs: Pairs) -> tuple[str, Values]:
    return "sibling rule", Family(context, pairs).columns()["siblings"].astype(np.float32)


EXCLUSION = RelationKind(
    "exclusion",
    _candidates,
    partial(registry.measure, signals=SIGNALS),
    lambda context, pairs: RowsApart(context, pairs).score(),
    _baseline,
    HexGraph.excludes,
    lambda hidden: hidden.exclusions,
)
