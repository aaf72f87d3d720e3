"""Tables, lists and JSON trees in which the values must bear the reading out."""

import json

import pytest

from graph_checks import counts, stated, term
from hexlearn import HexlearnError, ReadOptions, build_hex

OBO = "http://purl.obolibrary.org/obo/"


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ("id,code,parent_code\n1,A,\n2,B,A\n3,C,A\n", "B>A C>A"),
        ("row,code,parent\n1,3,\n2,1,3\n3,2,1\n4,4,1\n", "1>3 2>1 4>1"),
        ("id;up;title\n0;-1;Garden\n1;0;Tools\n2;1;Spades\n3;0;Plants\n", "1>0 2>1 3>0"),
        ("id,parent_id,position\n1,1,1\n2,1,1\n3,1,2\n4,2,1\n", "2>1 3>1 4>2"),
        ("id,parent,second parent\nA,,\nB,,\nC,A,B\n", "C>A C>B"),
        ("id,parent_id,parent_count\n1,,0\n2,,0\n3,2,1\n", "3>2"),
        ("animal,\ndog,animal\ncat,animal\npug,dog\n", "dog>animal cat>animal pug>dog"),
        ("child,parent\n2,0\n3,0\n4,1\n", "2>0 3>0 4>1"),
        ("id,parent\n001,\n002,1.0\n", "002>001"),
        (f"IRI,Parent\n{OBO}X_1,owl:Thing\n<{OBO}X_2>,X:1\n{OBO}X_3,X_2\n", "X:2>X:1 X:3>X:2"),
        ("rdfs:label,SubClass Of [ANY]\npart,owl:Thing\nbud,part\nowl:Thing,\n", "bud>part"),
        ("T,N,Is a\nID,A rdfs:label,SC %\nX:1,tool,EXT:9\nX:2,saw,tool\n", "X:1>EXT:9 X:2>X:1"),
        ("# v1\ngid://s/ap   : Pets\ngid://s/ap-1 : Pets > Fish\n", "gid://s/ap-1>gid://s/ap"),
        ('[{"id": "a", "child_ids": ["b"]}, {"id": "b", "child_ids": []}]', "b>a"),
        ('{"billing": ["refund"], "delivery": {"late": null}}', "refund>billing late>delivery"),
        ('{"N": "a", "Below": [{"N": "b", "Below": [{"N": "c"}]}]}', "b>a c>b"),
        ("id,parent_id,name\n1,root,a\n2,1,b\n3,(none),c\n4,3,d\n5,4,e\n", "2>1 4>3 5>4"),
        ("id,parent_id,shop\n1,,1\n2,1,1\n3,,1\n4,3,1\n", "2>1 4>3"),
        ("id,name,parent_id,also_parent\nA,ape,,\nB,bee,,\nC,cat,A,bee\n", "C>A C>B"),
        ("Nr.,,Stufen,\nKennung,Ober,Eins,Zwei\n10,,a,\n11,10,a,b\n12,10,a,c\n", "11>10 12>10"),
        ("child,parent,how\nb,a,is_a\nb,c,regulates\nc,a,is_a\n", "b>a c>a"),
        ("id,parent_id,old_parent_id\n1,,\n2,1,\n3,1,2\n", "2>1 3>1"),
        ("id,parent_id,parent_position\n1,,\n2,1,1\n3,1,2\n", "2>1 3>1"),
        ("id,parent,parent_relation\na,,\nb,a,is_a\nc,a,is_a\nc,b,eats\n", "b>a c>a"),
        ("id,parent_id\nc1,False\nc2,c1\nc3,c2\n", "c2>c1 c3>c2"),
        ("b\tis_a\ta\nc\tis_a\ta\nd\tis_a\tb\n", "b>a c>a d>b"),
        ("id,parent,tier\nWork,,\nRetired,Work,Retired\n", "Retired>Work"),
        ("id,label,parent\nID,LABEL,CI\nX:1,tool,\nX:2,saw,X:1\n", "X:2>X:1"),
        ("ID,SubClass Of [ID],Type\nX:1,,Class\nX:2,X:1,Class\nR:1,,Object property\n", "X:2>X:1"),
        ("1 - Food, Drink\n2 - Food, Drink > Tea\n3 - Food, Drink > Rice\n", "2>1 3>1"),
        ("Level 0 URI,Level 0 term,Level 1 URI,Level 1 term\nu:a,A,,\nu:a,A,u:b,B\n", "u:b>u:a"),
        ('{"a": ["b", "c"], "b": ["d"]}', "b>a c>a d>b"),
        ('{"b": "a", "c": "a", "d": "b"}', "b>a c>a d>b"),
        ('{"1": {"name": "A", "parent": null}, "2": {"name": "B", "parent": "1"}}', "2>1"),
        ('{"id": "a", "children": {"b": {"name": "B"}}}', "b>a"),
        ('{"meta": {"v": 1}, "data": {"tree": {"id": "a", "sub": [{"id": "b"}]}}}', "b>a"),
        ('{"name": "Mine", "terms": [{"id": "a", "children": [{"id": "b"}]}]}', "b>a"),
        ('{"value": "g1", "label": "A", "children": [{"value": "g2", "label": "B"}]}', "g2>g1"),
        (
            '[{"id": "a", "sub": [{"id": "c"}]}, {"id": "b", "sub": [{"id": "c"}]}]',
            "c>a c>b",
        ),
    ],
)
def test_the_ids_are_what_the_parents_refer_to(build, content, edges):
    graph = build(content)
    assert stated(graph) == {*edges.split()}
    assert {*graph.labels} <= {"1", *edges.replace(">", " ").split()}


