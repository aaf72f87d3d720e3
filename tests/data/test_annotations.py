"""Annotation files, evidence, the matching of names, and joins by id."""

import pytest

from hexlearn import HexGraph, HexlearnError, build_hex
from hexlearn.data.loading import load_labelled, load_targets, read_label_sets

G1, G2, G3, G4, G5 = (f"GO:990000{number}" for number in range(1, 6))


@pytest.fixture(scope="module")
def go(cases):
    return build_hex(cases / "companion_go.obo")


def counts(data):
    return {note.code: note.count for note in data.notes}


def gaf_line(id_, symbol, term, synonyms=""):
    return f"DB\t{id_}\t{symbol}\t\t{term}\tREF:1\tIDA\t\tF\tname\t{synonyms}\n"


def test_not_qualifier(cases, go, label_sets):
    data = load_targets([], go, labels=cases / "not_qualifier.gaf")
    assert label_sets(data.ids, go.close(data.labels.true), go) == {
        "P1": {G1, G2, G3},
        "P2": {G1, G4},
        "P5": {G1, G2, G3},
        "P6": {G1, G2, G3},
    }
    denied = label_sets(data.ids, data.labels.false @ go.ancestors.T, go)
    assert denied == {"P1": set(), "P2": {G3, G5}, "P5": set(), "P6": set()}
    found = counts(data)
    assert (found["no_evidence"], found["aliased_labels"], found["negation_conflicts"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("evidence", "ids"),
    [
        ("all", "P1 P2 P3 P4 P5 P6"),
        ("imp, IEA", "P2 P3"),
        ("experimental,IEA", "P1 P2 P3 P5 P6"),
        ("ECO:0007005", "P5"),
    ],
)
def test_evidence_choices(cases, evidence, ids):
    assert read_label_sets([cases / "not_qualifier.gaf"], evidence=evidence).ids == tuple(
        ids.split()
    )


@pytest.mark.parametrize(("evidence", "message"), [("IDX", "not an evidence code"), ("ISS", "all")])
def test_evidence_that_selects_nothing(cases, go, evidence, message):
    with pytest.raises(HexlearnError, match=message):
        load_targets([], go, labels=cases / "not_qualifier.gaf", evidence=evidence)


@pytest.mark.parametrize(
    "text",
    [
        f"!gpa-version: 1.1\nDB\tP1\tenables\t{G4}\tR:1\tECO:0000314\n"
        f"DB\tP1\tNOT|enables\t{G3}\tR:1\tECO:0000314\nDB\tP2\tenables\t{G4}\tR:1\tECO:0000501\n",
        f"!gpad-version: 2.0\nDB:P1\t\tRO:1\t{G4}\tR:1\tECO:0000314\n"
        f"DB:P1\tNOT\tRO:1\t{G3}\tR:1\tECO:0000314\nDB:P2\t\tRO:1\t{G4}\tR:1\tECO:0007669\n",
        f"!gaf-version: 2.0\nDB\tP1\tp\t\t{G4}\tR:1\tIDA\n"
        f"DB\tP1\tp\tnot\t{G3}\tR:1\tIDA\nDB\tP2\tp\t\t{G4}\tR:1\tIEA\n",
        f"Protein,GO ID,Evidence,Qualifier\nP1,{G4},IDA,\nP1,{G3},IDA,NOT\nP2,{G4},IEA,\n",
    ],
)
def test_annotation_formats_agree(write, go, label_sets, text):
    data = load_targets([], go, labels=write("annotations", text))
    assert label_sets(data.ids, data.labels.true, go) == {"P1": {G4}}
    assert label_sets(data.ids, data.labels.false, go) == {"P1": {G3}}


@pytest.mark.parametrize(
    "text",
    [
        f"EntryID\tterm\taspect\nA\t{G3}\tMFO\nA\t{G4}\tMFO\nB\t{G2}\tMFO\n",
        f"A\t{G3}\nA\t{G4}\nB\t{G2}\n",
        f"A {G3} F\nA {G4} F\nB {G2} F\n",
        f"{G3}\tA\n{G4}\tA\n{G2}\tB\n",
        "id,terms\nA,GO9900003 go_9900004\nB,http://purl.obolibrary.org/obo/GO_9900002\n",
        "id,labels\nA,Paper sticking;cutting\nB,sticking\n",
        f"Entry\tFunction\nA\tpaper sticking [{G3}]; cutting [{G4}]\nB\tsticking [{G2}]\n",
        f"thing,{G2},{G3},{G4}\nA,0,1,1\nB,1,0,0\n",
    ],
)
def test_term_lists_agree(write, go, label_sets, text):
    data = load_targets([], go, labels=write("terms", text))
    assert label_sets(data.ids, data.labels.true, go) == {"A": {G3, G4}, "B": {G2}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (gaf_line("P1", "p", G3) + "DB\tP2\tp\t\tGO:99", "line 2: this is not a GAF line"),
        ("!gaf-version: 2.2\n", "no annotations"),
        (f"A\t{G3}\t0.805\n", "no header"),
        ("[Term]\nid: A:1\n", "looks like an OBO ontology"),
    ],
)
def test_bad_files_of_labels(write, go, text, message):
    with pytest.raises(HexlearnError, match=message):
        load_targets([], go, labels=write("terms", text))


