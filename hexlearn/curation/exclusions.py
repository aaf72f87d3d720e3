"""Find the missing exclusions of an ontology alone.

That no term lies under both of two labels is true of almost any pair. So a pair needs a reason to
be listed, and the balls are not asked. ``ranking/row_exclusions.py`` serves a model of rows.
``examples/benchmarks/suspects_and_exclusions.py`` fits the reasons' weights on judged pairs.
"""

import numpy as np
from scipy import special

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import distinct
from hexlearn.curation.ranking.perceptron import shipped
from hexlearn.curation.ranking.result import CUTOFF, Reasons, ScoredPairs
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.exclusion.contrast import OpposedNames
from hexlearn.curation.signals.exclusion.family import Family
from hexlearn.curation.signals.exclusion.rows import RowsApart
from hexlearn.errors import Note
from hexlearn.graph.edges import Pairs
from hexlearn.graph.exclusions import share_descendant

SIGNALS: registry.Signals = (OpposedNames, Family, RowsApart)


def score_exclusions(context: GraphContext) -> ScoredPairs:
    """Return the pairs that have a reason to be disjoint, each with the chance that it is."""
    pairs = possible_exclusions(context)
    logits = shipped("judged")["exclusions"].logits(registry.measure(context, pairs, SIGNALS))
    confidences = special.expit(logits.astype(np.float64))
    return ScoredPairs(pairs, confidences, np.full(len(pairs), "disjoint_from"), cutoff=CUTOFF)


def possible_exclusions(context: GraphContext, count: int = 0) -> Pairs:
    """Return the signals' candidates that could be disjoint, and are not known to be."""
    facts, pairs = context.facts, distinct(np.sort(registry.proposed(context, count, SIGNALS)))
    if Need.ROWS not in context.has:
        facts = facts.is_a  # disjoint kinds may have a part in common
        pairs = pairs[context.term_text.has_text[pairs].all(axis=1)]
    pairs = pairs[~share_descendant(pairs, facts.minimal_implications.pairs, facts.ancestors)]
    return pairs[~facts.excludes(pairs)]


def exclusion_reasons(context: GraphContext, pairs: Pairs) -> list[Reasons]:
    """Return what speaks for and against the disjointness of any pairs, in a curator's words."""
    return registry.reasons(context, pairs, SIGNALS)


def why_none(context: GraphContext) -> Note:
    """Say why there is no candidate."""
    reason = (
        "every pair of labels meets in some row, shares a descendant or is disjoint already"
        if Need.ROWS in context.has
        else "no two terms that could be disjoint are stated to be opposites, have contrasting "
        "names, or complete a family that is declared disjoint"
    )
    return Note("no_exclusion_evidence", 0, f"No exclusion is suggested: {reason}.")
