"""The pairs worth judging: near in the geometry, not yet entailed, and harmless on their own."""

import numpy as np

from hexlearn.graph.edges import Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.mining import mine_exclusions
from hexlearn.relations.calibration import PER_TERM
from hexlearn.relations.context import RankingContext
from hexlearn.relations.pairwise import best_partners, distinct

_SHARE_OF_NEIGHBOURS = 6
_MOST_RIVALS = 200_000


def exclusion_candidates(context: RankingContext, count: int = PER_TERM) -> Pairs:
    """Return pairs that are close enough to be confused, yet share no descendant and no row."""
    facts = context.facts
    implications = facts.minimal_implications.pairs
    siblings, _ = sibling_pairs(implications, [term.namespace for term in facts.terms])
    related = facts.ancestors + context.descendants
    lists = [
        siblings,
        best_partners(*context.nearness, related, count // _SHARE_OF_NEIGHBOURS),
    ]
    if (np.diff(context.partners.indptr).astype(np.int64) ** 2).sum() <= _MOST_RIVALS:
        lists.append(as_pairs(np.transpose((context.partners @ context.partners).nonzero())))
    if context.targets is not None:
        lists.append(mine_exclusions(context.targets))
    pairs = distinct(np.sort(np.concatenate(lists), axis=1))
    pairs = pairs[~share_descendant(pairs, implications, facts.ancestors)]
    pairs = pairs[~facts.excludes(pairs)]
    return pairs if context.targets is None else pairs[context.row_counts(pairs)[2] == 0]


__all__ = ["PER_TERM", "exclusion_candidates"]
