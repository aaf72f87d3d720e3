"""Find the word by which one name contrasts with another, as "liquid" does with "gas".

A *swap* is a word that only the first name has, with one that only the second has. It is a
contrast if English says so (``axes.py``), if the ontology declares it one, or if it often leads
from a term to a sibling and seldom to an ancestor. Missing parents, suspect edges and exclusions
all ask this one detector.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.pairwise import distinct, expand, find, lengths, sparse_dots
from hexlearn.curation.text.axes import Kind, against, axes_of, known_contrast, phrase_words
from hexlearn.curation.text.term_text import (
    EditCounts,
    Keys,
    TermText,
    edits,
    flags,
    function_words,
    word_hash,
)
from hexlearn.graph.closure import blocks, ranges
from hexlearn.graph.edges import Mask, Pairs, as_pairs, lookup, pair_keys, pairs_from_keys
from hexlearn.graph.exclusions import sibling_pairs
from hexlearn.graph.hexgraph import HexGraph

_MIN_SIBLING_SWAPS = 2
_WEIGHT_OF_NESTING = 5
_MIN_DECLARED = 0.4
_LARGEST_SET = 12
_UNION = re.compile(r"[/&]| (?:or|and|vs) ", re.IGNORECASE)


@dataclass(frozen=True)
class Swaps:
    """The surest contrast of each of some pairs of names.

    Attributes:
        words: The places in the vocabulary of the first name's word and the second's, or -1.
        kinds: A :class:`Kind`.
        learned: How well the swap sets siblings apart here, as the log of a count.
    """

    words: Pairs
    kinds: NDArray[np.int8]
    learned: NDArray[np.float32]

    @property
    def found(self) -> Mask:
        """Which pairs have a contrast."""
        return self.words[:, 0] >= 0


class Contrasts:
    """The contrasts among the names of one graph.

    Attributes:
        joining: The words that only join others, such as "of".
        vocabulary: The other words of the names.
        words: Row ``i`` is 1 at the words of label ``i``'s name.
        codes: Each word's hash.
        hashes: The sum of the codes of each name.
    """

    def __init__(self, facts: HexGraph, text: TermText) -> None:
        self._facts, self._text = facts, text
        self.joining, index = function_words(text.name_tokens), dict[str, int]()
        names = zip(facts.terms, text.name_tokens, strict=True)
        phrases = (phrase_words(term.name or term.id, name, self.joining) for term, name in names)
        rows = [sorted({index.setdefault(word, len(index)) for word in name}) for name in phrases]
        self.vocabulary, self.words = list(index) or [""], flags(rows, len(index))
        self.codes: Keys = np.array([word_hash(word) for word in self.vocabulary], np.int64)
        self.hashes: Keys = self.words.astype(np.int64) @ self.codes

    def between(self, pairs: Pairs) -> Swaps:
        """Return the surest contrast of each pair's names."""
        size = len(pairs)
        best = Swaps(np.full((size, 2), -1, np.int32), np.zeros(size, "i1"), np.zeros(size, "f"))
        for block in blocks(lengths(self.words)[pairs.T].prod(axis=0).astype(np.int64)):
            rows, swaps = self.swaps(pairs[block])
            kinds, learned = self.kinds(swaps), lookup(self._learned, *swaps.T)
            order = np.flatnonzero((kinds > 0) | (learned > 0))
            order = order[np.lexsort((learned[order], kinds[order]))]
            for kept, column in ((best.words, swaps), (best.kinds, kinds), (best.learned, learned)):
                kept[block][rows[order]] = column[order]
        return best

    def exchanges(self, pairs: Pairs) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return the words that only each pair's first name has, and those only its second has."""
        first, second = self.words[pairs[:, 0]], self.words[pairs[:, 1]]
        return sparse.csr_array(first > second, dtype="f"), sparse.csr_array(
            second > first, dtype="f"
        )

    def swaps(self, pairs: Pairs) -> tuple[NDArray, Pairs]:
        """Return every swap of each pair, after the place of its pair."""
        dropped, added = self.exchanges(pairs)
        cells = added.tocoo()
        counts = np.diff(dropped.indptr)[cells.row]
        old = dropped.indices[ranges(dropped.indptr[cells.row], counts)]
        swaps = np.stack([old, np.repeat(cells.col, counts)], axis=1)
        return np.repeat(cells.row, counts), as_pairs(swaps)

    def kinds(self, swaps: Pairs) -> NDArray[np.int8]:
        """Return the :class:`Kind` of each swap."""
        kinds, words = np.zeros(len(swaps), np.int8), self.vocabulary
        related = sparse_dots(self._axes, self._axes, swaps) > 0
        keys, places = np.unique(pair_keys(swaps[related]), return_inverse=True)
        known = [known_contrast(words[a], words[b])[0] for a, b in pairs_from_keys(keys).tolist()]
        kinds[related] = np.array(known, np.int8)[places]
        declared = lookup(self.declared, *swaps.T) >= _MIN_DECLARED
        kinds[declared & (kinds == Kind.NONE)] = Kind.DECLARED
        return kinds

    def spell(self, swap: NDArray) -> tuple[str, str]:
        """Return the two words of a swap."""
        return self.vocabulary[swap[0]], self.vocabulary[swap[1]]

    def pattern(self, swap: NDArray) -> str:
        """Return what a swap has in common with its like, such as ``"hyper-" against "hypo-"``."""
        return known_contrast(*self.spell(swap))[1] or against(*self.spell(swap))

    def differ_in_one_word(self, pairs: Pairs) -> Mask:
        """Return which pairs of names have one word of their own each. They are *minimal pairs*."""
        first, second = lengths(self.words)[pairs.T]
        found = first == second
        found[found] = sparse_dots(self.words, self.words, pairs[found]) == first[found] - 1
        return found

    def pairs_with(self, swaps: Pairs) -> tuple[NDArray, Pairs]:
        """Return the minimal pairs that have each swap, after the place of that swap."""
        holders = sparse.csr_array(self.words.T)
        turned = np.greater(*lengths(holders)[swaps.T])  # start from the rarer word
        swaps, found = (
            np.where(turned[:, None], swaps[:, ::-1], swaps),
            [np.zeros((0, 3), np.int32)],
        )
        for block, owners, entries in expand(holders, swaps[:, 0]):
            places, labels = block[owners], holders.indices[entries]
            others = self.with_swap(labels, swaps[places])
            found.append(np.stack([places, labels, others], axis=1)[others >= 0])
        rows = np.concatenate(found)
        return rows[:, 0], as_pairs(np.where(turned[rows[:, :1]], rows[:, :0:-1], rows[:, 1:]))

    def with_swap(self, labels: NDArray, swaps: Pairs) -> NDArray[np.int64]:
        """Return the label that is named as each is, but with the swap's second word; or -1."""
        wanted = self.hashes[labels] - self.codes[swaps[:, 0]] + self.codes[swaps[:, 1]]
        return np.append(self._by_hash, -1)[find(self.hashes[self._by_hash], wanted)]

    @cached_property
    def is_union(self) -> Mask:
        """Which names join alternatives, as "aplasia/hypoplasia" does. They cover both words."""
        return np.array([bool(_UNION.search(term.name)) for term in self._facts.terms], bool)

    @cached_property
    def minimal_pairs(self) -> Pairs:
        """The minimal pairs whose swap has a :class:`Kind`, each with its lower position first.

        A long series, such as "interleukin 1" to "interleukin 36", is left out.
        """
        cells = self.words.tocoo()
        frames = self.hashes[cells.row] - self.codes[cells.col]
        sets = defaultdict(list)
        for block, owners, entries in expand(self._axes, cells.col):
            keys = zip(
                frames[block[owners]].tolist(), self._axes.indices[entries].tolist(), strict=True
            )
            for key, label in zip(keys, cells.row[block[owners]].tolist(), strict=True):
                sets[key].append(label)
        few = (labels for labels in sets.values() if len(labels) <= _LARGEST_SET)
        known = as_pairs([pair for labels in few for pair in combinations(labels, 2)])
        declared = self.pairs_with(as_pairs(np.transpose(self.declared.nonzero())))[1]
        pairs = distinct(np.sort(np.concatenate([known, declared]), axis=1))
        return pairs[self.between(pairs).kinds > 0]

    @cached_property
    def stated(self) -> Pairs:
        """The pairs that the ontology declares disjoint or opposite."""
        return distinct(self._facts.asserted_exclusions.pairs, self._facts.opposites)

    @cached_property
    def declared(self) -> sparse.csr_array:
        """For each two words, the :attr:`stated` minimal pairs that have them.

        Two of many mutually disjoint labels say little about their words, and so count for less.
        """
        degrees = np.bincount(self.stated.ravel(), minlength=len(self.hashes))
        counts = self._count_swaps(self.stated, degrees[self.stated].prod(axis=1) ** -0.5)
        return sparse.csr_array(counts + counts.T)

    @cached_property
    def on_edges(self) -> sparse.csr_array:
        """For each two words, the implications that drop the first and add the second."""
        dropped, added = self.exchanges(self._facts.asserted_implications.pairs)
        return sparse.csr_array(dropped.T @ added)

    @cached_property
    def siblings(self) -> Pairs:
        """The sorted pairs of labels that have a common parent."""
        namespaces = [term.namespace for term in self._facts.terms]
        return distinct(sibling_pairs(self._facts.minimal_implications.pairs, namespaces)[0])

    @cached_property
    def sibling_edits(self) -> EditCounts:
        """How often each edit of a whole name, either way round, leads to a sibling."""
        return EditCounts(np.abs(edits(self._text.name_hashes, self.siblings)))

    @cached_property
    def _by_hash(self) -> NDArray[np.intp]:
        return np.argsort(self.hashes, kind="stable")

    @cached_property
    def _learned(self) -> sparse.csr_array:
        apart = self._count_swaps(self.siblings)
        apart = sparse.csr_array(apart + apart.T)
        apart.data[apart.data < _MIN_SIBLING_SWAPS] = 0
        nested = self._count_swaps(as_pairs(np.transpose(self._facts.ancestors.nonzero())))
        strength = sparse.csr_array(apart - _WEIGHT_OF_NESTING * nested)
        strength.data = np.log1p(strength.data.clip(0))
        return strength

    @cached_property
    def _axes(self) -> sparse.csr_array:
        """Row ``i`` is 1 at the axes that word ``i`` shares with another."""
        index: dict[str, int] = {}
        rows = [
            sorted(index.setdefault(axis, len(index)) for axis in axes_of(word))
            for word in self.vocabulary
        ]
        axes = flags(rows, len(index))
        return sparse.csr_array(axes[:, axes.sum(axis=0) > 1])

    def _count_swaps(self, pairs: Pairs, weights: NDArray | None = None) -> sparse.csr_array:
        minimal = self.differ_in_one_word(pairs)
        swaps, size = self.swaps(pairs[minimal])[1], len(self.vocabulary)
        counts = np.ones(len(swaps)) if weights is None else weights[minimal]
        return sparse.csr_array((counts, tuple(swaps.T)), (size, size), dtype=np.float32)
