"""What the source's definition claims of the target."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import best_of, group_maxima, ranks_within, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.graph.edges import Pairs, as_pairs, lookup

_WORTH_ASKING, _WORTH_SAYING = 0.1, 0.3
_LIKELIEST = 3


class Definitions(Signal):
    """ "An X that is part of a Y" claims ``is_a X`` and ``part_of Y``, and nothing of a mention."""

    needs = Need.TEXT

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return what the definitions claim and the graph lacks."""
        cells = _claims(context)[0].tocoo()
        pairs = as_pairs(np.transpose(cells.coords))
        new = (cells.data >= _WORTH_ASKING) & ~context.holds(pairs)
        return pairs[new][ranks_within(pairs[new, 0], cells.data[new]) < _LIKELIEST]

    def columns(self) -> Columns:
        """Return the claims on the target and on its neighbours, and how alike the texts are."""
        context, text, pairs = self.context, self.text, self.pairs
        (own, other), claims = _claims(context), context.definitions.claims
        weights, above, cells = text.name_vectors.power(2), context.ancestors, own.tocoo()
        met = cells.data * context.holds(as_pairs(np.transpose(cells.coords)))
        under = sparse.csr_array(own @ context.kinds.ancestors)
        exact = lookup(claims.exact, *pairs.T)
        return {
            "claimed": self._claimed,
            "claimed exactly": self._claimed * exact,
            "claimed for the other relation": lookup(other, *pairs.T),
            "claimed in reverse": lookup(claims.genus + claims.whole, *self.back.T),
            "claimed below": (lookup(under, *pairs.T) - self._claimed).clip(0, 1),
            "claimed above": best_of(
                own,
                self.sources,
                lambda rows, up: (
                    lookup(own, self.sources[rows], up)
                    * lookup(above, self.targets[rows], up)
                    * (up != self.targets[rows])
                ),
            ),
            "another claim holds": group_maxima(cells.row, met, context.size, 0)[self.sources],
            "cited": lookup(claims.cited, *pairs.T),
            "mentioned": self._mentioned,
            "mentioned in reverse": lookup(claims.mentioned, *self.back.T),
            "has no definition": np.diff(text.definition_words.indptr)[self.sources] == 0,
            "target has no definition": np.diff(text.definition_words.indptr)[self.targets] == 0,
            "definition similarity": sparse_dots(
                text.definition_vectors, text.definition_vectors, pairs
            ),
            "target in definition": sparse_dots(weights, text.definition_words, self.back),
            "name in target's definition": sparse_dots(weights, text.definition_words, pairs),
        }

    def clauses(self) -> Iterator[Clause]:
        """Say what the definition calls the source."""
        wordings = ["a kind of", "a part of"]
        own, other = wordings[::-1] if self.context.relation == "part_of" else wordings
        otherwise = lookup(_claims(self.context)[1], *self.pairs.T)
        for row in rows_of(self._mentioned):
            if self._claimed[row] >= max(_WORTH_SAYING, otherwise[row]):
                yield Clause(row, f"its definition calls it {own} the target")
            elif otherwise[row] >= _WORTH_SAYING:
                yield Clause(row, f"its definition calls it {other} the target", False)
            else:
                yield Clause(row, "its definition mentions the target")

    @cached_property
    def _claimed(self) -> NDArray:
        return lookup(_claims(self.context)[0], *self.pairs.T)

    @cached_property
    def _mentioned(self) -> NDArray:
        return lookup(self.context.definitions.claims.mentioned, *self.pairs.T)


def _claims(context: GraphContext) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the chances of the context's relation, and of the other."""
    claims = context.definitions.claims
    both = claims.genus, claims.whole
    return (both[1], both[0]) if context.relation == "part_of" else both
