"""The estimator with one path a row, unknown labels and weights, and what else it can answer."""

import numpy as np
import pandas
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hexlearn import HexClassifier, HexGraph, HexlearnError, binarize, make_consistent
from synthetic import clusters, graphs, tree

GRAPH = tree()
QUICK = {"hidden_width": 32, "members": 1, "start": "random", "learning_rate": 0.02}
DATA = clusters(GRAPH, 300)
X, LEAVES = DATA.features.numeric, [GRAPH.labels[label] for label in DATA.labels.true.indices]
Y = binarize(LEAVES, GRAPH)
IS_LEAF = np.array([len(label) == 3 and label != "top" for label in GRAPH.labels])


def classifier(graph=GRAPH, **options):
    return HexClassifier(
        graph, **{"dim": 8, "epochs": 12, "random_state": 0, "settings": QUICK, **options}
    )


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(X, Y)


def test_lists_of_labels_are_the_predicted_sets_or_their_ends(fitted):
    whole, ends = fitted.predict_labels(X), fitted.predict_labels(X, specific=True)
    assert [sorted(row) for row in whole] == [sorted(fitted.classes_[r]) for r in fitted.predict(X)]
    assert np.mean([row == [leaf] for row, leaf in zip(ends, LEAVES, strict=True)]) > 0.9
    assert all(row[0] == "top" for row in whole) and not any("top" in row for row in ends)


@pytest.mark.parametrize("refit", [False, True])
def test_the_calibration_is_saved_with_the_model(refit, tmp_path):
    noisy = X + np.random.default_rng(0).normal(0, 3, X.shape)
    model = classifier(refit=refit).fit(noisy, Y)
    model.save(tmp_path / "model")
    loose, strict = (model.predict(noisy, precision=each) for each in (0.4, 0.9))
    assert Y[strict].mean() > Y[loose].mean() and strict.sum() < loose.sum()
    assert (HexClassifier.load(tmp_path / "model").predict(noisy, precision=0.9) == strict).all()


def test_points_and_balls_give_the_raw_scores(fitted):
    points, (directions, offsets) = fitted.embed(X), np.split(fitted.label_embeddings_, [8], axis=1)
    assert points.shape == (300, 8) and (np.linalg.norm(points, axis=1) < 1).all()
    inside = 2 * points @ directions.T / (1 + (points**2).sum(1, keepdims=True)) > np.tanh(
        offsets.T
    )
    raw = fitted._model.predict(fitted._model.inputs.transform(X), raw=True)[0]
    assert (inside == (raw > 0.5))[abs(special.logit(raw)) > 1e-3].all()


def test_a_row_labelled_to_an_inner_node_is_unknown_below_it(tmp_path):
    coarse = [leaf if row % 4 == 0 else leaf[:2] for row, leaf in enumerate(LEAVES)]
    classifier(single_path=True, epochs=25).fit(X, coarse).save(tmp_path / "model")
    model = HexClassifier.load(tmp_path / "model")
    assert model.single_path
    assert (model.predict(X) == np.array(LEAVES)).mean() > 0.9
    assert model.predict(X, precision=0.5)[:, IS_LEAF].sum(axis=1).max() == 1
    np.testing.assert_allclose(model.predict_proba(X)[:, IS_LEAF].sum(axis=1), 1, atol=1e-5)
    assert model.score(X, coarse) > 0.95


@pytest.mark.parametrize("form", [np.array, list, pandas.DataFrame])
def test_padded_levels_are_paths(form):
    levels = [["A", "x"], ["A", "y"], ["B", "x"], ["C", ""]]
    kinds = np.arange(80) % 4
    model = classifier(None, single_path=True, epochs=30).fit(
        np.eye(4)[kinds], form([levels[k] for k in kinds])
    )
    assert model.predict_labels(np.eye(4), specific=True) == [
        ["A > x"],
        ["A > y"],
        ["B > x"],
        ["C"],
    ]
    assert ("B > x", "B") in model.graph_.implications
    assert model.score(np.eye(4), form(levels)) == 1


