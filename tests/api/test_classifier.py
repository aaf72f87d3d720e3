import json
import shutil

import joblib
import numpy as np
import pandas
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hexlearn import (
    HexClassifier,
    HexGraph,
    HexlearnError,
    ReadOptions,
    binarize,
    build_hex,
    metrics,
)
from hexlearn.evaluation.measuring import measure
from synthetic import clusters, namespaced_splits, tree

GRAPH = tree()
QUICK = {"hidden_width": 32, "members": 1, "start": "random", "learning_rate": 0.02}
WORDS = {"cat": "purrs whiskers", "dog": "barks fetches", "car": "engine wheels"}
THINGS = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")], [("pet", "car")])


def classifier(graph=GRAPH, **options):
    options = {"dim": 8, "epochs": 12, "random_state": 0, "settings": QUICK, **options}
    return HexClassifier(graph, **options)


def rows(seed=0):
    data = clusters(GRAPH, seed=seed)
    return data.features.numeric, [[GRAPH.labels[label]] for label in data.labels.true.indices]


def texts():
    kinds = [*WORDS] * 20
    return [f"thing {n} that {WORDS[kind]} all day" for n, kind in enumerate(kinds)], kinds


X, Y = rows()
INDICATORS = binarize(Y, GRAPH)


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(X, Y)


def test_predictions_are_accurate_consistent_and_in_the_graphs_order(fitted):
    features, labels = rows(seed=1)
    scores, chosen = fitted.predict_proba(features), fitted.predict(features)
    assert tuple(fitted.classes_) == GRAPH.labels
    assert metrics.micro_f1(binarize(labels, GRAPH), chosen) > 0.9
    assert fitted.score(features, labels) > 0.95
    assert metrics.hierarchy_violation(scores, GRAPH) == 0
    assert metrics.exclusion_violation(chosen, GRAPH) == 0


@pytest.mark.parametrize(
    "labels",
    [
        INDICATORS,
        INDICATORS.astype(float).tolist(),
        sparse.csr_matrix(INDICATORS.astype(int)),
        pandas.DataFrame(INDICATORS, columns=GRAPH.labels).iloc[:, ::-1],
        pandas.Series([f"{label};top" for (label,) in Y], index=range(len(Y), 0, -1)),
        pandas.Series([{label.upper()} for (label,) in Y]),
        np.array(Y).ravel(),
    ],
    ids=["matrix", "nested flags", "sparse", "named columns", "joined", "sets", "flat"],
)
def test_every_form_of_labels_gives_the_same_model(fitted, labels):
    scores = classifier().fit(X, labels).predict_proba(X)
    np.testing.assert_array_equal(scores, fitted.predict_proba(X))


@pytest.mark.parametrize(
    "form", [pandas.DataFrame, np.ndarray.tolist, lambda rows: pandas.Series(list(rows))]
)
def test_every_form_of_dense_features_gives_the_same_scores(fitted, form):
    np.testing.assert_array_equal(fitted.predict_proba(form(X)), fitted.predict_proba(X))


def test_a_rows_scores_do_not_depend_on_the_other_rows(fitted):
    scores = fitted.predict_proba(X)
    for some in ([7], np.random.default_rng(0).permutation(len(X))):
        np.testing.assert_allclose(fitted.predict_proba(X[some]), scores[some], atol=1e-5)


def test_tensors_train_the_same_model_even_where_gradients_are_off(fitted):
    with torch.no_grad():
        model = classifier().fit(torch.tensor(X), torch.tensor(INDICATORS))
    np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_sparse_features_are_learned_and_left_as_they_were():
    matrix = sparse.coo_matrix(X)
    model = classifier(epochs=25).fit(matrix, Y)
    assert model.score(matrix, Y) > 0.9
    np.testing.assert_allclose(model.predict_proba(X), model.predict_proba(matrix), atol=1e-4)
    np.testing.assert_array_equal(matrix.toarray(), X)


def test_a_frames_columns_go_by_name_and_may_be_categories_or_missing():
    kinds = pandas.Series([*WORDS] * 20)
    frame = pandas.DataFrame(
        {
            "id": range(60),
            "sound": kinds.map({"cat": "miaow", "dog": "woof"}).astype("category"),
            "legs": pandas.array([4, 4, None] * 20, "Int64"),
        }
    )
    with pytest.warns(UserWarning, match="further ids"):
        model = classifier(THINGS, reading=ReadOptions(feature_columns="sound")).fit(frame, kinds)
    shuffled = frame[["legs", "sound"]].assign(extra=1)
    np.testing.assert_array_equal(model.predict(shuffled), kinds)
    with pytest.warns(UserWarning, match="sound = moo"):
        model.predict(pandas.DataFrame({"sound": ["moo"], "legs": [4]}))
    with pytest.raises(HexlearnError, match=r"Missing 1 column.*legs"):
        model.predict(frame[["sound"]])


