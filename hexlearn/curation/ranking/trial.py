"""Hide some edges of an ontology, and see how well the shipped ranking finds them again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking import recovery
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among, sparse_dots
from hexlearn.curation.ranking.parents import Candidates, score_parents
from hexlearn.curation.ranking.perceptron import shipped
from hexlearn.curation.ranking.result import HiddenEdgeReport, Recovery
from hexlearn.graph.edges import Pairs

_MOST_SOURCES = 5_000


def find_again(whole: RankingContext, folds: Sequence[Pairs], withheld: bool) -> HiddenEdgeReport:
    """Rank without each fold's edges in turn, for a sample of the terms if there are many.

    Args:
        withheld: Whether training never saw them. If it did, the balls would give them away, and
            are left out.
    """
    sources = np.random.default_rng(0).permutation(whole.size) < _MOST_SOURCES
    edges, text = whole.facts.asserted_implications, whole.term_text
    outcomes, confidences = [], []
    for hidden in folds:
        sought = hidden[sources[hidden[:, 0]] & (text.name_lengths > 0)[hidden].all(axis=1)]
        facts = whole.facts.with_edges(edges[~among(edges.pairs, hidden)])
        context = replace(whole, facts=facts) if withheld else GraphContext(facts, text=text)
        scored = score_parents(Candidates.of(context.narrowed(sources)), shipped("parents"))
        scored = scored[np.lexsort(scored.pairs.T[::-1])]
        scored = scored[among(scored.pairs, sought) | ~whole.facts.implies(scored.pairs)]
        outcomes.append(recovery.Outcomes(scored.pairs, among(scored.pairs, sought), len(sought)))
        confidences.append(scored.confidences)
    if (count := sum(each.hidden for each in outcomes)) < recovery.MIN_HIDDEN:
        return HiddenEdgeReport("shipped", count)

    def measure(score: Callable[[Pairs], NDArray]) -> Recovery:
        return recovery.measure(outcomes, [score(each.pairs) for each in outcomes])

    return HiddenEdgeReport(
        "shipped",
        count,
        recovery.measure(outcomes, confidences),
        measure(whole.logits) if withheld else None,
        measure(partial(sparse_dots, text.name_vectors, text.name_vectors)),
        "name similarity",
    )
