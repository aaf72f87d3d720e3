"""A reader for each format of instances. Each returns a sheet and guesses nothing about roles."""

from dataclasses import replace

from hexlearn.data.readers import (
    annotated_data,
    arff,
    arrays,
    delimited,
    fasta,
    fasttext,
    json_lines,
    parquet,
)
from hexlearn.data.sheets import Sheet, with_distinct_names
from hexlearn.errors import file_error
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.files import StrPath, encoding_notes
from hexlearn.io.formats import TABLE_KINDS, FileFormat, sniff, wrong_kind
from hexlearn.io.options import ReadOptions

_TEXT_READERS = {
    FileFormat.JSON_LINES: json_lines.read_json_lines,
    FileFormat.JSON_ARRAY: json_lines.read_json_array,
    FileFormat.FASTA: fasta.read_fasta,
    FileFormat.FASTTEXT: fasttext.read_fasttext,
}
_BINARY_READERS = {
    FileFormat.PARQUET: parquet.read_parquet,
    FileFormat.NPY: arrays.read_npy,
    FileFormat.NPZ: arrays.read_npz,
    FileFormat.HDF5: arrays.read_hdf5,
    FileFormat.ANNDATA: annotated_data.read_h5ad,
}
_FORMATS = "CSV, TSV, .xlsx, JSON, Parquet, ARFF, FASTA, fastText, .npy, .npz, HDF5 or .h5ad"


def read_sheet(
    path: StrPath, reading: ReadOptions, finder: LabelFinder | None, *, mulan_beside: bool = False
) -> Sheet:
    """Read a file of any format. ``mulan_beside`` looks for an ARFF file's list of labels."""
    kind, encoding = sniff(path), reading.encoding
    if kind is FileFormat.ARFF:
        sheet = arff.read_arff(path, encoding, mulan_beside)
    elif kind in TABLE_KINDS:
        sheet = delimited.read_delimited(path, reading, finder)
    elif kind in _TEXT_READERS:
        sheet = _TEXT_READERS[kind](path, encoding)
    elif kind in _BINARY_READERS:
        sheet = _BINARY_READERS[kind](path)
    else:
        raise wrong_kind(path, kind, _advice(kind))
    if sheet.size == 0:
        raise file_error(path, "it has no rows of data. Check the export that made it.")
    if kind is FileFormat.ARFF or kind in _TEXT_READERS:
        sheet = replace(sheet, notes=[*encoding_notes(path, encoding), *sheet.notes])
    return with_distinct_names(replace(sheet, reading=reading))


def _advice(kind: FileFormat) -> str:
    if kind in (FileFormat.GAF, FileFormat.GPAD, FileFormat.MULAN_XML):
        return "Give it with --labels, beside a file of features."
    if kind is FileFormat.JSON:
        return 'Write a list with an object for each instance: [{"id": ..., "labels": [...]}, ...]'
    if kind is FileFormat.HEX_JSON:
        return f"Give it with --hex, and the instances as {_FORMATS}."
    if "ontology" in kind.description or kind in (
        FileFormat.FUNCAT_TEXT,
        FileFormat.FUNCAT_XML,
        FileFormat.GRAPHML,
    ):
        return f"Give it to 'hexlearn build-hex'. Instances and labels come as {_FORMATS}, or GAF."
    return f"Instances and labels come as {_FORMATS}; labels also as GAF or GPAD."
