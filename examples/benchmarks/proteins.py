"""Predict the GO terms of yeast proteins from their sequences. Resumable.

    python examples/benchmarks/proteins.py DATA [--encoders kmers ...] [--results DIR]

It runs the four commands of the guide, then fits a logistic regression for each label on the
model's own features. That baseline has the same training rows, leaves unknown namespaces out in
the same way, and chooses its penalty on the same validation rows.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import torch

from harness import Results, print_table, run
from hexlearn import metrics
from hexlearn.constraints.consistency import Consistency
from hexlearn.data.loading import load_labelled
from hexlearn.evaluation.measuring import by_namespace, measure
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.model import storage
from hexlearn.settings import Settings
from hexlearn.training.dataset import Sources, read_dataset
from hexlearn.training.training_set import TrainingSet

ENCODERS = {"kmers": "kmers", "esm2": "hf:facebook/esm2_t6_8M_UR50D"}
PENALTIES = (30.0, 100.0, 300.0, 1_000.0, 3_000.0)
SHOWN = ("fmax", "fmax_without_root", "weighted_fmax", "smin")


def chain(data, encoder):
    proteins = data.resolve() / "proteins"
    train, test = proteins / "yeast-train.fasta.gz", proteins / "yeast-test.fasta.gz"
    labels = proteins / "yeast.gaf.gz"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        costs = [
            run(folder, "build-hex", data.resolve() / "go" / "go-2019.obo.gz"),
            run(folder, "train", "--data", train, "--labels", labels, "--encoder", encoder),
            run(folder, "evaluate", test, "--labels", labels, "--json"),
            run(folder, "predict", test, "--format", "cafa", "-o", "submission.tsv"),
        ]
        evaluated, model = json.loads(costs[2].output), storage.load_model(folder / "model")
        dataset = read_dataset(Sources(folder / "hex.json", [train], labels=labels))
    splits = dataset.split(Settings(encoder=encoder))
    tested = load_labelled([test], model.graph, labels=labels, like=model.inputs.columns)
    return {
        "hexlearn": evaluated["namespaces"],
        "frequencies": evaluated["baseline"]["namespaces"],
        "logistic regression": logistic_regression(splits, model, tested),
        "trained_labels": int(np.count_nonzero(label_counts(model.targets))),
        "wall_seconds": sum(cost.wall_seconds for cost in costs),
        "cpu_seconds": sum(cost.cpu_seconds for cost in costs),
        "megabytes": max(cost.megabytes for cost in costs),
    }


def logistic_regression(splits, model, tested):
    rows = TrainingSet.of(splits, splits.train, model.settings)
    counts = label_counts(rows.targets)
    seen, consistency = np.flatnonzero(counts), Consistency(rows.constraints, counts)
    inputs, known = torch.tensor(rows.matrix[:]), torch.tensor(rows.unknown.mask(seen)).float()
    targets = torch.tensor(rows.targets[:, seen].toarray()).float()
    accretion = metrics.information_accretion(model.observed, model.graph)

    def judged(weights, matrix, annotated):
        scores = np.zeros((annotated.shape[0], len(counts)), np.float32)
        scores[:, seen] = (torch.tensor(matrix[:]) @ weights[1:] + weights[0]).sigmoid().numpy()
        scores = consistency.scores(scores)
        return by_namespace(measure(model.graph, annotated, scores, scores >= 0.5, accretion))

    def merit(weights):
        found = judged(weights, rows.inputs.transform(splits.valid.matrix), splits.valid.annotated)
        return sum(each["fmax"] for each in found.values())

    best = max((_fit(inputs, targets, known, penalty) for penalty in PENALTIES), key=merit)
    return judged(best, rows.inputs.encode(tested.features)[0], tested.targets)


def _fit(inputs, targets, known, penalty, steps=60):
    """Return intercepts, then weights, by Nesterov's method with a Newton-like scale."""
    inputs = torch.cat([torch.ones(len(inputs), 1), inputs], 1)
    shares = (((targets * known).sum(0) + 0.5) / (known.sum(0) + 1)).clamp_max(0.999)
    weights = torch.zeros(inputs.shape[1], len(shares))
    weights[0] = shares.logit()
    penalties = torch.full((inputs.shape[1], 1), penalty).index_fill(0, torch.tensor(0), 0)
    spectrum, basis = torch.linalg.eigh(inputs.T @ inputs)
    curvature = spectrum[:, None] * (4 * shares * (1 - shares)).clamp_max(0.25) + penalty
    ahead = weights
    for step in range(steps):
        gradient = inputs.T @ (((inputs @ ahead).sigmoid() - targets) * known) + penalties * ahead
        moved = ahead - basis @ (basis.T @ gradient / curvature)
        weights, ahead = moved, moved + step / (step + 3) * (moved - weights)
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoders", nargs="*", default=list(ENCODERS), choices=list(ENCODERS))
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "proteins")
    for name in options.encoders:
        result = results.get(name, chain, options.data, ENCODERS[name])
        table = [
            [f"{namespace}, {method}", *(f"{result[method][namespace][k]:.3f}" for k in SHOWN)]
            for namespace in result["hexlearn"]
            for method in ("hexlearn", "logistic regression", "frequencies")
        ]
        print_table([name, *SHOWN], table)
        print({key: round(value) for key, value in result.items() if not isinstance(value, dict)})


if __name__ == "__main__":
    main()
