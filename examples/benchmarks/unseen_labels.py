"""Score GO terms that yeast's training rows carry rarely or never. Resumable.

    python examples/benchmarks/unseen_labels.py DATA [--seeds 0 1 2] [--results DIR]

200 commoner labels are cut from the graph, with their descendants, and their rows keep only the
ancestors. The trained model then answers in the whole graph's terms, as with predict --hex.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from harness import Results, print_table, spread
from hexlearn import HexGraph, build_hex
from hexlearn.data.labels import Labels
from hexlearn.data.loading import load_labelled
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import Edges
from hexlearn.model.upgrade import for_graph
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset

HELD_OUT, LEAST_ROWS, MOST_ROWS = 200, 8, 30


def without(graph, gone):
    """Return the graph less some labels, which must include their descendants."""
    places = np.cumsum(~gone) - 1

    def edges(old, symmetric):
        groups = {o: places[p[~gone[p].any(axis=1)]] for o, p in old.by_origin().items()}
        return Edges.of(groups, symmetric=symmetric)

    terms = [term for term, out in zip(graph.terms, gone, strict=True) if not out]
    both = edges(graph.asserted_implications, False), edges(graph.asserted_exclusions, True)
    return HexGraph.validated(terms, *both)


def one_seed(data, seed):
    graph, folder = build_hex(data / "go" / "go-2019.obo.gz"), data / "proteins"
    train, test = (
        load_labelled([folder / f"yeast-{part}.fasta.gz"], graph, labels=folder / "yeast.gaf.gz")
        for part in ("train", "test")
    )
    closed = graph.close(train.labels.true)
    counts = label_counts(closed)
    eligible = np.flatnonzero((counts >= LEAST_ROWS) & (counts <= MOST_ROWS))
    held = np.isin(
        np.arange(len(counts)), np.random.default_rng(seed).choice(eligible, HELD_OUT, False)
    )
    gone = graph.ancestors @ held
    kept = np.flatnonzero(~gone)
    train = replace(train, labels=Labels.of(closed[:, kept], train.labels.false[:, kept]))
    model = pipeline.fit(Dataset(without(graph, gone), train), {"seed": seed})

    rows = model.rows(test.ids, test.features)
    with_gnn = for_graph(model, graph)[0]
    no_gnn = for_graph(replace(model, evidence=(model.source(Homology),), label_gnn=None), graph)[0]
    truth = with_gnn.ground_truth(test.labels.true)
    tested = label_counts(truth.counted) > 0
    groups = {"rare": tested & ~gone & (with_gnn.support == 0), "held out": tested & held}
    result = {"labels": {name: int(mask.sum()) for name, mask in groups.items()}}
    for evidence, found in (("network", None), ("with homology", rows.found)):
        ours, plain = (each.predict(rows.matrix, found=found)[0] for each in (with_gnn, no_gnn))
        for group, mask in groups.items():
            labels = np.flatnonzero(mask)
            methods = {
                "GNN": ours[:, labels],
                "No GNN": plain[:, labels],
                "Parents' lowest score": lowest_of_parents(with_gnn, plain, labels),
            }
            for method, scores in methods.items():
                result[f"{method}/{evidence}/{group}"] = mean_auc(truth, labels, scores)
    return result


def lowest_of_parents(model, scores, labels):
    """Scores are consistent, so the lowest of the trained ancestors' is that of the nearest."""
    above = model.graph.ancestors[labels].toarray() & (model.support > 0)
    return np.stack([scores[:, row].min(axis=1, initial=1) for row in above], axis=1)


def mean_auc(truth, labels, scores):
    """Each label is measured on the proteins that are annotated in its namespace."""
    known, true = truth.patterns[:, labels][truth.pattern_of], truth.counted[:, labels].toarray()
    columns = zip(known.T, true.T, scores.T, strict=True)
    return float(np.mean([roc_auc_score(y[rows], score[rows]) for rows, y, score in columns]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    arguments = parser.parse_args()
    results = Results(arguments.results)
    runs = [
        results.get(f"unseen-{seed}", one_seed, arguments.data, seed) for seed in arguments.seeds
    ]
    columns = [f"{e}/{g}" for g in ("rare", "held out") for e in ("network", "with homology")]
    print("Labels with a test protein:", [run["labels"] for run in runs])
    print_table(
        ["Mean ROC AUC", *columns],
        [
            [method, *(spread([run[f"{method}/{c}"] for run in runs], 1, 3) for c in columns)]
            for method in ("GNN", "Parents' lowest score", "No GNN")
        ],
    )


if __name__ == "__main__":
    main()
