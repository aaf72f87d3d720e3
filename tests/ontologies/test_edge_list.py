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
        ("dog\tanimal\ncat\tanimal\n", "--id-column and --parent-column"),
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


@pytest.mark.parametrize(
    "content",
    [
        'id,name,parents\nX:1,a,\nX:2,b,X:1\nX:3,c,"X:1, X:2"\n',
        "term_id\tname\tis_a\nX:1\ta\t\nX:2\tb\tA\nX:3\tc\ta; b\n",
        "id,parent\nX:1,\nX:2,X:1\nid,parent\nX:3,\"['X:1', 'X:2']\"\n",
        "ID,LABEL,SubClass Of\nX:1,a a,owl:Thing\nX:2,b,'a a'|eats only b\nX:3,c,b|a a\n",
        "ID,SubClass Of [ID],SubClass Of\nX:2,X:1,a\nX:3,X:1|X:2,a|b\n",
        "Class ID,Preferred Label,Obsolete,Parents\n"
        "@X_1,a,false,http://www.w3.org/2002/07/owl#Thing\n@X_2,b,false,@X_1\n"
        "@X_3,c,false,@X_1|@X_2\n@X_4,d,true,@X_1\n".replace(
            "@", "http://purl.obolibrary.org/obo/"
        ),
        "subject\tpredicate\tobject\nX:2\trdfs:subClassOf\tX:1\nX:2\trdfs:label\tb, c\n"
        "X:3\tbiolink:subclass_of\tX:1\nX:3\tskos:broader\tX:2\nX:1\tRO:0002211\tX:3\n",
    ],
)
def test_exports_of_one_hierarchy_agree(build, content):
    graph = build(content)
    assert (stated(graph), len(graph.labels)) == ({"X:2>X:1", "X:3>X:1", "X:3>X:2"}, 3)


def test_a_restriction_in_robots_export_is_an_edge(build):
    graph = build("ID,LABEL,SubClass Of\nX:1,big car,\nX:2,wheel,'part of' some 'big car'\n")
    assert stated(graph) == {"X:2>X:1 part_of"}


def test_a_comma_in_a_parents_name_parts_nothing(build):
    assert stated(build('child,parent\nwok,"pots, pans"\n')) == {"wok>pots, pans"}


def test_a_parents_name_that_fits_two_terms_is_refused(build):
    with pytest.raises(HexlearnError, match="line 4: the parent 'other' could be '1', '2'"):
        build("id,name,parent\n1,other,\n2,other,\n3,wok,other\n")


def test_unused_columns_are_named(build):
    (note,) = build("child,parent,weight,by\na,b,1,me\n").notes
    assert note.examples == ("weight", "by")
