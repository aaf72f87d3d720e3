"""Whether the two names contradict each other, or differ as siblings' do."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import expand, lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.curation.text.axes import Kind
from hexlearn.curation.text.contrasts import Swaps
from hexlearn.curation.text.term_text import EditCounts, edits


class Contrasts(Signal):
    """A "liquid chromatograph" is very like a "gas chromatograph", and is none."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return the contrasts of the target with the source, and with its present parents."""
        text, pairs, parents = self.text, self.pairs, self.context.parents
        words, rivals = text.name_words, np.zeros(len(pairs), bool)
        adding = np.flatnonzero(sparse_dots(words, words, pairs) < lengths(words)[self.targets])
        for block, owners, entries in expand(parents, self.sources[adding]):
            rows = adding[block[owners]]
            both = np.stack([parents.indices[entries], self.targets[rows]], axis=1)
            rivals[rows[self.context.contrasts.differ_in_one_word(both)]] = True
        return {
            "name edit on siblings": np.log1p(self._on_siblings),
            "contrasting words": self._swaps.learned,
            "rival parent": rivals,
            "clash": self._swaps.kinds >= Kind.PLACE,
            "sure clash": self._swaps.kinds >= Kind.QUALITY,
            "other number or prefix": np.isin(self._swaps.kinds, (Kind.NUMBER, Kind.PREFIX)),
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the words that clash, and count the siblings that differ in the same way."""
        context, hashes = self.context, self.text.name_hashes
        for row in rows_of(self._swaps.kinds):
            old, new = context.contrasts.spell(self._swaps.words[row])
            yield Clause(row, f"its name has '{old}' where the target's has '{new}'", False)
        apart = self._on_siblings - (sparse_dots(context.parents, context.parents, self.pairs) > 0)
        joined = EditCounts(edits(hashes, context.edges.pairs)).count(edits(hashes, self.pairs))
        for row in rows_of(apart > joined + 1):
            said = f"in {apart[row]:,} other cases, names that differ so are siblings"
            yield Clause(row, said, False)

    @cached_property
    def _swaps(self) -> Swaps:
        return self.context.contrasts.between(self.pairs)

    @cached_property
    def _on_siblings(self) -> NDArray:
        keys = np.abs(edits(self.text.name_hashes, self.pairs))
        return self.context.contrasts.sibling_edits.count(keys)
