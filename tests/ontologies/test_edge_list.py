import pytest

from graph_checks import counts, stated, term
from hexlearn import HexlearnError

CLEAN = "child,parent\n01.10,007\ncafé,007\n007,\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "My hierarchy\n\n Child , PARENT \n\n01.10 , 007\ncafé,007\n,\n007,NA\n",
        'parent,child,comment\n007,01.10,"a, b"\n007,café,\n?,007,top\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(build, content):
    graph = build(content)
    assert stated(graph) == {"01.10>007", "café>007"}
    assert set(graph.labels) == {"01.10", "007", "café"}


def test_letter_case_is_unified_unless_both_spellings_have_a_row(build):
    graph = build("child,parent\ncat,pet\ndog,PET\npet,animal\nCAT,enzyme\n")
    assert stated(graph) == {"cat>pet", "dog>pet", "pet>animal", "CAT>enzyme"}
    assert counts(graph) == {"unified_spellings": 1, "similar_labels": 1}


def test_a_label_that_looks_like_a_missing_value_stays_if_it_has_a_row(build):
    assert stated(build("child,parent\nUS,NA\nNA,world\n")) == {"US>NA", "NA>world"}


def test_names_and_relations_are_taken_from_their_columns(build):
    graph = build(
        "id,name,parent_id,relation\n2,wheel,1,Part Of\n1,car,,\n"
        "3,fuel,1,feeds\n4,boat,1,disjoint_from\n"
    )
    assert (stated(graph), counts(graph)) == ({"2>1 part_of", "1|4"}, {"other_relations": 1})
    assert term(graph, "1").name == "car"


def test_only_the_accepted_rows_of_a_reviewed_sheet_count(build):
    graph = build(
        "kind\tsource\ttarget\trelation\tdecision\n"
        "implication\ta\tb\tpart_of\tAccept\nimplication\ta\tc\tis_a\treject\n"
        "implication\ta\td\tis_a\t\nexclusion\tb\te\tdisjoint_from\taccept\n"
        "implication\te\tf\t\taccept\n"
    )
    assert stated(graph) == {"a>b part_of", "b|e", "e>f cooccurrence"}
    assert counts(graph) == {"unaccepted_rows": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dog\tanimal\ncat\tanimal\n", "needs a header with the columns child and parent"),
        ("EntryID\tterm\taspect\nP1\tGO:1\tMFO\n", "data or annotations.*--from-cooccurrence"),
        ("child,parent\na,b\n,b\n", "line 3: an end of the edge is empty"),
        ("kind,source,target\nmaybe,a,b\n", "line 2: the kind is 'maybe'"),
        ("kind\tsource\ttarget\torigin\nimplication\ta\tb\tis_a\nimplication\tc\tb", "line 3.*cut"),
        ("child,parent\n", "holds no terms"),
    ],
)
def test_an_unclear_table_is_refused(build, content, message):
    with pytest.raises(HexlearnError, match=message):
        build(content)
