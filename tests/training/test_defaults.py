"""Which settings the shape of the data chooses."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy import sparse

from hexlearn.errors import HexlearnError
from hexlearn.training import defaults, from_instances
from hexlearn.training.dataset import Dataset
from hexlearn.training.defaults import DataShape
from hexlearn.training.pipeline import fit
from synthetic import SMALL, clusters, tree

TABLE = DataShape(rows=2_000, columns=80, labels=500, single_path=False)
SHAPES = {
    "few labels": ({}, {"nested": True, "members": 3, "dim": 256, "hidden_layers": 3}),
    "few labels, many rows": ({"rows": 50_000}, {"members": 3, "hidden_layers": 3}),
    "many labels": ({"labels": 4_000}, {"members": 1, "dim": 128, "hidden_width": 256}),
    "many of both": (
        {"labels": 30_000, "rows": 140_000},
        {"nested": True, "members": 1, "hidden_layers": 2, "hidden_width": 512},
    ),
    "one path": ({"single_path": True}, {"skip": True, "dropout": 0.1, "input_dropout": 0}),
    "few columns": ({"columns": 6}, {"input_noise": 0.065, "input_dropout": 0.01}),
    "text": (
        {"holds": "text", "encoder": "ngrams"},
        {"nested": False, "hidden_layers": 0, "thresholds": "by-frequency"},
    ),
    "proteins": (
        {"holds": "protein sequences", "encoder": "kmers", "labels": 4_000},
        {"nested": False, "members": 3, "min_support": 3},
    ),
    "no graph": ({"has_hex": False}, {"mine_exclusions": True}),
}


@pytest.mark.parametrize(("change", "expected"), SHAPES.values(), ids=SHAPES)
def test_the_shape_chooses_and_the_user_overrules(change, expected):
    shape = replace(TABLE, **change)
    assert asdict(defaults.for_instances({}, shape)).items() >= expected.items()
    given = {"dim": 7, "members": 2, "dropout": 0.25, "nested": not expected.get("nested", True)}
    assert asdict(defaults.for_instances(given, shape)).items() >= given.items()


def test_the_papers_presets_ignore_the_shape():
    shapes = (TABLE, replace(TABLE, rows=140_000, labels=30_000, single_path=True))
    small, large = (defaults.for_instances({"preset": "hmi"}, each) for each in shapes)
    assert small == large
    assert (small.nested, small.batch_size, small.encoder) == (False, 128, "mobius")


def test_labels_that_prove_easy_get_a_second_try_with_less_noise():
    first, hard, easy = (defaults.for_instances({}, TABLE, gain) for gain in (None, 0.1, 0.9))
    assert first == hard and easy.dropout < first.dropout


def test_one_path_is_told_from_the_rows_alone():
    paths = np.repeat([[1, 1, 0], [1, 0, 1]], 10, axis=0).astype(bool)
    branching = np.vstack([paths, np.ones((10, 3), bool)])
    assert defaults._single_path(sparse.csr_array(paths))
    assert not defaults._single_path(sparse.csr_array(branching))


def test_free_balls_are_tried_under_many_implications_unless_the_user_chose():
    deep = replace(TABLE, labels=4_000)
    assert defaults.nesting_is_risky({}, deep)
    for shape, given in ((TABLE, {}), (deep, {"nested": True}), (deep, {"sample_ratio": 0.3})):
        assert not defaults.nesting_is_risky(given, shape)


@pytest.mark.parametrize(("lead", "nested"), [(0.03, True), (0.1, False)])
def test_nested_balls_give_way_only_to_clearly_better_free_ones(monkeypatch, lead, nested):
    monkeypatch.setattr(defaults, "_MANY_EDGES", 1)
    monkeypatch.setattr(from_instances, "try_briefly", lambda *_: (0.5, 0.5 + lead))
    model = fit(Dataset(tree(), clusters(tree())), SMALL | {"epochs": 2})
    assert [epoch.stage for epoch in model.history].count("Training") == 2
    assert model.settings.nested == nested
    assert ("balls_freed" in {note.code for note in model.notes}) != nested
    assert model.constraints.kept == tree()


def test_an_ontology_alone_refuses_nested_balls():
    with pytest.raises(HexlearnError, match="Nested balls need instances"):
        fit(Dataset(tree(), None), {"nested": True})
    assert not defaults.for_ontology({"nested": False}, 100).nested


def test_a_processor_with_bfloat16_trains_in_it_and_learns(monkeypatch):
    monkeypatch.setattr("hexlearn.training.defaults.prefers_bfloat16", lambda device: True)
    graph = tree()
    small = {"dim": 8, "hidden_width": 32, "members": 1, "epochs": 12, "learning_rate": 0.02}
    model = fit(Dataset(graph, clusters(graph, 700)), small)
    assert model.settings.mixed_precision
    assert model.metrics["model"]["map"] > model.metrics["baseline"]["map"] + 0.2
