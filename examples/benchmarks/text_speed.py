"""Time one new text with MiniLM, and training on many texts with many labels.

python examples/benchmarks/text_speed.py DATA [one-text] [many-rows]
"""

import argparse
import resource
import statistics
import time
from pathlib import Path

import numpy as np
import pandas

from harness import print_table
from hexlearn import HexClassifier, HexGraph, build_hex
from text_scripts import MINILM

# Rows and leaves.
SIZES = ((10_000, 1_000), (100_000, 100))


def seconds(task, *arguments):
    start = time.process_time()
    task(*arguments)
    return time.process_time() - start


def one_text(data):
    """No text is asked twice, so the cache of embeddings is of no help."""
    from sentence_transformers import SentenceTransformer

    folder = data / "text" / "clinc150"
    train = pandas.read_csv(folder / "train.csv.gz").groupby("labels").head(5)
    model = HexClassifier(build_hex(folder / "hierarchy.tsv"), encoder=MINILM, random_state=0)
    model.fit(train.text, train.labels)
    alone = SentenceTransformer(MINILM.removeprefix("hf:"), device="cpu")
    texts = pandas.read_csv(folder / "out_of_scope.csv.gz").text[:100]
    tasks = {"MiniLM alone": alone.encode, "predict": model.predict}
    times = [[seconds(task, [text]) for task in tasks.values()] for text in texts]
    medians = [*map(statistics.median, zip(*times, strict=True))]
    rows = [[f"{1000 * x:.1f}", f"{x / medians[0]:.2f}"] for x in medians]
    print_table(
        ["One text", "CPU ms", "Ratio"], ([a, *b] for a, b in zip(tasks, rows, strict=True))
    )


def generated(rows, leaves, seed):
    """Return texts of twelve words, of which each has a chance of one in five to be its leaf's."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    letters = fixed.choice([*"abcdefghijklmnopqrstuvwxyz"], (30_000, 7))
    words, own = np.array([*map("".join, letters)]), fixed.integers(30_000, size=(leaves, 10))
    labels = random.integers(leaves, size=rows)
    telling = own[labels[:, None], random.integers(10, size=(rows, 12))]
    drawn = np.where(
        random.random((rows, 12)) < 0.2, telling, random.zipf(1.2, (rows, 12)) % 30_000
    )
    return [*map(" ".join, words[drawn])], [f"L{label}" for label in labels]


def many_rows(sizes):
    table = []
    for rows, leaves in sizes:
        graph = HexGraph.from_edges([(f"L{leaf}", f"G{leaf // 20}") for leaf in range(leaves)])
        model = HexClassifier(graph, random_state=0)
        taken = seconds(model.fit, *generated(rows, leaves, 1))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        texts, labels = generated(2_000, leaves, 2)
        figures = f"{100 * np.mean(model.predict(texts) == labels):.1f}", f"{taken:.0f}"
        table.append([f"{rows:,} × {leaves:,}", model.settings_["solver"], *figures, f"{peak:.1f}"])  # noqa: RUF001
    print_table(["Rows and leaves", "Solver", "Top-1", "CPU s", "Peak GB"], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["one-text", "many-rows"])
    options = parser.parse_args()
    if "one-text" in options.parts:
        one_text(options.data)
    if "many-rows" in options.parts:
        many_rows(SIZES)


if __name__ == "__main__":
    main()