@pytest.mark.parametrize(
    ("content", "cause", "id_", "parents", "edges"),
    [
        ("a,b,parent\n1,2,\n2,1,\n3,4,1\n4,3,2\n", "two readings", "b", ["parent"], "4>1 3>2"),
        ("id,name,parent\n1,a,\n2,b,77\n3,c,78\n", "no id of a row", "id", ["parent"], "2>77 3>78"),
        ("id,parent,x\nA,,\nB,,\nC,A,B\n", "'x' holds ids", "id", ["parent", "x"], "C>A C>B"),
        ("id,parent,x\nA,,\nB,,\nC,A,B\n", "'x' holds ids", "id", ["parent"], "C>A"),
        ("id,parent,parent_note\nA,,\nB,A,new\nC,A,\n", "nothing in", "id", ["parent"], "B>A C>A"),
        (
            "id,active,sourceId,destinationId,typeId\n7,1,22,21,116680003\n8,1,22,31,363698007\n"
            "9,0,22,41,116680003\n",
            "no column holds",
            "sourceId",
            ["destinationId"],
            "22>21",
        ),
        ("id,kids\nA,B|C\nB,\nC,\n", "no column holds", "id", ["kids"], "A>B A>C"),
        ("dog\tpet\ncat\tpet\n", "no column holds", "column1", ["column2"], "dog>pet cat>pet"),
        ('{"dog": ["pet"], "cat": ["pet"]}', "no column", "key", ["value"], "dog>pet cat>pet"),
    ],
)
def test_a_doubtful_table_names_the_options_that_settle_it(
    build, content, cause, id_, parents, edges
):
    with pytest.raises(HexlearnError, match=f"{cause}.*--id-column and --parent-column"):
        build(content)
    said = ReadOptions(id_column=id_, parent_columns=parents)
    assert stated(build(content, reading=said)) == {*edges.split()}


@pytest.mark.parametrize(
    ("name", "live", "dead"),
    [
        ("Obsolete?", "", "x"),
        ("is_active", "1", "0"),
        ("Zustand", "ok", "Deprecated"),
        ("not_obsolete", "1", "0"),
        ("archived,discontinued", "f,0", "f,1"),
        ("usage", "valid", "invalid"),
    ],
)
def test_a_column_that_retires_terms_is_obeyed(build, name, live, dead):
    graph = build(f"id,parent,{name},replaced by\nA,,{live},\nB,A,{dead},C\nC,A,{live},\n")
    assert (graph.labels, graph.aliases) == (("A", "C"), {"B": "C"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,parent,obsolete\nA,,nee\nB,A,ja\n", "'obsolete' marks every term.*--ignore-column"),
        ('```json\n{"id": "a",\n"children": []}\n```', "line 1: .* at '```json'"),
        ("id,size\n", "no column holds the parents"),
        ("id,a,b,c,d\n1,0,2,3,4\n2,1,1,3,4\n3,1,1,1,1\n4,2,1,1,1\n", "a table of data"),
        ("Garden\n  Tools\n    Spades\nMusic\n  Strings\n", "indented outline"),
        ("1 - A\n2 - A > B\n3 - A > C\n4 - A > D\n2 - A > E\n", "line 5: its id or its path"),
    ],
)
def test_a_refusal_names_its_cause(build, content, message):
    with pytest.raises(HexlearnError, match=message):
        build(content)


