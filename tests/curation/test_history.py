"""The prior of what curators added, and the backtest that measures it."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special

from hexlearn import build_hex
from hexlearn.curation.backtest import backtest
from hexlearn.curation.ranking.history import HistoryPrior, shipped_prior
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset

GROUPS = {"metal": "iron zinc tin lead gold", "grain": "rye oat rice corn", "wood": "oak ash elm"}
TRADES = ["storage", "transport", "pricing", "testing", "recycling", "export", "sorting", "theft"]
ADDED = {("zinc theft", "metal theft"), ("oak export", "wood export")}


def release(path, without=(), obsolete=(), name="trades"):
    """'iron storage' is_a 'metal storage', and is_a 'iron'."""
    parents = {"activity": []} | {word: ["activity"] for word in (*TRADES, *GROUPS)}
    for group, members in GROUPS.items():
        parents |= {member: [group] for member in members.split()}
        for trade in TRADES:
            parents[f"{group} {trade}"] = [trade, group]
            parents |= {f"{m} {trade}": [m, f"{group} {trade}"] for m in members.split()}
    ids = {term: f"T:{number}" for number, term in enumerate(parents)}
    stanzas = [f"format-version: 1.2\nontology: {name}\n"]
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


def test_the_prior_reorders_by_what_the_ranker_did_not_explain():
    trees = [["x", 0.5, -1.0, ["ranker", 0.0, 0.5, 2.0]], 0.25]
    columns = {"x": np.float32([0.5, 1, 1]), "ranker": np.float32([3, 0, 1])}
    prior = HistoryPrior([], trees, -0.5, 0.2)
    assert prior.gains(columns) == pytest.approx([-0.85, 1.25, 2.55])
    apart, together = (prior.confidences(columns, np.array(x)) for x in ([7, 2, 5], [7, 2, 7]))
    assert apart == pytest.approx(special.expit([1, 0, 3]))
    assert together == pytest.approx(special.expit([3, 1, 0]))


def test_history_moves_the_one_list_and_not_a_terms_own(model):
    plain, shipped = (
        RankingStore(model, prior=prior).missing(["implication"]).ranking.scored["implication"]
        for prior in (HistoryPrior([], [], 0, 0), None)
    )
    assert (plain.per_term == shipped.per_term).all()
    assert plain.confidences == pytest.approx(plain.per_term, abs=1e-6)
    assert np.sort(shipped.confidences) == pytest.approx(np.sort(plain.per_term), abs=1e-6)
    assert (np.argsort(shipped.confidences) != np.argsort(plain.confidences)).any()


def test_a_backtest_counts_what_the_later_release_entails(model, tmp_path):
    found = backtest(model, release(tmp_path / "new.obo", obsolete=["oak export"]), {})
    adopted = [(row.source_name, row.target_name) for row, taken in found.adoption.rows if taken]
    assert adopted == [("zinc theft", "metal theft")]
    assert (found.added, found.shared) == (1, len(model.graph.labels) - 1)
    assert found.adoption.adopted[10] == pytest.approx(0.1)
    assert found.adoption.unjudged > 0
    assert [note.examples for note in found.notes if note.code == "terms_gone"] == [
        (next(term.id for term in model.graph.terms if term.name == "oak export"),)
    ]


def test_the_command_reports_adoption_and_owns_up_to_a_known_ontology(hexlearn):
    name = shipped_prior().ontologies[0]
    release("old.obo", without=ADDED, name=name), release("new.obo", name=name)
    result = json.loads(hexlearn("backtest", "old.obo", "new.obo", "--json").stdout)
    assert (result["added_edges"], result["adopted"]["10"]) == (2, pytest.approx(0.2))
    assert "fitted_on_this" in [note["code"] for note in result["notes"]]
    assert {path.name for path in Path().iterdir()} == {"old.obo", "new.obo"}


def test_two_unrelated_files_are_refused(hexlearn, example):
    release("old.obo")
    said = hexlearn("backtest", "old.obo", example / "instruments.obo", fails=True).stderr
    assert "two releases of one ontology" in said
