"""Missing exclusions: the candidates, and their features. Each is symmetric in the pair."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.graph.edges import Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.mining import mine_exclusions
from hexlearn.relations.calibration import PER_TERM, RelationKind
from hexlearn.relations.context import RankingContext, lengths
from hexlearn.relations.pairwise import Values, best_partners, distinct, row_means, sparse_dots
from hexlearn.relations.ranker import Columns
from hexlearn.relations.term_text import EditCounts, edits

_SHARE_OF_NEIGHBOURS = 6
_MOST_RIVALS = 200_000
_CONVINCING_OVERLAP = 3.0
# That no term lies under both labels says much less than that no observed instance does.
_WORTH_WITHOUT_ROWS = 0.1


def candidates(context: RankingContext, count: int = PER_TERM) -> Pairs:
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


def plain_score(context: RankingContext, pairs: Pairs) -> Values:
    """Return a score from 0 to 1 that needs no calibration.

    Each label's instances must fall outside the other. Any two small labels pass that test, so it
    is weighted by how much they would overlap by chance.
    """
    outside = special.expit(-np.maximum(context.logits(pairs), context.logits(pairs[:, ::-1])))
    expected = expected_overlap(context, pairs)
    worth = _WORTH_WITHOUT_ROWS if context.targets is None else 1.0
    return worth * outside.astype(np.float64) * expected / (expected + _CONVINCING_OVERLAP)


def baseline(context: RankingContext, pairs: Pairs) -> tuple[str, Values]:
    """Return the name and the scores of the simple method to beat."""
    return "sibling rule", (_family_sizes(context, pairs) > 0).astype(np.float32)


def expected_overlap(context: RankingContext, pairs: Pairs) -> Values:
    """Return the rows or, without rows, the descendants that independent labels would share."""
    if context.targets is not None:
        first, second, _ = context.row_counts(pairs)
        return first * second / context.targets.shape[0]
    below, families = lengths(context.descendants), _families(context)
    shared = sparse_dots(families, families, pairs)
    around = sparse_dots(families, sparse.csr_array(families * (families.T @ below)), pairs)
    whole = np.where(shared > 0, around / np.maximum(shared, 1), context.size)
    return below[pairs[:, 0]] * below[pairs[:, 1]] / whole


def features(context: RankingContext, pairs: Pairs) -> Columns:
    """Return every column. The names of those that come from the geometry start with it."""
    angle, _, apart = context.margins(pairs)
    depths = np.stack([context.logits(pairs), context.logits(pairs[:, ::-1])])
    families, partners = _families(context), context.partners.astype(np.float32)
    family_size = _family_sizes(context, pairs)
    # For each label and each of its families, the share of its siblings declared disjoint from it.
    members = np.maximum(families.sum(axis=0) - 1, 1)
    declared = sparse.csr_array((partners @ families).multiply(families) / members)
    both_ways = np.stack([sparse_dots(declared, families, p) for p in (pairs, pairs[:, ::-1])])
    density = sparse.csr_array(families * (declared.sum(axis=0) / (members + 1)))
    common = sparse_dots(partners, partners, pairs)
    degrees = lengths(partners)[pairs.T]
    columns: Columns = {
        "geometry": special.logit(plain_score(context, pairs).clip(1e-6, 1 - 1e-6)),
        "geometry margin": apart,
        "geometry angle": angle,
        **_ends("geometry depth", depths),
        "siblings": family_size > 0,
        "family size": np.log1p(family_size),
        "same parents": sparse_dots(row_means(families), families, pairs),
        "family declared": sparse_dots(density, families, pairs),
        **_ends("declared among siblings", both_ways),
        **_ends("has partners", degrees > 0),
        "common partners": np.log1p(common),
        "share of partners": common / np.maximum(degrees.max(axis=0), 1),
        **_ends("descendants", np.log(lengths(context.descendants))[pairs.T]),
        **_ends("parents", np.log1p(lengths(context.parents))[pairs.T]),
        **_ends("ancestors", np.log(lengths(context.facts.ancestors))[pairs.T]),
    }
    return columns | (_text(context, pairs) if context.term_text.name_words.nnz else {})


def _text(context: RankingContext, pairs: Pairs) -> Columns:
    text = context.term_text
    keys = np.abs(edits(text.name_hashes, pairs))
    declared = EditCounts(np.abs(edits(text.name_hashes, context.facts.asserted_exclusions.pairs)))
    holds, open_cases = declared.count(keys), EditCounts(keys).count(keys)
    shared = sparse_dots(text.name_words, text.name_words, pairs)
    own = lengths(text.name_words)[pairs.T] - shared
    return {
        "name similarity": sparse_dots(text.name_vectors, text.name_vectors, pairs),
        "definition similarity": sparse_dots(
            text.definition_vectors, text.definition_vectors, pairs
        ),
        "spelling similarity": sparse_dots(text.spellings, text.spellings, pairs),
        "one word differs": (own == 1).all(axis=0) & (shared > 0),
        "name edit declared": np.log1p(holds),
        "name edit reliability": holds / (holds + open_cases + 1),
        "name edit open": np.log1p(open_cases),
    }


def _families(context: RankingContext) -> sparse.csr_array:
    """Row ``i`` holds the parents of ``i`` or, for a top-level label, its namespace."""
    tops = np.flatnonzero(lengths(context.parents) == 0)
    shape = (context.size, context.namespaces.max() + 1)
    spaces = sparse.csr_array((np.ones(len(tops), bool), (tops, context.namespaces[tops])), shape)
    return sparse.hstack([context.parents, spaces], format="csr", dtype=np.float32)


def _family_sizes(context: RankingContext, pairs: Pairs) -> Values:
    families = _families(context)
    return sparse_dots(families, sparse.csr_array(families * families.sum(axis=0)), pairs)


def _ends(name: str, values: NDArray) -> Columns:
    return {f"{name}, lower": values.min(axis=0), f"{name}, higher": values.max(axis=0)}


EXCLUSION = RelationKind(
    "exclusion",
    candidates,
    features,
    plain_score,
    baseline,
    HexGraph.excludes,
    lambda hidden: hidden.exclusions,
)
