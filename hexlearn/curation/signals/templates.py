"""Whether the pair completes a template such as ``regulation of [X]``, or runs against one."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import find, ranks_within
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import MOST_PRECEDENTS, Clause, Pattern, Signal, rows_of
from hexlearn.graph.edges import Pairs, pair_keys

_NEAREST = 5
_MIN_RELIABILITY, _MOSTLY = 0.3, 0.5
_MANY_CASES = 4


class Templates(Signal):
    """If X lies under Y, then template(X) often lies under template(Y)."""

    needs = Need.TEXT

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return each term's nearest open analogies."""
        templates = context.templates
        likely = ~templates.holds & (templates.reliability >= _MIN_RELIABILITY)
        analogies = templates.pairs[likely]
        return analogies[ranks_within(analogies[:, 0], -templates.distance[likely]) < _NEAREST]

    def columns(self) -> Columns:
        """Return the figures of each pair's most reliable analogy."""
        templates, best = self.context.templates, self._best
        reliability = np.append(templates.reliability, 0)
        return {
            "template": best >= 0,
            "template share": reliability[best],
            "template support": np.log1p(np.append(templates.support, 0))[best],
            "template distance": np.log1p(np.append(templates.distance, 0))[best],
            "template reversed": reliability[self._reverse],
        }

    def clauses(self) -> Iterator[Clause]:
        """Give the analogy, and how often its template holds."""
        templates, mostly = self.context.templates, self._mostly
        for row in rows_of(self._best >= 0):
            best = self._best[row]
            follow = f"terms named '{templates.text(best)}' follow their X in"
            share = f"{templates.support[best]:,} of {templates.cases[best]:,}"
            if mostly[best]:
                first, second = map(self.name, templates.fillers[best])
                yield Clause(row, f"{first} lies under {second}, and {follow} {share} cases")
            elif templates.cases[best] >= _MANY_CASES:
                yield Clause(row, f"{follow} only {share} such cases", False)
        for row in rows_of(mostly[self._reverse]):
            first, second = map(self.name, templates.fillers[self._reverse[row]])
            yield Clause(
                row, f"{first} lies under {second}, which suggests the reverse edge", False
            )

    def patterns(self) -> Iterator[Pattern]:
        """Name the template, and give the first edges that follow it."""
        context, templates = self.context, self.context.templates
        direct = find(pair_keys(context.edges.pairs), pair_keys(templates.pairs))

        @cache
        def precedents(pattern: int) -> tuple[str, ...]:
            edges = direct[(templates.patterns == pattern) & (direct >= 0)]
            return tuple(map(context.spell_edge, edges[:MOST_PRECEDENTS].tolist()))

        for row in rows_of(self._mostly[self._best]):
            best = self._best[row]
            yield Pattern(row, templates.text(best), precedents(int(templates.patterns[best])))

    @cached_property
    def _best(self) -> NDArray:
        return self.context.templates.best(self.pairs)

    @cached_property
    def _reverse(self) -> NDArray:
        return self.context.templates.best(self.back)

    @cached_property
    def _mostly(self) -> NDArray[np.bool_]:
        """Which analogies' templates mostly hold. The last entry stands for no analogy."""
        templates = self.context.templates
        return np.append(templates.support >= _MOSTLY * templates.cases, False)
