"""Whether the edge would bring a contrast in one level up, where the two names show none."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import best_of
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.text.axes import Kind
from hexlearn.graph.edges import as_pairs, lookup


class RivalParents(Signal):
    """An "IgG plasma cell" that lies under "long lived" is no parent of a "short lived" one."""

    needs = Need.TEXT
    costly = True

    def columns(self) -> Columns:
        """Return the contrasts of each term with the other's parents."""
        own, other = self._with_parents, self._with_new_parents
        return {
            "a parent clashes with target": own >= Kind.PLACE,
            "clash with target's parent": other >= Kind.PLACE,
            "a parent contrasts with target": self._contrasts(0, learned=True),
            "contrast with target's parent": self._contrasts(1, learned=True),
        }

    def clauses(self) -> Iterator[Clause]:
        """Say on which side the clash lies."""
        for row in rows_of(self._with_parents >= Kind.QUALITY):
            yield Clause(row, "the name of a present parent contradicts the target's", False)
        for row in rows_of(self._with_new_parents >= Kind.QUALITY):
            yield Clause(row, "its name contradicts that of the target's parent", False)

    @cached_property
    def _with_parents(self) -> NDArray:
        return self._contrasts(0)

    @cached_property
    def _with_new_parents(self) -> NDArray:
        return self._contrasts(1)

    def _contrasts(self, end: int, learned: bool = False) -> NDArray:
        """Return the strongest contrast once one ``end`` gives way to a parent of its own."""
        context, others = self.context, self.pairs[:, 1 - end]

        def contrast(rows: NDArray, parents: NDArray) -> NDArray:
            ends = (others[rows], parents) if end else (parents, others[rows])
            swaps = context.contrasts.between(as_pairs(np.stack(ends, axis=1)))
            shared = lookup(context.kinds.ancestors, others[rows], parents)
            return (swaps.learned if learned else swaps.kinds) * ~shared

        return best_of(context.parents, self.pairs[:, end], contrast)
