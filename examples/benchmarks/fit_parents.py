"""Fit the stages that rank an ontology's missing parents, and write ``parents.json``.

    python examples/benchmarks/fit_parents.py DATA [--results DIR]

Resumable: delete ``DIR/parents`` after a change to a signal.
"""

import argparse
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np
import torch

import judging
import ontologies
from fit_first_stage import (
    cached,
    candidates_of,
    first_stage,
    fold_of,
    of_balls,
    part,
)
from hexlearn.curation.ranking.parents import closer_look
from ontologies import FILES, family_of
from perceptrons import fit_perceptron, joined, write

_DROPPED = 0.5
_OTHER = {"is_a": "part_of", "part_of": "is_a"}


def shortlist(name, data, results, balls=True):
    """Return the second stage's columns, after a first that never saw the ontology."""

    def measure():
        context = ontologies.context_of(ontologies.graph_of(name, data, results), results, name)
        found, arrays = candidates_of(name, context, results), {}
        rankers = first_stage(fold_of(name), data, results, balls)
        logits = [each.first_stage(rankers) for each in found]
        for which, each in enumerate(found):
            if len(rows := each.shortlist(logits[which])):
                columns = closer_look(found, logits, which, rows)
                columns["pairs"] = np.array(context.facts.spell(each.pairs[rows]))
                arrays |= {f"{each.context.relation}/{key}": x for key, x in columns.items()}
        return arrays

    path = results / "parents" / f"{name}-shortlist{'' if balls else '-no-balls'}.npz"
    return cached(path, measure)


@cache
def judged_rows(name, data, results, balls=True):
    """Return the columns of the ontology's judged rows, which are right, and their weights."""
    verdicts, arrays, parts = judging.verdicts(name), shortlist(name, data, results, balls), []
    known = {row: verdict == "right" for row, verdict in verdicts.items()}
    # A verdict on one relation often settles the other too.
    known = {
        (source, _OTHER[relation], target): verdict == "relation"
        for (source, relation, target), verdict in verdicts.items()
        if verdict in ("right", "relation")
    } | known
    for relation in _OTHER:
        if columns := part(arrays, relation):
            keys = [(source, relation, target) for source, target in columns.pop("pairs").tolist()]
            rows = [at for at, key in enumerate(keys) if key in known]
            columns = {key: x[rows] for key, x in columns.items() if balls or not of_balls(key)}
            right = np.array([known[keys[at]] for at in rows], bool)
            parts.append((columns, right, np.ones(len(rows))))
    return joined(parts)


def fit_second(columns, right, weights):
    """Fit on judged rows. They are few, so each step sees only some of a row's columns."""

    def thinned(batch):
        return torch.nn.functional.dropout(batch, _DROPPED)

    return fit_perceptron(columns, right, weights, 500, thinned, (0.05, 0.006), units=32)


def rankers(data, results, left_out=None, balls=True):
    """Return every stage, fitted on all ontologies or on none of the family of one."""
    names = [name for name in FILES if not left_out or family_of(name) != family_of(left_out)]
    rows = joined([judged_rows(name, data, results, balls) for name in names])
    first = first_stage(fold_of(left_out) if left_out else (), data, results, balls)
    return first | {"judged": fit_second(*rows)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    path = resources.files("hexlearn.curation.ranking") / "parents.json"
    write(path, rankers(options.data, options.results))


if __name__ == "__main__":
    main()
