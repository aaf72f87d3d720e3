"""Send a file, or an object of another library, to the reader of its format."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from hexlearn import shell
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.files import StrPath, encoding_notes
from hexlearn.io.formats import TABLE_KINDS, FileFormat, sniff, wrong_kind
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.progress import Progress
from hexlearn_ontologies.catalog import USUAL_NAME, Catalog
from hexlearn_ontologies.records import Ontology

_JSON_KINDS = (FileFormat.JSON, FileFormat.JSON_ARRAY, FileFormat.JSON_LINES)
# By name, so that reading OBO does not wait for rdflib, nor need the 'owl' extra.
_READERS = {
    **dict.fromkeys(_JSON_KINDS, ("json_trees", "read")),
    FileFormat.OBO: ("obo", "read"),
    FileFormat.RDF_XML: ("rdf", "read_xml"),
    FileFormat.TURTLE: ("rdf", "read_turtle"),
    FileFormat.OWL_FUNCTIONAL: ("owl_syntaxes", "read_functional"),
    FileFormat.OWL_XML: ("owl_syntaxes", "read_xml"),
    FileFormat.OBO_GRAPHS: ("obo_graphs", "read"),
    FileFormat.FUNCAT_TEXT: ("funcat", "read_text"),
    FileFormat.FUNCAT_XML: ("funcat", "read_xml"),
    FileFormat.GRAPHML: ("networks", "read_graphml"),
    **dict.fromkeys(TABLE_KINDS, ("edge_list", "read")),
    FileFormat.ARFF: ("arff", "read_hierarchy"),
    FileFormat.MULAN_XML: ("mulan", "read_mulan"),
}
ONTOLOGY_KINDS = {*_READERS, FileFormat.HEX_JSON} - {
    *TABLE_KINDS,
    *_JSON_KINDS,
    FileFormat.ARFF,
    FileFormat.MULAN_XML,
}
"""The formats that hold a hierarchy and never any instances."""

# XML names its own encoding.
_XML_KINDS = (
    FileFormat.RDF_XML,
    FileFormat.OWL_XML,
    FileFormat.FUNCAT_XML,
    FileFormat.GRAPHML,
    FileFormat.MULAN_XML,
)
_LABELLED_DATA = (
    FileFormat.GAF,
    FileFormat.GPAD,
    FileFormat.FASTTEXT,
    FileFormat.ANNDATA,
    FileFormat.PARQUET,
)


def read_ontology(
    path: StrPath, reading: ReadOptions = NO_OPTIONS, *, may_be_empty: bool = False
) -> Ontology:
    """Read an ontology, an edge list or an ARFF header. The format is told from the content."""
    kind = sniff(path)
    if kind not in _READERS:
        raise wrong_kind(path, kind, _advice(kind))
    read = _reader(*_READERS[kind])
    if kind in (*TABLE_KINDS, *_JSON_KINDS):
        ontology = read(path, reading)
    else:
        ontology = read(path) if kind in _XML_KINDS else read(path, reading.encoding)
    held = ontology.terms or ontology.implications or ontology.obsolete or ontology.notes
    if not (held or may_be_empty):
        looks = "an edge list" if kind in TABLE_KINDS else kind.description
        cause = f"this looks like {looks}, but it holds no terms."
        raise file_error(path, f"{cause} Check that it is the whole file.")
    if kind in TABLE_KINDS:  # a table's own notes name its encoding
        return ontology
    return replace(ontology, notes=[*encoding_notes(path, reading.encoding), *ontology.notes])


def read_imports(
    sources: Sequence[Ontology], paths: Sequence[StrPath], catalog_path: StrPath, progress: Progress
) -> list[Ontology]:
    """Return the sources, which were read from ``paths``, and then all that they import."""
    catalog, found = Catalog(catalog_path), list(sources)
    files, asked = {Path(path).resolve() for path in paths}, {one.metadata.iri for one in sources}
    loaded, unmapped, absent = list[str](), list[str](), list[str]()
    for ontology in found:  # it grows
        for iri in sorted(set(ontology.imports) - asked):
            asked.add(iri)
            file = catalog.find(iri)
            if file is None:
                unmapped.append(iri)
            elif not file.is_file():
                absent.append(str(file))
            elif file.resolve() not in files:
                files.add(file.resolve())
                loaded.append(file.name)
                with progress.task(f"Reading {file.name}"):
                    found.append(read_ontology(file, may_be_empty=True))
    notes = [
        *tally("loaded_imports", "Read {} import[|s] through the catalogue.", loaded),
        *tally(
            "imports",
            "Did not load {} import[|s] that the catalogue maps to no local file.",
            unmapped,
        ),
        *tally(
            "absent_imports",
            "Did not load {} import[|s] whose file in the catalogue is absent.",
            absent,
        ),
    ]
    if not (notes or any(one.imports for one in sources)):
        notes = [Note("unused_catalog", 1, "The catalogue was not needed: no source has imports.")]
    found = [replace(one, notes=[n for n in one.notes if n.code != "imports"]) for one in found]
    found[0] = replace(found[0], notes=[*found[0].notes, *notes])
    return found


def catalog_note(path: StrPath, ontology: Ontology) -> list[Note]:
    """Point to the catalogue beside a source whose imports were not loaded."""
    catalog = Path(path).with_name(USUAL_NAME)
    if not (ontology.imports and catalog.is_file()):
        return []
    option = f"--catalog {shell.quote(str(catalog))}"
    message = f"{path} has a catalogue beside it. To load its imports, add {option}"
    return [Note("catalog", 1, message)]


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


def _reader(module: str, function: str) -> Callable[..., Ontology]:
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
        "a table of parents, a list of paths or a JSON tree."
    )
