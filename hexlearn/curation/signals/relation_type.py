"""Tell whether a new implication reads as ``is_a`` or as ``part_of``."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.text.term_text import edits
from hexlearn.graph.edges import Pairs

_BUCKETS = 100_003
_BLOCK_PAIRS = 100_000


def relation_types(context: RankingContext, pairs: Pairs) -> NDArray[np.str_]:
    """Return the relation that the graph's own edges use between such names, or "" if unknown."""
    edges = context.facts.asserted_implications
    is_a, part_of = edges.having(["is_a"]), edges.having(["part_of"])
    clear = is_a != part_of
    if not len(pairs) or len(np.unique(part_of[clear])) < 2:
        only = "is_a" if is_a.any() or not len(edges) else "part_of" if part_of.any() else ""
        return np.full(len(pairs), only)
    classifier = LogisticRegression(solver="liblinear", dual=True, tol=0.01, random_state=0)
    classifier.fit(_describe(context, edges.pairs[clear]), part_of[clear])
    blocks = np.split(pairs, range(_BLOCK_PAIRS, len(pairs), _BLOCK_PAIRS))
    parts = np.concatenate([classifier.predict(_describe(context, block)) for block in blocks])
    return np.where(parts, "part_of", "is_a")


def _describe(context: RankingContext, pairs: Pairs) -> sparse.csr_matrix:
    """The words that each name has alone, the edit, the last words, and the target itself."""
    text = context.term_text
    first, second = text.name_words[pairs[:, 0]], text.name_words[pairs[:, 1]]
    shared = first.multiply(second)
    last = text.last_words[pairs.T]
    codes = (edits(text.name_hashes, pairs), last[0] * 3 + last[1], last[0] == last[1], pairs[:, 1])
    flags = [
        sparse.csr_array(
            (np.ones(len(pairs)), code.astype(np.int64) % _BUCKETS, np.arange(len(pairs) + 1)),
            shape=(len(pairs), _BUCKETS),
        )
        for code in codes
    ]
    joined = sparse.hstack([first - shared, second - shared, *flags], format="csr", dtype=float)
    parts = (joined.data, joined.indices.astype(np.int32), joined.indptr.astype(np.int32))
    return sparse.csr_matrix(parts, shape=joined.shape)
