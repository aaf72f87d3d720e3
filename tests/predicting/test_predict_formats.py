import json
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest

from cafa_oracle import ROOTS
from hexlearn import HexGraph, binarize


def table(path="predictions.tsv"):
    return pandas.read_csv(path, sep="\t", keep_default_na=False)


def pairs(lines):
    return set(zip(lines["id"], lines["label"], strict=True))


def codes(result):
    return {note["code"] for note in json.loads(result.stdout)["notes"]}


@pytest.mark.parametrize("options", [(), ("--precision", 0.8)])
def test_specific_calls_are_the_ends_of_the_predicted_sets(run, options):
    graph = HexGraph.load("hex.json")
    run("predict", "test.csv", "--specific", *options)
    specific = table()
    assert list(specific)[:6] == ["id", "label", "name", "score", "predicted", "namespace"]
    assert len(specific) > 60 and specific["predicted"].all()
    assert all(
        graph.terms[graph.index[x]].namespace == y
        for x, y in specific[["label", "namespace"]].values
    )
    called = pairs(specific)
    assert not any(a == b and x != y and graph.entails(x, y) for a, x in called for b, y in called)
    if not options:
        run("predict", "test.csv")
        whole = pairs(table().query("predicted == 1"))
        implied = {(id_, y) for id_, x in called for y in graph.labels if graph.entails(x, y)}
        assert {p for p in whole ^ implied if p[1] not in ROOTS.values()} == set()


@pytest.mark.parametrize("options", [(), ("--specific", "--precision", 0.8)])
def test_every_format_holds_the_same_calls(run, options):
    run("predict", "test.csv", *options)
    called = pairs(table().query("predicted == 1"))
    run("predict", "test.csv", "--format", "wide", *options)
    wide = table()
    assert list(wide["id"]) == [f"test{row}" for row in range(60)]
    assert {
        (i, x) for i, cell in wide[["id", "labels"]].values for x in cell.split(";") if x
    } == called
    run("predict", "test.csv", "-o", "all.npz", *options)
    with np.load("all.npz") as arrays:
        rows, labels = arrays["predicted"].nonzero()
        assert set(zip(arrays["ids"][rows], arrays["labels"][labels], strict=True)) == called
    run("predict", "test.csv", "-o", "calls.gaf", "--taxon", 559292, *options)
    header, *lines = Path("calls.gaf").read_text().splitlines()
    lines = [line.split("\t") for line in lines if not line.startswith("!")]
    assert header == "!gaf-version: 2.2"
    assert {(c[1], c[4]) for c in lines} == {p for p in called if p[1] not in ROOTS.values()}
    assert {(len(c), c[6], c[12]) for c in lines} == {(17, "IEA", "taxon:559292")}
    assert {(c[4][5], c[3], c[8]) for c in lines} == {
        ("0", "involved_in", "P"),
        ("1", "located_in", "C"),
        ("2", "enables", "F"),
    }
    assert all(all(c[at] for at in (0, 1, 2, 5, 11, 13, 14)) for c in lines)


def test_the_nearest_training_rows_carry_the_label(run):
    train = pandas.read_csv("train.csv", index_col="id")
    graph = HexGraph.load("hex.json")
    truth = pandas.DataFrame(binarize(train["labels"], graph), train.index, graph.labels)
    train[:20].to_csv("again.csv")
    run("predict", "again.csv", "--explain", "--top-k", 8)
    for line in table().itertuples():
        nearest, values = line.nearest.split(";"), [*map(float, line.similarity.split(";"))]
        assert line.support == truth[line.label].sum() and truth.loc[nearest, line.label].all()
        assert len(nearest) == 3 and values == sorted(values, reverse=True)
        assert not truth.loc[line.id, line.label] or (nearest[0], values[0]) == (line.id, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format cafa --specific", "Leave out --specific"),
        ("--format wide --explain", "--format tsv"),
        ("--precision 0.8 --raw", "Leave out --raw"),
        ("--precision nan", "from 0 to 1"),
        ("--precision 80", "not in the range"),
        ("--taxon 9606", "--format gaf"),
        ("--database SGD", "--format gaf"),
        ("--format gaf --database S:G", "is no prefix"),
        ("--format gaf --reference my-paper", "PMID:"),
        ("--format gaf -o calls.tsv", "End it in .gaf"),
        ("-o test.csv", "test.csv"),
        ("-o model/calls.tsv", "inside the model"),
    ],
)
def test_options_that_cannot_be_followed_are_refused(run, options, message):
    assert message in run("predict", "test.csv", *options.split(), fails=True).output
    assert not Path("predictions.tsv").exists()


def test_an_edited_table_is_kept_and_a_dash_is_standard_output(run):
    Path("predictions.tsv").write_text("my notes\n")
    assert "kept_copy" in codes(run("predict", "test.csv", "--json"))
    assert Path("predictions.kept-1.tsv").read_text() == "my notes\n"
    assert run("predict", "test.csv", "-o", "-").stdout == Path("predictions.tsv").read_text()


def test_an_older_model_asks_for_retraining_only_where_it_must(hexlearn, cases):
    stored = cases.parent / "stored" / "version-1"
    shutil.copytree(stored / "columns", "old")
    predict = ("predict", "old/input.tsv", "--model", "old/model")
    for option in (("--precision", 0.8), ("--explain",)):
        assert "Retrain it" in hexlearn(*predict, *option, fails=True).output
    hexlearn(*predict, "--specific", "--format", "wide")
    assert table()["labels"].any()
    assert "GO terms" in hexlearn(*predict, "--format", "gaf", fails=True).output
