"""The pairs that are worth ranking as a term and its missing parent."""

import numpy as np
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import sparse_dots
from hexlearn.curation.signals import registry
from hexlearn.curation.text.axes import Kind
from hexlearn.graph import closure
from hexlearn.graph.edges import Mask, Pairs


def possible_parents(context: GraphContext, count: int) -> Pairs:
    """Return the signals' candidates, less those that cannot be right or cannot be judged."""
    pairs = registry.proposed(context, count)
    pairs = pairs[~context.facts.implies(pairs[:, ::-1]) & ~_breaks_exclusion(context, pairs)]
    pairs = pairs[context.contrasts.between(pairs).kinds != Kind.SIGN]
    if Need.ROWS not in context.has:
        # An id with no text, such as an imported term's, gives model and curator nothing to go by.
        pairs = pairs[np.logical_and(*context.term_text.has_text[pairs.T])]
        pairs = pairs[~_leaves_an_import(context, pairs)]
    known = context.namespaces[context.facts.asserted_implications.pairs]
    if len(known) and (known[:, 0] == known[:, 1]).all():
        pairs = pairs[np.equal(*context.namespaces[pairs.T])]
    return pairs


def _breaks_exclusion(context: GraphContext, pairs: Pairs) -> Mask:
    """Return where a new parent would put some descendant under two disjoint labels."""
    ends = np.flatnonzero(np.diff(context.partners.indptr))
    above = sparse.csr_array(context.facts.ancestors[:, ends])
    forbidden = (context.descendants @ above) @ context.partners[ends][:, ends]
    return sparse_dots(above, forbidden, pairs[:, ::-1]) > 0


def _leaves_an_import(context: GraphContext, pairs: Pairs) -> Mask:
    """Return where a term that hangs from imported ids alone would join a branch apart from them.

    Its place is in the file that was not loaded. Without it, it merely looks like an orphan.
    """
    if context.term_text.has_text.all():
        return np.zeros(len(pairs), bool)
    edges = context.facts.asserted_implications
    is_a = edges.pairs[edges.having(["is_a", "entailed"])]
    roots = np.setdiff1d(np.arange(context.size), is_a[:, 0])
    named = context.term_text.has_text[roots]
    above = sparse.csr_array(closure.ancestors(is_a, context.size)[:, roots])
    joined = above @ (above.T @ above)
    return ~(above @ named)[pairs[:, 0]] & (sparse_dots(joined, above, pairs) == 0)
