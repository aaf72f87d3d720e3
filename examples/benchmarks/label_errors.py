"""Swap the labels of some rows at random, and count those that ``--errors`` lists first.

    python examples/benchmarks/label_errors.py DATA [--rows test|valid] [--model DIR]

A default model is trained on Hallmarks of Cancer. In each draw, 5% of the rows take the labels of
another row, whose labels differ. The figure is their share among as many first rows of the list.
"""

import argparse
import gzip
import json
import random
import tempfile
from pathlib import Path

from harness import print_table, run, spread
from hexlearn.evaluation.measuring import evaluate
from hexlearn.model.storage import load_model

SHARE, DRAWS = 0.05, 10


def swapped(rows, seed):
    """Return the rows with some labels swapped, and the ids of those that changed."""
    draw = random.Random(seed)
    chosen = set(draw.sample(range(len(rows)), round(SHARE * len(rows))))
    changed = []
    for number, row in enumerate(rows):
        labels = row["labels"]
        while number in chosen and set(labels) == set(row["labels"]):
            labels = draw.choice(rows)["labels"]
        changed.append({"id": f"row{number}", "text": row["text"], "labels": labels})
    return changed, {f"row{number}" for number in chosen}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", choices=("test", "valid"), default="test")
    parser.add_argument("--model", type=Path, help="a default model, if one is trained already")
    options = parser.parse_args()
    source = options.data.resolve() / "text" / "hallmarks"
    with gzip.open(source / f"{options.rows}.jsonl.gz", "rt", encoding="utf-8") as stream:
        rows = list(map(json.loads, stream))
    with tempfile.TemporaryDirectory() as folder:
        if options.model is None:
            train, valid = source / "train.jsonl.gz", source / "valid.jsonl.gz"
            run(folder, "build-hex", source / "hierarchy.tsv", "--data", train, "--add-labels")
            run(folder, "train", "--data", train, "--valid", valid)
        model = load_model(options.model or Path(folder, "model"))
        path, first, listed = Path(folder, "swapped.jsonl"), [], []
        for seed in range(DRAWS):
            changed, wrong = swapped(rows, seed)
            path.write_text("".join(f"{json.dumps(row)}\n" for row in changed), encoding="utf-8")
            ids = [row.id for row in evaluate(model, path, device="cpu").errors]
            first.append(len(wrong.intersection(ids[: len(wrong)])) / len(wrong))
            listed.append(len(wrong.intersection(ids[: 3 * len(wrong)])) / len(wrong))
    print_table(
        ["Rows", "Swapped", "Among as many first rows, %", "Among three times as many, %"],
        [[str(len(rows)), str(len(wrong)), spread(first, 100, 0), spread(listed, 100, 0)]],
    )


if __name__ == "__main__":
    main()
