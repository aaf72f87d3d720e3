"""Check predict --precision on test rows, and how often an input is flagged as unusual. Resumable.

    python examples/benchmarks/precision.py DATA [--yeast MODEL ...] [--results DIR]

Hallmarks of Cancer is trained here. For yeast, name models of ``proteins.py``, one for each seed.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from harness import Results, print_table, spread
from hexlearn.evaluation.measuring import evaluate
from hexlearn.model.storage import load_model
from hexlearn.predicting.run import read_rows
from hexlearn.training.pipeline import fit
from text import dataset


def figures(model, test, labels=None):
    measured = evaluate(model, test, labels=labels, device="cpu")
    return {"precisions": [*map(asdict, measured.precisions)], "ece": measured.model["ece"]}


def hallmarks(data, seed, refit):
    folder = data / "text" / "hallmarks"
    model = fit(dataset(folder, True), {"seed": seed, "refit": refit})
    result = figures(model, folder / "test.jsonl.gz")
    for name in ("hallmarks", "goemotions"):
        rows = read_rows(model, data / "text" / name / "test.jsonl.gz", "cpu")
        result[f"flagged in {name}"] = len(rows.unusual) / len(rows.ids)
    return result


def yeast(data, model):
    folder = data / "proteins"
    return figures(load_model(model), folder / "yeast-test.fasta.gz", folder / "yeast.gaf.gz")


def show(title, runs):
    table = []
    for same in zip(*(run["precisions"] for run in runs), strict=True):
        request = f"{same[0]['requested']}{', specific' * same[0]['specific']}"
        cells = (spread([each[key] for each in same], 1, 3) for key in ("precision", "recall"))
        table.append([request, *cells, spread([each["calls"] for each in same], 1, 0)])
    print_table([title, "Precision", "Recall", "Calls"], table)
    for key in list(runs[0])[1:]:
        print(f"{key}: {spread([run[key] for run in runs], 1, 3)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--yeast", nargs="*", type=Path, default=[], metavar="MODEL")
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results, data = Results(options.results / "precision"), options.data
    for name, refit in (("hallmarks", False), ("hallmarks-refit", True)):
        show(
            name, [results.get(f"{name}.{seed}", hallmarks, data, seed, refit) for seed in range(3)]
        )
    if options.yeast:
        names = {"-".join(("yeast", *model.parts[-2:])): model for model in options.yeast}
        show("yeast", [results.get(name, yeast, data, model) for name, model in names.items()])


if __name__ == "__main__":
    main()
