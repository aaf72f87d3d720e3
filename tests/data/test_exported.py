"""Files as other tools export them. ``exported/expected.toml`` gives each one's right result."""

import json
import tomllib
from pathlib import Path

import pytest

import tables
from hexlearn import HexGraph

FOLDER = Path(__file__).parent / "exported"
EXPECTED = tomllib.loads((FOLDER / "expected.toml").read_text(encoding="utf-8"))


def each(kind):
    cases = EXPECTED[kind]
    names = [case.get("file") or Path(case["sources"][0]).name for case in cases]
    return pytest.mark.parametrize("case", cases, ids=names)


def located(words):
    return [FOLDER / word if (FOLDER / word).is_file() else word for word in words]


@each("labels")
def test_labels(hexlearn, case):
    hexlearn("build-hex", FOLDER / case["graph"])
    arguments = located(case.get("args", ["--labels", case["file"]]))
    hexlearn("check", *arguments, "-o", "out.tsv")
    graph = HexGraph.load("hex.json")
    assert {(row["id"], row["label"]) for row in tables.read("out.tsv")} == {
        (id_, graph.labels[above])
        for id_, labels in case["rows"].items()
        for above in graph.ancestors[[graph.index[label] for label in labels]].indices
    }


@each("graph")
def test_graphs(hexlearn, cases, case):
    sources = [cases / name[3:] if name[:3] == "../" else FOLDER / name for name in case["sources"]]
    hexlearn("build-hex", *sources, *case.get("args", ()))
    assert sorted(map(list, HexGraph.load("hex.json").implications)) == sorted(case["implies"])


@each("columns")
def test_columns(hexlearn, case):
    hexlearn("build-hex", FOLDER / case["graph"], *case.get("graph_args", ()))
    command = ["check", "--data", FOLDER / case["file"], "--json"]
    if case.get("may_refuse"):
        advice = hexlearn(*command, fails=True).stderr.split()[-2:]
        assert advice == ["--levels", "category,subcategory,type"]
        command += advice
    assert json.loads(hexlearn(*command).stdout)["columns"] == case["roles"]


def test_a_short_id_names_the_root_of_iris(hexlearn):
    hexlearn("build-hex", FOLDER / "efo.ttl", "--root", "EFO:0000408")
    assert len(HexGraph.load("hex.json").labels) == 4


def test_definitions_and_synonyms_reach_the_graph(hexlearn):
    hexlearn("build-hex", FOLDER / "with-definitions.csv")
    dog = HexGraph.load("hex.json").terms[1]
    assert (dog.name, dog.definition, dog.synonyms) == ("dog", "An animal that barks.", ("hound",))


def test_an_assumed_encoding_is_named(hexlearn):
    said = hexlearn("build-hex", FOLDER / "windows-1250.csv").stderr
    assert "read as cp1252, which gives døevo" in said
    assert "--encoding" in said
