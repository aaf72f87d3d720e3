"""Learn from public ontologies what marks two terms as disjoint, and write the shipped prior.

python examples/benchmarks/fit_disjointness.py DATA [-o FILE]
"""

import argparse
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from hexlearn import build_hex
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among, distinct
from hexlearn.curation.signals import disjointness
from hexlearn.curation.signals.disjointness import DisjointnessEvidence, DisjointnessPrior
from hexlearn.graph.exclusions import share_descendant, sibling_pairs

SOURCES = {
    "pato": "ontologies/pato-simple.obo.gz",
    "cl": "ontologies/cl-edit.ofn.gz",
    "go": "go/go-2019.obo.gz",
    "uberon": "releases/uberon-2010.obo.gz",
    "envo": "releases/envo-2019.obo.gz",
    "eco": "releases/eco-2024.obo.gz",
    "so": "ontologies/so-2012.obo.gz",
}
NO_PRIOR = DisjointnessPrior({}, {}, 0.0)
MOST_SIBLINGS = 30_000
FEATURES = (
    "opposed elsewhere",
    "opposed here",
    "one word differs",
    "one affix differs",
    "family size",
    "descendants, fewer",
)


@cache
def context_of(path):
    return GraphContext(build_hex(path, relations="is_a", exclusions="declared"))


@cache
def tallies_of(path):
    return DisjointnessEvidence(context_of(path), NO_PRIOR).tallies()


def pooled(paths):
    totals = defaultdict(lambda: np.zeros(2))
    for path in paths:
        for key, tally in tallies_of(path).items():
            totals[key] += tally
    return {
        key: (round(float(weight), 2), int(count))
        for key, (weight, count) in sorted(totals.items())
    }


def examples(path, others):
    """Return an ontology's pairs, described by the other ontologies' oppositions only."""
    context = context_of(path)
    graph, implications = context.facts, context.facts.minimal_implications.pairs
    evidence = DisjointnessEvidence(context, DisjointnessPrior(pooled(others), {}, 0.0))
    stated = distinct(graph.asserted_exclusions.pairs, graph.opposites)
    siblings = distinct(sibling_pairs(implications, [term.namespace for term in graph.terms])[0])
    sample = np.random.default_rng(0).permutation(siblings)[:MOST_SIBLINGS]
    certain = distinct(stated, evidence.candidates())
    pairs = distinct(certain, sample)
    pairs = pairs[~share_descendant(pairs, implications, graph.ancestors)]
    pairs = pairs[among(pairs, stated) | ~graph.excludes(pairs)]
    # A stated pair counts only if it would have been a candidate without its own axiom.
    columns = evidence.columns(pairs)
    found = columns["siblings"] | (columns["opposed here"] + columns["opposed elsewhere"] > 0)
    pairs, truth = pairs[found], among(pairs[found], stated)
    weights = np.where(among(pairs, certain), 1, len(siblings) / len(sample))
    # Ontologies differ in how much they declare, not in what is disjoint. So within each, the
    # stated pairs weigh as much as the rest, and one of a clique less than a dichotomy.
    degrees = np.bincount(stated.ravel(), minlength=context.size)
    weights[truth] = degrees[pairs[truth]].prod(axis=1) ** -0.5
    weights[~truth] *= weights[truth].sum() / weights[~truth].sum()
    return {name: values[found] for name, values in columns.items()}, truth, weights


def fit(data, without=None):
    """Return the prior from every ontology in SOURCES but the one named."""
    paths = [data / path for name, path in SOURCES.items() if name != without]
    parts = [examples(path, [other for other in paths if other != path]) for path in paths]
    matrix = np.concatenate(
        [np.stack([part[0][name] for name in FEATURES], axis=1) for part in parts]
    )
    truth, weights = (np.concatenate([part[place] for part in parts]) for place in (1, 2))
    model = LogisticRegression(max_iter=1000).fit(matrix, truth, weights)
    coefficients = dict(zip(FEATURES, model.coef_[0].astype(float).round(3).tolist(), strict=True))
    return DisjointnessPrior(pooled(paths), coefficients, round(float(model.intercept_[0]), 3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    shipped = Path(disjointness.__file__).with_suffix(".json")
    parser.add_argument("-o", "--output", type=Path, default=shipped)
    options = parser.parse_args()
    prior = fit(options.data)
    head = {"sources": list(SOURCES.values()), "intercept": prior.intercept}
    text = json.dumps(head | {"weights": prior.weights}, indent=1).removesuffix("\n}")
    lines = (f"  {json.dumps(key)}: {list(tally)}" for key, tally in prior.oppositions.items())
    text += ',\n "oppositions": {\n' + ",\n".join(lines) + "\n }\n}\n"
    options.output.write_text(text, "utf-8")
    print(f"Wrote {len(prior.oppositions)} oppositions to {options.output}.")


if __name__ == "__main__":
    main()
