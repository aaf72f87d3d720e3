"""Change one setting at a time. Resumable: finished runs are not run again.

    python examples/benchmarks/hmc_ablations.py DATA [--sets NAME ...] [--results DIR]

These runs inform the defaults, so they are scored on the validation rows and never see the test.
"""

import argparse
from pathlib import Path

from harness import Results
from hexlearn import metrics
from hexlearn.training.pipeline import fit
from hmc_methods import Benchmark

CHANGES = {
    "default": {},
    "random start": {"start": "random"},
    "constraint weight 0": {"constraint_weight": 0.0},
    "constraint weight 0.01": {"constraint_weight": 0.01},
    "constraint weight 1": {"constraint_weight": 1.0},
    "implications off": {"use_implications": False},
    "exclusions off": {"use_exclusions": False},
    "mined constraints off": {"mine_implications": False},
    "mined at full weight": {"mined_share": 1.0},
    "sample ratio 0.1": {"sample_ratio": 0.1},
    "sample ratio 0.9": {"sample_ratio": 0.9},
    "dimension 8": {"dim": 8},
    "dimension 32": {"dim": 32},
    "6 epochs": {"epochs": 6},
    "6 epochs, random start": {"epochs": 6, "start": "random"},
}


def measure(folder, change):
    benchmark = Benchmark(folder, 0)
    splits, model = benchmark.splits, fit(benchmark.dataset, {"sample_ratio": 0.3, **change})
    scores, _ = model.predict(model.inputs.scaler.transform(splits.valid.matrix))
    kept, withheld = model.constraints.kept, model.constraints.withheld
    total = len(kept.asserted_implications) + len(kept.asserted_exclusions)
    return {
        "mAP": model.validation,
        "HCV": metrics.hierarchy_violation(scores, splits.graph),
        "kept hold": sum(model.count_holding(kept)) / total,
        "withheld nest": model.count_holding(withheld)[0] / len(withheld.asserted_implications),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=["cellcycle_FUN", "cellcycle_GO"])
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "ablations")
    print(f"mAP, HCV, kept constraints that hold, withheld implications that nest: {options.sets}")
    for title, change in CHANGES.items():
        rows = [
            results.get(f"{name}.{title}", measure, options.data / "hmc" / name, change)
            for name in options.sets
        ]
        cells = [
            f"{100 * value:.{2 if key in ('mAP', 'HCV') else 0}f}"
            for row in rows
            for key, value in row.items()
        ]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
