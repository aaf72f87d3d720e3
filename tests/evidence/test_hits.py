"""Tables of hits: how they are read, matched to the rows and trimmed."""

import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn import HexlearnError
from hexlearn.evidence.homology.database import ProteinDatabase
from hexlearn.evidence.homology.hits import HIT, MOST_HITS, Hits, read_blast_table
from tests.proteins import hit_line, stranger

LINE = hit_line("q", "s", 62.5, 1e-20, 99.0)
HEADER = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore\n"
RECORDS = st.tuples(
    st.integers(0, 3),
    st.integers(0, 4),
    st.just(0.5),
    st.sampled_from([0, 1e-9, 5, 50]),
    st.integers(20, 24),
)


@pytest.fixture
def find(tmp_path):
    def found(lines, queries, subjects):
        (tmp_path / "hits.tsv").write_text("".join(lines))
        database = ProteinDatabase("file", tuple(subjects), ("",) * len(subjects))
        hits, notes = database.find(queries, [""] * len(queries), tmp_path / "hits.tsv")
        pairs = [(queries[hit["query"]], subjects[hit["subject"]]) for hit in hits.table]
        return pairs, {note.code: note for note in notes}

    return found


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        "# BLASTP 2.15.0+\n# 1 hits found\n" + LINE + "\n",
        HEADER.replace(" ", "\t") + LINE,
        LINE.replace("\t", ","),
        LINE.replace("\t", "  "),
        LINE.replace("\n", "\tan extra column\r\n"),
        LINE.replace("62.5", "0.625"),
    ],
    ids=["plain", "comments", "header", "commas", "spaces", "extra", "fraction"],
)
def test_the_dialects_of_the_table_read_alike(text, tmp_path):
    (tmp_path / "hits.gz").write_bytes(gzip.compress(text.encode()))
    assert [*read_blast_table(tmp_path / "hits.gz")] == [("q", "s", 0.625, 1e-20, 99.0)]


@pytest.mark.parametrize(
    "line",
    [
        "q\ts\t99\n",
        ">q\n",
        hit_line("q", "s", identity=140),
        hit_line("q", "s", evalue="nan"),
        hit_line("q", "s", bits="high"),
        hit_line("q", "s", evalue=99.0, bits=1e-20),
    ],
    ids=["short", "fasta", "identity", "nan", "word", "swapped"],
)
def test_a_line_that_is_no_hit_is_named(line, tmp_path):
    (tmp_path / "hits.tsv").write_text(LINE + line)
    with pytest.raises(HexlearnError, match=r"hits.tsv.*2.*--outfmt 6"):
        list(read_blast_table(tmp_path / "hits.tsv"))


@given(st.lists(RECORDS, max_size=30), st.lists(st.integers(0, 3), max_size=6))
def test_each_pair_keeps_its_best_alignment_and_rows_keep_their_hits(records, rows):
    best = {}
    for query, subject, _, evalue, bits in records:
        if evalue <= 10:
            best[query, subject] = max(bits, best.get((query, subject), 0))
    expected = sorted(
        (place, -bits, subject)
        for place, row in enumerate(rows)
        for (query, subject), bits in best.items()
        if query == row
    )
    table = Hits.of(4, np.array(records, HIT))[np.array(rows, int)].table
    assert [(hit["query"], -hit["bits"], hit["subject"]) for hit in table] == expected


def test_a_large_family_is_cut_to_its_closest_members():
    table = np.array([(0, n, 0.5, 1e-9, 30 + n) for n in range(MOST_HITS + 5)], HIT)
    assert sorted(Hits.of(1, table).table["subject"]) == [*range(5, MOST_HITS + 5)]


def test_ids_match_by_accession(find):
    lines = [hit_line("Q1", "sp|P1|ONE_YEAST"), hit_line("sp|Q2|TWO_HUMAN", "P2")]
    pairs, notes = find(lines, ["tr|Q1|X_HUMAN", "Q2"], ["P1", "UniProtKB:P2"])
    assert pairs == [("tr|Q1|X_HUMAN", "P1"), ("Q2", "UniProtKB:P2")]
    assert not notes


def test_ids_that_match_nothing_are_named(find):
    lines = [hit_line("q", "s"), hit_line("q", "unlabelled"), hit_line("other", "s")]
    pairs, notes = find(lines, ["q"], ["s"])
    assert pairs == [("q", "s")]
    assert notes["unknown_subject_ids"].examples == ("unlabelled",)
    assert notes["unknown_query_ids"].examples == ("other",)


def test_a_search_the_wrong_way_round_is_refused(find):
    with pytest.raises(HexlearnError, match="training proteins as the database"):
        find([hit_line("s", "q")], ["q"], ["s"])


def test_an_empty_table_is_reported(find):
    pairs, notes = find([], ["q"], ["s"])
    assert (pairs, [*notes]) == ([], ["no_hits"])


@pytest.mark.parametrize("spelling", ["P1", "sp|P1|ONE_YEAST", "UniProtKB:P1"])
def test_no_protein_hits_itself_in_a_table(find, spelling):
    lines = [hit_line(spelling, "P1"), hit_line(spelling, "P2")]
    pairs, notes = find(lines, [spelling], ["P1", "P2"])
    assert pairs == [(spelling, "P2")]
    assert notes["self_hits"].examples == (spelling,)


def test_a_protein_is_itself_by_its_id_and_its_sequence_together():
    random = np.random.default_rng(0)
    one, two = stranger(random), stranger(random)
    database = ProteinDatabase("builtin", ("row 0", "row 1"), (one, two))
    hits, notes = database.find(["row 0", "row 1", "twin"], [one, two[:-9], one])
    assert hits.has_homolog().tolist() == [False, True, True]
    assert [note.examples for note in notes] == [("row 0",)]


@pytest.mark.parametrize("table", ["blast6.tsv", "psi.tsv", "mm.m8"])
def test_the_ids_that_aligners_rewrite_are_all_matched(cases, table):
    folder = cases / "faults/hits"
    lines = (folder / "p.fasta").read_text().splitlines()
    ids = tuple(line[1:].split()[0] for line in lines if line.startswith(">"))
    found, notes = ProteinDatabase("file", ids, ("",) * len(ids)).read(folder / table, ids)
    assert set(found["query"]) == set(found["subject"]) == set(range(18))
    assert [note.examples for note in notes] == [("1ABC",)] * (table == "mm.m8")
    # Only a protein's hit to itself is perfect, so a wrong match would show here.
    perfect = found[found["identity"] == 1]
    assert (perfect["query"] == perfect["subject"]).all() and len(perfect) >= 16
