"""Whether the source meets what the target's logical definition and relations demand."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.graph.hexgraph import HexGraph

_MOST_NAMED = 3


class Conditions(Signal):
    """A kind of the target would inherit each of the target's conditions."""

    def columns(self) -> Columns:
        """Return how many of the target's own conditions the source meets, and does not."""
        table = self.context.table(_Table)
        met = sparse_dots(table.stated, table.met, self.back)
        unmet = lengths(table.stated)[self.targets] - met
        return {
            "conditions met": np.log1p(met),
            "conditions unmet": np.log1p(unmet),
            "all conditions met": (met > 0) & (unmet == 0),
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the conditions."""
        columns = self.columns()
        for row in rows_of(columns["conditions met"]):
            yield Clause(row, f"like the target, it has {self._spell(row, met=True)}")
        for row in rows_of(columns["conditions unmet"]):
            unmet = self._spell(row, met=False)
            yield Clause(row, f"the target has {unmet}, which is not stated for the source", False)

    def _spell(self, row: int, met: bool) -> str:
        table, index = self.context.table(_Table), self.context.facts.index
        has, wanted = (
            matrix.indices[matrix.indptr[label] : matrix.indptr[label + 1]].tolist()
            for matrix, label in zip((table.met, table.stated), self.pairs[row], strict=True)
        )
        chosen = [table.names[each] for each in wanted if (each in has) == met]
        return " and ".join(
            f"{relation} {self.name(index[filler]) if filler in index else filler}"
            for relation, filler in chosen[:_MOST_NAMED]
        )


class _Table:
    """What each label's members must do, such as "develops_from osteoblast".

    They come from its logical definition and its other relations. A kind of it inherits them all.

    Attributes:
        names: The relation and the filler's id, for each column of the matrices.
        stated: Row ``i`` holds label ``i``'s own conditions.
        met: Row ``i`` holds all that follow from its own and its ancestors'.
    """

    def __init__(self, context: GraphContext) -> None:
        facts, above = context.facts, context.along("is_a").ancestors
        labels, opposites = facts.labels, set(map(frozenset, facts.opposites.tolist()))
        stated = {
            (source, (relation, labels[target]))
            for relation, pairs in facts.links.items()
            for source, target in pairs.tolist()
            if frozenset((source, target)) not in opposites
        }
        stated |= {
            (label, condition)
            for label, definition in facts.definitions.items()
            for condition in definition.differentia
        }
        self.names = sorted({condition for _, condition in stated})
        index = {condition: place for place, condition in enumerate(self.names)}
        weaker = [
            (place, index[relation, general])
            for (relation, filler), place in index.items()
            for general in _and_ancestors(facts, filler)
            if (relation, general) in index
        ]
        size = max(len(index), 1)
        self.stated = _matrix([(label, index[each]) for label, each in stated], len(labels), size)
        self.met = (above @ self.stated) @ _matrix(weaker, size, size)


def _and_ancestors(facts: HexGraph, label: str) -> list[str]:
    if (place := facts.index.get(label)) is None:
        return [label]
    above = facts.ancestors
    found = above.indices[above.indptr[place] : above.indptr[place + 1]]
    return [facts.labels[each] for each in found.tolist()]


def _matrix(cells: list[tuple[int, int]], rows: int, columns: int) -> sparse.csr_array:
    places = np.array(cells, np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells), bool), tuple(places)), (rows, columns))
