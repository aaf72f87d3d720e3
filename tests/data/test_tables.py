"""Tables as people save them, and what each column is taken for."""

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn import HexGraph, HexlearnError, binarize
from hexlearn.data.columns import Columns
from hexlearn.data.loading import load_labelled, read_instances, read_label_sets

CLEAN = "id,size,colour,labels\n007,1234.5,réd,dog|cat\n01.10,,blue,sea bird\nc,-2,réd,dog\n"
LABELS = {"007": {"dog", "cat"}, "01.10": {"sea bird"}, "c": {"dog"}}
SAVED = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1234,5"),
    "grouped digits": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "title": "Animals of 2024,,,\n,,,\n" + CLEAN + ",,,\n",
    "two header rows": "Details,Values,,\n" + CLEAN,
    "totals": CLEAN + "Total,1232.5,,\n",
    "repeated header": CLEAN.replace("\nc,", "\nid,size,colour,labels\nc,"),
    "spaces": CLEAN.replace(",", " , ").replace("|", " | "),
    "letter case": CLEAN.replace("id,", "ID,").replace("labels", "Labels").replace("dog", "DOG"),
    "category case": CLEAN.replace("-2,réd", "-2,Réd"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "question mark": CLEAN.replace(",,", ",?,"),
    "Excel error": CLEAN.replace(",,", ",#DIV/0!,"),
    "label commas": CLEAN.replace("dog|cat", '"dog, cat"'),
    "label spaces": CLEAN.replace("dog|cat", "dog cat"),
    "Python list": CLEAN.replace("dog|cat", "\"['dog', 'cat']\""),
    "unknown names": CLEAN.replace("id,", "tier,").replace("labels", "arten"),
    "pandas index": "".join(
        f"{index},{line}\n" for index, line in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)
    ),
    "remark": CLEAN.replace("\n", ",checked\n"),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_match_the_clean_table(write, zoo, label_sets, form, encoding):
    data = load_labelled([write("t.csv", SAVED[form], encoding)], zoo)
    assert label_sets(data.ids, data.labels.true, zoo) == LABELS
    columns = Columns.fit(data.features)
    one_hot = np.argsort([value.lower() for value in columns.categories["colour"]]) + 1
    encoded = columns.encode(data.features)
    assert encoded.shape == (3, 3)
    np.testing.assert_equal(encoded[:, [0, *one_hot]], [[1234.5, 0, 1], [np.nan, 1, 0], [-2, 0, 1]])


NUMBERS = st.floats(-1e9, 1e9).map(lambda number: round(number, 2))


@given(st.lists(NUMBERS, min_size=1, max_size=8), st.sampled_from([".", ".,", ",", ",.", ", "]))
def test_numbers_survive_every_style(tmp_path_factory, numbers, marks):
    style = str.maketrans({".": marks[0], ",": marks[1:]})
    rows = [f"r{row};{f'{number:,.2f}'.translate(style)}" for row, number in enumerate(numbers)]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("\n".join(["id;x", *rows]))
    assert read_instances(path).features.numeric[:, 0].tolist() == numbers


