"""The built-in search, against a textbook Smith-Waterman and against DIAMOND."""

import subprocess
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn.evidence.homology import alignment, diamond, search
from hexlearn.evidence.homology.alignment import CODES, SUBSTITUTIONS, Proteins
from hexlearn.evidence.homology.hits import SIGNIFICANT_EVALUE, Hits
from tests.proteins import descendant, needs_diamond, stranger

# Two of these always lie within one band.
PEPTIDES = st.text("AWCKRDX", min_size=1, max_size=30)


def smith_waterman(query, subject):
    """Gotoh's recursion, a cell at a time. A gap of n residues costs 11 + n."""
    cells, down, across = np.zeros((3, len(query) + 1, len(subject) + 1), int)
    for i, ours in enumerate(query, 1):
        for j, theirs in enumerate(subject, 1):
            down[i, j] = max(down[i - 1, j] - 1, cells[i - 1, j] - 12)
            across[i, j] = max(across[i, j - 1] - 1, cells[i, j - 1] - 12)
            match = cells[i - 1, j - 1] + SUBSTITUTIONS[CODES[ord(ours)], CODES[ord(theirs)]]
            cells[i, j] = max(0, match, down[i, j], across[i, j])
    return cells.max()


def align(queries, subjects, count=False):
    """Align each query with the subject in the same place, with no allowance for composition."""
    asked, places = Proteins.of(queries), np.arange(len(queries))
    pairs = np.stack([places, places, 0 * places], axis=1)
    no_bias = np.zeros(len(asked.codes), np.int8)
    return alignment.align(asked, Proteins.of(subjects), pairs, no_bias, count)


def significant(table):
    kept = table[table["evalue"] <= SIGNIFICANT_EVALUE]
    return set(zip(kept["query"].tolist(), kept["subject"].tolist(), strict=True))


@pytest.fixture(scope="module")
def related():
    """Unrelated proteins, and a descendant of each at about 55% identity."""
    random = np.random.default_rng(0)
    subjects = [stranger(random, length) for length in random.integers(120, 400, 30)]
    return [descendant(random, each, 0.45) for each in subjects], subjects


@given(st.lists(st.tuples(PEPTIDES, PEPTIDES), min_size=1, max_size=4))
def test_scores_are_those_of_smith_waterman(pairs):
    expected = [smith_waterman(*pair) for pair in pairs]
    queries, subjects = zip(*pairs, strict=True)
    assert align(queries, subjects).tolist() == expected
    assert align(queries, subjects, count=True)[0].tolist() == expected


def test_identities_and_columns_count_the_gap():
    left, right = "WCHWYFCPWH", "YWCFHWPCYW"
    _, same, columns = align([left + "GGG" + right], [left + right[:4] + "N" + right[5:]], True)
    assert (same.item(), columns.item()) == (19, 23)


def test_the_score_of_a_giant_protein_does_not_overflow():
    assert align(["W" * 3_500], ["W" * 3_500]).item() == 11 * 3_500


def test_each_protein_finds_its_homolog_and_no_stranger(related):
    queries, subjects = related
    padded = [stranger(np.random.default_rng(n + 1), 200) + each for n, each in enumerate(queries)]
    for asked in (queries, padded):
        table = search.search(asked, subjects)
        assert significant(table) == {(n, n) for n in range(len(queries))}
        identities = table["identity"][table["query"] == table["subject"]]
        assert identities.mean() == pytest.approx(0.56, abs=0.04)


def test_hits_do_not_depend_on_the_other_queries(related, monkeypatch):
    queries, subjects = related
    together = Hits.of(len(queries), search.search(queries, subjects))
    alone = Hits.of(1, search.search(queries[7:8], subjects))
    np.testing.assert_array_equal(alone.table, together[7:8].table)
    monkeypatch.setattr(search, "_QUERY_RESIDUES", 1_000)
    monkeypatch.setattr(search, "_ALIGNED_AT_ONCE", 7)
    in_pieces = Hits.of(len(queries), search.search(queries, subjects))
    np.testing.assert_array_equal(in_pieces.table, together.table)


def test_a_stretch_of_low_complexity_makes_no_homologs():
    random = np.random.default_rng(0)
    one, other = (stranger(random) + "Q" * 40 + "SSTSSSTS" * 6 + stranger(random) for _ in range(2))
    assert not significant(search.search([one], [other]))


@pytest.mark.parametrize(
    "unit", [120, 30, 5, 1], ids=["variants", "repeats", "short", "one letter"]
)
def test_the_work_for_a_query_does_not_grow_with_its_near_copies(unit, monkeypatch):
    random, looked_at = np.random.default_rng(0), []
    whole = stranger(random, unit) * (120 // unit)
    subjects = [descendant(random, whole, 0.02) for _ in range(1_000)]
    best_stretches = search._best_stretches
    monkeypatch.setattr(
        search, "_best_stretches", lambda s: looked_at.append(len(s)) or best_stretches(s)
    )
    tracemalloc.start()
    try:
        hits = Hits.of(5, search.search(subjects[:5], subjects))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(looked_at) < 5 * 120 * 200 and peak < 50e6  # unbounded, each place meets 4,000
    assert hits.has_homolog().tolist() == [unit > 1] * 5


@pytest.mark.parametrize(
    "find",
    [search.search, pytest.param(diamond.search, marks=needs_diamond)],
    ids=["own", "diamond"],
)
def test_odd_sequences_find_nothing_and_shift_no_row(related, find):
    queries, subjects = related
    odd = ["", "M", "X" * 80, "BJOUZ" * 9]
    assert significant(find([*odd, queries[0]], [*odd, subjects[0]])) == {(len(odd), len(odd))}
    assert len(find([], subjects)) == len(find([""], subjects)) == 0


@needs_diamond
def test_scores_identities_and_bits_are_diamonds(related, tmp_path):
    queries, subjects = related
    for name, sequences in (("q.fasta", queries), ("s.fasta", subjects)):
        (tmp_path / name).write_text("".join(f">{n}\n{x}\n" for n, x in enumerate(sequences)))
    command = "diamond blastp --db s.fasta --query q.fasta --sensitive --quiet --threads 1"
    command += " --comp-based-stats 0 --masking 0 --outfmt 6 qseqid sseqid score pident bitscore"
    lines = subprocess.check_output(command.split(), cwd=tmp_path, text=True).splitlines()
    theirs = np.array([line.split() for line in lines], float)
    theirs = theirs[theirs[:, 0] == theirs[:, 1]]
    assert len(theirs) == len(queries)
    np.testing.assert_array_equal(align(queries, subjects), theirs[:, 2])
    ours = Hits.of(len(queries), search.search(queries, subjects)).table
    ours = ours[ours["query"] == ours["subject"]]
    np.testing.assert_allclose(ours["identity"], theirs[:, 3] / 100, atol=0.04)
    np.testing.assert_allclose(ours["bits"], theirs[:, 4], rtol=0.15)
