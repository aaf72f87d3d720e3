"""Tell a file's format from its content. The name is never trusted."""

import json
import re
from enum import Enum

from hexlearn_ontologies.errors import HexlearnError, file_error
from hexlearn_ontologies.files import StrPath, guess_encoding, open_binary

_SAMPLE_BYTES = 2**18


class Kind(Enum):
    """A format. Its description completes the sentence "this looks like ..."."""

    OBO = "an OBO ontology"
    RDF_XML = "an ontology in RDF/XML"
    TURTLE = "an ontology in Turtle or N-Triples"
    OWL_FUNCTIONAL = "an ontology in OWL functional syntax"
    OWL_XML = "an ontology in OWL/XML"
    OWL_MANCHESTER = "an ontology in OWL Manchester syntax"
    OBO_GRAPHS = "an ontology in OBO Graphs JSON"
    JSON_LD = "a JSON-LD document"
    GRAPHML = "a GraphML graph"
    FUNCAT_TEXT = "the FunCat scheme"
    FUNCAT_XML = "the FunCat scheme as XML"
    HEX_JSON = "a HEX graph written by hexlearn"
    ARFF = "an ARFF data set"
    TABLE = "a table or plain text"
    JSON_LINES = "JSON Lines records"
    JSON_ARRAY = "a JSON list"
    PARQUET = "a Parquet table"
    NPY = "a NumPy array"
    NPZ = "a NumPy archive"
    HDF5 = "an HDF5 file"
    GAF = "a GAF annotation file"
    GPAD = "a GPAD annotation file"
    FASTA = "FASTA sequences"
    MULAN_XML = "a Mulan list of label names"
    HTML = "a web page, perhaps saved by a failed download"
    XML = "XML of an unknown kind"
    JSON = "JSON of an unknown kind"
    SPREADSHEET = "an Excel or OpenDocument file (save the sheet as CSV)"
    ARCHIVE = "an archive (unpack it: only gzip is read directly)"
    PICKLE = "a Python pickle, which could run code and is never opened"
    LFS_POINTER = "a Git LFS pointer (fetch the real file with: git lfs pull)"
    PDF = "a PDF document"
    BINARY = "binary data of an unknown kind"

    @property
    def description(self) -> str:
        """What the file looks like, with its article."""
        return self.value


_MAGIC = (
    (b"\x93NUMPY", Kind.NPY),
    (b"\x89HDF\r\n", Kind.HDF5),
    (b"PAR1\x15", Kind.PARQUET),
    (b"%PDF-", Kind.PDF),
    (b"\xd0\xcf\x11\xe0", Kind.SPREADSHEET),
    (b"version https://git-lfs", Kind.LFS_POINTER),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar", Kind.ARCHIVE),
    (rb"\x80[\x02-\x05]", Kind.PICKLE),
)
_XML_ROOTS = {
    "rdf": Kind.RDF_XML,
    "graphml": Kind.GRAPHML,
    "cats": Kind.FUNCAT_XML,
    "labels": Kind.MULAN_XML,
    "html": Kind.HTML,
    "head": Kind.HTML,
    "body": Kind.HTML,
}
_FIRST_LINES = (
    (r"(?i:@relation\b|@attribute\s)", Kind.ARFF),
    (r"(?:Prefix|Ontology)\s*\(", Kind.OWL_FUNCTIONAL),
    (r"Prefix:\s+\S*:\s*<|Ontology:\s*(?:<|$)", Kind.OWL_MANCHESTER),
    (r"@prefix\s|@base\s|(?i:prefix\s+\S*:\s*<|base\s+<)", Kind.TURTLE),
    (r"(?:<[^\s<>]*:[^\s<>]*>|_:\S+)\s*(?:<[^\s<>]*:[^\s<>]*>|a\s)", Kind.TURTLE),
    (r"format-version:|\[(?:Term|Typedef|Instance)\]\s*(?:!.*)?$", Kind.OBO),
    (r">[^>]", Kind.FASTA),
)
_FUNCAT_LINE = re.compile(r"(\d\d(?:\.\d\d)*)[ \t]+(?![\d.,\s-]+$)\S")


def sniff(path: StrPath) -> Kind:
    """Return the format of a file, gzipped or not. Any other text counts as a table."""
    with open_binary(path) as stream:
        start = stream.read(_SAMPLE_BYTES)
    if start.startswith(b"PK\x03\x04"):
        return _zip_kind(start)
    for magic, kind in _MAGIC:
        if re.match(magic, start, re.DOTALL):
            return kind
    text = start.decode(guess_encoding(start[:256]), errors="replace")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:4096])) > max(2, len(text[:4096]) / 50):
        return Kind.BINARY
    if not text.strip():
        if len(start) < _SAMPLE_BYTES:
            raise file_error(path, "the file is empty.")
        return Kind.TABLE
    return _text_kind(re.sub(r"\r\n?", "\n", text).lstrip())


