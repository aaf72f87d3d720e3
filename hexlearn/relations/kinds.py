"""The two kinds of relation, and the functions that serve each."""

from collections.abc import Callable
from dataclasses import dataclass

from hexlearn.constraints.hiding import Hidden
from hexlearn.graph.edges import Mask, Pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.relations import candidates, exclusion_features, implication_features
from hexlearn.relations.implication_features import Columns
from hexlearn.relations.pairwise import Values
from hexlearn.relations.view import View


@dataclass(frozen=True)
class Kind:
    """Implications or exclusions. An exclusion's pair has its lower position first."""

    name: str
    candidates: Callable[[View, int], Pairs]
    features: Callable[[View, Pairs], Columns]
    plain_score: Callable[[View, Pairs], Values]
    baseline: Callable[[View, Pairs], tuple[str, Values]]
    entailed: Callable[[HexGraph, Pairs], Mask]
    hidden: Callable[[Hidden], Pairs]


IMPLICATION = Kind(
    "implication",
    candidates.implication_candidates,
    implication_features.features,
    implication_features.plain_score,
    implication_features.baseline,
    HexGraph.implies,
    lambda hidden: hidden.implications,
)
EXCLUSION = Kind(
    "exclusion",
    candidates.exclusion_candidates,
    exclusion_features.features,
    exclusion_features.plain_score,
    exclusion_features.baseline,
    HexGraph.excludes,
    lambda hidden: hidden.exclusions,
)
KINDS = {kind.name: kind for kind in (IMPLICATION, EXCLUSION)}
