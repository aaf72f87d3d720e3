"""The HiddeN poster's synthetic experiment: 16 Gaussians under a three-level tree. Resumable.

    python examples/benchmarks/hidden_synthetic.py [--results DIR]

The Gaussians lie in the plane, in four groups of four. A point carries its Gaussian, its group and
the root: 21 labels. Each label of a training point is dropped at some rate; test points keep all.
The poster gives no distances or variances, so these are this script's own.
"""

import argparse
from pathlib import Path

import numpy as np

from harness import Results, print_table, spread
from hexlearn import HexClassifier, metrics

PRESETS = ("hidden-flat", "hidden-cascaded", "hidden", "hidden-euclidean", "default")
RATES = (0.0, 0.2, 0.4)
TRAIN, TEST = 12_000, 8_000
LABELS = [*(f"leaf {n:02}" for n in range(16)), *(f"group {n}" for n in range(4)), "top"]
_CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
_GROUP_OFFSET, _LEAF_OFFSET = 5.0, 2.0


def points(count, generator):
    """Return points with a deviation of 1, and their [count, 21] true labels."""
    leaves = generator.integers(16, size=count)
    centres = _GROUP_OFFSET * _CORNERS[leaves // 4] + _LEAF_OFFSET * _CORNERS[leaves % 4]
    truth = np.hstack([np.eye(16)[leaves], np.eye(4)[leaves // 4], np.ones((count, 1))])
    return centres + generator.normal(size=(count, 2)), truth.astype(bool)


def measure(preset, rate, seed, train=TRAIN, test=TEST):
    generator = np.random.default_rng(seed)
    (inputs, truth), (new, new_truth) = points(train, generator), points(test, generator)
    shown = truth & (generator.random(truth.shape) >= rate)
    settings = {"hidden_width": 64, "dim": 32}
    model = HexClassifier(preset=preset, epochs=20, settings=settings, random_state=seed)
    model.fit(inputs, [[LABELS[place] for place in np.flatnonzero(row)] for row in shown])
    predicted = model.predict(new)[:, [model.classes_.tolist().index(each) for each in LABELS]]
    return [metrics.micro_f1(new_truth, predicted), metrics.macro_f1(new_truth, predicted)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results, table = Results(options.results / "hidden_synthetic"), []
    for preset in PRESETS:
        table.append([preset])
        for rate in RATES:
            runs = [
                results.get(f"{preset}.{rate}.{seed}", measure, preset, rate, seed)
                for seed in range(options.seeds)
            ]
            table[-1] += [spread(values, 100, 1) for values in zip(*runs, strict=True)]
    columns = [f"{kind} F1, {rate}" for rate in RATES for kind in ("Micro", "Macro")]
    print_table(["Preset", *columns], table)


if __name__ == "__main__":
    main()
