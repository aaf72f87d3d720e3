import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pronto
import pytest
import rdflib

import tables
from hexlearn import HexGraph, build_hex
from hexlearn.model.storage import load_model, save_model

TEXT = ("infer-relations", "--model", "text-model")
OBO = rdflib.Namespace("http://purl.obolibrary.org/obo/")


def edges(rows):
    return {(row["kind"], row["source"], row["target"]) for row in rows}


def review(decisions, path="reviewed.tsv", **options):
    rows = tables.read("relations.tsv")
    rows = [{**row, "decision": decisions.get(place, "")} for place, row in enumerate(rows)]
    tables.write(path, rows, **options)
    return rows


@pytest.mark.parametrize("format_", ["obo", "ttl"])
def test_a_patch_merges_with_its_source_into_a_coherent_ontology(trained, format_):
    trained(*TEXT, "--top", 15)
    trained(*TEXT, "--top", 15, "--format", format_)
    if format_ == "obo":
        with Path("relations.obo").open("rb") as stream:
            terms = list(pronto.Ontology(stream, import_depth=0).terms())
        loaded = {
            ("implication", t.id, p.id) for t in terms for p in t.superclasses(1, with_self=False)
        }
        loaded |= {("exclusion", t.id, other.id) for t in terms for other in t.disjoint_from}
    else:
        triples = rdflib.Graph().parse(data=Path("relations.ttl").read_text(), format="turtle")
        kinds = {"implication": rdflib.RDFS.subClassOf, "exclusion": rdflib.OWL.disjointWith}
        loaded = {
            (kind, *(end.removeprefix(OBO).replace("_", ":") for end in pair))
            for kind, predicate in kinds.items()
            for pair in triples.subject_objects(predicate)
        }
    assert loaded == edges(tables.read("relations.tsv"))
    merged = build_hex(
        ["instruments.obo", f"relations.{format_}"], exclusions="declared", strict=True
    )
    minimal = {("implication", *pair) for pair in merged.implications}
    assert len(loaded) == 15
    assert loaded <= minimal | {("exclusion", *pair) for pair in merged.exclusions}


def test_names_stay_text_in_a_spreadsheet(trained):
    model = load_model("model")
    terms = tuple(term._replace(name=f"=1+{term.name}") for term in model.graph.terms)
    save_model(replace(model, graph=replace(model.graph, terms=terms)), "model")
    trained("infer-relations")
    trained("predict", "test.csv")
    cells = [
        cell
        for path in ("relations.tsv", "predictions.tsv")
        for row in tables.read(path)
        for cell in row.values()
    ]
    assert any(cell.startswith("'=1+") for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    "options",
    [{}, {"delimiter": ";", "encoding": "utf-16"}, {"delimiter": ",", "encoding": "utf-8-sig"}],
)
def test_accepted_patterns_become_axioms_however_the_sheet_was_saved(trained, options):
    rows = review({0: " Accept ", 1: "reject", 2: "ACCEPT"}, **options)
    assert {row["relation"] for row in rows} == {""}
    trained("infer-relations", "--accept", "reviewed.tsv", "-o", "patch.obo")
    patch = build_hex("patch.obo", exclusions="declared")
    exported = {("implication", *e) for e in patch.implications} | {
        ("exclusion", *e) for e in patch.exclusions
    }
    assert exported == edges([rows[0], rows[2]])


def test_rejected_rows_stay_away_and_the_decisions_are_not_overwritten(trained):
    rows = review({0: "reject", 1: "reject"}, "relations.tsv")
    trained("decide", "relations.tsv")
    result = trained("infer-relations")
    listed = edges(tables.read("relations.tsv"))
    assert (edges(rows[:2]) & listed, edges(rows[2:3]) <= listed) == (set(), True)
    assert tables.read("relations.reviewed-1.tsv") == rows
    assert "relations.reviewed-1.tsv" in result.stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ["implication\tINSTR:0001\tINSTR:0002\t\taccept"],
            "line 2: INSTR:0001 is_a INSTR:0002 would close a cycle",
        ),
        (["exclusion\tINSTR:0005\tINSTR:0002\t\taccept"], "would make a label impossible"),
        (["implication\tINSTR:0005\tINSTR:0006\t\tmaybe"], "Write accept or reject"),
        (["implication\tINSTR:0005\tINSTR:9\t\taccept"], "not the id of a label"),
        (["exclusion\tINSTR:0011\tINSTR:0012\tis_a\taccept"], "Write disjoint_from"),
    ],
)
def test_a_harmful_or_garbled_sheet_is_refused(trained, rows, message):
    Path("sheet.tsv").write_text("\n".join(["kind\tsource\ttarget\trelation\tdecision", *rows]))
    assert message in trained("infer-relations", "--accept", "sheet.tsv", fails=True).stderr


def test_root_and_per_term_shape_the_list(trained):
    result = json.loads(
        trained(*TEXT, "--root", "wind instrument", "--per-term", 3, "--json").stdout
    )
    rows, graph = tables.read("relations.tsv"), HexGraph.load("hex.json")
    ends = [graph.index[row[end]] for row in rows for end in ("source", "target")]
    assert graph.ancestors[:, [graph.index["INSTR:0003"]]].toarray()[ends].all()
    assert max(Counter(row["source"] for row in rows).values()) == 3
    assert result["implications"] + result["exclusions"] == len(rows)
    confidences = [float(row["confidence"]) for row in rows]
    assert confidences == sorted(confidences, reverse=True)


@pytest.mark.parametrize("model", ["model", "text-model"])
def test_suspects_are_existing_edges(trained, model):
    trained("infer-relations", "--model", model, "--suspect", "--top", 10)
    trained("export", "--all", "-o", "all.tsv")
    suspects = edges(tables.read("relations.tsv"))
    assert len(suspects) == 10
    assert suspects <= edges(tables.read("all.tsv"))


def test_a_sheet_that_was_reshaped_is_copied_and_an_untouched_one_is_not(trained):
    trained("infer-relations")
    assert not list(Path().glob("*.reviewed-*"))
    mine = Path("relations.tsv").read_text().replace("decision", "decision (AB)")
    Path("relations.tsv").write_text(mine)
    trained("infer-relations")
    assert Path("relations.reviewed-1.tsv").read_text() == mine


def test_counts_cover_every_row_that_was_given(trained):
    rows, graph = tables.read("relations.tsv"), HexGraph.load("hex.json")
    lines = Path("train.csv").read_text().splitlines()[1:]
    truth = graph.close([[label in line for label in graph.labels] for line in lines]).toarray()
    for row in rows:
        source, target = (truth[:, graph.index[row[end]]] for end in ("source", "target"))
        against = source & (target if row["kind"] == "exclusion" else ~target)
        assert int(row["contradicting"]) == against.sum()


def test_what_a_reasoner_infers_is_only_in_a_terms_own_list_and_is_marked(hexlearn):
    hexlearn("build-hex", Path(__file__).parents[1] / "stored" / "version-2" / "cells.obo")
    hexlearn("train")
    found = {}
    for option in ("--top", "--per-term"):
        hexlearn("infer-relations", "--kind", "implication", option, 50)
        rows = tables.read("relations.tsv")
        found[option] = {(row["source"], row["target"]): row["evidence"] for row in rows}
    assert ("TST:5", "TST:4") not in found["--top"]
    assert found["--per-term"]["TST:5", "TST:4"].startswith("A reasoner infers it")
