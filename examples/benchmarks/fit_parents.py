"""Fit the stages that rank an ontology's missing parents, and write ``parents.json``.

    python examples/benchmarks/fit_parents.py DATA [--results DIR]

Resumable: delete ``DIR/parents`` after a change to a signal.
"""

import argparse
from dataclasses import replace
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

import judging
import ontologies
from fit_first_stage import (
    cached,
    candidates_of,
    first_stage,
    fold_of,
    hidden_edges,
    part,
)
from hexlearn.curation.ranking.parents import Candidates, closer_look
from hexlearn.curation.ranking.perceptron import Perceptron
from hexlearn.curation.signals import registry
from hexlearn.curation.signals.vectors import Vectors
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.encoders.terms import TermEmbedder
from hexlearn.graph.edges import as_pairs
from hexlearn.progress import SILENT
from hexlearn.settings import Settings
from ontologies import FILES, family_of
from perceptrons import fit_perceptron, joined, standardised, write

ENCODER = "hf:sentence-transformers/all-MiniLM-L6-v2"

_DROPPED, _GAIN = 0.5, 1.15
_HIDDEN_SHARE, _HIDDEN_WEIGHT = 0.3, 0.02
_ONLY_JUDGED = ("cl-edit", "hp-2025", "mondo-2026", "go-2019")
_NAMES_FOR_CENTRE, _EVERY_NTH_ROW, _ANY_ODDS = 200, 2, 30
_OTHER = {"is_a": "part_of", "part_of": "is_a"}


def context_of(name, data, results):
    return ontologies.context_of(ontologies.graph_of(name, data, results), results, name)


def places_of(context, pairs):
    return as_pairs([[context.facts.index[end] for end in pair] for pair in pairs])


def shortlist(name, data, results):
    """Return the second stage's columns, after a first that never saw the ontology."""

    def measure():
        context = context_of(name, data, results)
        found, arrays = candidates_of(name, context, results), {}
        rankers = first_stage(fold_of(name), data, results)
        logits = [each.first_stage(rankers) for each in found]
        for which, each in enumerate(found):
            if len(rows := each.shortlist(logits[which])):
                columns = closer_look(found, logits, which, rows)
                columns["pairs"] = np.array(context.facts.spell(each.pairs[rows]))
                arrays |= {f"{each.context.relation}/{key}": x for key, x in columns.items()}
        return arrays

    path = results / "parents" / f"{name}-shortlist.npz"
    return cached(path, measure)


def judged_pairs(name, arrays):
    """Yield each relation's columns of the judged rows in a shortlist, and which are right."""
    verdicts = judging.verdicts(name)
    # A verdict on one relation often settles the other too.
    known = {
        (source, _OTHER[relation], target): verdict == "relation"
        for (source, relation, target), verdict in verdicts.items()
        if verdict in ("right", "relation")
    } | {row: verdict == "right" for row, verdict in verdicts.items()}
    for relation in _OTHER:
        if columns := part(arrays, relation):
            keys = [(source, relation, target) for source, target in columns["pairs"].tolist()]
            rows = [at for at, key in enumerate(keys) if key in known]
            right = np.array([known[keys[at]] for at in rows], bool)
            yield relation, {key: values[rows] for key, values in columns.items()}, right


@cache
def judged_rows(name, data, results):
    """Return the columns of the ontology's judged rows, which are right, and their weights.

    An ontology with more verdicts counts for more, but not in proportion.
    """
    parts = judged_pairs(name, shortlist(name, data, results))
    columns, right, weights = joined(
        [(each, right, np.ones(len(right))) for _, each, right in parts]
    )
    del columns["pairs"]
    return columns, right, weights / np.sqrt(len(right))


