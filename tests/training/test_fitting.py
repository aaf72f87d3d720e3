import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import f1_score
from torch.testing import assert_close

from hexlearn import HexGraph, HexlearnError, metrics
from hexlearn.data.labels import Labels
from hexlearn.encoders.scaling import Scaler
from hexlearn.graph.counted import counted_labels
from hexlearn.graph.edges import Edges
from hexlearn.model.storage import load_model, save_model
from hexlearn.progress import SILENT
from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import EarlyStopping, run_epochs
from hexlearn.training.pipeline import fit
from hexlearn.training.thresholds import best_threshold
from hexlearn.training.training_set import TrainingSet
from synthetic import CPU, SMALL, clusters, dataset, instances, splits, tree


def predict(model, data, raw=False):
    inputs = model.inputs
    return model.predict(inputs.scaler.transform(inputs.columns.encode(data.features)), raw)


def weights(model):
    geometry = model.network.geometry
    return [*model.network.encoder.state_dict().values(), geometry.directions, geometry.offsets]


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"start": "random", "objective": "hinge", "members": 2},
        {"preset": "hmi"},
        {"preset": "hmi", "objective": "hinge"},
        {"preset": "hmi-hlr"},
        {"preset": "hlr"},
    ],
)
def test_every_model_learns_clusters(overrides):
    graph = tree()
    quick = {"epochs": 40, "learning_rate": 0.02, "input_dropout": 0.0, "sample_ratio": 0.5}
    model = fit(dataset(), {**SMALL, **quick, **overrides})
    test = clusters(graph, seed=1)
    scores, _ = predict(model, test)
    assert metrics.mean_average_precision(graph.close(test.labels.true), scores) > 0.88


def test_the_constraint_loss_makes_the_balls_obey():
    overrides = {
        **SMALL,
        "epochs": 60,
        "patience": 60,
        "learning_rate": 0.02,
        "nested": False,
    }
    free, bound = (fit(dataset(), {**overrides, "constraint_weight": w}) for w in (0.0, 1.0))
    assert sum(free.count_holding(tree())) < 20
    assert sum(bound.count_holding(tree())) >= 23


@pytest.mark.parametrize("nested", [False, True])
def test_the_step_follows_the_gradient_of_the_loss(nested):
    task = splits()
    exact = {"dropout": 0.0, "input_dropout": 0.0, "input_noise": 0.0}
    learner = TrainingSet.of(task, task.train, Settings(**SMALL, **exact, nested=nested)).learner(
        CPU
    )
    batch, parameters = next(learner.batches.shuffled(32)), learner.parameters()
    expected = torch.autograd.grad(learner.loss(*batch), parameters)
    learner.backward(*batch)
    assert_close([each.grad for each in parameters], list(expected), atol=1e-4, rtol=1e-3)


def test_the_same_seed_gives_the_same_model_and_leaves_torchs_generator_alone():
    state = torch.get_rng_state()
    first, again, other = (fit(dataset(), {**SMALL, "seed": seed}) for seed in (1, 1, 2))
    assert_close(weights(first), weights(again), atol=0, rtol=0)
    assert not torch.equal(weights(first)[-1], weights(other)[-1])
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("seed", [0, 59])
def test_withheld_edges_do_not_reach_the_weights(seed):
    graph = tree()
    kept, withheld = graph.sample(0.5, seed)
    data = clusters(graph)
    data = replace(data, labels=Labels.of(graph.close(data.labels.true)))
    # Other withheld edges, under which the rows are just as closed and as legal.
    leaves = [graph.index[label] for label in graph.labels if len(label) == 3 and label != "top"]
    shown = set(map(tuple, kept.asserted_exclusions.pairs.tolist()))
    other = graph.with_edges(
        Edges.of({"is_a": [(leaf, graph.index["top"]) for leaf in leaves]}),
        Edges.of({"declared": sorted(set(itertools.combinations(leaves, 2)) - shown)}),
    )
    models = []
    for rest in (withheld, other):
        both = [
            Edges.of({origin: np.concatenate([getattr(part, kind).pairs for part in (kept, rest)])})
            for origin, kind in (
                ("is_a", "asserted_implications"),
                ("declared", "asserted_exclusions"),
            )
        ]
        whole = graph.with_edges(*both)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(HexGraph, "sample", lambda *_, rest=rest: (kept, rest))
            models.append(fit(Dataset(whole, data), {**SMALL, "sample_ratio": 0.5}))
    assert models[0].constraints.withheld != models[1].constraints.withheld
    assert_close(weights(models[0]), weights(models[1]), atol=0, rtol=0)


