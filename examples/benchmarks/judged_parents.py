"""Measure the lists of missing parents against verdicts, each by a fit that never saw the ontology.

    python examples/benchmarks/judged_parents.py DATA [--only TASK ...] [--results DIR]

Listed rows that have no verdict in ``judged/lists`` are written to ``DIR/sheets``. Judge them by
``judged/README.md``, into a ``.verdicts`` file beside each sheet, and run this again.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import fit_parents
import judging
import ontologies
from fit_first_stage import candidates_of, without_balls
from harness import Results, print_table
from hexlearn.curation.missing import ListOptions, choose_rows
from hexlearn.curation.ranking.pairwise import find
from hexlearn.curation.ranking.parents import closer_look
from hexlearn.curation.ranking.scoring import rank_ontology
from hexlearn.curation.text.term_text import word_hash
from hexlearn.graph.edges import Edges, pair_keys
from hexlearn_ontologies.records import Term
from ontologies import family_of

EIGHT = (
    *("hp-2025", "eco-2024", "fypo-2016", "to-2020"),
    *("pato-simple", "envo-2019", "so-2024", "cl-2019"),
)
_FIRST, _SAMPLE, _EARLIER = 40, 40, 140
_STATED = re.compile(r"[^.]*? that is part of (?:an?|the) ([^.,(]*)(?:\((\w+:\d+)\))?(.*)")


def lists_of(name, data, results, graph=None, label=None, seed=0):
    """Return the rows of ``--top 40`` and of the default list."""
    graph = graph or ontologies.graph_of(name, data, results)
    context = ontologies.context_of(graph, results, label or name, seed)
    ranking = rank_ontology(context, fit_parents.rankers(name, data, results), ["implication"])
    return {
        title: [
            (row.source, row.relation, row.target, row.confidence)
            for row in choose_rows(context.facts, ranking, ListOptions("implication", top)).rows
        ]
        for title, top in (("first", _FIRST), ("default", None))
    }


def stored_lists(name, data, results):
    found = Results(results / "lists").get(name, lists_of, name, data, results)
    first, default = ({tuple(row[:3]): row[3] for row in found[key]} for key in found)
    # A sample by hash stays much the same when a list changes a little.
    return first, default, sorted(default, key=lambda row: word_hash(" ".join(row)))[:_SAMPLE]


def judged_lists(name, data, results):
    """Return the verdicts on an ontology's lists, or None after writing a sheet of the rest."""
    first, _, sample = stored_lists(name, data, results)
    sheet = results / "sheets" / f"{name}.txt"
    if sheet.with_suffix(".verdicts").exists():
        judging.record(sheet, name, "lists")
    verdicts = judging.verdicts(name, "lists")
    if open_rows := {*first, *sample} - verdicts.keys():
        judging.write_sheet(sheet, ontologies.graph_of(name, data, results), open_rows)
        return print(f"{sheet}: {len(open_rows)} rows to judge")
    return {row: verdict == "right" for row, verdict in verdicts.items()}


def kept(name, data, results):
    """Of the right rows of earlier rankers, which the default list has, or has a sharper row of."""
    graph, default = ontologies.graph_of(name, data, results), stored_lists(name, data, results)[1]
    earlier = [*judging.verdicts(name).items()][: _EARLIER * (name in EIGHT)]
    above = {
        (source, graph.labels[label])
        for source, _, target in default
        for label in graph.ancestors[[graph.index[target]]].indices
    }
    return [row[::2] in above for row, verdict in earlier if verdict == "right"]


def precision(data, results):
    """Print the shares of right rows. Only the sample counts where a figure is of a whole list."""
    verdicts = {name: judged_lists(name, data, results) for name in (*EIGHT, "go-2019")}
    if None in verdicts.values():
        return
    table = {}
    for name, right in verdicts.items():
        first, default, sample = stored_lists(name, data, results)
        table[name] = {
            "Right of the first 40": [right[row] for row in first],
            "Right in the sample": [right[row] for row in sample],
            "Stated": [default[row] for row in sample],
            **{
                f"Right from {floor} up": [right[row] for row in sample if default[row] >= floor]
                for floor in (0.6, 0.8)
            },
            "Earlier right rows kept": kept(name, data, results),
        }
    headings = list(table[name])
    table["The first eight"] = {
        key: [value for name in EIGHT for value in table[name][key]] for key in headings
    }
    rows = [
        [
            name,
            f"{len(stored_lists(name, data, results)[1]):,}" if name in verdicts else "",
            *(f"{100 * np.mean(each):.0f} ({len(each)})" if each else "" for each in row.values()),
        ]
        for name, row in table.items()
    ]
    print_table(["Ontology", "Rows", *headings], rows)


