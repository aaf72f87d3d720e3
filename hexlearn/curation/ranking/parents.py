"""Rank the missing parents of an ontology alone, in two stages that come fitted with hexlearn.

The first knows what an edge looks like, from edges that were hidden in public ontologies. The
second knows which of the first's favourites are right, from rows that were judged one by one.
``examples/benchmarks/fit_parents.py`` fits both, and writes ``parents.json``.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hexlearn.curation.ranking import levels
from hexlearn.curation.ranking.candidates import PER_TERM, possible_parents
from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import find, ranks_within
from hexlearn.curation.ranking.perceptron import Perceptron
from hexlearn.curation.ranking.result import CUTOFF, Columns, ScoredPairs
from hexlearn.curation.signals import registry
from hexlearn.graph.edges import Mask, Pairs, pair_keys

Rankers = Mapping[str, Perceptron]
"""The first stages ``is_a`` and ``part_of``, the second, ``judged``, and then ``vectors``."""

# Under these log odds the first stage has the last word, unless a definition claims the edge.
_HOPELESS, _CLAIMED = -6.0, 0.3
_STATED = 0.85
_LONGEST_SHORTLIST = 60_000
# Of the surest rows, one in twenty is still wrong for a reason that no signal sees.
_SUREST = 3.0


@dataclass(frozen=True)
class Candidates:
    """One relation's sorted candidates, with the columns that the first stage reads."""

    context: GraphContext
    pairs: Pairs
    columns: Columns

    @classmethod
    def of(cls, context: GraphContext, count: int = PER_TERM) -> list[Self]:
        """Find and measure those of each relation that has any."""
        found = []
        quick = [signal for signal in registry.SIGNALS if not signal.costly]
        for view in map(context.along, context.relations):
            if len(pairs := possible_parents(view, count)):
                columns = Columns()
                for signal in quick:  # half precision halves the largest thing in memory
                    measured = registry.measure(view, pairs, [signal])
                    columns |= {name: x.astype(np.float16) for name, x in measured.items()}
                found.append(cls(view, pairs, columns))
        return found

    def first_stage(self, rankers: Rankers) -> NDArray:
        """Return the log odds that each is an edge, had a tenth of the edges been hidden."""
        return rankers[self.context.relation or "is_a"].logits(self.columns)

    @property
    def is_stated(self) -> Mask:
        """Where the definition says so in the target's very name, and in a wording that holds.

        Of such judged rows that the second stage put under 0.55, over half were right.
        """
        return self._column("claimed exactly") >= _STATED

    @property
    def is_plain(self) -> Mask:
        """Where the source's definition claims the edge, or its name ends with the target's."""
        ends = self._column("name ends with target") * self._column("same head") > 0
        return (self._column("claimed") > _CLAIMED) | (ends & (self.context.relation != "part_of"))

    def _column(self, name: str) -> NDArray:
        return self.columns.get(name, np.zeros(len(self.pairs)))

    def shortlist(self, logits: NDArray) -> NDArray:
        """Return the places of those that are worth a closer look."""
        logits = np.where(self._column("claimed") > _CLAIMED, logits.clip(_HOPELESS / 2), logits)
        best = np.argsort(-logits, kind="stable")[:_LONGEST_SHORTLIST]
        return np.sort(best[logits[best] > _HOPELESS])


def closer_look(
    found: Sequence[Candidates], logits: Sequence[NDArray], which: int, rows: NDArray
) -> Columns:
    """Return the second stage's columns for some ``rows`` of one relation's candidates."""
    own, rival = found[which], np.zeros(len(rows))
    context, pairs = own.context, own.pairs[rows]
    for other, odds in zip(found, logits, strict=True):
        if other is not own:
            places = find(pair_keys(other.pairs), pair_keys(pairs))
            rival = np.sqrt(np.append(special.expit(odds), 0)[places])
    return (
        {name: values[rows] for name, values in own.columns.items()}
        | registry.measure(context, pairs, [each for each in registry.SIGNALS if each.costly])
        | levels.compare(context, own.pairs, logits[which], rows)
        | {
            "other relation's chance": rival,
            "part_of": np.full(len(rows), context.relation == "part_of"),
        }
    )


def score_parents(found: Sequence[Candidates], rankers: Rankers) -> ScoredPairs:
    """Return each pair once, with its likelier relation and the chance that it is right."""
    logits = [each.first_stage(rankers) for each in found]
    parts = [(np.zeros((0, 2), np.int32), np.zeros(0), np.zeros(0, str))]
    for which, each in enumerate(found):
        odds = logits[which].astype(np.float64)
        if len(rows := each.shortlist(odds)):
            columns = closer_look(found, logits, which, rows)
            odds[rows] = rankers["judged"].logits(columns)
            if Need.VECTORS in each.context.has:
                odds[rows] = rankers["vectors"].logits(columns | {"second stage": odds[rows]})
            odds = np.where(odds > 0, _SUREST * np.tanh(odds / _SUREST), odds)
        chances = special.expit(odds)
        chances = np.maximum(chances, each.is_stated * (CUTOFF + chances / 10))
        lifted = levels.lift(each.context, each.pairs, chances, each.is_plain)
        parts.append((each.pairs, lifted, np.full(len(odds), each.context.relation)))
    pairs, chances, relations = map(np.concatenate, zip(*parts, strict=True))
    scored = ScoredPairs(pairs, chances, relations, cutoff=CUTOFF)
    return scored[ranks_within(pair_keys(pairs), chances) == 0]
