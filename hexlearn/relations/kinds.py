"""The two kinds of relation, and the functions that serve each."""

from collections.abc import Callable
from dataclasses import dataclass

from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.graph.edges import Mask, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.relations import candidates, exclusion_features, implication_features
from hexlearn.relations.context import RankingContext
from hexlearn.relations.implication_features import Columns
from hexlearn.relations.pairwise import Values


@dataclass(frozen=True)
class RelationKind:
    """Implications or exclusions. An exclusion's pair has its lower position first."""

    name: str
    candidates: Callable[[RankingContext, int], Pairs]
    features: Callable[[RankingContext, Pairs], Columns]
    plain_score: Callable[[RankingContext, Pairs], Values]
    baseline: Callable[[RankingContext, Pairs], tuple[str, Values]]
    entailed: Callable[[HexGraph, Pairs], Mask]
    hidden: Callable[[HeldOutEdges], Pairs]


IMPLICATION = RelationKind(
    "implication",
    candidates.implication_candidates,
    implication_features.features,
    implication_features.plain_score,
    implication_features.baseline,
    HexGraph.implies,
    lambda hidden: hidden.implications,
)
EXCLUSION = RelationKind(
    "exclusion",
    candidates.exclusion_candidates,
    exclusion_features.features,
    exclusion_features.plain_score,
    exclusion_features.baseline,
    HexGraph.excludes,
    lambda hidden: hidden.exclusions,
)
KINDS = {kind.name: kind for kind in (IMPLICATION, EXCLUSION)}
