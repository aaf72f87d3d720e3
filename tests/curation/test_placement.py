import csv
import itertools
from dataclasses import replace
from pathlib import Path

import pronto
import pytest

from hexlearn import HexGraph
from hexlearn.curation.placement import find_placements, place_terms
from hexlearn.curation.placing.table import PlacedRequests
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.encoders.inputs import Rows
from hexlearn.graph.edges import Edges
from hexlearn.model.storage import save_model
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset
from hexlearn_ontologies.records import Term

STUFFS = ["oak", "elm", "pine", "teak", "iron", "zinc", "brass", "steel", "glass", "cork"]
THINGS = ["chair", "table", "shelf", "door", "bench", "stool", "chest", "frame", "tray", "lamp"]
NEW = [
    Term("N:1", "oak lamp"),
    Term("N:2", "Iron Chair"),
    Term("N:3", "winter influenza", "A disease of the airways."),
    Term("N:4", "oak lamp"),
    Term("=N:5", ""),
]


@pytest.fixture(scope="module")
def model():
    """'oak chair' is_a 'chair', and is part_of 'oak range'."""
    grid = [pair for pair in itertools.product(STUFFS, THINGS) if pair != ("oak", "lamp")]
    groups = {
        "is_a": [(f"{stuff} {thing}", thing) for stuff, thing in grid]
        + [(thing, "furniture") for thing in THINGS]
        + [(f"{stuff} range", "range") for stuff in STUFFS],
        "part_of": [(f"{stuff} {thing}", f"{stuff} range") for stuff, thing in grid],
    }
    names = sorted({name for pairs in groups.values() for pair in pairs for name in pair})
    edges = {key: [[*map(names.index, pair)] for pair in pairs] for key, pairs in groups.items()}
    terms = [Term(f"T:{number}", name) for number, name in enumerate(names)]
    graph = HexGraph.validated(terms, Edges.of(edges), Edges.of({}))
    graph = replace(graph, retired=(Term("T:old", "obsolete oak torch"),))
    return pipeline.fit(Dataset(graph), {"dim": 16, "epochs": 5})


def rows_of(model, terms):
    matrix = model.inputs.vocabulary.vectors(terms).joined()
    return Rows([term.id for term in terms], matrix, (), terms)