def test_a_column_that_spells_the_labels_is_left_out_unless_it_is_asked_for():
    kinds = [*WORDS] * 20
    frame = pandas.DataFrame({"size": np.arange(60.0) % 7, "species": [*map(str.title, kinds)]})
    with pytest.warns(UserWarning, match="leak.*species"):
        model = classifier(THINGS, epochs=1).fit(frame, kinds)
    assert model.predict_proba(frame[["size"]]).shape == (60, 4)
    with pytest.warns(UserWarning, match="may be a leak"):
        kept = classifier(THINGS, reading=ReadOptions(feature_columns="species")).fit(frame, kinds)
    assert kept.score(frame, kinds) == 1


def test_unnamed_columns_of_several_kinds_never_change_places(tmp_path):
    kinds = [*WORDS] * 20
    table = [[f"kind-{kind}", row % 7] for row, kind in enumerate(kinds)]
    classifier(THINGS).fit(table, kinds, X_val=table, y_val=kinds).save(tmp_path / "unnamed")
    assert HexClassifier.load(tmp_path / "unnamed").score(table, kinds) == 1

    named = classifier(THINGS, reading=ReadOptions(feature_columns="kind"))
    named.fit(pandas.DataFrame(table, columns=["kind", "age"]), kinds)
    assert named.score(table, kinds) == 1
    named.save(tmp_path / "named")
    with pytest.raises(HexlearnError, match=r"DataFrame with the columns.*age"):
        HexClassifier.load(tmp_path / "named").predict(table)


@pytest.mark.parametrize(
    "form", [list, np.array, pandas.Series, lambda cells: pandas.DataFrame({"story": cells})]
)
def test_texts_are_read(form, tmp_path):
    stories, kinds = texts()
    HexClassifier(THINGS).fit(form(stories), kinds).save(tmp_path / "model")
    model = HexClassifier.load(tmp_path / "model")
    chosen = model.predict(form(["it barks and fetches", "an engine on wheels"]))
    assert chosen.tolist() == ["dog", "car"]


def test_with_no_graph_one_is_mined():
    labels = [[label, label[:2], "top"] for (label,) in Y]
    model = classifier(None).fit(X, labels)
    assert sorted(model.graph_.implications) == sorted(GRAPH.implications)
    assert ("g0", "g1") in model.graph_.exclusions
    assert model.score(X, labels) > 0.95
    found = {(row.source, row.target) for row in model.infer_relations(20, kind="implication")}
    assert len(found & set(GRAPH.implications)) >= 9


def test_pipelines_searches_and_cross_validation_work():
    pipeline = make_pipeline(StandardScaler(), classifier())
    grid = {"hexclassifier__epochs": np.array([1, 15])}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="average_precision", error_score="raise")
    assert search.fit(X, INDICATORS).best_params_ == {"hexclassifier__epochs": 15}
    ragged = [labels + ["top"] * (row % 2) for row, labels in enumerate(Y)]
    assert cross_val_score(classifier(), X, ragged, cv=KFold(2), error_score="raise").min() > 0.8
    scores = cross_val_predict(classifier(), X, INDICATORS, cv=2, method="predict_proba")
    assert metrics.mean_average_precision(INDICATORS, scores) > 0.8
    words = make_pipeline(TfidfVectorizer(), classifier(THINGS, epochs=25)).fit(*texts())
    assert words.score(*texts()) > 0.95


def test_joblib_and_clone_give_the_same_scores(fitted, tmp_path):
    scores = fitted.predict_proba(X)
    joblib.dump(fitted, tmp_path / "model.joblib")
    np.testing.assert_array_equal(joblib.load(tmp_path / "model.joblib").predict_proba(X), scores)
    np.testing.assert_array_equal(clone(fitted).fit(X, Y).predict_proba(X), scores)


