"""Find the direct parents of terms that are not in the graph yet.

A term lies deepest in the root, which says nothing. So its candidates are reranked by what told a
parent from a higher ancestor for some of the graph's own leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.duplicates import Duplicate, duplicates_of_new
from hexlearn.curation.ranking.context import RankingContext, context_of
from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.hidden_edges import MIN_HIDDEN, PER_TERM, trials_of
from hexlearn.curation.ranking.pairwise import among, best_partners, distinct, lengths
from hexlearn.curation.ranking.parents import plain_score
from hexlearn.curation.ranking.ranker import Ranker, as_matrix
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.relation_type import relation_types
from hexlearn.curation.text.new_term_text import NewTermText
from hexlearn.curation.text.term_text import TermText
from hexlearn.encoders.inputs import Rows
from hexlearn.graph.edges import Edges, Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.trained import Model, Scores, Sets
from hexlearn.nn.labels import MAX_OFFSET
from hexlearn_ontologies.records import Logic

_MOST_LEAVES = 1_500
_RIVAL_SHARE = 0.5
_OTHER_LABELS = 1e-6
_MOST_PARENTS, _FURTHER_PARENT, _FURTHER_UNCALIBRATED = 3, 0.2, 0.5
_FEWEST_LISTED, _WORTH_LISTING = 5, 0.01
_SURE = 0.3


class Candidate(NamedTuple):
    """A label that may be a new term's direct parent, and the chance that it is."""

    label: int
    chance: float
    relation: str
    evidence: str


@dataclass(frozen=True)
class Placement:
    """Where one new term belongs.

    Attributes:
        parents: None implies another. There are none if the term has no good place.
        others: The next candidates, best first.
        duplicates: ``second`` is this term, counted on from the graph's labels. ``first`` is a
            label, or an earlier new term.
    """

    parents: tuple[Candidate, ...]
    others: tuple[Candidate, ...]
    duplicates: tuple[Duplicate, ...]


def find_placements(model: Model, rows: Rows) -> list[Placement]:
    """Return the parents and the likely duplicates of each new term."""
    whole, size = context_of(model), len(model.graph.labels)
    ranker, context = _fit_ranker(model, whole), _with_new_terms(whole, model, rows)
    text = NewTermText(context, np.arange(size, context.size))
    duplicates: list[list[Duplicate]] = [[] for _ in rows.ids]
    for each in duplicates_of_new(context, size):
        duplicates[each.second - size].append(each)

    pairs = _candidates(context, text)
    twins = as_pairs([(each.second, each.first) for found in duplicates for each in found])
    pairs = pairs[(pairs[:, 1] < size) & ~among(pairs, twins[text.is_named_as(twins)])]
    if ranker is None or not len(pairs):
        chances = _by_geometry(context, pairs)
    else:
        chances = ranker.chances(_evidence(context, text, pairs))
    order = np.lexsort((-lengths(context.facts.ancestors)[pairs[:, 1]], -chances, pairs[:, 0]))
    pairs, chances = pairs[order], chances[order]
    ranks = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
    listed = (ranks < _FEWEST_LISTED) | (chances >= _WORTH_LISTING)
    pairs, chances = pairs[listed], chances[listed]

    ranked: list[list[Candidate]] = [[] for _ in rows.ids]
    columns = (chances.tolist(), relation_types(context, pairs).tolist(), text.evidence(pairs))
    for (term, label), chance, relation, why in zip(pairs.tolist(), *columns, strict=True):
        ranked[term - size].append(Candidate(label, chance, relation, why))
    further = _FURTHER_PARENT if ranker else _FURTHER_UNCALIBRATED
    return [
        _choose(whole.facts, candidates, tuple(found), bool(found) or familiar, further)
        for candidates, found, familiar in zip(
            ranked, duplicates, text.are_familiar().tolist(), strict=True
        )
    ]


def place_terms(model: Model, rows: Rows) -> Iterator[tuple[Scores, Sets]]:
    """Yield consistent scores, led by each term's best direct parent, and the predicted sets."""
    placements, ancestors = iter(find_placements(model, rows)), model.graph.ancestors
    for raw, _ in model.predict_blocks(rows.matrix, raw=True):
        direct, chosen = _OTHER_LABELS * raw, np.zeros(raw.shape, bool)
        for row, placement in zip(range(len(raw)), placements, strict=False):
            for each in (*placement.parents, *placement.others):
                direct[row, each.label] = max(direct[row, each.label], each.chance)
            chosen[row, ancestors[[each.label for each in placement.parents]].indices] = True
        yield model.consistency.scores(direct), chosen


