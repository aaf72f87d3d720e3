"""What the labels' text says about pairs of them. No rule here knows any ontology's words."""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from hexlearn.features.terms import unit_rows, words
from hexlearn.graph.edges import Pairs
from hexlearn_ontologies.identifiers import local_name
from hexlearn_ontologies.records import Term

Keys = NDArray[np.int64]


class TermText:
    """Vectors and hashes of every label's name, synonyms and definition.

    The hash of a text is the sum of its words' hashes. So the difference of two hashes names the
    *edit* from one text to the other, whatever words they share: "heart growth" to "organ growth"
    is the same edit as "heart" to "organ".

    Args:
        ids_are_names: Whether an id stands in for a missing name. Codes such as ``01/02`` spell
            their parents, which would be no discovery.
    """

    def __init__(self, terms: Sequence[Term], ids_are_names: bool) -> None:
        fallback = local_name if ids_are_names else lambda _: ""
        names = [words(term.name or fallback(term.id)) for term in terms]
        definitions = [words(term.definition) for term in terms]
        synonyms = [words(" ".join(term.synonyms)) for term in terms]
        self.names = [" ".join(name) for name in names]
        self.definition_texts = [" ".join(definition) for definition in definitions]
        self.name_lengths = np.array([len(name) for name in names], np.float32)

        index: dict[str, int] = {}
        rows = [
            [sorted({index.setdefault(word, len(index)) for word in text}) for text in texts]
            for texts in (names, definitions, synonyms)
        ]
        self.name_words, self.definition_words, synonym_words = (
            _flags(part, len(index)) for part in rows
        )
        self.title_words = (self.name_words + synonym_words).sign()
        every = (self.title_words + self.definition_words).sign()
        rarity = sparse.diags_array(1 + np.log((1 + len(terms)) / (1 + every.sum(axis=0))))
        self.name_vectors, self.title_vectors, self.definition_vectors = (
            unit_rows(part @ rarity)
            for part in (self.name_words, self.title_words, self.definition_words)
        )
        spelling = HashingVectorizer(analyzer="char_wb", ngram_range=(4, 4), alternate_sign=False)
        self.spellings = unit_rows(sparse.csr_array(spelling.transform(self.names)))

        word_hash = cache(_hash)
        self.name_hashes, self.definition_hashes, self.first_words, self.last_words = (
            np.array([sum(map(word_hash, text)) for text in texts], np.int64)
            for texts in (names, definitions, [n[:1] for n in names], [n[-1:] for n in names])
        )


def edits(hashes: Keys, pairs: Pairs) -> Keys:
    """Return a key for each pair's edit. It is 0 where a text is missing or nothing changes."""
    first, second = hashes[pairs.T]
    return np.where((first == 0) | (second == 0), 0, first - second)


class EditCounts:
    """How often each edit occurs among some pairs, with one example of it."""

    def __init__(self, keys: Keys) -> None:
        unique, first, counts = np.unique(keys, return_index=True, return_counts=True)
        # A last key above all others keeps every search within the arrays.
        self._keys = np.append(unique, np.iinfo(np.int64).max)
        self._first, self._counts = np.append(first, 0), np.append(counts * (unique != 0), 0)

    def count(self, keys: Keys) -> NDArray[np.int64]:
        """Return how often each key occurs."""
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._counts[places], 0)

    def example(self, keys: Keys) -> NDArray[np.int64]:
        """Return the position of a pair with each key, or -1."""
        return np.where(self.count(keys) > 0, self._first[np.searchsorted(self._keys, keys)], -1)


def _hash(word: str) -> int:
    """Six bytes leave room to add up thirty thousand words in an int64."""
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=6).digest(), signed=True)


def _flags(rows: list[list[int]], width: int) -> sparse.csr_array:
    columns = np.array([column for row in rows for column in row], np.int32)
    pointers = np.cumsum([0, *map(len, rows)]).astype(np.int32)
    shape = (len(rows), max(width, 1))
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, pointers), shape)
