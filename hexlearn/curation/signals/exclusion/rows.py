"""Whether the rows of two labels keep apart."""

from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import best_partners, distinct
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.graph.edges import Pairs
from hexlearn.graph.mining import mine_exclusions

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext

_SHARE_OF_NEIGHBOURS = 6
_CONVINCING_OVERLAP = 3.0


class RowsApart(Signal):
    """Two common labels that never meet are evidence. Two rare ones are not."""

    needs = Need.ROWS | Need.BALLS
    context: "RankingContext"

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the pairs that are close enough to be confused, and those that the rows show."""
        context = cast("RankingContext", context)
        assert context.targets is not None
        related = context.ancestors + context.descendants
        near = best_partners(*context.nearness, related, count // _SHARE_OF_NEIGHBOURS)
        return distinct(context.contrasts.siblings, near, mine_exclusions(context.targets))

    def columns(self) -> Columns:
        """Return :meth:`score`, and how deep each label's rows lie in the other's ball."""
        depths = self._depths()
        return {
            "rows apart": special.logit(self.score().clip(1e-6, 1 - 1e-6)),
            "depth, lower": depths.min(axis=0),
            "depth, higher": depths.max(axis=0),
            "angle": self.context.margins(self.pairs)[0],
        }

    def score(self) -> NDArray:
        """Return how surely each label's rows fall outside the other, from 0 to 1.

        Any two rare labels pass that test, so it is weighted by the rows that chance would share.
        """
        assert self.context.targets is not None
        first, second, _ = self.context.row_counts(self.pairs)
        expected = first * second / max(self.context.targets.shape[0], 1)
        outside = special.expit(-self._depths().max(axis=0).astype(np.float64))
        return outside * expected / (expected + _CONVINCING_OVERLAP)

    def _depths(self) -> NDArray:
        return np.stack([self.context.logits(self.pairs), self.context.logits(self.back)])
