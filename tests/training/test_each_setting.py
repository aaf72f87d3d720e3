"""Every setting changes the model, in some run that it is meant for."""

from dataclasses import fields
from functools import cache

import numpy as np
import pytest

from hexlearn import HexClassifier, HexGraph
from hexlearn.settings import Settings

GROUPS = {"a": ("a0", "a1"), "b": ("b0", "b1")}
LEAVES = [leaf for leaves in GROUPS.values() for leaf in leaves]
GRAPH = HexGraph.from_edges(
    [(leaf, group) for group, leaves in GROUPS.items() for leaf in leaves], [("a", "b")]
)
QUICK = {"dim": 4, "epochs": 2, "members": 1, "hidden_width": 8, "nested": False, "start": "random"}
MINED = {"graph": False}
# A setting's other value, and what the run needs for it to matter.
CHANGES = {
    "preset": ("hidden", {}),
    "seed": (1, {}),
    "refit": (True, {}),
    "single_path": (True, {"single_path": False}),
    "sample_ratio": (0.5, {}),
    "closure": ("sampled", {"sample_ratio": 0.3}),
    "min_support": (20, {}),
    "nested": (True, {}),
    "use_implications": (False, {}),
    "use_exclusions": (False, {}),
    "mine_implications": (False, MINED),
    "mine_exclusions": (False, MINED),
    "constraint_weight": (0.0, {}),
    "mined_share": (1.0, MINED),
    "constraint_margin": (1.0, {"nested": True}),
    "constraint_batch": (1, {}),
    "cooccurrence_weight": (1.0, {"preset": "hidden"}),
    "encoder": ("mobius", {}),
    "scaling": ("standard", {}),
    "members": (2, {}),
    "hidden_layers": (1, {}),
    "hidden_width": (4, {}),
    "skip": (True, {"skip": False}),
    "dropout": (0.7, {}),
    "input_dropout": (0.7, {}),
    "input_noise": (0.9, {}),
    "dim": (6, {}),
    "labels": ("anchors", {}),
    "label_metric": ("euclidean", {"preset": "hidden"}),
    "start": ("gnn", {}),
    "score": ("ball", {"labels": "anchors"}),
    "temperature": (2.0, {}),
    "objective": ("hinge", {"single_path": False}),
    "row_balance": (1.0, {"single_path": False}),
    "epochs": (1, {"refit": True, "learning_rate": 0.05}),
    "batch_size": (16, {}),
    "learning_rate": (0.05, {}),
    "weight_decay": (5.0, {}),
    "averaging": (0.0, {}),
    "mixed_precision": (True, {}),
}
# These need proteins, text, groups, unseen labels or a long run, and are tested beside those.
ELSEWHERE = {"aligner", "glove", "patience", "split_by", "thresholds", "zero_shot"}
ELSEWHERE |= {"prompt", "solver"}


@cache
def outcome(given):
    settings, random = QUICK | dict(given), np.random.default_rng(0)
    chosen = random.choice(4, 90, p=[0.1, 0.3, 0.3, 0.3])
    rows = 3 * random.normal(size=(4, 5))[chosen] + random.normal(size=(90, 5))
    graph = GRAPH if settings.pop("graph", True) else None
    labels = [[LEAVES[leaf]] + [LEAVES[leaf][0]] * (graph is None) for leaf in chosen]
    labels[::9] = [[row[0][0]] for row in labels[::9]]
    model = HexClassifier(graph, settings=settings, random_state=settings.get("seed", 0))
    return model.fit(rows, labels).predict_proba(rows[:10]).tobytes()


def test_every_setting_has_a_case():
    assert {entry.name for entry in fields(Settings)} <= CHANGES.keys() | ELSEWHERE


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [each.name for each in fields(Settings) if each.name in CHANGES])
def test_a_setting_changes_the_scores(name):
    value, run = CHANGES[name]
    assert outcome(frozenset(run.items())) != outcome(frozenset((run | {name: value}).items()))
