"""Send a file, or an object of another library, to the reader of its format."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from hexlearn.errors import HexlearnError, file_error
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff, wrong_kind
from hexlearn_ontologies.records import Ontology

# By name, so that reading OBO does not wait for rdflib, nor need the 'owl' extra.
_READERS = {
    FileFormat.OBO: ("obo", "read"),
    FileFormat.RDF_XML: ("rdf", "read_xml"),
    FileFormat.TURTLE: ("rdf", "read_turtle"),
    FileFormat.OWL_FUNCTIONAL: ("owl_syntaxes", "read_functional"),
    FileFormat.OWL_XML: ("owl_syntaxes", "read_xml"),
    FileFormat.OBO_GRAPHS: ("obo_graphs", "read"),
    FileFormat.FUNCAT_TEXT: ("funcat", "read_text"),
    FileFormat.FUNCAT_XML: ("funcat", "read_xml"),
    FileFormat.GRAPHML: ("networks", "read_graphml"),
    FileFormat.TABLE: ("edge_list", "read"),
    FileFormat.ARFF: ("arff", "read_hierarchy"),
    FileFormat.MULAN_XML: ("mulan", "read_mulan"),
}
ONTOLOGY_KINDS = {*_READERS, FileFormat.HEX_JSON} - {
    FileFormat.TABLE,
    FileFormat.ARFF,
    FileFormat.MULAN_XML,
}
"""The formats that hold a hierarchy and never any instances."""

_LABELLED_DATA = (
    FileFormat.GAF,
    FileFormat.GPAD,
    FileFormat.JSON_LINES,
    FileFormat.JSON_ARRAY,
    FileFormat.PARQUET,
)


def read_ontology(path: StrPath) -> Ontology:
    """Read an ontology, an edge list or an ARFF header. The format is told from the content."""
    kind = sniff(path)
    if kind not in _READERS:
        raise wrong_kind(path, kind, _advice(kind))
    ontology = _reader(*_READERS[kind])(path)
    if not (ontology.terms or ontology.implications or ontology.obsolete or ontology.notes):
        looks = "an edge list" if kind is FileFormat.TABLE else kind.description
        cause = f"this looks like {looks}, but it holds no terms."
        raise file_error(path, f"{cause} Check that it is the whole file.")
    return ontology


def read_object(source: object) -> Ontology:
    """Read a networkx or rdflib graph, or a pronto ontology."""
    if _is_instance(source, "networkx", "Graph"):
        return _reader("networks", "read_networkx")(source)
    if _is_instance(source, "rdflib", "Graph"):
        return _reader("rdf", "read_graph")(source)
    if _is_instance(source, "pronto", "Ontology"):
        return _reader("pronto_objects", "read")(source)
    raise HexlearnError(
        f"A {type(source).__name__} is not a source for a graph. Pass a path, a pronto.Ontology, "
        "an rdflib.Graph, a networkx.DiGraph or a HexGraph, or a list of those. "
        "For (child, parent) pairs, use HexGraph.from_edges."
    )


def _reader(module: str, function: str) -> Callable[[Any], Ontology]:
    return getattr(import_module(f"hexlearn_ontologies.{module}"), function)


def _is_instance(value: object, library: str, name: str) -> bool:
    """Test for a library's class without importing it: whoever holds such an object has."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name))


def _advice(kind: FileFormat) -> str:
    if kind in _LABELLED_DATA:
        return "Give an ontology here, or add --from-cooccurrence to mine a graph from its labels."
    if kind in (FileFormat.OWL_MANCHESTER, FileFormat.JSON_LD):
        return "Convert it to RDF/XML or Turtle first, for example with Protégé or ROBOT."
    return (
        "An ontology is needed: OBO, OWL, OBO Graphs JSON, SKOS, FunCat, Clus ARFF, GraphML, "
        "or a table with child and parent columns."
    )
