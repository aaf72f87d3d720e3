"""The scripts in examples/, on small files."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(user_folder, monkeypatch, capsys):
    def script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return script


def mean_average_precision(output):
    return float(re.search(r"mAP ([\d.]+\d)", output)[1])


def test_curating_finds_a_missing_parent_and_places_a_term(run):
    output = run("curate_ontology.py", "ontology.obo", "--new", "baritone guitar")
    assert "electric violin  is_a  electric instrument" in output
    assert re.search(r"baritone guitar belongs under .*guitar", output)


def test_protein_function_beats_label_frequencies(run, hexlearn, monkeypatch):
    def in_this_process(command, **_):  # each new process would import torch again
        assert command[:3] == [sys.executable, "-m", "hexlearn_cli"]
        words = command[3:] + ["--epochs", 5] * (command[3] == "train")
        return subprocess.CompletedProcess(command, 0, hexlearn(*words).stdout)

    monkeypatch.setattr(subprocess, "run", in_this_process)
    output = run("protein_function.py", "go.obo", "yeast.gaf", "train.fasta", "test.fasta")
    assert mean_average_precision(output) > float(re.search(r"against ([\d.]+)", output)[1]) + 0.2
    assert Path("protein-function/predictions.tsv").exists()


def test_texts_without_a_hierarchy_give_one(run):
    output = run("text_without_hierarchy.py", "train.jsonl", "test.jsonl")
    assert mean_average_precision(output) > 0.9
    assert "instrument implies musical instrument" in output


def test_a_custom_encoder_learns_consistent_scores(run):
    output = run("custom_encoder.py", "hierarchy.tsv", "train.jsonl", "test.jsonl")
    assert mean_average_precision(output) > 0.9
    assert "HCV 0\n" in output
