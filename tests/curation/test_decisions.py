"""``decisions.tsv``, and what is exported from it. None of this needs a model."""

import datetime
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tables
from hexlearn import HexGraph, HexlearnError, build_hex
from hexlearn.curation.review.accepted import recorded_changes, sheet_changes
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.kindred import kindred_rejections
from hexlearn.curation.review.merging import record_decisions
from hexlearn.curation.review.sheet import read_review_sheet
from hexlearn.graph.edges import as_pairs
from synthetic import graphs

PETS = HexGraph.from_edges(
    [("dog", "mammal"), ("mammal", "animal"), ("bird", "animal"), ("bat", "bird")],
    [("bird", "mammal")],
    ["cat", "tail"],
)
DAY = datetime.date(2024, 5, 31)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sheet(*rows, path="sheet.tsv"):
    """Each row is "source target decision", then any other cells as name=value."""
    parsed = []
    for row in rows:
        source, target, decision, *more = row.split()
        cells = {"kind": "implication", "source": source, "target": target}
        parsed.append(cells | {"decision": decision.strip("_")} | dict(c.split("=") for c in more))
    names = dict.fromkeys(name for row in parsed for name in row)
    tables.write(path, [{name: row.get(name, "") for name in names} for row in parsed])
    return path


def record(*rows, **options):
    return record_decisions([sheet(*rows)], graph=PETS, **{"today": DAY, **options})


def log(*names):
    return [tuple(row[name] for name in names) for row in tables.read("decisions.tsv")]


def exported(path="decisions.tsv", graph=PETS):
    return [(row.statement, row.decision) for row in read_accepted(path, graph)[0]]


def read_accepted(path, graph):
    if path == "decisions.tsv":
        return recorded_changes(Decisions.read(graph), graph)
    return sheet_changes(path, graph, Decisions.read(graph))


def test_rounds_add_up_sorted_and_a_second_merge_changes_no_byte():
    record("tail dog accept relation=part_of", "dog bird reject note=no", "cat bird _", by="AB")
    record("cat mammal yes", "cat dog ? by=CD", today=DAY.replace(year=2025))
    assert log("source", "target", "decision", "note", "date", "by") == [
        ("cat", "dog", "unsure", "", "2025-05-31", "CD"),
        ("cat", "mammal", "accept", "", "2025-05-31", ""),
        ("dog", "bird", "reject", "no", "2024-05-31", "AB"),
        ("tail", "dog", "accept", "", "2024-05-31", "AB"),
    ]
    before = Path("decisions.tsv").read_bytes()
    again = record("tail dog accept", "dog bird reject", today=DAY.replace(year=2026))
    assert (again.added, again.changed, Path("decisions.tsv").read_bytes()) == ([], [], before)
    assert exported() == [("cat is_a mammal", "accept"), ("tail part_of dog", "accept")]


def test_a_later_decision_replaces_an_earlier_one_and_is_reported(hexlearn):
    hexlearn("decide", sheet("cat dog accept", "cat bird accept kind=exclusion"))
    later = sheet("cat dog reject", "bird cat reject kind=exclusion")
    result = hexlearn("decide", later)
    assert "Changed: cat implies dog: accept" in result.stdout
    assert log("decision") == [("reject",)] * 2
    result = json.loads(hexlearn("decide", sheet("cat dog unsure"), "--json").stdout)
    assert [(each["before"], each["after"]) for each in result["changes"]] == [("reject", "unsure")]


def test_an_old_download_does_not_undo_a_newer_decision():
    record("cat dog reject date=2024-05-30")
    done = record("cat dog accept date=2024-05-01")
    assert (log("decision"), [n.code for n in done.notes]) == (
        [("reject",)],
        ["outdated_decisions"],
    )
    record("cat dog accept date=2024-05-30")  # a list carried the date along
    assert log("decision", "date") == [("accept", "2024-05-31")]


