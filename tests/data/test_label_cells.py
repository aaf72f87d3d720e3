"""Cells of labels lose nothing in silence."""

import json
import re
from pathlib import Path

import pandas
import pytest

import tables
from hexlearn import HexGraph, HexlearnError, ReadOptions, binarize, build_hex
from hexlearn.data.loading import load_labelled, load_targets, read_label_sets

HERE = Path(__file__).parent
TOPICS = build_hex(HERE / "taxonomies" / "topics.csv")


def rows(*cells):
    return "id\ttext\tlabels\n" + "".join(f"{n}\tword\t{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize("graph", [TOPICS, None])
@pytest.mark.parametrize("mark", ["+", "/", " ~ ", "[SEP]"])
def test_another_separator_is_named_and_then_obeyed(write, graph, mark):
    path = write("t.tsv", rows("late", "refund", f"damaged{mark}late", f"refund{mark}invoice"))

    def count(**options):
        said = ReadOptions(**options)
        if graph:
            return load_targets([path], graph, reading=said).labels.true.nnz
        return sum(map(len, read_label_sets([path], reading=said).labels))

    with pytest.raises(HexlearnError, match=f'line 4: .*--label-separator "{re.escape(mark)}"'):
        count()
    assert (count(label_separator=mark), count(label_separator="|")) == (6, 2 if graph else 4)


@pytest.mark.parametrize(
    "cell",
    [
        "'damaged', 'late'",
        "[damaged][late]",
        "__label__damaged __label__late",
        '[["damaged", "late"]]',
        '{"picked": ["damaged", "late"], "n": 2}',
        '[{"name": "damaged"}, {"name": "late", "major": false}, {"name": "refund", "score": 0}]',
    ],
)
def test_a_cell_is_parsed_as_what_it_is(write, label_sets, cell):
    data = load_targets([write("t.tsv", rows("refund", cell))], TOPICS)
    assert label_sets(data.ids, data.labels.true, TOPICS)["1"] == {"damaged", "late"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("late", '{"choices": ["damaged", "la'), "line 3: .*cut short"),
        (rows("late", '{"late": 0.9, "refund": 0.1}'), "line 3: .*a score"),
        (rows("late", "damaged#urgent"), 'line 3: .*--label-separator "#"'),
        (rows("late", "GO:0005634 (IEA)"), "line 3: .*evidence code"),
        ("id,labels,second topic\na,late,\nb,late,refund\n", "'second topic'.*--label-column"),
        ("a\tlate\t+\na\trefund\t-\nb\tlate\t+\n", "'column3' may say.*--ignore-column"),
        ("id,labels,how\na,late,Inferred from Electronic Annotation\n", "--evidence all"),
        ("id,labels,evidence\na,late,manual\nb,late,electronic\n", "--evidence all"),
    ],
)
def test_what_would_be_lost_is_refused(write, text, message):
    with pytest.raises(HexlearnError, match=message):
        load_targets([], TOPICS, labels=write("t.txt", text))


@pytest.mark.parametrize(
    "codes",
    [
        ["IDA", "IEA"],
        "IDA:UniProtKB|IEA:InterPro",
        "ECO:0000314 (IDA); http://purl.obolibrary.org/obo/ECO_0000501",
    ],
)
def test_evidence_in_any_spelling_goes_with_its_label(write, label_sets, codes):
    record = json.dumps({"id": "a", "labels": ["late", "refund"], "how": codes})
    data = load_targets([], TOPICS, labels=write("t.jsonl", record))
    assert label_sets(data.ids, data.labels.true, TOPICS) == {"a": {"late"}}


def test_annifs_subjects_may_fill_further_columns(write, label_sets):
    graph = HexGraph.from_edges(labels=["http://e.org/a", "http://e.org/b"])
    text = "a text on one thing\t<{0}>\na text on two things\t<{0}>\t<{1}>\n".format(*graph.labels)
    data = load_targets([write("t.tsv", text)], graph)
    assert label_sets(data.ids, data.labels.true, graph)["2"] == {*graph.labels}


