import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from hexlearn import HexGraph, build_hex


def test_it_writes_the_graph_and_names_the_next_step(hexlearn, cases):
    result = hexlearn("build-hex", cases / "dangling_parent.obo")
    assert HexGraph.load("hex.json") == build_hex(cases / "dangling_parent.obo")
    assert "4 labels" in result.stdout
    assert "Next: hexlearn train" in result.stdout
    assert "EXT:9" in result.stderr


def test_json_is_the_only_output_and_counts_the_minimal_graph(hexlearn, cases):
    result = hexlearn("build-hex", cases / "has_part_cycle.obo", "--json", "--quiet")
    summary = json.loads(result.stdout)
    assert [summary[key] for key in ("labels", "implications", "exclusions")] == [4, 3, 1]
    assert (summary["notes"][0]["code"], result.stderr) == ("other_relations", "")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--relations", "is_a"], [4, 3, 3]),
        (["--exclusions", "none"], [4, 3, 0]),
        (["--root", "baking", "--root", "TST:4"], [3, 1, 1]),
        (["--namespace", "toy", "--strict", "--cross-namespace"], [4, 3, 1]),
    ],
)
def test_options_reach_the_graph(hexlearn, cases, options, expected):
    result = hexlearn("build-hex", cases / "has_part_cycle.obo", "--json", *options)
    summary = json.loads(result.stdout)
    assert [summary[key] for key in ("labels", "implications", "exclusions")] == expected


@pytest.mark.parametrize("lead", [[], ["--data"], ["--labels"]])
def test_a_graph_is_mined_from_labels_given_in_any_way(hexlearn, lead):
    rows = [f"r{i},{'cat;pet' if i % 2 else 'dog;pet'}\n" for i in range(40)]
    Path("rows.csv").write_text("id,labels\n" + "".join(rows))
    hexlearn("build-hex", "--from-cooccurrence", *lead, "rows.csv", "--min-support", 3)
    graph = HexGraph.load("hex.json")
    assert graph.implications == (("cat", "pet"), ("dog", "pet"))
    assert graph.exclusions == (("cat", "dog"),)


def test_an_earlier_graph_is_a_source_too(hexlearn, cases):
    hexlearn("build-hex", cases / "companion_go.obo", "-o", "whole.json")
    hexlearn("build-hex", "whole.json", "--root", "sticking")
    assert len(HexGraph.load("hex.json").labels) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (gzip.compress(b"[Term]\nid: A:1\n" * 99, mtime=0)[:-12], "cut short"),
        (b"<!DOCTYPE html><html>404</html>", "web page"),
        (b">P1\nMKV\n", "FASTA"),
        (b"[Term]\nid: A:1\nis_a: A:2\n[Term]\nid: A:2\nis_a: A:1\n", "cycle"),
    ],
)
def test_a_bad_source_gets_one_message_and_spares_the_old_graph(hexlearn, content, message):
    Path("hex.json").write_text("earlier")
    if content is not None:
        Path("source.obo").write_bytes(content)
    result = hexlearn("build-hex", "source.obo", "--quiet", fails=True)
    assert message in result.stderr
    assert "source.obo" in result.stderr
    assert (len(result.stderr.splitlines()), Path("hex.json").read_text()) == (1, "earlier")


def test_it_needs_a_source_and_never_overwrites_one(hexlearn):
    assert "no source" in hexlearn("build-hex", fails=True).stderr
    Path("edges.csv").write_text("child,parent\na,b\n")
    assert (
        "replace an input"
        in hexlearn("build-hex", "edges.csv", "-o", "edges.csv", fails=True).stderr
    )


def test_it_never_imports_torch_and_always_writes_the_same_bytes(cases, tmp_path):
    script = (
        "import sys; from hexlearn_cli.main import main; "
        "main(sys.argv[1:], standalone_mode=False); sys.exit('torch' in sys.modules)"
    )
    sources = [cases / "nested_and_all_disjoint.owl", cases / "companion_go.obo"]
    for name in ("first", "second"):
        arguments = [*sources, "--labels", cases / "not_qualifier.gaf", "-q", "-o", tmp_path / name]
        subprocess.run([sys.executable, "-c", script, "build-hex", *arguments], check=True)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
