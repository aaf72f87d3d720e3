"""What a ranker of missing parents is fitted on, for a model of rows."""

import numpy as np
from scipy import special

from hexlearn.curation.ranking.candidates import possible_parents
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.hidden_edges import RelationKind
from hexlearn.curation.ranking.pairwise import Values, lowest_share
from hexlearn.curation.signals import registry
from hexlearn.graph.edges import Pairs
from hexlearn.graph.hexgraph import HexGraph


def plain_score(context: RankingContext, pairs: Pairs) -> Values:
    """Return a score from 0 to 1 that needs no calibration: the geometry's, with the rows'."""
    inside = special.expit(context.logits(pairs).astype(np.float64))
    children, _, both = context.row_counts(pairs)
    # A rare parent scores low at any point, so the geometry has the smaller say.
    return lowest_share(both, children) * inside**0.05


def baseline(context: RankingContext, pairs: Pairs) -> tuple[str, Values]:
    """Return the name and the scores of the simple method to beat."""
    children, _, both = context.row_counts(pairs)
    return "P(parent | child)", both / np.maximum(children, 1)


IMPLICATION = RelationKind(
    "implication",
    possible_parents,
    registry.measure,
    plain_score,
    baseline,
    HexGraph.implies,
    lambda hidden: hidden.implications,
)
