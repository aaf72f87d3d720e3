"""Whether the child lacks a word of its parent that other children keep."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import group_maxima
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of

_NOTABLE = 0.3


class _Losses(NamedTuple):
    """Each word that a child lacks: its row, and the edges that offer the word and that keep it."""

    rows: NDArray
    words: NDArray
    offered: NDArray
    kept: NDArray

    @property
    def doubts(self) -> NDArray:
        return self.kept / (self.kept + 10 * (self.offered - self.kept - 1).clip(0) + 20)


class LostWord(Signal):
    """What lies under a "triangular bone" is called triangular, so a plain "toe bone" is odd."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how surely a word that the child lacks is handed down elsewhere."""
        losses = self._losses
        return {"loses a word": group_maxima(losses.rows, losses.doubts, len(self.pairs), 0)}

    def clauses(self) -> Iterator[Clause]:
        """Name the word that is kept most surely, and count the edges that keep it."""
        losses, doubts = self._losses, self._losses.doubts
        notable = sorted(rows_of(doubts >= _NOTABLE), key=doubts.__getitem__)
        for row, at in {int(losses.rows[at]): at for at in notable}.items():
            word = self.text.vocabulary[losses.words[at]]
            share = f"{losses.kept[at]:,.0f} of {losses.offered[at]:,.0f}"
            yield Clause(row, f'its text lacks "{word}", which {share} edges hand down')

    @cached_property
    def _losses(self) -> _Losses:
        text, edges = self.text, self.context.facts.asserted_implications.pairs
        named, own = text.name_words, (text.title_words + text.definition_words).sign()
        offered = named[edges[:, 1]]
        kept = offered.multiply(own[edges[:, 0]]).sum(axis=0)
        rows, words = (named[self.targets] > own[self.sources]).nonzero()
        rows, words = (each[text.has_text[self.sources[rows]]] for each in (rows, words))
        return _Losses(rows, words, offered.sum(axis=0)[words], kept[words])