@pytest.mark.filterwarnings("ignore:Dropped.*exclusion")
def test_the_command_line_and_the_estimator_train_the_same_model(hexlearn, example):
    shutil.copytree(example, ".", dirs_exist_ok=True)
    hexlearn("build-hex", "instruments.obo")
    options = ["--sample-ratio", 0.5, "--epochs", 2, "--dim", 8, "--valid", "test.csv"]
    hexlearn("train", "--data", "train.csv", *options)
    hexlearn("predict", "test.csv", "-o", "theirs.npz")
    train, test = (pandas.read_csv(f"{name}.csv", index_col="id") for name in ("train", "test"))
    y, y_test = train.pop("labels"), test.pop("labels")
    ours = HexClassifier(HexGraph.load("hex.json"), sample_ratio=0.5, epochs=2, dim=8)
    ours.set_params(random_state=0).fit(train, y, X_val=test, y_val=y_test).save("ours")
    hexlearn("predict", "test.csv", "--model", "ours", "-o", "ours.npz")

    expected, loaded = np.load("theirs.npz"), HexClassifier.load("model")
    for scores in (
        ours.predict_proba(test),
        loaded.predict_proba(test),
        np.load("ours.npz")["scores"],
    ):
        np.testing.assert_allclose(scores, expected["scores"], atol=1e-6)
    np.testing.assert_array_equal(loaded.predict(test), expected["predicted"])
    evaluated = json.loads(hexlearn("evaluate", "test.csv", "--json").stdout)
    assert loaded.score(test, y_test) == pytest.approx(evaluated["map"])
    assert clone(loaded).fit(train, y, X_val=test, y_val=y_test).settings_ == ours.settings_

    hexlearn("infer-relations", "--top", 10)
    listed = pandas.read_csv("relations.tsv", sep="\t")
    found = pandas.DataFrame(loaded.infer_relations(top=10))
    assert set(listed.columns) <= set(found.columns)
    same = ["source", "target", "source_definition", "target_definition", "source_parents"]
    assert found[same].equals(listed[same].fillna(""))


def test_with_no_rows_it_learns_the_ontologys_text_and_places_new_terms(example):
    graph = build_hex(example / "instruments.obo")
    model = HexClassifier(graph, random_state=0).fit()
    names = np.array([term.name for term in graph.terms])
    assert "guitar" in names[model.predict(["baritone guitar"])[0]]
    described = pandas.DataFrame({"name": ["baritone guitar"], "definition": [None]})
    np.testing.assert_array_equal(
        model.predict_proba(described), model.predict_proba(["baritone guitar"])
    )
    with pytest.raises(HexlearnError, match="places new terms"):
        model.predict(X)


def test_lost_labels_are_warned_of_and_progress_is_silent_unless_asked_for(capsys):
    with pytest.warns(UserWarning, match="labels that the graph lacks.*unicorn"):
        model = classifier(epochs=1).fit(X, [[*Y[0], "unicorn"], *Y[1:]])
    assert "unknown_labels" in {note.code for note in model.notes_}
    assert capsys.readouterr() == ("", "")
    classifier(epochs=1, verbose=True).fit(X, Y)
    assert "Training" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "features", "labels", "message"),
    [
        ({"graph": "go.obo"}, X, Y, "build_hex"),
        ({"sample_ratio": 3}, X, Y, "sample_ratio.*from 0 to 1"),
        ({"settings": {"dropuot": 0.1}}, X, Y, "Did you mean 'dropout'"),
        ({"settings": "config.toml"}, X, Y, "must be a dict"),
        ({}, "train.csv", Y, "one string"),
        ({}, X[:5], Y, "5 row.*180"),
        ({}, X, None, "y is None"),
        ({}, X, INDICATORS[:, :5], "5 column.*13 labels"),
        ({}, X, INDICATORS * 0.5, "holds 0.5"),
        ({}, X, [["unicorn"]] * len(X), "almost nothing matches"),
        ({}, X, [[]] * len(X), "no instance has a label"),
        ({}, pandas.DataFrame({"wave": np.full(180, 1j)}), Y, "'wave'"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_model(options, features, labels, message):
    model = classifier(**options)
    with pytest.raises(HexlearnError, match=message):
        model.fit(features, labels)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_the_score_leaves_out_unknown_namespaces_as_evaluate_does():
    graph = namespaced_splits().graph
    clf = classifier(graph, epochs=1).fit(X, Y)
    expected = measure(graph, INDICATORS, clf.predict_proba(X), clf.predict(X))["map"]
    assert clf.score(X, Y) == pytest.approx(expected)
    assert expected > metrics.mean_average_precision(INDICATORS, clf.predict_proba(X))
