"""Each label's figures, the rows that a model disagrees with, and accuracy on one path."""

import csv
import json
from pathlib import Path
from unittest import mock

import numpy as np
import pandas
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

import tables
from hexlearn import HexClassifier, HexGraph
from hexlearn.evaluation import measuring, sheets
from hexlearn.metrics.arrays import share
from synthetic import graphs

PARENTS = {"pet": "cat dog", "tree": "oak ash elm", "plant": "fern tree"}
TREE = HexGraph.from_edges([(c, parent) for parent, own in PARENTS.items() for c in own.split()])


def measured(graph, truth, scores, chosen=None):
    chosen = scores >= 0.5 if chosen is None else chosen
    ids = [f"row {number}" for number in range(len(truth))]
    sets = (sparse.csr_array(each) for each in (truth, np.float32(scores), chosen))
    return measuring.measure_scores(graph, ids, *sets)


def of_rows(graph, *rows):
    """Measure rows that are given as their labels and their scores by label."""
    truth = np.array([[label in own.split() for label in graph.labels] for own, _ in rows])
    scores = np.array([[own.get(label, 0.0) for label in graph.labels] for _, own in rows])
    return measured(graph, truth, scores)


@given(graphs(), st.integers(0, 10_000), st.sampled_from([1, 4, 100]))
def test_each_label_has_the_figures_that_scikit_learn_gives(graph, seed, block_rows):
    random = np.random.default_rng(seed)
    truth = graph.close(sparse.csr_array(random.random((9, len(graph.labels))) < 0.2)).toarray()
    assume(truth.any())
    scores, chosen = random.integers(0, 5, truth.shape) / 4, random.random(truth.shape) < 0.3
    with mock.patch.object(measuring, "_BLOCK_ROWS", block_rows):
        found = measured(graph, truth, scores, chosen)
    used = (truth | chosen).any(axis=0)
    assert {each.label for each in found.per_label} == set(np.array(graph.labels)[used])
    each_f1 = [each.f1 for each in found.per_label]
    assert each_f1 == sorted(each_f1)
    assert np.mean(each_f1) == pytest.approx(found.model["macro_f1"])
    for each in found.per_label[:3]:
        true, score, predicted = (
            table[:, graph.index[each.label]] for table in (truth, scores, chosen)
        )
        right = (true & predicted).sum()
        assert each[2:8] == pytest.approx(
            (
                true.sum(),
                predicted.sum(),
                share(right, predicted.sum()),
                share(right, true.sum()),
                metrics.f1_score(true, predicted),
                metrics.average_precision_score(true, score) if true.any() else np.nan,
            ),
            nan_ok=True,
        )
    wrong = {f"row {row}" for row in np.flatnonzero((truth != chosen).any(axis=1))}
    assert {each.id for each in found.errors} == wrong


def test_a_label_is_confused_with_one_of_its_own_depth():
    as_cat, as_dog = {"cat": 0.8, "pet": 0.9}, {"dog": 0.8, "pet": 0.9}
    found = of_rows(TREE, ("fern", as_cat), ("fern", as_cat), ("fern", as_dog), ("cat", as_cat))
    confused = {each.label: (each.confused_with, each.confusions) for each in found.per_label}
    assert confused["fern"] == ("cat", 2)
    assert confused["plant"] == ("pet", 3)
    assert confused["cat"] == ("", 0)


@given(st.integers(0, 10_000))
def test_top_k_accuracy_of_flat_classes_is_that_of_scikit_learn(seed):
    random = np.random.default_rng(seed)
    classes, scores = random.integers(8, size=20), random.uniform(0.01, 1, (20, 8))
    found = measured(
        HexGraph.from_edges(labels=[*"abcdefgh"]), np.eye(8, dtype=bool)[classes], scores
    )
    for k in (1, 5):
        expected = metrics.top_k_accuracy_score(classes, scores, k=k, labels=range(8))
        assert found.model[f"top_{k}"] == pytest.approx(expected)


def test_accuracy_by_level_follows_the_likeliest_leaf():
    found = of_rows(
        TREE,
        ("oak", {"oak": 0.2, "ash": 0.1}),  # right, however unsure
        ("oak", {"ash": 0.6, "oak": 0.3}),  # right down to "tree"
        ("oak", {"fern": 0.6}),  # right only as a plant, and no oak among its five
        ("tree", {"elm": 0.9}),  # it says no more than "tree"
        ("cat", {}),  # no answer
    )
    assert (found.model["top_1"], found.model["top_5"]) == (2 / 5, 3 / 5)
    assert found.accuracy_by_level == [4 / 5, 3 / 5, 1 / 3]
    assert "top_1" not in of_rows(TREE, ("oak cat", {"oak": 0.9}), ("oak", {})).model


