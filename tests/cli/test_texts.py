"""Every command on a classifier of texts."""

import json
from pathlib import Path

import pytest

import tables
from simulated_gpu import SimulatedGpu
from texts import DEFINED, write_rows


@pytest.fixture(autouse=True)
def graph(hexlearn):
    DEFINED.save("hex.json")


def answer(hexlearn, *arguments):
    return json.loads(hexlearn(*arguments, "--json").stdout)


@pytest.mark.parametrize(
    "options", [["--classify"], ["--data", "train.jsonl"], ["--classify", "--no-single-path"]]
)
def test_top_1_is_the_share_that_predict_best_gets_right(hexlearn, options):
    write_rows("train.jsonl", "text", 30, 0)
    assert answer(hexlearn, "train", *options)["settings"]["solver"] == "linear"
    rows = [("barks", "dog"), ("purring", "cat"), ("the sea", "cat"), ("bone", "dog")]
    rows += [("", label) for label in ("dog", "cat", "gull")]
    lines = (f"r{number},{text},{label}\n" for number, (text, label) in enumerate(rows))
    Path("test.csv").write_text("id,text,labels\n" + "".join(lines))
    hexlearn("predict", "test.csv", "--best", "--specific")
    found = [(row["id"], row["label"]) for row in tables.read("predictions.tsv")]
    assert found == [("r0", "dog"), ("r1", "cat"), ("r2", "gull"), ("r3", "dog")]
    assert answer(hexlearn, "evaluate", "test.csv")["top_1"] == pytest.approx(3 / 7)
    hexlearn("predict", "test.csv", "--best")
    path = {row["label"] for row in tables.read("predictions.tsv") if row["id"] == "r0"}
    assert path == {"animal", "mammal", "dog"}


def test_the_other_commands_take_a_model_with_no_rows(hexlearn):
    assert "from their own text" in hexlearn("train", "--classify", "--resume").stdout
    write_rows("test.jsonl", "text", 9, 1)
    assert "calibrated" in hexlearn("predict", "test.jsonl", "--precision", 0.9, fails=True).stderr
    assert "training rows" in hexlearn("predict", "test.jsonl", "--explain", fails=True).stderr
    hexlearn("report", "--test", "test.jsonl")
    assert "common gull" in Path("report.html").read_text(encoding="utf-8")
    Path("titles.csv").write_text("id,title\na,it barks at the old bone\n")
    hexlearn("predict", "titles.csv", "--best", "--specific")
    assert [row["label"] for row in tables.read("predictions.tsv")] == ["dog"]


def test_the_other_commands_take_a_cross_validated_model(hexlearn):
    write_rows("train.jsonl", "text", 120, 0)
    labels = write_rows("test.jsonl", "text", 9, 1)
    assert answer(hexlearn, "tune", "--data", "train.jsonl")["validation_map"] > 0.9
    trained = answer(hexlearn, "train", "--data", "train.jsonl", "--config", "config.toml")
    assert (trained["rows"], trained["settings"]["solver"]) == (120, "linear")
    hexlearn("predict", "test.jsonl", "--precision", 0.8, "--specific", "--explain")
    assert [row["label"] for row in tables.read("predictions.tsv")] == labels
    assert answer(hexlearn, "evaluate", "test.jsonl", "--raw")["map"] > 0.9
    hexlearn("report", "--test", "test.jsonl")
    hexlearn("infer-relations")


@pytest.mark.parametrize("options", [["--raw"], ["--precision", 0.9], ["--format", "cafa"]])
def test_best_refuses_options_that_contradict_it(hexlearn, options):
    write_rows("rows.jsonl", "text", 30, 0)
    hexlearn("train", "--data", "rows.jsonl")
    assert "--best" in hexlearn("predict", "rows.jsonl", "--best", *options, fails=True).stderr


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_simulated_gpu_agrees_with_the_cpu(hexlearn, monkeypatch, kind):
    write_rows("rows.jsonl", "text", 30, 0)
    found = []
    with SimulatedGpu(kind).installed(monkeypatch) as gpu:
        for where in (gpu.device, "cpu"):
            hexlearn("train", "--data", "rows.jsonl", "--device", where)
            hexlearn("predict", "rows.jsonl", "--device", where)
            rows = tables.read("predictions.tsv")
            found.append({(row["id"], row["label"]): float(row["score"]) for row in rows})
    assert gpu.operations > 10
    assert found[0] == pytest.approx(found[1], abs=1e-3)
