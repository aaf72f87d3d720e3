"""Tell a file's format from its suffix where that is known, and from its content."""

import json
import re
from enum import Enum
from pathlib import Path

from hexlearn.errors import HexlearnError, file_error
from hexlearn.io.files import StrPath, open_binary, text_encoding
from hexlearn.io.foreign import refuse_folder, refuse_foreign

_SAMPLE_BYTES = 2**18


class FileFormat(Enum):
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
    ANNDATA = "an AnnData file"
    FASTTEXT = "labelled texts for fastText"
    GAF = "a GAF annotation file"
    GPAD = "a GPAD annotation file"
    FASTA = "FASTA sequences"
    MULAN_XML = "a Mulan list of label names"
    HTML = "a web page, perhaps saved by a failed download"
    XML = "XML of an unknown kind"
    JSON = "JSON of an unknown kind"
    WORKBOOK = "an Excel workbook"
    SPREADSHEET = "an old Excel or an OpenDocument file (save the sheet as .xlsx or CSV)"
    ARCHIVE = "an archive (unpack it: only gzip is read directly)"
    PICKLE = "a Python pickle, which could run code and is never opened"
    LFS_POINTER = "a Git LFS pointer (fetch the real file with: git lfs pull)"
    PDF = "a PDF document"
    BINARY = "binary data of an unknown kind"

    @property
    def description(self) -> str:
        """What the file looks like, with its article."""
        return self.value


TABLE_KINDS = (FileFormat.TABLE, FileFormat.WORKBOOK)
"""What `hexlearn.io.tables.read_table` reads."""

_MAGIC = (
    (b"\x93NUMPY", FileFormat.NPY),
    (b"\x89HDF\r\n", FileFormat.HDF5),
    (b"PAR1\x15", FileFormat.PARQUET),
    (b"%PDF-", FileFormat.PDF),
    (b"\xd0\xcf\x11\xe0", FileFormat.SPREADSHEET),
    (b"version https://git-lfs", FileFormat.LFS_POINTER),
    (
        rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar",
        FileFormat.ARCHIVE,
    ),
    (rb"\x80[\x02-\x05]", FileFormat.PICKLE),
)
_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".gmt", ".hpoa"), FileFormat.TABLE),
    **dict.fromkeys((".fasta", ".fa", ".faa", ".fna"), FileFormat.FASTA),
    **{f".{kind.lower()}": FileFormat[kind] for kind in ("GAF", "GPAD", "ARFF")},
}
# No title or header of a table looks like these, so they say more than a suffix.
_UNMISTAKABLE = ("GAF", "GPAD", "HTML", "JSON_LINES", "HEX_JSON", "RDF_XML", "OBO", "ARFF")
_XML_ROOTS = {
    "rdf": FileFormat.RDF_XML,
    "graphml": FileFormat.GRAPHML,
    "cats": FileFormat.FUNCAT_XML,
    "labels": FileFormat.MULAN_XML,
    "html": FileFormat.HTML,
    "head": FileFormat.HTML,
    "body": FileFormat.HTML,
}
_FIRST_LINES = (
    (r"(?i:@relation\b|@attribute\s)", FileFormat.ARFF),
    (r"(?:Prefix|Ontology)\s*\(", FileFormat.OWL_FUNCTIONAL),
    (r"Prefix:\s+\S*:\s*<|Ontology:\s*(?:<|$)", FileFormat.OWL_MANCHESTER),
    (r"@prefix\s|@base\s|(?i:prefix\s+\S*:\s*<|base\s+<)", FileFormat.TURTLE),
    (r"(?:<[^\s<>]*:[^\s<>]*>|_:\S+)\s*(?:<[^\s<>]*:[^\s<>]*>|a\s)", FileFormat.TURTLE),
    (r"format-version:|\[(?:Term|Typedef|Instance)\]\s*(?:!.*)?$", FileFormat.OBO),
    (r">[^>]", FileFormat.FASTA),
    (r"(?:.*\s)?__label__\S", FileFormat.FASTTEXT),
)
_FUNCAT_LINE = re.compile(r"(\d\d(?:\.\d\d)*)[ \t]+(?![\d.,\s-]+$)\S")


def sniff(path: StrPath) -> FileFormat:
    """Return the format of a file, gzipped or not. Any other text counts as a table."""
    refuse_folder(path)
    with open_binary(path) as stream:
        start = stream.read(_SAMPLE_BYTES)
    refuse_foreign(path, suffix(path), start)
    if start.startswith(b"PK\x03\x04"):
        return FileFormat.WORKBOOK if suffix(path) == ".xlsx" else _zip_kind(start)
    for magic, kind in _MAGIC:
        if re.match(magic, start, re.DOTALL):
            is_annotated = kind is FileFormat.HDF5 and suffix(path) == ".h5ad"
            return FileFormat.ANNDATA if is_annotated else kind
    text = start.decode(text_encoding(path) or "latin-1", errors="replace")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:4096])) > max(2, len(text[:4096]) / 50):
        return FileFormat.BINARY
    if not text.strip():
        if len(start) < _SAMPLE_BYTES:
            raise file_error(path, "the file is empty.")
        return FileFormat.TABLE
    kind = _text_kind(re.sub(r"\r\n?", "\n", text).lstrip())
    named = _SUFFIXES.get(suffix(path), kind)
    trusted = FileFormat.TABLE in (named, kind) and kind.name not in _UNMISTAKABLE
    return named if trusted and not re.match(r"__label__[^\s,;]+\s", text) else kind


