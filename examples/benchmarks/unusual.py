"""Count the real test rows that are flagged as unusual, and say which junk is flagged.

    python examples/benchmarks/unusual.py DATA

The detector reads the rows and not the network, so nothing is trained.
"""

import argparse
from pathlib import Path

import hexlearn_ontologies
from harness import print_table
from hexlearn import build_hex
from hexlearn.data.loading import load_labelled, read_instances
from hexlearn.training.splits import Splits

DEMO = Path(hexlearn_ontologies.__file__).parent / "example"
JUNK = Path(__file__).parents[2] / "tests/cases/faults/junk"
TABLES = ("cellcycle_FUN", "derisi_FUN", "expr_FUN", "spo_FUN", "diatoms", "enron", "imclef07a")
TEXTS = {"hallmarks": "jsonl", "clinc150": "csv", "isco08": "csv"}


def sets(data):
    """Yield a name, a graph, the training file, its labels, and files to ask about, real first."""
    proteins, go = data / "proteins", build_hex(data / "go/go-2019.obo.gz", exclusions="none")
    asked = proteins / "yeast-test.fasta.gz", JUNK / "junk.fasta"
    yield "yeast", go, proteins / "yeast-train.fasta.gz", proteins / "yeast.gaf.gz", asked
    asked = DEMO / "test.csv", JUNK / "junk.csv"
    yield "demo", build_hex(DEMO / "instruments.obo"), DEMO / "train.csv", None, asked
    for name, ending in TEXTS.items():
        train, test = (data / f"text/{name}/{part}.{ending}.gz" for part in ("train", "test"))
        graph = build_hex(train.with_name("hierarchy.tsv"), data=train, add_labels=True)
        foreign = [data / "text/goemotions/test.jsonl.gz"] * (name == "hallmarks")
        yield name, graph, train, None, (test, *foreign)
    for name in TABLES:
        train, test = (data / f"hmc/{name}/{part}.arff.gz" for part in ("train", "test"))
        yield name, build_hex(train, exclusions="none"), train, None, (test,)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    table = []
    for name, graph, train, labels, asked in sets(parser.parse_args().data):
        splits = Splits.of(graph, load_labelled([train], graph, labels=labels), None)
        for path in asked:
            rows = read_instances(path, like=splits.columns)
            flagged = [
                rows.ids[row] for row in splits.domain.unusual(splits.columns, rows.features)
            ]
            share = f"{len(flagged):,} of {len(rows.ids):,}", f"{len(flagged) / len(rows.ids):.2%}"
            which = ", ".join(flagged) if len(flagged) < 10 else ""
            table.append([name, "/".join(path.parts[-2:]), *share, which])
    print_table(["Trained on", "Asked about", "Flagged", "Share", "Ids"], table)


if __name__ == "__main__":
    main()
