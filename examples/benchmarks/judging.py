"""Blind sheets of suggested parents, and the verdicts on them."""

import csv
import textwrap
from pathlib import Path

from hexlearn.curation.ranking.graph_context import GraphContext

VERDICTS = Path(__file__).with_name("judged")
_DEFINITION, _CHILDREN = 230, 4


def verdicts(name, folder="parents"):
    """Return the verdict on each ``(source, relation, target)`` of an ontology."""
    if not (path := VERDICTS / folder / f"{name}.tsv").exists():
        return {}
    with path.open(encoding="utf-8", newline="") as stream:
        rows = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {(row["source"], row["relation"], row["target"]): row["verdict"] for row in rows}


def describe(context: GraphContext, number, source, relation, target):
    """Return a row as a judge sees it: no score, no rank and no reason."""
    graph = context.facts

    def names(matrix, label, most=None):
        found = matrix.indices[matrix.indptr[label] : matrix.indptr[label + 1]].tolist()
        shown = [graph.terms[each].name or graph.labels[each] for each in found[:most]]
        return "; ".join(shown) + f" (+{len(found) - len(shown)})" * (len(found) > len(shown))

    def line(label, *more):
        parts = [textwrap.shorten(graph.terms[label].definition, _DEFINITION, placeholder="…")]
        lists = (("is_a", is_a.parents), ("part_of", part_of.direct))
        found = [(title, names(matrix, label)) for title, matrix in lists]
        parts += [f"{title}: {text}" for title, text in (*found, *more) if text]
        return " | ".join(filter(None, parts))

    is_a, part_of = context.along("is_a"), context.along("part_of")
    first, second = graph.index[source], graph.index[target]
    members = names(context.along(relation).members, second, _CHILDREN)
    below = "parts" if relation == "part_of" else "children"
    return (
        f"{number}. {graph.terms[first].name} [{relation}] {graph.terms[second].name}\n"
        f" S: {line(first)}\n T: {line(second, (below, members))}\n"
    )
