"""hexlearn and its baselines on one of the 12 benchmarks. All end up trained on train + valid."""

import copy
from functools import partial
from types import SimpleNamespace

import numpy as np
import torch
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor

from hexlearn import build_hex, metrics
from hexlearn.data.loading import load_labelled
from hexlearn.evaluation.measuring import measure
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.nn.encoders import build_perceptron
from hexlearn.nn.losses import membership_loss
from hexlearn.progress import SILENT
from hexlearn.settings import Settings
from hexlearn.training import defaults
from hexlearn.training.batches import Batches
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import EarlyStopping, run_epochs
from hexlearn.training.optimiser import Optimiser
from hexlearn.training.pipeline import fit
from hexlearn.training.training_set import TrainingSet
from hexlearn.training.validation import Validator

CPU = torch.device("cpu")


class Benchmark:
    """A set's graph and rows."""

    def __init__(self, folder, seed):
        self.graph = build_hex(folder / "train.arff.gz")
        train, valid, test = (
            load_labelled([path], self.graph) if path.exists() else None
            for path in (folder / f"{part}.arff.gz" for part in ("train", "valid", "test"))
        )
        self.dataset = Dataset(self.graph, train, valid)
        self.splits = self.dataset.split(Settings(seed=seed))
        self.all_rows = self.splits.all_rows()
        self.test = self.splits.columns.encode(test.features)
        self.truth = self.graph.close(test.labels.true).toarray()

    def score(self, scores):
        """Return the metrics of a baseline's scores for the test rows."""
        return measure(self.graph, self.truth, scores, scores >= 0.5)


def train_and_test(benchmark, overrides):
    """Do what hexlearn train and hexlearn evaluate do, with and without --raw."""
    graph, truth, model = benchmark.graph, benchmark.truth, fit(benchmark.dataset, overrides)
    matrix, kept = model.inputs.scaler.transform(benchmark.test), model.constraints.kept
    (scores, sets), (raw_scores, raw_sets) = model.predict(matrix), model.predict(matrix, raw=True)
    children, parents = kept.asserted_implications.pairs.T
    broken = (sets[:, children] > sets[:, parents]).sum()
    broken += pair_counts(sparse.csr_array(sets), model.constraints.enforced).sum()
    nested, enforced = model.count_holding(kept)[0], model.constraints.enforced
    apart = (model.network.geometry.margins(enforced)[1] >= 0).sum()
    withheld = model.constraints.withheld
    # A tree's file has no label for its root. Counted, it is always true and always first.
    root = np.ones((len(truth), int("root" not in graph.index)))
    return measure(graph, truth, scores, sets) | {
        "map_with_roots": metrics.mean_average_precision(
            np.hstack([root, truth]), np.hstack([2 * root, scores])
        ),
        "raw_hcv": metrics.hierarchy_violation(raw_scores, graph),
        "raw_ecv": metrics.exclusion_violation(raw_sets, graph),
        "broken": int(broken),
        "implications_hold": nested / max(len(children), 1),
        "exclusions_hold": apart / len(enforced) if len(enforced) else np.nan,
        "raw_kept_hcv": metrics.hierarchy_violation(raw_scores, kept),
        "withheld_nested": model.count_holding(withheld)[0]
        / max(len(withheld.asserted_implications), 1),
        "validation_map": model.validation,
        "epochs": len(model.history),
    }


def frequencies(benchmark):
    closed = benchmark.graph.close(benchmark.all_rows.annotated)
    return benchmark.score(
        np.tile(label_counts(closed) / closed.shape[0], (len(benchmark.truth), 1))
    )


def extra_trees(benchmark):
    """100 trees, with leaves of 5 rows where rows carry several paths and of 1 where not."""
    shape = defaults.DataShape.of(benchmark.splits, Settings())
    rows = TrainingSet.of(benchmark.splits, benchmark.all_rows, defaults.for_instances({}, shape))
    seen = np.flatnonzero(label_counts(rows.targets))
    scores = np.zeros(benchmark.truth.shape, np.float32)
    # In batches of trees, since each holds a value for every label in every node.
    for seed in range(5):
        forest = ExtraTreesRegressor(
            20,
            min_samples_leaf=1 if shape.single_path else 5,
            max_features="sqrt",
            random_state=seed,
        )
        forest.fit(rows.matrix, rows.targets[:, seen].toarray())
        scores[:, seen] += forest.predict(rows.inputs.scaler.transform(benchmark.test)) / 5
    return benchmark.score(scores)


class LinearHead:
    """The default's perceptron, loss and optimiser, with a linear layer for the geometry."""

    def __init__(self, rows):
        self.settings, counts = rows.settings, label_counts(rows.targets)
        self.seen, self.size = np.flatnonzero(counts), len(counts)
        head = torch.nn.Linear(self.settings.dim, len(self.seen))
        head.bias.data = torch.logit(
            torch.tensor(counts[self.seen] / (rows.targets.shape[0] + 1))
        ).float()
        self.model = torch.nn.Sequential(
            build_perceptron(rows.matrix.shape[1], self.settings), head
        )
        self.batches = Batches(rows.matrix, rows.targets[:, self.seen], CPU)
        self.optimiser = Optimiser(self.model[0], head.parameters(), self.settings)

    def run_epoch(self):
        for inputs, targets in self.batches.shuffled(self.settings.batch_size):
            logits = self.model(inputs)
            weights = targets.sum(1, keepdim=True).clamp_min(1) ** -self.settings.row_balance
            loss = membership_loss(
                logits, targets, weights / weights.sum() / len(logits), "cross-entropy"
            )
            loss.backward()
            self.optimiser.step()
        return loss.item()

    def snapshot(self):
        with self.optimiser.averaged():
            model = copy.deepcopy(self.model).eval()

        @torch.no_grad()
        def scores(matrix):
            result = np.zeros((len(matrix), self.size), np.float32)
            result[:, self.seen] = model(torch.from_numpy(matrix)).sigmoid().mean(0).numpy()
            return result

        return SimpleNamespace(scores=scores)


class HeadValidator(Validator):
    """Scores a network that has no geometry."""

    def _scores(self, network):
        return self._consistency.scores(network.scores(self._matrix))[:, self._counted]


def linear_head(benchmark, **overrides):
    splits = benchmark.splits
    settings = defaults.for_instances(
        {"sample_ratio": 0.0, "mine_implications": False, **overrides},
        defaults.DataShape.of(splits, Settings()),
    )
    torch.manual_seed(0)
    rows = TrainingSet.of(splits, splits.train, settings)
    validator = HeadValidator(splits, rows)
    selected = run_epochs(
        LinearHead(rows),
        "",
        settings.epochs,
        SILENT,
        EarlyStopping(validator.score, settings.patience, 3),
    )
    rows = TrainingSet.of(splits, benchmark.all_rows, settings)
    network = run_epochs(LinearHead(rows), "", selected.best.epoch, SILENT).network
    return benchmark.score(network.scores(rows.inputs.scaler.transform(benchmark.test)))


BASELINES = {
    "frequencies": frequencies,
    "extra-trees": extra_trees,
    "linear-head": linear_head,
    "rank-16": partial(linear_head, dim=16),
}
