"""Fit the confidence of suspect edges and of missing exclusions on judged rows, and measure it.

    python examples/benchmarks/suspects_and_exclusions.py DATA [--results DIR] [--record]

It writes ``judged.json``, and prints how each ontology's default lists fare under a fit that saw
no release of it. Listed rows that lack a verdict go to blind sheets in ``DIR/sheets``, and
``--record`` first takes in the verdicts beside those. Delete ``DIR/signs`` when a signal changes.
"""

import argparse
import zlib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np
from scipy import optimize, special

import judging
from fit_first_stage import cached
from hexlearn import HexGraph
from hexlearn.curation import exclusions, suspects
from hexlearn.curation.imports import imported
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.perceptron import Perceptron
from hexlearn.curation.ranking.result import CUTOFF
from hexlearn.curation.signals import registry
from ontologies import EARLIER, FILES, family_of, graph_of
from perceptrons import write

ONTOLOGIES = {"suspects": [*FILES, *EARLIER], "exclusions": [*FILES]}
RIGHT = {"suspects": ("wrong", "relation"), "exclusions": ("right",)}
"""A verdict is on the axiom, so a suspect is right where that is not."""

SPREAD = {"suspects": 1.5, "exclusions": 0.7}
"""The standard deviation of the prior on a weight, chosen by leaving ontologies out."""

SAMPLE = {"suspects": 40, "exclusions": 25}

BOUNDS = {
    # Released ontologies hold next to no edge with one of these signs.
    "under an opposite": (4.5, None),
    "only opposites differ": (3.5, None),
    "genus and whole are exchanged": (2.0, None),
    "definition names a distant whole": (5.0, None),
    # These order the edges that have no other sign. They find a parent picked by accident.
    "unlike its family": (0.3, None),
    "unlike and far": (0.3, None),
    "definition claims another": (0.3, None),
    "definition agrees": (None, -0.5),
    "stated opposites": (0, None),
    "completes a clique": (0, None),
    "contrast overlaps elsewhere": (None, -1.0),
}
"""Limits on weights that the verdicts cannot settle. No other sign of a suspect counts for it."""

# Model-labelled, from a reading of HPO 2019.
WRONG_EDGES = [
    *((f"Aplasia/Hypoplasia of the {toe} toe", "Absent toe") for toe in ("2nd", "4th", "5th")),
    ("Abnormality of the phalanges of the 2nd finger", "Triangular shaped phalanges of the hand"),
    ("Sclerosis of the proximal phalanx of the thumb", "Sclerosis of middle finger phalanx"),
    ("Bullet-shaped proximal phalanx of the thumb", "Bullet-shaped middle phalanges of the hand"),
]


@dataclass(frozen=True)
class Cases:
    """The rows that could be listed. ``right`` is NaN for those without a verdict."""

    graph: HexGraph
    rows: list
    columns: dict
    right: np.ndarray

    @classmethod
    def of(cls, kind, name, graph, results):
        def measure():
            context = GraphContext(graph)
            if kind == "exclusions":
                pairs = exclusions.possible_exclusions(context)
                columns = registry.measure(context, pairs, exclusions.SIGNALS)
                return columns | {"pairs": pairs, "relations": ["disjoint_from"] * len(pairs)}
            edges = graph.asserted_implications
            columns = suspects.signs(context, edges.pairs)
            return columns | {"pairs": edges.pairs, "relations": edges.main_origins()}

        arrays = cached(results / "signs" / f"{kind}-{name}.npz", measure)
        own = ~imported(graph)[arrays["pairs"]]
        own = own[:, 0] if kind == "suspects" else own.any(axis=1)
        columns = {key: values[own] for key, values in arrays.items()}
        axioms = zip(graph.spell(columns.pop("pairs")), columns.pop("relations"), strict=True)
        rows = [(source, str(relation), target) for (source, target), relation in axioms]
        verdicts = judging.verdicts(name, kind)
        right = [verdicts[row] in RIGHT[kind] if row in verdicts else np.nan for row in rows]
        return cls(graph, rows, columns, np.array(right, float))


