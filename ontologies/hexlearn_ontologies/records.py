"""What a reader returns: terms, edges, and a count of whatever it left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Term(NamedTuple):
    """A label and the text that describes it."""

    id: str
    name: str = ""
    definition: str = ""
    synonyms: tuple[str, ...] = ()
    namespace: str = ""


class Edge(NamedTuple):
    """``source`` implies, or excludes, ``target``. ``origin`` is ``is_a``, ``declared``, ..."""

    source: str
    target: str
    origin: str


@dataclass(frozen=True)
class Note:
    """Something that was dropped, merged or assumed, and how often.

    ``code`` is a stable key for programs. ``message`` is a full sentence with the count in it.
    """

    code: str
    count: int
    message: str
    examples: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.examples:
            return self.message
        lead = "For example" if self.count > len(self.examples) else "Namely"
        return f"{self.message} {lead}: {'; '.join(self.examples)}."


@dataclass(frozen=True)
class Ontology:
    """One source as it was read. Edges may name terms that it never declares."""

    terms: Sequence[Term]
    implications: Sequence[Edge] = ()
    exclusions: Sequence[Edge] = ()
    equivalences: Sequence[tuple[str, str]] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    obsolete: frozenset[str] = frozenset()
    notes: Sequence[Note] = ()
