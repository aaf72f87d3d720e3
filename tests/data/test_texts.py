import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexlearn.data.columns import Columns
from hexlearn.data.loading import load_labelled, read_instances
from hexlearn.data.new_terms import read_terms
from hexlearn.encoders.textcnn import read_word_vectors
from hexlearn.errors import HexlearnError

PROTEIN, OTHER = "MKVLAAGIVWQEDRFPHHSTYLLKMNNEPQRSVWY", "MTEYKLVVVGAGGVGKSALTIQLIQNHFVDEYDP"
GENE = "ATGACGGAATATAAGCTGGTGGTGGTGGGCGCCGGCGG"


def documents(instances, like=None):
    return (like or Columns.fit(instances.features)).documents(instances.features)


def counts(notes):
    return {note.code: note.count for note in notes}


@pytest.mark.parametrize(
    ("table", "texts", "categories", "numbers"),
    [
        ("text,labels\nwoof,dog\nwoof,cat\nwoof,dog\n", ["text"], [], 0),
        ("x,note,labels\n1,it barks a lot,dog\n2,it sleeps all day,cat\n", ["note"], [], 1),
        ("Title,Abstract,labels\nRex,He barks.,dog\nTom,,cat\n", ["Title", "Abstract"], [], 0),
        ("text,labels\n10 kg of fur,dog\n3 kg,cat\n12,cat\n", ["text"], [], 0),
        (
            "id,remark,labels\n" + "".join(f"{i},it barks a lot,dog\n" for i in "abc"),
            ["remark"],
            [],
            0,
        ),
        ("x,title,labels\n1,Dr,dog\n2,Dr,cat\n3,Mr,cat\n4,Mr,dog\n", [], ["title"], 1),
        ("x,sequence,labels\n1.5,1,dog\n2.5,2,cat\n", [], [], 2),
        (f"id,chain,labels\na,{PROTEIN * 2},dog\nb,{OTHER * 2},cat\n", ["chain"], [], 0),
    ],
)
def test_which_columns_are_text(write, zoo, table, texts, categories, numbers):
    features = load_labelled([write("t.csv", table)], zoo).features
    assert [*features.texts] == texts
    assert ([*features.categorical], features.numeric.shape[1]) == (categories, numbers)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("text", ["woof", "miaow"], "text"),
        ("text", ["GOOD DOG", "BAD CAT"], "text"),
        ("text", ["犬が吠える", "猫"], "text"),
        ("sequence", ["a dog barks at me", "a cat"], "text"),
        ("text", [PROTEIN, OTHER], "protein sequences"),
        ("text", [" ".join(PROTEIN), PROTEIN.lower()], "protein sequences"),
        ("peptide", ["MKV", "WQE"], "protein sequences"),
        ("seq", [GENE, GENE.lower().replace("t", "u")], "nucleotide sequences"),
    ],
)
def test_sequences_are_told_by_their_content(write, name, cells, kind):
    path = write("t.jsonl", "".join(json.dumps({name: cell}) + "\n" for cell in cells))
    assert Columns.fit(read_instances(path).features).text_kind == kind


def test_text_columns_join_in_the_order_of_training(write, zoo):
    first = write("a.csv", "title,text,labels\nRex,barks,dog\nTom,,cat\n")
    second = write("b.csv", "labels,TEXT,Title\ncat,purrs,Kit\n")
    data = load_labelled([first, second], zoo)
    assert documents(data) == ["Rex\nbarks", "Tom", "Kit\npurrs"]
    like = Columns.fit(data.features)
    with pytest.raises(HexlearnError, match=r"Missing 1 column.*'title'"):
        read_instances(write("c.csv", "id,text\na,purrs\n"), like=like)


def test_a_lone_text_column_may_have_another_name_or_hold_a_number(write):
    like = Columns.fit(read_instances(write("a.fasta", f">a\n{PROTEIN}\n")).features)
    assert documents(read_instances(write("b.csv", "id,seq\nx,mkv\n"), like=like), like) == ["MKV"]
    like = Columns.fit(read_instances(write("a.csv", "id,text\na,woof\n")).features)
    assert documents(read_instances(write("b.csv", "id,text\nx,42\n"), like=like), like) == ["42"]


FILES = {
    "text": "id,text\na,it barks a lot\n",
    "protein sequences": f">a\n{PROTEIN}\n",
    "nucleotide sequences": f">a\n{GENE}\n",
    "feature columns": "id,size,age\na,1.5,2\n",
}


@pytest.mark.parametrize(("trained", "given"), [(a, b) for a in FILES for b in FILES if a != b])
def test_instances_of_another_kind_are_refused(write, trained, given):
    like = Columns.fit(read_instances(write("a", FILES[trained])).features)
    with pytest.raises(HexlearnError, match=f"b: .*{trained}"):
        read_instances(write("b", FILES[given]), like=like)


def test_a_model_of_embeddings_refuses_sequences_and_the_reverse(write, tmp_path):
    np.save(tmp_path / "x.npy", np.eye(3))
    paths = [tmp_path / "x.npy", write("p.fasta", FILES["protein sequences"])]
    for trained, other in (paths, paths[::-1]):
        with pytest.raises(HexlearnError, match="protein sequences"):
            read_instances(other, like=Columns.fit(read_instances(trained).features))


