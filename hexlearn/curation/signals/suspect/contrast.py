"""Whether a word of the child contrasts with one of its parent."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.pairwise import lengths, sparse_dots
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import Clause, Pattern, Signal, rows_of
from hexlearn.curation.text.axes import Kind
from hexlearn.curation.text.contrasts import Swaps
from hexlearn.errors import plural
from hexlearn.graph.edges import adjacency, lookup

_STEM = 4
_USUAL = 0.5


class ContrastingWord(Signal):
    """A "proximal epiphysis" is no "distal epiphysis". Every count leaves the edge itself out."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return the kind of contrast, and what shows it to be a slip or a convention."""
        kinds, found = self._swaps.kinds, self._swaps.found
        apart, alike = self._cases
        added = lengths(self.context.contrasts.exchanges(self.pairs)[1])
        return {
            "contrast": found,
            "contrast of places": kinds == Kind.PLACE,
            "contrast of numbers": kinds == Kind.NUMBER,
            "contrast of opposites": kinds >= Kind.DECLARED,
            "contrast among siblings": self._swaps.learned,
            "contrast keeps terms apart": apart / (apart + 10 * alike + 10),
            "contrast on other edges": np.log1p(alike),
            "contrast is usual": self._usual,
            "contrast is explained": self._explained,
            "contrast in the same place": self._same_place,
            "contrast alone": found & (added == 1),
            "under an opposite": self._opposites >= 0,
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the two words, and say how the ontology treats them elsewhere."""
        for row in rows_of(self._opposites >= 0):
            own = self._opposites[row] == self.sources[row]
            what = "the child" if own else f'its ancestor "{self.name(self._opposites[row])}"'
            yield Clause(row, f"the ontology states that {what} is the opposite of the parent")
        apart, alike = self._cases
        for row in rows_of(self._swaps.found):
            new = self._words(row)[1]
            yield Clause(row, f"it puts {self._group(row)}")
            if apart[row] > 1:
                said = "in {} other pairs of names that differ so, neither is above the other"
                yield Clause(row, plural(int(apart[row]), said))
            if alike[row]:
                yield Clause(
                    row, plural(int(alike[row]), "{} other edge[|s] do[es|] the same"), False
                )
            if self._explained[row]:
                yield Clause(row, f'the child\'s definition or synonyms say "{new}"', False)
            if self._usual[row] >= _USUAL:
                said = f'terms that share a word with the child often lie under "{new}"'
                yield Clause(row, said, False)

    def patterns(self) -> Iterator[Pattern]:
        """Group the edges that make one swap."""
        return (Pattern(row, self._group(row), ()) for row in rows_of(self._swaps.found))

    @cached_property
    def _swaps(self) -> Swaps:
        return self.context.contrasts.between(self.pairs)

    @cached_property
    def _cases(self) -> NDArray:
        """Count the unrelated minimal pairs that have each swap, and the other edges that do."""
        context, contrasts, found = self.context, self.context.contrasts, self._swaps.found
        swaps, places = np.unique(self._swaps.words[found], axis=0, return_inverse=True)
        owners, pairs = contrasts.pairs_with(swaps)
        unrelated = ~context.facts.implies(pairs) & ~context.facts.implies(pairs[:, ::-1])
        counts = np.zeros((2, len(found)))
        counts[0, found] = np.bincount(owners, unrelated, len(swaps))[places.ravel()]
        counts[1, found] = lookup(contrasts.on_edges, *swaps.T)[places.ravel()] - 1
        return counts.clip(0)

    @cached_property
    def _usual(self) -> NDArray:
        """How usual it is for a term with one of the child's words to lie under the parent's."""
        contrasts, found = self.context.contrasts, np.flatnonzero(self._swaps.found)
        dropped = contrasts.exchanges(self.pairs[found])[0].tocoo()
        needed, new = np.unique(self._swaps.words[found, 1], return_inverse=True)
        holders, cases = contrasts.words.T.tocsr(), np.stack([dropped.col, new[dropped.row]], 1)
        own = holders[needed]
        below = sparse.csr_array((own @ self.context.descendants).sign() - own)
        without = lengths(holders)[dropped.col] - sparse_dots(holders, own, cases)
        shares = (sparse_dots(holders, below, cases) - 1) / np.maximum(without - 0.5, 0.5)
        usual = np.zeros(len(self.pairs))
        np.maximum.at(usual, found[dropped.row], shares)
        return usual.clip(0, 1)

    @cached_property
    def _explained(self) -> NDArray:
        """Whether the child's other text has the parent's word, or its name a form of it."""
        explained, text = np.zeros(len(self.pairs), bool), self.text
        for row in rows_of(self._swaps.found):
            child, (old, new) = self.sources[row], self._words(row)
            texts = (text.definition_of(child), *map(" ".join, text.synonym_tokens[child]))
            others = (word for word in text.name_tokens[child] if word not in old)
            explained[row] = any(f" {new} " in f" {each} " for each in texts) or (
                new.isalpha() and any(word[: _STEM + 1] == new[: _STEM + 1] for word in others)
            )
        return explained

    @cached_property
    def _same_place(self) -> NDArray:
        """Whether the two words stand before the same word, but for its ending, or both last."""

        def following(label: int, word: str) -> str:
            return f" {self.text.names[label]} ".partition(f" {word} ")[2].split(" ")[0][:_STEM]

        same = np.zeros(len(self.pairs), bool)
        for row in rows_of(self._swaps.found):
            same[row] = len(set(map(following, self.pairs[row], self._words(row)))) == 1
        return same

    @cached_property
    def _opposites(self) -> NDArray:
        """The child or an ancestor of it that is the parent's stated opposite, or -1."""
        stated = self.context.facts.opposites
        both = adjacency(np.concatenate([stated, stated[:, ::-1]]), self.context.size)
        found = both[self.targets].multiply(self.context.ancestors[self.sources]).tocoo()
        labels = np.full(len(self.pairs), -1)
        labels[found.row] = found.col
        return labels

    def _words(self, row: int) -> tuple[str, str]:
        return self.context.contrasts.spell(self._swaps.words[row])

    def _group(self, row: int) -> str:
        return '"{}" under "{}"'.format(*self._words(row))
