"""OWL, RDF Schema and SKOS as RDF/XML, Turtle or N-Triples, parsed by rdflib."""

import logging
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self
from typing import Literal as OneOf
from xml.sax import SAXException

import rdflib
from rdflib import BNode, Literal, URIRef
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from hexlearn.errors import MEND_OR_FETCH, HexlearnError, file_error
from hexlearn.io import limits
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.xml import checked_xml
from hexlearn_ontologies.draft import Skipped
from hexlearn_ontologies.identifiers import (
    LOCAL_BASE,
    OWL,
    RDF,
    RDFS,
    SKOS,
    XSD,
    local_name,
    short_id,
)
from hexlearn_ontologies.owl import (
    ABOUT_ONTOLOGY,
    ANNOTATIONS,
    DEPRECATED,
    Axioms,
    one_of,
    some_value,
)
from hexlearn_ontologies.records import Compound, Expression, Ontology

_THESAURUS = "http://purl.org/iso25964/skos-thes#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_BLANK = "_:"
_CLASSES = (f"{OWL}Class", f"{RDFS}Class", f"{SKOS}Concept", f"{OWL}DeprecatedClass")
_BROADER = {
    f"{SKOS}broader": "is_a",
    f"{SKOS}broaderTransitive": "is_a",
    f"{SKOS}broadMatch": "is_a",
    f"{_THESAURUS}broaderGeneric": "is_a",
    f"{_THESAURUS}broaderInstantial": "is_a",
    f"{_THESAURUS}broaderPartitive": "part_of",
}
_NARROWER = {key.replace("broad", "narrow"): origin for key, origin in _BROADER.items()}
# These may lead to a node that holds the text beside its source or date.
_TEXTS = {
    *(f"{SKOS}{name}" for name in ("definition", "scopeNote", "prefLabel", "altLabel")),
    *(f"http://purl.org/dc/{part}/description" for part in ("terms", "elements/1.1")),
}
_XL_LABELS = {f"{_SKOS_XL}{name}": f"{SKOS}{name}" for name in ("prefLabel", "altLabel")}
_OF_RELATIONS = {
    *(f"{RDFS}{name}" for name in ("subPropertyOf", "domain", "range")),
    *(f"{OWL}{name}" for name in ("equivalentProperty", "propertyChainAxiom")),
}
_AXIOMS = {
    *_OF_RELATIONS,
    f"{RDFS}subClassOf",
    *(f"{OWL}{name}" for name in ("equivalentClass", "disjointWith", "disjointUnionOf")),
    *_BROADER,
    *_NARROWER,
    *(f"{OWL}{name}" for name in ("sameAs", "differentFrom")),
}
_BEYOND_EL = {
    f"{OWL}{name}"
    for name in ("inverseOf", "propertyDisjointWith", "hasKey", "AllDisjointProperties")
} | {
    *(f"{OWL}{name}Property" for name in ("Symmetric", "Asymmetric", "Irreflexive", "Functional")),
    *(f"{OWL}{name}" for name in ("InverseFunctionalProperty", "NegativePropertyAssertion")),
    "http://www.w3.org/2003/11/swrl#Imp",
}
_OPERATORS: dict[str, OneOf["and", "or"]] = {f"{OWL}intersectionOf": "and", f"{OWL}unionOf": "or"}
_AT_LEAST = (f"{OWL}minQualifiedCardinality", f"{OWL}qualifiedCardinality")
_STRUCTURE = {
    f"{RDF}first",
    f"{RDF}rest",
    *(f"{OWL}{name}" for name in ("complementOf", "members", "onClass", "onProperty")),
    *(f"{OWL}{name}" for name in ("someValuesFrom", "hasValue", "hasSelf", "oneOf")),
    f"{OWL}distinctMembers",
    *_OPERATORS,
    *_AT_LEAST,
}


def read_xml(path: StrPath) -> Ontology:
    """Read RDF/XML. Imports are reported and never followed."""
    return _parse(path, checked_xml(path), "xml")


def read_turtle(path: StrPath, encoding: str | None = None) -> Ontology:
    """Read Turtle or N-Triples. Imports are reported and never followed."""
    return _parse(path, "".join(f"{line}\n" for _, line in read_lines(path, encoding)), "turtle")


def read_graph(graph: Iterable[tuple[Any, ...]]) -> Ontology:
    """Read an ``rdflib.Graph``, or all the graphs of a data set."""
    triples = _Triples("The rdflib graph")
    for subject, predicate, value, *_ in graph:
        triples.add(subject, predicate, value)
    return triples.finish(graph.namespaces() if isinstance(graph, rdflib.Graph) else ())


