"""Let a model answer in the terms of a newer release of its ontology, with no retraining."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.planning import Constraints, most_specific
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.evidence.unseen import UnseenLabels, placeable
from hexlearn.geometry.halfspaces import MAX_OFFSET
from hexlearn.graph.cooccurrence import pair_counts
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn.graph.exclusions import share_descendant
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.classifier import Classifier
from hexlearn.model.new_texts import with_new_labels
from hexlearn.model.trained import Model
from hexlearn.model.zero_shot import LabelNeighbours, fill_in


def for_graph(model: Model, graph: HexGraph) -> tuple[Classifier, list[Note]]:
    """Return the model over ``graph``'s labels, and what became of its own.

    A replaced id hands its ball to its successor, and an obsolete one is dropped. A new term gets
    a ball from the GNN or, in a linear model, from its text. A term with new trained descendants
    scores at least as they do.
    """
    if not isinstance(model, Classifier):
        raise HexlearnError(
            "--hex needs a model of instances. This one learned from an ontology's text: train it "
            "again on the newer release."
        )
    old = model.graph
    places = np.array([graph.index.get(graph.aliases.get(id_, id_), -1) for id_ in old.labels])
    trained = model.answers
    if 2 * np.count_nonzero(places[trained] >= 0) < np.count_nonzero(trained):
        raise HexlearnError(
            f"The graph of --hex holds only {np.count_nonzero(places[trained] >= 0):,} of the "
            f"model's {np.count_nonzero(trained):,} trained labels. Give a release of the same "
            "ontology, built with the same options."
        )
    sources = _sources(model, graph, places)
    kept, is_new = np.flatnonzero(sources >= 0), sources < 0
    inherit = _matrix(sources[kept], kept, (len(places), len(sources)))
    follow = _matrix(np.flatnonzero(places >= 0), places[places >= 0], inherit.shape)

    def relabel(closed: sparse.csr_array) -> sparse.csr_array:
        # The ancestors of a dropped label stay. Those along a deleted edge go.
        kept = np.flatnonzero(places >= 0)
        alive = closed @ _matrix(kept, kept, (len(places), len(places)))
        return graph.close(most_specific(old, alive) @ follow)

    geometry, rows = model.network.geometry, torch.from_numpy(sources.clip(0))
    directions = geometry.directions[rows]
    offsets = geometry.offsets[rows].masked_fill(torch.from_numpy(is_new), MAX_OFFSET)
    if not geometry.has_balls:
        directions[torch.from_numpy(is_new)] = 0
    observed, unseen = relabel(model.observed), model.source(UnseenLabels)
    evidence = tuple(
        each.relabelled(graph, relabel) for each in model.evidence if each is not unseen
    )
    threshold = model.threshold
    if isinstance(threshold, np.ndarray):
        threshold = np.where(is_new, np.median(threshold[trained]), threshold[sources])
    has_ball = trained if unseen is None else trained | unseen.placed
    now_trained = trained[sources] & ~is_new
    # Pairs of a trained label and an ancestor that training did not count it under.
    before = inherit.T @ old.ancestors @ inherit
    raised = (graph.ancestors > before)[np.flatnonzero(now_trained)].sum(axis=0) > 0
    result = replace(
        model,
        graph=graph,
        constraints=_constraints(model, graph, places, observed),
        evidence=evidence,
        network=replace(
            model.network, geometry=replace(geometry, directions=directions, offsets=offsets)
        ),
        threshold=threshold,
        targets=sparse.csr_array(model.targets @ inherit),
        by_text=None if model.by_text is None else sparse.csr_array(model.by_text @ inherit),
        observed=observed,
        points=model.points[rows],
    )
    placed = ((has_ball[sources] & ~is_new) | raised) & (result.support == 0)
    wanted = placeable(result.constraints, result.support) & is_new
    if model.label_gnn is not None and wanted.any():
        placed |= wanted
        neighbours = LabelNeighbours(result, np.flatnonzero(wanted))
        result = fill_in(result, model.label_gnn, neighbours.labels, neighbours.neighbourhoods())
    elif model.settings.solver == "linear" and model.settings.zero_shot:
        result, worded = with_new_labels(result, is_new & ~placed)
        placed[worded] = True
    result = result.with_source(UnseenLabels(placed, raised if raised.any() else None))
    return result, _notes(model, result, places, is_new)


def _sources(model: Classifier, graph: HexGraph, places: NDArray) -> NDArray:
    """Return the old label whose ball each new one takes, or -1. Of several, the commonest."""
    same_id = np.array([label in graph.index for label in model.graph.labels])
    order = np.lexsort((same_id, model.support))
    order = order[places[order] >= 0]
    sources = np.full(len(graph.labels), -1)
    sources[places[order]] = order
    return sources


def _matrix(rows: NDArray, columns: NDArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _constraints(
    model: Classifier, graph: HexGraph, places: NDArray, observed: sparse.csr_array
) -> Constraints:
    """Keep all of the newer implications, and the exclusions that neither it nor a row breaks."""
    exclusions = graph.asserted_exclusions
    earlier = places[model.constraints.enforced]
    earlier = as_pairs(earlier[(earlier >= 0).all(axis=1) & (earlier[:, 0] != earlier[:, 1])])
    if len(model.graph.asserted_exclusions):  # else they were mined, and no release can state them
        earlier = earlier[graph.excludes(earlier)]
    pairs = np.concatenate([earlier, exclusions.pairs[exclusions.declared()]])
    pairs = pairs[pair_counts(observed, pairs) == 0]
    pairs = pairs[~share_descendant(pairs, graph.asserted_implications.pairs, graph.ancestors)]
    enforced = Edges.of({"declared": pairs}, symmetric=True)
    nothing = graph.with_edges(Edges.of({}), Edges.of({}))
    return Constraints(graph.with_edges(exclusions=enforced), nothing, as_pairs([]), enforced.pairs)


def _notes(model: Classifier, result: Classifier, places: NDArray, is_new: NDArray) -> list[Note]:
    old, new = model.graph.labels, result.graph.labels
    by_support = np.argsort(-model.support, kind="stable")
    replaced = [
        f"{old[label]} by {new[places[label]]}"
        for label in by_support
        if places[label] >= 0 and new[places[label]] != old[label]
    ]
    dropped = [old[label] for label in by_support if places[label] < 0]
    scored = np.isin(np.arange(len(new)), result.consistency.scored)
    why = (
        "none of their ancestors is trained"
        if model.label_gnn is not None
        else "this model cannot place them. Train it again, on the newer release"
    )
    return [
        *tally("replaced_labels", "Followed {} replaced id[|s].", replaced),
        *tally("dropped_labels", "Dropped {} label[|s] that [is|are] obsolete or absent.", dropped),
        *tally(
            "new_labels",
            "Scored {} new label[|s] from [its|their] text and neighbours.",
            [new[label] for label in np.flatnonzero(is_new & scored)],
        ),
        *tally(
            "unscored_new_labels",
            f"{{}} new label[|s] score[s|] 0: {why}.",
            [new[label] for label in np.flatnonzero(is_new & ~scored)],
        ),
    ]
