"""Whether an edge joins the right terms by the wrong one of ``is_a`` and ``part_of``."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Pattern, Signal, rows_of
from hexlearn.curation.signals.heads import NounPhrases
from hexlearn.curation.text.term_text import EditCounts, Keys, edits
from hexlearn.errors import plural
from hexlearn.graph.edges import Mask, Pairs, lookup

_NOTABLE = 0.4


class SwappedRelation(Signal):
    """The "parenchyma that is part of a nectary" is no nectary, and no part of parenchyma."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how far the definition, and edges that are worded alike, give the other one."""
        signs = self._by_definition, self._by_names[0], self._by_heads[0]
        exact = lookup(self.context.definitions.claims.exact, *self.pairs.T)
        return {
            "definition gives the other relation": self._by_definition * (0.5 + 0.5 * exact),
            "names give the other relation": self._by_names[0],
            "two signs give the other relation": np.median(signs, axis=0),
            "genus and whole are exchanged": self._by_definition * self._is_mutual,
        }

    def replacements(self) -> NDArray[np.str_]:
        """Return the relation that belongs in each edge's place, if the edge is wrong; or ""."""
        swapped = np.max([*self.columns().values()], axis=0) >= _NOTABLE
        return np.where(swapped, np.where(self._is_part, "is_a", "part_of"), "")

    def clauses(self) -> Iterator[Clause]:
        """Say what belongs in the edge's place, and what shows it."""
        for row in rows_of(self.replacements() != ""):
            yield Clause(row, f"the relation should be {self._other(row)}")
        for row in rows_of(self._by_definition >= _NOTABLE):
            both = ("a kind of", "a part of")[:: 1 if self._is_part[row] else -1]
            yield Clause(row, "its definition calls it {} the parent, not {} it".format(*both))
        for row in rows_of((self._by_definition >= _NOTABLE) & self._is_mutual):
            yield Clause(row, f"its {self._other(row)} edge looks swapped too")
        for (shares, counts), which in (
            (self._by_names, "differ in this way"),
            (self._by_heads, "end in these two words"),
        ):
            for row in rows_of(shares >= _NOTABLE):
                said = f"{{}} other edge[|s] between names that {which} [is|are] {self._other(row)}"
                yield Clause(row, plural(int(counts[row]), said))

    def patterns(self) -> Iterator[Pattern]:
        """Group the edges by the relation that they should have."""
        for row in rows_of(self.replacements() != ""):
            own = "part_of" if self._is_part[row] else "is_a"
            yield Pattern(row, f"{own} for {self._other(row)}", ())

    @cached_property
    def _stated(self) -> list[Pairs]:
        edges = self.context.facts.asserted_implications
        return [edges.pairs[edges.having([relation])] for relation in ("is_a", "part_of")]

    @cached_property
    def _is_part(self) -> Mask:
        return among(self.pairs, self._stated[1])

    @cached_property
    def _can_swap(self) -> Mask:
        """The edge has just one of the two relations, and the graph uses both."""
        uses_both = all(map(len, self._stated))
        return (among(self.pairs, self._stated[0]) != self._is_part) & uses_both

    @cached_property
    def _claimed(self) -> NDArray:
        """How surely the definition claims the edge's own relation, and the other."""
        claims = self.context.definitions.claims
        both = [lookup(table, *self.pairs.T) for table in (claims.genus, claims.whole)]
        return np.where(self._is_part, both[::-1], both)

    @cached_property
    def _by_definition(self) -> NDArray:
        own, other = self._claimed
        # "The part of the cytoskeleton made of actin" is still named as a kind of cytoskeleton.
        is_named_so = ~self._is_part & np.equal(*self._heads[self.pairs.T])
        return ((other - own) * self._can_swap * np.where(is_named_so, 0.3, 1)).clip(0)

    @cached_property
    def _is_mutual(self) -> Mask:
        """Whether the definition gives the other relation for an edge of each of the two."""
        edges = (SwappedRelation(self.context, each) for each in self._stated)
        kinds, parts = (each.sources[each._by_definition >= _NOTABLE] for each in edges)
        return np.isin(self.sources, np.intersect1d(kinds, parts))

    @cached_property
    def _by_names(self) -> tuple[NDArray, NDArray]:
        return self._against(*(edits(self.text.name_hashes, each) for each in self._with_stated))

    @cached_property
    def _by_heads(self) -> tuple[NDArray, NDArray]:
        weights = np.array([1 << 32, 1])
        return self._against(*(1 + self._heads[each] @ weights for each in self._with_stated))

    @property
    def _heads(self) -> NDArray:
        return self.context.table(NounPhrases).heads

    @property
    def _with_stated(self) -> list[Pairs]:
        return [self.pairs, *self._stated]

    def _against(self, keys: Keys, of_kinds: Keys, of_parts: Keys) -> tuple[NDArray, NDArray]:
        """Return the share, and the number, of the other edges with each key that differ."""
        counts = EditCounts(of_kinds).count(keys), EditCounts(of_parts).count(keys)
        other, own = np.where(self._is_part, counts, counts[::-1]) * self._can_swap
        return other / (other + 4 * np.maximum(own - 1, 0) + 4) * (1 - self._claimed[0]), other

    def _other(self, row: int) -> str:
        return "is_a" if self._is_part[row] else "part_of"
