"""Whether existing edges join texts that differ as the source's and the target's do."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import MOST_PRECEDENTS, Clause, Pattern, Signal, rows_of
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.errors import plural


class Edits(Signal):
    """From "heart growth" to "organ growth" is the same edit as from "heart" to "organ"."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how often the edit of the name, and of the definition, marks an edge."""
        context, columns = self.context, Columns()
        for name, hashes in context.hashes.items():
            keys, known = edits(hashes, self.pairs), context.entailed_edits[name]
            on_edges = EditCounts(edits(hashes, context.edges.pairs))
            columns |= {
                f"{name} edit on edges": np.log1p(on_edges.count(keys)),
                f"{name} edit entailed": np.log1p(known.count(keys)),
                f"{name} edit reversed": np.log1p(known.count(-keys)),
            }
        return columns

    def clauses(self) -> Iterator[Clause]:
        """Count the edges with the same edit of the name, and with its reverse."""
        known = EditCounts(self._edge_keys)
        forwards, backwards = known.count(self._keys), known.count(-self._keys)
        for row in rows_of(forwards):
            said = "{} existing [edge joins|edges join] names that differ in the same way"
            yield Clause(row, plural(forwards[row], said))
        for row in rows_of(backwards > forwards):
            said = "{} edge[|s] between names that differ so run[s|] the other way"
            yield Clause(row, plural(backwards[row], said), False)

    def patterns(self) -> Iterator[Pattern]:
        """Name the edit, and give the first edges that have it."""
        order, names = np.argsort(self._edge_keys, kind="stable"), self.text.name_tokens
        starts, stops = (
            np.searchsorted(self._edge_keys[order], self._keys, side) for side in ("left", "right")
        )
        for row in rows_of((starts < stops) & (self._keys != 0)):
            edges = order[starts[row] : stops[row]][:MOST_PRECEDENTS]
            name = _in_words(names[self.sources[row]], names[self.targets[row]])
            yield Pattern(row, name, tuple(map(self.context.spell_edge, edges.tolist())))

    @cached_property
    def _keys(self) -> NDArray:
        return edits(self.text.name_hashes, self.pairs)

    @cached_property
    def _edge_keys(self) -> NDArray:
        return edits(self.text.name_hashes, self.context.edges.pairs)


def _in_words(source: Sequence[str], target: Sequence[str]) -> str:
    dropped = " ".join(word for word in source if word not in target)
    added = " ".join(word for word in target if word not in source)
    if dropped and added:
        return f"'{dropped}' becomes '{added}'"
    return f"'{dropped}' is dropped" if dropped else f"'{added}' is added" if added else ""
