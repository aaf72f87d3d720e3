"""Find what an existing edge's wording has against it, by how the graph treats the same words.

Every count leaves the edge itself out. Odd wording alone is no sign: most edges have it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import sparse_dots
from hexlearn.curation.ranking.result import Reasons
from hexlearn.curation.signals.disjointness import DisjointnessEvidence, exclusion_reasons
from hexlearn.curation.text.oppositions import function_words, in_words
from hexlearn.curation.text.term_text import EditCounts, edits, word_hash
from hexlearn.encoders.tokens import tokens
from hexlearn.graph.closure import ranges
from hexlearn.graph.edges import Pairs, adjacency, as_pairs, lookup
from hexlearn.graph.lookup import display_name

NOTABLE = 0.1
"""A weaker sign is not worth a sentence."""

_SAME_STEM = 4
_RARE_WORD = 3
_MIN_CASES = 3
_OPPOSITES, _OPPOSED_NAMES = 0.95, 0.8


class WordSwaps(NamedTuple):
    """For each edge, its most doubtful exchange of a word of the child for one of the parent.

    Attributes:
        apart: Pairs of names that differ in just these words, with neither above the other.
        forward: Other edges that make the same exchange.
        backward: Edges that make the reverse one.
        reversed_: Whether the doubt comes from ``backward``, as against ``apart``.
        mentioned: Whether the child's synonyms or definition hold the parent's word.
    """

    doubts: NDArray
    dropped: NDArray
    added: NDArray
    apart: NDArray
    forward: NDArray
    backward: NDArray
    reversed_: NDArray
    mentioned: NDArray


class EdgeDoubts:
    """The signs that implications of one graph are wrong. Each is from 0 to 1."""

    def __init__(self, context: GraphContext) -> None:
        self._context, self._text = context, context.term_text
        self._names, self._edges = self._text.name_tokens, context.facts.asserted_implications

    def doubts(self, pairs: Pairs) -> NDArray[np.float64]:
        """Return the chance that any sign holds, as if they were independent."""
        signs = (
            self._word_swaps(pairs).doubts,
            self._against_pattern(pairs)[0],
            _OPPOSITES * (self._opposite_above(pairs) >= 0),
            _OPPOSED_NAMES * np.array([bool(key) for key in self._opposed_names(pairs)], bool),
        )
        return 1 - np.prod([1 - sign for sign in signs], axis=0)

    def reasons(self, pairs: Pairs) -> list[Reasons]:
        """Return for each edge why it may be wrong (supporting), and why it may not."""
        swaps, vocabulary = self._word_swaps(pairs), self._vocabulary
        patterns, counts, examples = self._against_pattern(pairs)
        opposites, keys = self._opposite_above(pairs), self._opposed_names(pairs)
        alone = np.diff(self._context.parents.indptr)[pairs[:, 0]] <= 1
        rows = []
        for row, (child, parent) in enumerate(pairs.tolist()):
            wrong, right, precedents, group = [], [], [], ""
            if opposites[row] >= 0:
                own = opposites[row] == child
                what = "the child" if own else f'its ancestor "{self._name(opposites[row])}"'
                wrong.append(f"the ontology states that {what} is the opposite of the parent")
            if keys[row]:
                wrong.append(f"the names differ only by {in_words(keys[row])}, a known contrast")
            if patterns[row] >= NOTABLE:
                wrong.append(
                    f"it runs against its pattern: in {counts[row]:,} pair(s) of names that differ "
                    "in this way, the other one is the parent"
                )
                precedents.append(" implies ".join(map(self._name, examples[row])))
            swap = WordSwaps(*(column[row] for column in swaps))
            if swap.doubts >= NOTABLE:
                old, new = vocabulary[swap.dropped], vocabulary[swap.added]
                group = f'"{old}" under "{new}"'
                wrong.append(
                    f"it puts {group}, and {swap.backward:,.0f} edge(s) run the other way"
                    if swap.reversed_
                    else f"it puts {group}, yet of {swap.apart:,.0f} pair(s) of names "
                    "that differ in just these words, neither is above the other"
                )
                if swap.forward:
                    right.append(f"{swap.forward:,.0f} other edge(s) do the same")
                if swap.mentioned:
                    right.append(f'the child\'s definition or synonyms say "{new}"')
            if not wrong:
                wrong.append("the child fits this parent and its siblings less well than is usual")
                right.append("nothing in the names contradicts it")
            if self._defined_by(child, parent):
                right.append("the child's definition names the parent")
            if alone[row]:
                right.append("it is the child's only parent, so removing it calls for another")
            rows.append(Reasons(tuple(wrong), tuple(right), tuple(precedents), group))
        return rows

    @cached_property
    def _vocabulary(self) -> list[str]:
        words = {word for name in self._names for word in name}
        return sorted(words - function_words(self._names))

    @cached_property
    def _words(self) -> sparse.csr_array:
        """Row ``i`` is 1 at the content words of label ``i``'s name."""
        index = {word: place for place, word in enumerate(self._vocabulary)}
        cells = as_pairs(
            [
                (label, index[word])
                for label, name in enumerate(self._names)
                for word in set(name) & index.keys()
            ]
        )
        shape = (len(self._names), max(len(index), 1))
        return sparse.csr_array((np.ones(len(cells), np.float32), tuple(cells.T)), shape)

    @cached_property
    def _entailed(self) -> Pairs:
        return as_pairs(np.transpose(self._context.facts.ancestors.nonzero()))

    @cached_property
    def _codes(self) -> NDArray[np.int64]:
        return np.array([word_hash(word) for word in self._vocabulary or [""]], np.int64)

    @cached_property
    def _hashes(self) -> NDArray[np.int64]:
        return self._words.astype(np.int64) @ self._codes

    @cached_property
    def _known_edits(self) -> EditCounts:
        return EditCounts(edits(self._hashes, self._entailed))

    def _exchanges(self, pairs: Pairs) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Return the words that only the child has, and those that only the parent has."""
        child, parent = self._words[pairs[:, 0]], self._words[pairs[:, 1]]
        both = child.multiply(parent)
        return sparse.csr_array(child - both), sparse.csr_array(parent - both)

    def _word_swaps(self, pairs: Pairs) -> WordSwaps:
        best = WordSwaps(*(np.zeros(len(pairs), kind) for kind in "diifff??"))
        dropped, added = self._exchanges(pairs)
        # One slot for each word that a parent adds, and in it one case for each word dropped.
        slots = added.tocoo()
        counts = np.diff(dropped.indptr)[slots.row]
        if not counts.sum():
            return best
        slot = np.repeat(np.arange(slots.nnz), counts)
        edge, new = slots.row[slot], slots.col[slot]
        old = dropped.indices[ranges(dropped.indptr[slots.row], counts)]

        all_dropped, all_added = self._exchanges(self._edges.pairs)
        exchanges = sparse.csr_array(all_dropped.T @ all_added)
        forward = np.maximum(lookup(exchanges, old, new) - 1, 0)
        backward, uses = lookup(exchanges, new, old), self._words.sum(axis=0)
        apart, upward = self._minimal_pairs(pairs[edge], old, new)
        swapped = apart / (apart + 10 * (forward + upward) + 10)
        swapped *= np.sqrt(apart / (np.minimum(uses[old], uses[new]) + 5))
        turned = backward / (backward + 5 * forward + 10)
        turned *= np.sqrt(backward / (all_dropped.sum(axis=0)[new] + 5))
        # Any further word of the child may be what makes it the narrower term.
        turned *= 0.8 ** np.maximum(counts[slot] - np.diff(added.indptr)[edge], 0)

        mentioned = np.zeros(len(edge), bool)
        doubts = np.zeros(len(edge))
        for case in np.flatnonzero(np.maximum(swapped, turned) >= NOTABLE / 2).tolist():
            child, parent = pairs[edge[case]].tolist()
            words = self._vocabulary[old[case]], self._vocabulary[new[case]]
            if not self._is_inflected(child, words[1]):
                mentioned[case] = self._mentions(child, words[1])
                swapped[case] *= 1 if self._same_place(child, parent, *words) else 0.5
                swapped[case] *= 0.4 if mentioned[case] else 1
                turned[case] *= 0.7 if mentioned[case] else 1
                doubts[case] = max(swapped[case], turned[case])
        doubts *= (1 - self._explained(slot, old, new, doubts > 0)) ** 2
        doubts *= 0.5 ** (dropped @ (uses < _RARE_WORD))[edge]

        order = np.argsort(doubts, kind="stable")
        columns = (doubts, old, new, apart, forward, backward, turned > swapped, mentioned)
        for kept, column in zip(best, columns, strict=True):
            kept[edge[order]] = column[order]
        return best

    def _minimal_pairs(self, pairs: Pairs, old: NDArray, new: NDArray) -> tuple[NDArray, NDArray]:
        """Count the other names that differ in just these words: unrelated, and old under new."""
        words, cells = self._words, self._words.tocoo()
        codes, hashes = self._codes, self._hashes
        frames = np.unique(hashes[cells.row] - codes[cells.col], return_inverse=True)[1]
        used = (np.diff(words.indptr)[cells.row] > 1) & (words.sum(axis=0)[cells.col] >= _MIN_CASES)
        shape = (words.shape[1], frames.max() + 1)
        fills = sparse.csr_array((np.ones(used.sum()), (cells.col[used], frames[used])), shape)
        fills, keys = fills.sign(), codes[old] - codes[new]
        fewer = np.diff(fills.indptr)[old] <= np.diff(fills.indptr)[new]
        total = sparse_dots(fills, fills, np.where(fewer, [old, new], [new, old]).T)
        upward, downward = self._known_edits.count(keys), self._known_edits.count(-keys)
        own = edits(hashes, pairs) == keys
        return np.maximum(total - upward - downward, 0), np.maximum(upward - own, 0)

    def _explained(self, slot: NDArray, old: NDArray, new: NDArray, wanted: NDArray) -> NDArray:
        """Return how usual it is for a word of the child to have the parent's word above it."""
        cases = np.flatnonzero(np.isin(slot, slot[wanted]))
        holders, pairs = self._words.T.tocsr(), np.stack([old[cases], new[cases]], axis=1)
        needed, pairs[:, 1] = np.unique(pairs[:, 1], return_inverse=True)
        own = holders[needed]
        above = sparse.csr_array((own @ self._context.descendants).sign() - own)
        without = np.diff(holders.indptr)[pairs[:, 0]] - sparse_dots(holders, own, pairs)
        shares = (sparse_dots(holders, above, pairs) - 1) / np.maximum(without - 0.5, 0.5)
        explained = np.zeros(slot.max() + 1)
        np.maximum.at(explained, slot[cases], shares)
        return explained.clip(0, 1)[slot]

    def _against_pattern(self, pairs: Pairs) -> tuple[NDArray, NDArray, Pairs]:
        """Return the doubt, the count and an example of pairs that have the reverse edit.

        The edit is that of the whole name, or else with one qualifier of the child left aside.
        """
        edge, keys = self._partial_edits(pairs)
        own, known = np.arange(len(edge)) < len(pairs), self._known_edits
        reverse, same = known.count(-keys), np.maximum(known.count(keys) - own, 0)
        # What many edges do is the ontology's style.
        style = np.maximum(EditCounts(self._partial_edits(self._edges.pairs)[1]).count(keys) - 1, 0)
        doubts = (reverse / (reverse + 3 * same + style + np.where(own, 1, 4))) ** 2
        doubts *= np.where(own, 1, 0.6)
        # A parent whose words the child all has is never too narrow. Nor is "A or B" for "A".
        terms = self._context.facts.terms
        union = np.array(["/" in term.name or " or " in term.name for term in terms], bool)[pairs.T]
        doubts *= ((np.diff(self._exchanges(pairs)[1].indptr) > 0) & (union[0] | ~union[1]))[edge]
        best, order = np.zeros(len(pairs), np.int64), np.argsort(doubts, kind="stable")
        best[edge[order]] = order
        return doubts[best], reverse[best], self._entailed[known.example(-keys[best])]

    def _partial_edits(self, pairs: Pairs) -> tuple[NDArray, NDArray]:
        """Return each pair's edit, then those that keep one dropped word, each with its pair."""
        dropped = self._exchanges(pairs)[0]
        cells, whole = dropped.tocoo(), edits(self._hashes, pairs)
        aside = (np.diff(dropped.indptr)[cells.row] > 1) & (whole[cells.row] != 0)
        edge = np.concatenate([np.arange(len(pairs)), cells.row[aside]])
        kept = np.concatenate([np.zeros_like(whole), self._codes[cells.col[aside]]])
        return edge, whole[edge] - kept

    def _opposite_above(self, pairs: Pairs) -> NDArray:
        """Return the child or an ancestor of it that is the parent's opposite, or -1."""
        facts = self._context.facts
        both = adjacency(
            np.concatenate([facts.opposites, facts.opposites[:, ::-1]]), len(self._names)
        )
        found = both[pairs[:, 1]].multiply(facts.ancestors[pairs[:, 0]]).tocoo()
        labels = np.full(len(pairs), -1)
        labels[found.row] = found.col
        return labels

    def _opposed_names(self, pairs: Pairs) -> list[str]:
        """Return the known opposition by which each edge's names differ, unless edges often do."""
        evidence = DisjointnessEvidence(self._context)
        found = [evidence.pattern(keys) for keys in evidence.keys(pairs)]
        return [key if key and evidence.is_exclusive(key) else "" for key in found]

    def _is_inflected(self, child: int, word: str) -> bool:
        stem = word[:_SAME_STEM]
        return word.isalpha() and any(
            own[:_SAME_STEM] == stem and own[-3:] != word[-3:] for own in self._names[child]
        )

    def _mentions(self, child: int, word: str) -> bool:
        term = self._context.facts.terms[child]
        return word in tokens(" ".join((term.definition, *term.synonyms)))

    def _defined_by(self, child: int, parent: int) -> bool:
        definition = " ".join(tokens(self._context.facts.terms[child].definition))
        return f" {' '.join(self._names[parent])} " in f" {definition} " and bool(definition)

    def _same_place(self, child: int, parent: int, old: str, new: str) -> bool:
        """Return whether the two words have the same neighbour, but for its ending."""

        def neighbours(label: int, word: str) -> list[str]:
            name = ["", *self._names[label], ""]
            return [name[name.index(word) + step][:_SAME_STEM] for step in (-1, 1)]

        sides = zip(neighbours(child, old), neighbours(parent, new), strict=True)
        return any(one and one == other for one, other in sides)

    def _name(self, label: int) -> str:
        return display_name(self._context.facts.terms[label])


def suspect_reasons(context: GraphContext, kind: str, pairs: Pairs) -> list[Reasons]:
    """Return for existing edges why each may be wrong (supporting), and why it may not."""
    if not len(pairs):
        return []
    if kind == "implication":
        return EdgeDoubts(context).reasons(pairs)
    doubt = ("what is known of one of them also fits the other",)
    return [Reasons(doubt, each.supporting) for each in exclusion_reasons(context, pairs)]
