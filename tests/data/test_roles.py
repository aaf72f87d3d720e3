"""The options, known exports, leaks, paths, dates and vectors."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn import HexGraph, HexlearnError, build_hex
from hexlearn.data.checking import check_data
from hexlearn.data.columns import Columns
from hexlearn.data.loading import load_labelled, load_targets, read_instances, read_label_sets
from hexlearn.data.taxonomy import read_taxonomy
from hexlearn.encoders.scaling import Scaler
from hexlearn.graph.assembly import assemble
from hexlearn.io.options import ReadOptions

G1, G2, G3, G4 = (f"GO:990000{number}" for number in range(1, 5))
SCAN = "0" * 32 + "\t9\tPfam\tP\td\t1\t5\t-\tT\t01-01-2024"
NAMES = {G2: "sticking", G3: "paper sticking", G4: "cutting"}


@pytest.fixture(scope="module")
def go(cases):
    return build_hex(cases / "companion_go.obo")


def notes(data):
    return {note.code: note for note in data.notes}


def table(header, row, count=40):
    return "\n".join([header, *map(row, range(count))]) + "\n"


def test_options_overrule_every_guess_and_are_remembered(write, zoo, label_sets):
    text = "id,tag,x,batch,labels,truth\n1,a,0.5,u,cat,dog\n2,b,1.5,v,dog,cat\n"
    said = ReadOptions("Tag", ("truth",), (), ("batch",), ("id",))
    data = load_labelled([write("t.csv", text)], zoo, reading=said)
    assert label_sets(data.ids, data.labels.true, zoo) == {"a": {"dog"}, "b": {"cat"}}
    assert (data.features.numeric_names, data.features.categorical) == (("id", "x"), {})
    assert notes(data)["extra_columns"].examples == ("batch",)
    like = Columns.fit(data.features)
    again = load_labelled([write("u.csv", text)], zoo, like=like)
    assert (again.ids, (again.labels.true != data.labels.true).nnz) == (data.ids, 0)
    bare = write("v.csv", "x,id,tag\n1,2,c\n")
    assert (
        read_instances(bare, like=like).ids
        == read_instances(bare, like=like, reading=said).ids
        == ("c",)
    )
    with pytest.raises(HexlearnError, match="the model reads 'x' as a feature"):
        read_instances(bare, like=like, reading=ReadOptions(ignore_columns=("x",)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"label_columns": ("lables",)},
            r"no column is named 'lables' \(--label-column\).*'labels'",
        ),
        ({"ignore_columns": ("y",)}, "--ignore-column"),
        ({"levels": ("labels", "kind")}, "'kind'"),
        ({"id_column": "x", "ignore_columns": ("x",)}, "twice"),
        ({"levels": ("a",), "label_columns": ("b",)}, "Give one"),
        ({"encoding": "klingon"}, "no encoding"),
    ],
)
def test_a_wrong_option_is_refused(write, zoo, options, message):
    with pytest.raises(HexlearnError, match=message):
        load_labelled(
            [write("t.csv", "id,x,labels\na,1,dog\n")], zoo, reading=ReadOptions(**options)
        )


def test_an_encoding_holds_only_for_files_that_are_not_unicode(write):
    for encoding in ("cp1251", "utf-8", "utf-16"):
        path = write("t.csv", "id,labels\n1,собака\n", encoding)
        sets = read_label_sets([path], reading=ReadOptions(encoding="cp1251"))
        assert (sets.labels, "encoding" in notes(sets)) == ((("собака",),), encoding != "utf-8")


COLUMNS = {
    "weight": lambda row: str(100 + 37 * row),
    "serial": lambda row: str(500 + row),
    "late code": lambda row: "007" if row == 299 else str(row % 9),
    "late words": lambda row: str(row % 3) if row < 120 else "abc"[row % 3],
    "note": lambda row: f"it barks at door {row}" if row > 130 else f"n{row}",
}


@given(st.sampled_from(list(COLUMNS)), st.integers(0, 3))
def test_no_role_depends_on_the_order_of_the_rows(tmp_path_factory, zoo, name, seed):
    path = tmp_path_factory.getbasetemp() / "ordered.csv"
    rows, found = [f"{COLUMNS[name](row)},{row}.5,dog" for row in range(300)], []
    for order in (rows, rows[::-1], random.Random(seed).sample(rows, len(rows))):
        path.write_text("\n".join([f"{name},x,labels", *order]))
        found.append(check_data([path], zoo).columns)
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(
    "text",
    [
        f"#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\n9\tA\t{G3}\tIDA\tenables\n9\tA\t{G4}\tIEA\t-\n"
        f"9\tB\t{G4}\tIDA\tNOT enables\n9\tB\t{G2}\tIMP\t-\n",
        f"ensembl_gene_id,go_id,go_linkage_type\nA,{G3},IDA\nA,{G4},IEA\nB,{G2},TAS\nC,,\n",
        f"db,locus,term,how,sense\nX,A,{G3},IDA,is\nX,A,{G4},IBA,is\nX,B,{G2},IMP,is\nX,B,{G4},IMP,NOT\n",
        f"A\t{G3}\tECO:0005589\nA\t{G4}\tECO:0007322\nB\t{G2}\tECO:0000314\n",
        f"subject,term,negated\nA,{G3},false\nA,{G4},true\nB,{G2},\n",
        f"id\tlabel\tname\tscore\tpredicted\nA\t{G3}\tp\t0.9\t1\nA\t{G4}\tc\t0.1\t0\nB\t{G2}\ts\t0.8\t1\n",
        f"id,term,label\nA,{G3},1\nA,{G4},0\nB,{G2},1\n",
        f"hpo_id\thpo_name\tncbi_gene_id\tgene_symbol\n{G3}\tp\tA\ta\n{G2}\ts\tB\tb\n",
        f"DatabaseID\tHPO_ID\tEvidence\tFrequency\nA\t{G3}\tPCS\t10%\nA\t{G4}\tPCS\t0%\nB\t{G2}\tTAS\nB\t{G4}\tIEA\n",
        f"#query_name\tseed\tGO_terms\nA\ts1\t{G3}\nB\ts2\t{G2}\nC\ts3\t-\n# 3 queries\n",
        f"A\t{SCAN}\nA\t{SCAN}\tI\td\t{G3}\nB\t{SCAN}\tI\td\t{G2}(InterPro)\t-\n",
        f"term,term name,gene_id\n{G3},p,A\n{G2},s,B\n",
        f"id,labels\nA,{G3}\n,{G4}\nB,{G2}\n",
    ],
)
def test_files_of_labels_from_other_tools(write, go, label_sets, text):
    data = load_targets([], go, labels=write("labels.txt", text))
    assert label_sets(data.ids, data.labels.true, go) == {"A": {G3}, "B": {G2}}


def test_gene_sets_are_named_in_many_ways(write, go, label_sets):
    text = f"GOMF_PAPER_STICKING\thttp://x\tA\nset%GOMF%{G2}\t\tB\t\ncutting ({G4})\t\tA\tB\n"
    data = load_targets([], go, labels=write("sets.gmt", text))
    assert label_sets(data.ids, data.labels.true, go) == {"A": {G3, G4}, "B": {G2, G4}}


def test_a_column_of_0_and_1_beside_annotations_must_be_explained(write, go):
    path = write("l.csv", f"id,term,flag\nA,{G3},1\nA,{G4},0\n")
    with pytest.raises(HexlearnError, match=r"'flag' may say.*--ignore-column"):
        load_targets([], go, labels=path)
    data = load_targets(
        [], go, labels=path, reading=ReadOptions(ignore_columns=("flag",), evidence_given=True)
    )
    assert data.labels.true.nnz == 2
    assert notes(data)["unused_columns"].examples == ("flag",)
    assert "no_evidence_column" in notes(data)


def test_few_bad_lines_are_counted_and_many_refused(write, go):
    good, bad = f"DB\tP\tp\t\t{G3}\tR:1\tIDA\t\tF\n", f"DB\t\tp\t\t{G3}\tR:1\tIDA\t\tF\n"
    data = load_targets([], go, labels=write("a.gaf", bad + good * 200 + "DB\tP\tp"))
    assert notes(data)["bad_lines"].examples == ("line 1", "line 202")
    with pytest.raises(HexlearnError, match=r"line 11: .*3 of 13 lines"):
        load_targets([], go, labels=write("a.gaf", good * 10 + bad * 3))


def test_a_specific_eco_id_selects_only_itself(write, go):
    path = write("l.csv", f"id,term,eco\nA,{G3},ECO:0005589\nB,{G4},ECO:0000314\n")
    for evidence, ids in (("ECO:0005589", "A"), ("ECO:0000314", "AB"), ("IDA", "AB")):
        assert load_targets([], go, labels=path, evidence=evidence).ids == (*ids,)


@pytest.mark.parametrize(
    ("name", "spell", "leaks"),
    [
        ("what", lambda row, label: NAMES[label].upper(), True),
        ("broad", lambda row, label: "cutting" if label == G4 else "sticking", True),
        ("kind_code", lambda row, label: label[-1], True),
        ("label_name", lambda row, label: f"type {label[-1]}", True),
        ("unrelated", lambda row, label: [*NAMES.values()][row // 3 % 3], False),
        ("kindness", lambda row, label: "ab"[row % 2], False),
    ],
)
@pytest.mark.parametrize("apart", [False, True])
def test_a_column_that_spells_the_labels_is_no_feature(write, go, name, spell, leaks, apart):
    labels = [(G3, G4, G4)[row % 3] for row in range(60)]
    ends = [""] * 60 if apart else [f",{label}" for label in labels]
    header = f"id,x,{name}" + ("" if apart else ",kind_id")
    path = write("t.csv", table(header, lambda r: f"r{r},{r}.5,{spell(r, labels[r])}{ends[r]}", 60))
    file = write("l.csv", table("id,kind_id", lambda r: f"r{r},{labels[r]}", 60)) if apart else None
    assert (check_data([path], go, labels=file).columns[name] == "ignored") == leaks
    asked = ReadOptions(feature_columns=(name,))
    assert check_data([path], go, labels=file, reading=asked).columns[name] != "ignored"


PATHS = {"a": ("Home > Pots, Pans",), "b": ("Home > Other", "Toys, Games > Other"), "c": ("Home",)}


@pytest.mark.parametrize(
    "cells",
    [
        ["Home > Pots, Pans", "Home > Other|Toys, Games > Other", "Home"],
        ["Home>Pots, Pans", "Home >Other; Toys, Games> Other", "HOME"],
        ["Home \u203a Pots, Pans", "Toys, Games -> Other; Home >> Other", "Home"],
        ["['Home > Pots, Pans']", "['Home > Other', 'Toys, Games > Other']", "['Home']"],
    ],
)
def test_paths_give_the_same_graph_and_labels(write, label_sets, cells):
    rows = "".join(f"{id_}\t{cell}\n" for id_, cell in zip(PATHS, cells, strict=True))
    path, said = write("t.tsv", f"id\twhere\n{rows}"), ReadOptions(label_columns=("where",))
    graph = assemble([read_taxonomy([path], said)])
    assert len(graph.labels) == 5
    data = load_targets([path], graph)
    assert label_sets(data.ids, data.labels.true, graph) == {
        key: set(row) for key, row in PATHS.items()
    }


def test_levels(write, zoo, label_sets):
    said = ReadOptions(levels=("l1", "l2", "l3"))
    path = write("t.csv", "id,l1,l2,l3\na,animal,mammal,dog\nb,animal,sea bird,NA\nc,,,\n")
    assert read_label_sets([path], reading=said).labels == (
        ("animal > mammal > dog",),
        ("animal > sea bird",),
    )
    data = load_targets([path], zoo, reading=said)
    assert label_sets(data.ids, data.labels.true, zoo)["b"] == {"animal", "sea bird"}
    graph = assemble([read_taxonomy([path], said)])
    new = load_targets([write("u.csv", "l1,l2,l3\nanimal,sea bird,dog\n")], graph, reading=said)
    assert label_sets(new.ids, new.labels.true, graph) == {"1": {"animal > sea bird"}}
    with pytest.raises(HexlearnError, match=r"line 2: the level above 'dog'"):
        read_label_sets([write("v.csv", "l1,l2,l3\nanimal,,dog\n")], reading=said)


@pytest.mark.parametrize("graph", [None, HexGraph.from_edges([("dog", "pet"), ("cat", "pet")])])
def test_lower_levels_are_not_left_to_a_guess(write, graph):
    path = write("t.csv", "x,category,subcategory\n0.5,pet,dog\n1.5,pet,cat\n")
    with pytest.raises(HexlearnError, match="--levels category,subcategory"):
        load_labelled([path], graph) if graph else read_label_sets([path])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d-%b-%y",
        '"%B %d, %Y"',
        "%Y-%m-%dT02:00:00+02:00",
    ],
)
def test_dates_are_days(write, zoo, form):
    days = np.array(["2022-06-20", "2023-01-02", "1999-12-31"], "datetime64[D]")
    cells = [day.strftime(form) for day in days.tolist()]
    data = load_labelled(
        [write("t.csv", table("seen,labels", lambda r: f"{cells[r]},dog", 3))], zoo
    )
    assert data.features.numeric[:, 0].tolist() == days.astype(int).tolist()
    assert data.dates.tolist() == days.tolist()
    like = Columns.fit(data.features)
    new = read_instances(write("u.csv", "id,seen\na,1970-01-03\nb,\n"), like=like)
    np.testing.assert_equal(new.features.numeric[:, 0], [2, np.nan])


def test_a_date_is_no_number_and_a_number_no_date(write):
    for trained, given_, message in (
        ("2024-01-02", "7", "is no date"),
        ("1.5", "2024-01-05", "not a number"),
    ):
        like = Columns.fit(read_instances(write("a.csv", f"id,x\na,{trained}\n")).features)
        with pytest.raises(HexlearnError, match=f"line 2: .*{message}"):
            read_instances(write("b.csv", f"id,x\na,{given_}\n"), like=like)


def test_annotations_give_dates_and_a_column_groups(write, go):
    line = "DB\t{}\tp\t\t{}\tR:1\t{}\t\tF\t\t\tprotein\ttaxon:1\t{}\tDB\n".format
    gaf = (
        line("A", G3, "IEA", 20010101)
        + line("A", G4, "IDA", 20200301)
        + line("A", G3, "IDA", 20190201)
        + line("B", G2, "IDA", "")
    )
    path, said = write("t.csv", "id,x,lab\nB,0.5,u\nA,1.5,v\n"), ReadOptions(group_column="lab")
    data = load_labelled([path], go, labels=write("a.gaf", gaf), reading=said)
    assert (data.dates.astype(str).tolist(), data.groups.tolist()) == (
        ["NaT", "2019-02-01"],
        ["u", "v"],
    )
    assert not data.features.categorical


@pytest.mark.parametrize(
    "form",
    [
        "[{}, {}, {}]",
        "[{} {}\n {}]",
        "({},{},{})",
        "{{{},{},{}}}",
        "{} {} {}",
        "{};{};{}",
        "{},{},{}",
        "array([{}, {}, {}], dtype=float32)",
        "[np.float32({}), np.float32({}), np.float32({})]",
    ],
)
def test_vectors_written_as_lists(write, zoo, form):
    vectors = [[0.5, -1e-05, 3.25], [1.5, 2.75, -4.5]]
    path = write(
        "t.csv", table("embedding,labels", lambda r: f'"{form.format(*vectors[r])}",dog', 2)
    )
    data = load_labelled([path], zoo)
    assert data.features.numeric.tolist() == vectors
    assert (
        read_instances(path, like=Columns.fit(data.features)).features.numeric.tolist() == vectors
    )


@pytest.mark.parametrize("cell", ["[1.5, 2.5]", "[1.5 ... 2.5]"])
def test_a_vector_that_is_cut_is_refused(write, cell):
    with pytest.raises(HexlearnError, match=r"line 4: .*not a list of 3 numbers"):
        read_instances(write("t.tsv", f"id\tv\na\t[1, 2, 3]\nb\t[4, 5, 6]\nc\t{cell}\n"))


def test_many_categories_stay_sparse_and_scale_as_few_do(write):
    path = write("t.csv", table("x,code", lambda r: f"{r * r}.5,c{r % 300}", 900))
    features = read_instances(path).features
    matrix = Columns.fit(features).encode(features)
    scaled = Scaler.fit(matrix, 1, "quantile").transform(matrix)
    assert sparse.issparse(scaled)
    assert scaled.nnz <= 2 * 900
    dense = matrix.toarray()
    np.testing.assert_equal(scaled.toarray(), Scaler.fit(dense, 1, "quantile").transform(dense))


def test_more_features_are_joined_by_id(write, tmp_path, zoo):
    path = write("t.csv", "id,labels\nsp|P1|A,dog\nP2,cat\nP3,cat\n")
    np.savez(tmp_path / "e.npz", P2=[3.0, 4.0], P1=[1.0, 2.0], P9=[0.0, 0.0])
    extra = [
        tmp_path / "e.npz",
        write("c.csv", "id,coat,labels\nP3,red,cat\nP2,grey,cat\nP1,red,dog\n"),
    ]
    data = load_labelled([path], zoo, extra=extra)
    np.testing.assert_equal(data.features.numeric, [[1, 2], [3, 4], [np.nan, np.nan]])
    assert {name: [*cells] for name, cells in data.features.categorical.items()} == {
        "coat": ["red", "grey", "red"]
    }
    assert notes(data)["absent_features"].examples == ("P3",)
    like = Columns.fit(data.features)
    new = read_instances(write("u.csv", "id\nP2\n"), like=like, extra=extra)
    assert new.features.numeric.tolist() == [[3, 4]]
    with pytest.raises(HexlearnError, match="Missing"):
        read_instances(write("u.csv", "id\nP2\n"), like=like)