def test_nan_is_unknown_and_not_false():
    hidden = np.where((np.arange(300) % 4 > 0)[:, None] & IS_LEAF, np.nan, Y)
    for form in (np.array, sparse.csr_array, np.ndarray.tolist):
        np.testing.assert_array_equal(binarize(form(hidden), GRAPH), hidden)
    masked, denied = (classifier(epochs=20).fit(X, y) for y in (hidden, np.nan_to_num(hidden)))
    assert (
        masked.predict_proba(X)[Y & IS_LEAF].mean()
        > 0.6
        > denied.predict_proba(X)[Y & IS_LEAF].mean()
    )
    assert masked.score(X, hidden) > 0.97


def test_a_zero_above_a_nan_is_unknown_where_ancestors_are_left_to_be_added():
    graph = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")])
    found = binarize(pandas.DataFrame({"cat": [np.nan, 1, 0], "dog": [0, np.nan, 0]}), graph)
    np.testing.assert_array_equal(found, [[np.nan, 0, np.nan], [1, np.nan, 1], [0, 0, 0]])


def test_weights_move_the_scores_and_the_score():
    graph, same = HexGraph.from_edges(labels="ab"), np.random.default_rng(0).normal(size=(200, 1))
    y = np.eye(2)[np.arange(200) % 2]
    for weights, low, high in (([9, 1], 0.7, 1), ([1, 9], 0, 0.3)):
        model = classifier(graph, epochs=15, refit=True).fit(same, y, y @ weights)
        assert low < model.predict_proba(same)[:, 0].mean() < high
    weights = np.arange(200.0)
    expected = label_ranking_average_precision_score(
        y, model.predict_proba(same), sample_weight=weights
    )
    assert model.score(same, y, weights) == pytest.approx(expected)


def test_a_row_of_weight_zero_is_as_if_absent(fitted):
    weights = np.r_[np.ones(300), np.zeros(50)]
    model = classifier().fit(np.r_[X, X[:50]], np.r_[Y, Y[50:100]], sample_weight=weights)
    np.testing.assert_allclose(model.predict_proba(X), fitted.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize(
    "weights", [[1, 2], -np.ones(300), np.full(300, np.nan), np.zeros(300), "heavy"]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(HexlearnError, match="sample_weight"):
        classifier().fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_search_scores_with_metadata_routing(weighted):
    with sklearn.config_context(enable_metadata_routing=True):
        model, scaler = classifier(epochs=2), StandardScaler().set_fit_request(sample_weight=False)
        if weighted:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = GridSearchCV(
            make_pipeline(scaler, model),
            {"hexclassifier__dim": [4]},
            cv=KFold(2),
            refit=False,
            error_score="raise",
        )
        search.fit(X, Y, **{"sample_weight": np.linspace(1, 2, 300)} if weighted else {})
    assert 0 < search.best_score_ <= 1


@given(graphs(), st.integers(0, 10_000))
def test_any_scores_become_consistent(graph, seed):
    scores = np.random.default_rng(seed).random((4, len(graph.labels)))
    before, found = scores.copy(), make_consistent(scores, graph)
    assert (found == np.where(graph.ancestors.toarray(), scores[:, None], 1).min(axis=2)).all()
    assert (scores == before).all() and (make_consistent(found, graph) == found).all()
    frame = pandas.DataFrame(scores, columns=graph.labels).iloc[:, ::-1]
    assert (make_consistent(frame, graph) == found[:, ::-1]).all()


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (np.zeros((2, 5)), r"\(rows, 13\)"),
        ([np.zeros((4, 2))] * 13, "MultiOutputClassifier"),
        (np.full((2, 13), -3.0), "logits"),
        (np.full((2, 13), np.nan), "NaN"),
        (pandas.DataFrame({"unicorn": [0.5]}), "no label 'unicorn'"),
    ],
)
def test_scores_that_are_no_probabilities_of_the_labels_are_refused(scores, message):
    with pytest.raises(HexlearnError, match=message):
        make_consistent(scores, GRAPH)