class _Sink(rdflib.Graph):
    """Passes triples on as they are parsed. A real graph would index each one three times."""

    def __init__(self, triples: "_Triples") -> None:
        super().__init__(bind_namespaces="none")
        self._receiver = triples

    def add(self, triple: Any) -> Self:
        self._receiver.add(*triple)
        return self


def _parse(path: StrPath, text: str, syntax: str) -> Ontology:
    triples = _Triples(path)
    sink = _Sink(triples)
    try:
        with _silence():
            # A fixed base keeps the file's own location out of relative ids.
            sink.parse(data=text, format=syntax, publicID=LOCAL_BASE)
    except BadSyntax as error:
        why = re.search(r"Bad syntax \((.*)\) at \^", str(error))
        cause = f"this is not valid Turtle ({why[1][:80] if why else 'bad syntax'})."
        raise file_error(path, f"{cause} {MEND_OR_FETCH}", error.lines + 1) from None
    except (ParserError, SAXException) as error:
        place = re.match(r".*?:(\d+):\d+: (.*)", str(error))
        cause = f"this is not valid RDF ({(place[2] if place else str(error))[:120]})."
        raise file_error(
            path, f"{cause} {MEND_OR_FETCH}", int(place[1]) if place else None
        ) from None
    except RecursionError:
        cause = f"brackets nest too deeply: the limit is about {limits.MAX_NESTING // 2}."
        raise file_error(path, f"{cause} Save the file as N-Triples.") from None
    except (HexlearnError, MemoryError):
        raise
    except Exception:
        # At the end of a cut file, rdflib fails with an IndexError, an assertion, and others.
        cause = "a statement is unfinished or malformed."
        last = None if text.rstrip().endswith((".", ">")) else text.rstrip().count("\n") + 1
        raise file_error(path, f"{cause} {MEND_OR_FETCH}", last) from None
    return triples.finish(sink.namespaces())


@contextmanager
def _silence() -> Iterator[None]:
    """rdflib logs a traceback for each odd date or IRI, which the graph has no use for."""
    logger = logging.getLogger("rdflib")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


