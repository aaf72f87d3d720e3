"""What every signal declares: what it needs, its candidates, its columns and its sentences."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexlearn.curation.ranking.graph_context import GraphContext, Need
from hexlearn.curation.ranking.pairwise import group_maxima
from hexlearn.curation.ranking.result import Columns
from hexlearn.graph.edges import Pairs, as_pairs
from hexlearn.graph.lookup import display_name

MOST_PRECEDENTS = 3


class Clause(NamedTuple):
    """Something to tell a curator about one pair, for the edge or against it."""

    row: int
    text: str
    supports: bool = True


class Pattern(NamedTuple):
    """The naming pattern of one pair, and existing edges of that pattern, as "a is_a b"."""

    row: int
    name: str
    precedents: tuple[str, ...]


class Signal(ABC):
    """Looks at some pairs of a source and a possible parent.

    Work that the columns and the sentences share belongs in a ``cached_property``.

    Attributes:
        needs: Where the context lacks any of this, the signal is left out.
        costly: Whether it is too slow for every candidate, and reads only the likelier ones.
    """

    needs: ClassVar[Need] = Need.NOTHING
    costly: ClassVar[bool] = False

    def __init__(self, context: GraphContext, pairs: Pairs) -> None:
        self.context, self.text, self.pairs = context, context.term_text, pairs
        self.sources, self.targets = pairs.T
        self.back = pairs[:, ::-1]

    @classmethod
    def candidates(cls, context: GraphContext, count: int) -> Pairs:
        """Return the pairs that it puts forward. ``count`` is the most for one term."""
        return as_pairs([])

    @abstractmethod
    def columns(self) -> Columns:
        """Return the numbers that a ranker reads, by name, with a value for each pair."""

    def clauses(self) -> Iterable[Clause]:
        """Return what it has to say of the pairs."""
        return ()

    def patterns(self) -> Iterable[Pattern]:
        """Return the patterns by which a curator can decide several rows together."""
        return ()

    def kept(self, implies: bool) -> Columns:
        """Return the figures that :meth:`recall` needs, since a list is made without the model.

        Args:
            implies: Whether the pairs are implications, as against exclusions.
        """
        return {}

    @staticmethod
    def recall(figures: Mapping[str, Any], implies: bool) -> Iterable[tuple[str, bool]]:
        """Return clauses on one pair's kept figures, each with whether it supports the relation."""
        return ()

    def name(self, label: int) -> str:
        """Return a label's name, for a sentence."""
        return display_name(self.context.facts.terms[label])

    def behind_best(self, values: NDArray) -> NDArray:
        """Return how far each value lies below the best of its source's."""
        return values - group_maxima(self.sources, values, self.context.size, -np.inf)[self.sources]


def rows_of(flags: NDArray) -> Iterator[int]:
    """Yield the rows at which an array is not 0."""
    yield from np.flatnonzero(flags).tolist()
