"""OWL functional syntax and OWL/XML, parsed by py-horned-owl, which is the 'owl' extra."""

import re
from itertools import permutations
from types import ModuleType
from typing import Any
from xml.etree import ElementTree

from hexlearn.errors import MEND_OR_FETCH, file_error, missing_extra
from hexlearn.io import limits
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.xml import checked_xml
from hexlearn_ontologies.draft import Skipped
from hexlearn_ontologies.identifiers import OWL, RDF, RDFS, XSD
from hexlearn_ontologies.owl import Axioms, one_of, some_value
from hexlearn_ontologies.records import Compound, Expression, Ontology

# OWL declares these by itself, and py-horned-owl does not.
_STANDARD_PREFIXES = {
    "owl": OWL,
    "rdfs": RDFS,
    "rdf": RDF,
    "xsd": XSD,
}
_NOT_LOGICAL = re.compile("Annotation|^Declare|^OntologyID|^DocIRI")
_TOKENS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|<[^<>\s]*+>?|#.*|[()]')


def read_functional(path: StrPath, encoding: str | None = None) -> Ontology:
    """Read OWL functional syntax. Imports are reported and never followed."""
    text = "\n".join(line for _, line in read_lines(path, encoding))
    return functional_axioms(path, text).finish()


def functional_axioms(path: StrPath, text: str) -> Axioms:
    """Parse a document in functional syntax. ``path`` is what an error calls it."""
    library = _library(path, "OWL functional syntax")
    _check_brackets(path, text)
    declared = set(re.findall(r"Prefix\s*\(\s*(\w*):", text))
    missing = (
        f"Prefix({k}:=<{iri}>)" for k, iri in _STANDARD_PREFIXES.items() if k not in declared
    )
    return _parse(library, path, "".join(missing) + text, "ofn")


def read_xml(path: StrPath) -> Ontology:
    """Read OWL/XML. Imports are reported and never followed."""
    library = _library(path, "OWL/XML")
    # Written out again, because py-horned-owl does not expand entities.
    root = ElementTree.fromstring(checked_xml(path))
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{OWL}}}")
    root.set("xmlns", OWL)
    declared = {prefix.get("name") for prefix in root.findall("Prefix")}
    for name, iri in _STANDARD_PREFIXES.items():
        if name not in declared:
            root.insert(0, ElementTree.Element("Prefix", name=name, IRI=iri))
    _resolve_relative_iris(root)
    return _parse(library, path, ElementTree.tostring(root, encoding="unicode"), "owx").finish()


def _library(path: StrPath, syntax: str) -> ModuleType:
    try:
        import pyhornedowl
    except ImportError:
        raise missing_extra("owl", f"{path} is in {syntax}, which") from None
    return pyhornedowl


def _resolve_relative_iris(root: ElementTree.Element) -> None:
    base = root.get("{http://www.w3.org/XML/1998/namespace}base") or root.get("ontologyIRI", "")

    def absolute(iri: str) -> str:
        if re.match(r"[A-Za-z][\w+.-]*:", iri):
            return iri
        return base.removesuffix("#") + iri if iri.startswith("#") else base + iri

    for element in root.iter():
        if element.tag == "IRI":
            element.text = absolute((element.text or "").strip())
        elif element.tag != "Prefix" and "IRI" in element.attrib:
            element.set("IRI", absolute(element.attrib["IRI"]))


def _check_brackets(path: StrPath, text: str) -> None:
    """The parser recurses in native code, where a stack overflow ends the process."""
    depth = 0
    for token in _TOKENS.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth > limits.MAX_NESTING:
            cause = f"brackets nest deeper than the limit of {limits.MAX_NESTING}."
            line = text.count("\n", 0, token.start()) + 1
            raise file_error(path, f"{cause} Remove that expression.", line)
    if depth > 0:
        line = text.rstrip().count("\n") + 1
        raise file_error(path, f"a bracket is never closed. {MEND_OR_FETCH}", line)


def _parse(library: ModuleType, path: StrPath, text: str, syntax: str) -> Axioms:
    try:
        document = library.open_ontology_from_string(text, syntax)
    except ValueError as error:
        why = re.search(r'Error\("([^"]{1,100})', str(error))
        cause = f"this is not valid OWL ({why[1] if why else 'bad syntax'})."
        line = _line_of(str(error), text) if syntax == "ofn" else None
        raise file_error(path, f"{cause} {MEND_OR_FETCH}", line) from None
    axioms = Axioms()
    about = [(f"{OWL}versionIRI", str(document.get_version_iri() or ""))]
    for component in (annotated.component for annotated in document.get_components()):
        if type(component).__name__ == "OntologyAnnotation":
            about.append((str(component.first.ap.first), _text(component.first.av)))
        _add(component, axioms)
    axioms.describe_ontology(
        str(document.get_iri() or ""), about, dict(iter(document.prefix_mapping))
    )
    return axioms


