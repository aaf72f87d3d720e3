"""What the graph and its text say about pairs of labels. No model is needed."""

from collections.abc import Callable
from enum import Flag, auto
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.text.contrasts import Contrasts
from hexlearn.curation.text.templates import Templates
from hexlearn.curation.text.term_text import EditCounts, Keys, TermText, edits
from hexlearn.graph.edges import Edges, Mask, Pairs, adjacency, as_pairs, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name

Table = TypeVar("Table")


class Need(Flag):
    """What a signal cannot do without, besides the graph."""

    NOTHING = 0
    TEXT = auto()
    """Labels with names."""
    BALLS = auto()
    """The model's points and balls."""
    NESTING = auto()
    """A ball for the source too, which a new term lacks."""
    ROWS = auto()
    """The labels of training rows."""
    ALL_CANDIDATES = auto()
    """The candidates of every term at once, so that they can be counted."""


class GraphContext:
    """A graph's facts, with tables that are built when first used.

    Attributes:
        facts: The implications and the declared exclusions. Assumed exclusions are not facts.
        unfair: What may put candidates forward but gives no columns, since it was trained on the
            edges that a ranker is fitted to find.
    """

    facts: HexGraph
    term_text: TermText
    unfair: Need = Need.NOTHING

    def __init__(self, facts: HexGraph, ids_are_names: bool = True) -> None:
        self.facts, self.term_text = facts, TermText(facts.terms, ids_are_names)

    @property
    def size(self) -> int:
        """The number of labels."""
        return len(self.facts.labels)

    @property
    def has(self) -> Need:
        """What it offers to the signals."""
        return Need.ALL_CANDIDATES | (
            Need.TEXT if self.term_text.name_lengths.any() else Need.NOTHING
        )

    @property
    def edges(self) -> Edges:
        """The asserted implications."""
        return self.facts.asserted_implications

    @property
    def ancestors(self) -> sparse.csr_array:
        """Row ``i`` holds label ``i`` and all that it implies."""
        return self.facts.ancestors

    def holds(self, pairs: Pairs) -> Mask:
        """Return which pairs follow from the edges already."""
        return lookup(self.ancestors, *pairs.T)

    def spell_edge(self, place: int) -> str:
        """Return one of :attr:`edges` in words, such as ``viola is_a string instrument``."""
        source, target = (display_name(self.facts.terms[end]) for end in self.edges.pairs[place])
        return f"{source} {self._origins[place]} {target}"

    def table(self, make: Callable[["GraphContext"], Table]) -> Table:
        """Return ``make(self)``, made only once. A signal keeps its own tables so."""
        if make not in self._tables:
            self._tables[make] = make(self)
        table: Table = self._tables[make]
        return table

    @cached_property
    def parents(self) -> sparse.csr_array:
        """Row ``i`` holds the direct parents of label ``i``."""
        return adjacency(self.facts.minimal_implications.pairs, self.size)

    @cached_property
    def children(self) -> sparse.csr_array:
        """Row ``i`` holds the direct children of label ``i``."""
        return self.parents.T.tocsr()

    @cached_property
    def descendants(self) -> sparse.csr_array:
        """Row ``i`` holds label ``i`` and all that imply it."""
        return self.ancestors.T.tocsr()

    @cached_property
    def partners(self) -> sparse.csr_array:
        """Row ``i`` holds the labels declared disjoint from label ``i``."""
        pairs = self.facts.asserted_exclusions.pairs
        return adjacency(np.concatenate([pairs, pairs[:, ::-1]]), self.size)

    @cached_property
    def namespaces(self) -> NDArray[np.int64]:
        """A number for each label's namespace."""
        return np.unique([term.namespace for term in self.facts.terms], return_inverse=True)[1]

    @cached_property
    def templates(self) -> Templates:
        """The names that are built around other terms' names."""
        return Templates(self.facts, self.term_text.slots)

    @cached_property
    def contrasts(self) -> Contrasts:
        """The changes of wording that set siblings apart."""
        return Contrasts(self.facts, self.term_text)

    @property
    def hashes(self) -> dict[str, Keys]:
        """The hashes of each label's ``name`` and ``definition``."""
        return {"name": self.term_text.name_hashes, "definition": self.term_text.definition_hashes}

    @cached_property
    def entailed_edits(self) -> dict[str, EditCounts]:
        """For each of :attr:`hashes`, how often an edit leads from a term to an ancestor."""
        entailed = as_pairs(np.transpose(self.ancestors.nonzero()))
        return {name: EditCounts(edits(hashes, entailed)) for name, hashes in self.hashes.items()}

    @cached_property
    def _origins(self) -> list[str]:
        return self.edges.main_origins()

    @cached_property
    def _tables(self) -> dict[Any, Any]:
        return {}