def _choose(
    facts: HexGraph,
    ranked: list[Candidate],
    duplicates: tuple[Duplicate, ...],
    familiar: bool,
    further: float,
) -> Placement:
    """Take the best candidate, and the likely ones that add something and clash with none."""
    parents = ranked[:1] if ranked and (familiar or ranked[0].chance >= _SURE) else []
    for each in ranked[1:] if parents else ():
        if each.chance < further or len(parents) == _MOST_PARENTS:
            break
        pairs = as_pairs([(each.label, parent.label) for parent in parents])
        if not (facts.implies(pairs) | facts.implies(pairs[:, ::-1]) | facts.excludes(pairs)).any():
            parents.append(each)
    others = tuple(each for each in ranked if each not in parents)
    return Placement(tuple(parents), others, duplicates)


def _fit_ranker(model: Model, whole: RankingContext) -> Ranker | None:
    """Fit on some of the leaves, as if they had no edge."""
    matrices, truths, edges = [], [], whole.facts.asserted_implications
    for trial in trials_of(model, whole):
        hidden = np.unique(trial.hidden.implications[:, 0])
        leaves = hidden[(lengths(whole.children)[hidden] == 0) & whole.term_text.has_text[hidden]]
        if len(leaves := np.sort(np.random.default_rng(0).permutation(leaves)[:_MOST_LEAVES])):
            facts = whole.facts.with_edges(edges[~np.isin(edges.pairs[:, 0], leaves)])
            context = replace(trial.context, facts=facts)
            text = NewTermText(context, leaves)
            if len(pairs := _candidates(context, text)):
                matrices.append(_evidence(context, text, pairs))
                truths.append(among(pairs, whole.facts.minimal_implications.pairs))
    if sum(truth.sum() for truth in truths) < MIN_HIDDEN:
        return None
    truth = np.concatenate(truths)
    return None if truth.all() else Ranker(np.concatenate(matrices), truth, np.ones(len(truth)))


def _candidates(context: RankingContext, text: NewTermText) -> Pairs:
    sources = text.sources
    points = context.points[torch.from_numpy(sources.astype(np.int64))]
    # No new term is another's parent, and each would take one of its few places.
    planes = context.planes.clone()
    planes[sources] = 0
    planes[sources, -1] = -(torch.finfo(planes.dtype).max ** 0.5)
    pairs = best_partners(points, planes, context.facts.ancestors[sources], PER_TERM)
    pairs[:, 0] = sources[pairs[:, 0]]
    pairs = distinct(pairs, text.candidates())
    return pairs[~np.isin(pairs[:, 1], sources)]


def _evidence(context: RankingContext, text: NewTermText, pairs: Pairs) -> NDArray[np.float32]:
    # A new term has no other relations, so the leaves that stand in for it may show none. And the
    # geometry has seen the leaves' text, and so scores them unlike a new term.
    facts = replace(context.facts, other_relations=Edges.of({}), logic=Logic())
    context = replace(context, facts=facts, unfair=Need.BALLS | Need.ALL_CANDIDATES)
    return as_matrix(registry.measure(context, pairs) | text.columns(pairs))


def _by_geometry(context: RankingContext, pairs: Pairs) -> NDArray:
    """Score the labels that hold a term about as surely as any, unless one below them does too."""
    inside, size = plain_score(context, pairs), context.size
    best = np.zeros(size)
    np.maximum.at(best, pairs[:, 0], inside)
    strong = pairs[inside >= _RIVAL_SHARE * best[pairs[:, 0]]]
    held = sparse.csr_array((np.ones(len(strong), bool), tuple(strong.T)), (size, size))
    higher = as_pairs(np.transpose((context.facts.close(held) @ context.parents).nonzero()))
    return inside * ~among(pairs, higher)


def _with_new_terms(context: RankingContext, model: Model, rows: Rows) -> RankingContext:
    """Return the context with the new terms as labels that have no edge and next to no extent."""
    points = torch.cat([block[0].cpu() for block in model.network.points(rows.matrix)])
    facts = replace(context.facts, terms=(*context.facts.terms, *rows.terms))
    geometry = replace(
        context.geometry,
        directions=torch.cat([context.geometry.directions, torch.zeros_like(points[:, :-1])]),
        offsets=torch.cat([context.geometry.offsets, torch.full((len(points),), MAX_OFFSET)]),
    )
    term_text = TermText(facts.terms, ids_are_names=True)
    return RankingContext(facts, geometry, torch.cat([context.points, points]), term_text, None)
