"""Predict GO terms from protein sequences, driving the command line from a script.

python examples/protein_function.py go.obo yeast.gaf train.fasta test.fasta
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("ontology", help="the Gene Ontology")
parser.add_argument("annotations", help="a GAF or GPAD file that covers both sets of proteins")
parser.add_argument("train", help="a FASTA file, or embeddings with the proteins' ids")
parser.add_argument("test", help="the same, for other proteins")
parser.add_argument("--namespace", default="molecular_function")
parser.add_argument("--output", type=Path, default=Path("protein-function"), help="a folder")
arguments = parser.parse_args()


def hexlearn(*words):
    """Run a command and return its result. Progress and errors stay on the terminal."""
    command = [sys.executable, "-m", "hexlearn_cli", *map(str, words), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


graph, model = arguments.output / "hex.json", arguments.output / "model"
labels = ["--labels", arguments.annotations]

hexlearn("build-hex", arguments.ontology, "--namespace", arguments.namespace, "-o", graph)
hexlearn("train", "--hex", graph, "--data", arguments.train, *labels, "-o", model)
measured = hexlearn("evaluate", arguments.test, *labels, "--model", model)
table = arguments.output / "predictions.tsv"
hexlearn("predict", arguments.test, "--model", model, "-o", table)

print(f"mAP {measured['map']:.3f}, against {measured['baseline']['map']:.3f} for label frequencies")
print(f"Share of implications where a child outscores its parent: {measured['hcv']:g}")
print(f"Wrote {table}")