class _Triples:
    """Keeps the triples that bear on the hierarchy, and reads them once all have come."""

    def __init__(self, source: StrPath) -> None:
        self._source = source
        self._axioms = Axioms()
        self._statements: set[tuple[str, str, str]] = set()
        self._structure: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._forms: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._notes: list[tuple[str, str, str]] = []
        self._typed: defaultdict[str, set[str]] = defaultdict(set)
        self._about: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._links: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._with_literals: set[str] = set()
        self._steps_left = 50_000

    def add(self, subject_node: Node, predicate_node: Node, value_node: Node) -> None:
        """Take one triple."""
        subject, predicate, value = _key(subject_node), str(predicate_node), _key(value_node)
        language = (value_node.language or "") if isinstance(value_node, Literal) else ""
        self._steps_left += 20
        if predicate in ABOUT_ONTOLOGY:
            self._about[subject].append((predicate, value))
        if predicate in ANNOTATIONS:
            if predicate in _TEXTS and not isinstance(value_node, Literal):
                self._notes.append((subject, predicate, value))
            elif not isinstance(subject_node, BNode) and not isinstance(value_node, BNode):
                self._axioms.annotate(subject, predicate, value, language)
        elif predicate in _STRUCTURE:
            is_literal = predicate == f"{OWL}hasValue" and isinstance(value_node, Literal)
            self._structure[subject][predicate] = value_node.n3() if is_literal else value
        elif predicate in _XL_LABELS:
            self._notes.append((subject, _XL_LABELS[predicate], value))
        elif predicate in _AXIOMS:
            self._statements.add((subject, predicate, value))
        elif predicate == f"{RDF}type":
            if value in _CLASSES and not isinstance(subject_node, BNode):
                self._axioms.declare(subject)
            if value == f"{OWL}DeprecatedClass":
                self._axioms.annotate(subject, DEPRECATED, "true")
            elif value != f"{OWL}Axiom":
                self._typed[value].add(subject)
        elif predicate in (f"{_SKOS_XL}literalForm", f"{RDF}value"):
            self._forms[subject].append((value, language))
        elif predicate == f"{OWL}imports":
            self._axioms.draft.skipped[Skipped.IMPORTS].append(value)
        elif predicate in _BEYOND_EL:
            self._cannot_use(predicate, subject)
        elif isinstance(value_node, Literal):
            self._with_literals.add(predicate)
        elif isinstance(subject_node, URIRef) and isinstance(value_node, URIRef):
            self._axioms.link(subject, predicate, value)
            self._links[predicate].append((subject, value))

    def finish(self, prefixes: Iterable[tuple[str, Any]]) -> Ontology:
        """Return the records."""
        axioms, typed = self._axioms, self._typed
        headers = typed[f"{OWL}Ontology"] or typed[f"{SKOS}ConceptScheme"]
        header = min(headers - set(axioms.draft.skipped[Skipped.IMPORTS]), default="")
        iri = "" if header.startswith(_BLANK) else header
        axioms.describe_ontology(iri, self._about[header], {k: str(v) for k, v in prefixes})
        for relation in typed[f"{OWL}ObjectProperty"]:
            if not relation.startswith(_BLANK):
                axioms.declare_relation(relation)
        for relation in typed[f"{OWL}TransitiveProperty"]:
            self._relate(relation, f"{OWL}TransitiveProperty", relation)
        for relation in typed[f"{OWL}ReflexiveProperty"]:
            axioms.reflexive(relation)
        for kind in _BEYOND_EL:
            for subject in typed[kind]:
                self._cannot_use(kind, subject)
        for subject, predicate, node in self._notes:
            for text, language in () if subject.startswith(_BLANK) else self._forms[node]:
                axioms.annotate(subject, predicate, text, language)
        self._drop_kinds_of_concept()
        self._add_individuals()
        for subject, predicate, value in self._statements:
            if self._is_datatype(subject) or self._is_datatype(value):
                if subject in typed[f"{OWL}DatatypeProperty"]:
                    self._cannot_use("DataPropertyRange", subject)
                continue
            if predicate in _OF_RELATIONS:
                self._relate(subject, predicate, value)
            elif predicate == f"{OWL}sameAs":
                axioms.same([subject, value])
            elif predicate == f"{OWL}differentFrom":
                axioms.different([subject, value])
            elif predicate in _BROADER:
                self._broader(subject, value, _BROADER[predicate])
            elif predicate in _NARROWER:
                self._broader(value, subject, _NARROWER[predicate])
            elif predicate == f"{OWL}disjointUnionOf":
                axioms.disjoint_union(self._expression(subject), self._list(value))
            elif predicate == f"{RDFS}subClassOf":
                axioms.subclass(self._expression(subject), self._expression(value))
            else:
                state = axioms.disjoint if predicate == f"{OWL}disjointWith" else axioms.equivalent
                state([self._expression(subject), self._expression(value)])
        for group in self._typed[f"{OWL}AllDisjointClasses"]:
            axioms.disjoint(self._list(self._structure[group].get(f"{OWL}members", "")))
        # OWL 1 defines a class by giving the named class itself an operator.
        for node, parts in list(self._structure.items()):
            if (
                not node.startswith(_BLANK)
                and not self._is_datatype(node)
                and parts.keys() & {*_OPERATORS, f"{OWL}complementOf", f"{OWL}oneOf"}
            ):
                axioms.equivalent([node, self._compound(node, 0)])
        used = Counter(predicate for _, predicate, _ in self._statements)
        if sum(used[each] for each in (*_BROADER, *_NARROWER)) > used[f"{RDFS}subClassOf"] or (
            typed[f"{SKOS}Concept"] and not typed[f"{OWL}Class"]
        ):
            axioms.draft.relation_iris |= {
                "is_a": f"{SKOS}broader",
                "part_of": f"{_THESAURUS}broaderPartitive",
            }
        return axioms.finish()

    def _drop_kinds_of_concept(self) -> None:
        """A thesaurus's own classes, such as "Descriptor", sort its records and are no labels."""
        typed, terms = self._typed, self._axioms.draft.terms
        subclasses = [(a, b) for a, how, b in self._statements if how == f"{RDFS}subClassOf"]
        related = [(a, b) for a, how, b in self._statements if how in _BROADER or how in _NARROWER]
        concepts = typed[f"{SKOS}Concept"].union(*related)
        kinds = {node for pair in subclasses for node in pair if node.startswith(SKOS)}
        classes = typed[f"{OWL}Class"] | typed[f"{RDFS}Class"]
        # An ontology may have a few concepts too, as individuals of its own classes.
        if len(concepts - classes) > len(classes) or (
            concepts.isdisjoint(classes) and kinds and related
        ):
            kinds |= {f"{SKOS}Concept", *(kind for kind in classes if typed.get(kind))} - concepts
            while more := {
                node for pair in subclasses if not kinds.isdisjoint(pair) for node in pair
            }.difference(kinds, concepts):
                kinds |= more
        for kind in kinds:
            terms.pop(short_id(kind), None)
        self._statements = {one for one in self._statements if kinds.isdisjoint(one[::2])}

    def _add_individuals(self) -> None:
        axioms, typed = self._axioms, self._typed
        for kind, members in list(typed.items()):
            if kind.startswith(_BLANK) or short_id(kind) in axioms.draft.terms:
                for member in members:
                    axioms.member(member, self._expression(kind))
        for relation in typed[f"{OWL}ObjectProperty"]:
            for source, target in self._links[relation]:
                axioms.related(source, relation, target)
        for relation in typed[f"{OWL}DatatypeProperty"] & self._with_literals:
            self._cannot_use("DataPropertyAssertion", relation)
        for group in typed[f"{OWL}AllDifferent"]:
            parts = self._structure[group]
            head = parts.get(f"{OWL}members") or parts.get(f"{OWL}distinctMembers", "")
            axioms.different(self._individuals(head))

    def _individuals(self, head: str) -> list[str]:
        return [member for member in self._list(head) if isinstance(member, str)]

    def _cannot_use(self, kind: str, about: str) -> None:
        self._axioms.cannot_use(local_name(kind), "" if about.startswith(_BLANK) else about)

    def _is_datatype(self, node: str) -> bool:
        standard = node.startswith(XSD) or node in (f"{RDFS}Literal", f"{RDF}PlainLiteral")
        return standard or node in self._typed[f"{RDFS}Datatype"]

    def _relate(self, relation: str, predicate: str, value: str) -> None:
        """Take an axiom about an object property."""
        axioms, kind = self._axioms, predicate.rpartition("#")[2]
        if relation in self._typed[f"{OWL}AnnotationProperty"]:
            return
        if relation.startswith(_BLANK):
            self._cannot_use(kind, value)
        elif kind in ("domain", "range"):
            (axioms.domain if kind == "domain" else axioms.range)(relation, self._expression(value))
        elif kind == "propertyChainAxiom":
            path = self._list(value)
            if path and len(names := [step for step in path if isinstance(step, str)]) == len(path):
                axioms.chain(names, relation)
            else:
                self._cannot_use(kind, relation)
        elif value.startswith(_BLANK):
            self._cannot_use(kind, relation)
        else:
            axioms.chain([relation] * (2 if kind == "TransitiveProperty" else 1), value)
            if kind == "equivalentProperty":
                axioms.chain([value], relation)

    def _broader(self, lower: str, upper: str, origin: str) -> None:
        above = self._expression(upper)
        related = above if origin == "is_a" else Compound("some", (above,), origin)
        self._axioms.broader(self._expression(lower), related)

    def _expression(self, node: str, depth: int = 0) -> Expression:
        # Blank nodes can be shared or circular, so a small file can spell a vast expression.
        self._steps_left -= 1
        if depth > limits.MAX_NESTING or self._steps_left < 0:
            raise file_error(
                self._source,
                "a class expression contains itself, or nests deeper than the limit of "
                f"{limits.MAX_NESTING}. Remove it.",
            )
        return self._compound(node, depth) if node.startswith(_BLANK) else node

    def _compound(self, node: str, depth: int) -> Compound:
        parts = self._structure.get(node, {})
        for predicate, operator in _OPERATORS.items():
            if predicate in parts:
                return Compound(operator, tuple(self._list(parts[predicate], depth + 1)))
        if other := parts.get(f"{OWL}complementOf"):
            return Compound("not", (self._expression(other, depth + 1),))
        if f"{OWL}oneOf" in parts:
            return one_of(*self._individuals(parts[f"{OWL}oneOf"]))
        filler = parts.get(f"{OWL}someValuesFrom")
        plain = filler or parts.get(_AT_LEAST[0], "").lstrip("+0") == "1"
        if any(parts.get(predicate, "0").strip("+0") for predicate in _AT_LEAST):
            filler = parts.get(f"{OWL}onClass")
        relation = parts.get(f"{OWL}onProperty", _BLANK)
        value = parts.get(f"{OWL}hasValue", "")
        of_data = relation in self._typed[f"{OWL}DatatypeProperty"] or value.startswith('"')
        if relation.startswith(_BLANK):
            return Compound("other")
        if of_data or (filler and self._is_datatype(filler)):
            value = value or filler or _BLANK
            return Compound("other") if value.startswith(_BLANK) else some_value(relation, value)
        if value:
            return Compound("some", (one_of(value),), relation)
        if f"{OWL}hasSelf" in parts:
            return Compound("self", (), relation)
        if filler:
            return Compound(
                "some" if plain else "count", (self._expression(filler, depth + 1),), relation
            )
        return Compound("other")

    def _list(self, node: str, depth: int = 0) -> list[Expression]:
        members = []
        while f"{RDF}first" in (cell := self._structure.get(node, {})):
            members.append(self._expression(cell[f"{RDF}first"], depth))
            node = cell.get(f"{RDF}rest", "")
        return members


def _key(node: Node) -> str:
    return f"{_BLANK}{node}" if isinstance(node, BNode) else str(node)
