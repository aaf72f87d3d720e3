"""The pairs worth judging: near in the geometry, not yet entailed, and harmless on their own."""

import numpy as np
from scipy import sparse

from hexlearn.graph.cooccurrence import confident_pairs
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.mining import mine_exclusions
from hexlearn.relations.context import RankingContext
from hexlearn.relations.pairwise import best_partners, distinct, ranks_within, sparse_dots

PER_TERM = 30
_SHARE_OF_NEIGHBOURS = 6
_MIN_SHARE_OF_ROWS = 0.5
_MOST_RIVALS = 200_000


def implication_candidates(context: RankingContext, count: int = PER_TERM) -> Pairs:
    """Return about ``count`` possible parents for each label."""
    related = context.facts.ancestors + context.descendants
    lists = (
        [best_partners(context.points, context.planes, related, count)]
        if context.geometry.has_balls
        else []
    )
    if context.targets is not None:
        # Instances lie deepest in the commonest labels. A rare parent shows in its direction.
        lists.append(best_partners(*context.nearness, related, count // 2 if lists else count))
        together = confident_pairs(context.targets, 1, _MIN_SHARE_OF_ROWS)
        together = together[~context.facts.implies(together)]
        _, parents, both = context.row_counts(together)
        lists.append(together[ranks_within(together[:, 0], both + 1 / (1 + parents)) < count])
    pairs = distinct(*lists)
    pairs = pairs[~context.facts.implies(pairs[:, ::-1]) & ~_breaks_exclusion(context, pairs)]
    known = context.namespaces[context.facts.asserted_implications.pairs]
    if len(known) and (known[:, 0] == known[:, 1]).all():
        pairs = pairs[np.equal(*context.namespaces[pairs.T])]
    return pairs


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


def _breaks_exclusion(context: RankingContext, pairs: Pairs) -> Mask:
    """Return where a new parent would put some descendant under two disjoint labels."""
    ends = np.flatnonzero(np.diff(context.partners.indptr))
    above = sparse.csr_array(context.facts.ancestors[:, ends])
    forbidden = (context.descendants @ above) @ context.partners[ends][:, ends]
    return sparse_dots(above, forbidden, pairs[:, ::-1]) > 0