@pytest.mark.parametrize(
    "text",
    [
        ">a first\nMKVLA\n>b\nWQE\n",
        ">a\r\nmkv\r\nla*\r\n\r\n> b second\r\nWQE*",
        "\ufeff;comment\n>a\n  1 MKV LA\n;remark\n>b\tx\nW-Q.E\n",
        ">a\nMKVLA>b\nWQE\n",
        ">a\nMKVLA\n>b\nWQE\n>a again\nmkvla\n",
    ],
)
def test_untidy_fasta_gives_the_same_sequences(write, text):
    instances = read_instances(write("p.fasta", text))
    assert (instances.ids, documents(instances)) == (("a", "b"), ["MKVLA", "WQE"])


@given(st.lists(st.text("ACDEFGHIKLMNPQRSTVWYX", min_size=1), min_size=1), st.integers(1, 9))
def test_any_line_width_gives_the_same_sequences(tmp_path_factory, sequences, width):
    path = tmp_path_factory.getbasetemp() / "wrapped.fasta"
    lines = []
    for number, sequence in enumerate(sequences):
        lines += [f">p{number}", *(sequence[i : i + width] for i in range(0, len(sequence), width))]
    path.write_text("\n".join(lines))
    assert [*read_instances(path).features.texts["sequence"]] == sequences


def test_what_fasta_loses_is_counted(write):
    instances = read_instances(write("p.fasta", ">a\nMK*V--L*\n>b\n>a\nMK*V--L\n"))
    notes = (*instances.notes, *Columns.fit(instances.features).notes(instances.features))
    assert counts(notes) == {
        "read": 2,
        "repeated_records": 1,
        "empty_texts": 1,
        "sequence_marks": 3,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nMKV\n>\nWQE\n", "line 3: this record has no id"),
        (">a\nMKV\nb, a kinase\nWQE\n", "line 3: ',' cannot be part"),
        (">a\nMKV\n>a\nWQE\n", "line 3: the id 'a' is also on line 1, with another sequence"),
        (">a\n>b\n", "Every cell of 'sequence' is empty"),
    ],
)
def test_bad_fasta_names_the_cause(write, zoo, text, message):
    with pytest.raises(HexlearnError, match=message):
        load_labelled([write("p.fasta", text)], zoo, labels=write("l.csv", "id,labels\na,dog\n"))


def test_uniprot_headers_join_and_their_descriptions_are_no_feature(write, zoo, label_sets):
    fasta = write("p.fasta", f">sp|P69905|HBA_HUMAN dog\n{PROTEIN}\n>tr|Q1|B_HUMAN\n{OTHER}\n>x\nM")
    data = load_labelled([fasta], zoo, labels=write("l.csv", "id,labels\nQ1,cat\nP69905,dog\n"))
    assert label_sets(data.ids, data.labels.true, zoo) == {
        "sp|P69905|HBA_HUMAN": {"dog"},
        "tr|Q1|B_HUMAN": {"cat"},
    }
    assert documents(data) == [PROTEIN, OTHER]
    assert counts(data.notes)["unlabelled"] == 1


def test_word_vectors_prefer_lower_case_and_skip_phrases(write):
    path = write("v.txt", "5 2\nThe 9 9\nthe 1 2\nthe end 7 7\nRex 3 4\nother 5 6\n")
    vectors = read_word_vectors(path, ["the", "rex", "absent"])
    assert {word: list(vector) for word, vector in vectors.items()} == {
        "the": [1, 2],
        "rex": [3, 4],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,text\n", "line 1"), ("a 1 2\nthe 1\n", "line 2"), ("a 1 2\n", "no word of the training")],
)
def test_bad_word_vectors_name_the_cause(write, text, message):
    with pytest.raises(HexlearnError, match=message):
        read_word_vectors(write("v.txt", text), ["the"])


def test_a_row_that_passes_for_a_remark_is_counted(write, zoo):
    rows = "text,labels\nwoof woof,dog\n#blessed day,\n#cats purr,cat\n!!! wow\n"
    data = load_labelled([write("t.csv", rows)], zoo)
    assert documents(data) == ["woof woof", "#cats purr"]
    (note,) = (note for note in data.notes if note.code == "remark_rows")
    assert note.examples == ("line 3, '#blessed day'", "line 5, '!!! wow'")


def test_obsolete_stanzas_among_new_terms_are_counted(write):
    stanzas = "[Term]\nid: X:1\nname: lute\n\n[Term]\nid: X:2\nname: old\nis_obsolete: true\n"
    terms, notes = read_terms(write("new.obo", stanzas))
    assert ([term.name for term in terms], counts(notes)) == (["lute"], {"obsolete_terms": 1})


def test_a_script_without_spaces_is_text_under_any_name(write, zoo):
    table = "内容,labels\n这只狗整天都在院子里叫,dog\n猫が一日中ソファで寝ている,cat\n"
    assert [*load_labelled([write("t.csv", table)], zoo).features.texts] == ["内容"]
    named = "姓名,x,labels\n张伟,1,dog\n欧阳修文,2,cat\n"
    assert load_labelled([write("u.csv", named)], zoo).ids == ("张伟", "欧阳修文")


@pytest.mark.parametrize(
    "lines",
    [
        ["it barks at the door", "it purrs all day long", "it flies out to sea"],
        ["good dog", "it purrs, and then it sleeps", "it flies out to sea"],
        [PROTEIN * 2, OTHER * 2],
    ],
)
def test_the_first_text_of_a_bare_list_is_never_taken_for_a_header(write, lines):
    listed = "".join(f"{line}\n" for line in lines)
    with_header = write("a.txt", f"text\n{listed}")
    like = Columns.fit(read_instances(with_header).features)
    with pytest.raises(HexlearnError, match="a line that says only: text"):
        read_instances(write("b.txt", listed), like=like)
    assert documents(read_instances(with_header, like=like), like) == lines
