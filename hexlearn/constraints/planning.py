"""Decide which constraints a run sees: drop what is contradicted, minimise, sample, mine."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.graph import cooccurrence
from hexlearn.graph.assumptions import without_contradicted
from hexlearn.graph.closure import ancestors
from hexlearn.graph.edges import Edges, Pairs, adjacency, as_pairs, lookup, pair_keys
from hexlearn.graph.exclusions import count_covering, share_descendant
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.mining import mine_exclusions, minimal_mined_implications
from hexlearn.settings import Settings

SIGNIFICANCE = 0.001
"""The level of Fisher's exact test, to enforce an assumed exclusion or mine a rare implication."""


@dataclass(frozen=True)
class Constraints:
    """The constraints of a run.

    Attributes:
        kept: The sampled share of the minimal graph. Only this shapes the model.
        withheld: The rest, for measuring recovery.
        mined: Implications that hold in every training row.
        enforced: The exclusions that no predicted set breaks.
    """

    kept: HexGraph
    withheld: HexGraph
    mined: Pairs
    enforced: Pairs
    notes: tuple[Note, ...] = ()

    def without(self, hidden: HeldOutEdges) -> "Constraints":
        """Return these constraints less some kept edges, and all that would give those away."""
        kept = hidden.remove_from(self.kept)
        # A mined edge gives a hidden one away if it lies on a path between that one's ends.
        closure = self._closure()
        children, parents = hidden.implications.T
        between = closure[children].multiply(closure.T.tocsr()[parents]).tocsr()
        on_a_path = lookup((between.T @ between).tocsr(), *self.mined.T).astype(bool)
        enforced = self.enforced[kept.excludes(self.enforced)]
        return replace(self, kept=kept, mined=self.mined[~on_a_path], enforced=enforced)

    def mined_back(self) -> NDArray[np.bool_]:
        """Return which withheld implications follow from the kept and the mined ones."""
        return lookup(self._closure(), *self.withheld.asserted_implications.pairs.T).astype(bool)

    def _closure(self) -> sparse.csr_array:
        if not len(self.mined):
            return self.kept.ancestors
        pairs = np.concatenate([self.kept.asserted_implications.pairs, self.mined])
        return ancestors(pairs, len(self.kept.labels))


def plan_for_ontology(graph: HexGraph, settings: Settings) -> Constraints:
    """Choose constraints when there are no instances, and so nothing to check a belief against."""
    exclusions = graph.asserted_exclusions
    trusted = exclusions.having(set(exclusions.names) - {"sibling"})
    count = int((~trusted).sum())
    message = plural(
        count, "Left out {} assumed sibling exclusion[|s]: there are no rows to check."
    )
    graph = graph.with_edges(exclusions=exclusions[trusted])
    kept, withheld = graph.sample(settings.sample_ratio, settings.seed)
    notes = (Note("assumed_exclusions", count, message),) if count else ()
    return Constraints(kept, withheld, as_pairs([]), kept.asserted_exclusions.pairs, notes)


def plan_for_instances(
    graph: HexGraph,
    annotated: sparse.csr_array,
    settings: Settings,
    given: sparse.csr_array | None = None,
) -> tuple[Constraints, sparse.csr_array]:
    """Choose constraints that agree with the training rows, and close those rows' labels.

    ``given`` are the training and the validation rows. An exclusion must hold in them all.
    """
    truth = graph.close(annotated)
    given = annotated if given is None else given
    checked = without_contradicted(graph, given)
    graph, notes = checked, checked.notes[len(graph.notes) :]
    kept, withheld = graph.sample(settings.sample_ratio, settings.seed)
    targets = truth if settings.closure == "full" else kept.close(most_specific(graph, truth))
    targets, support = _supported(targets, settings.min_support)

    mined = as_pairs([])
    if settings.mine_implications:
        mined = minimal_mined_implications(targets, kept, SIGNIFICANCE)
    if settings.mine_exclusions:
        groups = kept.asserted_exclusions.by_origin()
        known = groups.get("cooccurrence", as_pairs([]))
        found = _general_exclusions(targets, kept, mined, graph.close(given))
        groups["cooccurrence"] = np.concatenate([known, found])
        kept = kept.with_edges(exclusions=Edges.of(groups, symmetric=True))
    enforced = _enforced(graph, kept, withheld, targets)
    return Constraints(kept, withheld, mined, enforced, (*notes, *support)), targets


def most_specific(graph: HexGraph, closed: sparse.csr_array) -> sparse.csr_array:
    """Drop from each closed row the labels that another of its labels implies."""
    return closed > closed @ adjacency(graph.minimal_implications.pairs, len(graph.labels))


def _supported(targets: sparse.csr_array, least: int) -> tuple[sparse.csr_array, tuple[Note, ...]]:
    """Drop the labels with too few rows. Rows stay closed: no parent is rarer than its child."""
    counts = cooccurrence.label_counts(targets)
    if not counts.max() >= least:
        raise HexlearnError(
            f"No label has min_support = {least:,} training rows; the commonest has "
            f"{counts.max():,}. Set a lower min_support in a --config file."
        )
    unseen, rare = int((counts == 0).sum()), int(((counts > 0) & (counts < least)).sum())
    if not unseen + rare:
        return targets, ()
    reasons = [plural(unseen, "{} [has|have] no training row")] * bool(unseen)
    reasons += [plural(rare, f"{{}} [has|have] fewer than {least} (min_support)")] * bool(rare)
    message = (
        f"Trained {len(counts) - unseen - rare:,} of {len(counts):,} labels. "
        f"The rest score 0: {' and '.join(reasons)}."
    )
    supported = sparse.csr_array(targets.multiply(counts >= least)) if rare else targets
    supported.eliminate_zeros()
    return supported, (Note("unsupported_labels", unseen + rare, message),)


def _general_exclusions(
    targets: sparse.csr_array, kept: HexGraph, mined: Pairs, given: sparse.csr_array
) -> Pairs:
    """Return the exclusions that the rows support, less those that follow from others."""
    pairs, implications = mine_exclusions(targets), kept.asserted_implications.pairs
    pairs = pairs[cooccurrence.pair_counts(given, pairs) == 0]
    closure = ancestors(np.concatenate([implications, mined]), len(kept.labels))
    pairs = pairs[~share_descendant(pairs, implications, kept.ancestors)]
    return pairs[count_covering(pairs, pairs, closure) == 1]


def _enforced(
    graph: HexGraph, kept: HexGraph, withheld: HexGraph, targets: sparse.csr_array
) -> Pairs:
    edges = kept.asserted_exclusions
    first, second = cooccurrence.label_counts(targets)[edges.pairs.T]
    chance = cooccurrence.chance_of_never_meeting(first, second, targets.shape[0])
    tested = (chance < SIGNIFICANCE) | edges.having(["cooccurrence"])
    # Minimising can hide a declared exclusion behind an assumed one that is not enforced.
    declared = graph.asserted_exclusions.pairs[graph.asserted_exclusions.declared()]
    declared = declared[
        ~np.isin(pair_keys(declared), pair_keys(withheld.asserted_exclusions.pairs))
    ]
    return Edges.of({"a": edges.pairs[tested], "b": declared[kept.excludes(declared)]}).pairs
