"""OBO Graphs JSON."""

import json
from typing import Any

from hexlearn.errors import MEND_OR_FETCH, file_error
from hexlearn.io.files import StrPath, open_text
from hexlearn_ontologies import owl
from hexlearn_ontologies.draft import Skipped
from hexlearn_ontologies.identifiers import OWL, RDFS, relation_name, short_id
from hexlearn_ontologies.owl import Axioms
from hexlearn_ontologies.records import Compound, Ontology

_NOT_BETWEEN_CLASSES = ("subPropertyOf", "inverseOf", "type")


def read(path: StrPath, encoding: str | None = None) -> Ontology:
    """Read all the graphs of a document as one ontology."""
    with open_text(path, encoding) as stream:
        text = stream.read()
    axioms = Axioms()
    try:
        for place, graph in enumerate(json.loads(text)["graphs"]):
            _add_graph(graph, axioms)
            if not place:
                _describe(graph, axioms)
        return axioms.finish()
    except json.JSONDecodeError as error:
        cause = f"the JSON is broken ({error.msg})."
        raise file_error(path, f"{cause} {MEND_OR_FETCH}", error.lineno) from None
    except RecursionError:
        cause = "brackets nest far deeper than OBO Graphs JSON does."
    except KeyError as error:
        cause = f"an entry has no {error} field."
    except (TypeError, AttributeError):
        cause = "a field holds the wrong type of value for OBO Graphs JSON."
    raise file_error(path, f"{cause} Convert the ontology again, or give its OBO or OWL file.")


def _describe(graph: dict[str, Any], axioms: Axioms) -> None:
    meta = graph.get("meta") or {}
    about = [(f"{OWL}versionIRI", str(meta.get("version") or ""))]
    about += [
        (one["pred"], str(one.get("val") or "")) for one in _entries(meta, "basicPropertyValues")
    ]
    axioms.describe_ontology(graph.get("id") or "", about, {})


def _add_graph(graph: dict[str, Any], axioms: Axioms) -> None:
    # A relation may come without a type, but is known by its use.
    others = {edge["pred"] for edge in _entries(graph, "edges")}
    nodes = _entries(graph, "nodes")
    # A node without a type is a term in files that give no types, and else an annotated IRI.
    typed = any(node.get("type") == "CLASS" for node in nodes)
    for node in nodes:
        if node.get("type") in ("PROPERTY", "INDIVIDUAL") or node["id"] in others:
            others.add(node["id"])
        elif node.get("type") or not typed or (node.get("meta") or {}).get("deprecated"):
            axioms.declare(node["id"])
        if node.get("propertyType") == "OBJECT":
            axioms.declare_relation(node["id"])
        _add_node(node, axioms)
    for edge in _entries(graph, "edges"):
        lower, relation, upper = edge.get("subj") or edge["sub"], edge["pred"], edge["obj"]
        if relation == "subPropertyOf":
            axioms.chain([lower], upper)
        if relation == "inverseOf":
            axioms.cannot_use("an inverse relation", lower)
        if relation in _NOT_BETWEEN_CLASSES or lower in others or upper in others:
            continue
        qualifiers = _entries(edge.get("meta") or {}, "basicPropertyValues")
        if any("gci_" in qualifier["pred"] for qualifier in qualifiers):
            example = f"{short_id(lower)} {relation_name(relation)} {short_id(upper)}"
            axioms.draft.skipped[Skipped.CONDITIONAL_EDGES].append(example)
            axioms.cannot_use("a condition", lower)
        elif relation in (
            "disjointWith",
            "disjoint_from",
            "owl:disjointWith",
            f"{OWL}disjointWith",
        ):
            axioms.disjoint([lower, upper])
        elif relation_name(relation) == "is_a":
            axioms.subclass(lower, upper)
        else:
            axioms.subclass(lower, Compound("some", (upper,), relation))
    for group in _entries(graph, "equivalentNodesSets"):
        axioms.equivalent([key for key in _entries(group, "nodeIds") if key not in others])
    for axiom in _entries(graph, "logicalDefinitionAxioms"):
        restrictions = (
            Compound("some", (entry["fillerId"],), entry["propertyId"])
            if entry and entry.get("fillerId")
            else Compound("other")
            for entry in _entries(axiom, "restrictions")
        )
        definition = Compound("and", (*_entries(axiom, "genusIds"), *restrictions))
        axioms.equivalent([axiom["definedClassId"], definition])
    for axiom in _entries(graph, "propertyChainAxioms"):
        if path := _entries(axiom, "chainPredicateIds"):
            axioms.chain(path, axiom["predicateId"])
    for axiom in _entries(graph, "domainRangeAxioms"):
        if _entries(axiom, "allValuesFromEdges"):
            axioms.cannot_use("'only'", axiom["predicateId"])
        for key in _entries(axiom, "domainClassIds"):
            axioms.domain(axiom["predicateId"], key)
        for key in _entries(axiom, "rangeClassIds"):
            axioms.range(axiom["predicateId"], key)
    for axiom in _entries(graph, "disjointClassExpressionsAxioms"):
        expressions = (Compound("other") for _ in _entries(axiom, "classExpressions"))
        axioms.disjoint([*_entries(axiom, "classIds"), *expressions])


def _add_node(node: dict[str, Any], axioms: Axioms) -> None:
    key, meta = node["id"], node.get("meta") or {}
    axioms.annotate(key, owl.LABEL, node.get("lbl") or "")
    axioms.annotate(key, owl.DEFINITION, (meta.get("definition") or {}).get("val") or "")
    axioms.annotate(key, owl.DEPRECATED, "true" if meta.get("deprecated") is True else "")
    for synonym in _entries(meta, "synonyms"):
        kind = f"{owl.OBO_IN_OWL}{synonym.get('pred')}"
        axioms.annotate(
            key, kind if kind in owl.ANNOTATIONS else owl.SYNONYM, synonym.get("val") or ""
        )
    for comment in _entries(meta, "comments"):
        axioms.annotate(key, f"{RDFS}comment", comment)
    for entry in _entries(meta, "basicPropertyValues"):
        axioms.annotate(key, entry["pred"], str(entry.get("val") or ""))
        axioms.link(key, entry["pred"], str(entry.get("val") or ""))


def _entries(holder: dict[str, Any], field: str) -> list[Any]:
    entries = holder.get(field) or []
    if not isinstance(entries, list):
        raise TypeError(field)
    return entries
