"""An empty or unusual input gets scores and a flag, and no predicted label."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy import sparse

from hexlearn import HexClassifier, HexGraph
from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.loading import read_instances
from hexlearn.model.domain import Domain
from tests.proteins import QUICK, write_files


def table(path="predictions.tsv"):
    return pandas.read_csv(path, sep="\t", keep_default_na=False)


def unusual(train, asked):
    columns = Columns.fit(train)
    return Domain.fit(columns, [train], np.arange(len(train)), []).unusual(columns, asked)


@pytest.fixture
def odd(run):
    rows = pandas.read_csv("test.csv", index_col="id")[:4]
    rows.loc["test1", "f3"], rows.loc["test2", rows.columns[:-1]] = 1000, np.nan
    rows.to_csv("odd.csv")
    return run


def labelled(format_):
    if format_ == "npz":
        with np.load("out.npz") as arrays:
            assert arrays["unusual"].tolist() == [False, True, True, False]
            assert arrays["scores"].max(axis=1).all()
            return set(arrays["ids"][arrays["predicted"].any(axis=1)])
    if format_ in ("gaf", "cafa"):
        lines = Path("out.gaf" if format_ == "gaf" else "out.tsv").read_text().splitlines()
        return {line.split("\t")[format_ == "gaf"] for line in lines if line[0] != "!"}
    return set(
        table("out.tsv").query("predicted == 1" if format_ == "tsv" else "labels != ''")["id"]
    )


@pytest.mark.parametrize(
    "how", ["tsv", "tsv --specific", "tsv --raw", "wide --best", "wide", "npz", "gaf", "cafa"]
)
def test_no_format_labels_junk_unless_asked(odd, how):
    format_, *options = how.split()
    name = f"out.{format_ if format_ in ('npz', 'gaf') else 'tsv'}"
    command = "predict", "odd.csv", "--format", format_, "-o", name, *options
    assert "2 unusual rows got no label" in odd(*command).stdout
    assert labelled(format_) == {"test0", "test3"}
    odd(*command, "--include-unusual")
    assert labelled(format_) >= {"test0", "test1", "test3"}


def test_the_table_says_why_and_keeps_the_scores(odd):
    found = json.loads(odd("predict", "odd.csv", "--json").stdout)["unusual"]
    assert found["test1"].startswith("f3 is 1000") and found["test2"] == "it has no values"
    assert dict(table().query("unusual != ''")[["id", "unusual"]].values) == found
    assert table().groupby("id")["score"].max().min() > 0


def test_evaluate_counts_junk_as_predict_gives_it(odd):
    pandas.read_csv("odd.csv")[1:3].to_csv("odd.csv", index=False)
    assert json.loads(odd("evaluate", "odd.csv", "--json").stdout)["micro_f1"] == 0


@pytest.mark.parametrize("network", [{}, {"dim": 4, "epochs": 20}], ids=["linear", "network"])
def test_a_missing_or_foreign_text_gets_no_class(network):
    words = {"cat": "the animal purrs softly", "dog": "the animal barks loudly"}
    kinds = [*words] * 40
    model = HexClassifier(**network, random_state=0)
    with pytest.warns(UserWarning, match="validation rows are equal"):
        model.fit([words[k] for k in kinds], kinds)
    asked = [words["cat"], None, np.nan, "", " ", "quixotic zzz"]
    with pytest.warns(UserWarning) as caught:
        assert model.predict(asked).tolist() == ["cat", *[""] * 5]
        assert model.predict_labels(asked)[1:] == [[]] * 5
        assert model.predict_labels(asked, best=True) == [["cat"], *[[]] * 5]
        assert set(model.predict(asked, include_unusual=True)) <= set(kinds)
    assert any("5 rows are unlike" in str(each.message) for each in caught)


def test_a_classifier_without_rows_gives_an_empty_text_no_label():
    model = HexClassifier(HexGraph.from_edges([("cat", "pet"), ("dog", "pet")])).fit([], [])
    with pytest.warns(UserWarning, match="3 rows"):
        found = model.predict_labels(["my dog", None, np.nan, ""], best=True)
    assert found == [["pet", "dog"], [], [], []]


def test_numbered_classes_give_junk_a_number_that_is_no_class():
    rows = np.random.default_rng(0).normal(size=(60, 2))
    model = HexClassifier(dim=4, epochs=1, random_state=0).fit(
        rows, np.sign(rows[:, 0]).astype(int)
    )
    with pytest.warns(UserWarning, match="unlike"):
        assert model.predict([[1e9, 0], [np.nan, np.nan]]).tolist() == [-2, -2]


def test_known_values_in_a_new_combination_are_unusual_and_a_missing_value_is_not():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 1)) + 0.1 * random.normal(size=(300, 3))
    asked = np.array([[1, 1, 1], [1, -1, 1], [2, np.nan, 2]])
    assert unusual(Features(rows), Features(asked)) == {
        1: "its combination of values is unlike any in training"
    }


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_heavy_tails_in_many_columns_flag_few_real_rows(form):
    random = np.random.default_rng(0)
    rows = random.lognormal(0, 2, (1400, 200)) * (random.random((1400, 200)) < 0.3)
    rows[-1, 7] = 1e12
    found = unusual(Features(form(rows[:400])), Features(form(rows[400:])))
    assert found.pop(999).startswith("column 8 is 1e+12") and len(found) <= 5


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_row_of_zeros_is_empty_unless_training_has_some_or_the_columns_are_few(form):
    """A vector of zeros is what many scripts write where an embedding failed."""
    rows, zeros = np.random.default_rng(0).normal(size=(200, 30)), np.zeros((1, 30))
    assert unusual(Features(form(rows)), Features(form(zeros))) == {0: "all its values are 0"}
    assert unusual(Features(form(rows[:, :3])), Features(form(zeros[:, :3]))) == {}
    rows[:2] = 0
    assert unusual(Features(form(rows)), Features(form(zeros))) == {}


@pytest.mark.parametrize("seed", range(5))
def test_few_training_texts_flag_few_real_ones(seed):
    random = np.random.default_rng(seed)
    texts = [" ".join(f"w{n}x" for n in random.zipf(1.4, 8)) for _ in range(2100)]
    rows = Features(np.zeros((len(texts), 0)), (), texts={"text": np.array(texts, object)})
    assert len(unusual(rows.take(np.arange(100)), rows.take(np.arange(100, 2100)))) <= 10


def test_the_demos_junk_is_flagged_and_its_test_rows_are_not(example, cases):
    train = read_instances(example / "train.csv").features
    junk, test = (
        read_instances(path, like=Columns.fit(train))
        for path in (cases / "faults/junk/junk.csv", example / "test.csv")
    )
    flagged = {junk.ids[row] for row in unusual(train, junk.features)}
    assert flagged >= {"empty", "huge", "negative", "zeros", "truck"}
    assert not unusual(train, test.features)


def test_fragments_and_other_letters_are_flagged_among_real_proteins(real_data, cases):
    paths = (real_data / f"proteins/yeast-{part}.fasta.gz" for part in ("train", "test"))
    train, test = (read_instances(path).features for path in paths)
    junk = read_instances(cases / "faults/junk/junk.fasta", like=Columns.fit(train))
    assert {junk.ids[row] for row in unusual(train, junk.features)} == {"polyA", "short", "dna"}
    assert len(unusual(train, test)) <= 0.005 * len(test)


def test_a_protein_model_labels_no_fragment_and_no_empty_record(hexlearn, tmp_path, cases):
    _, test = write_files(tmp_path)
    hexlearn("train", "--data", "train.fasta", "--labels", "labels.tsv", *QUICK)
    junk = (cases / "faults/junk/junk.fasta").read_text()
    Path("mixed.fasta").write_text(f"{junk}>empty\n>real\n{test['b0_0'][0]}\n")
    hexlearn("predict", "mixed.fasta", "--format", "wide")
    rows = table().set_index("id")
    assert set(rows.query("unusual != ''").index) == {"polyA", "short", "dna", "empty"}
    assert set(rows.query("labels != ''").index) == {"shuffled", "real"}


def test_a_protein_model_of_an_earlier_format_labels_no_junk(hexlearn, cases):
    model = cases.parent / "stored/version-2/proteins/model"
    said = hexlearn("predict", cases / "faults/junk/junk.fasta", "--model", model, "--json")
    assert set(json.loads(said.stdout)["unusual"]) == {"polyA", "short", "dna"}
