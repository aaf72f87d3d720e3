"""Fit the first stage of the ranking of parents, on edges hidden in public ontologies."""

from dataclasses import replace

import numpy as np
import torch

import ontologies
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.ranking.parents import Candidates
from ontologies import FILES, family_of
from perceptrons import fit_perceptron, joined, read, write

FOLDS = (
    ("go", "so", "physh", "eco"),
    ("hp", "po", "pato", "cl"),
    ("mondo", "envo", "fypo", "to", "uberon"),
)
"""The first stage is costly to fit, so it leaves several ontologies out at a time."""

BALLS = ("depth", "ball", "point", "belief")
"""The first words of the columns of the balls' signal."""

_TERMS_WITHOUT_GAP, _EXAMPLES, _EDGES = 1_500, 25_000, 400


def cached(path, compute):
    """Return the arrays in a file, which ``compute`` makes if it is not there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **compute())
    with np.load(path) as stored:
        return dict(stored)


def packed(found):
    return {
        f"{each.context.relation}/{name}": values
        for each in found
        for name, values in {"pairs": each.pairs, **each.columns}.items()
    }


def part(arrays, relation):
    prefix = f"{relation}/"
    return {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}


def candidates_of(name, context, results):
    """Return ``Candidates.of(context)``, measured only once."""
    arrays = cached(results / "parents" / f"{name}.npz", lambda: packed(Candidates.of(context)))
    parts = ((relation, part(arrays, relation)) for relation in context.relations)
    return [Candidates(context.along(name), own.pop("pairs"), own) for name, own in parts if own]


def hidden_edges(name, data, results):
    """Return the candidates of the ontology without a tenth of its edges, and which are those."""

    def measure():
        whole = ontologies.graph_of(name, data, results)
        graph, hidden = ontologies.cut(whole)
        share = min(1, _TERMS_WITHOUT_GAP / len(graph.labels))
        with_gap = np.isin(np.arange(len(graph.labels)), hidden.pairs[:, 0])
        sources = with_gap | (np.random.default_rng(0).random(len(with_gap)) < share)
        context = ontologies.context_of(graph, results, f"{name}-cut").narrowed(sources)
        found = Candidates.of(context)
        for each in found:
            pairs, relation = each.pairs, each.context.relation
            right = among(pairs, hidden.pairs[hidden.having([relation])])
            # A pair that is true only because it follows from a hidden edge teaches nothing.
            fair = right | ~GraphContext(whole).along(relation).holds(pairs)
            weights = fair * np.where(with_gap[pairs[:, 0]], 1, share**-0.5)
            each.columns.update({"right": right, "weight": weights})
        return packed(found)

    return cached(results / "parents" / f"{name}-cut.npz", measure)


def sampled(cases, random):
    """Keep every hidden edge and a weighted sample of the rest, most of which is plainly wrong."""
    columns = {name: x for name, x in cases.items() if name not in ("pairs", "right", "weight")}
    right, tempting = (
        cases["right"],
        ("differentia met", "no word added", "template share", "claimed"),
    )
    chances = 1 / (1 + columns["depth rank"].astype(float) ** 2)
    chances = np.max([chances, *(columns[name] for name in tempting)], axis=0)
    chances = np.where(right, 1, chances * min(1, _EXAMPLES / chances.sum()))
    kept = (cases["weight"] > 0) & (random.random(len(right)) < chances)
    # A large ontology counts for more than a small one, but not in proportion.
    weights = cases["weight"] / chances * min(1, np.sqrt(_EDGES / max(right.sum(), 1)))
    return {name: x[kept] for name, x in columns.items()}, right[kept], weights[kept]


def of_balls(name):
    return name.split()[0].removesuffix("s") in BALLS


def without_balls(found):
    """Return the candidates without the balls' columns. Both stages were fitted to do without."""
    return [
        replace(each, columns={name: x for name, x in each.columns.items() if not of_balls(name)})
        for each in found
    ]


def fit_first(columns, right, weights):
    """Fit on hidden edges. A fifth of the examples come without the balls, as in a trial."""
    balls = torch.tensor([of_balls(name) for name in columns])

    def blinded(batch):
        batch[: len(batch) // 5, balls] = 0
        return batch

    return fit_perceptron(columns, right, weights, max(600, len(right) // 64), blinded)


def first_stage(left_out, data, results):
    """Return the first stage of each relation, fitted without some families of ontologies."""
    path = results / "parents" / f"first-{'-'.join(left_out) or 'all'}.json"
    if not path.exists():
        names = [name for name in FILES if family_of(name) not in left_out and name != "cl-edit"]
        every, random = (
            [hidden_edges(name, data, results) for name in names],
            np.random.default_rng(0),
        )
        rankers = {}
        for relation in ("is_a", "part_of"):
            cases = filter(None, (part(each, relation) for each in every))
            rankers[relation] = fit_first(*joined([sampled(each, random) for each in cases]))
        write(path, rankers)
    return read(path)


def fold_of(name):
    return next(fold for fold in FOLDS if family_of(name) in fold)
