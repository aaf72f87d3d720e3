"""How deep the source's own point lies in the target's ball."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import (
    best_partners,
    dense_dots,
    distinct,
    group_maxima,
    lengths,
    ranks_within,
    sparse_dots,
)
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.graph.edges import Pairs, as_pairs

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext

_SHARE_FOR_TERMS = 0.4
_WHOLES = 4
_FAINT_BELIEF, _SHALLOW = 0.01, -20.0


class Balls(Signal):
    """The model's own belief. For an ontology alone, a term's point comes from its text."""

    needs = Need.BALLS
    context: "RankingContext"

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the labels in which each point lies deepest and, with rows, the nearest."""
        context = cast("RankingContext", context)
        if context.targets is None:
            pairs = context.table(_deepest)(round(_SHARE_FOR_TERMS * count))
            if context.relation != "part_of":
                return pairs
            pairs = pairs[lengths(context.descendants)[pairs[:, 1]] > 1]
            return pairs[ranks_within(pairs[:, 0], context.logits(pairs)) < _WHOLES]
        related, lists = context.ancestors + context.descendants, [as_pairs([])]
        if context.geometry.has_balls:
            lists.append(best_partners(context.points, context.planes, related, count))
        # Instances lie deepest in the commonest labels. A rare parent shows in its direction.
        lists.append(best_partners(*context.nearness, related, count // len(lists)))
        return distinct(*lists)

    def columns(self) -> Columns:
        """Return the depth, alone and beside that of the source's other candidates."""
        context, pairs, sources = self.context, self.pairs, self.sources
        # The balls were trained on every relation's edges, so a known ancestor is no rival.
        known = context.facts.implies(pairs)
        best = group_maxima(sources, np.where(known, -np.inf, self._logits), context.size, _SHALLOW)
        logits = np.where(known, best[sources], self._logits)
        lead = self.behind_best(logits)
        chances = np.exp(lead) / np.bincount(sources, np.exp(lead))[sources]
        belief = sparse.csr_array((chances, tuple(pairs.T)), shape=(context.size, context.size))
        belief.data[belief.data < _FAINT_BELIEF] = 0
        belief.eliminate_zeros()
        return {
            "depth in ball": logits,
            "depth behind best": lead,
            "depth rank": np.log1p(ranks_within(sources, logits)),
            "depth share": chances,
            "ball size": context.geometry.offsets.numpy()[self.targets],
            "points alike": dense_dots(context.places, context.places, pairs),
            "point in family": dense_dots(context.places, context.families, pairs),
            "belief above": sparse_dots(belief, context.ancestors, pairs),
            "belief below": sparse_dots(belief, context.descendants, pairs),
        }

    def kept(self, implies: bool) -> Columns:
        """Keep the depth of a term's point, or the score of a label's typical row."""
        context = self.context
        if context.targets is None and context.geometry.has_balls:
            depths = context.geometry.depths(context.points, self.pairs)
            return {"depth": np.asarray(depths, np.float32)}
        return {"score": special.expit(self._logits)}

    @staticmethod
    def recall(figures: Mapping[str, Any], implies: bool) -> Iterator[tuple[str, bool]]:
        """Say on which side of the target's boundary the source lies."""
        if (depth := figures.get("depth")) is not None:
            side = "inside" if depth >= 0 else "outside"
            yield (
                f"by its wording, the model puts the source {side} the target (depth {depth:.2f})",
                (depth >= 0) == implies,
            )
        counts = figures.get("supporting"), figures.get("contradicting")
        if (score := figures.get("score")) is not None and counts != (0, 0):
            own = "wording" if counts[0] is None else "typical row"
            yield f"the source's {own} scores {score:.2f} for the target", (score >= 0.5) == implies

    @cached_property
    def _logits(self) -> NDArray:
        return self.context.logits(self.pairs)


def _deepest(context: GraphContext) -> Callable[[int], Pairs]:
    """The balls do not tell the relations apart, so one search serves them all."""
    model, known = cast("RankingContext", context), context.facts.ancestors
    related, named = sparse.csr_array(known + known.T), context.term_text.name_lengths > 0
    asked = named if context.sources is None else named & context.sources

    @cache
    def search(count: int) -> Pairs:
        found = [as_pairs([])]
        for realm in np.unique(context.realms[asked]):
            inside = context.realms == realm
            sources, targets = np.flatnonzero(asked & inside), np.flatnonzero(named & inside)
            barred = sparse.csr_array(related[sources][:, targets])
            pairs = best_partners(model.points[sources], model.planes[targets], barred, count)
            found.append(as_pairs(np.stack([sources[pairs[:, 0]], targets[pairs[:, 1]]], axis=1)))
        return np.concatenate(found)

    return search
