"""Compare --single-path with HiClass on the three sets whose rows have one path. Resumable.

    python examples/benchmarks/single_path.py DATA [--sets ...] [--methods ...] [--results DIR]

Every method chooses its settings on 15% of the training rows, then trains on all of them.
"""

import argparse
import functools
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from harness import Results, print_table, spread
from hexlearn import HexClassifier, build_hex
from hexlearn.data.loading import load_labelled

SETS = ("diatoms", "imclef07a", "imclef07d")
STRENGTHS = (0.03, 0.3, 3, 30)


@functools.lru_cache(1)
def read(folder):
    """Return the graph, then the features and the closed labels of training and test rows."""
    graph, parts = build_hex(folder / "train.arff.gz"), []
    for name in ("train", "test"):
        rows = load_labelled([folder / f"{name}.arff.gz"], graph)
        parts += [rows.features.numeric, graph.close(rows.labels.true).toarray()]
    return graph, *parts


def depths(graph):
    return np.diff(graph.ancestors.indptr)


def ends(graph, sets):
    """Return the deepest label of each row, or -1 for an empty set."""
    return np.where(sets.any(axis=1), (sets * depths(graph)).argmax(axis=1), -1)


def levels(graph, sets):
    """Return HiClass's [rows, levels] table, in which a short path ends in empty cells."""
    table = np.full((len(sets), depths(graph).max()), "", object)
    rows, labels = sets.nonzero()
    table[rows, depths(graph)[labels] - 1] = np.array(graph.labels, object)[labels]
    return table.astype(str)


def hiclass(local, graph, features, sets, new):
    """Return the last label of the path that a classifier for each parent node gives."""
    from hiclass import LocalClassifierPerParentNode

    scaler = StandardScaler().fit(features)
    model = LocalClassifierPerParentNode(local).fit(scaler.transform(features), levels(graph, sets))
    paths = model.predict(scaler.transform(new))
    return np.array([graph.index[[*filter(None, path)][-1]] for path in paths])


def flat(local, graph, features, sets, new):
    """As :func:`hiclass`, with one classifier over the ends of the paths."""
    scaler = StandardScaler().fit(features)
    return local.fit(scaler.transform(features), ends(graph, sets)).predict(scaler.transform(new))


def tuned_regression(method, graph, features, sets, new, seed):
    fit, check, fit_sets, check_sets = train_test_split(
        features, sets, test_size=0.15, random_state=seed
    )

    def accuracy(model):
        return np.mean(method(model, graph, fit, fit_sets, check) == ends(graph, check_sets))

    best = max((LogisticRegression(C=c, max_iter=300) for c in STRENGTHS), key=accuracy)
    return method(best, graph, features, sets, new)


def forest(graph, features, sets, new, seed):
    return hiclass(RandomForestClassifier(random_state=seed), graph, features, sets, new)


BASELINES = {
    "hiclass-regression": functools.partial(tuned_regression, hiclass),
    "hiclass-forest": forest,
    "flat-regression": functools.partial(tuned_regression, flat),
}


def measure(folder, method, seed):
    graph, features, sets, new, truth = read(folder)
    start, true_ends = time.process_time(), ends(graph, truth)
    if method in BASELINES:
        leaves, result = BASELINES[method](graph, features, sets, new, seed), {}
    else:
        single_path = method == "single-path"
        model = HexClassifier(graph, single_path=single_path, refit=True, random_state=seed)
        scores, answers = model.fit(features, sets).predict_proba(new), model.predict(new)
        children, parents = graph.minimal_implications.pairs.T
        inner = np.isin(np.arange(len(graph.labels)), parents[sets[:, children].any(axis=0)])
        leaves = np.where(inner, -1, scores).argmax(axis=1)
        result = {
            "exact": np.mean((answers == truth).all(axis=1)),
            "no wrong label": np.mean((answers <= truth).all(axis=1)),
            "two leaves": np.mean(
                [len(row) > 1 for row in model.predict_labels(new, specific=True)]
            ),
        }
    return result | {"leaf": np.mean(leaves == true_ends), "cpu": time.process_time() - start}


def main():
    methods = [*BASELINES, "single-path", "multi-label"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=SETS, choices=SETS)
    parser.add_argument("--methods", nargs="*", default=methods, choices=methods)
    parser.add_argument("--seeds", nargs="*", type=int, default=[0, 1, 2])
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results, columns = Results(options.results / "single_path"), ("leaf", "exact", "no wrong label")
    for name in options.sets:
        table = []
        for method in options.methods:
            runs = [
                results.get(
                    f"{name}.{method}.{seed}", measure, options.data / "hmc" / name, method, seed
                )
                for seed in options.seeds
            ]
            cells = (
                spread([run.get(key, np.nan) for run in runs], 100, 1)
                for key in (*columns, "two leaves")
            )
            table.append([method, *cells, f"{np.mean([run['cpu'] for run in runs]):.0f}"])
        print_table(
            [name, "Best leaf", "Exact answer", "No wrong label", "Two leaves", "CPU s"], table
        )


if __name__ == "__main__":
    main()
