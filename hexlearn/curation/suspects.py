"""Find the existing edges that the rest of the graph, the text and the rows speak against."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special, stats

from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.curation.ranking.result import ScoredPairs
from hexlearn.curation.signals.doubts import EdgeDoubts
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.graph.edges import Pairs

CUTOFF = 0.2
"""Without rows, an edge below this doubt has only odd wording against it."""

_MISFIT_WITHOUT_ROWS = 0.15


def score_suspects(context: RankingContext, kinds: Sequence[str]) -> dict[str, ScoredPairs]:
    """Return the graph's own edges of each kind, with a doubt from 0 to 1 that only orders them."""
    scored = {}
    if "implication" in kinds:
        pairs, doubts = doubt_implications(context)
        relations = np.array(context.facts.asserted_implications.main_origins(), str)
        scored["implication"] = ScoredPairs(pairs, doubts, relations, cutoff=CUTOFF)
    if "exclusion" in kinds:
        pairs, doubts = doubt_exclusions(context)
        relations = np.full(len(pairs), "disjoint_from")
        scored["exclusion"] = ScoredPairs(pairs, doubts, relations, cutoff=CUTOFF)
    return scored


def doubt_implications(context: RankingContext) -> tuple[Pairs, NDArray[np.float64]]:
    """Return each implication and a doubt. What its names contradict counts before a poor fit."""
    pairs = context.facts.asserted_implications.pairs
    if not len(pairs):
        return pairs, np.zeros(0)
    poor, contradictions = misfits(context, pairs), EdgeDoubts(context).doubts(pairs)
    if context.targets is None:
        poor = _MISFIT_WITHOUT_ROWS * poor**8
    return pairs, 1 - (1 - contradictions) * (1 - poor)


def misfits(context: RankingContext, pairs: Pairs) -> NDArray[np.float64]:
    """Return each edge's mean rank by how badly the child fits there, from 0 to 1.

    The geometry was trained to fit these very edges, so it is joined by signs that leave the edge
    itself out.
    """
    text = context.term_text
    signs = [context.logits(pairs)]
    if context.targets is not None:
        # A row scores low for any rare label: compare it with a row that says nothing.
        lift = (
            signs[0] + context.geometry.temperature * context.geometry.offsets.numpy()[pairs[:, 1]]
        )
        signs = [
            np.where(context.row_counts(pairs)[0] > 0, lift, np.inf),
            context.margins(pairs)[1],
        ]
    if text.name_words.nnz:
        words = sparse.csr_array(text.title_vectors + text.definition_vectors)
        children = sparse.csr_array(context.children.astype(np.float32))
        direct = sparse_dots(sparse.eye_array(context.size, format="csr"), children, pairs)
        to_family = sparse_dots(words, children @ words, pairs)
        to_family -= direct * words.power(2).sum(axis=1)[pairs[:, 0]]
        others = lengths(children)[pairs[:, 1]] - direct
        to_parent = sparse_dots(words, words, pairs)
        keys = edits(text.name_hashes, pairs)
        repeated = EditCounts(keys).count(keys) > 1
        signs += [np.maximum(to_parent, to_family / np.maximum(others, 1)) + repeated]
    ranks = [stats.rankdata(-sign) / (len(pairs) + 1) for sign in signs]
    return np.mean(ranks, axis=0)


def doubt_exclusions(context: RankingContext) -> tuple[Pairs, NDArray[np.float64]]:
    """Return each declared exclusion and a doubt: how far one label's instances lie in both."""
    pairs = context.facts.asserted_exclusions.pairs
    depth = special.expit(
        np.maximum(context.logits(pairs), context.logits(pairs[:, ::-1])).astype(float)
    )
    if context.targets is None:
        return pairs, _MISFIT_WITHOUT_ROWS * depth
    both = context.row_counts(pairs)[2]
    return pairs, np.where(both > 0, 1 - 0.01 / np.maximum(both, 1), depth / 2)
