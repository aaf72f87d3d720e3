import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn import HexGraph, build_hex
from hexlearn.curation.text.definitions import Definitions
from hexlearn.curation.text.term_text import TermText
from hexlearn.graph.edges import Edges
from hexlearn_ontologies.records import Term

NAMES = [
    "cell",
    "guard cell",
    "leaf",
    "leaf blade",
    "assay",
    "sap",
    "root",
    "CD4-positive, thin cell",
]
SCRAPS = "a of or part is that ( ) , / . § T:1 (T:9) : growing"
TERMS = [Term(f"T:{number}", name) for number, name in enumerate(NAMES)]


def reader(terms=TERMS, **edges):
    graph = HexGraph.validated(terms, Edges.of(edges), Edges.of({}))
    return Definitions(graph, TermText(graph.terms, True))


def claimed(definition, definitions=None):
    claims = (definitions or reader()).read([Term("N:1", "stoma part", definition)])
    return tuple(
        {NAMES[label] for label in np.flatnonzero(table.toarray()[0] >= 0.5)}
        for table in (claims.genus, claims.whole)
    )


@pytest.mark.parametrize(
    ("definition", "genus", "whole"),
    [
        ("A guard cell that is part of a leaf.", "guard cell", "leaf"),
        (
            "Any large, flat guard cell which is a part of the leaf blades.",
            "guard cell",
            "leaf blade",
        ),
        ("A stoma part is a type of cell (the usual one) containing sap. A root.", "cell", None),
        ("A guardcell (T:1) that is part of T:6.", "guard cell", "root"),
        ("A guard cell (T:6) of a plant.", "guard cell", None),
        ("A CD4-positive, thin cell.", "CD4-positive, thin cell", None),
        ("A cell that is part of the wall of a root.", "cell", "root"),
        ("The upper portion of a leaf.", None, "leaf"),
        ("A portion of sap that is sweet.", "sap", None),
        ("A preparation for an assay.", None, None),
        ("A leaf assay.", "assay", None),
        ("A leaf-like organ.", None, None),
        ("A leaf or root.", None, None),
        ("A cell that is not part of a leaf.", "cell", None),
        ("A cell that lies next to the upper part of a leaf.", "cell", None),
        ("A cell that secretes a protein that is part of a root.", "cell", None),
    ],
)
def test_a_genus_and_a_whole_are_told_from_a_mention(definition, genus, whole):
    assert claimed(definition) == ({genus} - {None}, {whole} - {None})


def test_an_ontologys_own_wording_is_learned_from_its_edges():
    steps = [Term(f"S:{n}", f"step {n}", "An act involved in an assay.") for n in range(12)]
    edges = [(len(TERMS) + n, NAMES.index("assay")) for n in range(1, 12)]
    taught = reader([*TERMS, *steps], part_of=edges)
    assert claimed("An act involved in a root.")[1] == set()
    assert claimed("An act involved in a root.", taught)[1] == {"root"}
    own = taught.claims.whole[len(TERMS) :].max(axis=1).toarray()
    assert own[0] > own[1] > 0.5  # an edge is no evidence for itself


@given(st.lists(st.sampled_from([*NAMES, *SCRAPS.split()])))
def test_any_text_gives_chances(words):
    claims = reader().read([Term("N:1", "cell", " ".join(words))])
    assert (claims.genus.maximum(claims.whole).toarray() <= claims.mentioned.toarray()).all()


def test_the_plant_ontologys_missing_wholes_are_read(real_data):
    graph = build_hex(real_data / "ontologies/plant-ontology/plant-ontology.obo")
    whole = Definitions(graph, TermText(graph.terms, True)).claims.whole
    pairs = np.transpose((whole >= 0.85).nonzero())
    missing = {graph.terms[label].name for label in pairs[~graph.implies(pairs), 0]}
    assert {"metaxylem tracheid", "protonemal rhizoid", "root initial cell"} <= missing
    assert 13 <= len(missing) <= 30
