import json
from pathlib import Path

import pytest


@pytest.mark.parametrize("ending", ["tsv", "graphml", "obo", "TTL"])
def test_build_hex_reads_each_export_back(hexlearn, cases, ending):
    built = hexlearn("build-hex", cases / "has_part_cycle.obo", "--json")
    hexlearn("export", "-o", f"graph.{ending}")
    again = hexlearn("build-hex", f"graph.{ending}", "--json")
    assert json.loads(again.stdout)["origins"] == json.loads(built.stdout)["origins"]


def test_all_adds_the_redundant_edges(hexlearn, cases):
    hexlearn("build-hex", cases / "has_part_cycle.obo", "-o", "other.json")
    redundant = "implication\tTST:3\tTST:1\tis_a\n"
    for options, count in (([], 3), (["--all"], 4)):
        result = hexlearn("export", "--hex", "other.json", "--json", *options)
        assert json.loads(result.stdout)["implications"] == count
        assert (redundant in Path("hex.tsv").read_text()) == bool(options)


def test_labels_that_a_table_cannot_hold_are_counted(hexlearn, cases):
    hexlearn("build-hex", cases / "gci_qualified.obo", "--exclusions", "declared")
    assert "3 labels with no edge" in hexlearn("export").stderr


def test_mistakes_name_the_way_out(hexlearn, cases):
    assert "hexlearn build-hex" in hexlearn("export", fails=True).stderr
    hexlearn("build-hex", cases / "companion_go.obo")
    assert ".tsv, .graphml, .obo, .ttl" in hexlearn("export", "-o", "graph.xlsx", fails=True).stderr
    assert not Path("graph.xlsx").exists()
