"""Gather an ontology's statements in any order, as a reader meets them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import combinations

from hexlearn.errors import HexlearnError, tally
from hexlearn_ontologies.identifiers import relation_name
from hexlearn_ontologies.records import (
    ASSUMED,
    SCOPES,
    THING,
    Compound,
    Edge,
    Expression,
    Logic,
    Metadata,
    Ontology,
    RelationId,
    Term,
    scope_of,
)
from hexlearn_ontologies.relation_names import RelationNamer

MAX_DISJOINT_PAIRS = 5_000_000
_CLOSENESS = {scope: place for place, scope in enumerate((*SCOPES, ""))}


class Skipped(Enum):
    """What a reader may leave out, and how to say so."""

    CONDITIONAL_EDGES = "Skipped {} edge[|s] that hold[s|] only under a condition."
    EXPRESSIONS = "Skipped {} class expression[|s] that [is|are] no implication or exclusion."
    IMPORTS = (
        "Did not load {} import[|s]. To include one, give its file as another source, or map it "
        "to a local file with --catalog."
    )
    STRAY_LINES = "Skipped {} line[|s] that [is|are] not of the form 'tag: value'."
    MISSING_PARENTS = (
        "Read {} parent cell[|s] as empty, since [it marks|they mark] a missing value."
    )
    UNACCEPTED_ROWS = "Skipped {} row[|s] whose decision is not 'accept'."


@dataclass(slots=True)
class TermDraft:
    """What is known of a term so far."""

    name: str = ""
    definition: str = ""
    synonyms: list[str] = field(default_factory=list)
    namespace: str = ""


class Draft:
    """An ontology while it is read. Looking a term up in :attr:`terms` declares it."""

    def __init__(self) -> None:
        self.terms: defaultdict[str, TermDraft] = defaultdict(TermDraft)
        self.implications: list[Edge] = []
        self.exclusions: list[Edge] = []
        self.union_members: list[tuple[str, str]] = []
        self.equivalences: list[tuple[str, str]] = []
        self.alternative_ids: dict[str, str] = {}
        self.replacements: defaultdict[str, set[str]] = defaultdict(set)
        self.obsolete: set[str] = set()
        self.relation_labels: dict[str, str] = {}
        self.skipped: defaultdict[Skipped, list[str]] = defaultdict(list)
        self.metadata = Metadata()
        # The fields of a Logic, with each relation spelled as in the source.
        self.remarks: list[Edge] = []
        self.definitions: list[tuple[str, Expression]] = []
        self.inclusions: list[tuple[Expression, Expression]] = []
        self.chains: list[tuple[tuple[str, ...], str]] = []
        self.ranges: list[tuple[str, Expression]] = []
        self.annotation_relations: set[str] = set()
        self.relation_iris: dict[str, str] = {}
        self.unused: list[tuple[str, str]] = []

    def restrict_domain(self, relation: str, domain: Expression) -> None:
        """Say that whatever has the relation to anything lies within ``domain``."""
        self.inclusions.append((Compound("some", (THING,), relation), domain))

    def make_reflexive(self, relation: str) -> None:
        """Say that everything has the relation to itself."""
        self.inclusions.append((THING, Compound("self", (), relation)))

    def imply(self, source: str, target: str, relation: str = "is_a") -> None:
        """Add an edge. ``relation`` is spelled as in the source."""
        self.implications.append(Edge(source, target, relation))

    def exclude(self, *terms: str, origin: str = "declared") -> None:
        """Say that no two of ``terms`` hold together. Any origin but an assumed one is declared."""
        origin = origin if origin in ASSUMED else "declared"
        self.check_room(len(terms))
        self.exclusions.extend(Edge(*pair, origin) for pair in combinations(terms, 2))

    def check_room(self, members: int) -> None:
        """Refuse a group of disjoint terms whose pairs would not fit in memory."""
        if members > 2 and len(self.exclusions) + members * (members - 1) // 2 > MAX_DISJOINT_PAIRS:
            raise HexlearnError(
                f"An axiom makes {members:,} terms disjoint, which brings the source past the "
                f"limit of {MAX_DISJOINT_PAIRS:,} declared pairs. Remove that axiom."
            )

    def finish(self, order: Iterable[str] | None = None) -> Ontology:
        """Return the records, with the terms in ``order``, or else as they were declared."""
        implications = self.implications + self._unstated_members()
        uses = Counter(edge.origin for edge in implications)
        logic = self._logic()
        origins = self._relation_names({*uses, *logic.relations(), *self.relation_iris}, uses)
        name = origins.__getitem__
        # Of several spellings with one name, the most used stands for them all.
        relations = {
            name(key): RelationId(key, iri)
            for key in sorted(origins, key=lambda k: (uses[k], k))
            if (iri := self._relation_iri(key))
        }
        # A term that was split into several has no one successor.
        successors = {
            old: min(new)
            for old, new in self.replacements.items()
            if len(new) == 1 and old in self.obsolete
        }
        return Ontology(
            terms=[self._term(key) for key in order or self.terms if key not in self.obsolete],
            implications=[
                Edge(source, target, name(relation)) for source, target, relation in implications
            ],
            exclusions=self.exclusions,
            equivalences=self.equivalences,
            aliases={**successors, **self.alternative_ids},
            obsolete=frozenset(self.obsolete),
            notes=[
                note
                for kind in Skipped
                for note in tally(kind.name.lower(), kind.value, sorted(self.skipped[kind]))
            ],
            relation_ids=origins,
            logic=logic.renamed(relation=name),
            metadata=replace(self.metadata, relations=relations),
            imports=sorted(set(self.skipped[Skipped.IMPORTS])),
            retired=[
                self._term(key)
                for key in sorted(self.obsolete & self.terms.keys())
                if self.terms[key].name
            ],
        )

    def _logic(self) -> Logic:
        remarks = {
            edge for edge in self.remarks if edge.source in self.terms and edge.target in self.terms
        }
        return Logic(
            definitions=tuple(one for one in self.definitions if one[0] not in self.obsolete),
            inclusions=tuple(one for one in self.inclusions if one[0] not in self.obsolete),
            chains=tuple(sorted(set(self.chains))),
            ranges=tuple(self.ranges),
            annotations=tuple(sorted(self.annotation_relations)),
            remarks=tuple(sorted(remarks)),
            unused=tuple(sorted(set(self.unused))),
        )

    def _relation_names(self, keys: Iterable[str], uses: Counter[str]) -> dict[str, str]:
        """Give the spellings of one IRI one name, and two IRIs two, the most used its own word."""
        words = {key: relation_name(key, self.relation_labels.get(key, "")) for key in keys}
        namer = RelationNamer()
        order = sorted(words, key=lambda k: (words[k] != "part_of", ":" in words[k], -uses[k], k))
        return {key: namer.name(words[key], self._relation_iri(key)) for key in order}

    def _relation_iri(self, key: str) -> str:
        """Return a relation's IRI, or nothing for a word whose IRI the source does not settle."""
        if key in self.relation_iris:
            return self.relation_iris[key]
        return self.metadata.expand(key) if ":" in key else ""

    def _unstated_members(self) -> list[Edge]:
        """Return an ``is_a`` from each member to its union, unless other edges lead there.

        OBO Graphs JSON cannot hold a union, and so lists only those other edges.
        """
        parents = defaultdict(list)
        for source, target, relation in self.implications if self.union_members else ():
            if relation == "is_a":
                parents[source].append(target)
        unstated = []
        for member, union in sorted(self.union_members):
            seen, waiting = {member}, [member]
            while waiting and union not in seen:
                new = set(parents[waiting.pop()]) - seen
                seen |= new
                waiting += new
            if union not in seen:
                unstated.append(Edge(member, union, "is_a"))
        return unstated

    def _term(self, key: str) -> Term:
        term = self.terms[key]
        # A text that is given twice keeps its closest scope.
        ordered = sorted(term.synonyms, key=lambda each: (each, _CLOSENESS[scope_of(each)]))
        synonyms = tuple(each for each in dict.fromkeys(ordered) if each not in ("", term.name))
        return Term(key, term.name, term.definition, synonyms, term.namespace)
