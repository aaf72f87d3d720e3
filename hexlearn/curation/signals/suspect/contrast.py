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
from hexlearn.graph.edges import Pairs, adjacency, lookup

_STEM = 4
_USUAL = 0.5


class ContrastingWord(Signal):
    """A "proximal epiphysis" is no "distal epiphysis". Every count leaves the edge itself out."""

    needs = Need.TEXT

    def columns(self) -> Columns:
        """Return the kind of contrast, and what shows it to be a slip or a convention."""
        kinds, contrasts = self._swaps.kinds, self.context.contrasts
        apart, alike = self._cases
        added = lengths(contrasts.exchanges(self.pairs)[1])
        # Every column shrinks with what excuses the swap.
        open_ = self._swaps.found * (1 - self._usual) * np.where(self._explained, 0.4, 1)
        open_ *= np.where(np.less(*contrasts.is_union[self.pairs.T]), 0.2, 1)
        open_ *= np.where(self._is_mirrored, 0.1, 1) * np.where(self._same_order, 1, 0.3)
        open_ *= np.where((kinds == Kind.NUMBER) & ~self._same_place, 0.2, 1)
        # The posterior chamber is part of the anterior segment.
        is_kind = self.context.facts.is_a.implies(self.pairs)
        open_ *= np.where((kinds == Kind.PLACE) & ~is_kind, 0.05, 1)
        open_ /= np.sqrt(np.maximum(added, 1))
        is_minimal = contrasts.differ_in_one_word(self.pairs)
        columns = {
            "contrast of places": kinds == Kind.PLACE,
            "only opposites differ": (kinds >= Kind.PLACE) & is_minimal,
            "contrast keeps terms apart": apart / (apart + 10 * alike + 10),
            "contrast on no other edge": apart / (apart + 5) / (1 + alike),
            "contrast in the same place": self._same_place,
            "contrast shares the parent": self._holds(self._twins, self.targets),
            "contrast has its own parent": self._rivals >= 0,
        }
        return {name: open_ * values for name, values in columns.items()} | {
            "under an opposite": self._opposites >= 0
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the two words, and say how the ontology treats them elsewhere."""
        for row in rows_of(self._opposites >= 0):
            what = f'it is also a "{self.name(self._opposites[row])}", which'
            what = "the child" if self._opposites[row] == self.sources[row] else what
            yield Clause(row, f"{what} is stated to be disjoint from the parent, or its opposite")
        apart, alike = self._cases
        for row in rows_of(self._swaps.found):
            new = self._words(row)[1]
            yield Clause(row, f"it puts {self._group(row)}")
            if self._rivals[row] >= 0 and not self._is_mirrored[row]:
                yield Clause(row, f'"{self.name(self._rivals[row])}" has the child\'s own word')
            if self._is_mirrored[row]:
                twin, rival = self.name(self._twins[row]), self.name(self._rivals[row])
                yield Clause(row, f'"{twin}" lies under "{rival}" in the same way', False)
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
    def _rivals(self) -> NDArray:
        """The label that is named as the parent is, but with the child's word; or -1."""
        return self._renamed(self.targets, self._swaps.words[:, ::-1])

    @cached_property
    def _twins(self) -> NDArray:
        """The label that is named as the child is, but with the parent's word; or -1."""
        return self._renamed(self.sources, self._swaps.words)

    @cached_property
    def _is_mirrored(self) -> NDArray:
        """Raising what lowers a thing lowers it. Then the twin lies under the rival, by design."""
        return self._holds(self._twins, self._rivals)

    def _renamed(self, labels: NDArray, swaps: Pairs) -> NDArray:
        found, renamed = self._swaps.found, np.full(len(self.pairs), -1)
        renamed[found] = self.context.contrasts.with_swap(labels[found], swaps[found])
        return np.where((renamed[:, None] == self.pairs).any(axis=1), -1, renamed)

    def _holds(self, below: NDArray, above: NDArray) -> NDArray:
        pairs = np.stack([below, above], axis=1)
        return (pairs >= 0).all(axis=1) & self.context.holds(pairs.clip(0))

    @cached_property
    def _same_order(self) -> NDArray:
        """Whether no word stands before the swap in one name, and only after it in the other."""
        same, joining = np.zeros(len(self.pairs), bool), self.context.contrasts.joining
        for row in rows_of(self._swaps.found):
            (before, after), (first, last) = (
                (set(part.split()) - joining for part in self._around(label, word))
                for label, word in zip(self.pairs[row], self._words(row), strict=True)
            )
            same[row] = not (first & after - before or last & before - after)
        return same

    def _around(self, label: int, word: str) -> tuple[str, str]:
        return f" {self.text.names[label]} ".partition(f" {word} ")[::2]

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
        """Whether the two words stand before the same word, but for its ending, or both last.

        A number that stands last must follow the same word: "type 2" and "grade 3" do not clash.
        """

        def neighbour(label: int, word: str, is_number: bool) -> str:
            before, after = (part.split() for part in self._around(label, word))
            return "".join(after[:1] or before[-1:] * is_number)[:_STEM]

        same = np.zeros(len(self.pairs), bool)
        for row in rows_of(self._swaps.found):
            is_number = [bool(self._swaps.kinds[row] == Kind.NUMBER)] * 2
            same[row] = len(set(map(neighbour, self.pairs[row], self._words(row), is_number))) == 1
        return same

    @cached_property
    def _opposites(self) -> NDArray:
        """What the child is, and the parent is stated not to be; or -1. A part may be anything."""
        kinds = self.context.facts.is_a
        stated = np.concatenate([self.context.facts.opposites, kinds.clashing_exclusions.pairs])
        both = adjacency(np.concatenate([stated, stated[:, ::-1]]), self.context.size)
        barred = (kinds.ancestors @ both > kinds.ancestors)[self.targets]
        found = barred.multiply(kinds.ancestors[self.sources]).tocoo()
        labels = np.full(len(self.pairs), -1)
        labels[found.row] = found.col
        return np.where(kinds.implies(self.pairs), labels, -1)

    def _words(self, row: int) -> tuple[str, str]:
        return self.context.contrasts.spell(self._swaps.words[row])

    def _group(self, row: int) -> str:
        return '"{}" under "{}"'.format(*self._words(row))
