"""TF-IDF of n-grams, against scipy's G test and scikit-learn's vectoriser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.feature_extraction.text import TfidfVectorizer

from hexlearn.encoders.ngrams import NgramVectoriser, text_ngrams
from hexlearn.encoders.tfidf import count_ngrams, document_frequencies, idf, tfidf
from hexlearn.model.codec import from_plain, to_plain
from hexlearn.progress import SILENT
from hexlearn.settings import Settings
from synthetic import CPU

TEXTS = st.lists(st.text("ab c!'猫", max_size=12), min_size=1, max_size=8)


def fitted(texts, labels):
    vectoriser = NgramVectoriser.of(texts)
    counts = vectoriser.extract(texts, CPU, SILENT)[0]
    return vectoriser.fit_transform(counts, sparse.csr_array(labels), Settings())


@given(TEXTS.filter(lambda texts: any(map(text_ngrams, texts))), TEXTS)
def test_tfidf_is_scikit_learns(known, new):
    ngrams, frequencies = zip(
        *sorted(document_frequencies(known, text_ngrams).items()), strict=True
    )
    found = tfidf(count_ngrams(new, text_ngrams, ngrams), idf(frequencies, len(known)))
    oracle = TfidfVectorizer(analyzer=text_ngrams, sublinear_tf=True).fit(known)
    np.testing.assert_allclose(found.toarray(), oracle.transform(new).toarray(), 1e-5)


def test_an_ngram_weighs_by_its_g_statistic():
    labels = np.array([1] * 6 + [0] * 2 + [1] + [0] * 11, bool)[:, None]
    vectoriser, _ = fitted(["sun"] * 8 + ["rain"] * 12, labels)
    statistic = stats.chi2_contingency([[6, 2], [1, 11]], False, "log-likelihood").statistic
    assert dict(zip(vectoriser.vocabulary, vectoriser.weights, strict=True)) == pytest.approx(
        {"sun": (1 + np.log(21 / 9)) * (1 + statistic) ** 0.75, "rain": 1 + np.log(21 / 13)}
    )


def test_a_label_of_every_row_makes_no_ngram_telling():
    vectoriser, _ = fitted(["sun", "sun", "rain", "rain"], np.ones((4, 1), bool))
    assert vectoriser.weights == pytest.approx(1 + np.log(5 / 3))


def test_the_telling_ngrams_survive_the_cut_and_storage():
    random = np.random.default_rng(0)
    noise = [" ".join(f"w{n}" for n in random.integers(4_000, size=100)) for _ in range(100)]
    texts = [text + " zebra" * (row % 2) for row, text in enumerate(noise)]
    vectoriser, rows = fitted(texts, np.arange(100)[:, None] % 2 == 1)
    restored = from_plain(to_plain(vectoriser), NgramVectoriser)
    assert len(restored.vocabulary) < len(vectoriser.vocabulary)
    assert restored.vocabulary[restored.weights.argmax()].startswith("zebr")
    again = restored.transform(restored.extract(texts, CPU, SILENT)[0])
    np.testing.assert_allclose(again.toarray(), rows.toarray())
    counts, notes = restored.extract(["Zebra", "quagga", ""], CPU, SILENT)
    assert (counts.sum(axis=1) > 0).tolist() == [1, 0, 0]
    assert notes[0].examples == ("quagga",)


def test_text_without_spaces_is_read_by_the_character():
    assert text_ngrams("猫が好") == ["猫", "が", "好", "猫 が", "が 好"]
