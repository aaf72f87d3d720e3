"""Blind sheets of suggested parents, and the verdicts on them."""

import csv
import json
import random
import textwrap
from pathlib import Path

from hexlearn.curation.ranking.graph_context import GraphContext

VERDICTS = Path(__file__).with_name("judged")
_COLUMNS = ("source", "source_name", "relation", "target", "target_name", "verdict", "cause")
_RUBRIC = ("right", "vague", "relation", "duplicate", "unsure", "wrong")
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


def write_sheet(path, graph, rows):
    """Write rows in random order, and beside them the key that :func:`record` needs."""
    rows, context = sorted(rows), GraphContext(graph.facts)
    random.Random(0).shuffle(rows)
    names = {label: graph.terms[graph.index[label]].name for row in rows for label in row[::2]}
    key = [(a, names[a], relation, b, names[b]) for a, relation, b in rows]
    lines = (describe(context, number, *row) for number, row in enumerate(rows, 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines), encoding="utf-8")
    path.with_suffix(".key").write_text(json.dumps(key), encoding="utf-8")


def record(sheet, name, folder="parents"):
    """Add the verdicts on a sheet, which stand beside it in lines such as ``7 vague level``."""
    key = json.loads(sheet.with_suffix(".key").read_text(encoding="utf-8"))
    lines = sheet.with_suffix(".verdicts").read_text(encoding="utf-8").splitlines()
    given = {int(number): rest for number, *rest in map(str.split, filter(None, lines))}
    known, path = verdicts(name, folder), VERDICTS / folder / f"{name}.tsv"
    new = [] if known else [_COLUMNS]
    for number, row in enumerate(key, 1):
        verdict, cause, *_ = *given[number], ""
        assert verdict in _RUBRIC, f"{sheet}: row {number}"
        if (row[0], row[2], row[3]) not in known:
            new.append((*row, verdict, cause))
    path.parent.mkdir(exist_ok=True)
    with path.open("a", encoding="utf-8", newline="") as stream:
        stream.writelines("\t".join(row) + "\n" for row in new)