def test_the_log_keeps_a_curators_own_columns_and_retired_terms():
    sheet("dodo bird accept date=2020-01-01 ticket=17", path="decisions.tsv")
    done = record("cat mammal accept why=sure", "cat dog _ note=later")
    assert log("source", "ticket") == [("cat", ""), ("dodo", "17")]
    assert log("why") == [("sure",), ("",)]
    assert {note.code for note in done.notes} == {"undecided_notes"}
    rows, notes = read_accepted("decisions.tsv", PETS)
    assert ([row.source for row in rows], notes[-1].examples) == (["cat"], ("line 3, dodo",))


def test_a_garbled_sheet_leaves_the_log_as_it_was():
    record("cat mammal accept")
    before = Path("decisions.tsv").read_bytes()
    sheets = [sheet("cat dog reject", path="good.tsv"), sheet("cat bird maybe")]
    with pytest.raises(HexlearnError, match=r"sheet\.tsv, line 2: the decision is 'maybe'"):
        record_decisions(sheets)
    assert Path("decisions.tsv").read_bytes() == before


def test_notes_stay_text_and_come_back_as_written():
    note = '=HYPERLINK("x") "quoted", café'
    row = {"kind": "implication", "source": "cat", "target": "dog", "decision": "n", "note": note}
    tables.write("s.tsv", [row])
    for path in ("s.tsv", "decisions.tsv"):
        record_decisions([path])
    assert log("note") == [(f"'{note}",)]
    assert read_review_sheet("decisions.tsv", PETS).entries[0].row.note == note


def test_only_what_the_graph_still_needs_is_exported():
    record(
        "dog animal accept",
        "cat mammal accept",
        "dog mammal reject",  # a suggestion that was added in spite of it
        "bird animal accept existing=yes",
        "bat bird reject existing=yes",
        "cat dog reject existing=yes",  # removed since
        "bat mammal accept",  # possible only once bat is no bird
    )
    assert exported() == [
        ("bat is_a bird", "reject"),
        ("bat is_a mammal", "accept"),
        ("cat is_a mammal", "accept"),
    ]
    record("bat bird accept existing=yes")
    with pytest.raises(HexlearnError, match="bat is_a mammal would make"):
        exported()


def test_a_row_both_accepted_and_rejected_is_not_exported():
    with pytest.raises(HexlearnError, match=r"line 3: two rows disagree .* line 2 says accept"):
        exported(sheet("cat dog accept", "cat dog reject"))


def test_build_hex_and_the_export_agree_on_what_is_accepted():
    words = ["accept", "Accepted", "YES", "y", "reject", "no", "unsure", "?", "_"]
    graph = HexGraph.from_edges([], [], ["top", *(f"t{n}" for n in range(len(words)))])
    path = sheet(*(f"t{n} top {word} relation=is_a" for n, word in enumerate(words)))
    accepted = {(row.source, row.target) for row in read_accepted(path, graph)[0]}
    assert accepted == set(build_hex(path).implications) == {(f"t{n}", "top") for n in range(4)}


@settings(max_examples=25)
@given(graphs(), st.sampled_from(["implication", "exclusion"]), st.integers(0, 999))
def test_kindred_rows_are_a_level_away_or_entail_the_rejected_one(graph, kind, seed):
    size, above = len(graph.labels), graph.ancestors.toarray()
    pairs = as_pairs(list(itertools.permutations(range(size), 2)))
    rejected = pairs[np.random.default_rng(seed).permutation(len(pairs))[:2]]
    edges = set(map(frozenset, graph.minimal_implications.pairs.tolist()))

    def akin(pair, row):
        near = all(a == b or {a, b} in edges for a, b in zip(pair, row, strict=True))
        beyond = above[row[1], pair[1]] if kind == "exclusion" else above[pair[1], row[1]]
        return near or (above[row[0], pair[0]] and beyond)

    found = kindred_rejections(graph, kind, pairs, rejected)
    for pair, place in zip(pairs.tolist(), found, strict=True):
        kin = [
            akin(pair, row) or (kind == "exclusion" and akin(pair, row[::-1]))
            for row in rejected.tolist()
        ]
        assert kin[place] if place >= 0 else not any(kin)
