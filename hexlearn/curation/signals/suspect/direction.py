"""Whether an edge runs the other way from those that are worded like it."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import lengths
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Pattern, Signal, rows_of
from hexlearn.curation.text.term_text import EditCounts, edits
from hexlearn.errors import plural
from hexlearn.graph.edges import Pairs, as_pairs, lookup

_NOTABLE = 0.1


class _Reversal(NamedTuple):
    """For each edge, a doubt from 0 to 1, the cases that run the other way, and a pair to show."""

    doubts: NDArray
    counts: NDArray
    shown: Pairs


class WrongDirection(Signal):
    """A "toe damage" is no "toe fracture", where every other fracture is a damage."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how firmly whole names, and single words, run the other way."""
        doubts = self._by_names.doubts, self._by_words.doubts
        return {
            "names run the other way": doubts[0],
            "names and words run the other way": np.sqrt(np.prod(doubts, axis=0)),
            "a union runs the other way": (doubts[0] >= _NOTABLE) & self._is_wider,
        }

    def clauses(self) -> Iterator[Clause]:
        """Count the cases that run the other way."""
        names, words = self._by_names, self._by_words
        for row in rows_of(names.doubts >= _NOTABLE):
            said = "in {} pair[|s] of names that differ in this way, the other one is the parent"
            yield Clause(
                row, f"it runs against its pattern: {plural(int(names.counts[row]), said)}"
            )
        for row in rows_of(np.minimum(names.doubts, words.doubts) >= _NOTABLE):
            old, new = self.context.contrasts.spell(words.shown[row])
            others = plural(int(words.counts[row]), "{} edge[|s] run[s|] the other way")
            yield Clause(row, f'it puts "{old}" under "{new}", and {others}')
        for row in rows_of(self.columns()["a union runs the other way"]):
            yield Clause(row, "the child's name joins alternatives, and the parent's does not")

    def patterns(self) -> Iterator[Pattern]:
        """Show a pair that runs the other way."""
        for row in rows_of(self._by_names.doubts >= _NOTABLE):
            yield Pattern(row, "", (" implies ".join(map(self.name, self._by_names.shown[row])),))

    @cached_property
    def _by_names(self) -> _Reversal:
        """Compare the edit of the whole name, or that with one word of the child left aside."""
        context, contrasts = self.context, self.context.contrasts
        entailed = as_pairs(np.transpose(context.facts.ancestors.nonzero()))
        known = EditCounts(edits(contrasts.hashes, entailed))
        rows, keys = self._edits(self.pairs)
        whole = np.arange(len(rows)) < len(self.pairs)
        reverse, same = known.count(-keys), np.maximum(known.count(keys) - whole, 0)
        # What many edges do is the ontology's style.
        style = np.maximum(EditCounts(self._edits(context.edges.pairs)[1]).count(keys) - 1, 0)
        doubts = (reverse / (reverse + 3 * same + style + np.where(whole, 1, 4))) ** 2
        doubts *= np.where(whole, 1, 0.6)
        # A parent whose words the child all has is never too narrow.
        doubts *= ((lengths(contrasts.exchanges(self.pairs)[1]) > 0) & ~self._joins_others)[rows]
        return self._worst(rows, doubts, reverse, entailed[known.example(-keys)])

    @cached_property
    def _by_words(self) -> _Reversal:
        contrasts = self.context.contrasts
        rows, swaps = contrasts.swaps(self.pairs)
        forward = np.maximum(lookup(contrasts.on_edges, *swaps.T) - 1, 0)
        backward = lookup(contrasts.on_edges, *swaps.T[::-1])
        uses = contrasts.exchanges(self.context.edges.pairs)[0].sum(axis=0)[swaps[:, 1]]
        doubts = backward / (backward + 5 * forward + 10) * np.sqrt(backward / (uses + 5))
        # Any further word of the child may be what makes it the narrower term.
        dropped, added = map(lengths, contrasts.exchanges(self.pairs))
        doubts *= (0.8 ** np.maximum(dropped - added, 0) * ~self._joins_others)[rows]
        return self._worst(rows, doubts, backward, swaps)

    @cached_property
    def _joins_others(self) -> NDArray:
        """Whether the parent's name is a union, as "A or B" is, and the child's is not."""
        return np.less(*self.context.contrasts.is_union[self.pairs.T])

    @cached_property
    def _is_wider(self) -> NDArray:
        return np.greater(*self.context.contrasts.is_union[self.pairs.T])

    def _edits(self, pairs: Pairs) -> tuple[NDArray, NDArray]:
        """Return each pair's edit, then those that keep one dropped word, after their pairs."""
        contrasts = self.context.contrasts
        dropped = contrasts.exchanges(pairs)[0]
        cells, whole = dropped.tocoo(), edits(contrasts.hashes, pairs)
        aside = (lengths(dropped)[cells.row] > 1) & (whole[cells.row] != 0)
        rows = np.concatenate([np.arange(len(pairs)), cells.row[aside]])
        kept = np.concatenate([np.zeros_like(whole), contrasts.codes[cells.col[aside]]])
        return rows, whole[rows] - kept

    def _worst(self, rows: NDArray, doubts: NDArray, counts: NDArray, shown: Pairs) -> _Reversal:
        size, order = len(self.pairs), np.argsort(doubts, kind="stable")
        worst = _Reversal(np.zeros(size), np.zeros(size), np.zeros((size, 2), np.int32))
        for kept, column in zip(worst, (doubts, counts, shown), strict=True):
            kept[rows[order]] = column[order]
        return worst
