import pytest

from hexlearn import HexGraph
from hexlearn.curation.duplicates import duplicates_of_new, likely_duplicates
from hexlearn.graph.edges import Edges
from hexlearn_ontologies.records import Term, scoped

ORGANS = [f"wall of {organ}" for organ in ("heart", "gut", "lung", "womb", "vein")]
DEFINITION = "A cell that stores fat in one drop."


def graph_of(*texts, edges=()):
    given = [Term(f"T:{n}", *text) for n, text in enumerate(texts)]
    terms = [*given, *(Term(f"O:{n}", name) for n, name in enumerate(ORGANS))]
    return HexGraph.validated(terms, Edges.of({"is_a": edges}), Edges.of({}))


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (("Viral infections",), ("viral infection",), "plural"),
        (("mid-brain",), ("midbrain",), "same name"),
        (("cell of liver",), ("liver cell",), "another order"),
        (("fat cell", "", ("adipocyte",)), ("adipocyte", "", ("fat cell",)), "each has"),
        (("fat cell", DEFINITION), ("adipocyte", DEFINITION, ("fat cell",)), "alike"),
    ],
)
def test_duplicates_are_found_unless_the_graph_relates_them(first, second, reason):
    (found,) = likely_duplicates(graph_of(first, second))
    assert found[:2] == (0, 1)
    assert reason in found.reason
    assert likely_duplicates(graph_of(first, second, edges=[(0, 1)])) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("(+)-carvone",), ("(-)-carvone",)),
        (("NAD(P)H oxidase",), ("NADPH oxidase",)),
        (("QP2010S",), ("QP2010",)),
        (("sequencer 3730s",), ("sequencer 3730",)),
        (("tandem GCMS",), ("tandem GCM",)),
        (("sample glass",), ("sample glas",)),
        (("pH < 7",), ("pH > 7",)),
        (("C#",), ("C",)),
        (("CD8- cell",), ("CD8 cell",)),
        (("stage -1",), ("stage 1",)),
        (("band 1.2",), ("band 12",)),
        (("root", "", (scoped("axis", "BROAD"),)), ("axis", "", (scoped("root", "NARROW"),))),
        (("cell of wall",), ("wall of cell",)),
        (("male duct", DEFINITION), ("female duct", DEFINITION)),
        (("white fat cell", DEFINITION, ("fat cell",)), ("fat cell", DEFINITION)),
        (("nucleus", "", (), "anatomy"), ("nucleus", "", (), "physics")),
        (("",), ("",)),
    ],
)
def test_lookalikes_are_not_duplicates(first, second):
    assert likely_duplicates(graph_of(first, second)) == []


def test_a_synonym_alone_warns_of_a_new_term_only():
    terms = [Term("T:1", "adipocyte", "", ("fat cell",)), Term("N:1", "Fat cell")]
    both = HexGraph.validated(terms, Edges.of({}), Edges.of({}))
    assert likely_duplicates(both) == []
    assert [each[:2] for each in duplicates_of_new(terms, 1)] == [(0, 1)]
