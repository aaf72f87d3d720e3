"""Whether a child has nothing in common with its parent, as when an id was mistyped."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal, rows_of
from hexlearn.graph.edges import lookup

_UNLIKE = 0.05


class Misfit(Signal):
    """Odd wording alone is weak: many right edges have it."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return how unlike the child is to its parent's family."""
        return {"unlike its family": self._unlike}

    def clauses(self) -> Iterator[Clause]:
        """Say what the child lacks, and whether it would be left without a parent."""
        for row in rows_of(self._unlike >= 0.5):
            yield Clause(row, "its text has next to nothing in common with the parent's family")
        for row in rows_of(lengths(self.context.parents)[self.sources] <= 1):
            yield Clause(
                row, "it is the child's only parent, so removing it calls for another", False
            )

    @cached_property
    def _unlike(self) -> NDArray:
        """It is 1 where no word is shared with the parent or its other children, and falls fast."""
        text, pairs, children = self.text, self.pairs, self.context.children.astype(np.float32)
        words = sparse.csr_array(text.title_vectors + text.definition_vectors) / 2
        direct = lookup(children, self.targets, self.sources)
        to_family = sparse_dots(words, children @ words, pairs)
        to_family -= direct * words.power(2).sum(axis=1)[self.sources]
        others = np.maximum(lengths(children)[self.targets] - direct, 1)
        alike = np.maximum(sparse_dots(words, words, pairs), to_family / others)
        return _UNLIKE / (_UNLIKE + alike.clip(0)) * text.has_text[pairs].all(axis=1)
