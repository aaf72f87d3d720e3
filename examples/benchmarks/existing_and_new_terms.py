"""Measure --suspect, likely duplicates and the placing of new terms against later releases.

    python examples/benchmarks/existing_and_new_terms.py DATA [--only NAME ...] [--results DIR]

Resumable: models and finished ontologies are kept in the results folder.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness import Results
from hexlearn.curation import suspects
from hexlearn.curation.duplicates import likely_duplicates
from hexlearn.curation.placement import find_placements
from hexlearn.curation.ranking.context import context_of
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.encoders.inputs import Rows
from release_pairs import earlier_model, later_release, read

RELEASES = ("go-2013", "hp-2019", "mondo-2021", "so-2012", "to-2016")
FOREIGN = ("releases/cl-2012", "releases/envo-2015", "releases/eco-2018", "releases/uberon-2010")
NEW_TERMS, FOREIGN_EACH = 300, 40
# Model-labelled, from a reading of HPO 2019.
WRONG_EDGES = [
    *((f"Aplasia/Hypoplasia of the {toe} toe", "Absent toe") for toe in ("2nd", "4th", "5th")),
    ("Abnormality of the phalanges of the 2nd finger", "Triangular shaped phalanges of the hand"),
    ("Sclerosis of the proximal phalanx of the thumb", "Sclerosis of middle finger phalanx"),
    (
        "Bullet-shaped proximal phalanx of the thumb",
        "Bullet-shaped middle phalanges of the hand",
    ),
]


def sample(items, count):
    return [items[i] for i in np.random.default_rng(0).permutation(len(items))[:count]]


def suspect_edges(context, later):
    """The share of the first 100 suspects that the later release no longer entails."""
    graph = context.facts
    pairs, doubts = suspects.doubt_implications(context)
    places = np.array([later.index.get(label, -1) for label in graph.labels])[pairs]
    alive = (places >= 0).all(axis=1)
    dropped = alive & ~later.implies(places.clip(0))

    def first_dropped(scores):
        first = np.argsort(-scores, kind="stable")[:100]
        return float(dropped[first].sum() / alive[first].sum())

    order = pairs[np.argsort(-doubts, kind="stable")].tolist()
    ranks = {(graph.terms[a].name, graph.terms[b].name): n for n, (a, b) in enumerate(order, 1)}
    return {
        "listed by default": int((doubts >= suspects.CUTOFF).sum()),
        "hexlearn": first_dropped(doubts),
        "poor fit alone": first_dropped(suspects.misfits(context, pairs)),
        "any edge": float(dropped.sum() / alive.sum()),
        "ranks of the wrong edges": [ranks[edge] for edge in WRONG_EDGES if edge in ranks],
    }


def duplicates(context, later):
    """How many likely duplicates the later release merged, or made one of obsolete."""
    found = [[context.facts.labels[i] for i in each[:2]] for each in likely_duplicates(context)]
    resolved = sum(not set(pair) <= later.index.keys() for pair in found)
    return {"listed": len(found), "no longer both there": resolved}


def new_terms(model, later, foreign):
    """Place the terms that the later release added under old parents, and other ontologies'."""
    graph, parents = model.graph, defaultdict(set)
    for child, parent in later.implications:
        parents[child].add(graph.index.get(parent))
    added = [t for t in later.terms if t.id not in graph.index and parents[t.id]]
    added = sample([term for term in added if None not in parents[term.id]], NEW_TERMS)
    terms = [*added, *(term for term in foreign if term.id not in graph.index)]
    matrix = model.inputs.vocabulary.vectors(terms).joined()
    placements = find_placements(model, Rows([term.id for term in terms], matrix, (), terms))
    own, others = placements[: len(added)], placements[len(added) :]
    ranked = [sorted((*p.parents, *p.others), key=lambda each: -each.chance) for p in own]

    def right(answers):
        return float(
            np.mean([bool(parents[t.id] & set(a)) for t, a in zip(added, answers, strict=True)])
        )

    context = GraphContext(replace(graph, terms=(*graph.terms, *added)))
    vectors, size = context.term_text.title_vectors, len(graph.terms)
    nearest = (vectors[size:] @ vectors[:size].T).argmax(axis=1)
    return {
        "terms": len(added),
        "first": right([each.label for each in found[:1]] for found in ranked),
        "first 5": right([each.label for each in found[:5]] for found in ranked),
        "mean score of the first": float(np.mean([found[0].chance for found in ranked])),
        "the most similar name": right([label] for label in nearest),
        "its first parent": right(context.parents[[label]].indices[:1] for label in nearest),
        "called a duplicate": float(np.mean([bool(each.duplicates) for each in own])),
        "no good place": float(np.mean([not each.parents for each in own])),
        "no good place, foreign": float(np.mean([not each.parents for each in others])),
    }


def measure(data, name, results, foreign):
    model, truth = earlier_model(data, name, results), later_release(data, name)
    context = context_of(model)
    return {
        "suspects": suspect_edges(context, truth),
        "duplicates": duplicates(context, truth),
        "new terms": new_terms(model, truth, foreign),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="*", choices=RELEASES)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    folder = options.results / "existing-and-new-terms"
    foreign = [
        term
        for name in FOREIGN
        for term in sample([t for t in read(options.data, name).terms if t.name], FOREIGN_EACH)
    ]
    for name in options.only or RELEASES:
        result = Results(folder).get(name, measure, options.data, name, options.results, foreign)
        print(name, json.dumps(result, indent=1), flush=True)


if __name__ == "__main__":
    main()
