"""Compare the labels' starts: random, their text alone, and their text and the graph. Resumable.

    python examples/benchmarks/label_starts.py DATA [--sets NAME ...] [--encoder hf:NAME]

Texts are cells of text.py, and give top-1 accuracy on the test rows. The other sets informed a
default, so they give mAP on the validation rows and never see the test.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote_plus

import numpy as np

import text
from harness import Results, print_table, spread
from hexlearn import build_hex
from hexlearn.data.loading import load_labelled
from hexlearn.progress import SILENT
from hexlearn.training import defaults, from_instances
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import Job
from hmc_methods import Benchmark

STARTS = {"Random": "random", "Text alone": "text", "Text and graph": "gnn"}


def yeast(data):
    graph, folder = build_hex(data / "go/go-2019.obo.gz"), data / "proteins"
    rows = load_labelled([folder / "yeast-train.fasta.gz"], graph, labels=folder / "yeast.gaf.gz")
    return Dataset(graph, rows), {"aligner": "none"}


def derisi_go(data):
    """The set's file has only ids, so the names and definitions come from GO's release."""
    dataset, go = (
        Benchmark(data / "hmc/derisi_GO", 0).dataset,
        build_hex(data / "go/go-2013.obo.gz"),
    )
    known = {term.id.replace(":", ""): term for term in go.terms}
    graph = dataset.graph
    terms = [known.get(term.id, term)._replace(id=term.id, namespace="") for term in graph.terms]
    named = graph.validated(terms, graph.asserted_implications, graph.asserted_exclusions)
    return replace(dataset, graph=named), {"sample_ratio": 0.3}


NOT_TEXT = {"yeast": yeast, "derisi_GO": derisi_go}
TEXT = ("isco08-0", "isco08-all", "clinc150-0", "clinc150-1", "clinc150-5")


def validation_map(data, name, chosen):
    dataset, overrides = NOT_TEXT[name](data)
    splits = dataset.split(defaults.before_data(overrides))
    shape = defaults.DataShape.of(splits, defaults.before_data(overrides))
    settings = defaults.for_instances(overrides | chosen, shape)
    return from_instances.select(splits, settings, "", Job(), SILENT).score


def top_1(data, cell, chosen):
    name, each = cell.split("-")
    if (each, chosen["start"]) == ("0", "random"):
        return math.nan  # there is nothing to learn from
    graph, train, _, test = text.read(data / "text" / name)
    some = text.some_of(train, each, chosen["seed"])
    sets = text.hexlearn(graph, some, None, test, chosen, best=True)
    return sets[np.arange(len(sets)), text.Texts.of(test, graph).leaves].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=[*TEXT, *NOT_TEXT])
    parser.add_argument("--encoder", default="ngrams", help="for the texts")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results, rows = Results(options.results / "starts"), []
    for name in options.sets:
        measure, given = validation_map, {}
        if name not in NOT_TEXT:
            measure, given = top_1, {"encoder": options.encoder}
        task, cells = ".".join([name, *map(quote_plus, given.values())]), [name]
        for start in STARTS.values():
            runs = [
                results.get(f"{task}.{start}.{seed}", measure, options.data, name, chosen)
                for seed in options.seeds
                for chosen in [given | {"start": start, "seed": seed}]
            ]
            cells.append(spread(runs, 100, 1))
        rows.append(cells)
    print_table(["Set", *STARTS], rows)


if __name__ == "__main__":
    main()
