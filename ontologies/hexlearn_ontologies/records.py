"""What a reader returns: terms, edges, the other axioms, and a count of whatever it left out."""

import itertools
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from scipy import sparse
from scipy.sparse import csgraph

from hexlearn.errors import Note
from hexlearn_ontologies.identifiers import OBO_PURL, OWL, full_iri

ASSUMED = ("cooccurrence", "sibling")
"""The origins of edges that no source states, the better founded first."""

ENTAILED = "entailed"
"""The origin of an ``is_a`` that a reasoner added."""

SUBCLASS = ("is_a", ENTAILED)
DISJOINT = "disjoint_from"

THING, NOTHING = f"{OWL}Thing", f"{OWL}Nothing"


SCOPES = ("EXACT", "NARROW", "BROAD", "RELATED")


class Synonym(str):
    """Another name for a term, with one of the ``SCOPES``. It compares as its text does."""

    __slots__ = ("scope",)
    scope: str


def scoped(text: str, scope: str) -> str:
    """Return a synonym that knows its scope, if ``scope`` is one."""
    if scope not in SCOPES:
        return text
    synonym = Synonym(text)
    synonym.scope = SCOPES[SCOPES.index(scope)]
    return synonym


def scope_of(synonym: str) -> str:
    """Return a synonym's scope, or "" if its source gave none.

    >>> scope_of(scoped("moggy", "EXACT")), scope_of("moggy")
    ('EXACT', '')
    """
    return synonym.scope if isinstance(synonym, Synonym) else ""


class Term(NamedTuple):
    """A label and the text that describes it. :func:`scope_of` gives each synonym's scope."""

    id: str
    name: str = ""
    definition: str = ""
    synonyms: tuple[str, ...] = ()
    namespace: str = ""


def is_named(terms: Sequence[Term]) -> bool:
    """Return whether most terms have a name, as an ontology's do and an edge list's do not."""
    return 2 * sum(bool(term.name) for term in terms) > len(terms)


class Edge(NamedTuple):
    """``source`` implies, or excludes, ``target``. ``origin`` is ``is_a``, ``declared``, ..."""

    source: str
    target: str
    origin: str


def on_cycles(edges: Sequence[Edge]) -> set[Edge]:
    """Return the edges that lie on a cycle through two terms or more."""
    index: dict[str, int] = {}
    ends = [[index.setdefault(edge[end], len(index)) for edge in edges] for end in (0, 1)]
    if not edges:
        return set()
    matrix = sparse.csr_array(([True] * len(edges), ends), shape=(len(index), len(index)))
    groups = csgraph.connected_components(matrix, connection="strong")[1].tolist()
    return {
        edge
        for edge, source, target in zip(edges, *ends, strict=True)
        if source != target and groups[source] == groups[target]
    }


class Compound(NamedTuple):
    """A class expression that is more than a name.

    ``relation`` belongs to ``some`` and to ``count``, which is any restriction that implies
    ``some`` but says more, such as "exactly 2". It also belongs to ``self``: all that is related
    to itself. ``one`` is the class of one individual, and ``value`` that of a datatype's values or
    of one literal. ``other`` stands for all that is not listed.
    """

    operator: Literal["and", "or", "not", "some", "count", "self", "one", "value", "other"]
    operands: tuple["Expression", ...] = ()
    relation: str = ""


Expression = str | Compound
"""A class, by its id or as an expression."""

Renamer = Callable[[str], str]


def renamed(expression: Expression, term: Renamer, relation: Renamer) -> Expression:
    """Return an expression with other ids for its classes and other names for its relations."""
    if isinstance(expression, str):
        return term(expression)
    operator, operands, name = expression
    operands = tuple([renamed(operand, term, relation) for operand in operands])
    return Compound(operator, operands, name and relation(name))


