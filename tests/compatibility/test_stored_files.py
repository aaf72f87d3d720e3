"""What each version of the formats stored still opens, whole. These files are never made again."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import tables
from hexlearn import HexClassifier, HexGraph, build_hex
from hexlearn_ontologies.records import scope_of

STORED = Path(__file__).parents[1] / "stored" / "version-1"
CLASSIFIERS_3 = ("columns", "linear", "linear-pretrained", "proteins")
MODELS = [
    *(f"version-1/{kind}" for kind in ("columns", "terms", "ngrams", "textcnn", "kmers", "hidden")),
    *(f"version-2/{kind}" for kind in ("columns", "terms", "single-path", "proteins")),
    *(f"version-2/pretrained-{kind}" for kind in ("text", "proteins")),
    *(f"version-3/{kind}" for kind in (*CLASSIFIERS_3, "linear-no-rows", "terms")),
]


@pytest.fixture
def stored(hexlearn, tmp_path):
    """The ``hexlearn`` fixture, among copies of the stored files."""
    shutil.copytree(STORED / "files", tmp_path, dirs_exist_ok=True)
    return hexlearn


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_predicts_as_it_did_and_lists_relations(hexlearn, kind, monkeypatch):
    monkeypatch.setattr("hexlearn.nn.pretrained.prefers_bfloat16", lambda device: False)
    shutil.copytree(STORED.parent / kind, "old")
    # New terms are placed anew by their text. What a model of terms stores is the balls' scores.
    of_terms = kind.endswith("terms")
    hexlearn("predict", "old/input.tsv", "--model", "old/model", *["--raw"] * of_terms)
    ours, theirs = (
        {(row["id"], row["label"]): row for row in tables.read(path)}
        for path in ("predictions.tsv", "old/predictions.tsv")
    )
    if of_terms:
        theirs = {key: row for key, row in theirs.items() if key[1] in ("TST:4", "TST:5")}
        assert "furry pet" in hexlearn("predict", "old/input.tsv", "--model", "old/model").stdout
    assert theirs and (of_terms or ours.keys() == theirs.keys())
    for key, row in theirs.items():
        assert float(ours[key]["score"]) == pytest.approx(float(row["score"]), abs=1e-4)
        assert of_terms or ours[key]["predicted"] == row["predicted"]
    hexlearn("infer-relations", "--model", "old/model", "--per-term", 2)
    assert tables.read("relations.tsv")


@pytest.mark.parametrize("kind", CLASSIFIERS_3)
def test_a_classifier_still_knows_its_rows_its_limits_and_its_precision(hexlearn, kind):
    """Three of the labelled rows were trained on, and the last row of the input is junk."""
    folder = STORED.parent / "version-3" / kind
    given = "--model", folder / "model", "--json"
    measured = json.loads(hexlearn("evaluate", folder / "labelled.tsv", *given).stdout)
    assert (measured["rows"], measured["trained_on"]) == (4, 3)
    options = "--specific", "--precision", 0.9, "--explain"
    predicted = json.loads(hexlearn("predict", folder / "input.tsv", *given, *options).stdout)
    assert [*predicted["unusual"]] == ["junk"]
    calls = tables.read("predictions.tsv")
    assert {row["id"] for row in calls} == {"new0", "new1", "new2"}
    assert all(row["nearest"].startswith("p") for row in calls)


def test_a_graph_opens_whole_and_survives_being_saved_again(stored):
    graph, built = HexGraph.load("hex.json"), build_hex("pets.obo")
    graph.save("again.json")
    for each in (graph, HexGraph.load("again.json")):
        assert each == built
        assert (each.aliases, each.obsolete) == ({"TST:40": "TST:4"}, {"TST:8"})
        assert each.terms[3].synonyms == ("moggy",)
        assert each.clashing_exclusions.pairs.tolist() == [[5, 6]]
        assert each.other_relations.pairs.tolist() == [[3, 5]]
        codes = [note["code"] for note in json.loads(Path("hex.json").read_text())["notes"]]
        assert [note.code for note in each.notes] == codes


def test_a_config_with_every_setting_trains_and_a_reviewed_sheet_is_followed(stored):
    assert (
        "Ignored cooccurrence_weight"
        in stored("train", "--data", "pets.csv", "--config", "config.toml").stderr
    )
    settings = HexClassifier.load("model").settings_
    settings = settings if isinstance(settings, dict) else vars(settings)
    config = tomllib.loads(Path("config.toml").read_text())
    unused = dict.fromkeys(["cooccurrence_weight", "constraint_target", "start_steps"])
    assert {name: settings[name] for name in config} == config | unused

    stored("infer-relations", "--accept", "reviewed.tsv", "--format", "kgcl")
    assert Path("relations.kgcl").read_text() == "create edge TST:5 rdfs:subClassOf TST:2\n"
    stored("decide", "reviewed.tsv")
    stored("infer-relations", "--per-term", 9)
    rows = {(row["kind"], row["source"], row["target"]) for row in tables.read("relations.tsv")}
    assert rows and not rows & {
        ("implication", "TST:5", "TST:2"),
        ("implication", "TST:2", "TST:5"),
    }


def test_a_checkpoint_gets_a_clear_message_and_is_kept(stored):
    words = ["train", "--data", "pets.csv", "--config", "config.toml", "-o", "stopped", "--resume"]
    assert "an earlier hexlearn wrote" in stored(*words, fails=True).stderr
    assert (
        Path("stopped.checkpoint").read_bytes()
        == (STORED / "files/stopped.checkpoint").read_bytes()
    )


def test_a_graph_of_format_3_opens_whole(tmp_path):
    folder = STORED.parent / "version-3"
    stored = HexGraph.load(folder / "hex.json")
    stored.save(tmp_path / "again.json")
    built = build_hex(folder / "cells.obo", relations="is_a,part_of", reason=True)
    for graph in (stored, HexGraph.load(tmp_path / "again.json")):
        assert graph == built and graph.is_a.entails("guard cell", "tissue cell")
        assert (graph.logic, graph.recipe) == (built.logic, built.recipe)
        assert graph.recipe.reason and graph.logic.unused and graph.logic.remarks
        assert list(map(scope_of, graph.terms[0].synonyms)) == ["EXACT", "BROAD"]
        assert [term.name for term in graph.retired] == ["obsolete pore cell"]
        assert (graph.facts.exclusions, graph.facts.is_a.exclusions) == ((), (("TST:1", "TST:2"),))
