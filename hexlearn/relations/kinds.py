"""The two kinds of relation, and the functions that serve each."""

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.relations import candidates, exclusion_features
from hexlearn.relations.calibration import RelationKind
from hexlearn.relations.implications import IMPLICATION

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