def test_numbers_with_a_mark_that_no_code_has_are_several(write):
    with pytest.raises(HexlearnError, match='--label-separator "-"'):
        load_targets([write("t.tsv", rows("3", "3-5"))], HexGraph.from_edges([("3", "5")]))


def test_a_hyphen_may_stand_for_a_space(write, zoo, label_sets):
    data = load_targets([write("t.txt", "__label__sea-bird It flies.\n")], zoo)
    assert label_sets(data.ids, data.labels.true, zoo) == {"1": {"sea bird"}}


def test_a_rank_without_a_name_is_no_label(write):
    path = write("t.csv", "id,k,p,c\na,B,NA,X\nb,B,A,Unassigned\n")
    found = read_label_sets([path], reading=ReadOptions(levels=["k", "p", "c"]))
    assert found.labels == (("B > X",), ("B > A",))


def test_names_that_hold_marks_stay_whole_without_a_graph(write):
    names = ["C#", "bill_balance", "balance", "R&D", "Pots, Pans"]
    assert read_label_sets([write("t.tsv", rows(*names))]).labels == tuple(zip(names))


def test_a_comma_that_may_part_paths_is_not_guessed(write):
    path = write("t.tsv", rows("Home > Pots, Pans", "Toys > Cars, Home > Beds"))
    with pytest.raises(HexlearnError, match=r"line 2: .*--label-separator"):
        read_label_sets([path])
    found = read_label_sets([path], reading=ReadOptions(label_separator=",")).labels
    assert found == (("Home > Pots", "Pans"), ("Toys > Cars", "Home > Beds"))


def test_a_model_remembers_its_separators(hexlearn):
    cells = ["a/x+b/y", "a/z"] * 12
    Path("t.csv").write_text(
        "x,labels\n" + "".join(f"{n % 2}.5,{c}\n" for n, c in enumerate(cells))
    )
    separators = ["--label-separator", "+", "--path-separator", "/"]
    hexlearn("train", "--no-hex", "--data", "t.csv", *separators, "--epochs", 1, "--dim", 2)
    notes = json.loads(hexlearn("evaluate", "t.csv", "--json").stdout)["notes"]
    assert any("24 instances with 36 annotations" in note["message"] for note in notes)


def test_python_takes_the_same_cells_and_options():
    expected = binarize([["late", "refund"], ["late"]], TOPICS)
    said = ReadOptions(label_separator="+", path_separator="/")
    assert (binarize(["delivery/late+refund", "late"], TOPICS, reading=said) == expected).all()
    objects = pandas.Series([{"choices": ["late", "refund"]}, "late"])
    assert (binarize(objects, TOPICS) == expected).all()


def test_a_path_tells_two_labels_of_one_name_apart(write, label_sets):
    graph = build_hex(write("g.txt", "1 - A\n2 - A > Other\n3 - B\n4 - B > Other\n5 - B > x\n"))
    data = load_targets([write("t.tsv", rows("B > Other", "A > x"))], graph)
    assert label_sets(data.ids, data.labels.true, graph) == {"0": {"3", "4"}, "1": {"1"}}


def test_label_studios_full_export_has_no_predictions_or_skipped_tasks(write, label_sets):
    def task(id_, *answers):
        results = ([{"from_name": "topic", "value": {"choices": one}}] for one in answers)
        given = [{"result": r, "was_cancelled": not r[0]["value"]["choices"]} for r in results]
        guess = {"result": [{"from_name": "topic", "value": {"choices": ["invoice"]}}]}
        return {"id": id_, "data": {"text": "a b"}, "annotations": given, "predictions": [guess]}

    tasks = [task(1, ["late"]), task(2, [], ["refund", "damaged"]), task(3)]
    data = load_labelled([write("t.json", json.dumps(tasks))], TOPICS)
    found = label_sets(data.ids, data.labels.true, TOPICS)
    assert (found, [*data.features.texts]) == (
        {"1": {"late"}, "2": {"refund", "damaged"}},
        ["text"],
    )


