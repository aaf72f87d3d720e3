"""Labels with no training row get a ball, in training and from a newer release."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import tables
from hexlearn import HexlearnError, build_hex
from hexlearn.model.storage import load_model, save_model
from hexlearn.model.upgrade import for_graph
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset
from synthetic import SMALL, instances

COLOURS, THINGS = ("red", "green", "blue", "black"), ("car", "boat", "kite")
UNSEEN = "T:blue-boat"


def ontology(folder, *, leave_out=(), more=""):
    """Things of each colour. Only the names say that a blue boat is like a blue car."""
    terms = {"T:thing": ("thing", None)} | {f"T:{thing}": (thing, "T:thing") for thing in THINGS}
    terms |= {f"T:{c}-{t}": (f"{c} {t}", f"T:{t}") for c in COLOURS for t in THINGS}
    stanzas = [
        f"[Term]\nid: {id_}\nname: {name}\n" + f"is_a: {parent}\n" * bool(parent)
        for id_, (name, parent) in terms.items()
        if id_ not in leave_out
    ]
    (folder / "things.obo").write_text("format-version: 1.2\n\n" + "\n".join([*stanzas, more]))
    return build_hex(folder / "things.obo")


def draw(rows, seed):
    random = np.random.default_rng(seed)
    colours, things = random.integers(4, size=rows), random.integers(3, size=rows)
    features = np.hstack([np.eye(4)[colours], np.eye(3)[things]])
    labels = [f"T:{COLOURS[c]}-{THINGS[t]}" for c, t in zip(colours, things, strict=True)]
    return features + 0.1 * random.normal(size=features.shape), np.array(labels)


def train(graph, **overrides):
    features, labels = draw(300, 0)
    places = [graph.index["T:boat" if label == UNSEEN else label] for label in labels]
    data = instances(features, np.eye(len(graph.labels))[places])
    quick = SMALL | {"dim": 16, "epochs": 15, "learning_rate": 0.02, "start": "random"}
    return pipeline.fit(Dataset(graph, data), quick | overrides)


def predict(model, raw=False):
    features, labels = draw(200, 1)
    matrix = model.inputs.encode(instances(features, np.zeros((200, 1))).features)[0]
    scores = model.predict(matrix, raw)[0]
    return dict(zip(model.graph.labels, scores.T, strict=True)), labels


@pytest.fixture(scope="module", params=[False, True], ids=["sets", "paths"])
def older(tmp_path_factory, request):
    graph = ontology(tmp_path_factory.mktemp("older"), leave_out=[UNSEEN])
    return train(graph, nested=False, single_path=request.param)


@pytest.mark.parametrize("single_path", [False, True])
def test_text_tells_an_unseen_label_from_its_siblings(tmp_path, single_path):
    model = train(ontology(tmp_path), nested=False, refit=True, single_path=single_path)
    scores, labels = predict(model)
    boats = np.char.endswith(labels, "boat")
    assert roc_auc_score(labels[boats] == UNSEEN, scores[UNSEEN][boats]) > 0.7
    assert (scores[UNSEEN] <= scores["T:boat"]).all()


def test_filled_balls_nest_and_change_no_trained_score(tmp_path):
    graph = ontology(tmp_path)
    model, plain = (train(graph, nested=True, epochs=3, zero_shot=on) for on in (True, False))
    assert model.count_holding(graph)[0] == len(graph.implications)
    ours, theirs = predict(model)[0], predict(plain)[0]
    assert (ours.pop(UNSEEN).min() > 0, theirs.pop(UNSEEN).max()) == (True, 0)
    np.testing.assert_allclose(list(ours.values()), list(theirs.values()), atol=1e-6)


def test_the_same_release_changes_no_score(older):
    same, notes = for_graph(older, older.graph)
    np.testing.assert_allclose(*(list(predict(each)[0].values()) for each in (same, older)))
    assert notes == []


NEWER = """\
[Term]
id: T:ship
name: red ship
alt_id: T:red-boat
is_a: T:boat

[Term]
id: T:black-kite
name: black kite
is_obsolete: true

[Term]
id: T:vehicle
name: vehicle
is_a: T:thing

[Term]
id: T:car
name: car
is_a: T:vehicle
"""


@pytest.fixture
def newer(tmp_path):
    return ontology(tmp_path, leave_out=["T:red-boat", "T:black-kite", "T:car"], more=NEWER)


def test_a_newer_release_is_followed(older, newer, tmp_path):
    save_model(older, tmp_path / "model")
    model, notes = for_graph(load_model(tmp_path / "model"), newer)
    before, (after, labels) = predict(older)[0], predict(model)
    assert {note.code: note.count for note in notes} == {
        "replaced_labels": 1,
        "dropped_labels": 1,
        "new_labels": 2,
    }
    # Among paths, the others share the probability of the one that was dropped.
    rows = (before["T:black-kite"] < 0.01) | (not older.settings.single_path)
    same = {"atol": 0.011 if older.settings.single_path else 1e-6}
    np.testing.assert_allclose(after["T:ship"][rows], before["T:red-boat"][rows], **same)
    # A new label above a trained one follows it, and does not drag it down.
    np.testing.assert_allclose(after["T:car"][rows], before["T:car"][rows], **same)
    assert all((after[child] <= after[parent]).all() for child, parent in newer.implications)
    assert roc_auc_score(labels == UNSEEN, after[UNSEEN]) > 0.9
    matrix = model.inputs.encode(instances(draw(200, 1)[0], np.zeros((200, 1))).features)[0]
    chosen = dict(zip(newer.labels, model.predict(matrix)[1].T, strict=True))
    assert chosen["T:car"].any() and (chosen["T:vehicle"] >= chosen["T:car"]).all()


def test_a_model_with_no_gnn_says_that_new_leaves_score_nothing(older, newer):
    model, notes = for_graph(replace(older, label_gnn=None, training_rows=None), newer)
    (note,) = (note for note in notes if note.code == "unscored_new_labels")
    assert (note.examples, predict(model)[0][UNSEEN].max()) == ((UNSEEN,), 0)


def test_another_ontology_is_refused(older, example):
    with pytest.raises(HexlearnError, match="holds only 0 of"):
        for_graph(older, build_hex(example / "instruments.obo"))


def test_predict_answers_in_the_newer_terms(older, newer, hexlearn, tmp_path):
    save_model(older, "model")
    newer.save("newer.json")
    np.save("rows.npy", draw(5, 1)[0])
    result = hexlearn("predict", "rows.npy", "--hex", "newer.json", "--min-score", 0, "--explain")
    listed = {row["label"] for row in tables.read("predictions.tsv")}
    assert "T:ship" in listed and not listed & {"T:red-boat", "T:black-kite"}
    assert "T:red-boat by T:ship" in result.stderr
