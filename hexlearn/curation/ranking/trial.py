"""Hide some edges of an ontology, and see how well the shipped ranking finds them again."""

from dataclasses import replace

import numpy as np

from hexlearn.curation.ranking import recovery
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among, sparse_dots
from hexlearn.curation.ranking.parents import Candidates, score_parents
from hexlearn.curation.ranking.perceptron import shipped
from hexlearn.curation.ranking.result import HiddenEdgeReport, Recovery
from hexlearn.graph.edges import Pairs

_MOST_SOURCES = 5_000


def find_again(whole: RankingContext, hidden: Pairs, withheld: bool) -> HiddenEdgeReport:
    """Rank without these edges, for a sample of the terms if there are many.

    Args:
        withheld: Whether training never saw them. If it did, the balls would give them away, and
            are left out.
    """
    sources = np.random.default_rng(0).permutation(whole.size) < _MOST_SOURCES
    edges, named = whole.facts.asserted_implications, whole.term_text.name_lengths > 0
    facts = whole.facts.with_edges(edges[~among(edges.pairs, hidden)])
    hidden = hidden[sources[hidden[:, 0]] & named[hidden].all(axis=1)]
    if len(hidden) < recovery.MIN_HIDDEN:
        return HiddenEdgeReport("shipped", len(hidden))
    context = replace(whole, facts=facts) if withheld else GraphContext(facts, text=whole.term_text)
    scored = score_parents(Candidates.of(context.narrowed(sources)), shipped("parents"))
    scored = scored[np.lexsort(scored.pairs.T[::-1])]
    found = among(scored.pairs, hidden)
    fair = found | ~whole.facts.implies(scored.pairs)
    pairs, names = scored.pairs[fair], whole.term_text.name_vectors

    def measure(scores: np.ndarray) -> Recovery:
        return recovery.measure([recovery.Outcomes(pairs, found[fair], len(hidden))], [scores])

    return HiddenEdgeReport(
        "shipped",
        len(hidden),
        measure(scored.confidences[fair]),
        measure(whole.logits(pairs)) if withheld else None,
        measure(sparse_dots(names, names, pairs)),
        "name similarity",
    )
