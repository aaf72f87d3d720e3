"""Change one setting at a time. Resumable: finished runs are not run again.

    python examples/benchmarks/hmc_ablations.py DATA [--studies NAME ...] [--results DIR]

These runs inform the defaults, so they are scored on the validation rows and never see the test.
"""

import argparse
import math
from pathlib import Path

from harness import Results, print_table
from hexlearn import metrics
from hexlearn.evaluation import measuring
from hexlearn.settings import Settings
from hexlearn.training.pipeline import fit
from hmc_methods import Benchmark

NOISE = ("dropout", "input_dropout", "input_noise", "row_balance", "weight_decay", "temperature")
SIZE = ("members", "hidden_layers", "hidden_width", "dim")
PACE = ("batch_size", "learning_rate", "patience")


def fixed(*names):
    """Return the plain values of these settings, which take them out of the rules' hands."""
    return {name: getattr(Settings(), name) for name in names}


STUDIES = {
    "geometry": (
        ("cellcycle_FUN", "cellcycle_GO"),
        {
            "default": {},
            "free balls": {"nested": False},
            "exclusions off": {"use_exclusions": False},
            "nothing mined": {"mine_implications": False},
            "every edge kept": {"sample_ratio": 1.0},
        },
    ),
    "exclusions": (
        ("cellcycle_GO",),
        {
            "every edge kept": {"sample_ratio": 1.0},
            "every edge, exclusions off": {"sample_ratio": 1.0, "use_exclusions": False},
        },
    ),
    "defaults": (
        ("cellcycle_FUN", "cellcycle_GO", "enron", "diatoms", "imclef07d"),
        {
            "default": {},
            "plain": fixed(*NOISE, *SIZE, *PACE, "skip"),
            "no rule for the noise": fixed(*NOISE, "skip"),
            "no rule for the size": fixed(*SIZE),
        },
    ),
}


def measure(folder, change):
    benchmark = Benchmark(folder, 0)
    splits, model = benchmark.splits, fit(benchmark.dataset, {"sample_ratio": 0.3, **change})
    scores, _ = model.predict(model.inputs.scaler.transform(splits.valid.matrix))
    truth = splits.graph.close(splits.valid.annotated).toarray()
    kept = model.constraints.kept
    apart = model.network.geometry.margins(model.constraints.enforced)[1] >= 0
    return {
        "mAP": model.validation,
        "micro AU(PRC)": measuring.measure(splits.graph, truth, scores, scores >= 0.5)[
            "micro_auprc"
        ],
        "HCV": metrics.hierarchy_violation(scores, splits.graph),
        "implications hold": model.count_holding(kept)[0] / len(kept.asserted_implications),
        "enforced exclusions hold": float(apart.mean()) if len(apart) else math.nan,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", nargs="*", default=list(STUDIES), choices=STUDIES)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "ablations")
    for study in options.studies:
        sets, changes = STUDIES[study]
        for name in sets:
            runs = {
                title: results.get(f"{name}.{title}", measure, options.data / "hmc" / name, change)
                for title, change in changes.items()
            }
            rows = [
                [title, *(f"{100 * value:.2f}" for value in run.values())]
                for title, run in runs.items()
            ]
            print_table([name, *next(iter(runs.values()))], rows)


if __name__ == "__main__":
    main()
