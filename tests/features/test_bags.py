"""Bags of words, against scipy's G test and scikit-learn's counts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.feature_extraction.text import TfidfVectorizer

from hexlearn.features.ngrams import Bag, WeightedBag, text_parts

TEXTS = st.lists(st.text("ab c!'猫", max_size=12), min_size=1, max_size=8)


@given(TEXTS.filter(lambda texts: any(map(text_parts, texts))), TEXTS)
def test_counts_are_scikit_learns(known, new):
    bag = Bag.fit(known)
    oracle = TfidfVectorizer(
        analyzer=text_parts, vocabulary=bag.parts, sublinear_tf=True, use_idf=False, norm=None
    )
    np.testing.assert_allclose(bag.encode(new).toarray(), oracle.fit_transform(new).toarray(), 1e-6)


def test_a_part_weighs_by_its_g_statistic():
    texts = ["sun"] * 8 + ["rain"] * 12
    labels = np.array([1] * 6 + [0] * 2 + [1] + [0] * 11, bool)[:, None]
    bag = Bag.fit(texts)
    weighted = bag.weighted(bag.encode(texts), sparse.csr_array(labels))
    statistic = stats.chi2_contingency([[6, 2], [1, 11]], False, "log-likelihood").statistic
    assert dict(zip(weighted.bag.parts, weighted.weights, strict=True)) == pytest.approx(
        {"sun": (1 + np.log(21 / 9)) * (1 + statistic) ** 0.75, "rain": 1 + np.log(21 / 13)}
    )


def test_the_telling_parts_survive_the_cut_and_storage():
    random = np.random.default_rng(0)
    noise = [" ".join(f"w{n}" for n in random.integers(4_000, size=100)) for _ in range(100)]
    texts = [text + " zebra" * (row % 2) for row, text in enumerate(noise)]
    bag = Bag.fit(texts)
    counts = bag.encode(texts)
    weighted = bag.weighted(counts, sparse.csr_array(np.arange(100)[:, None] % 2 == 1))
    assert weighted.width < len(bag.parts)
    assert weighted.bag.parts[weighted.weights.argmax()].startswith("zebr")
    restored = WeightedBag.restore(*weighted.state())
    np.testing.assert_allclose(
        restored.encode(texts).toarray(), weighted.transform(counts).toarray()
    )
    assert [restored.encode([text]).nnz > 0 for text in ("Zebra", "quagga", "")] == [1, 0, 0]


def test_text_without_spaces_is_read_by_the_character():
    assert text_parts("猫が好") == ["猫", "が", "好", "猫 が", "が 好"]
