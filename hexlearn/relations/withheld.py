"""How many withheld constraints the geometry recovers by itself, with no reranker."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hexlearn.model.trained import Model
from hexlearn.relations.pairwise import best_partners, dense_dots, ranks_within
from hexlearn.relations.view import View

SHORTLIST = 10


@dataclass(frozen=True)
class Withheld:
    """Counts of withheld constraints.

    Attributes:
        nested: Implications whose balls lie one inside the other. None if labels are points.
        shortlisted: Implications whose parent is among the geometry's first ten for the child,
            other true ancestors aside.
        apart: Exclusions whose balls do not meet.
    """

    implications: int
    nested: int | None
    shortlisted: int
    exclusions: int
    apart: int | None


def count_recovered(model: Model, view: View) -> Withheld | None:
    """Return the counts, or None if nothing was withheld."""
    graph = model.constraints.withheld
    edges, exclusions = graph.asserted_implications.pairs, len(graph.asserted_exclusions)
    if not len(edges) and not exclusions:
        return None
    nested, apart = model.count_holding(graph) if view.geometry.has_balls else (None, None)
    known = view.facts.ancestors
    left, right = view.points, view.planes
    if model.targets is not None:
        # Instances lie deepest in the commonest labels, so a parent is sought by its direction.
        left, right = view.nearness
        known = known + view.descendants
    wrong = best_partners(left, right, known, SHORTLIST)
    score = partial(dense_dots, left, right)
    last = wrong[ranks_within(wrong[:, 0], score(wrong)) == SHORTLIST - 1]
    bars = np.full(view.size, -np.inf)
    bars[last[:, 0]] = score(last)
    shortlisted = int((score(edges) > bars[edges[:, 0]]).sum())
    return Withheld(len(edges), nested, shortlisted, exclusions, apart)
