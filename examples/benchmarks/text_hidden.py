"""Train networks on two sets of texts, most of them without the hierarchy. Resumable.

    python examples/benchmarks/text_hidden.py DATA [--sets NAME ...] [--methods NAME ...]

Models train on the training rows. Validation rows stop them and set their thresholds.
"""

import argparse
import functools
import time
from pathlib import Path

import numpy as np

from harness import Results, print_table, spread
from hexlearn import build_hex
from hexlearn.data.loading import load_labelled
from hexlearn.evaluation.measuring import evaluate
from hexlearn.evaluation.true_hierarchy import correlate
from hexlearn.training.dataset import Dataset, Sources, read_dataset
from hexlearn.training.pipeline import fit

SETS = ("hallmarks", "goemotions")
# Each method's settings, and whether it is given the true hierarchy.
SEEDED = {
    "network": ({"solver": "network"}, True),
    "nested": ({"nested": True}, True),
    "no-hex": ({}, False),
    **{
        preset: ({"preset": preset}, False)
        for preset in ("hidden", "hidden-cascaded", "hidden-flat", "hidden-euclidean")
    },
}
SLOW = {
    "textcnn": ({"encoder": "textcnn"}, True),
    "hidden-textcnn": ({"preset": "hidden", "encoder": "textcnn"}, False),
}


@functools.lru_cache(1)
def dataset(folder, with_hierarchy):
    train, valid = folder / "train.jsonl.gz", folder / "valid.jsonl.gz"
    if not with_hierarchy:
        return read_dataset(Sources(None, [train], valid))
    graph = build_hex(folder / "hierarchy.tsv", data=train, add_labels=True)
    return Dataset(graph, *(load_labelled([path], graph) for path in (train, valid)))


def hexlearn(folder, method, seed):
    overrides, with_hierarchy = (SEEDED | SLOW)[method]
    rows, start = dataset(folder, with_hierarchy), time.process_time()
    model = fit(rows, overrides | {"seed": seed})
    result = {"cpu_seconds": time.process_time() - start}
    result |= evaluate(model, folder / "test.jsonl.gz", device="cpu").model
    if not with_hierarchy:
        found = correlate(model, build_hex(folder / "hierarchy.tsv"))
        result |= {"spearman": found.spearman, "shuffled": found.shuffled}
    return result


def main():
    methods = [*SEEDED, *SLOW]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=SETS, choices=SETS)
    parser.add_argument("--methods", nargs="*", default=methods, choices=methods)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "text")
    for name in options.sets:
        folder, table = options.data / "text" / name, []
        for method in options.methods:
            runs = [
                results.get(f"{name}.{method}.{seed}", hexlearn, folder, method, seed)
                for seed in range(3 if method in SEEDED else 1)
            ]
            values = {key: [run.get(key, np.nan) for run in runs] for key in runs[0]}
            table.append(
                [
                    method,
                    *(spread(values[key], 100, 1) for key in ("micro_f1", "macro_f1")),
                    *(spread(values.get(key, []), 1, 2) for key in ("spearman", "shuffled")),
                    f"{np.mean(values['cpu_seconds']):.0f}",
                ]
            )
        print_table([name, "Micro F1", "Macro F1", "Spearman", "Shuffled", "CPU s"], table)


if __name__ == "__main__":
    main()
