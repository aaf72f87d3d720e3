"""Files as other tools export them. Each folder's ``expected.toml`` gives the right results."""

import json
import tomllib
from pathlib import Path

import pytest

import tables
from hexlearn import HexGraph

FOLDER, TAXONOMIES = (Path(__file__).parent / name for name in ("exported", "taxonomies"))


def each(kind):
    cases = [
        case | {"folder": folder}
        for folder in (FOLDER, TAXONOMIES)
        for case in tomllib.loads((folder / "expected.toml").read_text("utf-8")).get(kind, ())
    ]
    names = [case.get("file") or Path(case["sources"][0]).name for case in cases]
    return pytest.mark.parametrize("case", cases, ids=names)


def assert_labels(rows):
    graph = HexGraph.load("hex.json")
    assert {(row["id"], row["label"]) for row in tables.read("out.tsv")} == {
        (id_, graph.labels[above])
        for id_, labels in rows.items()
        for above in graph.ancestors[[graph.index[label] for label in labels]].indices
    }


@each("labels")
def test_labels(hexlearn, case):
    folder = case["folder"]
    hexlearn("build-hex", folder / case["graph"])
    words = case.get("args", ["--labels", case["file"]])
    hexlearn(
        "check", *(folder / w if (folder / w).is_file() else w for w in words), "-o", "out.tsv"
    )
    assert_labels(case["rows"])


@each("graph")
def test_graphs(hexlearn, cases, case):
    sources = [
        cases / name[3:] if name[:3] == "../" else case["folder"] / name for name in case["sources"]
    ]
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


@pytest.mark.parametrize(
    ("file", "graph", "rows"),
    [
        ("hpo-2020.txt", "hp.obo", {"101": ["HP:0001250"], "102": ["HP:0001251"]}),
        ("eggnog-2.0.tsv", "go.obo", {f"P0000{n}": ["GO:0016301", "GO:0005634"] for n in range(6)}),
    ],
)
def test_older_versions_of_exports(hexlearn, file, graph, rows):
    hexlearn("build-hex", FOLDER / graph)
    hexlearn("check", "--labels", FOLDER / file, "-o", "out.tsv")
    assert_labels(rows)


@pytest.mark.parametrize("file", ["studio-choices.json", "doccano.csv", "doccano.jsonl"])
def test_a_labelling_tools_bookkeeping_is_no_feature(hexlearn, file):
    hexlearn("build-hex", TAXONOMIES / "topics.csv")
    roles = json.loads(hexlearn("check", "--data", TAXONOMIES / file, "--json").stdout)["columns"]
    assert sorted(role for role in roles.values() if role != "ignored") == ["id", "labels", "text"]


def test_a_thesaurus_has_only_its_concepts_and_their_definitions(hexlearn):
    hexlearn("build-hex", TAXONOMIES / "concept-kinds.ttl")
    assert len(HexGraph.load("hex.json").labels) == 3
    hexlearn("build-hex", TAXONOMIES / "definition-nodes.ttl")
    definitions = [term.definition for term in HexGraph.load("hex.json").terms]
    assert definitions == ["Making things by hand.", "Making vessels of fired clay."]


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
