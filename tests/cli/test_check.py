import json
from pathlib import Path

import pytest

G1, G2, G3, G4 = (f"GO:990000{number}" for number in range(1, 5))


@pytest.fixture
def go(hexlearn, cases):
    hexlearn("build-hex", cases / "companion_go.obo")


def test_a_protein_contradicts_a_declared_exclusion(hexlearn, cases, go):
    gaf = cases / "disjoint_coannotated.gaf"
    result = json.loads(hexlearn("check", "--labels", gaf, "-o", "closed.tsv", "--json").stdout)
    assert result["contradicted"]["declared_exclusions"]["worst"] == [
        {"source": G2, "target": G4, "origin": "declared", "instances": 1, "example": "P1"}
    ]
    assert Path("closed.tsv").read_text().splitlines() == [
        "id\tlabel",
        *(f"P1\t{label}" for label in (G1, G2, G3, G4)),
        *(f"P2\t{label}" for label in (G1, G4)),
    ]
    again = json.loads(hexlearn("check", "--labels", "closed.tsv", "--json").stdout)
    assert again["annotations"] == result["closed_annotations"] == 6


def test_the_report_accounts_for_what_was_dropped(hexlearn, cases, go):
    result = hexlearn("check", "--labels", cases / "not_qualifier.gaf", "--quiet")
    assert "Left out 2 instances with no accepted evidence. Namely: P3; P4." in result.stdout
    assert f"{G3} (paper sticking) but not {G2} (sticking), such as P6" in result.stdout
    assert result.stderr == ""
    everything = hexlearn(
        "check", "--labels", cases / "not_qualifier.gaf", "--evidence=all", "--json"
    )
    assert json.loads(everything.stdout)["instances"] == 6


def test_a_clus_row_rules_out_a_sibling_exclusion(hexlearn, cases):
    path = cases / "same_name_two_parents.arff"
    Path("edges.csv").write_text(
        "child,parent\nhome/tools/saw,home\nyard/tools,yard\nyard/tools/rake,yard/tools\n"
    )
    hexlearn("build-hex", "edges.csv")
    result = hexlearn("check", "--data", path)
    assert "1 instance has home and yard, such as 3" in result.stdout
    assert f"Next: hexlearn train --data {path}" in result.stdout


def test_a_zero_in_a_parents_column_contradicts_an_implication(hexlearn, go):
    Path("t.csv").write_text(f"id,x,{G1},{G4}\na,0.5,1,1\nb,1.5,0,1\n")
    broken = json.loads(hexlearn("check", "--data", "t.csv", "--json").stdout)["contradicted"]
    assert [(case["source"], case["example"]) for case in broken["implications"]["worst"]] == [
        (G4, "b")
    ]


def test_labels_of_sequences_are_checked(hexlearn, cases, go):
    Path("p.fasta").write_text(">sp|P2|X_TOY a protein\nMKV\n")
    result = hexlearn("check", "--data", "p.fasta", "--labels", cases / "not_qualifier.gaf")
    assert "Found 1 of 1 instances" in result.stdout
    assert "protein sequences from 'sequence'" in result.stdout


def test_a_mismatch_is_reported_and_overwrites_nothing(hexlearn, go):
    Path("t.csv").write_text("id,x,labels\na,1,dog\n")
    assert "Training would refuse" in hexlearn("check", "--data", "t.csv").stdout
    Path("closed.tsv").write_text("earlier")
    failed = hexlearn("check", "--data", "t.csv", "-o", "closed.tsv", fails=True)
    assert "almost nothing matches" in failed.stderr
    assert Path("closed.tsv").read_text() == "earlier"


def test_mistakes(hexlearn, cases):
    gaf, obo = cases / "not_qualifier.gaf", cases / "companion_go.obo"
    assert "build-hex" in hexlearn("check", "--labels", gaf, fails=True).stderr
    hexlearn("build-hex", obo)
    assert "--data" in hexlearn("check", fails=True).stderr
    assert "looks like an OBO ontology" in hexlearn("check", "--labels", obo, fails=True).stderr
    assert "no such file" in hexlearn("check", "--data", "absent.csv", fails=True).stderr
