"""Find the existing edges that the rest of the graph, the text and the rows speak against.

``examples/benchmarks/suspects_and_exclusions.py`` fits the signs' weights on judged edges.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.curation.exclusions import exclusion_reasons
from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.perceptron import shipped
from hexlearn.curation.ranking.result import CUTOFF, Columns, Reasons, ScoredPairs
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.suspect.contrast import ContrastingWord
from hexlearn.curation.signals.suspect.definition import ContradictingDefinition
from hexlearn.curation.signals.suspect.direction import WrongDirection
from hexlearn.curation.signals.suspect.lost_word import LostWord
from hexlearn.curation.signals.suspect.misfit import Misfit
from hexlearn.curation.signals.suspect.relation import SwappedRelation
from hexlearn.graph.edges import Pairs

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext

SIGNALS: registry.Signals = (
    SwappedRelation,
    ContradictingDefinition,
    ContrastingWord,
    WrongDirection,
    LostWord,
    Misfit,
)

# Nothing has checked how often a poor fit to the model is an error, so it stays below the cutoff.
_MOST_FROM_ROWS, _MOST_FROM_BALLS = 0.15, 0.02


def score_suspects(context: "RankingContext", kinds: Sequence[str]) -> dict[str, ScoredPairs]:
    """Return the graph's own edges of each kind, each with the chance that it is wrong."""
    scored = {}
    if "implication" in kinds:
        edges = context.facts.asserted_implications
        doubts = doubt_implications(context, edges.pairs)
        if Need.ROWS in context.has:
            doubts += (1 - doubts) * _MOST_FROM_ROWS * _misfit_of_rows(context, edges.pairs)
        relations = np.array(edges.main_origins(), str)
        columns = {"replacement": SwappedRelation(context, edges.pairs).replacements()}
        scored["implication"] = ScoredPairs(edges.pairs, doubts, relations, CUTOFF, columns)
    if "exclusion" in kinds:
        pairs = context.facts.asserted_exclusions.pairs
        relations = np.full(len(pairs), "disjoint_from")
        doubts = _doubt_exclusions(context, pairs)
        scored["exclusion"] = ScoredPairs(pairs, doubts, relations, cutoff=CUTOFF)
    return scored


def doubt_implications(context: GraphContext, pairs: Pairs) -> NDArray[np.float64]:
    """Return the chance that each of some of the graph's edges is wrong. It needs no model."""
    if not len(pairs) or not (columns := signs(context, pairs)):
        return np.zeros(len(pairs))
    return special.expit(shipped("judged")["suspects"].logits(columns).astype(np.float64))


def signs(context: GraphContext, pairs: Pairs) -> Columns:
    """Return the signals' columns. Their roots are taken, since a faint sign says a good deal."""
    measured = registry.measure(context, pairs, SIGNALS)
    return {name: np.sqrt(values, dtype=np.float32) for name, values in measured.items()}


def suspect_reasons(context: GraphContext, kind: str, pairs: Pairs) -> list[Reasons]:
    """Return for existing edges why each may be wrong (supporting), and why it may not."""
    if kind == "implication":
        found, none = (
            registry.reasons(context, pairs, SIGNALS),
            ("no clear sign speaks against it",),
        )
        return [each._replace(supporting=each.supporting or none) for each in found]
    doubt = ("what is known of one of them also fits the other",)
    return [Reasons(doubt, each.supporting) for each in exclusion_reasons(context, pairs)]


def _misfit_of_rows(context: "RankingContext", pairs: Pairs) -> NDArray:
    """Return each edge's mean rank by how badly the child's rows and ball fit, from 0 to 1."""
    geometry = context.geometry
    # A row scores low for any rare label: compare it with a row that says nothing.
    lift = context.logits(pairs) + geometry.temperature * geometry.offsets.numpy()[pairs[:, 1]]
    fits = np.where(context.row_counts(pairs)[0] > 0, lift, np.inf), context.margins(pairs)[1]
    ranks = [1 + np.argsort(np.argsort(-fit, kind="stable")) for fit in fits]
    return np.asarray(np.mean(ranks, axis=0) / (len(pairs) + 1))


def _doubt_exclusions(context: "RankingContext", pairs: Pairs) -> NDArray:
    """A row with both labels refutes an exclusion. Without one, only the balls order them."""
    depths = np.maximum(context.logits(pairs), context.logits(pairs[:, ::-1]))
    doubts = _MOST_FROM_BALLS * special.expit(depths.astype(float))
    if Need.ROWS not in context.has:
        return np.asarray(doubts)
    both = context.row_counts(pairs)[2]
    return np.where(both > 0, 1 - 0.5 / (both + 1), doubts)