@pytest.mark.parametrize(("other", "value"), [("0,5", 1.234), ("0.5", 1234)])
def test_other_columns_settle_a_doubtful_comma(write, other, value):
    path = write("t.csv", f"id;x;y\na;1,234;{other}\nb;2;1\n")
    assert read_instances(path).features.numeric[0, 0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;x;labels\na;1,234;dog\nb;2;cat\n", "line 2: '1,234' .* decimal or a number of thous"),
        ("id;x;y;labels\na;1.234;0,5;dog\nb;2;1;cat\n", "line 2: '1.234'"),
        ("id;x;labels\na;1.5;dog\nb;2,5;cat\n", "line 3: '2,5' .* not a number"),
        ("id,x,labels\na,1.5,dog\nb,about 2,cat\nc,3,cat\n", "line 3: 'about 2'"),
        ("id,x,labels\na,1,dog\nb,1_2,cat\nc,3,cat\n", "line 3: '1_2'"),
        ("id,x,labels\na,1 kg,dog\nb,2 kg,cat\n", "line 2: '1 kg'"),
        ("id,x,labels\na,01/02/2024,dog\nb,01/03/2024,cat\n", "line 2: .* month first"),
        ("id,x,labels\na,1,5,dog\nb,2,5,cat\n", "line 2: the row has 4 cells"),
        ("id,labels,x,y\na,dog,1,2\nb,cat,1", "line 3: .*cut short"),
        ("id,x,labels\na,1,dog\na,1,cat\n", "line 3: the id 'a' is also on line 2"),
        ("id,x,labels\na,1,dog\n,1,cat\n", "line 3: the id .* is empty"),
        ("id,x,dog,cat\na,1,1,0\nb,2,0,1\nc,3,2,0\n", "line 4: .*'2' is neither 0 nor 1"),
        ("x,kind,dog\n1.5,cat,0\n2.5,mammal,1\n", "both the cells of 'kind' and the names"),
        ("x,hunter,prey\n1,dog,cat\n2,dog,cat\n", "any of the columns 'hunter', 'prey'"),
        ("id,x\na,1\n", "none of its columns .* holds labels"),
        ("id,labels\na,dog\n", "no features"),
        ("id,text,labels\na,,dog\n", "Every cell of 'text' is empty"),
        ("id,x,labels\n", "no rows"),
        ("0.5,1.5,dog\n0.25,2.5,cat\n", "no header"),
        ("id,x,labels\na,1,tree\nb,2,bush\n", "almost nothing matches .*'tree'.*'animal'"),
        ("id,x,labels\na,1,mamal\n", r"'mamal' \(did you mean mammal\?\)"),
        ("text,seq,labels\nwoof,MKV,dog\n", "'text' holds text and 'seq' holds protein"),
    ],
)
def test_ambiguous_or_bad_tables_name_the_cause(write, zoo, text, message):
    with pytest.raises(HexlearnError, match=rf"t\.csv.*{message}"):
        load_labelled([write("t.csv", text)], zoo)


@pytest.mark.parametrize(
    "text",
    [
        "x,flag,dog,cat\n0.5,1,1,0\n1.5,0,1,1\n",
        "x,flag,Dog,zebra,CAT,yak\n0.5,1,yes,no,no,no\n1.5,0,yes,no,yes,yes\n",
        "x,flag,label_dog,label_cat\n0.5,1,x,\n1.5,0,x,x\n",
        "x,flag,label 1,label 2,label 3\n0.5,1,dog,,\n1.5,0,dog,cat,\n",
        "x,flag,labels,guess,dog\n0.5,1,dog,cat,1\n1.5,0,dog;cat,cat,1\n",
        "x,flag,level 1,level 2\n0.5,1,dog,\n1.5,0,dog,cat\n",
        "x,flag,class,guess\n0.5,1,dog,cat\n1.5,0,dog;cat,cat\n",
        "x,flag,label_ids,labels\n0.5,1,3,dog\n1.5,0,3 4,dog;cat\n",
    ],
)
def test_labels_never_leak_into_features(write, zoo, label_sets, text):
    data = load_labelled([write("t.csv", text)], zoo)
    assert label_sets(data.ids, data.labels.true, zoo) == {"1": {"dog"}, "2": {"dog", "cat"}}
    assert (data.features.numeric_names, data.features.categorical) == (("x", "flag"), {})


@pytest.mark.parametrize(
    ("name", "spell", "is_id"),
    [
        ("patient", lambda row: str(1000 + 7 * row), True),
        ("No", lambda row: str(row * 7 % 30), True),
        ("PatientID", lambda row: str(row * 7919 % 1000), True),
        ("who", lambda row: f"Ann {row}", True),
        ("protein", lambda row: f"{row}.5", False),
        ("count", lambda row: "NA" if row == 0 else str(row * 7919 % 1000), False),
    ],
)
def test_ids_are_told_from_measurements(write, zoo, name, spell, is_id):
    rows = [f"{spell(row)},0.5,dog" for row in range(30)]
    data = load_labelled([write("t.csv", "\n".join([f"{name},x,labels", *rows]))], zoo)
    assert data.features.numeric_names == (("x",) if is_id else (name, "x"))
    assert data.ids[5] == (spell(5) if is_id else "6")


def test_codes_and_bins_are_categories(write):
    rows = ["1,007,10-20", "2,007,10-20", "X,120,20-30", "1,120,20-30", "2,120,20-30"]
    features = read_instances(write("t.csv", "\n".join(["chromosome,zip,age", *rows]))).features
    assert list(features.categorical) == ["chromosome", "zip", "age"]
    assert features.categorical["zip"][0] == "007"


