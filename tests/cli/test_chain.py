import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import tables
from hexlearn import HexGraph, metrics

QUICK = ("--epochs", 3, "--dim", 8)


def snapshot():
    """Return the user's files. A stored ranking is only a cache."""
    files = (path for path in Path().rglob("*") if path.parent.suffix != ".ranking")
    return {path: path.read_bytes() for path in files if path.is_file()}


def test_the_demo_finds_what_was_left_out(demo_run):
    result = json.loads(demo_run[1].stdout)
    assert result["map"] > 0.9
    assert all(row["instances"] or row["text"] for row in result["left_out"])


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from hexlearn_cli.main import main; main(['--help'], standalone_mode=False); "
        "assert not {'numpy', 'torch', 'scipy', 'rich'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_predicting_needs_no_pyg(trained):
    code = (
        "import sys; from hexlearn_cli.main import main; "
        "main(['predict', 'test.csv', '-q'], standalone_mode=False); "
        "assert 'torch_geometric' not in sys.modules"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


def test_the_table_the_arrays_and_the_metrics_agree(trained):
    trained("predict", "test.csv", "-o", "all.npz")
    trained("predict", "test.csv", "--top-k", 12)
    arrays, graph = np.load("all.npz", allow_pickle=False), HexGraph.load("hex.json")
    scores, predicted = arrays["scores"], arrays["predicted"]
    assert tuple(arrays["labels"]) == graph.labels
    assert (
        metrics.hierarchy_violation(scores, graph)
        == metrics.hierarchy_violation(predicted, graph)
        == 0
    )

    rows = tables.read("predictions.tsv")
    assert list(rows[0])[:5] == ["id", "label", "name", "score", "predicted"]
    assert [row["id"] for row in rows] == np.repeat(arrays["ids"], 12).tolist()
    listed = np.array([float(row["score"]) for row in rows]).reshape(-1, 12)
    np.testing.assert_allclose(listed, -np.sort(-scores)[:, :12], rtol=1e-5)
    chosen = {row["label"] for row in rows[:12] if row["predicted"] == "1"}
    assert chosen == set(arrays["labels"][predicted[0]])

    lines = Path("test.csv").read_text().splitlines()[1:]
    truth = graph.close([[label in line for label in graph.labels] for line in lines]).toarray()
    result = json.loads(trained("evaluate", "test.csv", "--json").stdout)
    assert result["map"] == pytest.approx(average_precision_score(truth, scores, average="samples"))
    assert result["baseline"].keys() >= {
        "map",
        "cmap",
        "micro_auprc",
        "micro_f1",
        "macro_f1",
        "hcv",
        "ecv",
    }
    assert result["baseline"]["map"] < result["map"]


def test_predicted_labels_that_a_cut_hides_are_counted(trained):
    result = json.loads(trained("predict", "test.csv", "--top-k", 1, "--json").stdout)
    hidden = next(note for note in result["notes"] if note["code"] == "predicted_not_listed")
    assert hidden["count"] == result["predicted"] - result["rows"]


@pytest.mark.parametrize(
    "text",
    [
        "name\tdefinition\nbaritone saxophone\tA large saxophone.\n",
        '{"Name": "baritone saxophone", "synonyms": ["bari sax"]}\n',
        "format-version: 1.4\n\n[Term]\nid: NEW:1\nname: baritone saxophone\n",
    ],
)
def test_a_new_term_is_placed_under_its_parent(trained, text):
    Path("new").write_text(text)
    trained("predict", "new", "--model", "text-model")
    rows = tables.read("predictions.tsv")
    assert [row["name"] for row in rows[:2]] == ["saxophone", "single reed instrument"]


def test_with_no_hierarchy_the_labels_give_one(trained):
    Path("hex.json").unlink()
    result = json.loads(
        trained("train", "--no-hex", "--data", "train.csv", "--epochs", 20, "--json").stdout
    )
    assert result["mined_implications"] > 50
    trained("infer-relations", "--kind", "implication", "--top", 60)
    assert {row["contradicting"] for row in tables.read("relations.tsv")} == {"0"}


def test_tune_writes_settings_that_train_reads_and_options_override(trained):
    pytest.importorskip("optuna")
    tuned = json.loads(
        trained("tune", "--data", "train.csv", *QUICK, "--trials", 3, "--seed", 7, "--json").stdout
    )
    assert tuned["validation_map"] >= tuned["default_validation_map"]
    config = tomllib.loads(Path("config.toml").read_text())
    assert config["seed"] == 7 and "refit" not in config
    result = trained(
        "train", "--data", "train.csv", "--config", "config.toml", "--dim", 4, "--json"
    )
    assert json.loads(result.stdout)["settings"].items() >= (config | {"dim": 4}).items()


def test_training_again_keeps_the_users_own_files(trained):
    Path("model/notes.txt").write_text("mine")
    assert trained("train", *QUICK, "--quiet").stderr == ""
    assert Path("model/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train", "hexlearn build-hex"),
        ("predict x.csv", "Run hexlearn train first"),
        ("evaluate x.csv", "Run hexlearn train first"),
        ("infer-relations", "Run hexlearn train first"),
    ],
)
def test_commands_out_of_order_name_the_missing_step(hexlearn, arguments, message):
    assert message in hexlearn(*arguments.split(), fails=True).stderr
    assert snapshot() == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --data absent.csv", "absent.csv: no such file"),
        ("train --data empty", "empty: the file is empty"),
        ("train --data instruments.obo", "OBO ontology"),
        ("train --hex instruments.obo", "not a HEX graph"),
        ("train --valid test.csv", "--valid needs instances"),
        ("train --preset hmi", "needs instances"),
        ("train --preset hmy", "one of default, hmi"),
        ("train --device cuda:99", "no device"),
        ("train --config typo.toml", "Did you mean 'dropout'"),
        ("train --config train.csv", "not TOML"),
        ("train -o train.csv", "this is a file"),
        ("train -o mine", "holds other files"),
        ("train --no-hex --hex hex.json", "contradict"),
        ("train -o .", "current folder"),
        ("tune --data train.csv -o train.csv", "would replace an input"),
        ("infer-relations -o model/relations.tsv", "model"),
        ("infer-relations -o x.csv", "does not fit the format"),
        ("infer-relations --format obo -o x.ttl", "does not fit the format"),
        ("predict test.csv -o p.tsv.gz", "does not fit the format"),
        ("predict cut.csv", "cut.csv, line 4"),
        ("predict left-out.tsv -o left-out.tsv", "would replace an input"),
        ("predict test.csv --model text-model", "no column is headed name"),
        ("predict left-out.tsv", "length_cm"),
        ("predict test.csv --model mine", "not a model folder"),
        ("evaluate test.csv --model text-model", "seen no instances"),
        ("infer-relations --root INSTR:999", "Ids look like"),
        ("infer-relations --format obo", "co-annotation"),
        ("infer-relations --per-term 2 --format obo", "not safe"),
        ("infer-relations --accept relations.tsv", "no row is accepted"),
        ("decide train.csv", "no column is headed kind"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(trained, arguments, message):
    Path("empty").touch()
    Path("typo.toml").write_text("drop_out = 0.1\n")
    Path("cut.csv").write_text("\n".join(Path("test.csv").read_text().splitlines()[:4])[:-30])
    Path("mine").mkdir()
    Path("mine/weights.safetensors").touch()
    before = snapshot()
    result = trained(*arguments.split(), "--quiet", fails=True)
    assert message in result.stderr
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert snapshot() == before


def test_any_damaged_file_of_a_model_is_noticed(trained):
    for file in sorted(Path("model").iterdir()):
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        assert "the model is damaged" in trained("predict", "test.csv", fails=True).stderr
        file.write_bytes(whole)
    manifest = Path("model/model.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    assert "newer hexlearn" in trained("predict", "test.csv", fails=True).stderr


def test_a_full_disk_leaves_the_earlier_model_whole(trained, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = snapshot()
    monkeypatch.setattr(Path, "write_bytes", full)
    # A slow machine would save a checkpoint, and rightly keep it. test_recovery.py covers that.
    monkeypatch.setattr("hexlearn.training.checkpoint.Checkpointer.is_due", lambda _: False)
    assert "No space left" in trained("train", *QUICK, fails=True).stderr
    assert snapshot() == before


def test_the_yeast_chain_beats_label_frequencies_and_is_consistent(hexlearn, real_data):
    train, valid, test = (
        real_data / f"hmc/cellcycle_FUN/{part}.arff.gz" for part in ("train", "valid", "test")
    )
    hexlearn("build-hex", train)
    hexlearn("train", "--data", train, "--valid", valid, "--sample-ratio", 0.3, "--epochs", 30)
    result = json.loads(hexlearn("evaluate", test, "--json").stdout)
    assert result["baseline"]["map"] == pytest.approx(0.235, abs=0.002)
    assert result["map"] > 0.3
    assert result["hcv"] < 0.013  # HMI's, over the withheld edges too
    found = json.loads(hexlearn("infer-relations", "--json").stdout)
    assert (found["withheld"]["implications"], found["closure"]) == (337, "full")
