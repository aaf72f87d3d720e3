"""Whether the ontology leaves many pairs of the same form unjoined, and so does it on purpose."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import best_of, find, lowest_share
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.signals.edits import alike_pairs
from hexlearn.curation.signals.heads import NounPhrases
from hexlearn.curation.text.term_text import edits
from hexlearn.graph.edges import pair_keys

_MANY = 5


class Counterexamples(Signal):
    """If no "X gene" is part of its "X", then neither is one more."""

    needs = Need.TEXT
    costly = True

    def columns(self) -> Columns:
        """Return how often the relation fails where a name holds another's as this one does."""
        context, known, words = self.context, self.text.containments, self.text.name_words
        heads, holds = context.table(NounPhrases).heads, context.holds(known)
        places = find(pair_keys(known), pair_keys(self.pairs))
        rows = np.flatnonzero(places >= 0)
        same_head = np.equal(*heads[known.T])
        groups = {"form": same_head.astype(int), "head": 2 * heads[known[:, 0]] + same_head}
        values = {}
        for name, group in groups.items():
            hits, cases = (np.bincount(group, each)[group[places[rows]]] for each in (holds, None))
            values[f"such a {name} holds"] = lowest_share(hits, cases - 1)
            values[f"such a {name} fails"] = lowest_share(cases - 1 - hits, cases - 1)
        # A word counts once where the two names have one head, and once where they do not.
        dropped = sparse.csr_array(words[known[:, 0]] > words[known[:, 1]]).tocoo()
        keys = 2 * dropped.col + same_head[dropped.row]
        hits, cases = (np.bincount(keys, each) for each in (holds[dropped.row], None))
        failing = lowest_share((cases - 1 - hits).clip(0), (cases - 1).clip(0))
        keyed = sparse.csr_array((dropped.data, (dropped.row, keys)), (len(known), len(failing)))
        values["such a dropped word fails"] = best_of(keyed, places[rows], lambda _, w: failing[w])
        columns = {name: np.zeros(len(self.pairs), np.float32) for name in values}
        for name, column in columns.items():
            column[rows] = values[name]
        return columns | {"name edit never holds": np.log1p(self._unjoined)}

    def clauses(self) -> Iterator[Clause]:
        """Count the other pairs with the same edit, if none of them is joined."""
        for row in rows_of(self._unjoined >= _MANY):
            said = f"none of {self._unjoined[row]:,} other pairs of names that differ so is joined"
            yield Clause(row, said, False)

    @cached_property
    def _unjoined(self) -> NDArray:
        keys = edits(self.text.name_hashes, self.pairs)
        rows = np.flatnonzero((self.context.entailed_edits["name"].count(keys) == 0) & (keys != 0))
        _, first, places = np.unique(keys[rows], return_index=True, return_inverse=True)
        found, others = np.zeros(len(first), np.int64), np.zeros(len(keys), np.int64)
        for examples, _ in alike_pairs(self.text, self.pairs[rows[first]]):
            found += np.bincount(examples, minlength=len(found))
        others[rows] = (found[places] - 1).clip(0)
        return others
