"""Rows of one path, and flat classes beside a graph."""

import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict, cross_val_score

from hexlearn import HexClassifier, HexGraph, ReadOptions
from texts import DEFINED, sentences

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TEXTS, LABELS = sentences(18)


def test_plain_strings_work_with_scikit_learns_tools():
    model = HexClassifier(DEFINED, random_state=0)
    assert cross_val_predict(model, TEXTS, LABELS, cv=2).tolist() == LABELS
    assert cross_val_score(model, TEXTS, LABELS, cv=2, scoring="accuracy").tolist() == [1, 1]


def test_a_class_is_written_as_y_wrote_it(tmp_path):
    seen = [row for row, label in enumerate(LABELS) if label != "gull"]
    names = [f"Common {LABELS[row]}" for row in seen]
    HexClassifier(DEFINED).fit([TEXTS[row] for row in seen], names).save(tmp_path / "model")
    found = HexClassifier.load(tmp_path / "model").predict(["barks", "it flies over the sea", ""])
    assert found.tolist() == ["Common dog", "common gull", ""]

    codes = [{"dog": 11, "cat": 12, "gull": 21}[label] for label in LABELS]
    graph = HexGraph.from_edges([("11", "mammal"), ("12", "mammal"), ("21", "bird")])
    assert HexClassifier(graph).fit(TEXTS, codes).predict(TEXTS).tolist() == codes


def test_a_class_above_the_leaves_can_be_the_answer():
    texts, labels = sentences(60, words={"dog": "barks", "mammal": "furry", "gull": "flies"})
    assert HexClassifier(DEFINED).fit(texts, labels).predict(texts).tolist() == labels


@pytest.mark.parametrize(
    ("labels", "single_path"), [([[label] for label in LABELS], None), (LABELS, False)]
)
def test_lists_of_labels_still_give_a_matrix(labels, single_path):
    model = HexClassifier(DEFINED, single_path=single_path).fit(TEXTS, labels)
    assert model.predict(TEXTS).shape == (len(TEXTS), len(DEFINED.labels))


@pytest.mark.parametrize(
    ("first", "expected"), [(["dog"], True), (["mammal"], True), (["dog", "cat"], False)]
)
def test_rows_of_one_path_are_recognised_whatever_their_features(first, expected):
    rows, labels = np.arange(18.0)[:, None] % 3, [first, *([label] for label in LABELS[1:])]
    model = HexClassifier(DEFINED, dim=2, epochs=1, nested=False).fit(rows, labels)
    assert model.settings_["single_path"] is expected
    assert ("single_path" if expected else "several_paths") in [n.code for n in model.notes_]


@pytest.mark.parametrize("single_path", [True, False])
def test_best_gives_one_whole_path_however_unsure(single_path):
    model = HexClassifier(DEFINED, single_path=single_path).fit(TEXTS, LABELS)
    asked, leaves = ["the old", "barks purrs bone milk", "flies"], ["dog", "cat", "gull"]
    scores = model.predict_proba(asked)[:, [DEFINED.index[leaf] for leaf in leaves]]
    paths = [["animal", "dog", "mammal"], ["animal", "cat", "mammal"], ["animal", "gull"]]
    found = model.predict_labels(asked, best=True)
    assert [*map(sorted, found)] == [paths[best] for best in scores.argmax(axis=1)]
    assert found != model.predict_labels(asked)


@pytest.mark.parametrize("separator", [" > ", "/"])
def test_paths_with_no_graph_are_classes_too(separator):
    paths = [("pet", "wild")[label == "gull"] + separator + label for label in LABELS]
    model = HexClassifier(reading=ReadOptions(path_separator=separator))
    assert model.fit(TEXTS, paths).predict(TEXTS).tolist() == paths


def test_rare_labels_with_no_graph_are_not_taken_for_paths():
    sets = [[*each] for each in ("ab", "ac", "de", "adf")]
    assert HexClassifier().fit(TEXTS[:4], sets).settings_["single_path"] is False


def test_only_the_ratios_of_weights_matter_beside_validation_rows():
    given = {"X_val": TEXTS[12:], "y_val": LABELS[12:]}
    model = HexClassifier(DEFINED, random_state=0)
    plain, tiny = (
        model.fit(TEXTS[:12], LABELS[:12], np.full(12, weight), **given).predict_proba(TEXTS)
        for weight in (1, 1e-3)
    )
    np.testing.assert_allclose(tiny, plain, atol=1e-3)