def test_a_list_of_paths_is_cleaned_as_a_table_is(build):
    assert term(build("1 - A\n2 - A > Cafe\u0301\xa0bar\n"), "2").name == "Caf\xe9 bar"


def test_a_table_gives_names_in_several_languages(build):
    graph = build("uri,label_fi,label_sv\nurn:a,savi,lera\n")
    assert term(graph, "urn:a")[1:4] == ("savi", "", ("lera",))


def test_a_synonyms_row_names_its_taxon(build):
    graph = build("ID,parentID,status,name\nG,,accepted,Aa\nS,G,accepted,Ab\nT,S,synonym,Ac\n")
    assert (graph.aliases, term(graph, "S").synonyms) == ({"T": "S"}, ("Ac",))


def test_a_parent_without_a_row_is_counted(build):
    assert counts(build("id,parent\nA,\nB,A\nC,Z\n")) == {"stub_labels": 1}


def test_one_id_for_two_terms_points_to_lost_zeros(build):
    with pytest.raises(HexlearnError, match=r"line 5: .*'Managers' and 'Officers'.*leading zeros"):
        build("id,parent,name\n1,,Managers\n11,1,Chiefs\n0,,Army\n1,0,Officers\n")


def test_nested_objects_that_are_not_read_are_counted(build):
    graph = build('{"id": "a", "children": [{"id": "b", "parts": [{"id": "c"}]}]}')
    assert (stated(graph), counts(graph)) == ({"b>a"}, {"unused_keys": 1})


def test_nested_terms_of_one_name_stay_apart(build):
    tree = [{"name": name, "children": [{"name": "Other"}]} for name in "ab"]
    assert {*build(json.dumps(tree)).implications} == {("a > Other", "a"), ("b > Other", "b")}


def test_escos_concepts_name_the_ends_of_its_relations(tmp_path):
    (tmp_path / "o.csv").write_text(
        'conceptUri,preferredLabel,altLabels,description\nurn:b,baker,"a\nb",Bakes.\n'
    )
    (tmp_path / "r.csv").write_text("conceptType,conceptUri,broaderUri\nO,urn:b,urn:g\n")
    graph = build_hex([tmp_path / "r.csv", tmp_path / "o.csv"])
    assert term(graph, "urn:b")[1:4] == ("baker", "Bakes.", ("a", "b"))
    assert graph.implications == (("urn:b", "urn:g"),)


def test_a_list_of_paths_may_have_another_separator(build):
    with pytest.raises(HexlearnError, match="--path-separator"):
        build("/Arts\n/Arts/Film\n")
    graph = build("/Arts\n/Arts/Film\n", reading=ReadOptions(path_separator="/"))
    assert graph.implications == (("Arts > Film", "Arts"),)


def test_the_options_for_parents_leave_the_data_alone(hexlearn, tmp_path):
    (tmp_path / "t.csv").write_text("low,high\ndog,pet\ncat,pet\n")
    (tmp_path / "d.csv").write_text("id,x,labels\na,1,dog|cat\n")
    options = ["--id-column", "low", "--parent-column", "high", "--data", tmp_path / "d.csv"]
    built = json.loads(hexlearn("build-hex", tmp_path / "t.csv", *options, "--json").stdout)
    assert (built["implications"], built["exclusions"]) == (2, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("child,parent\n" + "".join(f"n{n + 1},n{n}\n" for n in range(20_100)), "200,000,000"),
        ("a\n" + " > ".join("a" * 5_000), "line 2: a path has 5,000 steps, and the limit is 200"),
        ('{"name": "a", "children": [' * 300 + "]}" * 300, "limit of 200"),
    ],
    ids=["chain", "path", "tree"],
)
def test_what_is_too_deep_is_refused_with_its_limit(build, content, message):
    with pytest.raises(HexlearnError, match=message):
        build(content)
