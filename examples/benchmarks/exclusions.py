"""Measure the suggested exclusions. Resumable: finished tasks are not run again.

    python examples/benchmarks/exclusions.py DATA [--only TASK ...] [--results DIR]

The prior is fitted again for each ontology, without any release of it. Exclusions of an ontology
alone do not read the geometry, so training is cut to the one epoch that draws the hidden edges.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import fit_disjointness
from harness import Results
from hexlearn import build_hex
from hexlearn.curation.ranking.context import context_of
from hexlearn.curation.ranking.hidden_edges import trials_of
from hexlearn.curation.ranking.pairwise import among, distinct
from hexlearn.curation.review.safety import ScoredEdge, safe_list
from hexlearn.curation.signals.exclusions import score_exclusions
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.graph.lookup import display_name
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset

BRIEFLY = {"epochs": 1, "dim": 2, "start": "random", "batch_size": 2048}
TO_READ = 25


def scored_exclusions(graph, prior, seed=0):
    model = pipeline.fit(Dataset(graph), BRIEFLY | {"seed": seed})
    context = context_of(model)
    return context, score_exclusions(context, trials_of(model, context), prior=prior)[0]


def deleted(data, path, name):
    """Delete 30% of the declared exclusions, and find them again: average precision, 5 seeds."""
    prior = fit_disjointness.fit(data, without=name)
    truth = build_hex(data / path, exclusions="declared")
    declared, implications = truth.asserted_exclusions, truth.minimal_implications.pairs
    siblings = distinct(sibling_pairs(implications, [term.namespace for term in truth.terms])[0])
    siblings = siblings[~share_descendant(siblings, implications, truth.ancestors)]
    found = {"hexlearn": [], "stated opposites": [], "sibling rule": []}
    for seed in range(5):
        doomed = np.random.default_rng(seed).permutation(len(declared)) < round(0.3 * len(declared))
        cut = truth.with_edges(exclusions=declared[~doomed])
        wanted = declared.pairs[doomed][~cut.excludes(declared.pairs[doomed])]
        _, scored = scored_exclusions(cut, prior, seed)
        for method, pairs, scores in (
            ("hexlearn", scored.pairs, scored.confidences),
            ("stated opposites", truth.opposites, np.ones(len(truth.opposites))),
            ("sibling rule", siblings, np.ones(len(siblings))),
        ):
            hits = among(pairs, wanted)
            fair = hits | ~truth.excludes(pairs)
            precision = average_precision_score(hits[fair], scores[fair]) if hits.any() else 0
            found[method].append(float(precision * hits.sum() / len(wanted)))
    return {"declared": len(declared)} | {
        method: {"mean": np.mean(values), "sd": np.std(values, ddof=1)}
        for method, values in found.items()
    }


def to_read(data, path, name):
    """Return the first rows of the list, for a reader to judge."""
    graph = build_hex(data / path, exclusions="declared")
    context, scored = scored_exclusions(graph, fit_disjointness.fit(data, without=name))
    scored = scored[np.argsort(-scored.confidences, kind="stable")]
    ranked = (
        ScoredEdge("exclusion", *pair, confidence, False)
        for pair, confidence in zip(scored.pairs.tolist(), scored.confidences.tolist(), strict=True)
    )
    rows = safe_list(context.facts, {"exclusion": ranked}, TO_READ)
    return [" | ".join(display_name(graph.terms[i]) for i in (r.source, r.target)) for r in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    tasks = {
        "pato-deleted": (deleted, "ontologies/pato-simple.obo.gz", "pato"),
        "pizza-deleted": (deleted, "ontologies/pizza.owl", "pizza"),
        "pato-list": (to_read, "ontologies/pato-simple.obo.gz", "pato"),
        "cl-list": (to_read, "ontologies/cl-edit.ofn.gz", "cl"),
        "hp-list": (to_read, "releases/hp-2019.obo.gz", "hp"),
        "go-list": (to_read, "go/go-2019.obo.gz", "go"),
    }
    results = Results(options.results / "exclusions")
    for name in options.only or tasks:
        task, *arguments = tasks[name]
        result = results.get(name, task, options.data, *arguments)
        print(name, json.dumps(result, indent=1), flush=True)


if __name__ == "__main__":
    main()
