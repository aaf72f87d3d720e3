"""Find the existing edges that the rest of the graph, the text and the rows speak against."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.curation.exclusions import exclusion_reasons
from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.result import Reasons, ScoredPairs
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.suspect.contrast import ContrastingWord
from hexlearn.curation.signals.suspect.direction import WrongDirection
from hexlearn.curation.signals.suspect.misfit import Misfit
from hexlearn.graph.edges import Pairs

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext

SIGNALS: registry.Signals = (ContrastingWord, WrongDirection, Misfit)
CUTOFF = 0.2

# Nothing has checked how often a poor fit to the model is an error, so it stays below the cutoff.
_MOST_FROM_BALLS = 0.15


def score_suspects(context: "RankingContext", kinds: Sequence[str]) -> dict[str, ScoredPairs]:
    """Return the graph's own edges of each kind, each with the chance that it is wrong."""
    scored = {}
    if "implication" in kinds:
        edges = context.facts.asserted_implications
        doubts = doubt_implications(context, edges.pairs)
        if Need.ROWS in context.has:
            doubts += (1 - doubts) * _MOST_FROM_BALLS * _misfit_of_rows(context, edges.pairs)
        relations = np.array(edges.main_origins(), str)
        scored["implication"] = ScoredPairs(edges.pairs, doubts, relations, cutoff=CUTOFF)
    if "exclusion" in kinds:
        pairs = context.facts.asserted_exclusions.pairs
        relations = np.full(len(pairs), "disjoint_from")
        doubts = _doubt_exclusions(context, pairs)
        scored["exclusion"] = ScoredPairs(pairs, doubts, relations, cutoff=CUTOFF)
    return scored


def doubt_implications(context: GraphContext, pairs: Pairs) -> NDArray[np.float64]:
    """Return a doubt for some of the graph's edges. It needs no model."""
    if not len(pairs) or not (columns := registry.measure(context, pairs, SIGNALS)):
        return np.zeros(len(pairs))
    contrast = np.maximum(
        columns["contrast keeps terms apart"], 0.5 * columns["contrast of opposites"]
    )
    contrast *= (1 - columns["contrast is usual"]) ** 2 * 0.4 ** columns["contrast is explained"]
    signs = (
        contrast * 0.5 ** ~columns["contrast in the same place"],
        0.95 * columns["under an opposite"],
        columns["names run the other way"],
        columns["words run the other way"],
        0.15 * columns["unlike its family"],
    )
    return np.asarray(1 - np.prod([1 - sign for sign in signs], axis=0))


def suspect_reasons(context: GraphContext, kind: str, pairs: Pairs) -> list[Reasons]:
    """Return for existing edges why each may be wrong (supporting), and why it may not."""
    if kind == "implication":
        return registry.reasons(context, pairs, SIGNALS)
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
