"""A curator's commands from one week to the next, on the demo's model of its ontology."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import tables
from hexlearn import HexClassifier, HexGraph, build_hex
from hexlearn.curation.patches.markdown import to_markdown
from hexlearn.curation.ranking import scoring, store
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.suggestions import Suggestion
from hexlearn.model.storage import load_model, save_model

MODEL = ("--model", "text-model")


@pytest.fixture
def infer(trained):
    """List relations, and return the JSON object with the list's rows."""

    def run(*options, fails=False):
        result = json.loads(
            trained("infer-relations", *MODEL, "--json", *options, fails=fails).stdout
        )
        rows = tables.read(result["output"]) if result["output"].endswith(".tsv") else None
        return result | {"list": rows, "codes": {n["code"]: n["count"] for n in result["notes"]}}

    return run


@pytest.fixture
def explain(trained):
    return lambda *terms: json.loads(trained("explain", *MODEL, "--json", *terms).stdout)


@pytest.fixture
def rankings(monkeypatch):
    """Counts how often candidates are scored. Each time gives the scores that the demo stored."""
    calls, scored = [], store.RankingStore.open("text-model").missing()
    monkeypatch.setattr(scoring, "rank_missing", lambda *given: calls.append(given) or scored)
    return calls


def by_pair(rows):
    return {(row["source"], row["target"]): row for row in rows}


def decide(trained, *rows):
    tables.write("sheet.tsv", rows)
    trained("decide", "sheet.tsv", *MODEL)


def test_decided_rows_never_return_undecided_and_exports_add_up(trained, infer):
    first, second, third, fourth, *_ = infer("--top", 20, "--kind", "implication")["list"]
    decide(
        trained,
        first | {"decision": "accept", "relation": "part_of"},
        second | {"decision": "reject"},
        third | {"decision": "unsure", "note": "ask a luthier", "relation": "part_of"},
    )
    again = infer("--top", 200)
    listed = by_pair(again["list"])
    assert not by_pair([first, second]).keys() & listed.keys()
    unsure = listed[third["source"], third["target"]]
    assert [unsure[k] for k in ("decision", "note", "relation")] == [
        "unsure",
        "ask a luthier",
        "part_of",
    ]
    assert [again["codes"][code] for code in ("decisions", "accepted", "rejected")] == [3, 1, 1]

    decide(trained, fourth | {"decision": "accept"})
    assert "robot merge" in infer("--accept", "decisions.tsv", "--format", "obo")["command"]
    patch = build_hex("relations.obo").to_networkx().edges(data="origins")
    assert sorted(patch) == sorted(
        [
            (first["source"], first["target"], ("part_of",)),
            (fourth["source"], fourth["target"], ("is_a",)),
        ]
    )
    assert (
        "replace an input" in trained("infer-relations", "-o", "decisions.tsv", fails=True).stderr
    )


def test_the_export_of_one_sheet_does_not_replace_that_of_another(infer):
    for row in infer("--top", 2, "--kind", "implication")["list"]:
        tables.write("reviewed.tsv", [row | {"decision": "accept"}])
        infer("--accept", "reviewed.tsv", "--format", "kgcl")
    assert len({path.read_text() for path in Path().glob("relations*.kgcl")}) == 2


def test_a_rejection_halves_the_same_mistake_one_level_up(trained, infer):
    options, graph = ("--per-term", 30, "--kind", "implication"), HexGraph.load("hex.json")
    before = by_pair(infer(*options)["list"])
    wrong, above = next(
        (pair, (pair[0], parent))
        for pair in before
        for child, parent in graph.implications
        if child == pair[1] and (pair[0], parent) in before
    )
    decide(trained, before[wrong] | {"decision": "reject"})
    result = infer(*options)
    after = by_pair(result["list"])
    halved = float(before[above]["confidence"]) / 2
    assert float(after[above]["confidence"]) == pytest.approx(halved, rel=1e-3)
    assert (
        f"you rejected the kindred '{before[wrong]['source_name']} is_a" in after[above]["against"]
    )
    changed = [
        pair
        for pair in after
        if after[pair]["confidence"] != before.get(pair, after[pair])["confidence"]
    ]
    assert 0 < len(changed) < len(after) / 10 and result["codes"]["kindred_lowered"]


