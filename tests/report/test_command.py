"""``hexlearn report``, read without a browser."""

import json
import re
import runpy
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hexlearn import HexGraph
from hexlearn.evaluation.satisfaction import satisfaction
from hexlearn.model.storage import load_model, save_model
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset


def words(path="report.html"):
    """The page's text, less its markup and its scripts."""
    html = re.sub("(?s)<script.*?</script>", "", Path(path).read_text().partition("<body>")[2])
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_the_page_repeats_what_the_other_commands_measure(hexlearn, example):
    hexlearn("build-hex", example / "instruments.obo")
    options = ("--data", example / "train.csv", "--epochs", 3, "--dim", 8, "--sample-ratio", 0.5)
    trained = json.loads(hexlearn("train", *options, "--json").stdout)
    tested = json.loads(hexlearn("evaluate", example / "test.csv", "--json").stdout)
    inferred = json.loads(hexlearn("infer-relations", "--json").stdout)
    result = hexlearn("report", "--test", example / "test.csv", "--figures", "out")
    assert result.stdout.splitlines()[-1].startswith("Next: ")

    text, validation = words(), load_model("model").metrics
    figures = (validation["model"], validation["baseline"], tested, tested["baseline"])
    assert "rank first " + " ".join(f"{100 * each['map']:.1f}" for each in figures) in text
    assert f"training {trained['kept_implications']} {trained['holding_implications']} " in text
    assert f"training {trained['kept_exclusions']} {trained['holding_exclusions']} " in text
    assert f"this ranking {inferred['recovery']['implication']['ranking']['mrr']:.2f}" in text
    assert f"Suggestions ({inferred['rows']})" in text
    mined = inferred["withheld"]["mined"]
    assert mined and f"Mined from the rows, and so shown to training: {mined} of" in text
    assert "This is a projection" in text
    assert str(example) not in text.partition("Notes")[0]
    assert "How far a score can be believed" in text and "on the test rows" in text
    for name in ("disk", "curves", "calibration"):
        assert Path(f"out/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert ElementTree.parse(f"out/{name}.svg").getroot().tag.endswith("svg")
    assert "Projection from 8 dimensions" in Path("out/disk.svg").read_text()


def test_a_model_of_text_is_measured_by_hidden_edges(curating, example):
    curating("report", "--root", "String Instrument")
    kept = satisfaction(load_model("model"))[0]
    share = f"{100 * kept.points_inside / kept.count:.1f}"
    assert f"kept for training {kept.count} {kept.points_inside} {share} " in words()
    assert re.search(r"name similarity \(baseline\) 0\.\d\d", words())
    assert "under string instrument" in words()
    assert "trumpet" not in words()
    assert "no instances" in curating("report", "--test", example / "test.csv", fails=True).stderr


@pytest.mark.parametrize("dim", [2, 4])
def test_labels_with_no_edge_between_them_still_get_a_page(hexlearn, dim):
    graph = HexGraph.from_edges([], [], ["apple", "pear"])
    save_model(pipeline.fit(Dataset(graph), {"dim": dim, "epochs": 1}), "model")
    hexlearn("report")
    assert "This model has no constraints" in words()


@pytest.mark.parametrize("preset", ["default", "hidden"])
def test_with_no_hierarchy_the_rows_give_one(hexlearn, example, preset):
    options = ("--no-hex", "--preset", preset, "--epochs", 2, "--dim", 8)
    hexlearn("train", "--data", example / "train.csv", *options)
    hexlearn("report")
    sheet = json.loads(re.search('id="sheet">(.*?)</script>', Path("report.html").read_text())[1])
    rows = [dict(zip(sheet["header"], cells, strict=True)) for cells in sheet["rows"]]
    rows = [row for row in rows if row["kind"] == "implication"][:20]
    assert [row["contradicting"] for row in rows] == ["0"] * 20
    assert all(bool(row["margin"]) == (preset == "default") for row in rows)
    assert ("Each label is a point" in words()) == (preset == "hidden")
    assert ("Hold in the balls" in words()) == (preset == "default")


def test_the_same_model_gives_the_same_page(run):
    run("report", "--top", 5)
    run("report", "--top", 5, "-o", "again.html")
    assert Path("report.html").read_bytes() == Path("again.html").read_bytes()


def test_what_a_sheet_loses_or_repeats_is_counted(run):
    Path("mine.csv").write_text("kind,source,target,decision,why\nimplication,g22,top,,sure\n")
    notes = json.loads(run("report", "--sheet", "mine.csv", "--json").stdout)["notes"]
    examples = {note["code"]: note["examples"] for note in notes}
    assert (examples["own_columns"], examples["known_rows"]) == (["why"], ["line 2"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model nowhere", "there is no model here"),
        ("--root g222", "Did you mean g22"),
        ("--sheet other.tsv", "line 2: 'violin' is not the id of a label"),
        ("--sheet other.tsv --top 5", "Give one"),
        ("--top 50001", "at most 50,000"),
        ("--labels other.tsv", "with --test"),
        ("--test missing.csv", "missing.csv"),
        ("--figures other.tsv", "cannot write"),
        ("-o other.tsv", "end its name in .html"),
    ],
)
def test_a_mistake_leaves_the_earlier_page(run, options, message):
    Path("report.html").write_text("earlier")
    Path("other.tsv").write_text("kind\tsource\ttarget\tdecision\nimplication\tviolin\ttop\t\n")
    assert message in run("report", *options.split(), fails=True).stderr
    assert Path("report.html").read_text() == "earlier"


def test_figure_1_holds_every_constraint(hexlearn, monkeypatch, capsys):
    def in_this_process(command, cwd, check):  # a new process would import torch again
        with chdir(cwd):
            hexlearn(*command[3:])

    monkeypatch.setattr(subprocess, "run", in_this_process)
    monkeypatch.setattr(sys, "argv", ["figure1.py"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "figure1.py"), run_name="__main__")
    scores = dict(re.findall(r"(\w+) +(\d\.\d\d)", capsys.readouterr().out))
    likely = {label for label, score in scores.items() if float(score) > 0.5}
    assert likely == {"person", "parent", "female", "mother"}
    text = words("figure1/report.html")
    assert "The picture is exact" in text
    assert "Of 8 implications between these labels, 8 hold" in text
    assert "Of 4 exclusions between these labels, 4 hold" in text
    assert Path("figure1/disk.png").stat().st_size
