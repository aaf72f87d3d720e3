"""Whether the two names differ by a contrast, or the ontology calls the terms opposites."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.pairwise import among, distinct, lengths
from hexlearn.curation.ranking.result import Columns
from hexlearn.curation.signals.base import MOST_PRECEDENTS, Clause, Pattern, Signal, rows_of
from hexlearn.curation.text.axes import Kind, against
from hexlearn.curation.text.contrasts import Swaps
from hexlearn.errors import plural
from hexlearn.graph.edges import Mask, Pairs, as_pairs
from hexlearn.graph.exclusions import share_descendant

_SMALL_FAMILY = 4


class _Record(NamedTuple):
    """The minimal pairs that have one contrast: their number, and two kinds of them."""

    cases: int = 0
    stated: Pairs = as_pairs([])
    overlapping: Pairs = as_pairs([])


class OpposedNames(Signal):
    """Nothing is both a "mature T cell" and an "immature T cell"."""

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the stated opposites, the minimal pairs, and opposed names in a small family."""
        contrasts, children = context.contrasts, context.children
        small = children[np.flatnonzero(lengths(children) <= _SMALL_FAMILY)]
        siblings = as_pairs(np.transpose(sparse.triu(small.T @ small, 1).nonzero()))
        opposed = siblings[contrasts.between(siblings).kinds >= Kind.QUALITY]
        return distinct(context.facts.opposites, contrasts.minimal_pairs, opposed)

    def columns(self) -> Columns:
        """Return the kind of contrast, and how the graph treats other pairs that have it."""
        kinds, records = self._swaps.kinds * self._minimal, self._records
        tells_which = np.isin(self._swaps.kinds, (Kind.NUMBER, Kind.PLACE))
        cases = np.array([each.cases for each in records])
        overlapping = np.array([len(each.overlapping) for each in records])
        stated = np.array([len(each.stated) for each in records])
        return {
            **{f"{kind.name.lower()} alone": kinds == kind for kind in Kind if kind},
            "other words differ too": ~self._minimal,
            "they concern two things": self._is_in_tail & tells_which,
            "they concern two sorts": self._is_in_tail & ~tells_which,
            "stated opposites": self._opposites,
            "contrast stated elsewhere": np.log1p(stated),
            "contrast overlaps elsewhere": np.sqrt(overlapping / (cases + 1)),
        }

    def clauses(self) -> Iterator[Clause]:
        """Name the contrast, and give the other pairs that have it."""
        for row in rows_of(self._opposites):
            yield Clause(row, "the ontology states that they are opposites")
        for row in rows_of(self._swaps.kinds):
            words = against(*self.context.contrasts.spell(self._swaps.words[row]))
            yield Clause(row, f"their names differ{' only' * bool(self._minimal[row])} by {words}")
            cases, _, overlapping = self._records[row]
            if stated := len(self._precedents(row)):
                said = "{} other pair[|s] that differ[s|] so [is|are] disjoint or opposite here"
                yield Clause(row, plural(stated, said))
            if len(overlapping):
                first, second = map(self.name, overlapping[0])
                said = f"{{}} of the {cases:,} pairs that differ so [has|have] a common descendant"
                example = f', as "{first}" and "{second}" do'
                yield Clause(row, plural(len(overlapping), said) + example, False)
        for row in rows_of(self.columns()["they concern two things"]):
            yield Clause(row, "they concern different things, and one case may concern both", False)
        for row in rows_of(~self._opposites & (self._swaps.kinds == 0)):
            yield Clause(row, "their names hold no known contrast", False)

    def patterns(self) -> Iterator[Pattern]:
        """Group the pairs by their contrast."""
        for row in rows_of(self._swaps.kinds):
            name = f"names differ by {self.context.contrasts.pattern(self._swaps.words[row])}"
            axioms = map(self._axiom, self._precedents(row)[:MOST_PRECEDENTS])
            yield Pattern(row, name, tuple(axioms))

    @cached_property
    def _swaps(self) -> Swaps:
        return self.context.contrasts.between(self.pairs)

    @cached_property
    def _minimal(self) -> Mask:
        return self.context.contrasts.differ_in_one_word(self.pairs)

    @cached_property
    def _is_in_tail(self) -> Mask:
        """Whether a word such as "of" comes first. A "defect of the left lung" may be of both."""
        names, found = self.text.name_tokens, np.zeros(len(self.pairs), bool)
        for row in rows_of(self._swaps.found):
            word = self.context.contrasts.spell(self._swaps.words[row])[0].split()[0]
            before = takewhile(word.__ne__, names[self.sources[row]])
            found[row] = not self.context.contrasts.joining.isdisjoint(before)
        return found

    @cached_property
    def _opposites(self) -> Mask:
        return among(np.sort(self.pairs, axis=1), self.context.facts.opposites)

    @cached_property
    def _records(self) -> list[_Record]:
        records, contrasts = self.context.table(_records), self.context.contrasts
        return [
            records.get(contrasts.pattern(swap), _Record()) if kind else _Record()
            for swap, kind in zip(self._swaps.words, self._swaps.kinds, strict=True)
        ]

    def _precedents(self, row: int) -> Pairs:
        stated = self._records[row].stated
        others: Pairs = stated[(stated != np.sort(self.pairs[row])).any(axis=1)]
        return others

    def _axiom(self, pair: NDArray) -> str:
        verb = "disjoint_from" if self.context.partners[pair[0], pair[1]] else "is_opposite_of"
        return f"{self.name(pair[0])} {verb} {self.name(pair[1])}"


def _records(context: GraphContext) -> dict[str, _Record]:
    contrasts, edges = context.contrasts, context.edges.pairs
    pairs, places = contrasts.minimal_pairs, defaultdict(list)
    for place, swap in enumerate(contrasts.between(pairs).words):
        places[contrasts.pattern(swap)].append(place)
    stated, overlap = (
        among(pairs, contrasts.stated),
        share_descendant(pairs, edges, context.ancestors),
    )
    return {
        pattern: _Record(len(rows), pairs[rows][stated[rows]], pairs[rows][overlap[rows]])
        for pattern, rows in places.items()
    }