def wrong_kind(path: StrPath, kind: Kind, advice: str) -> HexlearnError:
    """Return an error that says what the file looks like, followed by ``advice``."""
    return file_error(path, f"this looks like {kind.description}. {advice}")


def _zip_kind(start: bytes) -> Kind:
    first_member = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    if first_member.endswith(b".npy"):
        return Kind.NPZ
    if first_member.endswith(b".pkl"):
        return Kind.PICKLE
    office = rb"\[Content_Types\]|_rels/|xl/|docProps/|mimetype"
    return Kind.SPREADSHEET if re.match(office, first_member) else Kind.ARCHIVE


def _text_kind(text: str) -> Kind:
    if declared := re.search(r"^!\s*(gaf|gpad?)-version", text, re.MULTILINE | re.IGNORECASE):
        return Kind.GAF if declared[1].lower() == "gaf" else Kind.GPAD
    lines = [line for line in text.split("\n") if not re.match(r"\s*(?:[#%!]|//|```|$)", line)]
    if not lines:
        return Kind.TABLE
    first = lines[0].strip()
    if first.startswith(";") and re.match(r"(?:;.*\n)+>[^>]", "\n".join(lines)):
        return Kind.FASTA
    for pattern, kind in _FIRST_LINES:
        if re.match(pattern, first):
            return kind
    if re.match(r"<[?!]|<[\w:.-]+(?:\s|/?>\s*(?:<|$)|$)", first):
        return _xml_kind(text)
    if re.match(r'\{\s*(?:["}]|$)|\[\s*(?:[\[{"\]]|$)', first):
        return _json_kind("\n".join(lines).lstrip())
    if re.search(r"^[ \t]*\[Term\][ \t]*$", text, re.MULTILINE):
        return Kind.OBO
    if kind_of_annotations := _annotation_kind(lines[0].split("\t")):
        return kind_of_annotations
    return Kind.FUNCAT_TEXT if _is_funcat(lines[:50]) else Kind.TABLE


def _xml_kind(text: str) -> Kind:
    if re.search(r"<!doctype\s+html", text[:1024], re.IGNORECASE):
        return Kind.HTML
    root = re.search(
        r"<(?:([\w.-]+):)?(\w[\w.-]*)([^<>]*)", re.sub(r"(?s)<!--.*?(?:-->|$)", "", text)
    )
    if root is None:
        return Kind.XML
    name, attributes = root[2].lower(), root[3]
    if name == "ontology" and "rdf:about" not in attributes:
        return Kind.OWL_XML
    return _XML_ROOTS.get(name, Kind.RDF_XML if "rdf-syntax-ns" in attributes else Kind.XML)


def _json_kind(text: str) -> Kind:
    if re.match(r'\{\s*"format"\s*:\s*"hexlearn-graph"', text):
        return Kind.HEX_JSON
    first, _, rest = text.partition("\n")
    if re.match(r"\{.*\}\s*,?\s*$", first) and rest.lstrip().startswith("{"):
        return Kind.JSON_LINES
    if re.search(r'"graphs"\s*:\s*\[', text):
        return Kind.OBO_GRAPHS
    if re.search(r'"@(?:context|graph|id)"\s*:', text):
        return Kind.JSON_LD
    if text.startswith("["):
        return Kind.JSON_ARRAY
    if re.search(r'"format"\s*:\s*"hexlearn-graph"', text):
        return Kind.HEX_JSON
    # One record, or a first record that is damaged or longer than the sample.
    return Kind.JSON_LINES if len(first.strip()) > 1 and not _is_document(text) else Kind.JSON


def _is_document(text: str) -> bool:
    """Return whether the text is one JSON value that is spread over several lines."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return "\n" in text.strip()


def _annotation_kind(cells: list[str]) -> Kind | None:
    """Know GAF and GPAD by their columns, since filtering with grep strips their headers."""
    if len(cells) < 7 or not any(re.fullmatch(r"\w+:\d+", cell) for cell in cells[3:5]):
        return None
    if cells[5].startswith("ECO:"):
        return Kind.GPAD
    is_gaf = len(cells) >= 9 and re.fullmatch(r"[A-Z]{2,3}", cells[6]) and len(cells[8]) == 1
    return Kind.GAF if is_gaf else None


def _is_funcat(lines: list[str]) -> bool:
    """A scheme lists each category once, with its name, and a sub-category after its parent."""
    matches = [_FUNCAT_LINE.match(line.strip()) for line in lines]
    codes = [match[1] for match in matches if match]
    nested = any(code.rpartition(".")[0] in codes for code in codes)
    return nested and len(set(codes)) >= 0.9 * len(lines)
