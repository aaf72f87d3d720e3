"""A curator's week on the Plant Ontology's editors' file."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

import tables
from hexlearn import HexGraph
from hexlearn_cli.main import main

OPTIONS = ("--catalog", "catalog-v001.xml", "--reason")
CHECK = ("infer-relations", "--changed-since", "plant-ontology.obo", "--fail-above", 0.5)


def run(*words, status=0):
    result = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def train(text, name, *options):
    Path(f"{name}.obo").write_text(text, "utf-8")
    run("build-hex", f"{name}.obo", *OPTIONS, "-o", f"{name}.json")
    run("train", "--hex", f"{name}.json", "-o", name, *options)
    return "--model", name


@pytest.fixture(scope="module")
def source(real_data, tmp_path_factory):
    """The file's text, in a folder that holds it, its imports and its model."""
    folder = tmp_path_factory.mktemp("plant")
    original = real_data / "ontologies" / "plant-ontology"
    for file in (each for each in original.rglob("*") if each.is_file()):
        (copy := folder / file.relative_to(original)).parent.mkdir(exist_ok=True)
        shutil.copyfile(file, copy)
    with chdir(folder):
        text = Path("plant-ontology.obo").read_text("utf-8")
        train(text, "model")
        yield text


@pytest.fixture(scope="module")
def edited(source, cases):
    added = (cases / "faults" / "plant" / "added-terms.obo").read_text()
    return train(source + added, "edited", "--seed", 1)


def test_the_file_is_sound_and_keeps_its_disjointness(source):
    run("build-hex", "plant-ontology.obo", *OPTIONS, "--strict", "-o", "strict.json")
    kinds = HexGraph.load("strict.json").facts.is_a
    assert (len(kinds.asserted_exclusions), len(kinds.clashing_exclusions)) == (36, 0)


def test_an_identical_copy_has_no_changes(source):
    result = run(*CHECK)
    assert (result["changed_terms"], result["rows"], result["duplicates"]) == (0, 0, [])


def test_each_of_four_careless_terms_is_caught(edited):
    result = run(*CHECK, *edited, status=1)
    rows = tables.read("relations.tsv")
    found = {(row["source"], row["relation"], row["target_name"], row["existing"]) for row in rows}
    assert result["changed_terms"] == 4
    assert ("PO:0099001", "is_a", "guard cell") in {row[:3] for row in found if row[3] != "yes"}
    assert [each["id"] for each in result["unsatisfiable"]] == ["PO:0099002"]
    assert ("PO:0099003", "part_of", "root", "yes") in found
    assert [each["target"] for each in result["duplicates"]] == ["PO:0099004"]
    assert all("PO:0099" in row["source"] + row["target"] for row in rows)


def test_the_list_stays_much_the_same_after_them_and_another_seed(edited):
    lists = []
    for model in ((), edited):
        run("infer-relations", "--top", 40, *model)
        lists.append({(row["source"], row["target"]) for row in tables.read("relations.tsv")})
    assert len(lists[0] & lists[1]) >= 34


def test_swapped_relations_are_a_leading_suspect(source):
    run("infer-relations", "--suspect")
    first = {
        (row["source_name"], row["relation"], row["target_name"], row["replacement"])
        for row in tables.read("relations.tsv")[:10]
    }
    assert ("nectary parenchyma", "is_a", "nectary", "part_of") in first
    assert ("nectary parenchyma", "part_of", "parenchyma", "is_a") in first
    for target, replacement in (("nectary", "part_of"), ("parenchyma", "is_a")):
        pair = run("explain", "nectary parenchyma", target)
        assert pair["suspect"]["replacement"] == replacement
        assert (pair["confidence"] is None) == (replacement == "part_of")


def test_each_request_gets_an_is_a_in_its_namespace_and_shows_what_it_rewords(source, cases):
    graph = HexGraph.load("model.json")
    requests = run("predict", cases / "faults" / "plant" / "requests.tsv")["new_terms"]
    placed = {each["name"]: each for each in requests}
    assert len(placed) == 15
    for name, request in placed.items():
        spaces = {graph.terms[graph.index[each["id"]]].namespace for each in request["parents"]}
        own = "plant_structure_development_stage" if name.endswith("stage") else "plant_anatomy"
        assert (request["parents"][0]["relation"], spaces) == ("is_a", {own}), name
    meant = {"corn silk": "silk", "seed leaf": "cotyledon", "breathing root": "pneumatophore"}
    for name, wanted in meant.items():
        assert wanted in [each["name"] for each in placed[name]["similar"]]
    parents = [(each["relation"], each["name"]) for each in placed["petal guard cell"]["parents"]]
    assert parents == [("is_a", "guard cell"), ("part_of", "petal epidermis")]
    assert placed["haustorium"]["parents"][0]["name"] == "plant organ"
