"""Run hexlearn backtest on 12 pairs of releases.

    python examples/benchmarks/backtests.py DATA [--pairs NAME ...] [--results DIR]

Resumable.
"""

import argparse
from pathlib import Path

import numpy as np

from harness import Results, print_table
from hexlearn.curation.backtest import backtest
from release_pairs import PAIRS, earlier_model, later_release


def measure(data, pair, results):
    model, later = earlier_model(data, pair, results), later_release(data, pair)
    found = backtest(model, later, {}).adoption
    return {
        "First 100": found.adopted[100],
        "First 300": found.adopted[300],
        "First 1,000": found.adopted[1_000],
        "By name, first 300": found.name_similarity[300],
        "Confidence, first 300": found.confidence[300],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", nargs="*", default=list(PAIRS), choices=PAIRS)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "backtests")
    runs = {p: results.get(p, measure, options.data, p, options.results) for p in options.pairs}
    figures = {pair: [*run.values()] for pair, run in runs.items()}
    figures["Mean"] = np.mean([*figures.values()], axis=0)
    rows = [[pair, *(f"{100 * x:.1f}" for x in values)] for pair, values in figures.items()]
    print_table(["Earlier release", *runs[options.pairs[0]]], rows)


if __name__ == "__main__":
    main()