def test_a_rejected_suspect_is_removed_and_an_accepted_one_is_not_added(trained, infer):
    options = ("--suspect", "--top", 5, "--kind", "implication")
    wrong, right, *others = infer(*options)["list"]
    decide(trained, wrong | {"decision": "reject"}, right | {"decision": "accept"})
    assert infer(*options)["list"][:3] == others
    assert infer("--accept", "decisions.tsv", "--format", "kgcl")["removals"] == 1
    (change,) = Path("relations.kgcl").read_text().splitlines()
    assert change == f"delete edge {wrong['source']} rdfs:subClassOf {wrong['target']}"


def test_a_list_ends_by_itself_and_says_where(infer):
    own, filled = infer(), infer("--top", 15)
    assert 0 < own["rows"] < filled["rows"] == 15
    assert min(float(row["confidence"]) for row in own["list"]) >= 0.5
    assert f"after {own['rows']} rows, at confidence" in own["ending"]
    floor = float(filled["list"][10]["confidence"])
    cut = infer("--min-confidence", floor)
    assert floor <= min(float(row["confidence"]) for row in cut["list"]) and 9 < cut["rows"] < 15
    rows = HexClassifier.load("text-model").infer_relations(min_confidence=floor, prefix="INSTR")
    assert [(row.source, row.target) for row in rows] == list(by_pair(cut["list"]))


def test_a_prefix_keeps_imported_terms_from_being_sources(trained, infer, rankings):
    model = load_model("text-model")
    terms = [t._replace(id=f"EXT:{n}") if n % 2 else t for n, t in enumerate(model.graph.terms)]
    save_model(replace(model, graph=replace(model.graph, terms=tuple(terms))), "text-model")
    for options in (("--top", 100), ("--per-term", 2)):
        rows = infer("--prefix", "instr:", *options)["list"]
        prefixes = [{row[end].split(":")[0] for row in rows} for end in ("source", "target")]
        assert prefixes == [{"INSTR"}, {"INSTR", "EXT"}]
    assert "'EXT'" in trained("infer-relations", *MODEL, "--prefix", "CL", fails=True).stderr


def test_candidates_are_scored_once_for_each_model(trained, infer, explain, rankings):
    first = infer("--top", 10)["list"]
    infer("--kind", "exclusion", "--root", "string instrument")
    infer("--per-term", 3)
    explain("viola")
    assert not rankings

    stored = Path("text-model.ranking", "missing.safetensors")
    for damaged in (
        stored.read_bytes()[:-9],
        stored.read_bytes()[:-400] + bytes(200) + b"\1" * 200,
    ):
        stored.write_bytes(damaged)
        assert infer("--top", 10)["list"] == infer("--top", 10)["list"] == first
    assert len(rankings) == 2
    save_model(replace(load_model("text-model"), validation=0.5), "text-model")
    infer()
    assert len(rankings) == 3
    with Path("text-model", "parts.safetensors").open("ab") as stream:
        stream.write(b"\0")
    assert "damaged" in trained("infer-relations", *MODEL, fails=True).stderr


