"""Rank missing exclusions. Every feature is symmetric in the pair.

With rows, two labels that never meet are evidence. An ontology alone has no such test: that no term
lies under both is true of almost any pair. There a pair needs a reason to be listed.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.errors import Note
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.mining import mine_exclusions
from hexlearn.progress import SILENT, Progress
from hexlearn.relations.calibration import (
    PER_TERM,
    UNCALIBRATED_CEILING,
    RelationKind,
    Trial,
    calibrate,
)
from hexlearn.relations.context import RankingContext
from hexlearn.relations.disjointness import DisjointnessEvidence, DisjointnessPrior
from hexlearn.relations.pairwise import (
    Values,
    best_partners,
    distinct,
    lengths,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.relations.ranker import Columns
from hexlearn.relations.ranking import CalibrationReport, ScoredPairs
from hexlearn.relations.term_text import EditCounts, edits

_SHARE_OF_NEIGHBOURS = 6
_MOST_RIVALS = 200_000
_CONVINCING_OVERLAP = 3.0
# That no term lies under both labels says much less than that no observed instance does.
_WORTH_WITHOUT_ROWS = 0.1

CUTOFF = 0.1
"""The default list ends below this confidence."""

_OPPOSITES, _CLIQUE = 0.7, 0.4
_ROWS_OF_A_PATTERN = 8
_PRIOR_BESIDE_RANKER = 0.3


def score_exclusions(
    context: RankingContext,
    trials: Sequence[Trial],
    progress: Progress = SILENT,
    count: int = PER_TERM,
    prior: DisjointnessPrior | None = None,
) -> tuple[ScoredPairs, CalibrationReport, tuple[Note, ...]]:
    """Return the scored candidates, their figures on held-out edges, and a note if none."""
    with_rows = context.targets is not None
    kind = EXCLUSION if with_rows else _worded_kind(prior)
    with progress.task("Calibrating exclusions on hidden edges"):
        calibration = calibrate(kind, trials, context)
    with progress.task("Ranking exclusions"):
        if with_rows:
            pairs = candidates(context, count)
            confidences = calibration.confidences(context, pairs)
        elif calibration.ranker is None:
            evidence = DisjointnessEvidence(context, prior)
            pairs = _open(context, distinct(evidence.candidates(), _rivals(context)))
            confidences = UNCALIBRATED_CEILING * _by_prior(context, evidence, pairs)
            pairs, confidences = pairs[confidences > 0], confidences[confidences > 0]
        else:
            pairs = kind.candidates(context, count)
            fitted = calibration.confidences(context, pairs)
            by_prior = _by_prior(context, DisjointnessEvidence(context, prior), pairs)
            confidences = 1 - (1 - fitted) * (1 - _PRIOR_BESIDE_RANKER * by_prior)
            reasoned = (by_prior > 0) | (fitted >= 2 * CUTOFF)
            pairs, confidences = pairs[reasoned], confidences[reasoned]
    relations = np.full(len(pairs), "" if with_rows else "disjoint_from")
    scored = ScoredPairs(pairs, confidences, relations, cutoff=CUTOFF)
    return scored, calibration.report, () if len(pairs) else (_why_none(context),)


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
    if context.targets is not None:
        lists.append(mine_exclusions(context.targets))
    pairs = _open(context, np.concatenate([*lists, _rivals(context)]))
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


def _open(context: RankingContext, pairs: Pairs) -> Pairs:
    """Return the pairs that could be disjoint, and are not known to be."""
    facts, pairs = context.facts, distinct(np.sort(pairs, axis=1))
    pairs = pairs[~share_descendant(pairs, facts.minimal_implications.pairs, facts.ancestors)]
    return pairs[~facts.excludes(pairs)]


def _rivals(context: RankingContext) -> Pairs:
    """Return the pairs of labels that are declared disjoint from a common third."""
    if (lengths(context.partners).astype(np.int64) ** 2).sum() > _MOST_RIVALS:
        return as_pairs([])
    return as_pairs(np.transpose((context.partners @ context.partners).nonzero()))


def _worded_kind(prior: DisjointnessPrior | None) -> RelationKind:
    """Return exclusions as an ontology alone ranks them: with what the names and the prior say."""

    def worded_candidates(context: RankingContext, count: int) -> Pairs:
        opposed = _open(context, DisjointnessEvidence(context, prior).candidates())
        return distinct(candidates(context, count), opposed)

    def worded_features(context: RankingContext, pairs: Pairs) -> Columns:
        evidence = DisjointnessEvidence(context, prior)
        columns = evidence.columns(pairs)
        added = {"prior": evidence.logits(columns), "opposites": evidence.are_opposites(pairs)}
        return features(context, pairs) | columns | added

    return replace(EXCLUSION, candidates=worded_candidates, features=worded_features)


def _by_prior(context: RankingContext, evidence: DisjointnessEvidence, pairs: Pairs) -> Values:
    """Return a score from 0 to 1, which is 0 for a pair with no reason to be disjoint."""
    patterns = np.array([evidence.pattern(keys) for keys in evidence.keys(pairs)], str)
    keys, codes = np.unique(patterns, return_inverse=True)
    opposed, scores = patterns != "", np.zeros(len(pairs))
    scores[opposed] = special.expit(evidence.logits(evidence.columns(pairs[opposed])))
    scores *= np.array([evidence.trust(key) if key else 0 for key in keys.tolist()])[codes]
    scores = 1 - (1 - scores) * (1 - _OPPOSITES * evidence.are_opposites(pairs))
    scores = 1 - (1 - scores) * (1 - _CLIQUE * _in_clique(context, pairs))
    # A pattern may have thousands of pairs. Its best few put the question to a curator.
    return scores / (1 + opposed * ranks_within(codes, scores) / _ROWS_OF_A_PATTERN)


def _in_clique(context: RankingContext, pairs: Pairs) -> Mask:
    """Return which siblings complete a family that is declared mutually disjoint.

    One sibling that is disjoint from all the rest says nothing about those.
    """
    partners = context.partners.astype(np.float32)
    common, sizes = sparse_dots(partners, partners, pairs), _family_sizes(context, pairs)
    return (sizes > 0) & (common >= np.clip(sizes - 2, 1, 2))


def _why_none(context: RankingContext) -> Note:
    reason = (
        "every pair of labels meets in some row, shares a descendant or is disjoint already"
        if context.targets is not None
        else "no open pair of terms is stated to be opposite, has names in a known contrast, or "
        "completes a family that is declared disjoint. That two terms share no descendant is true "
        "of almost any pair"
    )
    return Note("no_exclusion_evidence", 0, f"No exclusion is suggested: {reason}.")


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
