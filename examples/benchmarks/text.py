"""Classify four sets of texts, from no examples to many, beside scikit-learn scripts. Resumable.

    python examples/benchmarks/text.py DATA [--cells NAME ...] [--methods NAME ...] [--seeds 3]

A seed draws the examples, where a cell has only some, and seeds hexlearn. Hallmarks and GoEmotions
have a validation file, which every method gets whole.
"""

import argparse
import functools
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import Results, print_table, spread
from hexlearn import build_hex, metrics
from hexlearn.constraints.paths import leaves_among
from hexlearn.data.loading import load_labelled
from hexlearn.predicting.predictor import PredictionOptions, Predictor
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from text_scripts import LABEL_SETS, MINILM, ONE_LABEL

# A set, and the examples that are drawn for each label.
CELLS = (
    *("isco08-0", "isco08-all"),
    *("clinc150-0", "clinc150-1", "clinc150-5", "clinc150-25"),
    *("hallmarks-5", "hallmarks-all", "goemotions-all"),
)
HEXLEARN = {"hexlearn": {}, "hexlearn-minilm": {"encoder": MINILM}}
FIGURES = {
    "top_1": "Top-1",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "leaf_micro_f1": "Leaves, micro",
    "leaf_macro_f1": "Leaves, macro",
}


class Texts(NamedTuple):
    """Rows as a script takes them. ``leaves`` is each row's first label."""

    texts: list
    leaves: np.ndarray
    closed: np.ndarray

    @classmethod
    def of(cls, rows, graph):
        texts, true = rows.features.texts["text"], rows.labels.true
        return cls(list(texts), true.toarray().argmax(axis=1), graph.close(true).toarray())


@functools.lru_cache(1)
def read(folder):
    """Return the graph, and the training, validation and test rows."""
    paths = [next(folder.glob(f"{part}.*"), None) for part in ("train", "valid", "test")]
    graph = build_hex(folder / "hierarchy.tsv", data=paths[0], add_labels=True)
    return graph, *(path and load_labelled([path], graph) for path in paths)


def some_of(rows, each, seed):
    """Return the first rows of every label, in a random order."""
    if each == "all":
        return rows
    order = np.random.default_rng(seed).permutation(len(rows.ids))
    true = rows.labels.true[order].toarray()
    return rows.take(np.sort(order[(true & (true.cumsum(axis=0) <= int(each))).any(axis=1)]))


def hexlearn(graph, train, valid, test, overrides, best):
    dataset = Dataset(graph, train, valid) if train.ids else Dataset.without_rows(graph)
    model = fit(dataset, overrides)
    options = PredictionOptions(device="cpu", best=best)
    return Predictor(model, model.rows(test.ids, test.features), options).arrays()[1]


def measure(data, cell, method, seed):
    name, each = cell.split("-")
    graph, train, valid, test = read(data / "text" / name)
    train, truth = some_of(train, each, seed), Texts.of(test, graph)
    leaves, start = leaves_among(np.ones(len(graph.labels), bool), graph), time.process_time()
    if method in HEXLEARN:
        chosen = hexlearn(graph, train, valid, test, HEXLEARN[method] | {"seed": seed}, not valid)
    elif valid:
        chosen = LABEL_SETS[method](graph, Texts.of(train, graph), Texts.of(valid, graph), truth)
    else:
        found = ONE_LABEL[method](graph, leaves, Texts.of(train, graph), truth)
        chosen = graph.ancestors[found].toarray()
    result = {"cpu_seconds": time.process_time() - start}
    if not valid:
        return result | {"top_1": chosen[np.arange(len(chosen)), truth.leaves].mean()}
    for prefix, labels in (("", slice(None)), ("leaf_", leaves)):
        both = truth.closed[:, labels], chosen[:, labels]
        result[f"{prefix}micro_f1"] = metrics.micro_f1(*both)
        result[f"{prefix}macro_f1"] = metrics.macro_f1(*both)
    return result


def main():
    methods = [*HEXLEARN, *ONE_LABEL, *LABEL_SETS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cells", nargs="*", default=CELLS)
    parser.add_argument("--methods", nargs="*", default=methods, choices=methods)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "text")
    for cell in options.cells:
        name, each = cell.split("-")
        has_valid, table = read(options.data / "text" / name)[2] is not None, []
        for method in options.methods:
            if method not in HEXLEARN | (LABEL_SETS if has_valid else ONE_LABEL):
                continue
            # A seed only deals the folds of hexlearn, unless it draws the examples.
            varies = each not in ("0", "all") or (each == "all" and method in HEXLEARN)
            runs = [
                results.get(f"{cell}.{method}.{seed}", measure, options.data, cell, method, seed)
                for seed in range(options.seeds if varies else 1)
            ]
            shown = [key for key in FIGURES if key in runs[0]]
            figures = [spread([run[key] for run in runs], 100, 1) for key in shown]
            seconds = np.mean([run["cpu_seconds"] for run in runs])
            table.append([method, *figures, f"{seconds:.0f}"])
        if table:
            print_table([cell, *map(FIGURES.get, shown), "CPU s"], table)


if __name__ == "__main__":
    main()
