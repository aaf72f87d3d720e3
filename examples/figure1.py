"""A small HEX graph after Figure 1 of the HMI paper, learned and drawn in two dimensions.

    python examples/figure1.py

It writes a model, its report, and disk.png and disk.svg, and prints the scores of one mother.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np

from hexlearn import HexClassifier, HexGraph

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("-o", "--output", type=Path, default="figure1", help="the folder to write in")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

graph = HexGraph.from_edges(
    implications=[
        ("father", "parent"),
        ("mother", "parent"),
        ("mother", "female"),
        ("girl", "female"),
        ("parent", "person"),
        ("female", "person"),
        ("tree", "plant"),
        ("flower", "plant"),
    ],
    exclusions=[("person", "plant"), ("father", "female"), ("girl", "parent"), ("tree", "flower")],
)

# Generated instances: a cloud of points for each of the most specific labels.
centres = {"father": (-2, 2), "mother": (0, 3), "girl": (2, 2), "flower": (1, -3), "tree": (-1, -3)}
random = np.random.default_rng(arguments.seed)
kinds = random.choice(list(centres), 600)
features = np.array([centres[kind] for kind in kinds]) + random.normal(0, 0.3, (len(kinds), 2))

# The defaults put accuracy first. These hold the balls to every constraint, with a visible gap.
settings = {
    "constraint_weight": 3.0,
    "constraint_margin": 0.12,
    "learning_rate": 0.02,
    "weight_decay": 0.0,
    "averaging": 0.0,
    "dropout": 0.0,
    "temperature": 3.0,
    "members": 1,
    "hidden_width": 32,
}
classifier = HexClassifier(graph, dim=2, random_state=arguments.seed, settings=settings)
classifier.fit(features, [[kind] for kind in kinds])
classifier.save(arguments.output / "model")

scores = classifier.predict_proba(np.array([centres["mother"]]))[0]
print("The scores of a mother:")
for place in np.argsort(-scores, kind="stable"):
    print(f"  {graph.labels[place]:<8}{scores[place]:.2f}")

report = ["report", "--figures", ".", "--quiet"]
subprocess.run([sys.executable, "-m", "hexlearn_cli", *report], cwd=arguments.output, check=True)
