"""The linear solver: its parts against oracles, and what it learns from rows and label text."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from hexlearn import HexClassifier, HexGraph, HexlearnError
from hexlearn.model.upgrade import for_graph
from hexlearn.nn.linear import LinearEncoder, Placement, Scorer
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.training.choices import settle
from hexlearn.training.linear.solver import Design, Softmax, SquaredHinge, solve
from hexlearn_ontologies.records import Term
from synthetic import text_dataset
from texts import DEFINED, WORDS, sentences

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ASKED = ["he buried a bone, barking", "she was purring", "flies at sea"]


def fitted(texts, labels, graph=DEFINED, **settings):
    return HexClassifier(graph, settings=settings, random_state=0).fit(texts, labels)


def leaves(model, texts=ASKED):
    return [row[0] for row in model.predict_labels(texts, best=True, specific=True)]


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    rows = (random.random((60, 12)) * (random.random((60, 12)) < 0.4)).astype(np.float32)
    classes = (rows[:, :3] + 0.2 * random.normal(size=(60, 3))).argmax(axis=1)
    return rows, classes, torch.eye(3)[classes]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_squared_hinge_reaches_liblinears_solution(problem, form):
    rows, classes, targets = problem
    loss = SquaredHinge(targets, torch.ones_like(targets))
    found = solve(Design(form(rows)), loss, targets.shape, steps=60)
    expected = LinearSVC(C=1, tol=1e-8).fit(rows - rows.mean(axis=0), classes)
    np.testing.assert_allclose(found.weights.T, expected.coef_, atol=5e-3)
    np.testing.assert_allclose(found.at_mean, expected.intercept_, atol=5e-3)


def test_the_softmax_reaches_scikit_learns_solution(problem):
    rows, classes, targets = problem
    found = solve(Design(rows), Softmax(targets, torch.full((60, 1), 2.0)), targets.shape, steps=60)
    padded = np.column_stack([rows - rows.mean(axis=0), np.ones(60)])
    expected = LogisticRegression(C=2, fit_intercept=False, tol=1e-8).fit(padded, classes)
    np.testing.assert_allclose(
        np.vstack([found.weights, found.at_mean]).T, expected.coef_, atol=5e-3
    )


def test_the_half_spaces_give_back_every_logit():
    random = np.random.default_rng(0)
    logits = (3 * random.normal(size=(200, 4)) @ random.normal(size=(4, 30)) - 6).astype("f")
    placement, directions, offsets = Placement.around(logits[:100])
    geometry = LabelGeometry(directions, offsets, float(placement.temperature), "distance")
    np.testing.assert_allclose(
        geometry.logits(placement(torch.tensor(logits))[0]), logits, atol=0.1
    )


def test_a_sketch_of_many_labels_keeps_the_best_one():
    table = sparse.random_array((5_000, 300), density=0.01, dtype="f", format="csr", rng=0)
    scorer = Scorer(np.zeros((0, 300), "f"), table, np.zeros(300, "f"))
    encoder, directions, offsets, temperature = LinearEncoder.sketched(scorer)
    network = Network(encoder, LabelGeometry(directions, offsets, temperature, "distance"))
    best = network.scores(sparse.csr_array(table.T) / 10).argmax(axis=1)
    assert best.tolist() == [*range(300)]


@pytest.mark.parametrize("single_path", [None, False])
def test_labels_are_learned_from_their_text_alone(single_path, tmp_path):
    HexClassifier(DEFINED, single_path=single_path).fit([], []).save(tmp_path / "model")
    model = HexClassifier.load(tmp_path / "model")
    assert leaves(model) == ["dog", "cat", "gull"]
    assert model.evaluate(ASKED, ["dog", "cat", "cat"]).model["top_1"] == pytest.approx(2 / 3)


def test_a_label_without_rows_competes_by_its_text_unless_that_is_turned_off():
    rows = sentences(30, words={name: WORDS[name] for name in ("dog", "cat")})
    assert leaves(fitted(*rows), ["it flies over the sea"]) == ["gull"]
    for setting in ({"zero_shot": False}, {"start": "random"}):
        assert leaves(fitted(*rows, **setting), ["it flies over the sea"]) != ["gull"]


@pytest.mark.parametrize("single_path", [True, False])
def test_a_model_with_no_rows_follows_a_newer_release(single_path):
    model = fitted([], [], single_path=single_path)
    newer = HexGraph.from_edges([*DEFINED.implications, ("gull", "bird"), ("bird", "animal")])
    model._adopt(for_graph(model._model, newer)[0])
    assert sorted(model.predict_labels(ASKED, best=True)[2]) == ["animal", "bird", "gull"]


@pytest.mark.parametrize(("rows", "most_exact"), [(30, 100), (0, 100), (0, 2)])
def test_a_new_label_is_scored_by_its_text_and_moves_no_other(rows, most_exact, monkeypatch):
    monkeypatch.setattr("hexlearn.training.linear.fitting.MOST_EXACT_LABELS", most_exact)
    model, asked = fitted(*sentences(rows)), ["it barks", "it buries a bone", "it purrs"]
    before = model.predict_proba(asked)
    bare = HexGraph.from_edges([*DEFINED.implications, ("digger", "dog")])
    terms = {term.id: term for term in (*DEFINED.terms, Term("digger", "buries a bone"))}
    edges = bare.asserted_implications, bare.asserted_exclusions
    newer = bare.validated([terms[label] for label in bare.labels], *edges)
    model._adopt(for_graph(model._model, newer)[0])
    after = model.predict_proba(asked)
    np.testing.assert_allclose(after[:, [*map(newer.index.get, DEFINED.labels)]], before, atol=1e-3)
    assert (after[:, newer.index["digger"]] > 0.5).tolist() == [False, True, False]


def test_label_text_fades_as_rows_contradict_it():
    swapped = {"dog": WORDS["cat"], "cat": WORDS["dog"], "gull": WORDS["gull"]}
    scores = [
        fitted(*sentences(rows, words=swapped)).predict_proba(["purrs milk"])[0] for rows in (3, 90)
    ]
    few, many = (each[DEFINED.index["dog"]] for each in scores)
    assert few < many
    assert many > 0.9


@pytest.mark.parametrize("rows", [1, 3, 24])
def test_every_one_of_a_few_rows_trains(rows):
    texts, labels = sentences(rows, words={"dog": "zork", "cat": "quib", "gull": "vlam"})
    model = fitted(texts, labels)
    assert model._model.targets.shape[0] == rows
    assert leaves(model, texts) == labels


def test_runs_of_letters_read_a_misspelled_word():
    graph = HexGraph.from_edges([("A1", "B1"), ("A2", "B1")])
    model = fitted(["electrician", "carpenter", "electrical fitter"], ["A1", "A2", "A1"], graph)
    assert leaves(model, ["electrisian", "carpinter"]) == ["A1", "A2"]


def test_sets_of_labels_are_found_among_many_words_that_tell_nothing():
    random = np.random.default_rng(0)
    noise = ["".join(random.choice([*"abcdefghij"], 6)) for _ in range(300)]
    true = random.random((260, 3)) < 0.35
    labels = [np.array([*WORDS])[row].tolist() or ["animal"] for row in true]
    signs = {"dog": "zork", "cat": "quib", "gull": "vlam", "animal": ""}
    texts = [" ".join([*random.choice(noise, 40), *map(signs.get, row)]) for row in labels]
    model = fitted(texts[:160], labels[:160])
    assert (model.settings_["solver"], model.settings_["single_path"]) == ("linear", False)
    assert (
        model.predict(texts[160:])[:, [*map(DEFINED.index.get, WORDS)]] == true[160:]
    ).mean() > 0.97


def test_a_model_keeps_only_its_largest_weights(monkeypatch):
    monkeypatch.setattr("hexlearn.training.linear.fitting._MOST_WEIGHTS", 150)
    model = fitted(*sentences(30))
    assert len(model._model.network.encoder.weights) < 170  # some tie
    assert leaves(model, [*WORDS.values()]) == [*WORDS]


@pytest.mark.parametrize(
    "limit", ["MOST_COORDINATES", "_MOST_CELLS", "_MOST_LETTERS", "_MOST_LETTERS_BY_LABELS"]
)
def test_too_many_texts_get_a_network_and_a_note(monkeypatch, limit):
    monkeypatch.setattr(f"hexlearn.training.choices.{limit}", 10)
    overrides, notes = settle(text_dataset(), {})
    assert (overrides["solver"], notes[-1].code) == ("network", "network_for_text")
    assert settle(text_dataset(), {"solver": "linear"})[0]["solver"] == "linear"


def test_the_labels_of_validation_rows_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr("hexlearn.training.choices.MOST_EXACT_LABELS", 3)
    every = text_dataset()
    one = replace(every, data=every.data.take(np.arange(1)))
    assert settle(one, {})[0]["solver"] == "linear"
    assert settle(replace(one, valid=every.data), {})[0]["solver"] == "network"


def test_a_category_beside_the_text_is_learned_from():
    pandas = pytest.importorskip("pandas")
    texts, labels = sentences(90, words={"dog": "fur", "cat": "fur", "gull": "feathers"})
    coats = [("soft", "rough")[x == "dog" or (x == "gull" and n % 2)] for n, x in enumerate(labels)]
    frame = pandas.DataFrame({"text": texts, "coat": coats})
    assert (fitted(frame[:60], labels[:60]).predict(frame[60:]) == labels[60:]).mean() > 0.9


@pytest.mark.parametrize(
    ("settings", "solver"),
    [
        ({}, "linear"),
        ({"solver": "network"}, "network"),
        ({"dim": 4}, "network"),
        ({"nested": True}, "network"),
        ({"preset": "hidden"}, "network"),
    ],
)
def test_a_setting_of_networks_gets_a_network(settings, solver):
    assert fitted(*sentences(12), epochs=1, **settings).settings_["solver"] == solver


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (0, {"nested": True}, "With no rows.*need not nest"),
        (0, {"start": "random"}, "fewer than two have any"),
        (6, {"solver": "linear", "encoder": "textcnn"}, "cannot use the encoder 'textcnn'"),
    ],
)
def test_what_the_linear_solver_cannot_do_is_refused(rows, settings, message):
    with pytest.raises(HexlearnError, match=message):
        fitted(*sentences(rows), **settings)
