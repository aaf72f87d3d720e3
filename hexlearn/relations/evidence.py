"""Spell out ranked pairs as rows that a curator can judge."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.graph.edges import Pairs
from hexlearn.graph.lookup import display_name
from hexlearn.relations.context import RankingContext
from hexlearn.relations.pairwise import sparse_dots
from hexlearn.relations.relation_type import relation_types
from hexlearn.relations.suggestions import Suggestion
from hexlearn.relations.term_text import EditCounts, edits


def explain(
    context: RankingContext,
    kind: str,
    pairs: Pairs,
    confidences: NDArray,
    calibrated: bool,
    existing: bool = False,
) -> list[Suggestion]:
    """Return a row for each pair. ``existing`` pairs are edges of the graph, put in doubt."""
    terms, implies = context.facts.terms, kind == "implication"
    _, inside, apart = context.margins(pairs)
    blank = np.full(len(pairs), None)
    margins = np.degrees(inside if implies else apart) if context.geometry.has_balls else blank
    depths = special.expit(context.logits(pairs))
    counts, examples = _patterns(context, implies, pairs, existing)
    siblings = sparse_dots(context.parents, context.parents, pairs) > 0
    agree = disagree = blank
    relations = np.full(len(pairs), "")
    if context.targets is not None:
        first, second, both = context.row_counts(pairs)
        agree, disagree = (both, first - both) if implies else (first + second - 2 * both, both)
    elif not existing:
        relations = (
            relation_types(context, pairs) if implies else np.full(len(pairs), "disjoint_from")
        )

    columns = (pairs, confidences, relations, margins, depths, agree, disagree, counts, siblings)
    rows = []
    for example, values in zip(
        examples, zip(*(c.tolist() for c in columns), strict=True), strict=True
    ):
        (source, target), confidence, relation, margin, depth, yes, no, count, sibling = values
        reasons = [_rows_in_words(implies, yes, no)] if yes is not None else []
        if count:
            reasons.append(f"{count:,} known relation(s) join names that differ in the same way")
        if sibling:
            reasons.append(
                "they share a parent" + ("" if implies or existing else " and no descendant")
            )
        if yes != 0 or no != 0:
            own = "text" if yes is None else "typical row"
            reasons.append(f"the source's {own} scores {depth:.2f} for the target")
        if margin is not None and margin >= 0:
            reasons.append(
                "its ball lies inside the target's" if implies else "their balls lie apart"
            )
        sentence = "; ".join(reasons)
        rows.append(
            Suggestion(
                kind,
                terms[source].id,
                terms[source].name,
                terms[target].id,
                terms[target].name,
                confidence,
                relation,
                calibrated,
                margin,
                yes,
                no,
                example,
                f"{sentence[:1].upper()}{sentence[1:]}.",
            )
        )
    return rows


def _rows_in_words(implies: bool, agree: int, disagree: int) -> str:
    if implies:
        return f"{agree:,} of the source's {agree + disagree:,} row(s) carry the target"
    return f"{agree:,} row(s) carry one of the two and {disagree:,} carry both"


def _patterns(
    context: RankingContext, implies: bool, pairs: Pairs, existing: bool
) -> tuple[NDArray, list[str]]:
    """Return the number of other edges with each pair's edit, and one of them in words."""
    facts, hashes = context.facts, context.term_text.name_hashes
    edges = facts.asserted_implications if implies else facts.asserted_exclusions
    known, keys = edits(hashes, edges.pairs), edits(hashes, pairs)
    if not implies:
        known, keys = np.abs(known), np.abs(keys)
    table = EditCounts(known)
    counts, places = np.maximum(table.count(keys) - existing, 0), table.example(keys)
    origins = edges.main_origins()

    def spell(place: int) -> str:
        source, target = (display_name(facts.terms[label]) for label in edges.pairs[place])
        return f"{source} {origins[place] if implies else 'disjoint_from'} {target}"

    return counts, ["" if place < 0 or existing else spell(place) for place in places.tolist()]
