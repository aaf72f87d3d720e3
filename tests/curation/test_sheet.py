import pytest

from hexlearn import HexGraph, HexlearnError
from hexlearn.curation.review.accepted import sheet_changes
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.sheet import write_sheet
from hexlearn.curation.suggestions import Suggestion
from hexlearn.graph.edges import Edges
from hexlearn_ontologies.records import Term

TERMS = [Term("1.1", "one"), Term("1.10", "ten"), Term("02", "two"), Term("=1+1"), Term("-ve")]
GRAPH = HexGraph.validated(TERMS, Edges.of({}), Edges.of({}))


def accepted(tmp_path, graph, *rows):
    path = tmp_path / "sheet.tsv"
    lines = [f"implication\t{row}\taccept\n" for row in rows]
    path.write_text("".join(["kind\tsource\tsource_name\ttarget\trelation\tdecision\n", *lines]))
    return [(row.source, row.target) for row in sheet_changes(path, graph, Decisions())[0]]


def test_ids_that_a_spreadsheet_made_numbers_are_settled_by_name_or_refused(tmp_path):
    assert accepted(tmp_path, GRAPH, "1.1\tten\t2\t") == [("1.10", "02")]
    assert accepted(tmp_path, GRAPH, "1,1\tone\t2\t") == [("1.1", "02")]
    assert accepted(tmp_path, GRAPH, "1.1\t\t02\t") == [("1.1", "02")]
    with pytest.raises(HexlearnError, match=r"line 2: '1\.1' could be 1\.1 or 1\.10"):
        accepted(tmp_path, GRAPH, "1.1\t\t2\t")


def test_ids_that_look_like_formulas_stay_text_and_come_back(tmp_path):
    path, row = (
        tmp_path / "sheet.tsv",
        Suggestion("implication", "=1+1", "", "-ve", "", 1.0, "is_a"),
    )
    with path.open("w") as stream:
        write_sheet([row._replace(decision="accept")], GRAPH, stream)
    assert "\n'=1+1\t\tis_a\t'-ve\t" in path.read_text()
    assert sheet_changes(path, GRAPH, Decisions())[0] == [row._replace(decision="accept")]


def test_an_exclusion_dropped_for_a_part_of_clash_still_binds_is_a(tmp_path):
    terms = [Term(name) for name in ("cell", "organelle", "nucleus", "vesicle")]
    edges = Edges.of({"is_a": [(2, 1), (3, 1)], "part_of": [(2, 0)]})
    HexGraph.validated(terms, edges, Edges.of({"declared": [(0, 1)]})).save(tmp_path / "hex.json")
    graph = HexGraph.load(tmp_path / "hex.json")
    assert graph.exclusions == ()
    assert accepted(tmp_path, graph, "vesicle\t\tcell\tpart_of") == [("vesicle", "cell")]
    with pytest.raises(HexlearnError, match="make a label impossible"):
        accepted(tmp_path, graph, "vesicle\t\tcell\tis_a")
