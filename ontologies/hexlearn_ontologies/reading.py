"""Send a file to the reader of its format."""

from importlib import import_module

from hexlearn_ontologies.errors import file_error
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.records import Ontology
from hexlearn_ontologies.sniff import Kind, sniff, wrong_kind

# By name, so that reading OBO does not wait for rdflib, nor need the 'owl' extra.
_READERS = {
    Kind.OBO: ("obo", "read"),
    Kind.RDF_XML: ("rdf", "read_xml"),
    Kind.TURTLE: ("rdf", "read_turtle"),
    Kind.OWL_FUNCTIONAL: ("owl_syntaxes", "read_functional"),
    Kind.OWL_XML: ("owl_syntaxes", "read_xml"),
    Kind.OBO_GRAPHS: ("obo_graphs", "read"),
    Kind.FUNCAT_TEXT: ("funcat", "read_text"),
    Kind.FUNCAT_XML: ("funcat", "read_xml"),
    Kind.GRAPHML: ("graphml", "read"),
    Kind.TABLE: ("edge_list", "read"),
    Kind.ARFF: ("arff", "read_hierarchy"),
    Kind.MULAN_XML: ("mulan", "read_mulan"),
}
_LABELLED_DATA = (Kind.GAF, Kind.GPAD, Kind.JSON_LINES, Kind.JSON_ARRAY, Kind.PARQUET)


def read_ontology(path: StrPath) -> Ontology:
    """Read an ontology, an edge list or an ARFF header. The format is told from the content."""
    kind = sniff(path)
    if kind not in _READERS:
        raise wrong_kind(path, kind, _advice(kind))
    module, function = _READERS[kind]
    ontology: Ontology = getattr(import_module(f"hexlearn_ontologies.{module}"), function)(path)
    if not (ontology.terms or ontology.implications or ontology.obsolete or ontology.notes):
        cause = f"this looks like {kind.description}, but it holds no terms."
        raise file_error(path, f"{cause} Check that it is the whole file.")
    return ontology


def _advice(kind: Kind) -> str:
    if kind in _LABELLED_DATA:
        return "Give an ontology here, or add --from-cooccurrence to mine a graph from its labels."
    if kind in (Kind.OWL_MANCHESTER, Kind.JSON_LD):
        return "Convert it to RDF/XML or Turtle first, for example with Protégé or ROBOT."
    return (
        "An ontology is needed: OBO, OWL, OBO Graphs JSON, SKOS, FunCat, Clus ARFF, GraphML, "
        "or a table with child and parent columns."
    )
