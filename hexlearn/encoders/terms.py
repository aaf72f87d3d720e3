"""Turn the text of terms into TF-IDF vectors of words and word pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.encoders.embedder import Embedder
from hexlearn.encoders.tfidf import count_ngrams, document_frequencies, idf, tfidf, unit_rows
from hexlearn.encoders.tokens import TOKENISERS, WORDS, Tokeniser, tokens
from hexlearn.progress import Progress
from hexlearn.settings import Settings
from hexlearn_ontologies.identifiers import local_name
from hexlearn_ontologies.records import Term

_MAX_VOCABULARY = 400_000
_SYNONYM_WEIGHT, _DEFINITION_WEIGHT = 0.5, 0.7


def name_of(term: Term) -> str:
    """Return the name that a model reads. Of an id, just the end: ``01/02`` spells its parent."""
    return term.name or local_name(term.id)


class TermVectors(NamedTuple):
    """The three kinds of text of some terms, as [terms, vocabulary] matrices of unit rows."""

    names: sparse.csr_array
    synonyms: sparse.csr_array
    definitions: sparse.csr_array

    def joined(
        self, synonyms: NDArray | None = None, definitions: NDArray | None = None
    ) -> sparse.csr_array:
        """Return one unit vector for each term. The masks say which terms show that text."""
        total = self.names
        for part, shown, weight in (
            (self.synonyms, synonyms, _SYNONYM_WEIGHT),
            (self.definitions, definitions, _DEFINITION_WEIGHT),
        ):
            weights = np.full(part.shape[0], weight) if shown is None else weight * shown
            total = total + sparse.diags_array(weights) @ part
        return unit_rows(total)


@dataclass(frozen=True)
class Vocabulary:
    """The words and word pairs that a model knows, with their inverse document frequencies.

    Attributes:
        tokeniser: A key of ``TOKENISERS``.
    """

    ngrams: tuple[str, ...]
    weights: NDArray[np.float32]
    tokeniser: str = WORDS

    @classmethod
    def fit(cls, terms: Sequence[Term]) -> Self:
        """Keep what two terms share, and every word of a name, which a new term may share."""
        texts = ([name_of(term), *term.synonyms, term.definition] for term in terms)
        frequencies = document_frequencies(texts, _ngrams)
        named = {word for term in terms for word in tokens(name_of(term))}
        kept = [ngram for ngram, n in frequencies.most_common() if n > 1 or ngram in named]
        del kept[_MAX_VOCABULARY:]
        weights = idf([frequencies[ngram] for ngram in kept], len(terms))
        return cls(tuple(kept), weights.astype(np.float32))

    def vectors(self, terms: Sequence[Term]) -> TermVectors:
        """Return the vectors of terms, known or new. An n-gram counts once in a text."""
        texts = [
            *([name_of(term)] for term in terms),
            *(term.synonyms for term in terms),
            *([term.definition] for term in terms),
        ]
        ngrams = partial(_ngrams, split=TOKENISERS[self.tokeniser])
        rows = tfidf(count_ngrams(texts, ngrams, self.ngrams).sign(), self.weights)
        return TermVectors(*(rows[n * len(terms) : (n + 1) * len(terms)] for n in range(3)))


def _ngrams(texts: Sequence[str], split: Tokeniser = tokens) -> list[str]:
    """The first and the last word pair up with the edge: one of them is the phrase's head."""
    found = []
    for text in texts:
        if parts := split(text):
            found += parts
            found += map(" ".join, pairwise(["^", *parts, "$"]))
    return found


@dataclass(frozen=True)
class TermEmbedder:
    """The n-grams stay, since a parent's name is most often a part of its child's.

    Attributes:
        centre: The mean embedding of the ontology's names, which tells no term from another.
    """

    pretrained: Embedder
    centre: NDArray[np.float32]

    @classmethod
    def fit(
        cls, terms: Sequence[Term], settings: Settings, device: torch.device, progress: Progress
    ) -> Self:
        """Fetch the encoder, and embed the names."""
        pretrained = Embedder.named(settings.encoder, "text", progress, settings.prompt)
        vectors = _embed(pretrained, [*map(_name, terms)], device, progress)
        return cls(pretrained, vectors.mean(axis=0))

    @property
    def width(self) -> int:
        """The number of columns that :meth:`extend` adds."""
        return len(self.centre)

    def extend(
        self, bags: TermVectors, terms: Sequence[Term], device: torch.device, progress: Progress
    ) -> TermVectors:
        """Return unit rows of the n-grams, then the embedding. A missing text stays empty."""
        texts = [
            *map(_name, terms),
            *("; ".join(term.synonyms) for term in terms),
            *(term.definition for term in terms),
        ]
        vectors = _embed(self.pretrained, texts, device, progress) - self.centre
        vectors[[not text for text in texts]] = 0
        parts = (unit_rows(sparse.csr_array(part)) for part in np.split(vectors, len(bags)))
        return TermVectors(
            *(
                unit_rows(sparse.hstack([bag, part], format="csr"))
                for bag, part in zip(bags, parts, strict=True)
            )
        )


def _embed(
    pretrained: Embedder, texts: Sequence[str], device: torch.device, progress: Progress
) -> NDArray[np.float32]:
    vectors, _, notes = pretrained.embed(texts, device, progress)
    for note in notes:
        progress.say(str(note))
    return vectors


def _name(term: Term) -> str:
    return name_of(term).replace("_", " ")
