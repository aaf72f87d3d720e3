"""TF-IDF as scikit-learn defines it, with ``sublinear_tf`` and ``smooth_idf``.

It comes in steps, since a model stores its own vocabulary and weights, and may adjust either.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Analyzer = Callable[[Any], list[str]]
"""Lists the n-grams of a document."""


def document_frequencies(documents: Iterable[Any], analyzer: Analyzer) -> Counter[str]:
    """Count the documents that hold each n-gram, in the order of first sight."""
    return Counter(ngram for each in documents for ngram in dict.fromkeys(analyzer(each)))


def count_ngrams(
    documents: Sequence[Any], analyzer: Analyzer, vocabulary: Sequence[str]
) -> sparse.csr_array:
    """Return the [documents, vocabulary] counts."""
    # scikit-learn takes a second to import, which a model of feature columns need not spend.
    from sklearn.feature_extraction.text import CountVectorizer

    if not vocabulary:
        return sparse.csr_array((len(documents), 0), dtype=np.float32)
    counter = CountVectorizer(analyzer=analyzer, vocabulary=vocabulary, dtype=np.float32)
    return sparse.csr_array(counter.transform(documents))


def idf(frequencies: ArrayLike, documents: int) -> NDArray[np.float64]:
    """Return the inverse document frequencies."""
    return 1 + np.log((1 + documents) / (1 + np.asarray(frequencies)))


def tfidf(counts: sparse.csr_array, weights: NDArray) -> sparse.csr_array:
    """Return unit rows of ``(1 + log(count)) * weight``."""
    data = (1 + np.log(counts.data)) * weights[counts.indices]
    return unit_rows(sparse.csr_array((data, counts.indices, counts.indptr), counts.shape))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row that is not empty to length 1."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    data = matrix.data / np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return sparse.csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)
