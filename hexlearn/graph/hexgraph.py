"""The HEX graph: an immutable set of labels, implications and exclusions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from hexlearn.errors import HexlearnError, Note
from hexlearn.graph import closure, storage
from hexlearn.graph.edges import IS_A, Edges, Mask, Pairs, adjacency, as_pairs, lookup
from hexlearn.graph.exclusions import count_covering, share_descendant
from hexlearn.graph.lookup import LabelFinder
from hexlearn.graph.recipe import Recipe
from hexlearn.graph.validation import drop_self_loops, find_impossible, refuse_cycles
from hexlearn.io.files import StrPath
from hexlearn_ontologies.identifiers import USUAL_NAMES, short_id
from hexlearn_ontologies.records import Compound, Edge, Logic, Metadata, Term

if TYPE_CHECKING:
    import networkx


class Definition(NamedTuple):
    """A logical definition: the ids of its named classes, and its ``(relation, id)`` pairs."""

    genus: tuple[str, ...]
    differentia: tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False)
class HexGraph:
    """Labels with the implications and mutual exclusions between them.

    The graph keeps every asserted edge with its origins. :attr:`implications` and
    :attr:`exclusions` are the minimal view of them. Make one with :func:`hexlearn.build_hex`,
    :meth:`from_edges` or :meth:`load`.

    Attributes:
        terms: Each label's ``id``, ``name``, ``definition``, ``synonyms`` and ``namespace``.
        notes: What was dropped, merged or assumed in building it.
        retired: The source's obsolete terms, which are no labels.
        recipe: The options that it was built with.

    >>> graph = HexGraph.from_edges(
    ...     [("dog", "mammal"), ("mammal", "animal"), ("dog", "animal"), ("bird", "animal")],
    ...     exclusions=[("bird", "mammal"), ("bird", "dog")],
    ... )
    >>> graph.implications
    (('bird', 'animal'), ('dog', 'mammal'), ('mammal', 'animal'))
    >>> graph.exclusions
    (('bird', 'mammal'),)
    """

    terms: tuple[Term, ...]
    asserted_implications: Edges
    asserted_exclusions: Edges
    aliases: Mapping[str, str] = field(default_factory=dict)
    obsolete: frozenset[str] = frozenset()
    notes: tuple[Note, ...] = field(default=(), compare=False)
    # Declared, but some label implies both ends, so no prediction can obey them. See `is_a`.
    clashing_exclusions: Edges = field(default_factory=lambda: Edges.of({}), compare=False)
    # Stated by the source, but no implications here. Such a pair is seldom a missing parent.
    other_relations: Edges = field(default_factory=lambda: Edges.of({}), compare=False)
    logic: Logic = field(default=Logic(), compare=False)
    metadata: Metadata = field(default_factory=Metadata, compare=False)
    retired: tuple[Term, ...] = field(default=(), compare=False)
    recipe: Recipe = field(default=Recipe(), compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "aliases", MappingProxyType(dict(self.aliases)))

    @classmethod
    def validated(
        cls,
        terms: Sequence[Term],
        implications: Edges,
        exclusions: Edges,
        *,
        aliases: Mapping[str, str] | None = None,
        obsolete: Iterable[str] = (),
        notes: Iterable[Note] = (),
        other_relations: Edges | None = None,
        logic: Logic | None = None,
        metadata: Metadata | None = None,
        retired: Iterable[Term] = (),
        recipe: Recipe | None = None,
        strict: bool = False,
    ) -> HexGraph:
        """Check edges between term positions, and note those that had to go.

        A cycle is an error. So, if ``strict``, is an exclusion that makes a label impossible.
        """
        implications, exclusions, loops = drop_self_loops(terms, implications, exclusions)
        refuse_cycles(terms, implications)
        ancestors = closure.ancestors(implications.pairs, len(terms))
        impossible, clashes = find_impossible(terms, implications, exclusions, ancestors, strict)
        notes = (*notes, *loops, *clashes)
        graph = cls(
            tuple(terms),
            implications,
            exclusions[~impossible],
            aliases or {},
            frozenset(obsolete),
            notes,
            exclusions[impossible & exclusions.declared()],
            other_relations or Edges.of({}),
            logic or Logic(),
            metadata or Metadata(),
            tuple(retired),
            recipe or Recipe(),
        )
        graph.__dict__["ancestors"] = ancestors
        return graph

    @classmethod
    def from_edges(
        cls,
        implications: Iterable[tuple[str, str]] = (),
        exclusions: Iterable[tuple[str, str]] = (),
        labels: Iterable[str] = (),
    ) -> HexGraph:
        """Make a graph of just these ``(child, parent)`` and exclusive pairs.

        ``labels`` come first, in their order; labels named only by an edge follow, sorted.
        """
        implications, exclusions = list(implications), list(exclusions)
        named = sorted({label for pair in implications + exclusions for label in pair})
        index = {label: place for place, label in enumerate(dict.fromkeys([*labels, *named]))}
        return cls.validated(
            [Term(label) for label in index],
            Edges.of({"is_a": [(index[a], index[b]) for a, b in implications]}),
            Edges.of({"declared": [(index[a], index[b]) for a, b in exclusions]}, symmetric=True),
        )

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The label ids, in the order of every score matrix's columns."""
        return tuple(term.id for term in self.terms)

    @cached_property
    def index(self) -> Mapping[str, int]:
        """The position of each label id."""
        return MappingProxyType({label: place for place, label in enumerate(self.labels)})

    @property
    def implications(self) -> tuple[tuple[str, str], ...]:
        """The ``(specific, general)`` pairs of the minimal graph."""
        return self.spell(self.minimal_implications.pairs)

    @property
    def exclusions(self) -> tuple[tuple[str, str], ...]:
        """The mutually exclusive pairs of the minimal graph."""
        return self.spell(self.minimal_exclusions.pairs)

    @cached_property
    def ancestors(self) -> sparse.csr_array:
        """The boolean [labels, labels] closure: row ``i`` holds ``i`` and all that it implies."""
        return closure.ancestors(self.asserted_implications.pairs, len(self.terms))

    @cached_property
    def minimal_implications(self) -> Edges:
        """The implications that no other path repeats."""
        edges = self.asserted_implications
        return edges[closure.essential_implications(edges.pairs, self.ancestors)]

    @cached_property
    def minimal_exclusions(self) -> Edges:
        """The exclusions that no exclusion between their ancestors repeats."""
        edges = self.asserted_exclusions
        return edges[count_covering(edges.pairs, edges.pairs, self.ancestors) == 1]

    @cached_property
    def facts(self) -> HexGraph:
        """The graph without its assumed exclusions: only what a source states."""
        declared = self.asserted_exclusions.declared()
        if declared.all():
            return self
        return self.with_edges(exclusions=self.asserted_exclusions[declared])

    @cached_property
    def is_a(self) -> HexGraph:
        """The same labels with only ``is_a`` edges, and every exclusion that these leave possible.

        Annotations pass along all implications, but a curator's questions do not: a part of a
        tissue is no kind of tissue. The other implications are this graph's :attr:`links`.
        """
        groups = self.asserted_implications.by_origin()
        others = {name: groups.pop(name) for name in list(groups) if name not in IS_A}
        if not others:
            return self
        kinds, clashing = Edges.of(groups), self.clashing_exclusions
        ancestors = closure.ancestors(kinds.pairs, len(self.terms))
        impossible = share_descendant(clashing.pairs, kinds.pairs, ancestors)
        stated = (Edge(*pair, name) for name in others for pair in self.spell(others[name]))
        graph = replace(
            self,
            asserted_implications=kinds,
            asserted_exclusions=self.asserted_exclusions.union(clashing[~impossible]),
            clashing_exclusions=clashing[impossible],
            logic=replace(self.logic, edges=(*self.logic.edges, *stated)),
        )
        graph.__dict__["ancestors"] = ancestors
        return graph

    @cached_property
    def wholes(self) -> sparse.csr_array:
        """The boolean [labels, labels] matrix whose row ``i`` holds all that ``i`` is part of.

        A path leads there that has a ``part_of`` edge, and otherwise only ``is_a`` edges.
        """
        edges, size = self.asserted_implications, len(self.terms)
        both = edges.having([*IS_A, "part_of"])
        above = self.ancestors if both.all() else closure.ancestors(edges.pairs[both], size)
        parts = adjacency(edges.pairs[edges.having(["part_of"])], size)
        return self.is_a.ancestors @ parts @ above

    def holds(self, pairs: Pairs, part_of: Mask | bool = False) -> Mask:
        """Return which pairs follow from the edges as ``is_a`` or, where marked, as ``part_of``."""
        if not np.any(part_of):
            return self.is_a.implies(pairs)
        return np.where(part_of, lookup(self.wholes, *pairs.T), self.is_a.implies(pairs))

    @cached_property
    def links(self) -> Mapping[str, Pairs]:
        """For each relation that is no implication here, the positions of the pairs it joins."""
        index, found = self.index, defaultdict(list)
        used = {edge.origin for edge in self.logic.edges}.union(self.asserted_implications.names)
        remarks = (edge for edge in self.logic.remarks if edge.origin not in used)
        for source, target, relation in (*self.logic.edges, *remarks):
            if source in index and target in index:
                found[USUAL_NAMES.get(relation, relation)].append((index[source], index[target]))
        return {name: np.unique(as_pairs(found[name]), axis=0) for name in sorted(found)}

    @cached_property
    def opposites(self) -> Pairs:
        """The pairs that the source calls opposites, with the lower position first."""
        stated = [
            pairs
            for name, pairs in self.links.items()
            if "opposite" in name.lower()
            or short_id(self.metadata.relation(name).iri) == "RO:0002604"
        ]
        return np.unique(np.sort(np.concatenate([as_pairs([]), *stated]), axis=1), axis=0)

    @cached_property
    def definitions(self) -> Mapping[int, Definition]:
        """By position, each label's first definition as an intersection, less its nested parts."""
        found: dict[int, Definition] = {}
        for key, meaning in self.logic.definitions:
            if key in self.index and isinstance(meaning, Compound) and meaning.operator == "and":
                genus = tuple(part for part in meaning.operands if isinstance(part, str))
                differentia = tuple(
                    (USUAL_NAMES.get(part.relation, part.relation), part.operands[0])
                    for part in meaning.operands
                    if isinstance(part, Compound)
                    and part.operator in ("some", "count")
                    and isinstance(part.operands[0], str)
                )
                found.setdefault(self.index[key], Definition(genus, differentia))
        return found

    def entails(self, specific: str, general: str) -> bool:
        """Return whether the first label is the second, or implies it by a path of implications.

        Each is given by id, alias or name.

        >>> graph = HexGraph.from_edges([("violin", "bowed"), ("bowed", "string instrument")])
        >>> graph.entails("violin", "string instrument"), graph.entails("bowed", "violin")
        (True, False)
        """
        return bool(self.ancestors[self._finder.find(specific), self._finder.find(general)])

    @cached_property
    def _finder(self) -> LabelFinder:
        return LabelFinder(self)

    def close(self, targets: sparse.csr_array) -> sparse.csr_array:
        """Add to each row of a boolean [instances, labels] matrix all that its labels imply."""
        closed = sparse.csr_array(targets, dtype=bool) @ self.ancestors
        closed.sum_duplicates()
        return closed

    def implies(self, pairs: Pairs) -> Mask:
        """Return where the first label of a pair of positions is, or implies, the second."""
        return lookup(self.ancestors, pairs[:, 0], pairs[:, 1])

    def excludes(self, pairs: Pairs) -> Mask:
        """Return which pairs of positions can never hold together."""
        return count_covering(pairs, self.asserted_exclusions.pairs, self.ancestors) > 0

    def with_edges(
        self,
        implications: Edges | None = None,
        exclusions: Edges | None = None,
        *,
        notes: Iterable[Note] = (),
    ) -> HexGraph:
        """Return the same labels with other edges, which the caller knows to be coherent.

        ``notes`` are added to the graph's own.
        """
        graph = replace(
            self,
            asserted_implications=(
                self.asserted_implications if implications is None else implications
            ),
            asserted_exclusions=self.asserted_exclusions if exclusions is None else exclusions,
            notes=(*self.notes, *notes),
        )
        if implications is None:
            graph.__dict__["ancestors"] = self.ancestors
            graph.__dict__["minimal_implications"] = self.minimal_implications
        return graph

    def sample(self, ratio: float, seed: int = 0) -> tuple[HexGraph, HexGraph]:
        """Split the minimal graph into a kept share of each kind of edge and the withheld rest.

        >>> chain = HexGraph.from_edges((f"t{i}", f"t{i + 1}") for i in range(10))
        >>> [len(part.implications) for part in chain.sample(0.3, seed=0)]
        [3, 7]
        """
        if not 0 <= ratio <= 1:
            raise HexlearnError(f"The sample ratio must lie between 0 and 1, not {ratio}.")
        if seed < 0:
            raise HexlearnError(f"The seed must be 0 or more, not {seed}.")
        kept, withheld = [], []
        # A stream for each kind: dropping exclusions leaves the kept implications as they were.
        for stream, edges in enumerate((self.minimal_implications, self.minimal_exclusions)):
            ranks = np.random.default_rng([seed, stream]).permutation(len(edges))
            chosen = ranks < round(ratio * len(edges))
            kept.append(edges[chosen])
            withheld.append(edges[~chosen])
        return self.with_edges(*kept), self.with_edges(*withheld)

    def save(self, path: StrPath) -> None:
        """Write the graph as ``hex.json``."""
        storage.write(path, self._contents())

    @classmethod
    def load(cls, path: StrPath) -> HexGraph:
        """Read a graph that :meth:`save` or ``hexlearn build-hex`` wrote."""
        return cls(*storage.read(path))

    def to_networkx(self) -> networkx.DiGraph:
        """Return the asserted implications as edges from child to parent.

        Nodes carry their text and edges their ``origins``. The exclusions are not edges, so that
        networkx's algorithms see a DAG: ``graph["exclusions"]`` lists them by origin.
        """
        import networkx

        exclusions = self.asserted_exclusions.by_origin()
        graph = networkx.DiGraph(
            exclusions={origin: self.spell(pairs) for origin, pairs in exclusions.items()},
            aliases=dict(self.aliases),
            obsolete=sorted(self.obsolete),
        )
        for term in self.terms:
            graph.add_node(term.id, **dict(zip(term._fields[1:], term[1:], strict=True)))
        origins = defaultdict(list)
        for origin, pairs in self.asserted_implications.by_origin().items():
            for pair in self.spell(pairs):
                origins[pair].append(origin)
        graph.add_edges_from((*pair, {"origins": tuple(names)}) for pair, names in origins.items())
        return graph

    def _contents(self) -> storage.StoredGraph:
        return storage.StoredGraph(
            self.terms,
            self.asserted_implications,
            self.asserted_exclusions,
            dict(self.aliases),
            self.obsolete,
            self.notes,
            self.clashing_exclusions,
            self.other_relations,
            self.logic,
            self.metadata,
            self.retired,
            self.recipe,
        )

    def spell(self, pairs: Pairs) -> tuple[tuple[str, str], ...]:
        """Return pairs of positions as pairs of ids."""
        labels = self.labels
        return tuple((labels[source], labels[target]) for source, target in pairs.tolist())

    def __reduce__(self) -> tuple[type[HexGraph], tuple[object, ...]]:
        return type(self), tuple(self._contents())

    def __deepcopy__(self, memo: object) -> HexGraph:
        return self  # it never changes, and scikit-learn copies it for every fold

    def __hash__(self) -> int:
        return hash(self.labels)

    def __repr__(self) -> str:
        return (
            f"HexGraph({len(self.terms):,} labels, {len(self.minimal_implications):,} "
            f"implications, {len(self.minimal_exclusions):,} exclusions)"
        )