@pytest.fixture(scope="module")
def placed(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("placed") / "predictions.tsv"
    summary = PlacedRequests(model, NEW).write_table(path, top_k=100)
    with path.open(encoding="utf-8", newline="") as stream:
        lines = list(csv.DictReader(stream, delimiter="\t"))
    return summary, {
        term.id: [line for line in lines if line["id"].lstrip("'") == term.id] for term in NEW
    }


def test_direct_parents_have_their_relation_and_stand_apart_from_ancestors(placed):
    lines = placed[1]["N:1"]
    assert list(lines[0])[:5] == ["id", "label", "name", "score", "predicted"]
    assert lines[0]["role"] == "parent"
    chosen = {(x["name"], x["role"], x["relation"]) for x in lines if x["predicted"] == "1"}
    assert chosen == {
        ("lamp", "parent", "is_a"),
        ("oak range", "parent", "part_of"),
        ("furniture", "ancestor", ""),
        ("range", "ancestor", ""),
    }
    scores = [float(line["score"]) for line in lines if line["role"] != "similar"]
    assert scores == sorted(scores, reverse=True)


def test_a_duplicate_is_a_warning_and_not_a_parent(placed):
    summary, lines = placed
    assert "likely duplicate" in lines["N:2"][0]["warning"]
    assert "iron chair" not in [x["name"] for x in lines["N:2"] if x["role"] != "similar"]
    similar = [line for line in lines["N:2"] if line["role"] == "similar"]
    assert (len(similar), similar[0]["name"], similar[0]["score"]) == (5, "iron chair", "1")
    twins = [[each["name"] for each in record["duplicates"]] for record in summary.records]
    assert twins == [[], ["iron chair"], [], ["oak lamp"], []]


def test_a_term_of_another_kind_has_no_good_place(placed):
    summary, lines = placed
    assert lines["N:3"][0]["warning"] == "no good place"
    assert {line["predicted"] for line in lines["N:3"]} == {"0"}
    assert lines["=N:5"][0]["id"] == "'=N:5"
    counts = {note.code: note.count for note in summary.notes}
    assert counts == {"likely_duplicates": 2, "no_good_place": 2}


def test_the_arrays_agree_with_the_table(model, placed):
    ((scores, chosen),) = place_terms(model, rows_of(model, NEW))
    for term, row, sets in zip(NEW, scores, chosen, strict=True):
        lines = placed[1][term.id]
        assert sets.sum() == sum(line["predicted"] == "1" for line in lines)
        for line in [each for each in lines if each["role"] != "similar"][:1]:
            assert row.max() == pytest.approx(float(line["score"]), abs=1e-5)


def test_an_obsolete_term_is_among_the_similar_ones(model):
    summary = PlacedRequests(model, [Term("N:1", "oak torch")]).write_table("-", top_k=1)
    nearest = summary.records[0]["similar"][0]
    assert (nearest["id"], nearest["obsolete"], summary.listed) == ("T:old", True, 1 + 5)
    assert "named like the obsolete T:old" in summary.sentences[1]


def test_stanzas_load_and_keep_each_synonyms_scope(model, hexlearn):
    save_model(model, "model")
    Path("new.tsv").write_text(
        "id\tname\tdefinition\texact synonyms\tsynonyms\n"
        'T:0\toak lamp\tA "lamp" of oak! {Tall}\toaken lamp | lamp of oak\toak light\n'
        "N:7\tiron chair\t\t\t\nN:8\twinter influenza\t\t\t\n"
    )
    assert "T:NEW1" in hexlearn("predict", "new.tsv", "--format", "obo").stderr
    text = Path("predictions.obo").read_text()
    assert "! Check: likely duplicate of" in text and "influenza" not in text
    stubs = "".join(f"\n[Term]\nid: {label}\n" for label in model.graph.labels)
    Path("all.obo").write_text(f"format-version: 1.4\n\n{text}{stubs}\n[Typedef]\nid: part_of\n")
    loaded = pronto.Ontology("all.obo", encoding="utf-8", threads=1)
    lamp, names = loaded["T:NEW1"], {term.id: term.name for term in model.graph.terms}
    assert lamp.definition == 'A "lamp" of oak! {Tall}' and "N:7" in loaded
    scopes = {each.description: each.scope for each in lamp.synonyms}
    assert scopes == {"oaken lamp": "EXACT", "lamp of oak": "EXACT", "oak light": "RELATED"}
    assert [names[each.id] for each in lamp.superclasses(1, with_self=False)] == ["lamp"]
    assert [names[each.id] for each in lamp.relationships[loaded.get_relationship("part_of")]] == [
        "oak range"
    ]
    assert (
        "--top-k" in hexlearn("predict", "new.tsv", "-o", "x.obo", "--top-k", 1, fails=True).stderr
    )


def test_a_request_that_names_its_namespace_is_placed_there():
    terms = [
        Term(f"{space}:{number}", name, namespace=space)
        for space in ("A", "B")
        for number, name in enumerate(("growth", "leaf growth", "stem growth"))
    ]
    edges = Edges.of({"is_a": [(1, 0), (2, 0), (4, 3), (5, 3)]})
    graph = HexGraph.validated(terms, edges, Edges.of({}))
    requests = [Term("N:1", "root growth", namespace=space) for space in ("A", "B", "")]
    parents = [[each.label for each in one.parents] for one in find_placements(graph, requests)]
    assert parents[:2] == [[0], [3]] and parents[2] in ([0], [3])


def test_pretrained_vectors_find_a_paraphrase(model, pretrained):
    trained = pipeline.fit(Dataset(model.graph), {"dim": 4, "epochs": 1, "encoder": pretrained()})
    request = [Term("N:1", "metal seat")]
    vectors = PretrainedVectors.of(trained)
    plain, helped = (find_placements(model.graph, request, each)[0] for each in (None, vectors))
    seats = {"chair", "bench", "stool"}
    assert model.graph.terms[helped.similar[0].term].name.split()[-1] in seats
    assert model.graph.terms[plain.similar[0].term].name.split()[-1] not in seats
    assert seats & {model.graph.terms[each.label].name for each in helped.parents + helped.others}
    assert not plain.parents
