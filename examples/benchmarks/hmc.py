"""Make the table of the HMI paper's 12 benchmarks. Resumable: finished runs are not run again.

    python examples/benchmarks/hmc.py DATA [--sets NAME ...] [--methods NAME ...] [--results DIR]

The table shows every result in the folder. Test rows are read only to score a finished model.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from harness import Results, print_table
from hmc_methods import BASELINES, Benchmark, train_and_test

# The best mAP in the HMI paper's table, HMI's HCV, and C-HMCNN's micro AU(PRC), in percent.
# For derisi_FUN and spo_FUN the mAP is MBM's: HMI's own appears to count the root.
PUBLISHED = {
    "cellcycle_FUN": (34.84, 1.30, 25.5),
    "derisi_FUN": (28.71, 0.73, 19.5),
    "spo_FUN": (29.62, 0.92, 21.5),
    "expr_FUN": (38.53, 0.92, 30.2),
    "cellcycle_GO": (45.61, 1.19, 41.3),
    "derisi_GO": (42.31, 0.86, 37.0),
    "spo_GO": (42.77, 0.95, 38.2),
    "expr_GO": (48.65, 1.37, 44.7),
    "enron": (80.44, 0.0, 75.6),
    "diatoms": (79.19, 0.17, 75.8),
    "imclef07a": (90.67, 0.20, 95.6),
    "imclef07d": (89.56, 0.37, 92.7),
}
# The HMI paper's mAP for its own three models.
PAPERS_MODELS = {
    "derisi_FUN": {"hmi": 36.71, "hmi-hlr": 36.71, "hlr": 26.65},
    "spo_FUN": {"hmi": 36.47, "hmi-hlr": 36.44, "hlr": 28.29},
    "enron": {"hmi": 80.43, "hmi-hlr": 80.43, "hlr": 78.87},
    "diatoms": {"hmi": 79.19, "hmi-hlr": 79.10, "hlr": 77.90},
}
COMPARED = {"map": "mAP", "map_with_roots": "With the root", "raw_hcv": "Raw HCV"}
MODELS = {
    "default": {},
    "ensemble": {"members": 4},
    "dim-16": {"dim": 16},
    "hmi": {"preset": "hmi"},
    "hmi-hlr": {"preset": "hmi-hlr"},
    "hlr": {"preset": "hlr"},
}


def measure(folder, method, seed):
    wall, cpu = time.perf_counter(), time.process_time()
    benchmark = Benchmark(folder, seed)
    if method in BASELINES:
        result = BASELINES[method](benchmark)
    else:
        result = train_and_test(
            benchmark, {"sample_ratio": 0.3, "refit": True, "seed": seed, **MODELS[method]}
        )
    return result | {
        "seconds": time.perf_counter() - wall,
        "cpu_seconds": time.process_time() - cpu,
    }


def show(folder):
    runs = {
        (name, method): [
            json.loads(path.read_text()) for path in sorted(folder.glob(f"{name}.{method}.*.json"))
        ]
        for name in PUBLISHED
        for method in (*MODELS, *BASELINES)
    }

    def mean(method, key, spread=False, scale=100, digits=2):
        def cell(name):
            values = [scale * run[key] for run in runs[name, method]]
            text = f"{np.mean(values):.{digits}f}" if values else ""
            return text + (f" ± {np.std(values, ddof=1):.2f}" if spread and len(values) > 1 else "")

        return cell

    def published(place):
        return lambda name: f"{PUBLISHED[name][place]:.{1 if place == 2 else 2}f}"

    others = [
        m for m in (*MODELS, *BASELINES) if m != "default" and any(runs[n, m] for n in PUBLISHED)
    ]
    tables = {
        "mAP": {"published": published(0), "hexlearn": mean("default", "map", True)}
        | {m: mean(m, "map") for m in others},
        "Micro AU(PRC)": {"C-HMCNN": published(2), "hexlearn": mean("default", "micro_auprc", True)}
        | {m: mean(m, "micro_auprc") for m in others},
        "Consistency and cost": {
            "HMI's HCV": published(1),
            "HCV": mean("default", "hcv"),
            "ECV": mean("default", "ecv", digits=3),
            "raw HCV": mean("default", "raw_hcv"),
            "raw HCV, kept edges": mean("default", "raw_kept_hcv"),
            "raw ECV": mean("default", "raw_ecv", digits=3),
            "implications hold": mean("default", "implications_hold", digits=1),
            "enforced exclusions hold": mean("default", "exclusions_hold", digits=1),
            "broken": mean("default", "broken", scale=1, digits=0),
            "CPU seconds": mean("default", "cpu_seconds", scale=1, digits=0),
        },
        "mAP counted in other ways": {
            "with the roots": mean("default", "map_with_roots"),
            "unlabelled rows as 0": mean("default", "map_all_rows"),
        },
    }
    for title, columns in tables.items():
        print(f"\n{title}\n\n| Set | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
        for name in PUBLISHED:
            print(f"| {name} | {' | '.join(cell(name) for cell in columns.values())} |")
    presets = [
        [f"{name}, {preset}", f"{papers:.2f}", *(mean(preset, key)(name) for key in COMPARED)]
        for name, models in PAPERS_MODELS.items()
        for preset, papers in models.items()
    ]
    print_table(["Preset", "The paper's mAP", *COMPARED.values()], presets)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=list(PUBLISHED), choices=list(PUBLISHED))
    parser.add_argument(
        "--methods",
        nargs="*",
        default=["default", "frequencies", "extra-trees", "linear-head"],
        choices=[*MODELS, *BASELINES],
    )
    parser.add_argument(
        "--seeds",
        nargs="*",
        type=int,
        default=[0, 1, 2],
        help="for the default; others take the first",
    )
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "hmc")
    for method in options.methods:
        for seed in options.seeds[: None if method == "default" else 1]:
            for name in options.sets:
                result = results.get(
                    f"{name}.{method}.{seed}", measure, options.data / "hmc" / name, method, seed
                )
                print(f"{name}, {method}, seed {seed}: mAP {100 * result['map']:.2f}", flush=True)
    show(results.folder)


if __name__ == "__main__":
    main()
