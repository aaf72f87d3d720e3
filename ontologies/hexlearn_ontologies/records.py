"""What a reader returns: terms, edges, and a count of whatever it left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hexlearn.errors import Note

ASSUMED = ("cooccurrence", "sibling")
"""The origins of edges that no source states, the better founded first."""


class Term(NamedTuple):
    """A label and the text that describes it."""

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


@dataclass(frozen=True)
class Ontology:
    """One source as it was read. Edges may name terms that it never declares.

    Attributes:
        implications: The edges of every relation. The graph's builder chooses among them.
        aliases: Other ids for a term. One may lead to another alias, or to an obsolete id.
        relation_ids: The origin that a relation's id, such as ``RO:0002211``, stands for.
        relations_chosen: The source was a HEX graph, so all of its edges are implications.
        exclusions_chosen: It also lists every exclusion that was assumed for that graph.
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
