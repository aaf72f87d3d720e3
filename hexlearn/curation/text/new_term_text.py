"""What the text of terms with no edges says about their parents: mentions, and similar terms."""

from functools import cached_property
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import (
    distinct,
    group_maxima,
    lengths,
    ranks_within,
    sparse_dots,
)
from hexlearn.curation.text.term_text import function_words
from hexlearn.graph.edges import Mask, Pairs, as_pairs, lookup
from hexlearn.graph.lookup import display_name

_NEIGHBOURS, _VOTERS = 8, 3
_SOMEWHAT_ALIKE, _VERY_ALIKE = 0.2, 0.45
_OPENING = 4
_LONGEST_NAME = 12
_BLOCK_ENTRIES = 4_000_000


class NewTermText:
    """Compares the labels in ``sources``, which have no edges, with all the others."""

    def __init__(self, context: GraphContext, sources: NDArray) -> None:
        self.sources, self._context, self._text = sources, context, context.term_text
        self._shape = (context.size, context.size)
        self._placed = np.ones(context.size, bool)
        self._placed[sources] = False

    def candidates(self) -> Pairs:
        """Return the labels that a term mentions, its nearest neighbours, and their parents."""
        near = self._neighbours.tocoo()
        first = ranks_within(near.row, near.data) < _VOTERS
        nearest = self._matrix(near.row[first], near.col[first], near.data[first])
        parts = (self._in_name, self._genus, self._whole_in_name, nearest)
        found = (*parts, nearest @ self._context.parents)
        return distinct(*(as_pairs(np.transpose(each.nonzero())) for each in found))

    def columns(self, pairs: Pairs) -> dict[str, NDArray]:
        """Return the features of pairs of a source and a label."""
        context, near = self._context, self._neighbours
        weights = sparse.csr_array(near.power(3))
        weights = sparse.csr_array(weights / np.maximum(weights.sum(axis=1), 1e-9)[:, None])
        columns = {
            "phrase in name": lookup(self._in_name, *pairs.T),
            "words in name": lookup(self._whole_in_name, *pairs.T),
            "genus": lookup(self._genus, *pairs.T),
            "neighbour": lookup(near, *pairs.T),
            "parent of neighbours": sparse_dots(weights, context.children, pairs),
            "above neighbours": sparse_dots(weights, context.descendants, pairs),
        }
        for name, matrix in (("words in name", self._whole_in_name), ("genus", self._genus)):
            own = columns[name]
            columns[f"{name}, behind best"] = (
                own - group_maxima(pairs[:, 0], own, context.size, 0)[pairs[:, 0]]
            )
            marked = sparse.csr_array(matrix.sign())
            columns[f"{name}, below"] = sparse_dots(marked, context.descendants, pairs) > (own > 0)
            columns[f"{name}, above"] = sparse_dots(marked, context.facts.ancestors, pairs) > (
                own > 0
            )
        return columns

    def evidence(self, pairs: Pairs) -> list[str]:
        """Return a sentence on each pair."""
        terms, children = self._context.facts.terms, self._context.children
        kin = self._neighbours[pairs[:, 0]].multiply(children[pairs[:, 1]]).tocsr()
        signs = (lookup(each, *pairs.T) > 0 for each in (self._genus, self._whole_in_name))
        sentences = []
        for row, (genus, named) in enumerate(zip(*signs, strict=True)):
            reasons = ["its definition opens with this term"] * bool(genus)
            reasons += ["its name holds this term's words"] * bool(named)
            if (cells := slice(*kin.indptr[row : row + 2])).stop > cells.start:
                sibling = terms[kin.indices[cells][kin.data[cells].argmax()]]
                reasons.append(f'it resembles the child "{display_name(sibling)}"')
            sentence = "; ".join(reasons) or "its text is like that of the terms here"
            sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
        return sentences

    def are_familiar(self) -> Mask:
        """Return which sources read as a kind of thing that the ontology has.

        Shared words are not enough: "liver fibrosis" is no cell. Unless some term is very like
        it, the head of its name, or of its definition, must head a name here.
        """
        names, definitions = self._text.name_tokens, self._text.definition_texts
        joining = function_words(names)
        heads = {_head(names[label], joining) for label in np.flatnonzero(self._placed)} - {""}
        named = [_head(names[source], joining) in heads for source in self.sources]
        defined = [
            not heads.isdisjoint(set(definitions[source].split()[1:_OPENING]) - joining)
            for source in self.sources
        ]
        cosines = self._neighbours.max(axis=1).toarray()[self.sources]
        self.debug = cosines, named, defined
        return cosines >= np.where(np.logical_or(named, defined), _SOMEWHAT_ALIKE, _VERY_ALIKE)

    def is_named_as(self, pairs: Pairs) -> Mask:
        """Return where the first label's name is the second's name or synonym."""
        names, synonyms = self._text.name_tokens, self._text.synonym_tokens
        return np.array([names[a] in (names[b], *synonyms[b]) for a, b in pairs.tolist()], bool)

    @cached_property
    def _neighbours(self) -> sparse.csr_array:
        """Row ``i`` holds the cosines of the placed labels with the most similar text."""
        text = self._text
        vectors = sparse.hstack([text.name_vectors, text.title_vectors, text.definition_vectors])
        vectors = sparse.csr_array(vectors / np.sqrt(vectors.power(2).sum(axis=1) + 1e-9)[:, None])
        placed = sparse.csr_array(vectors.multiply(self._placed[:, None]).T)
        count, step = min(_NEIGHBOURS, self._context.size), _BLOCK_ENTRIES // self._context.size + 1
        labels, cosines = [], []
        for start in range(0, len(self.sources), step):
            block = (vectors[self.sources[start : start + step]] @ placed).toarray()
            labels.append(np.argpartition(block, -count, axis=1)[:, -count:].copy())
            cosines.append(np.take_along_axis(block, labels[-1], axis=1))
        rows = np.repeat(self.sources, count)
        return self._matrix(rows, np.concatenate(labels).ravel(), np.concatenate(cosines).ravel())

    @cached_property
    def _phrases(self) -> dict[tuple[str, ...], int]:
        """The label of each name and synonym. A name outranks a synonym."""
        text, labels = self._text, np.flatnonzero(self._placed).tolist()
        phrases = {tuple(each): label for label in labels for each in text.synonym_tokens[label]}
        return phrases | {tuple(text.name_tokens[label]): label for label in labels}

    @cached_property
    def _in_name(self) -> sparse.csr_array:
        """The share of each source's name that is a label's name or synonym."""
        cells: dict[tuple[int, int], float] = {}
        for source in self.sources.tolist():
            name = self._text.name_tokens[source]
            for start, stop, label in self._mentions_in(name, len(name)):
                cells[source, label] = max(
                    (stop - start) / len(name), cells.get((source, label), 0)
                )
        sources, labels = as_pairs(list(cells)).T
        return self._matrix(sources, labels, list(cells.values()))

    @cached_property
    def _genus(self) -> sparse.csr_array:
        """The labels named at the start of each source's definition. Earlier and longer is more."""
        cells: dict[tuple[int, int], float] = {}
        for source in self.sources.tolist():
            definition = self._text.definition_texts[source].split()
            for start, stop, label in self._mentions_in(definition, _OPENING):
                cells.setdefault((source, label), np.sqrt(stop - start) / (2 + start))
        sources, labels = as_pairs(list(cells)).T
        return self._matrix(sources, labels, list(cells.values()))

    @cached_property
    def _whole_in_name(self) -> sparse.csr_array:
        """The share of each source's words that a label has, if it has no others."""
        words = self._text.name_words
        counts, parts = lengths(words), []
        step = _BLOCK_ENTRIES // self._context.size + 1
        for block in np.split(self.sources, range(step, len(self.sources), step)):
            shared = (words[block] @ words.T).tocoo()
            whole = (shared.data == counts[shared.col]) & self._placed[shared.col]
            parts.append(np.stack([block[shared.row[whole]], shared.col[whole]], axis=1))
        rows, labels = np.concatenate(parts).T
        return self._matrix(rows, labels, counts[labels] / counts[rows])

    def _mentions_in(self, words: list[str], starts: int) -> list[tuple[int, int, int]]:
        return [
            (start, stop, label)
            for start in range(min(starts, len(words)))
            for stop in range(min(start + _LONGEST_NAME, len(words)), start, -1)
            if (label := self._phrases.get(tuple(words[start:stop]))) is not None
        ]

    def _matrix(self, rows: NDArray, labels: NDArray, values: object) -> sparse.csr_array:
        matrix = sparse.csr_array((np.asarray(values, np.float32), (rows, labels)), self._shape)
        matrix.eliminate_zeros()
        return matrix


def _head(name: list[str], joining: set[str]) -> str:
    """Return the last word before the first function word: "cell" in "tuft cell of liver"."""
    return ["", *takewhile(lambda word: word not in joining, name)][-1]