def test_replaced_ids_are_followed_and_obsolete_ones_counted(cases, write, label_sets):
    graph = build_hex(cases / "obsolete_replaced.obo")
    terms = write("terms", "a\tTST:20\nb\tTST:4\nc\tTST:3\nc\tTST:5\nd\tTST:5\n")
    data = load_targets([], graph, labels=terms)
    assert label_sets(data.ids, data.labels.true, graph) == dict.fromkeys(
        "abc", frozenset({"TST:2"})
    )
    assert counts(data)["obsolete_labels"] == 2


def test_a_spelling_that_fits_two_labels_is_not_guessed(write, label_sets):
    graph = HexGraph.from_edges([("01.10", "01"), ("Ab", "01"), ("AB", "01")])
    data = load_targets([write("t", "id,labels\nr,01/10;ab;AB;01.1\n")], graph)
    assert label_sets(data.ids, data.labels.true, graph) == {"r": {"01.10", "AB"}}
    assert (counts(data)["ambiguous_labels"], counts(data)["unknown_labels"]) == (1, 1)


def test_join_by_id_accession_symbol_and_synonym(write, go, label_sets):
    annotations = (
        gaf_line("P1", "abc", G1, "P2|old")
        + gaf_line("P2", "def", G2, "shared")
        + gaf_line("P3", "ghi", G3)
        + gaf_line("P4", "jkl", G4, "Y4|Y44")
        + gaf_line("P5", "mno", G5, "twin")
        + gaf_line("P6", "pqr", G5, "twin")
    )
    ids = ["twin", "Y4", "GHI", "shared", "P2", "sp|P1|ABC_HUMAN", "nobody"]
    table = write("x.csv", "id,x\n" + "".join(f"{id_},{row}\n" for row, id_ in enumerate(ids)))
    data = load_labelled([table], go, labels=write("a.gaf", annotations))
    expected = {"Y4": {G4}, "GHI": {G3}, "P2": {G2}, "sp|P1|ABC_HUMAN": {G1}}
    assert label_sets(data.ids, data.labels.true, go) == expected
    assert data.features.numeric[:, 0].tolist() == [1, 2, 4, 5]
    assert (counts(data)["ambiguous_ids"], counts(data)["unlabelled"]) == (1, 3)


def test_both_files_may_call_their_ids_anything(write, zoo):
    table = write("x.csv", "x,tier,labels\n0.5,17,cat\n1.5,4,cat\n")
    data = load_labelled([table], zoo, labels=write("y.csv", "tier,art\n4,dog\n17,cat\n"))
    assert (data.ids, data.features.numeric_names) == (("17", "4"), ("x",))
    assert data.labels.true[1, zoo.index["dog"]]


def test_almost_no_shared_ids_is_refused(write, zoo):
    table = write("x.csv", "id,x\n" + "".join(f"a{row},1\n" for row in range(50)))
    terms = write("y.csv", "id,labels\na0,dog\n" + "".join(f"b{row},cat\n" for row in range(50)))
    with pytest.raises(HexlearnError, match=r"only 1 of the 50 .*'a0'.*'b0'"):
        load_labelled([table], zoo, labels=terms)


def test_annotations_given_as_data_point_to_labels(cases, go):
    with pytest.raises(HexlearnError, match=r"looks like a GAF annotation file.*--labels"):
        load_labelled([cases / "not_qualifier.gaf"], go)


def test_yeast_sequences_find_their_annotations(real_data):
    folder = real_data / "proteins"
    sets = read_label_sets([folder / "yeast-train.fasta.gz"], labels=folder / "yeast.gaf.gz")
    assert counts(sets)["joined"] == 4766
    assert "GO:0005634" in sets.labels[sets.ids.index("YAL062W")]
