"""Check predict --precision on test rows, also with each training row repeated. Resumable.

    python examples/benchmarks/precision.py DATA [--sets yeast hallmarks] [--results DIR]

hexlearn chooses the validation rows itself, so repeats that it parted would make the precision
false. The yeast models without repeats are those of ``proteins.py``, in the same folder of results.
"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from harness import Results, print_table, spread
from hexlearn import build_hex
from hexlearn.data.loading import load_labelled
from hexlearn.evaluation.measuring import evaluate
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from proteins import trained_and_tested


def yeast(data, results, repeats, seed):
    split = "random" if repeats == 1 else "repeated"
    return trained_and_tested(data, results, split, seed)[1]["precisions"]


def hallmarks(data, results, repeats, seed):
    def measure():
        train, test = (data / f"text/hallmarks/{part}.jsonl.gz" for part in ("train", "test"))
        graph = build_hex(data / "text/hallmarks/hierarchy.tsv", data=train, add_labels=True)
        rows = load_labelled([train], graph)
        rows = rows.take(np.tile(np.arange(len(rows.ids)), repeats))
        rows = replace(rows, ids=tuple(map(str, range(len(rows.ids)))))
        model = fit(Dataset(graph, rows), {"seed": seed})
        return [*map(asdict, evaluate(model, test, device="cpu").precisions)]

    return Results(results / "precision").get(f"hallmarks.{repeats}.{seed}", measure)


SETS = {"yeast": yeast, "hallmarks": hallmarks}


def show(title, runs):
    table = []
    for same in zip(*runs, strict=True):
        request = f"{same[0]['requested']}{', specific' * same[0]['specific']}"
        cells = (
            spread([float(e[key] or 0) for e in same], 1, 3) for key in ("precision", "recall")
        )
        table.append([request, *cells, spread([each["calls"] for each in same], 1, 0)])
    print_table([title, "Precision", "Recall", "Calls"], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=[*SETS], choices=SETS)
    parser.add_argument("--repeats", nargs="*", type=int, default=[1, 3], choices=[1, 3])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    for name in options.sets:
        for repeats in options.repeats:
            task = options.data, options.results, repeats
            runs = [SETS[name](*task, seed) for seed in range(options.seeds)]
            show(f"{name}, each row {'once' if repeats == 1 else 'three times'}", runs)


if __name__ == "__main__":
    main()
