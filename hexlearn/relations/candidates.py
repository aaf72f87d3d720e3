"""The pairs worth judging: near in the geometry, not yet entailed, and harmless on their own."""

import numpy as np
from scipy import sparse

from hexlearn.graph.cooccurrence import confident_pairs
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.mining import mine_exclusions
from hexlearn.relations.pairwise import best_partners, distinct, ranks_within, sparse_dots
from hexlearn.relations.view import View

PER_TERM = 30
_SHARE_OF_NEIGHBOURS = 6
_MIN_SHARE_OF_ROWS = 0.5
_MOST_RIVALS = 200_000


def implication_candidates(view: View, count: int = PER_TERM) -> Pairs:
    """Return about ``count`` possible parents for each label."""
    related = view.facts.ancestors + view.descendants
    lists = (
        [best_partners(view.points, view.planes, related, count)] if view.geometry.has_balls else []
    )
    if view.targets is not None:
        # Instances lie deepest in the commonest labels. A rare parent shows in its direction.
        lists.append(best_partners(*view.nearness, related, count // 2 if lists else count))
        together = confident_pairs(view.targets, 1, _MIN_SHARE_OF_ROWS)
        together = together[~view.facts.implies(together)]
        _, parents, both = view.row_counts(together)
        lists.append(together[ranks_within(together[:, 0], both + 1 / (1 + parents)) < count])
    pairs = distinct(*lists)
    pairs = pairs[~view.facts.implies(pairs[:, ::-1]) & ~_breaks_exclusion(view, pairs)]
    known = view.namespaces[view.facts.asserted_implications.pairs]
    if len(known) and (known[:, 0] == known[:, 1]).all():
        pairs = pairs[np.equal(*view.namespaces[pairs.T])]
    return pairs


def exclusion_candidates(view: View, count: int = PER_TERM) -> Pairs:
    """Return pairs that are close enough to be confused, yet share no descendant and no row."""
    facts = view.facts
    implications = facts.minimal_implications.pairs
    siblings, _ = sibling_pairs(implications, [term.namespace for term in facts.terms])
    related = facts.ancestors + view.descendants
    lists = [
        siblings,
        best_partners(*view.nearness, related, count // _SHARE_OF_NEIGHBOURS),
    ]
    if (np.diff(view.partners.indptr).astype(np.int64) ** 2).sum() <= _MOST_RIVALS:
        lists.append(as_pairs(np.transpose((view.partners @ view.partners).nonzero())))
    if view.targets is not None:
        lists.append(mine_exclusions(view.targets))
    pairs = distinct(np.sort(np.concatenate(lists), axis=1))
    pairs = pairs[~share_descendant(pairs, implications, facts.ancestors)]
    pairs = pairs[~facts.excludes(pairs)]
    return pairs if view.targets is None else pairs[view.row_counts(pairs)[2] == 0]


def _breaks_exclusion(view: View, pairs: Pairs) -> Mask:
    """Return where a new parent would put some descendant under two disjoint labels."""
    ends = np.flatnonzero(np.diff(view.partners.indptr))
    above = sparse.csr_array(view.facts.ancestors[:, ends])
    forbidden = (view.descendants @ above) @ view.partners[ends][:, ends]
    return sparse_dots(above, forbidden, pairs[:, ::-1]) > 0