def fit(kind, cases):
    """Return a logistic regression. A row counts once, however many releases have it."""
    names, judged = list(cases[0].columns), {}
    for each in cases:
        for at in np.flatnonzero(~np.isnan(each.right)):
            judged[each.rows[at]] = [each.right[at], 1, *(each.columns[x][at] for x in names)]
    table = np.array(list(judged.values()), float)
    right, matrix = table[:, 0], table[:, 1:]
    penalty = np.append(0, np.full(len(names), SPREAD[kind] ** -2))

    def loss(weights):
        logits = matrix @ weights
        value = (np.logaddexp(0, logits) - right * logits).sum() + penalty @ weights**2 / 2
        return value, matrix.T @ (special.expit(logits) - right) + penalty * weights

    free = (0 if kind == "suspects" else None, None)
    bounds = [(None, None), *(BOUNDS.get(name, free) for name in names)]
    weights = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    ranges = np.array([(0, 0, max(most, 1), 1) for most in matrix[:, 1:].max(axis=0)])
    return Perceptron(names, ranges, weights[1:, None], weights[:1], np.zeros(0))


def report(kind, cases, results):
    """Judge a sample of each list. A row's hash picks it, so a new fit keeps most of the sample."""
    print(f"\n{kind:12} verdicts listed sample right stated")
    pooled = []
    for name, own in cases.items():
        others = [each for key, each in cases.items() if family_of(key) != family_of(name)]
        chances = special.expit(fit(kind, others).logits(own.columns))
        listed = np.flatnonzero(chances >= CUTOFF)
        sample = sorted(listed, key=lambda at: zlib.crc32(str(own.rows[at]).encode()))
        sample = np.array(sample[: SAMPLE[kind]], int)
        if waiting := [own.rows[at] for at in sample if np.isnan(own.right[at])]:
            judging.write_sheet(results / "sheets" / kind / f"{name}.txt", own.graph, waiting)
        pooled.append(np.stack([own.right[sample], chances[sample]]))
        right, stated = pooled[-1].sum(axis=1)
        counts = (~np.isnan(own.right)).sum(), len(listed), len(sample), right
        print(f"{name:14}", *(f"{count:6.0f}" for count in counts), f"{stated:6.1f}")
    right, stated = np.concatenate(pooled, axis=1)
    for least, most in ((0.5, 0.8), (0.8, 1.01), (0.5, 1.01)):
        some = (stated >= least) & (stated < most)
        print(
            f"From {least} to {most:.1f}: {some.sum()} rows, {right[some].mean():.0%} right, "
            f"{stated[some].mean():.0%} stated"
        )


def ranks_of_wrong_edges(ranker, own):
    chances = special.expit(ranker.logits(own.columns))
    names = {term.id: term.name for term in own.graph.terms}
    places = {(names[row[0]], names[row[2]]): at for at, row in enumerate(own.rows)}
    for edge in WRONG_EDGES:
        chance = chances[places[edge]]
        print(f"{(chances >= chance).sum():5} {chance:.2f}", *edge, sep="  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    parser.add_argument("--record", action="store_true")
    options, fits = parser.parse_args(), {}
    graphs = {
        name: graph_of(name, options.data, options.results).facts for name in ONTOLOGIES["suspects"]
    }
    for kind, names in ONTOLOGIES.items():
        judged = (options.results / "sheets" / kind).glob("*.verdicts")
        for path in judged if options.record else ():
            judging.record(path, path.stem, kind)
            path.unlink()
        cases = {name: Cases.of(kind, name, graphs[name], options.results) for name in names}
        fits[kind] = fit(kind, list(cases.values()))
        report(kind, cases, options.results)
        if kind == "suspects":
            others = [each for name, each in cases.items() if family_of(name) != "hp"]
            for title, ranker in (("as shipped", fits[kind]), ("without HPO", fit(kind, others))):
                print(f"\nThe rank and confidence of HPO's wrong edges, {title}")
                ranks_of_wrong_edges(ranker, cases["hp-2019"])
    write(Path(str(resources.files("hexlearn.curation.ranking"))) / "judged.json", fits)


if __name__ == "__main__":
    main()
