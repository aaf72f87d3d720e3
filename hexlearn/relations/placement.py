"""Find the direct parents of terms that are not in the graph yet."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.features.inputs import Rows
from hexlearn.graph.edges import Edges, Pairs
from hexlearn.model.trained import Model, Scores, Sets
from hexlearn.nn.labels import MAX_OFFSET
from hexlearn.relations import implications
from hexlearn.relations.calibration import MIN_HIDDEN, PER_TERM, trials_of
from hexlearn.relations.context import RankingContext, context_of, lengths
from hexlearn.relations.pairwise import among, best_partners, distinct
from hexlearn.relations.ranker import Ranker, as_matrix
from hexlearn.relations.term_text import TermText

# Evidence that needs the term's own ball, or that counts the other terms being ranked.
_UNFIT = ("geometry reversed", "angle", "margin", "open", "reliability", "words on edges")
_RIVAL_SHARE = 0.5
_OTHER_LABELS = 1e-6


def place_terms(model: Model, rows: Rows) -> Iterator[tuple[Scores, Sets]]:
    """Yield consistent scores, led by each term's best direct parent, and the predicted sets.

    A term lies deepest in the root, which says nothing. So its candidates are reranked by what
    told a parent from a higher ancestor for the leaves whose only edge training was not shown.
    """
    whole, size = context_of(model), len(model.graph.labels)
    ranker, chances = _fit_ranker(model, whole), None
    if ranker is not None:
        context = _with_new_terms(whole, model, rows)
        pairs = _candidates(context, np.arange(size, context.size))
        pairs = pairs[pairs[:, 1] < size]
        values = ranker.chances(_evidence(context, pairs)).astype(np.float32)
        chances = sparse.csr_array(
            (values, (pairs[:, 0] - size, pairs[:, 1])), (len(rows.ids), size)
        )
    start = 0
    for raw, _ in model.predict_blocks(rows.matrix, raw=True):
        if chances is None:
            strong = sparse.csr_array(raw >= _RIVAL_SHARE * raw.max(axis=1, keepdims=True))
            direct = raw * ~(whole.facts.close(strong) @ whole.parents).toarray()
        else:
            direct = chances[start : start + len(raw)].toarray()
        start += len(raw)
        scores = model.consistency.scores(np.maximum(direct, _OTHER_LABELS * raw))
        # Every term belongs somewhere, so its best parent is predicted however unsure.
        thresholds = np.minimum(scores.max(axis=1, keepdims=True), model.threshold)
        yield scores, model.consistency.choose(scores, thresholds)


def _fit_ranker(model: Model, whole: RankingContext) -> Ranker | None:
    matrices, truths = [], []
    for trial in trials_of(model, whole):
        context, hidden = trial.context, trial.hidden.implications
        alone = (lengths(context.parents) == 0) & (lengths(context.children) == 0)
        pairs = _candidates(context, np.unique(hidden[alone[hidden[:, 0]], 0]))
        if len(pairs):
            matrices.append(_evidence(context, pairs))
            truths.append(among(pairs, hidden))
    if sum(truth.sum() for truth in truths) < MIN_HIDDEN:
        return None
    truth = np.concatenate(truths)
    return Ranker(np.concatenate(matrices), truth, np.ones(len(truth)))


def _candidates(context: RankingContext, sources: NDArray) -> Pairs:
    points = context.points[torch.from_numpy(sources.astype(np.int64))]
    pairs = best_partners(points, context.planes, context.facts.ancestors[sources], PER_TERM)
    pairs[:, 0] = sources[pairs[:, 0]]
    return distinct(pairs)


def _evidence(context: RankingContext, pairs: Pairs) -> NDArray[np.float32]:
    # A new term has no other relations, so the leaves that stand in for it may show none.
    context = replace(context, facts=replace(context.facts, other_relations=Edges.of({})))
    columns = implications.features(context, pairs)
    return as_matrix(
        {name: values for name, values in columns.items() if not name.endswith(_UNFIT)}
    )


def _with_new_terms(context: RankingContext, model: Model, rows: Rows) -> RankingContext:
    """Return the view with the new terms as labels that have no edge and next to no extent."""
    points = torch.cat([block[0].cpu() for block in model.network.points(rows.matrix)])
    facts = replace(context.facts, terms=(*context.facts.terms, *rows.terms))
    geometry = replace(
        context.geometry,
        directions=torch.cat([context.geometry.directions, torch.zeros_like(points[:, :-1])]),
        offsets=torch.cat([context.geometry.offsets, torch.full((len(points),), MAX_OFFSET)]),
    )
    term_text = TermText(facts.terms, ids_are_names=True)
    return RankingContext(facts, geometry, torch.cat([context.points, points]), term_text, None)
