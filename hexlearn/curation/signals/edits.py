"""Whether existing edges join texts that differ as the source's and the target's do."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import expand, find, lengths, lowest_share
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import MOST_PRECEDENTS, Clause, Pattern, Signal, rows_of
from hexlearn.curation.text.term_text import EditCounts, TermText, edits
from hexlearn.errors import plural
from hexlearn.graph.edges import Pairs, as_pairs

_MANY_CASES, _SELDOM = 5, 0.3


class Edits(Signal):
    """From "heart growth" to "organ growth" is the same edit as from "heart" to "organ"."""

    needs = Need.TEXT

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the pairs with an edit that several edges have, unless the balls find those."""
        if Need.BALLS in context.has:
            return as_pairs([])
        text, edges = context.term_text, context.edges.pairs
        keys, first, uses = np.unique(edits(text.name_hashes, edges), True, False, True)
        examples = edges[first[(uses > 1) & (keys != 0)]]
        return np.concatenate([as_pairs([]), *(pairs for _, pairs in alike_pairs(text, examples))])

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
        holds, cases = self._cases
        return columns | {
            "name edit holds": lowest_share(holds, cases),
            "name edit fails": lowest_share(cases - holds, cases),
            "name edit open": np.log1p(cases - holds),
        }

    def clauses(self) -> Iterator[Clause]:
        """Count the edges with the same edit of the name, and with its reverse."""
        known = EditCounts(self._edge_keys)
        forwards, backwards = known.count(self._keys), known.count(-self._keys)
        for row in rows_of(forwards):
            said = "{} existing [edge joins|edges join] names that differ in the same way"
            yield Clause(row, plural(forwards[row], said))
        holds, cases = self._cases
        for row in rows_of((cases >= _MANY_CASES) & (holds < _SELDOM * cases)):
            said = f"of {cases[row]:,} pairs of names that differ so, only {{}} [is|are] joined"
            yield Clause(row, plural(holds[row], said), False)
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
    def _cases(self) -> tuple[NDArray, NDArray]:
        """The other pairs of names with the same edit that the graph joins, and all of them.

        They are sought only where some are joined.
        """
        holds = self.context.entailed_edits["name"].count(self._keys)
        rows = np.flatnonzero(holds)
        _, first, places = np.unique(self._keys[rows], return_index=True, return_inverse=True)
        found, cases = np.zeros(len(first), np.int64), np.zeros(len(holds), np.int64)
        for examples, _ in alike_pairs(self.text, self.pairs[rows[first]]):
            found += np.bincount(examples, minlength=len(found))
        cases[rows] = found[places] - 1
        return holds, np.maximum(cases, holds)

    @cached_property
    def _keys(self) -> NDArray:
        return edits(self.text.name_hashes, self.pairs)

    @cached_property
    def _edge_keys(self) -> NDArray:
        return edits(self.text.name_hashes, self.context.edges.pairs)


def alike_pairs(text: TermText, examples: Pairs) -> Iterator[tuple[NDArray, Pairs]]:
    """Yield in blocks the pairs of names that differ as an example does, each after its place.

    The search starts from the rarest word that the edit drops or adds.
    """
    words, hashes = text.name_words, text.name_hashes
    changed, keys = (words[examples[:, 0]] - words[examples[:, 1]]).tocoo(), edits(hashes, examples)
    holders, by_hash = sparse.csr_array(words.T), np.argsort(hashes)
    order = np.lexsort((lengths(holders)[changed.col], changed.row))
    rarest = order[np.diff(changed.row[order], prepend=-1) != 0]
    for block, owners, entries in expand(holders, changed.col[rarest]):
        at, own = rarest[block[owners]], holders.indices[entries]
        example, step = changed.row[at], changed.data[at].astype(np.int64)
        other = find(hashes[by_hash], hashes[own] - step * keys[example])
        pairs = np.where(step > 0, [own, by_hash[other]], [by_hash[other], own]).T
        yield example[other >= 0], as_pairs(pairs[other >= 0])


def _in_words(source: Sequence[str], target: Sequence[str]) -> str:
    dropped = " ".join(word for word in source if word not in target)
    added = " ".join(word for word in target if word not in source)
    if dropped and added:
        return f"'{dropped}' becomes '{added}'"
    return f"'{dropped}' is dropped" if dropped else f"'{added}' is added" if added else ""
