"""What the labels' text says about pairs of them. No rule here knows any ontology's words."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.pairwise import distinct, expand, lengths, sparse_dots
from hexlearn.curation.text.templates import Slots
from hexlearn.encoders.tfidf import idf, tfidf
from hexlearn.encoders.tokens import tokens
from hexlearn.graph.edges import Pairs, as_pairs
from hexlearn_ontologies.identifiers import local_name
from hexlearn_ontologies.records import Term

Keys = NDArray[np.int64]

_ACCESSION = re.compile(r"\d{3}|(^|[:_])\d+$")
_SHORT_WORD, _MIN_USES, _MOST_AT_ENDS = 4, 5, 0.02


class TermText:
    """Vectors and hashes of every label's name, synonyms and definition, made when first used.

    The hash of a text is the sum of its words' hashes. So the difference of two hashes names the
    *edit* from one text to the other, whatever words they share: "heart growth" to "organ growth"
    is the same edit as "heart" to "organ".

    Args:
        ids_are_names: Whether an id stands in for a missing name. Codes such as ``01/02`` spell
            their parents, which would be no discovery.
    """

    def __init__(self, terms: Sequence[Term], ids_are_names: bool) -> None:
        self._terms, self._ids_are_names = terms, ids_are_names
        self._hash = cache(word_hash)

    @cached_property
    def name_tokens(self) -> list[list[str]]:
        """The tokens of each name, in order."""
        return [tokens(term.name or self._spelled(term.id)) for term in self._terms]

    @cached_property
    def synonym_tokens(self) -> list[list[list[str]]]:
        """The tokens of each synonym of each label."""
        return [[*map(tokens, term.synonyms)] for term in self._terms]

    @cached_property
    def names(self) -> list[str]:
        """Each name's tokens, joined by spaces."""
        return [" ".join(name) for name in self.name_tokens]

    @cached_property
    def definition_texts(self) -> list[str]:
        """Each definition's tokens, joined by spaces."""
        return [self.definition_of(label) for label in range(len(self._terms))]

    def definition_of(self, label: int) -> str:
        """Return one of :attr:`definition_texts` without making the rest."""
        return " ".join(tokens(self._terms[label].definition))

    @cached_property
    def name_lengths(self) -> NDArray[np.float32]:
        """The number of tokens in each name."""
        return np.array([len(name) for name in self.name_tokens], np.float32)

    @cached_property
    def has_text(self) -> NDArray[np.bool_]:
        """Which labels have a name, a synonym or a definition."""
        other = np.array([bool(term.definition or term.synonyms) for term in self._terms], bool)
        return other | (self.name_lengths > 0)

    @cached_property
    def slots(self) -> Slots:
        """The names as templates. A synonym fills a slot if just one label has it, and no name."""
        phrases: dict[str, int] = {}
        shared = set()
        for label, synonyms in enumerate(self.synonym_tokens):
            for phrase in map(" ".join, synonyms):
                if phrases.setdefault(phrase, label) != label:
                    shared.add(phrase)
        for phrase in shared:
            del phrases[phrase]
        phrases |= {name: label for label, name in enumerate(self.names)}
        return Slots.of(self.name_tokens, phrases)

    @cached_property
    def containments(self) -> Pairs:
        """The sorted pairs of labels where the first one's name has every word of the second's."""
        words = self.name_words
        holders, named = sparse.csr_array(words.T), np.flatnonzero(lengths(words))
        order = np.lexsort((lengths(holders)[words.indices], words.tocoo().row))
        rarest = words.indices[order[words.indptr[named]]]
        found = [as_pairs([])]
        for block, owners, entries in expand(holders, rarest):
            pairs = as_pairs(np.stack([named[block[owners]], holders.indices[entries]], axis=1))
            pairs = pairs[np.less(*lengths(words)[pairs.T])]
            found.append(pairs[sparse_dots(words, words, pairs) == lengths(words)[pairs[:, 0]]])
        return distinct(np.concatenate(found)[:, ::-1])

    @cached_property
    def name_hashes(self) -> Keys:
        """The hash of each name."""
        return self._hashes(self.name_tokens)

    @cached_property
    def definition_hashes(self) -> Keys:
        """The hash of each definition."""
        return self._hashes(map(str.split, self.definition_texts))

    @cached_property
    def first_words(self) -> Keys:
        """The hash of each name's first token."""
        return self._hashes(name[:1] for name in self.name_tokens)

    @cached_property
    def last_words(self) -> Keys:
        """The hash of each name's last token."""
        return self._hashes(name[-1:] for name in self.name_tokens)

    @property
    def vocabulary(self) -> list[str]:
        """The token of each column of the matrices below."""
        return self._bags[0]

    @property
    def name_words(self) -> sparse.csr_array:
        """Row ``i`` is 1 at the tokens of label ``i``'s name."""
        return self._bags[1][0]

    @property
    def definition_words(self) -> sparse.csr_array:
        """The same for its definition."""
        return self._bags[1][1]

    @property
    def title_words(self) -> sparse.csr_array:
        """The same for its name and synonyms together."""
        return self._bags[1][2]

    @cached_property
    def name_vectors(self) -> sparse.csr_array:
        """Unit TF-IDF rows of :attr:`name_words`."""
        return self._weighted(self.name_words)

    @cached_property
    def definition_vectors(self) -> sparse.csr_array:
        """Unit TF-IDF rows of :attr:`definition_words`."""
        return self._weighted(self.definition_words)

    @cached_property
    def title_vectors(self) -> sparse.csr_array:
        """Unit TF-IDF rows of :attr:`title_words`."""
        return self._weighted(self.title_words)

    @cached_property
    def spellings(self) -> sparse.csr_array:
        """Unit rows of the runs of four characters in each name."""
        from sklearn.feature_extraction.text import HashingVectorizer

        runs = HashingVectorizer(
            analyzer="char_wb", ngram_range=(4, 4), alternate_sign=False, dtype=np.float32
        )
        return sparse.csr_array(runs.transform(self.names))

    @cached_property
    def _bags(self) -> tuple[list[str], list[sparse.csr_array]]:
        index: dict[str, int] = {}
        titles = map(chain, self.name_tokens, map(chain.from_iterable, self.synonym_tokens))
        parts: tuple[Iterable[Iterable[str]], ...] = (
            self.name_tokens,
            map(str.split, self.definition_texts),
            titles,
        )
        rows = [
            [sorted({index.setdefault(word, len(index)) for word in text}) for text in texts]
            for texts in parts
        ]
        return list(index), [flags(part, len(index)) for part in rows]

    def _weighted(self, words: sparse.csr_array) -> sparse.csr_array:
        every = (self.title_words + self.definition_words).sign()
        return tfidf(words, idf(every.sum(axis=0), len(self._terms)))

    def _hashes(self, texts: Iterable[Sequence[str]]) -> Keys:
        return np.array([sum(map(self._hash, text)) for text in texts], np.int64)

    def _spelled(self, label: str) -> str:
        """Return the name that an id spells. An accession such as ``GO:0005634`` spells none."""
        end = local_name(label)
        return end if self._ids_are_names and not _ACCESSION.search(end) else ""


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


def function_words(names: Sequence[Sequence[str]]) -> set[str]:
    """Return the short words that join others and all but never start or end a name, as "of"."""
    uses = Counter(word for name in names for word in name)
    at_ends = Counter(word for name in names for word in (*name[:1], *name[-1:]))
    return {
        word
        for word, count in uses.items()
        if count >= _MIN_USES and 1 < len(word) <= _SHORT_WORD and word.isalpha()
        if at_ends[word] <= _MOST_AT_ENDS * count
    }


def word_hash(word: str) -> int:
    """Return a hash of six bytes, which leaves room to add up thirty thousand in an int64."""
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=6).digest(), signed=True)


def flags(rows: list[list[int]], width: int) -> sparse.csr_array:
    """Return a matrix that is 1 at each row's sorted columns."""
    columns = np.array([column for row in rows for column in row], np.int32)
    pointers = np.cumsum([0, *map(len, rows)]).astype(np.int32)
    shape = (len(rows), max(width, 1))
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, pointers), shape)
