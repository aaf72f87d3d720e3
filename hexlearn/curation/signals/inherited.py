"""Whether the source's ancestors have the target's words, and where its own words lead."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import find, lengths, lowest_share, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Signal
from hexlearn.graph.edges import pair_keys


class InheritedWords(Signal):
    """A word of the target that the source has nowhere is a claim with nothing behind it."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return the target's words that the source has, and how far its words foretell a place."""
        context, text, pairs = self.context, self.text, self.pairs
        words, weights = text.name_words, text.name_vectors.power(2)
        # Of the terms with a word, the share that lie under each label.
        shares = sparse.diags_array(1 / (words.sum(axis=0) + 1)) @ (words.T @ context.ancestors)
        contained = text.containments
        holds = np.bincount(contained[:, 1], context.holds(contained), context.size)
        cases = np.bincount(contained[:, 1], minlength=context.size)
        contains = find(pair_keys(contained), pair_keys(pairs)) >= 0
        known = sparse_dots(words, self._known, self.back)
        telling = sparse_dots(words, sparse.csr_array(shares.T).power(3), pairs)
        return {
            "inherited words": sparse_dots(weights, self._inherited, self.back),
            "foreign words": np.log1p(lengths(words)[self.targets] - known),
            "telling word": telling ** (1 / 3),
            "telling name": contains * lowest_share(holds, cases)[self.targets],
            "misleading name": contains * lowest_share(cases - holds, cases)[self.targets],
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the target's words that the source has nowhere."""
        text = self.text
        foreign = sparse.csr_array(text.name_words[self.targets] > self._known[self.sources])
        for row, columns in enumerate(np.split(foreign.indices, foreign.indptr[1:-1])):
            if words := {text.vocabulary[column] for column in columns}:
                name = text.name_tokens[self.targets[row]]
                listed = ", ".join(f"'{word}'" for word in name if word in words)
                said = f"neither its text nor its ancestors' names have the target's {listed}"
                yield Clause(row, said, False)

    @cached_property
    def _inherited(self) -> sparse.csr_array:
        return (self.context.kinds.ancestors @ self.text.name_words).sign()

    @cached_property
    def _known(self) -> sparse.csr_array:
        return (self._inherited + self.text.title_words + self.text.definition_words).sign()
