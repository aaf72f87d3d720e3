"""Graphs of nodes and edges, from child to parent: GraphML and networkx."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hexlearn.errors import HexlearnError, file_error
from hexlearn.io.files import StrPath
from hexlearn.io.xml import elements
from hexlearn_ontologies.draft import Draft
from hexlearn_ontologies.records import Ontology

_UNDIRECTED = "an undirected graph does not say which end of an edge is the parent."
# obonet keeps a definition or a synonym as OBO wrote it: quoted, with its references after.
_OBO_TEXT = re.compile(r'"((?:[^"\\]|\\.)*)"[\w :-]*\[.*')


def read_graphml(path: StrPath) -> Ontology:
    """Read GraphML. An edge is an implication unless its ``kind`` is ``exclusion``."""
    draft, names, exported = Draft(), {}, False
    for tag, element in elements(path):
        if tag == "key":
            names[element.get("id")] = element.get("attr.name", "")
        if tag not in ("graph", "node", "edge"):
            continue
        data = {names.get(part.get("key"), ""): (part.text or "").strip() for part in element}
        if tag == "graph":
            if element.get("edgedefault") == "undirected":
                raise file_error(path, f"{_UNDIRECTED} Save it as a directed graph.")
            exported = data.get("generator") == "hexlearn"
            draft.obsolete.update(_texts(data.get("obsolete")))
        elif tag == "node" and element.get("id"):
            _add_node(element.attrib["id"], data, draft)
        elif element.get("source") and element.get("target"):
            _add_edge(element.attrib["source"], element.attrib["target"], data, draft)
        else:
            raise file_error(path, "a node has no id, or an edge lacks an end. Save it again.")
        element.clear()
    return replace(draft.finish(), relations_chosen=exported, exclusions_chosen=exported)


def read_networkx(graph: Any) -> Ontology:
    """Read a directed graph, such as one from ``HexGraph.to_networkx`` or from obonet."""
    if not graph.is_directed():
        raise HexlearnError(f"{_UNDIRECTED.capitalize()} Pass a DiGraph, from child to parent.")
    draft = Draft()
    for node, data in graph.nodes(data=True):
        _add_node(str(node), data, draft)
    for namespace in _texts(graph.graph.get("default-namespace")):
        for term in draft.terms.values():
            term.namespace = term.namespace or namespace
    if len(draft.terms) < len(graph):
        raise HexlearnError("Two nodes of the graph have the same name as text. Rename one.")
    if graph.is_multigraph():
        for source, target, key, data in graph.edges(keys=True, data=True):
            named = {"relation": key} if isinstance(key, str) else {}
            _add_edge(str(source), str(target), {**named, **data}, draft)
    else:
        for source, target, data in graph.edges(data=True):
            _add_edge(str(source), str(target), data, draft)
    exclusions = graph.graph.get("exclusions", ())
    exported = isinstance(exclusions, Mapping)
    for origin, pairs in exclusions.items() if exported else [("declared", exclusions)]:
        for first, second in pairs:
            draft.exclude(str(first), str(second), origin=origin)
    draft.alternative_ids.update(graph.graph.get("aliases", {}))
    draft.obsolete.update(graph.graph.get("obsolete", ()))
    return replace(draft.finish(), relations_chosen=exported, exclusions_chosen=exported)


def _add_node(key: str, data: Mapping[str, Any], draft: Draft) -> None:
    term = draft.terms[key]
    term.name = str(data.get("name") or data.get("label") or "")
    term.definition = _unquoted(str(data.get("definition") or data.get("def") or ""))
    term.namespace = str(data.get("namespace") or "")
    term.synonyms = [*_texts(data.get("synonyms")), *map(_unquoted, _texts(data.get("synonym")))]
    for alias in _texts(data.get("aliases") or data.get("alt_id")):
        draft.alternative_ids[alias] = key
    for other in _texts(data.get("disjoint_from")):
        draft.exclude(key, other)
    for member in _texts(data.get("intersection_of")):
        relation, _, target = member.rpartition(" ")
        draft.imply(key, target, relation or "is_a")
    if str(data.get("is_obsolete")).lower() == "true":
        draft.obsolete.add(key)
        draft.replacements[key].update(_texts(data.get("replaced_by")))


def _add_edge(source: str, target: str, data: Mapping[str, Any], draft: Draft) -> None:
    for origin in _texts(data.get("origins") or data.get("origin") or data.get("relation")) or [""]:
        if data.get("kind") == "exclusion" or origin == "disjoint_from":
            draft.exclude(source, target, origin=origin)
        else:
            draft.imply(source, target, origin or "is_a")


def _texts(value: object) -> list[str]:
    """Return one value or several as a list. GraphML holds a list as JSON text."""
    if isinstance(value, str) and value.startswith('["'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(str, value))
    return [str(value)] if value else []


def _unquoted(text: str) -> str:
    match = _OBO_TEXT.fullmatch(text)
    return match[1].replace('\\"', '"') if match else text
