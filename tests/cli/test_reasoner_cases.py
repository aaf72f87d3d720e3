"""Axioms that bind what the commands let through, and those that they own up to not using."""

import json
import shutil
from pathlib import Path

import pytest

from hexlearn import HexGraph


@pytest.fixture
def run(hexlearn, cases, tmp_path):
    shutil.copytree(cases / "faults" / "reasoner", tmp_path, dirs_exist_ok=True)
    row = "implication\thttp://e.org/A\thttp://e.org/B\tis_a\taccept\n"
    Path("a-is-b.tsv").write_text(f"kind\tsource\ttarget\trelation\tdecision\n{row}")
    return hexlearn


def accept(run, source, sheet, fails):
    if source.endswith(".ofn"):
        pytest.importorskip("pyhornedowl")
    run("build-hex", source)
    return run("infer-relations", "--accept", sheet, "--format", "ttl", fails=fails)


@pytest.mark.parametrize("case", ["self", "hasvalue", "hasvalue_domain", "reflexive", "range_and"])
def test_an_is_a_that_empties_a_class_is_refused(run, case):
    assert "unsatisfiable" in accept(run, f"{case}.ofn", "a-is-b.tsv", fails=True).stderr
    assert not Path("relations.ttl").exists()


def test_the_axioms_in_an_obo_header_count(run):
    assert "X:1 (fly cell) unsatisfiable" in accept(run, "ax.obo", "ax.tsv", fails=True).stderr


def test_relations_with_one_local_name_are_two(run):
    assert "incomplete" not in accept(run, "same_local_name.ofn", "a-is-b.tsv", fails=False).stderr
    assert "subClassOf" in Path("relations.ttl").read_text()


def test_an_annotation_does_not_hide_an_inference(run):
    run("build-hex", "pun.obo", "--reason")
    assert HexGraph.load("hex.json").entails("X:1", "X:2")


def test_a_list_says_that_there_are_axioms_which_it_was_not_checked_against(run):
    source = Path("ax.obo")
    for extra, is_incomplete in (("", False), ("is_symmetric: true\n", True)):
        source.write_text(source.read_text() + extra)
        run("build-hex", source)
        run("train", "--epochs", 1, "--dim", 4)
        listed = run("infer-relations", "--format", "markdown")
        for text in (listed.stderr, Path("relations.md").read_text()):
            assert ("check is incomplete" in text) == is_incomplete
        assert "safe" not in listed.stdout
    notes = json.loads(run("infer-relations", "--json").stdout)["notes"]
    assert {note["code"]: note["count"] for note in notes}["unused_axioms"] == 1


def test_explain_does_not_take_a_part_for_a_kind(run):
    run("build-hex", Path(__file__).parents[1] / "stored" / "version-3" / "cells.obo")
    run("train", "--epochs", 1, "--dim", 4)
    text = run("explain", "guard cell", "tissue").stdout
    assert "is part of tissue, not that it is a kind of it" in text
    assert "guard cell is_a tissue (TST:2)  [it would make a label impossible]" in text
    assert "exclude each other" in run("explain", "cell", "tissue").stdout