def stated_wholes(data, results):
    """Print how many of the Plant Ontology's missing "that is part of a Y" the default list has."""
    graph, default = (
        each("po-2026", data, results) for each in (ontologies.graph_of, stored_lists)
    )
    ids, stated = {term.name: term.id for term in graph.terms}, []
    for term in graph.terms:
        if (found := _STATED.match(term.definition)) and not found[3].startswith(" or "):
            whole = found[2] or ids.get(found[1].strip())
            if whole in graph.index and not graph.entails(term.id, whole):
                stated.append((term.id, "part_of", whole))
    missed = [row for row in stated if row not in default[1]]
    print(f"\nOf {len(stated)} stated wholes, the list lacks {len(missed)}: {missed}")


def steadiness(data, results):
    """Print how many of the first 40 rows stay after four new terms and another seed."""
    for name in ("po-2026", "so-2024", "cl-2019"):
        graph = ontologies.graph_of(name, data, results)
        size, edges = len(graph.labels), graph.asserted_implications
        parents = np.random.default_rng(0).choice(size, 4, replace=False).tolist()
        new = [
            Term(f"{old.id}9", f"lesser {old.name}", f"A small {old.name}.")._replace(
                namespace=old.namespace
            )
            for old in (graph.terms[parent] for parent in parents)
        ]
        groups = edges.by_origin()
        groups["is_a"] = [*groups["is_a"].tolist(), *enumerate(parents, size)]
        edited = replace(graph, terms=(*graph.terms, *new), asserted_implications=Edges.of(groups))
        after = lists_of(name, data, results, edited, f"{name}-edited", seed=1)["first"]
        first = stored_lists(name, data, results)[0]
        print(f"{name}: {sum(row[:3] in first for row in after)} of the first {len(first)} stay")


def blind_odds(name, data, results):
    """Return the log odds of the ontology's judged rows, with the balls left out of both stages."""
    context = fit_parents.context_of(name, data, results)
    rankers = fit_parents.rankers(name, data, results)
    found, odds = without_balls(candidates_of(name, context, results)), []
    logits = [each.first_stage(rankers) for each in found]
    shortlist = fit_parents.shortlist(name, data, results)
    for relation, columns, _ in fit_parents.judged_pairs(name, shortlist):
        if len(pairs := fit_parents.places_of(context, columns["pairs"])):
            which = [each.context.relation for each in found].index(relation)
            rows = find(pair_keys(found[which].pairs), pair_keys(pairs))
            odds.append(rankers["judged"].logits(closer_look(found, logits, which, rows)))
    return np.concatenate(odds)


def signals(data, results):
    """Print the average precision on each ontology's judged rows, by some of the signals."""
    table = {}
    for name in ontologies.FILES:
        columns, right, _ = fit_parents.judged_rows(name, data, results)
        second = fit_parents.second_stage(data, results, family_of(name))
        scores = {
            "Any order": np.zeros(len(right)),
            "First stage": columns["first stage"],
            "Both stages": second.logits(columns),
            "Without the balls": blind_odds(name, data, results),
        }
        table[name] = [average_precision_score(right, each) for each in scores.values()]
        cosines, right, _ = fit_parents.vector_rows(name, data, results)
        third = fit_parents.vectors_stage(data, results, family_of(name))
        with_vectors = average_precision_score(right, third.logits(cosines))
        table[name].append(with_vectors - average_precision_score(right, cosines["second stage"]))
    table["Mean"] = np.mean([*table.values()], axis=0)
    rows = [[name, *(f"{value:.3f}" for value in row)] for name, row in table.items()]
    print_table(["Ontology", *scores, "Gain from MiniLM"], rows)


def main():
    tasks = {task.__name__: task for task in (precision, stated_wholes, steadiness, signals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", default=list(tasks), choices=tasks)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    for name in options.only:
        tasks[name](options.data, options.results)


if __name__ == "__main__":
    main()
