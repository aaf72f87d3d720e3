"""Compare the graph mined from training labels with the true hierarchy.

Implications are compared as (label, ancestor) pairs, so a merged label stands for each of its
names. No data set states its true exclusions, so they are checked on the test rows instead.

Usage: python examples/benchmarks/graph_cooccurrence.py DATA_FOLDER
"""

import argparse
from collections import defaultdict
from pathlib import Path

from hexlearn import HexGraph, build_hex
from hexlearn.data.loading import load_targets
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.edges import as_pairs

DATA_SETS = {
    "cellcycle_FUN": ("hmc/cellcycle_FUN", "train.arff.gz", "test.arff.gz", "train.arff.gz"),
    "GoEmotions": ("text/goemotions", "train.jsonl.gz", "test.jsonl.gz", "hierarchy.tsv"),
}
SETTINGS = ((5, 1.0), (1, 1.0), (20, 1.0), (5, 0.9))


def implied_pairs(graph: HexGraph) -> set[tuple[str, str]]:
    names = defaultdict(list, {label: [label] for label in graph.labels})
    for alias, label in graph.aliases.items():
        names[label].append(alias)
    return {
        (lower, upper)
        for source, target in zip(*graph.ancestors.nonzero(), strict=True)
        for lower in names[graph.labels[source]]
        for upper in names[graph.labels[target]]
        if lower != upper
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print(
        "| Data | Support | Confidence | Precision | Recall | Recall, labels with support "
        "| Exclusions | Unbroken on test |\n" + "|---" * 8 + "|"
    )
    for name, (folder, *files) in DATA_SETS.items():
        train, test, hierarchy = (data / folder / file for file in files)
        truth = build_hex(hierarchy, exclusions="none")
        true_pairs = implied_pairs(truth)
        counts = label_counts(truth.close(load_targets([train], truth).targets))
        unseen = truth.close(load_targets([test], truth).targets)
        for support, confidence in SETTINGS:
            mined = build_hex(
                train, from_cooccurrence=True, min_support=support, min_confidence=confidence
            )
            found = implied_pairs(mined)
            right = len(found & true_pairs)
            within_reach = sum(counts[truth.index[lower]] >= support for lower, _ in true_pairs)
            exclusions = as_pairs([[truth.index[end] for end in pair] for pair in mined.exclusions])
            print(
                f"| {name} | {support} | {confidence:g} | {right / len(found):.2f} "
                f"| {right / len(true_pairs):.2f} | {right / within_reach:.2f} "
                f"| {len(exclusions)} | {(pair_counts(unseen, exclusions) == 0).sum()} |"
            )


if __name__ == "__main__":
    main()
