"""What curators really added: a prior that was fitted on pairs of releases of public ontologies.

The ranker knows what a hidden edge looks like. The prior knows which of its candidates a later
release took up more often, or less, than their rank promised, and reorders them by that.
``examples/benchmarks/fit_history.py`` makes it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import lengths
from hexlearn.curation.signals import links
from hexlearn.graph.edges import Pairs

Tree = float | Sequence
"""A leaf's value, or a column's name, a threshold, and the trees for up to it and above it."""

_SHORTLIST, _LIKELY_TEMPLATE, _MONOTONE = 20_000, 0.3, 0.5
# The geometry's scale, and the relations that there are, differ from one ontology to the next.
_PARTICULAR = ("geometry", "related", "by ", "name edit on other relations")


@dataclass(frozen=True)
class HistoryPrior:
    """Boosted trees for the log odds of adoption, and the line that the ranker alone explains.

    Attributes:
        ontologies: Those whose releases it was fitted on.
        adopted: Over the pairs of releases, the least, median and greatest share of the candidates
            worth listing that were adopted. Each comes from a fit that never saw its ontology.
    """

    ontologies: Sequence[str]
    trees: Sequence[Tree]
    intercept: float
    slope: float
    adopted: Sequence[float] = ()

    def confidences(self, columns: Mapping[str, NDArray], sources: NDArray) -> NDArray[np.float64]:
        """Return the ranker's chances for the rows of :func:`evidence`, dealt out in a new order.

        A term's candidates all gain what its best one does. A release that adds a parent entails
        that one's ancestors too, so history would otherwise put those first.
        """
        order = np.lexsort((-columns["ranker"], sources))
        best = order[np.searchsorted(sources[order], sources)]
        corrected = columns["ranker"] + self.gains(columns)[best]
        # Adoption says which rows come first, but is far too low to say how likely they are.
        ranks = np.argsort(np.argsort(corrected, kind="stable"))
        return special.expit(np.sort(columns["ranker"]).astype(np.float64))[ranks]

    def gains(self, columns: Mapping[str, NDArray]) -> NDArray[np.float64]:
        """Return the part of each row's log odds that the ranker does not explain."""
        return self.log_odds(columns) - self.intercept - self.slope * columns["ranker"]

    def log_odds(self, columns: Mapping[str, NDArray]) -> NDArray[np.float64]:
        """Return the sum of the trees."""
        total = np.zeros(len(columns["ranker"]))
        pending = [(tree, np.arange(len(total))) for tree in self.trees]
        while pending:
            tree, rows = pending.pop()
            if isinstance(tree, Sequence):
                name, threshold, below, above = tree
                low = columns[name][rows].astype(np.float64) <= threshold
                pending += [(below, rows[low]), (above, rows[~low])]
            else:
                total[rows] += tree
        return total


@cache
def shipped_prior() -> HistoryPrior:
    """Return the prior that comes with hexlearn."""
    stored = resources.files(__package__).joinpath("history.json").read_bytes()
    return HistoryPrior(**json.loads(stored))


def evidence(
    context: GraphContext, pairs: Pairs, chances: NDArray, features: Mapping[str, NDArray]
) -> tuple[NDArray[np.intp], dict[str, NDArray]]:
    """Return the places of the candidates worth a second look, and the prior's columns for them.

    Args:
        chances, features: The ranker's, for all the candidates.
    """
    best = np.argsort(-chances, kind="stable")[:_SHORTLIST]
    rows = np.union1d(best, np.flatnonzero(features["template share"] > _LIKELY_TEMPLATE))
    columns = {name: x[rows] for name, x in features.items() if not name.startswith(_PARTICULAR)}
    for name, ends in (("other candidates", pairs[:, 0]), ("other claimants", pairs[:, 1])):
        columns[name] = np.log1p(np.bincount(ends, chances)[ends[rows]] - chances[rows])
    pairs, share = pairs[rows], columns["template share"]
    family = (share > _MONOTONE) * np.expm1(columns["template support"]) * (1 - share)
    columns["conditions met"], columns["conditions unmet"] = context.conditions.count(pairs)
    columns |= {
        "ranker": special.logit(chances[rows].clip(1e-12, 1 - 1e-12)),
        "parents": lengths(context.parents)[pairs[:, 0]],
        "missing family": np.log1p(family),
        "opposed": links.opposed(context.facts, pairs),
        "mirrored": links.mirrored(context.facts, pairs),
    }
    return rows, {name: np.asarray(values, np.float32) for name, values in columns.items()}
