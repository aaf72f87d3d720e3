"""Compare hexlearn evaluate with cafaeval on a submission for the yeast test proteins.

python examples/benchmarks/cafa_agreement.py DATA --model DIR

DIR is a model of the yeast training proteins under GO 2019.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

from cafaeval.evaluation import cafa_eval

from harness import run
from hexlearn.metrics import information_accretion
from hexlearn.model.storage import load_model


def write_accretion(model_path, path):
    """Give cafaeval the weights that evaluate computes for itself."""
    model = load_model(model_path)
    weights = zip(
        model.graph.labels, information_accretion(model.observed, model.graph), strict=True
    )
    path.write_text("".join(f"{term}\t{bits}\n" for term, bits in weights), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    options = parser.parse_args()
    data, model = options.data.resolve(), options.model.resolve()
    fasta, gaf = data / "proteins/yeast-test.fasta.gz", data / "proteins/yeast.gaf.gz"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(folder, "predict", fasta, "--model", model, "--format", "cafa", "-o", "pred/ours.tsv")
        ours = run(folder, "evaluate", fasta, "--labels", gaf, "--model", model, "--json")
        graph = model / "hex.json"
        run(folder, "check", "--hex", graph, "--data", fasta, "--labels", gaf, "-o", "truth.tsv")
        write_accretion(model, folder / "ia.tsv")
        (folder / "go.obo").write_bytes(gzip.decompress((data / "go/go-2019.obo.gz").read_bytes()))
        files = (str(folder / each) for each in ("go.obo", "pred", "truth.tsv", "ia.tsv"))
        curves, _ = cafa_eval(*files)
    print("| Namespace | Metric | hexlearn | cafaeval | Difference |\n" + "|---" * 5 + "|")
    figures = json.loads(ours.output)["namespaces"]
    for namespace, rows in curves.groupby("ns"):
        best = {"fmax": rows.f.max(), "weighted_fmax": rows.f_w.max(), "smin": rows.s_w.min()}
        for metric, theirs in best.items():
            own = figures[namespace][metric]
            print(
                f"| {namespace} | {metric} | {own:.6f} | {theirs:.6f} | {abs(own - theirs):.0e} |"
            )


if __name__ == "__main__":
    main()