@dataclass(frozen=True)
class Logic:
    """The axioms that a graph's edges do not state. Classes go by id, since many are no labels.

    Attributes:
        edges: ``is_a``, or "related to some", by the relation's name.
        disjoint: Pairs of disjoint classes.
        definitions: A class, and the expression that it is equivalent to.
        inclusions: An expression, and one that it lies within.
        chains: A path of relations, and the relation that it implies. A path of one step makes a
            sub-relation, and a relation that follows from two of its own steps is transitive.
        ranges: A relation, and the class of all that it leads to.
        annotations: The relations whose ``edges`` are remarks on classes, and entail nothing.
        remarks: Annotations that join two classes. They entail nothing, whatever their name.
        unused: What the source states and this record cannot hold: its kind, and what it is about.
    """

    edges: tuple[Edge, ...] = ()
    disjoint: tuple[tuple[str, str], ...] = ()
    definitions: tuple[tuple[str, Expression], ...] = ()
    inclusions: tuple[tuple[Expression, Expression], ...] = ()
    chains: tuple[tuple[tuple[str, ...], str], ...] = ()
    ranges: tuple[tuple[str, Expression], ...] = ()
    annotations: tuple[str, ...] = ()
    remarks: tuple[Edge, ...] = ()
    unused: tuple[tuple[str, str], ...] = ()

    @classmethod
    def union(cls, parts: Iterable["Logic"]) -> "Logic":
        """Return all the axioms, each once."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(tuple(dict.fromkeys(itertools.chain(*column))) for column in columns))

    def relations(self) -> set[str]:
        """Return every relation that an axiom names."""
        names: dict[str, str] = {}
        self.renamed(relation=lambda name: names.setdefault(name, name))
        return set(names)

    def renamed(self, term: Renamer = str, relation: Renamer = str) -> "Logic":
        """Return the axioms with other ids for classes and other names for relations."""

        def spell(expression: Expression) -> Expression:
            return renamed(expression, term, relation)

        return Logic(
            tuple(Edge(term(a), term(b), relation(name)) for a, b, name in self.edges),
            tuple((term(first), term(second)) for first, second in self.disjoint),
            tuple((term(key), spell(meaning)) for key, meaning in self.definitions),
            tuple((spell(lower), spell(upper)) for lower, upper in self.inclusions),
            tuple((tuple(map(relation, path)), relation(name)) for path, name in self.chains),
            tuple((relation(name), spell(filler)) for name, filler in self.ranges),
            tuple(map(relation, self.annotations)),
            tuple(Edge(term(a), term(b), relation(name)) for a, b, name in self.remarks),
            self.unused,
        )


class RelationId(NamedTuple):
    """A relation as an OBO file writes it, and as OWL does."""

    id: str
    iri: str


@dataclass(frozen=True)
class Metadata:
    """What a source calls itself, and how it spells its ids.

    Attributes:
        name: A short name, such as ``pato``, which stays from one release to the next.
        idspaces: What the prefix of an id stands for, where that is not its OBO PURL.
        prefixes: The abbreviations that the source declares for the IRIs that are its ids.
        relations: The source's own id for each relation's name. SKOS has one for ``is_a`` too.
    """

    name: str = ""
    title: str = ""
    version: str = ""
    iri: str = ""
    idspaces: Mapping[str, str] = field(default_factory=dict)
    prefixes: Mapping[str, str] = field(default_factory=dict)
    relations: Mapping[str, RelationId] = field(default_factory=dict)

    @classmethod
    def union(cls, parts: Sequence["Metadata"]) -> "Metadata":
        """Return the first description, with all the spellings. The first of each wins."""
        return replace(
            next((part for part in parts if part.name), cls()),
            idspaces=dict(ChainMap(*(dict(part.idspaces) for part in parts))),
            prefixes=dict(ChainMap(*(dict(part.prefixes) for part in parts))),
            relations=dict(ChainMap(*(dict(part.relations) for part in parts))),
        )

    def expand(self, label: str) -> str:
        """Return a label's IRI, as the source spells it."""
        prefix, _, local = label.partition(":")
        if prefix in self.idspaces and local:
            return full_iri(self.idspaces[prefix] + local)
        return full_iri(label)

    def relation(self, name: str) -> RelationId:
        """Return the source's id for a relation, or else the usual one."""
        usual = f"{OBO_PURL}BFO_0000050" if name == "part_of" else full_iri(name)
        return self.relations.get(name, RelationId(name, usual))


@dataclass(frozen=True)
class Ontology:
    """One source as it was read. Edges may name terms that it never declares.

    Attributes:
        implications: The edges of every relation. The graph's builder chooses among them.
        aliases: Other ids for a term. One may lead to another alias, or to an obsolete id.
        retired: The obsolete terms that have a name, whether or not they have a successor.
        relation_ids: The origin that a relation's id, such as ``RO:0002211``, stands for.
        relations_chosen: The source was a HEX graph, so all of its edges are implications.
        exclusions_chosen: It also lists every exclusion that was assumed for that graph.
        imports: The ontologies that it asks for, which were not read with it.
        has_expanded_ids: It is an export, whose IRIs were ids under its ``idspaces``.
    """

    terms: Sequence[Term]
    implications: Sequence[Edge] = ()
    exclusions: Sequence[Edge] = ()
    equivalences: Sequence[tuple[str, str]] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    obsolete: frozenset[str] = frozenset()
    notes: Sequence[Note] = ()
    relation_ids: Mapping[str, str] = field(default_factory=dict)
    relations_chosen: bool = False
    exclusions_chosen: bool = False
    logic: Logic = Logic()
    metadata: Metadata = field(default_factory=Metadata)
    imports: Sequence[str] = ()
    has_expanded_ids: bool = False
    retired: Sequence[Term] = ()

    def relations(self) -> list[str]:
        """Return the origins of the implications, but for ``is_a``."""
        return sorted({edge.origin for edge in self.implications}.difference(SUBCLASS))

    def used_idspaces(self) -> dict[str, str]:
        """Return the ``idspaces`` that the terms' ids need."""
        idspaces = self.metadata.idspaces
        used = {term.id.partition(":")[0] for term in self.terms} & idspaces.keys()
        return {prefix: idspaces[prefix] for prefix in sorted(used)}
