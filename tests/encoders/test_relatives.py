"""Composition and relatives of sequences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn.encoders.composition import Alphabet
from hexlearn.encoders.relatives import Relatives


def residues(text):
    return np.frombuffer(text.encode(), np.uint8)


def families(letters, length, count=40):
    """Return unrelated sequences, and a copy of each with a tenth of its residues redrawn."""
    random, pool = np.random.default_rng(0), residues(letters)
    founders = random.choice(pool, (count, length))
    changed = random.random(founders.shape) < 0.1
    return list(founders), list(np.where(changed, random.choice(pool, founders.shape), founders))


@given(st.text("ACGX", max_size=20), st.integers(1, 4))
def test_kmers_are_the_windows_with_no_strange_letter(text, k):
    windows = [text[start : start + k] for start in range(len(text) - k + 1)]
    digits = str.maketrans("ACG", "012")
    expected = [int(window.translate(digits), 3) for window in windows if "X" not in window]
    assert Alphabet("ACG").kmers(residues(text), k).tolist() == expected


@given(st.lists(st.text("ACDEFGHIKLX", max_size=80), min_size=1, max_size=4))
def test_any_sequence_has_a_finite_composition_of_its_own(texts):
    alphabet, sequences = Alphabet("ACDEFGHIKL"), list(map(residues, texts))
    rows = alphabet.composition(sequences)
    assert np.isfinite(rows).all()
    np.testing.assert_array_equal(rows[-1:], alphabet.composition(sequences[-1:]))
    known = texts[0].replace("X", "")
    assert rows[0, 0] ** 2 == pytest.approx(known.count("A") / max(len(known), 1), abs=1e-6)


@pytest.mark.parametrize(("letters", "length"), [("ACDEFGHIKLMNPQRSTVWY", 300), ("ACGT", 900)])
def test_a_mutated_copy_finds_its_founder_and_no_stranger(letters, length):
    founders, copies = families(letters, length)
    labels = sparse.csr_array(np.eye(40, dtype=bool))
    relatives = Relatives.fit(Alphabet.fit(founders), founders, labels)
    np.testing.assert_array_equal(relatives.weights(copies, True).toarray() > 0, np.eye(40))
    votes = relatives.votes(copies, True)
    np.testing.assert_array_equal((votes @ relatives.profiles.T).argmax(axis=1), np.arange(40))


def test_a_training_sequence_is_not_handed_its_own_labels():
    founders, _ = families("ACDEFGHIKLMNPQRSTVWY", 300)
    labels = sparse.csr_array(np.eye(40, dtype=bool))
    relatives = Relatives.fit(Alphabet.fit(founders), founders, labels)
    assert not relatives.votes(founders, others_only=True).any()
    assert relatives.votes(founders, others_only=False).any(axis=1).all()
