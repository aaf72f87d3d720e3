"""How often the rows that carry the source carry the target too."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import lowest_share, ranks_within
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Signal
from hexlearn.errors import plural
from hexlearn.graph.cooccurrence import confident_pairs
from hexlearn.graph.edges import Pairs

if TYPE_CHECKING:
    from hexlearn.curation.ranking.context import RankingContext

_MIN_SHARE = 0.5


class Rows(Signal):
    """Counts of the training and validation rows."""

    needs = Need.ROWS
    context: "RankingContext"

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the labels that come with most of each label's rows."""
        context = cast("RankingContext", context)
        assert context.targets is not None
        together = confident_pairs(context.targets, 1, _MIN_SHARE)
        together = together[~context.holds(together)]
        _, parents, both = context.row_counts(together)
        return together[ranks_within(together[:, 0], both + 1 / (1 + parents)) < count]

    def columns(self) -> Columns:
        """Return the counts and the shares."""
        assert self.context.targets is not None
        children, parents, both = self.context.row_counts(self.pairs)
        share, total = both / np.maximum(children, 1), self.context.targets.shape[0]
        return {
            "rows": np.log1p(children),
            "has no rows": children == 0,
            "target's rows": np.log1p(parents),
            "target is rarer": parents < children,
            "share": share,
            "share at least": lowest_share(both, children),
            "share behind best": self.behind_best(share),
            "share reversed": both / np.maximum(parents, 1),
            "always": (both == children) & (both > 0),
            "rank among always": np.log1p(ranks_within(self.sources, share + 1e-3 / (1 + parents))),
            "surprise": np.log1p(-both * np.log((parents + 0.5) / (total + 1)) * share),
        }

    def kept(self, implies: bool) -> Columns:
        """Keep the numbers of rows that agree and disagree."""
        first, second, both = self.context.row_counts(self.pairs)
        return {
            "supporting": both if implies else first + second - 2 * both,
            "contradicting": first - both if implies else both,
        }

    @staticmethod
    def recall(figures: Mapping[str, Any], implies: bool) -> Iterator[tuple[str, bool]]:
        """Give those numbers."""
        agree, disagree = figures.get("supporting", 0), figures.get("contradicting", 0)
        if agree and implies:
            rows = plural(agree + disagree, "{} row[|s]")
            yield plural(agree, f"{{}} of the source's {rows} [carries|carry] the target"), True
        elif agree:
            both = plural(disagree, "{} [carries|carry] both")
            yield plural(agree, f"{{}} [row carries|rows carry] one of the two and {both}"), True
        if disagree:
            what = "the source without the target" if implies else "both"
            yield plural(disagree, f"{{}} [row carries|rows carry] {what}"), False
