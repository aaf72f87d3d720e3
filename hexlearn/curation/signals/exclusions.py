"""Rank missing exclusions. Every feature is symmetric in the pair.

With rows, two labels that never meet are evidence, and so is their geometry. An ontology alone has
no such test: that no term lies under both is true of almost any pair. There a pair needs a reason
to be listed, and the geometry is not asked.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.hidden_edges import (
    PER_TERM,
    UNCALIBRATED_CEILING,
    HiddenEdgeRanker,
    RelationKind,
    Trial,
    fit_on_hidden_edges,
)
from hexlearn.curation.ranking.pairwise import (
    Values,
    best_partners,
    distinct,
    lengths,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.curation.ranking.result import Columns, HiddenEdgeReport, ScoredPairs
from hexlearn.curation.signals.disjointness import DisjointnessEvidence, DisjointnessPrior
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.errors import Note
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.mining import mine_exclusions
from hexlearn.progress import SILENT, Progress

CUTOFF = 0.1
"""The default list ends below this confidence."""

_SHARE_OF_NEIGHBOURS = 6
_MOST_RIVALS = 200_000
_CONVINCING_OVERLAP = 3.0
_SMALL_FAMILY = 12
_OPPOSITES, _CLIQUE = 0.7, 0.4
_ROWS_OF_A_PATTERN = 8
# A ranker that seldom finds the hidden exclusions would only bury the prior's rows.
_USEFUL_PRECISION = 0.05
_PRIOR_BESIDE_RANKER = 0.3


def score_exclusions(
    context: RankingContext,
    trials: Sequence[Trial],
    progress: Progress = SILENT,
    count: int = PER_TERM,
    prior: DisjointnessPrior | None = None,
) -> tuple[ScoredPairs, HiddenEdgeReport, tuple[Note, ...]]:
    """Return the scored candidates, their figures on held-out edges, and a note if none."""
    with_rows = context.targets is not None
    with progress.task("Calibrating exclusions on hidden edges"):
        calibration = fit_on_hidden_edges(
            EXCLUSION if with_rows else _of_ontology(prior), trials, context
        )
    with progress.task("Ranking exclusions"):
        if with_rows:
            pairs, report = candidates(context, count), calibration.report
            scored = ScoredPairs(pairs, calibration.confidences(context, pairs), cutoff=CUTOFF)
        else:
            scored, report = _score_ontology(context, calibration, prior)
    return scored, report, () if len(scored.pairs) else (_why_none(context),)


def candidates(context: RankingContext, count: int = PER_TERM) -> Pairs:
    """Return pairs that are close enough to be confused, yet share no descendant and no row."""
    related = context.facts.ancestors + context.descendants
    near = best_partners(*context.nearness, related, count // _SHARE_OF_NEIGHBOURS)
    lists = [_siblings(context), near, _rivals(context)]
    if context.targets is not None:
        lists.append(mine_exclusions(context.targets))
    pairs = _open(context, np.concatenate(lists))
    return pairs if context.targets is None else pairs[context.row_counts(pairs)[2] == 0]


def plain_score(context: RankingContext, pairs: Pairs) -> Values:
    """Return a score from 0 to 1 that needs no calibration.

    Each label's rows must fall outside the other. Any two rare labels pass that test, so it is
    weighted by how many rows they would share by chance.
    """
    if context.targets is None:
        return _by_prior(context, pairs, None)
    outside = special.expit(-np.maximum(context.logits(pairs), context.logits(pairs[:, ::-1])))
    first, second, _ = context.row_counts(pairs)
    expected = first * second / context.targets.shape[0]
    return outside.astype(np.float64) * expected / (expected + _CONVINCING_OVERLAP)


def baseline(context: RankingContext, pairs: Pairs) -> tuple[str, Values]:
    """Return the name and the scores of the simple method to beat."""
    return "sibling rule", (_family_sizes(context, pairs) > 0).astype(np.float32)


def features(context: RankingContext, pairs: Pairs) -> Columns:
    """Return every column. The names of those that come from the geometry start with it."""
    angle, _, apart = context.margins(pairs)
    depths = np.stack([context.logits(pairs), context.logits(pairs[:, ::-1])])
    columns: Columns = {
        "geometry": special.logit(plain_score(context, pairs).clip(1e-6, 1 - 1e-6)),
        "geometry margin": apart,
        "geometry angle": angle,
        **_ends("geometry depth", depths),
    }
    return columns | _structure(context, pairs) | _text(context, pairs)


def _of_ontology(prior: DisjointnessPrior | None) -> RelationKind:
    """Return exclusions as an ontology alone ranks them: by its axioms, its names and the prior."""

    def possible(context: RankingContext, count: int) -> Pairs:
        siblings = _siblings(context)
        likely = _family_sizes(context, siblings) <= _SMALL_FAMILY
        likely |= (lengths(context.partners)[siblings] > 0).any(axis=1)
        return distinct(_open(context, siblings[likely]), _with_reasons(context, prior))

    def columns(context: RankingContext, pairs: Pairs) -> Columns:
        evidence = DisjointnessEvidence(context, prior)
        named = evidence.columns(pairs)
        named |= {"prior": evidence.logits(named), "opposites": evidence.are_opposites(pairs)}
        named |= _structure(context, pairs) | _text(context, pairs)
        # Two siblings that make up their family are the usual place for such an axiom.
        pairing = named["siblings"] / np.maximum(np.expm1(named["family size"]) - 1, 1)
        opposed = (named["opposed here"] + named["opposed elsewhere"] > 0) | named["opposites"]
        named |= {
            "dichotomy": pairing,
            "opposites in a dichotomy": pairing * named["opposites"],
            "contrast in a dichotomy": pairing * opposed,
            "contrast": opposed,
            "clique": _in_clique(context, pairs),
        }
        return named

    def by_prior(context: RankingContext, pairs: Pairs) -> Values:
        return _by_prior(context, pairs, prior)

    return replace(EXCLUSION, candidates=possible, features=columns, plain_score=by_prior)


def _score_ontology(
    context: RankingContext, calibration: HiddenEdgeRanker, prior: DisjointnessPrior | None
) -> tuple[ScoredPairs, HiddenEdgeReport]:
    report = replace(calibration.report, geometry_name="contrasts and opposites")
    useful = report.ranking is not None and report.ranking.average_precision >= _USEFUL_PRECISION
    if report.method == "reranked" and useful:
        pairs = calibration.kind.candidates(context, PER_TERM)
        fitted, by_prior = calibration.confidences(context, pairs), _by_prior(context, pairs, prior)
        confidences = 1 - (1 - fitted) * (1 - _PRIOR_BESIDE_RANKER * by_prior)
        confidences *= (by_prior > 0) | (fitted >= CUTOFF)
    else:
        pairs = _with_reasons(context, prior)
        confidences = UNCALIBRATED_CEILING * _by_prior(context, pairs, prior)
        report = replace(report, method="uncalibrated", ranking=report.geometry)
    scored = ScoredPairs(pairs, confidences, np.full(len(pairs), "disjoint_from"), cutoff=CUTOFF)
    return scored[confidences > 0], report


def _by_prior(context: RankingContext, pairs: Pairs, prior: DisjointnessPrior | None) -> Values:
    """Return a score from 0 to 1, which is 0 for a pair with no reason to be disjoint."""
    evidence = DisjointnessEvidence(context, prior)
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
        "completes a family that is declared disjoint. Sharing no descendant is no evidence: "
        "almost any two terms share none"
    )
    return Note("no_exclusion_evidence", 0, f"No exclusion is suggested: {reason}.")


def _with_reasons(context: RankingContext, prior: DisjointnessPrior | None) -> Pairs:
    opposed = DisjointnessEvidence(context, prior).candidates()
    return _open(context, np.concatenate([opposed, _rivals(context)]))


def _open(context: RankingContext, pairs: Pairs) -> Pairs:
    """Return the pairs that could be disjoint, and are not known to be."""
    facts, pairs = context.facts, distinct(np.sort(pairs, axis=1))
    if context.targets is None:
        pairs = pairs[context.term_text.has_text[pairs].all(axis=1)]
    pairs = pairs[~share_descendant(pairs, facts.minimal_implications.pairs, facts.ancestors)]
    return pairs[~facts.excludes(pairs)]


def _siblings(context: RankingContext) -> Pairs:
    facts = context.facts
    return sibling_pairs(facts.minimal_implications.pairs, [t.namespace for t in facts.terms])[0]


def _rivals(context: RankingContext) -> Pairs:
    """Return the pairs of labels that are declared disjoint from a common third."""
    if (lengths(context.partners).astype(np.int64) ** 2).sum() > _MOST_RIVALS:
        return as_pairs([])
    return as_pairs(np.transpose((context.partners @ context.partners).nonzero()))


def _structure(context: RankingContext, pairs: Pairs) -> Columns:
    families, partners = _families(context), context.partners.astype(np.float32)
    family_size = _family_sizes(context, pairs)
    # For each label and each of its families, the share of its siblings declared disjoint from it.
    members = np.maximum(families.sum(axis=0) - 1, 1)
    declared = sparse.csr_array((partners @ families).multiply(families) / members)
    both_ways = np.stack([sparse_dots(declared, families, p) for p in (pairs, pairs[:, ::-1])])
    density = sparse.csr_array(families * (declared.sum(axis=0) / (members + 1)))
    common = sparse_dots(partners, partners, pairs)
    degrees = lengths(partners)[pairs.T]
    return {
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


def _text(context: RankingContext, pairs: Pairs) -> Columns:
    text = context.term_text
    if not text.name_words.nnz:
        return {}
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
