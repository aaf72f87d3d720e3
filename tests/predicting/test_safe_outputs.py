"""What is written cannot run in a spreadsheet, mislead about the figures, or leave data behind."""

import json
import re
import shutil
from pathlib import Path

import pandas
import pytest

import tables
from tests.proteins import QUICK, write_files, write_hits


def test_an_id_that_looks_like_a_formula_stays_text_and_is_read_back(run):
    rows = pandas.read_csv("test.csv")[:3]
    rows.assign(id=["=6+6", "@x", "-1"]).to_csv("f.csv", index=False)
    for command in ("predict f.csv", "predict f.csv --format wide", "check --data f.csv"):
        run(*command.split(), "-o", "out.tsv")
        assert {row["id"] for row in tables.read("out.tsv")} == {"'=6+6", "'@x", "-1"}
    assert json.loads(run("evaluate", "f.csv", "--labels", "out.tsv", "--json").stdout)["rows"] == 3


@pytest.mark.parametrize("format_", ["tsv", "wide", "cafa", "gaf"])
def test_no_format_holds_a_formula_and_each_is_joined_to_its_rows_again(run, format_):
    rows, name = pandas.read_csv("test.csv")[:3], f"out.{'gaf' if format_ == 'gaf' else 'tsv'}"

    def f1(ids):
        rows.assign(id=ids).to_csv("f.csv", index=False)
        run("predict", "f.csv", "--format", format_, "-o", name)
        measured = run("evaluate", "f.csv", "--predictions", name, "--json")
        return json.loads(measured.stdout)["micro_f1"]

    assert f1(["a", "b", "c"]) == f1(["=6+6", "@x", "+1+1"]) > 0.3
    assert not re.search(r"(^|\t)[=@+]", Path(name).read_text(), re.MULTILINE)


def test_a_label_that_looks_like_a_formula_is_exported_as_text(hexlearn):
    Path("g.tsv").write_text("child\tparent\n=5+5 violin\tstrings\n")
    hexlearn("build-hex", "g.tsv")
    hexlearn("export", "-o", "edges.tsv")
    assert tables.read("edges.tsv")[0]["source"] == "'=5+5 violin"


def test_a_new_term_that_looks_like_a_formula_stays_text(hexlearn, cases):
    Path("new.tsv").write_text("name\n=5+5 furry cat\n")
    hexlearn("predict", "new.tsv", "--model", cases.parent / "stored/version-2/terms/model")
    rows = tables.read("predictions.tsv")
    assert {row["id"] for row in rows} == {"'=5+5 furry cat"}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_rows_that_were_trained_on_are_counted_beside_the_figures(run):
    pandas.concat([pandas.read_csv("train.csv")[:7], pandas.read_csv("test.csv")]).to_csv(
        "mixed.csv", index=False
    )
    assert json.loads(run("evaluate", "mixed.csv", "--json").stdout)["trained_on"] == 7
    said = run("train", "--data", "train.csv", "--valid", "mixed.csv", *QUICK).stdout
    assert "7 validation rows repeat a training row" in said


def test_an_earlier_model_says_that_it_cannot_count_them(hexlearn, cases):
    stored = cases.parent / "stored/version-1"
    said = hexlearn("evaluate", stored / "files/pets.csv", "--model", stored / "columns/model")
    assert "cannot tell which of these rows it was trained on" in said.stderr


@pytest.mark.parametrize("stored", [None, "version-2/columns/model"])
def test_a_replaced_model_is_named_and_leaves_nothing_behind(run, cases, stored):
    if stored:
        shutil.rmtree("model")
        shutil.copytree(cases.parent / "stored" / stored, "model")
    Path("model/mine.txt").touch()
    Path("model.ranking").mkdir()
    Path("model.ranking/list.safetensors").touch()
    Path("model.ranking/.gitignore").touch()
    said = run("train", *QUICK).stderr
    assert ("an earlier hexlearn" if stored else "trained on train.csv") in said
    files = {"model.json", "hex.json", "parts.json", "parts.safetensors", "mine.txt"}
    assert {file.name for file in Path("model").iterdir()} == files
    assert not Path("model.ranking").exists()
    assert "train17" not in Path("model/parts.json").read_text()


def test_train_says_that_a_model_holds_sequences_and_reads_their_hits(hexlearn, tmp_path):
    train, test = write_files(tmp_path)
    write_hits("own.tsv", train, train)
    write_hits("new.tsv", test, train)
    given = "--data", "train.fasta", "--labels", "labels.tsv", "--split-by", "homology"
    result = hexlearn("train", *given, "--hits", "own.tsv", *QUICK)
    assert "holds the training sequences" in result.stdout and "whole families" in result.stderr
    hexlearn("predict", "test.fasta", "--hits", "new.tsv", "--explain", "--top-k", 3)
    assert {row["similarity"][:4] for row in tables.read("predictions.tsv")} >= {"0.60"}


@pytest.mark.parametrize("command", ["predict test.csv", "train", "export"])
def test_an_output_that_is_a_loop_of_links_gets_a_message(run, command):
    Path("a").symlink_to("b")
    Path("b").symlink_to("a")
    for name in ("a", "a/inside"):
        assert "in a loop" in run(*command.split(), "-o", name, fails=True).stderr