@cache
def hidden_rows(name, data, results):
    """Return some shortlisted rows of the terms that lost an edge, and which are those edges.

    Few judged rows share a source, so these teach the order among one term's candidates.
    """

    def measure():
        graph = ontologies.cut(ontologies.graph_of(name, data, results))[0]
        context = ontologies.context_of(graph, results, f"{name}-cut")
        arrays = hidden_edges(name, data, results)
        parts = {each: columns for each in context.relations if (columns := part(arrays, each))}
        truths = [(columns.pop("right"), columns.pop("weight")) for columns in parts.values()]
        found = [Candidates(context.along(each), x.pop("pairs"), x) for each, x in parts.items()]
        rankers = first_stage(fold_of(name), data, results)
        logits, examples = [each.first_stage(rankers) for each in found], []
        for which, (each, (right, fair)) in enumerate(zip(found, truths, strict=True)):
            rows = each.shortlist(logits[which])
            rows = rows[(fair[rows] > 0) & np.isin(each.pairs[rows, 0], each.pairs[right, 0])]
            if len(rows):
                examples.append((closer_look(found, logits, which, rows), right[rows], fair[rows]))
        columns, right, _ = joined(examples)
        return columns | {"right": right}

    arrays = cached(results / "parents" / f"{name}-cut-shortlist.npz", measure)
    kept = np.random.default_rng(0).random(len(arrays["right"])) < _HIDDEN_SHARE
    columns = {key: values[kept] for key, values in arrays.items()}
    return columns, columns.pop("right"), np.full(kept.sum(), _HIDDEN_WEIGHT)


@cache
def vector_rows(name, data, results):
    """Return half of the judged rows, with the vectors' columns and a left-out second stage's."""
    whole = context_of(name, data, results)
    terms = whole.facts.terms[:: 1 + whole.size // _NAMES_FOR_CENTRE]
    embedder = TermEmbedder.fit(terms, Settings(encoder=ENCODER), torch.device("cpu"), SILENT)
    context, parts = replace(whole, vectors=PretrainedVectors(embedder)), []
    second = second_stage(data, results, family_of(name))
    for relation, columns, right in judged_pairs(name, shortlist(name, data, results)):
        some = {key: values[::_EVERY_NTH_ROW] for key, values in columns.items()}
        if len(pairs := places_of(whole, some["pairs"])):
            cosines = registry.measure(context.along(relation), pairs, [Vectors])
            cosines["second stage"] = second.logits(some)
            parts.append((cosines, right[::_EVERY_NTH_ROW], np.ones(len(pairs))))
    return joined(parts)


def fit_second(columns, right, weights):
    """Fit on judged rows. They are few, so each step sees only some of a row's columns."""

    def thinned(batch):
        return torch.nn.functional.dropout(batch, _DROPPED)

    fit = fit_perceptron(columns, right, weights, 500, thinned, (0.05, 0.02), units=32)
    # The penalties leave its log odds too small, on ontologies that it has not seen.
    return replace(fit, weights=_GAIN * fit.weights, biases=_GAIN * fit.biases)


def others(family):
    return [name for name in FILES if family_of(name) != family]


@cache
def second_stage(data, results, left_out=None):
    """Return the second stage, fitted on the rows of all but one family of ontologies."""
    names = others(left_out)
    rows = [judged_rows(name, data, results) for name in names]
    rows += [hidden_rows(name, data, results) for name in names if name not in _ONLY_JUDGED]
    return fit_second(*joined(rows))


def vectors_stage(data, results, left_out=None):
    """Return a logistic regression on the second stage's log odds and the vectors' columns."""
    columns, right, _ = joined([vector_rows(name, data, results) for name in others(left_out)])
    ranges, matrix = standardised(columns)
    ranges[-1, [0, 2]] = -_ANY_ODDS, _ANY_ODDS
    fit = LogisticRegression().fit(matrix.numpy(), right)
    return Perceptron(list(columns), ranges, fit.coef_.T, fit.intercept_, np.zeros(0))


def rankers(name, data, results):
    """Return both stages, as fitted without any edge or row of this ontology's family."""
    first = first_stage(fold_of(name), data, results)
    return first | {"judged": second_stage(data, results, family_of(name))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    places = options.data, options.results
    later = {"judged": second_stage(*places), "vectors": vectors_stage(*places)}
    path = resources.files("hexlearn.curation.ranking") / "parents.json"
    write(path, first_stage((), *places) | later)


if __name__ == "__main__":
    main()