def suffix(path: StrPath) -> str:
    """Return the ending of a file's name, in lower case and without ``.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def wrong_kind(path: StrPath, kind: FileFormat, advice: str) -> HexlearnError:
    """Return an error that says what the file looks like, followed by ``advice``."""
    return file_error(path, f"this looks like {kind.description}. {advice}")


def _zip_kind(start: bytes) -> FileFormat:
    first_member = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    if first_member.endswith(b".npy"):
        return FileFormat.NPZ
    if first_member.endswith(b".pkl"):
        return FileFormat.PICKLE
    if re.match(rb"\[Content_Types\]|_rels/|xl/|docProps/", first_member):
        return FileFormat.WORKBOOK
    return FileFormat.SPREADSHEET if first_member == b"mimetype" else FileFormat.ARCHIVE


def _text_kind(text: str) -> FileFormat:
    if declared := re.search(r"^!\s*(gaf|gpad?)-version", text, re.MULTILINE | re.IGNORECASE):
        return FileFormat.GAF if declared[1].lower() == "gaf" else FileFormat.GPAD
    lines = [line for line in text.split("\n") if not re.match(r"\s*(?:[#%!]|//|```|$)", line)]
    if not lines:
        return FileFormat.TABLE
    first = lines[0].strip()
    if first.startswith(";") and re.match(r"(?:;.*\n)+>[^>]", "\n".join(lines)):
        return FileFormat.FASTA
    for pattern, kind in _FIRST_LINES:
        if re.match(pattern, first):
            return kind
    if re.match(r"<[?!]|<[\w:.-]+(?:\s|/?>\s*(?:<|$)|$)", first):
        return _xml_kind(text)
    if re.match(r'\{\s*(?:["}]|$)|\[\s*(?:[\[{"\]]|$)', first):
        return _json_kind("\n".join(lines).lstrip())
    if re.search(r"^[ \t]*\[Term\][ \t]*$", text, re.MULTILINE):
        return FileFormat.OBO
    if kind_of_annotations := _annotation_kind(lines[0].split("\t")):
        return kind_of_annotations
    return FileFormat.FUNCAT_TEXT if _is_funcat(lines[:50]) else FileFormat.TABLE


def _xml_kind(text: str) -> FileFormat:
    if re.search(r"<!doctype\s+html", text[:1024], re.IGNORECASE):
        return FileFormat.HTML
    root = re.search(
        r"<(?:([\w.-]+):)?(\w[\w.-]*)([^<>]*)", re.sub(r"(?s)<!--.*?(?:-->|$)", "", text)
    )
    if root is None:
        return FileFormat.XML
    name, attributes = root[2].lower(), root[3]
    if name == "ontology" and "rdf:about" not in attributes:
        return FileFormat.OWL_XML
    return _XML_ROOTS.get(
        name, FileFormat.RDF_XML if "rdf-syntax-ns" in attributes else FileFormat.XML
    )


def _json_kind(text: str) -> FileFormat:
    if re.match(r'\{\s*"format"\s*:\s*"hexlearn-graph"', text):
        return FileFormat.HEX_JSON
    first, _, rest = text.partition("\n")
    if re.match(r"\{.*\}\s*,?\s*$", first) and rest.lstrip().startswith("{"):
        return FileFormat.JSON_LINES
    if re.search(r'"graphs"\s*:\s*\[', text):
        return FileFormat.OBO_GRAPHS
    if re.search(r'"@(?:context|graph|id)"\s*:', text):
        return FileFormat.JSON_LD
    if text.startswith("["):
        return FileFormat.JSON_ARRAY
    if re.search(r'"format"\s*:\s*"hexlearn-graph"', text):
        return FileFormat.HEX_JSON
    # One record, or a first record that is damaged or longer than the sample.
    return (
        FileFormat.JSON_LINES
        if len(first.strip()) > 1 and not _is_document(text)
        else FileFormat.JSON
    )


def _is_document(text: str) -> bool:
    """Return whether the text is one JSON value that is spread over several lines."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return "\n" in text.strip()


def _annotation_kind(cells: list[str]) -> FileFormat | None:
    """Know GAF and GPAD by their columns, since filtering with grep strips their headers."""
    if len(cells) < 7 or not any(re.fullmatch(r"\w+:\d+", cell) for cell in cells[3:5]):
        return None
    if cells[5].startswith("ECO:"):
        return FileFormat.GPAD
    is_gaf = len(cells) >= 9 and re.fullmatch(r"[A-Z]{2,3}", cells[6]) and len(cells[8]) == 1
    return FileFormat.GAF if is_gaf else None


def _is_funcat(lines: list[str]) -> bool:
    """A scheme lists each category once, with its name, and a sub-category after its parent."""
    matches = [_FUNCAT_LINE.match(line.strip()) for line in lines]
    codes = [match[1] for match in matches if match]
    nested = any(code.rpartition(".")[0] in codes for code in codes)
    return nested and len(set(codes)) >= 0.9 * len(lines)