def test_the_surest_disagreement_comes_first_with_its_most_specific_labels():
    found = of_rows(
        TREE,
        ("cat", {"cat": 0.45, "pet": 0.9}),
        ("cat", {"cat": 0.9, "pet": 0.9}),
        ("cat", {"oak": 0.9, "tree": 0.95, "plant": 1.0}),
    )
    assert [each[:5] for each in found.errors] == [
        ("row 2", 1.0, ("cat",), ("cat",), ("oak",)),
        ("row 0", pytest.approx(0.275), ("cat",), ("cat",), ()),
    ]


def test_the_command_finds_swapped_labels_as_python_does(hexlearn, example):
    hexlearn("build-hex", example / "instruments.obo")
    hexlearn("train", "--data", example / "train.csv", "--epochs", 25, "--dim", 16)
    rows = pandas.read_csv(example / "test.csv")
    rows.loc[[0, 1], "labels"] = rows.loc[[1, 0], "labels"].to_numpy()
    rows.loc[0, "id"] = "=1+1"
    rows.to_csv("test.csv", index=False)
    options = ("--per-label", "labels.csv", "--errors", "errors.tsv")
    figures = json.loads(hexlearn("evaluate", "test.csv", *options, "--json").stdout)
    errors = tables.read("errors.tsv")
    assert {row["id"] for row in errors[:2]} == {"'=1+1", rows["id"][1]}
    assert figures["trained_on"] == 0 and {row["trained_on"] for row in errors} == {"0"}
    labels = list(csv.DictReader(Path("labels.csv").read_text().splitlines()))
    assert np.mean([float(row["f1"]) for row in labels]) == pytest.approx(
        figures["macro_f1"], abs=1e-4
    )

    found = HexClassifier.load("model").evaluate(
        rows.drop(columns=["id", "labels"]), rows["labels"]
    )
    assert found.model["map"] == pytest.approx(figures["map"])
    assert [each.label for each in found.per_label] == [row["label"] for row in labels]
    assert [";".join(each.given) for each in found.errors] == [row["given_ids"] for row in errors]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("test.csv --errors test.csv", "test.csv"),
        ("test.csv --errors a.tsv --per-label a.tsv", "the same file"),
        ("test.csv --errors -", "needs a file"),
        ("test.csv --per-label a.xlsx", "does not write .xlsx"),
        ("--hierarchy a.obo --errors a.tsv", "Missing argument 'DATA'"),
        ("--hierarchy a.obo --raw", "leave out --raw"),
        ("test.csv --predictions a.tsv --device cpu", "leave out --device"),
    ],
)
def test_a_mistake_is_refused_before_any_work(hexlearn, options, message):
    Path("test.csv").write_text("id,labels\n")
    assert message in hexlearn("evaluate", *options.split(), fails=True).stderr
    assert Path("test.csv").read_text() == "id,labels\n"


def test_rows_that_were_trained_on_are_counted_beside_the_figures(hexlearn, example):
    hexlearn("build-hex", example / "instruments.obo")
    hexlearn("train", "--data", example / "train.csv", "--epochs", 1, "--dim", 8)
    seen, new = ((example / name).read_text().splitlines() for name in ("train.csv", "test.csv"))
    Path("mixed.csv").write_text("\n".join(new[:11] + seen[1:6]))
    said = hexlearn("evaluate", "mixed.csv", "--errors", "errors.tsv").stdout
    assert "trained on 5 of these 15 rows" in said and "trained_on marks" in said
    ids = {line.partition(",")[0] for line in seen[1:6]}
    marks = {(row["id"] in ids, row["trained_on"]) for row in tables.read("errors.tsv")}
    assert marks == {(True, "1"), (False, "0")}
    assert "5 of these 15" in hexlearn("report", "--test", "mixed.csv", "--top", 0).stdout
    assert "trained on 5 of these 15 rows" in Path("report.html").read_text()


def test_ids_in_the_sheets_still_join_with_the_data(tmp_path):
    graph = HexGraph.from_edges(labels=["-1", "a  b", "=1+1"])
    found = of_rows(graph, ("-1", {"a  b": 0.9}), ("=1+1", {"=1+1": 0.9}))
    sheets.write_per_label(found.per_label, tmp_path / "labels.tsv")
    sheets.write_errors(found.errors, graph, tmp_path / "errors.tsv")
    assert {row["label"] for row in tables.read(tmp_path / "labels.tsv")} == {"-1", "a  b", "'=1+1"}
    (error,) = tables.read(tmp_path / "errors.tsv")
    assert (error["given_ids"], error["suggested_ids"]) == ("-1", "a  b")


def test_a_model_that_saw_no_rows_is_not_flattered(hexlearn, example):
    hexlearn("build-hex", example / "instruments.obo")
    hexlearn("train", "--classify")
    Path("test.csv").write_text("text,labels\na trumpet,violin\na drum,violin\na flute,cello\n")
    found = json.loads(hexlearn("evaluate", "test.csv", "--json").stdout)
    assert found["namespaces"]["instrument"]["smin"] > 0
    assert found["baseline"]["micro_f1"] > found["micro_f1"]
