"""How alike two terms read: by their words, their letters and, if there are any, their vectors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.duplicates import bare
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.curation.text.term_text import flags, function_words
from hexlearn.encoders.terms import name_of
from hexlearn.encoders.tfidf import idf, tfidf, unit_rows
from hexlearn.encoders.tokens import tokens
from hexlearn_ontologies.records import Term

Matrix: TypeAlias = sparse.csr_array | NDArray[np.float32]
Block = NDArray[np.float32]
"""[some terms, labels]."""

ENDS = ("first word", "last word", "head")
_SYNONYM_WEIGHT, _DEFINITION_WEIGHT = 0.5, 0.7
_RUNS = (3, 4)
_BLOCK_ENTRIES = 3_000_000


class Texts(NamedTuple):
    """The words of some terms, and pretrained vectors that may have no columns."""

    names: sparse.csr_array
    synonyms: sparse.csr_array
    definitions: sparse.csr_array
    name_vectors: NDArray[np.float32]
    definition_vectors: NDArray[np.float32]

    def rows(self, rows: NDArray | slice) -> "Texts":
        """Return the texts of some of the terms."""
        return Texts(*(part[rows] for part in self))

    def showing(self, synonyms: NDArray[np.bool_], definitions: NDArray[np.bool_]) -> "Texts":
        """Return the texts as if only the marked terms had synonyms, and a definition."""
        return self._replace(
            synonyms=only_rows(self.synonyms, synonyms),
            definitions=only_rows(self.definitions, definitions),
            definition_vectors=self.definition_vectors * definitions[:, None],
        )


class Likeness:
    """Weighs words and runs of letters by how rare they are among the first ``known`` terms.

    Attributes:
        texts: Those of all the terms.
        names: The words of each name, in order, as places in ``vocabulary``.
        titles: The same for each term's name and then its synonyms.
        phrases: The words of each name and each synonym, a row for each, a term's rows together.
        starts: The first of each term's rows in ``phrases``.
    """

    def __init__(
        self, terms: Sequence[Term], known: int, pretrained: PretrainedVectors | None
    ) -> None:
        vocabulary: dict[str, int] = {}
        number = cache(lambda word: vocabulary.setdefault(singular(word), len(vocabulary)))
        spelled = [name_of(term).replace("_", " ") for term in terms]
        self.names = [tuple(map(number, tokens(name))) for name in spelled]
        synonyms = [
            [tuple(map(number, tokens(bare(each)))) for each in term.synonyms] for term in terms
        ]
        definitions = [set(map(number, tokens(term.definition))) for term in terms]
        self.titles = [[name, *more] for name, more in zip(self.names, synonyms, strict=True)]

        def table(rows: Iterable[Iterable[int]]) -> sparse.csr_array:
            return flags([sorted(set(row)) for row in rows], len(vocabulary))

        self.phrases = table(phrase for title in self.titles for phrase in title)
        self.starts = np.cumsum([0, *map(len, self.titles)])
        vectors = np.zeros((2 * len(terms), 0), np.float32)
        if pretrained:
            vectors = pretrained.of_texts([*spelled, *(term.definition for term in terms)])
        self.texts = texts = Texts(
            table(self.names),
            table((word for phrase in each for word in phrase) for each in synonyms),
            table(definitions),
            *np.split(vectors, 2),
        )
        titles = (texts.names + texts.synonyms)[:known]
        every = (titles + texts.definitions[:known]).sign()
        self.weights = idf(every.sum(axis=0), known).astype(np.float32)
        self.vocabulary = [*vocabulary] or [""]
        self._runs = _runs_of_letters(self.vocabulary)
        self._run_weights = idf((titles @ self._runs).sign().sum(axis=0), known).astype(np.float32)

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """The ``ENDS`` of each name. The head of "tuft cell of liver" is "cell"."""
        spelled = function_words([[self.vocabulary[word] for word in name] for name in self.names])
        joining = {number for number, word in enumerate(self.vocabulary) if word in spelled}
        ends = []
        for row, name in enumerate(self.names):
            cut = next((at for at, word in enumerate(name) if at and word in joining), len(name))
            ends.append((name[0], name[-1], name[cut - 1]) if name else (-1 - row,) * 3)
        return np.array(ends, np.intp)

    def by_words(self, words: sparse.csr_array) -> sparse.csr_array:
        """Return unit TF-IDF rows of words."""
        return tfidf(words, self.weights)

    def by_letters(self, words: sparse.csr_array) -> sparse.csr_array:
        """Return unit TF-IDF rows of the runs of letters in words."""
        return tfidf(sparse.csr_array((words @ self._runs).sign()), self._run_weights)

    def views(self, texts: Texts) -> dict[str, Matrix]:
        """Return unit rows for each way to compare terms."""
        name, definition = self.by_words(texts.names), self.by_words(texts.definitions)
        title = name + _SYNONYM_WEIGHT * self.by_words(texts.synonyms)
        letters = self.by_letters(texts.names) + _SYNONYM_WEIGHT * self.by_letters(texts.synonyms)
        views: dict[str, Matrix] = {
            "name": name,
            "letters": unit_rows(letters),
            "definition": definition,
            "text": unit_rows(title + _DEFINITION_WEIGHT * definition),
        }
        if texts.name_vectors.shape[1]:
            both = texts.name_vectors + _DEFINITION_WEIGHT * texts.definition_vectors
            both /= np.linalg.norm(both, axis=1, keepdims=True).clip(1e-9)
            views |= {"name's meaning": texts.name_vectors, "meaning": both}
        return views


def singular(word: str) -> str:
    """Return a word without the s of a regular plural.

    >>> [singular(word) for word in ("cells", "bodies", "glass", "gas", "qp2010s")]
    ['cell', 'body', 'glass', 'gas', 'qp2010s']
    """
    if len(word) < 4 or not word.isalpha() or word.endswith(("ss", "us", "is")):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else word.removesuffix("s")


def transposed(rows: Matrix) -> Matrix:
    """Return rows as columns, laid out for :func:`cosines`."""
    return sparse.csr_array(rows.T) if sparse.issparse(rows) else rows.T


def cosines(rows: Matrix, columns: Matrix) -> Block:
    """Return the dense product of some rows with :func:`transposed` ones."""
    product = rows @ columns
    return np.asarray(product if isinstance(product, np.ndarray) else product.toarray(), np.float32)


def blocks_of(count: int, width: int) -> Iterator[slice]:
    """Cut rows into runs whose dense table of this width is small."""
    step = max(1, _BLOCK_ENTRIES // max(width, 1))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def largest(block: Block, count: int) -> tuple[NDArray[np.intp], Block]:
    """Return the columns of each row's largest values, and the values, the largest first."""
    count = min(count, block.shape[1])
    columns = np.argpartition(block, -count, axis=1)[:, -count:]
    values = np.take_along_axis(block, columns, axis=1)
    order = np.lexsort((columns, -values), axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(values, order, axis=1)


def only_rows(matrix: sparse.csr_array, kept: NDArray[np.bool_]) -> sparse.csr_array:
    """Return a matrix whose other rows are empty."""
    result = sparse.csr_array(matrix.multiply(kept[:, None]))
    result.eliminate_zeros()
    return result


def _runs_of_letters(words: Sequence[str]) -> sparse.csr_array:
    runs: dict[str, int] = {}
    rows = [
        sorted(
            {
                runs.setdefault(padded[start : start + length], len(runs))
                for length in _RUNS
                for start in range(len(padded) - length + 1)
            }
        )
        for padded in (f" {word} " for word in words)
    ]
    return flags(rows, len(runs))
