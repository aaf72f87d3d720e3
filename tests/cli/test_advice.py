"""What the commands advise a new user to do next must be right for that user."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hexlearn_cli.main import main
from texts import GRAPH, MOTIFS, write_rows

BRIEFLY = "--epochs", 1, "--dim", 8


def test_data_with_no_graph_is_pointed_to_no_hex(hexlearn):
    assert "add --no-hex" in hexlearn("train", "--data", "train.csv", fails=True).stderr
    assert "--no-hex" not in hexlearn("train", fails=True).stderr


def test_leaves_alone_show_no_hierarchy_and_a_new_label_needs_no_graph(hexlearn):
    write_rows("train.jsonl", "text", 30, 0)
    rows = Path("train.jsonl").read_text()
    Path("test.jsonl").write_text(rows.replace('["gull"]', '["gull", "bird"]'))
    trained = hexlearn(
        "train", "--no-hex", "--data", "train.jsonl", "--valid", "test.jsonl", *BRIEFLY
    )
    assert "Found no hierarchy" in trained.stdout and "0 kept" not in trained.stdout
    for result in (trained, hexlearn("evaluate", "test.jsonl")):
        assert "10 annotations to labels that the model does not have" in result.stderr
        assert "build-hex" not in result.stderr


@pytest.mark.parametrize("name", ["p.fasta", "p.npy"])
def test_a_format_that_holds_no_labels_asks_for_them(hexlearn, name):
    GRAPH.save("hex.json")
    Path("p.fasta").write_text(">a\nMKVLAAGIVW\n")
    np.save("p.npy", np.eye(3))
    assert "no labels: add --labels FILE" in hexlearn("train", "--data", name, fails=True).stderr


def test_the_next_commands_work_on_uniprot_proteins(hexlearn):
    GRAPH.save("hex.json")
    rows = [(f"P{n:05}", label) for n, label in enumerate([*MOTIFS] * 8)]
    Path("p.fasta").write_text("".join(f">sp|{id_}|X\nM{MOTIFS[label]}\n" for id_, label in rows))
    Path("my terms.tsv").write_text("id\tlabels\n" + "".join(f"{a}\t{b}\n" for a, b in rows))
    trained = hexlearn("train", "--data", "p.fasta", "--labels", "my terms.tsv", *BRIEFLY)
    following = trained.stdout.partition("Next: hexlearn")[2].replace("FILE", "p.fasta")
    assert "24 rows" in hexlearn(*shlex.split(following)).stdout
    assert "bare accessions" in hexlearn("predict", "p.fasta", "--format", "cafa").stderr


def test_a_mistyped_name_of_a_label_gets_a_suggestion(trained):
    for command in ("infer-relations", "report"):
        refused = trained(command, "--root", "strng instrument", fails=True)
        assert "(string instrument)?" in refused.stderr


def test_a_name_of_the_hub_is_shown_its_prefix(hexlearn):
    GRAPH.save("hex.json")
    assert "mean 'hf:some/model'" in hexlearn("train", "--encoder", "some/model", fails=True).stderr


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path):
    GRAPH.save(tmp_path / "hex.json")
    (tmp_path / "t.csv").write_text("内容,labels\n这只狗整天都在院子里叫,dog\n", "utf-8")
    arguments = ["check", "--hex", str(tmp_path / "hex.json"), "--data", str(tmp_path / "t.csv")]
    # What Windows gives a program whose output goes to a file.
    result = CliRunner(charset="cp1252").invoke(main, arguments, catch_exceptions=False)
    assert "text from '\\u5185\\u5bb9'" in result.stdout
