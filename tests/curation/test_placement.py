import csv
import itertools

import pytest

from hexlearn import HexGraph
from hexlearn.curation.placement import place_terms
from hexlearn.curation.placement_table import write_placements
from hexlearn.encoders.inputs import Rows
from hexlearn.graph.edges import Edges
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
    return pipeline.fit(Dataset(graph), {"dim": 16, "epochs": 5})


def rows_of(model, terms):
    matrix = model.inputs.vocabulary.vectors(terms).joined()
    return Rows([term.id for term in terms], matrix, (), terms)


@pytest.fixture(scope="module")
def placed(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("placed") / "predictions.tsv"
    summary = write_placements(model, rows_of(model, NEW), path, top_k=100)
    with path.open(encoding="utf-8", newline="") as stream:
        lines = list(csv.DictReader(stream, delimiter="\t"))
    return summary, {term.id: [line for line in lines if line["id"] == term.id] for term in NEW}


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
    scores = [float(line["score"]) for line in lines]
    assert scores == sorted(scores, reverse=True)


def test_a_duplicate_is_a_warning_and_not_a_parent(placed):
    summary, lines = placed
    assert "likely duplicate" in lines["N:2"][0]["warning"]
    assert "iron chair" not in [line["name"] for line in lines["N:2"]]
    twins = [[each["name"] for each in record["duplicates"]] for record in summary.records]
    assert twins == [[], ["iron chair"], [], ["oak lamp"], []]


def test_a_term_of_another_kind_has_no_good_place(placed):
    summary, lines = placed
    assert lines["N:3"][0]["warning"] == "no good place"
    assert {line["predicted"] for line in lines["N:3"]} == {"0"}
    counts = {note.code: note.count for note in summary.notes}
    assert counts == {"likely_duplicates": 2, "no_good_place": 2}


def test_the_arrays_agree_with_the_table(model, placed):
    ((scores, chosen),) = place_terms(model, rows_of(model, NEW))
    for term, row, sets in zip(NEW, scores, chosen, strict=True):
        lines = placed[1][term.id]
        assert sets.sum() == sum(line["predicted"] == "1" for line in lines)
        for line in lines[:1]:
            assert row.max() == pytest.approx(float(line["score"]), abs=1e-5)