def test_a_refit_uses_every_row():
    task = dataset()
    model, refitted = (fit(task, {**SMALL, "refit": refit}) for refit in (False, True))
    assert model.constraints.kept == refitted.constraints.kept == tree()
    assert (model.targets.shape[0], refitted.targets.shape[0]) == (153, 180)


@pytest.mark.parametrize(
    "overrides", [{}, {"preset": "hmi", "epochs": 1}, {"members": 2, "skip": True}]
)
def test_a_saved_model_predicts_the_same_after_it_is_moved(tmp_path, overrides):
    model, test = fit(dataset(), SMALL | overrides), clusters(tree(), seed=1)
    save_model(model, tmp_path / "here")
    loaded = load_model(shutil.move(tmp_path / "here", tmp_path / "there"))
    for raw in (False, True):
        np.testing.assert_equal(predict(loaded, test, raw), predict(model, test, raw))
    assert loaded.settings.record(False) == model.settings.record(False)
    assert (loaded.history, loaded.notes) == (model.history, model.notes)
    assert loaded.constraints.kept == model.constraints.kept


AWKWARD = {
    "huge": lambda x: x * 1e35,
    "constant": np.ones_like,
    "all missing": lambda x: x * np.nan,
    "duplicate rows": lambda x: np.tile(x[0], (len(x), 1)),
    "sparse": lambda x: sparse.csr_array(x * (x > 2)),
}


@pytest.mark.parametrize("trait", AWKWARD)
@pytest.mark.parametrize("scaling", ["quantile", "log", "standard"])
def test_awkward_features_give_finite_scores(trait, scaling):
    data = clusters(tree(), rows=40)
    data = instances(AWKWARD[trait](np.abs(data.features.numeric)), data.labels.true)
    model = fit(Dataset(tree(), data), {**SMALL, "scaling": scaling, "dim": 2})
    assert np.isfinite(predict(model, data)[0]).all()


def test_one_row_and_a_graph_with_no_edges_are_enough():
    graph, data = HexGraph.from_edges(labels="ab"), instances(np.ones((1, 2)), [[1, 0]])
    model = fit(Dataset(graph, data), SMALL)
    assert predict(model, data)[1].tolist() == [[True, False]]
    assert model.notes[0].code == "no_validation"


class Scripted:
    def __init__(self, loss=1.0):
        self.epoch, self.loss = 0, loss

    def run_epoch(self):
        self.epoch += 1
        return self.loss

    def snapshot(self):
        return self.epoch


def test_training_stops_early_and_returns_the_best_epoch():
    outcome = run_epochs(
        Scripted(), "", 50, SILENT, EarlyStopping(lambda epoch: -abs(epoch - 4), patience=3)
    )
    assert (outcome.network, outcome.best.epoch, len(outcome.history)) == (4, 4, 7)


def test_a_loss_that_is_not_finite_stops_the_run():
    with pytest.raises(HexlearnError, match="finite"):
        run_epochs(Scripted(float("nan")), "", 5, SILENT)


@settings(max_examples=10)
@given(st.integers(0, 100))
def test_the_threshold_has_the_best_micro_f1(seed):
    random = np.random.default_rng(seed)
    scores = random.integers(1, 20, size=(40, 5)).astype(np.float32) / 20
    truth = random.random(scores.shape) < scores
    best = max(f1_score(truth, scores >= cut, average="micro") for cut in np.unique(scores))
    assert metrics.micro_f1(truth, scores >= best_threshold(truth, scores)) == pytest.approx(best)


def test_only_the_artificial_and_the_aspect_roots_go_uncounted():
    graph = HexGraph.from_edges(
        [("GO0003674", "root"), ("x", "GO0003674"), ("x", "GO:0008150"), ("x", "top")]
    )
    assert list(itertools.compress(graph.labels, counted_labels(graph))) == ["top", "x"]
    assert counted_labels(HexGraph.from_edges([("taproot", "root"), ("root", "organ")])).all()


@pytest.mark.parametrize("method", ["quantile", "log", "standard"])
def test_scaling_keeps_order_centres_columns_and_spares_flags(method):
    random = np.random.default_rng(0)
    matrix = np.stack(
        [random.lognormal(size=500), random.random(500) < 0.1, np.full(500, 7.0)], axis=1
    )
    scaler = Scaler.fit(matrix, 2, method)
    scaled = scaler.transform(matrix)
    assert (np.diff(scaled[np.argsort(matrix[:, 0]), 0]) >= 0).all()
    assert (scaled[:, 0].mean(), scaled[:, 0].std()) == pytest.approx((0, 1), abs=0.1)
    assert (scaled[:, 1:] == matrix[:, 1:]).all()
    assert scaler.transform(np.array([[np.nan, np.nan, 1]])).tolist() == [[0, 0, 1]]
