"""How the source's own ball lies to the target's."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext


class Nesting(Signal):
    """Training nests the balls of the edges that it is shown, so this gives those edges away."""

    needs = Need.BALLS | Need.NESTING
    context: "RankingContext"

    def columns(self) -> Columns:
        """Return the angle, the margin, and the depth of the target's point in the source."""
        angle, inside, _ = self.context.margins(self.pairs)
        return {"angle": angle, "margin": inside, "depth reversed": self.context.logits(self.back)}

    def kept(self, implies: bool) -> Columns:
        """Keep the degrees by which the balls are nested, or apart."""
        if not self.context.geometry.has_balls:
            return {}
        _, inside, apart = self.context.margins(self.pairs)
        return {"margin": np.degrees(inside if implies else apart)}

    @staticmethod
    def recall(figures: Mapping[str, Any], implies: bool) -> Iterator[tuple[str, bool]]:
        """Say so if the relation holds between the balls."""
        if figures.get("margin", -1) >= 0:
            yield "its ball lies inside the target's" if implies else "their balls lie apart", True