def _line_of(message: str, text: str) -> int | None:
    offset = re.search(r"Byte(?:Span|Position)\((\d+)", message)
    return text.encode().count(b"\n", 0, int(offset[1])) + 1 if offset else None


def _add(component: Any, axioms: Axioms) -> None:
    match type(component).__name__:
        case "DeclareClass":
            axioms.declare(str(component.first.first))
        case "SubClassOf":
            axioms.subclass(_expression(component.sub), _expression(component.sup))
        case "EquivalentClasses":
            axioms.equivalent(_expressions(component.first))
        case "DisjointClasses":
            axioms.disjoint(_expressions(component.first))
        case "DisjointUnion":
            axioms.disjoint_union(_expression(component.first), _expressions(component.second))
        case "AnnotationAssertion":
            annotation = component.ann
            value = annotation.av
            statement = str(component.subject), str(annotation.ap.first), _text(value)
            axioms.annotate(*statement, getattr(value, "lang", ""))
            if type(value).__name__ == "IRI":
                axioms.link(*statement)
        case "DeclareObjectProperty":
            axioms.declare_relation(str(component.first.first))
        case "SubObjectPropertyOf" | "SubDataPropertyOf" if names := _relations(
            *(component.sub if isinstance(component.sub, list) else [component.sub]), component.sup
        ):
            axioms.chain(names[:-1], names[-1])
        case "EquivalentObjectProperties" | "EquivalentDataProperties" if names := _relations(
            *component.first
        ):
            for first, second in permutations(names, 2):
                axioms.chain([first], second)
        case "TransitiveObjectProperty" if names := _relations(component.first):
            axioms.chain(2 * names, names[0])
        case "ObjectPropertyDomain" if names := _relations(component.ope):
            axioms.domain(names[0], _expression(component.ce))
        case "ObjectPropertyRange" if names := _relations(component.ope):
            axioms.range(names[0], _expression(component.ce))
        case "DataPropertyDomain":
            axioms.domain(str(component.dp.first), _expression(component.ce))
        case "ReflexiveObjectProperty" if names := _relations(component.first):
            axioms.reflexive(names[0])
        case "ClassAssertion":
            axioms.member(str(component.i), _expression(component.ce))
        case "ObjectPropertyAssertion" | "NegativeObjectPropertyAssertion" as kind if (
            names := _relations(component.ope)
        ):
            holds = not kind.startswith("Negative")
            axioms.related(str(component.source), names[0], str(component.target), holds)
        case "DataPropertyAssertion":
            value = some_value(str(component.dp.first), str(component.target))
            axioms.member(str(component.source), value)
        case "SameIndividual":
            axioms.same(list(map(str, component.first)))
        case "DifferentIndividuals":
            axioms.different(list(map(str, component.first)))
        case "Import":
            axioms.draft.skipped[Skipped.IMPORTS].append(str(component.first))
        case kind if not _NOT_LOGICAL.search(kind):
            about = re.search(r"<([^>]*)>", str(component))
            axioms.cannot_use(kind, about[1] if about else "")


def _text(value: Any) -> str:
    return value.literal if hasattr(value, "literal") else str(value)


def _relations(*nodes: Any) -> list[str]:
    """Return the relations' IRIs, or none if one is an inverse, which OWL EL does not have."""
    named = all(type(node).__name__ in ("ObjectProperty", "DataProperty") for node in nodes)
    names = [str(node.first) for node in nodes] if named else []
    return [] if f"{OWL}bottomObjectProperty" in names else names


def _expressions(classes: Any) -> tuple[Expression, ...]:
    return tuple(map(_expression, classes))


def _expression(node: Any) -> Expression:
    match type(node).__name__:
        case "Class":
            return str(node.first)
        case "ObjectIntersectionOf":
            return Compound("and", _expressions(node.first))
        case "ObjectUnionOf":
            return Compound("or", _expressions(node.first))
        case "ObjectComplementOf":
            return Compound("not", (_expression(node.first),))
        case "ObjectOneOf":
            return one_of(*map(str, node.first))
        case "ObjectHasValue" if names := _relations(node.ope):
            return Compound("some", (one_of(str(node.i)),), names[0])
        case "ObjectHasSelf" if names := _relations(node.first):
            return Compound("self", (), names[0])
        case "DataHasValue":
            return some_value(str(node.dp.first), str(node.l))
        case "DataSomeValuesFrom":
            return some_value(str(node.dp.first), str(node.dr))
        case "ObjectSomeValuesFrom" | "ObjectMinCardinality" | "ObjectExactCardinality" if (
            _relations(node.ope) and getattr(node, "n", 1) > 0
        ):
            plain = type(node).__name__ != "ObjectExactCardinality" and getattr(node, "n", 1) == 1
            return Compound(
                "some" if plain else "count", (_expression(node.bce),), str(node.ope.first)
            )
    return Compound("other")
