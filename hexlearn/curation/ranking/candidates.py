"""The pairs that are worth ranking as a term and its missing parent."""

import numpy as np
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.curation.signals import registry
from hexlearn.curation.text.axes import Kind
from hexlearn.graph.edges import Mask, Pairs

PER_TERM = 30
"""About how many candidates each term gets."""


def possible_parents(context: GraphContext, count: int) -> Pairs:
    """Return the signals' candidates, less those that cannot be right or cannot be judged."""
    pairs = registry.proposed(context, count)
    pairs = pairs if context.sources is None else pairs[context.sources[pairs[:, 0]]]
    pairs = pairs[~context.holds(pairs) & ~context.facts.implies(pairs[:, ::-1])]
    if context.relation == "part_of":
        pairs = pairs[~context.kinds.holds(pairs)]
    else:
        pairs = pairs[~_breaks_exclusion(context, pairs)]
    pairs = pairs[context.contrasts.between(pairs).kinds != Kind.SIGN]
    if Need.ROWS not in context.has:
        # An id with no name, such as an imported term's, gives a curator nothing to go by.
        pairs = pairs[(context.term_text.name_lengths[pairs] > 0).all(axis=1)]
        pairs = pairs[~_leaves_an_import(context, pairs)]
    return pairs[np.equal(*context.realms[pairs.T])]


def _breaks_exclusion(context: GraphContext, pairs: Pairs) -> Mask:
    """Return where a new parent would put some descendant under two disjoint labels."""
    ends = np.flatnonzero(np.diff(context.partners.indptr))
    above = sparse.csr_array(context.ancestors[:, ends])
    forbidden = (context.descendants @ above) @ context.partners[ends][:, ends]
    return sparse_dots(above, forbidden, pairs[:, ::-1]) > 0


def _leaves_an_import(context: GraphContext, pairs: Pairs) -> Mask:
    """Return where a term that hangs from imported ids alone would join a branch apart from them.

    Its place is in the file that was not loaded. Without it, it merely looks like an orphan.
    """
    if context.term_text.has_text.all():
        return np.zeros(len(pairs), bool)
    roots = np.flatnonzero(lengths(context.parents) == 0)
    named = context.term_text.has_text[roots]
    above = sparse.csr_array(context.kinds.ancestors[:, roots])
    joined = above @ (above.T @ above)
    return ~(above @ named)[pairs[:, 0]] & (sparse_dots(joined, above, pairs) == 0)
