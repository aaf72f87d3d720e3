"""Whether the target's name is what the source's name is a name of, or merely occurs in it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import (
    best_of,
    find,
    lengths,
    lowest_share,
    ranks_within,
    row_means,
    sparse_dots,
)
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.text.term_text import flags
from hexlearn.graph.edges import Mask, Pairs, adjacency, as_pairs, lookup, pair_keys

_ENDS_A_PHRASE = frozenset(
    "across after along at between by due during for from in into involved of on per sensu than "  # noqa: SIM905
    "that through to towards under used via which with within without".split()
)
_LONGEST = 2


class Heads(Signal):
    """The *head* of "smooth muscle cell of the gut" is "cell". It is no muscle, and no gut."""

    needs = Need.TEXT

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the longest names within a term's own that have its head, or a synonym's."""
        table, words = context.table(NounPhrases), context.term_text.name_lengths
        if context.relation == "part_of":
            return as_pairs([])
        pairs = np.concatenate([table.narrowings, as_pairs(np.transpose(table.endings.nonzero()))])
        pairs = pairs[~context.holds(pairs)]
        return pairs[ranks_within(pairs[:, 0], words[pairs[:, 1]]) < _LONGEST]

    def columns(self) -> Columns:
        """Return where the target's head stands in the source's name, and what such heads do."""
        context, table, source, target = self.context, self._table, self.sources, self.targets
        heads, marked = table.heads, table.marked
        under = row_means(context.descendants) @ marked
        joined = marked.T.astype(np.float32) @ (context.direct @ marked)
        uses = np.bincount(heads)[heads[source]]
        on_edges = lookup(sparse.csr_array(joined), heads[source], heads[target])
        return {
            "same head": self._same_head,
            "target's head is a modifier": self._is_modifier,
            "target's head follows a preposition": self._follows,
            "target's head among ancestors": lookup(
                context.kinds.ancestors @ marked, source, heads[target]
            )
            > 0,
            "head under target": np.sqrt(lookup(under, target, heads[source])),
            "heads on edges": np.sqrt(on_edges / (uses + 1)),
            "a name ends with a name of the target": lookup(table.endings, source, target),
        } | self._narrowing()

    def clauses(self) -> Iterator[Clause]:
        """Warn of a mere mention, and name a synonym's ending."""
        if self.context.relation == "part_of":
            return
        names, words = self.text.name_tokens, self.text.name_words
        within = sparse_dots(words, words, self.pairs) == lengths(words)[self.targets]
        for row in rows_of(~within & lookup(self._table.endings, *self.pairs.T)):
            yield Clause(row, "its name or a synonym ends with the target's name or a synonym")
        for row in rows_of(within & (self._is_modifier | self._follows)):
            head = _split(names[self.sources[row]])[0][-1]
            yield Clause(
                row, f"its name is that of a '{head}', and only mentions the target", False
            )

    def _narrowing(self) -> Columns:
        """How often a name that adds words to another, under one head, lies under that one."""
        context, known, words = self.context, self._table.narrowings, self.text.name_words
        holds = context.holds(known).astype(np.float32)
        places = find(pair_keys(known), pair_keys(self.pairs))
        rows, usual = np.flatnonzero(places >= 0), (holds.sum() + 1) / (len(holds) + 2)
        added = sparse.csr_array(words[known[:, 0]] > words[known[:, 1]], dtype=np.float32)
        # The pair itself is among the cases, and is left out.
        by_word = (holds @ added + usual) / np.maximum(added.sum(axis=0), 1)
        hits, cases = (
            np.bincount(known[:, 1], each, context.size) for each in (holds, holds * 0 + 1)
        )
        hits, cases = hits[self.targets[rows]], cases[self.targets[rows]] - 1
        values = {
            "narrows the target": 1,
            "narrowings hold": usual,
            "narrowings of the target hold": lowest_share(hits, cases),
            "narrowings of the target fail": lowest_share(np.maximum(cases - hits, 0), cases),
            "an added word misleads": best_of(added, places[rows], lambda _, w: 1 - by_word[w]),
        }
        columns = {name: np.zeros(len(self.pairs), np.float32) for name in values}
        for name, column in columns.items():
            column[rows] = values[name]
        return columns

    @property
    def _table(self) -> "NounPhrases":
        return self.context.table(NounPhrases)

    @cached_property
    def _same_head(self) -> Mask:
        return np.equal(*self._table.heads[self.pairs.T])

    @cached_property
    def _is_modifier(self) -> Mask:
        return self._has_head(self._table.phrases) & ~self._same_head

    @cached_property
    def _follows(self) -> Mask:
        return self._has_head(self._table.tails) & ~self._same_head

    def _has_head(self, words: sparse.csr_array) -> Mask:
        return lookup(words, self.sources, self._table.heads[self.targets]) > 0


class NounPhrases:
    """Each name as a noun phrase.

    Attributes:
        heads: A number for each name's head.
        marked: Row ``i`` is 1 at that number.
        phrases: Row ``i`` holds the words up to the first preposition, and ``tails`` the rest.
        narrowings: The sorted pairs where the first name has the second's head and all its words.
        endings: Where a name or synonym, less its first words, is another label's.
    """

    def __init__(self, context: GraphContext) -> None:
        text, index = context.term_text, dict[str, int]()

        def numbers(words: Sequence[str]) -> list[int]:
            return [index.setdefault(word.removesuffix("s"), len(index)) for word in words]

        phrases, tails = zip(
            *(map(numbers, _split(name)) for name in text.name_tokens), strict=True
        )
        self.heads: NDArray = np.array([phrase[-1] for phrase in phrases])
        self.marked = flags([phrase[-1:] for phrase in phrases], len(index))
        self.phrases, self.tails = (
            flags([sorted(set(each)) for each in part], len(index)) for part in (phrases, tails)
        )
        self.narrowings = text.containments[np.equal(*self.heads[text.containments.T])]

        titles = [
            [name, *more] for name, more in zip(text.name_tokens, text.synonym_tokens, strict=True)
        ]
        labels = {tuple(title): label for label, own in enumerate(titles) for title in own[1:]}
        labels |= {tuple(name): label for label, name in enumerate(text.name_tokens)}
        found = [
            (label, labels[ending])
            for label, own in enumerate(titles)
            for title in own
            for start in range(1, len(_split(title)[0]))
            if (ending := tuple(title[start:])) in labels
        ]
        self.endings = adjacency(as_pairs(found), context.size)


def _split(name: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Return a name's words up to its head, and those after it. "complex II" has "complex"."""
    stop = next((at for at, word in enumerate(name) if at and word in _ENDS_A_PHRASE), len(name))
    while stop > 1 and (len(name[stop - 1]) < 3 or not name[stop - 1].isalpha()):
        stop -= 1
    return name[:stop] or [""], name[stop:]
