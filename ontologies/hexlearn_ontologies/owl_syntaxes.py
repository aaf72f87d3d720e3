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
from hexlearn_ontologies.owl import Axioms
from hexlearn_ontologies.records import Compound, Expression, Ontology

# OWL declares these by itself, and py-horned-owl does not.
_STANDARD_PREFIXES = {
    "owl": OWL,
    "rdfs": RDFS,
    "rdf": RDF,
    "xsd": XSD,
}
_TOKENS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|<[^<>\s]*+>?|#.*|[()]')


def read_functional(path: StrPath, encoding: str | None = None) -> Ontology:
    """Read OWL functional syntax. Imports are reported and never followed."""
    library = _library(path, "OWL functional syntax")
    text = "\n".join(line for _, line in read_lines(path, encoding))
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
    return _parse(library, path, ElementTree.tostring(root, encoding="unicode"), "owx")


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


def _parse(library: ModuleType, path: StrPath, text: str, syntax: str) -> Ontology:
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
    return axioms.finish()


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
        case "SubObjectPropertyOf":
            path = component.sub if isinstance(component.sub, list) else [component.sub]
            if names := _relations(*path, component.sup):
                axioms.chain(names[:-1], names[-1])
        case "EquivalentObjectProperties":
            for first, second in permutations(_relations(*component.first), 2):
                axioms.chain([first], second)
        case "TransitiveObjectProperty" if names := _relations(component.first):
            axioms.chain(2 * names, names[0])
        case "ObjectPropertyDomain" if names := _relations(component.ope):
            axioms.domain(names[0], _expression(component.ce))
        case "ObjectPropertyRange" if names := _relations(component.ope):
            axioms.range(names[0], _expression(component.ce))
        case "Import":
            axioms.draft.skipped[Skipped.IMPORTS].append(str(component.first))


def _text(value: Any) -> str:
    return value.literal if hasattr(value, "literal") else str(value)


def _relations(*nodes: Any) -> list[str]:
    """Return the relations' IRIs, or none if one is an inverse, which OWL EL does not have."""
    named = all(type(node).__name__ == "ObjectProperty" for node in nodes)
    return [str(node.first) for node in nodes] if named else []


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
        case "ObjectSomeValuesFrom" | "ObjectMinCardinality" | "ObjectExactCardinality" if (
            type(node.ope).__name__ == "ObjectProperty" and getattr(node, "n", 1) > 0
        ):
            plain = type(node).__name__ != "ObjectExactCardinality" and getattr(node, "n", 1) == 1
            return Compound(
                "some" if plain else "count", (_expression(node.bce),), str(node.ope.first)
            )
    return Compound("other")
