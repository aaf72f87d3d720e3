"""The backtest: how much of a list a later release took up."""

import json
from pathlib import Path

import pytest

from hexlearn import build_hex
from hexlearn.curation.backtest import backtest
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset

GROUPS = {"metal": "iron zinc tin lead gold", "grain": "rye oat rice corn", "wood": "oak ash elm"}
TRADES = ["storage", "transport", "pricing", "testing", "recycling", "export", "sorting", "theft"]
ADDED = {("zinc theft", "metal theft"), ("oak export", "wood export")}


def release(path, without=(), obsolete=()):
    """'iron storage' is_a 'metal storage', and is_a 'iron'."""
    parents = {"activity": []} | {word: ["activity"] for word in (*TRADES, *GROUPS)}
    for group, members in GROUPS.items():
        parents |= {member: [group] for member in members.split()}
        for trade in TRADES:
            parents[f"{group} {trade}"] = [trade, group]
            parents |= {f"{m} {trade}": [m, f"{group} {trade}"] for m in members.split()}
    ids = {term: f"T:{number}" for number, term in enumerate(parents)}
    stanzas = ["format-version: 1.2\nontology: trades\n"]
    for term, above in parents.items():
        lines = [f"is_a: {ids[parent]}\n" for parent in above if (term, parent) not in without]
        lines = ["is_obsolete: true\n"] if term in obsolete else lines
        stanzas.append(f"[Term]\nid: {ids[term]}\nname: {term}\n{''.join(lines)}")
    Path(path).write_text("\n".join(stanzas))
    return build_hex(path, exclusions="declared")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    earlier = release(tmp_path_factory.mktemp("history") / "old.obo", without=ADDED)
    return pipeline.fit(Dataset(earlier), {"dim": 32})


def test_a_backtest_counts_what_the_later_release_entails(model, tmp_path):
    found = backtest(model, release(tmp_path / "new.obo", obsolete=["oak export"]), {})
    adopted = [(row.source_name, row.target_name) for row, taken in found.adoption.rows if taken]
    assert adopted == [("zinc theft", "metal theft")]
    assert (found.added, found.shared) == (1, len(model.graph.labels) - 1)
    assert found.adoption.adopted[10] == pytest.approx(1 / len(found.adoption.rows[:10]))
    assert found.adoption.unjudged > 0
    assert [note.examples for note in found.notes if note.code == "terms_gone"] == [
        (next(term.id for term in model.graph.terms if term.name == "oak export"),)
    ]


def test_the_command_reports_adoption(hexlearn):
    release("old.obo", without=ADDED), release("new.obo")
    result = json.loads(hexlearn("backtest", "old.obo", "new.obo", "--json").stdout)
    assert result["added_edges"] == 2
    assert result["adopted"]["10"] >= 0.2  # both, in a list that may be shorter than ten
    assert {path.name for path in Path().iterdir()} == {"old.obo", "new.obo"}


def test_the_options_narrow_what_is_read_and_reach_the_training(hexlearn, monkeypatch, model):
    asked = []
    monkeypatch.setattr(
        "hexlearn.curation.backtest.fit", lambda *given: asked.append(given) or model
    )
    release("old.obo", without=ADDED), release("new.obo")
    command = ("backtest", "old.obo", "new.obo")
    assert "'T'" in hexlearn(*command, "--prefix", "CL", fails=True).stderr
    assert not asked
    monkeypatch.setattr("hexlearn.curation.backtest.measure_adoption", lambda *given: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hexlearn(*command, "--root", "metal theft", "--seed", 7)
    with pytest.raises(ZeroDivisionError):
        hexlearn(*command, "--relations", "part_of")
    (dataset, overrides, *_), (parts, *_) = asked
    assert not parts.graph.implications
    assert (len(dataset.graph.labels), overrides["seed"]) == (5, 7)


def test_two_unrelated_files_are_refused(hexlearn, example):
    release("old.obo")
    said = hexlearn("backtest", "old.obo", example / "instruments.obo", fails=True).stderr
    assert "two releases of one ontology" in said
