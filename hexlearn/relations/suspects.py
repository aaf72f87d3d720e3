"""Find the existing edges that the rest of the graph, the text and the rows speak against."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special, stats

from hexlearn.graph.edges import Pairs
from hexlearn.relations.pairwise import sparse_dots
from hexlearn.relations.view import View, lengths
from hexlearn.relations.wording import EditCounts, edits


def doubt_implications(view: View) -> tuple[Pairs, NDArray[np.float64]]:
    """Return each implication and a doubt from 0 to 1: its mean rank among the edges, worst last.

    The geometry was trained to fit these very edges, so it is joined by signs that leave the edge
    itself out.
    """
    pairs, text = view.facts.asserted_implications.pairs, view.wording
    if not len(pairs):
        return pairs, np.zeros(0)
    signs = [view.logits(pairs)]
    if view.targets is not None:
        # A row scores low for any rare label: compare it with a row that says nothing.
        lift = signs[0] + view.geometry.temperature * view.geometry.offsets.numpy()[pairs[:, 1]]
        signs = [np.where(view.row_counts(pairs)[0] > 0, lift, np.inf), view.margins(pairs)[1]]
    if text.name_words.nnz:
        words = sparse.csr_array(text.title_vectors + text.definition_vectors)
        children = sparse.csr_array(view.children.astype(np.float32))
        direct = sparse_dots(sparse.eye_array(view.size, format="csr"), children, pairs)
        to_family = sparse_dots(words, children @ words, pairs)
        to_family -= direct * words.power(2).sum(axis=1)[pairs[:, 0]]
        others = lengths(children)[pairs[:, 1]] - direct
        to_parent = sparse_dots(words, words, pairs)
        keys = edits(text.name_hashes, pairs)
        repeated = EditCounts(keys).count(keys) > 1
        signs += [np.maximum(to_parent, to_family / np.maximum(others, 1)) + repeated]
    ranks = [stats.rankdata(-sign) / (len(pairs) + 1) for sign in signs]
    return pairs, np.mean(ranks, axis=0)


def doubt_exclusions(view: View) -> tuple[Pairs, NDArray[np.float64]]:
    """Return each declared exclusion and a doubt: how far one label's instances lie in both."""
    pairs = view.facts.asserted_exclusions.pairs
    depth = special.expit(np.maximum(view.logits(pairs), view.logits(pairs[:, ::-1])).astype(float))
    if view.targets is None:
        return pairs, depth
    both = view.row_counts(pairs)[2]
    return pairs, np.where(both > 0, 1 - 0.01 / np.maximum(both, 1), depth / 2)