def test_empty_labels_are_none_and_missing_ones_unknown(write, zoo, label_sets):
    data = load_labelled([write("t.csv", "id,x,labels\na,1,dog\nb,2,NA\nc,3,\nd,4,yak\n")], zoo)
    assert label_sets(data.ids, data.labels.true, zoo) == {"a": {"dog"}, "c": set()}
    assert data.features.numeric.tolist() == [[1], [3]]
    counts = {note.code: note.count for note in data.notes}
    assert counts["unlabelled"] == counts["unknown_labels"] == counts["no_label_left"] == 1


@pytest.mark.parametrize("gap", ["NA", "?", "nan"])
def test_a_missing_cell_among_0_and_1_is_unknown_as_in_python(write, zoo, label_sets, gap):
    text = f"id,x,dog,cat\na,0.5,1,{gap}\nb,1.5,0,1\nc,2.5,{gap},{gap}\n"
    data = load_labelled([write("t.csv", text)], zoo)
    assert label_sets(data.ids, data.labels.true, zoo) == {"a": {"dog"}, "b": {"cat"}}
    assert label_sets(data.ids, data.labels.unknown, zoo) == {"a": {"cat"}, "b": set()}
    matrix = binarize(pandas.DataFrame({"dog": [1, 0], "cat": [np.nan, 1]}), zoo)
    assert (np.isnan(matrix) == data.labels.unknown.toarray()).all()


def test_numbered_features_are_not_taken_for_numbered_labels(write):
    graph = HexGraph.from_edges([("1", "2")])
    data = load_labelled([write("t.csv", "0,1,2,labels\n0,1,0,1\n1,0,1,2\n")], graph)
    assert data.features.numeric_names == ("0", "1", "2")


def test_names_with_commas_stay_whole(write, label_sets):
    graph = HexGraph.from_edges([("growth, slow", "growth"), ("death", "change")])
    data = load_labelled([write("t.tsv", "x\tlabels\n1\tgrowth, slow, death\n")], graph)
    assert label_sets(data.ids, data.labels.true, graph) == {"1": {"growth, slow", "death"}}


def test_prediction_reads_columns_by_name_with_their_types_in_training(write, zoo):
    data = load_labelled(
        [write("a.csv", "x_1,y,code,labels\n1,2,a,dog\n3,4,7,cat\n5,6,a,cat")], zoo
    )
    like = Columns.fit(data.features)
    new = read_instances(write("b.csv", "Code,spare,Y,X 1,id\n7,9,20,,n1\n"), like=like)
    assert new.ids == ("n1",)
    np.testing.assert_equal(like.encode(new.features), [[np.nan, 20, 1, 0]])
    with pytest.raises(HexlearnError, match=r"c\.csv: Missing 1 column.*'y'"):
        read_instances(write("c.csv", "x_1,code\n1,a\n"), like=like)
    with pytest.raises(HexlearnError, match="line 2: 'big'"):
        read_instances(write("d.csv", "x_1,y,code\nbig,1,a\n"), like=like)


def test_files_are_joined_by_rows_and_column_names(write, zoo):
    first = write("a.csv", "x,y,labels\n1,2,dog\n")
    second = write("b.tsv", "labels\ty\tx\ncat\t4\t3\n")
    data = load_labelled([first, second], zoo)
    assert (data.ids, data.features.numeric.tolist()) == (("1", "2"), [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    "text",
    [
        "id,labels\np1,dog;pet\np2,pet\n",
        "id,labels\np1,dog;Pet\np2,pet\np2,pet\n",
        "id,text,tags\np1,it barks,dog|pet\np2,it sleeps,pet\n",
        "id,x,dog,pet\np1,0.5,1,1\np2,1.5,0,1\n",
        "id,dog,pet,target\np1,1,1,0\np2,0,1,0\n",
        "film,genre\np1,dog\np1,pet\np2,pet\n",
        "p1\tdog\np1\tpet\np2\tpet\n",
        "p1\tdog\tpet\np2\tpet\n",
    ],
)
def test_labels_are_found_without_a_graph(write, text):
    sets = read_label_sets([write("t.txt", text)])
    assert (sets.ids, sets.labels) == (("p1", "p2"), (("dog", "pet"), ("pet",)))