def test_a_name_is_read_in_the_language_of_the_others(write, label_sets):
    concepts = {"a": ("gift", "Geschenk"), "b": ("poison", "Gift"), "c": ("toy", "Spielzeug")}
    text = "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n" + "".join(
        f'<http://e.org/{key}1> a s:Concept; s:prefLabel "{en}"@en, "{de}"@de .\n'
        for key, (en, de) in concepts.items()
    )
    graph = build_hex(write("g.ttl", text))
    for names, key in ((["Gift", "Geschenk", "Spielzeug"], "b"), (["gift", "toy"], "a")):
        data = load_targets([write("t.tsv", rows(*names))], graph)
        assert label_sets(data.ids, data.labels.true, graph)["0"] == {f"http://e.org/{key}1"}


def test_codes_without_their_leading_zeros_are_refused_with_the_cure(write):
    graph = HexGraph.from_edges([("0110", "011"), ("11", "1")])
    with pytest.raises(HexlearnError, match=r"'110'.*'0110'.*leading zeros.*as text") as error:
        load_targets([write("t.tsv", rows("11", "110"))], graph)
    assert "--add-labels" not in str(error.value)


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize(
    ("file", "graph"),
    [
        ("biomart.tsv", "go.obo"),
        ("quickgo.tsv", "go.obo"),
        ("uniprot-aspects.tsv", "go.obo"),
        ("hpoa-zero.tsv", "hp.obo"),
        ("g2p-frequency-terms.tsv", "hp.obo"),
    ],
)
def test_an_export_needs_no_known_header(hexlearn, file, graph, has_header):
    source = HERE / "exported" / file
    first, *lines = (line for line in source.read_text().splitlines() if line[0] != "#")
    header = ["\t".join(f"Feld {c}" for c in "abcdefghijklmn"[: first.count("\t") + 1])]
    Path("other.tsv").write_text("\n".join(header * has_header + lines))
    hexlearn("build-hex", HERE / "exported" / graph)
    hexlearn("check", "--labels", source, "-o", "known.tsv")
    hexlearn("check", "--labels", "other.tsv", "-o", "unknown.tsv")
    assert tables.read("unknown.tsv") == tables.read("known.tsv")


@pytest.mark.parametrize(
    "text",
    [
        "id,x,labels,how\na,1.5,late,IDA\nb,2.5,refund,IEA\n",
        "id,x,labels,negated\na,1.5,late,false\nb,2.5,refund,true\n",
        "id,x,labels,how\na,1.5,late|refund,IDA|IEA\n",
        "id,x,labels,how\na,1.5,late,ECO:000157\nb,2.5,refund,ECO:0000157\n",
    ],
)
def test_evidence_beside_features_is_obeyed_and_no_feature(write, label_sets, text):
    data = load_labelled([write("t.csv", text)], TOPICS)
    assert label_sets(data.ids, data.labels.true, TOPICS) == {"a": {"late"}}
    assert (data.features.numeric_names, data.features.categorical) == (("x",), {})


def test_two_columns_of_terms_of_one_kind_are_not_joined(write, cases):
    path = write("t.csv", "gene,found,guessed\nA,GO:9900003,GO:9900004\nB,GO:9900002,GO:9900003\n")
    with pytest.raises(HexlearnError, match=r"'found', 'guessed'.*--label-column"):
        load_targets([], build_hex(cases / "companion_go.obo"), labels=path)


@pytest.mark.parametrize(
    "task",
    [{"label": "late"}, {"options": [{"id": "late"}, {"id": "refund"}], "accept": ["late"]}],
)
def test_only_prodigys_accepted_tasks_count(write, label_sets, task):
    text = "The parcel came a week after the date given"
    records = [
        {"text": f"{text} {n}", "_input_hash": -n, "_task_hash": n, "answer": answer} | task
        for n, answer in enumerate(["reject", "accept", "ignore"])
    ]
    data = load_labelled([write("t.jsonl", "\n".join(map(json.dumps, records)))], TOPICS)
    assert label_sets(data.ids, data.labels.true, TOPICS) == {"2": {"late"}}
    assert (data.features.numeric_names, data.features.categorical) == ((), {})