def test_a_stored_ranking_is_listed_without_torch(trained):
    trained("infer-relations", *MODEL)
    script = (
        "import sys; from hexlearn_cli.main import main\n"
        "for words in ('infer-relations --top 50', 'explain viola trumpet', 'explain viola'):\n"
        "    main([*words.split(), '--model', 'text-model'], standalone_mode=False)\n"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_model_in_a_place_that_cannot_be_written_still_lists(infer, rankings, monkeypatch):
    expected = infer()["list"]
    shutil.move("text-model", Path("shelf", "text-model"))
    files = sorted(Path("shelf").rglob("*"))
    monkeypatch.setattr(
        os, "access", lambda path, _: "shelf" not in Path(path).parts
    )  # also for root
    result = infer("--model", "shelf/text-model")
    assert (result["list"], sorted(Path("shelf").rglob("*"))) == (expected, files)
    assert "ranking_not_stored" in result["codes"]


def test_explain_gives_the_path_where_the_graph_relates_two_terms(trained, explain):
    graph = HexGraph.load("hex.json")
    up = explain("viola", "INSTR:0001")
    steps = [(step["source"], step["target"]) for step in up["path"]]
    assert up["related"] == "implies" and set(steps) <= set(graph.implications)
    assert [up["terms"][0]["id"], *(b for _, b in steps)] == [*(a for a, _ in steps), "INSTR:0001"]
    assert explain("musical instrument", "viola")["related"] == "implied"
    text = trained("explain", "viola", "trumpet", *MODEL).stdout
    assert "string instrument  disjoint_from  wind instrument" in text
    assert all(term["definition"] in text for term in explain("viola", "trumpet")["terms"])
    assert "Did you mean" in trained("explain", "trumpit", *MODEL, fails=True).stderr


def test_explain_agrees_with_the_list(trained, infer, explain):
    graph, row = HexGraph.load("hex.json"), infer("--top", 1, "--kind", "implication")["list"][0]
    pair = explain(row["source_name"], row["target"])
    assert pair["confidence"] == pytest.approx(float(row["confidence"]), rel=1e-4)
    assert "; ".join(pair["for"]).lower() + "." == row["evidence"].lower()
    gained = {
        label
        for label in graph.labels
        if graph.entails(row["target"], label) and not graph.entails(row["source"], label)
    }
    assert {each["id"] for each in pair["ancestors_gained"]} == gained - {row["target"]}
    assert explain(row["source"])["candidates"][0]["target"] == row["target"]
    decide(trained, row | {"decision": "reject", "note": "not always"})
    assert "your decision: reject, 'not always'" in trained("explain", row["source"], *MODEL).stdout


def test_names_stay_text_in_markdown():
    name = "a|b <img src=x> *c* _d_ `e` [f](g) @team #12 &amp; \\ www.example.org :tada:\n# h"
    row = Suggestion("implication", "x_1", name, "y", "", 0.5, "is_a", evidence=name)
    text, _ = to_markdown(Ranking([row]), HexGraph.from_edges([("x_1", "y")]))
    cells = [t for t in MarkdownIt().enable("table").parse(text) if t.type == "inline"][8:]
    assert {child.type for cell in cells for child in cell.children} == {"text"}
    shown = ["".join(child.content for child in cell.children) for cell in cells]
    line = " ".join(name.split())
    assert [each.replace("\u2060", "") for each in shown] == [
        "0.50",
        f"{line} (x_1)",
        "is_a",
        "y",
        line,
        "",
    ]
    assert not re.search(r"@team|#12|www\.|:tada:", "".join(shown))
    text, (note,) = to_markdown(Ranking([row] * 999), HexGraph.from_edges([("x_1", "y")]))
    assert len(text) < 65_536 and text.count("| 0.50 |") + note.count == 999


def test_a_list_from_the_stored_ranking_is_the_fresh_one_and_follows_decisions(trained):
    shutil.rmtree("text-model.ranking", ignore_errors=True)
    for name in ("fresh.tsv", "stored.tsv"):
        trained("infer-relations", *MODEL, "-o", name)
    assert Path("text-model.ranking", "missing.safetensors").exists()
    assert Path("fresh.tsv").read_bytes() == Path("stored.tsv").read_bytes()
    first = tables.read("fresh.tsv")[0]
    ends = [first[name] for name in ("kind", "source", "target")]
    Path("no.tsv").write_text("kind\tsource\ttarget\tdecision\n" + "\t".join([*ends, "reject"]))
    trained("decide", "no.tsv", *MODEL)
    trained("infer-relations", *MODEL, "-o", "later.tsv")
    later = tables.read("later.tsv")
    assert ends not in [[row[name] for name in ("kind", "source", "target")] for row in later]
