"""What the graph and its text say about pairs of labels. No model is needed."""

import copy
from collections.abc import Callable
from enum import Flag, auto
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.text.contrasts import Contrasts
from hexlearn.curation.text.definitions import Definitions
from hexlearn.curation.text.templates import Analogies, Templates
from hexlearn.curation.text.term_text import EditCounts, Keys, TermText, edits
from hexlearn.graph.edges import IS_A, Edges, Mask, Pairs, adjacency, as_pairs, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name

Table = TypeVar("Table")

_SMALLEST_FITTED = 1_500  # the terms of the smallest ontology that the shipped rankers saw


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
    VECTORS = auto()
    """A pretrained model's vectors of the terms."""


class GraphContext:
    """A graph's facts, with tables that are built when first used.

    Attributes:
        facts: The implications and the declared exclusions. Assumed exclusions are not facts.
        unfair: What may put candidates forward but gives no columns, since it was trained on the
            edges that a ranker is fitted to find.
        relation: The one that is being ranked, or "" for every implication alike. See
            :meth:`along`.
        sources: The only labels whose parents are sought, if not all.
    """

    facts: HexGraph
    term_text: TermText
    unfair: Need = Need.NOTHING
    relation: str = ""
    sources: Mask | None = None

    def __init__(
        self, facts: HexGraph, ids_are_names: bool = True, text: TermText | None = None
    ) -> None:
        self.facts, self.term_text = facts, text or TermText(facts.terms, ids_are_names)

    @property
    def size(self) -> int:
        """The number of labels."""
        return len(self.facts.labels)

    @property
    def extent(self) -> int:
        """What a branch's size is set against. Ten terms are no catch-all, even among fifty."""
        return max(self.size, _SMALLEST_FITTED)

    @property
    def has(self) -> Need:
        """What it offers to the signals."""
        return Need.TEXT if self.term_text.name_lengths.any() else Need.NOTHING

    @property
    def relations(self) -> list[str]:
        """Those of ``is_a`` and ``part_of`` that the graph's edges use, or else just ""."""
        edges = self.facts.asserted_implications
        used = [name for name in ("is_a", "part_of") if edges.having([name]).any()]
        return used or ["" if len(edges) else "is_a"]

    def along(self, relation: str) -> Self:
        """Return the context in which to rank one relation. It shares this one's tables.

        Its :attr:`edges`, :attr:`ancestors` and :attr:`members` are that relation's alone, while
        :attr:`parents` and :attr:`children` follow ``is_a``.
        """
        views = self.table(_no_views)
        if relation not in views:
            views[relation] = self._with(relation=relation, _tables=self._tables)
        view: Self = views[relation]
        return view

    def narrowed(self, sources: Mask) -> Self:
        """Return the context in which only these labels get candidates."""
        return self._with(sources=sources)

    @cached_property
    def edges(self) -> Edges:
        """The asserted edges of the relation."""
        edges = self.facts.asserted_implications
        if not self.relation:
            return edges
        return edges[edges.having(IS_A if self.relation == "is_a" else [self.relation])]

    @cached_property
    def other_edges(self) -> Pairs:
        """The pairs that the source joins by any other relation."""
        edges = self.facts.asserted_implications
        others = edges.pairs[~among(edges.pairs, self.edges.pairs)]
        return np.concatenate([others, self.facts.other_relations.pairs])

    @cached_property
    def ancestors(self) -> sparse.csr_array:
        """Row ``i`` holds label ``i`` and all to which the relation leads from it."""
        if self.relation == "part_of":
            return sparse.csr_array(self.facts.wholes + sparse.eye_array(self.size, dtype=bool))
        return self.graph.ancestors

    @property
    def graph(self) -> HexGraph:
        """The facts or, for ``is_a``, those that bind it."""
        return self.facts.is_a if self.relation == "is_a" else self.facts

    @property
    def kinds(self) -> Self:
        """The context whose ancestors say what kind of thing a label is."""
        return self.along("is_a") if self.relation else self

    def holds(self, pairs: Pairs) -> Mask:
        """Return which pairs follow from the edges already."""
        return lookup(self.ancestors, *pairs.T)

    def spell_edge(self, place: int) -> str:
        """Return one of :attr:`edges` in words, such as ``viola is_a string instrument``."""
        source, target = (display_name(self.facts.terms[end]) for end in self.edges.pairs[place])
        return f"{source} {self.relation or self._origins[place]} {target}"

    def table(self, make: Callable[["GraphContext"], Table]) -> Table:
        """Return ``make(self)``, made only once for all relations. Signals keep their tables so."""
        if make not in self._tables:
            self._tables[make] = make(self)
        table: Table = self._tables[make]
        return table

    @cached_property
    def parents(self) -> sparse.csr_array:
        """Row ``i`` holds the direct parents of label ``i``."""
        return self.kinds.direct

    @cached_property
    def direct(self) -> sparse.csr_array:
        """Row ``i`` holds the ends of its edges, less those of ``is_a`` that a path repeats."""
        edges = self.edges if self.relation == "part_of" else self.graph.minimal_implications
        return adjacency(edges.pairs, self.size)

    @cached_property
    def members(self) -> sparse.csr_array:
        """Row ``i`` holds the direct children, or the direct parts, of label ``i``."""
        return self.direct.T.tocsr()

    @cached_property
    def children(self) -> sparse.csr_array:
        """Row ``i`` holds the direct children of label ``i``."""
        return self.parents.T.tocsr()

    @cached_property
    def descendants(self) -> sparse.csr_array:
        """Row ``i`` holds label ``i`` and all from which the relation leads to it."""
        return self.ancestors.T.tocsr()

    @cached_property
    def partners(self) -> sparse.csr_array:
        """Row ``i`` holds the labels declared disjoint from label ``i``."""
        pairs = self.graph.asserted_exclusions.pairs
        return adjacency(np.concatenate([pairs, pairs[:, ::-1]]), self.size)

    @cached_property
    def realms(self) -> NDArray[np.int64]:
        """The :attr:`namespaces` if no edge joins two, and otherwise 0 for every label."""
        ends = self.namespaces[self.facts.asserted_implications.pairs]
        return self.namespaces * bool(len(ends) and (ends[:, 0] == ends[:, 1]).all())

    @cached_property
    def namespaces(self) -> NDArray[np.int64]:
        """A number for each label's namespace."""
        return np.unique([term.namespace for term in self.facts.terms], return_inverse=True)[1]

    @cached_property
    def templates(self) -> Templates:
        """The names that are built around other terms' names."""
        return Templates(self.table(_analogies), self.holds)

    @property
    def contrasts(self) -> Contrasts:
        """The changes of wording that set siblings apart."""
        return self.table(_contrasts)

    @property
    def definitions(self) -> Definitions:
        """What the definitions claim."""
        return self.table(_definitions)

    @property
    def hashes(self) -> dict[str, Keys]:
        """The hashes of each label's ``name`` and ``definition``."""
        return {"name": self.term_text.name_hashes, "definition": self.term_text.definition_hashes}

    @cached_property
    def entailed_edits(self) -> dict[str, EditCounts]:
        """For each of :attr:`hashes`, how often an edit leads from a term to an ancestor."""
        entailed = as_pairs(np.transpose(self.ancestors.nonzero()))
        return {name: EditCounts(edits(hashes, entailed)) for name, hashes in self.hashes.items()}

    def _with(self, **changes: Any) -> Self:
        """Return a copy that has computed nothing yet."""
        other = copy.copy(self)
        for name in list(vars(other)):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(other)[name]
        vars(other).update(changes)
        return other

    @cached_property
    def _origins(self) -> list[str]:
        return self.edges.main_origins()

    @cached_property
    def _tables(self) -> dict[Any, Any]:
        return {}


def _no_views(context: GraphContext) -> dict[str, Any]:
    return {}


def _analogies(context: GraphContext) -> Analogies:
    return Analogies(context.facts, context.term_text.slots, context.along("is_a").holds)


def _definitions(context: GraphContext) -> Definitions:
    return Definitions(context.facts, context.term_text)


def _contrasts(context: GraphContext) -> Contrasts:
    return Contrasts(context.facts, context.term_text)
