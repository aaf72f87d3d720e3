"""Formats that hexlearn does not read, each with the way to one that it does."""

import os
import re
from pathlib import Path

from hexlearn.errors import file_error
from hexlearn.io.files import StrPath

_PANDAS = "In Python: pandas.{}(FILE).to_csv(NEW, index=False)"
# The format, its endings, how its content starts, and the conversion.
_FORMATS = (
    (
        "a QIIME 2 artifact",
        ".qza .qzv",
        None,
        "Run: qiime tools export --input-path FILE --output-path FOLDER",
    ),
    (
        "a BIOM table",
        ".biom",
        None,
        "Run: biom convert -i FILE -o NEW.tsv --to-tsv --header-key taxonomy",
    ),
    ("a Loom file", ".loom", None, "In Python: anndata.io.read_loom(FILE).write_h5ad(NEW)"),
    ("a MuData file", ".h5mu", None, "In Python: mudata.read_h5mu(FILE)[MODALITY].write_h5ad(NEW)"),
    (
        "an R object",
        ".rds .rda .rdata .h5seurat",
        rb"(RDX\d\n)?X\n\0\0\0",
        "In R, save a table with write.csv(), or single cells with zellkonverter::writeH5AD().",
    ),
    (
        "a Matrix Market file",
        ".mtx",
        rb"%%MatrixMarket",
        "In Python: scipy.sparse.save_npz(NEW, scipy.io.mmread(FILE).tocsr()), with an instance "
        "in each row.",
    ),
    (
        "an Arrow or Feather table",
        ".arrow .feather",
        rb"ARROW1|FEA1",
        _PANDAS.format("read_feather"),
    ),
    ("an SPSS file", ".sav", rb"\$FL[23]@", _PANDAS.format("read_spss")),
    ("a Stata file", ".dta", rb"<stata_dta>", _PANDAS.format("read_stata")),
    ("a SAS file", ".sas7bdat .xpt", None, _PANDAS.format("read_sas")),
    (
        "a MATLAB file",
        ".mat",
        rb"MATLAB \d",
        "Load it with scipy.io.loadmat, and save it with numpy.savez.",
    ),
    (
        "an SQLite database",
        "",
        rb"SQLite format 3\0",
        'Run: sqlite3 -header -csv FILE "select * from TABLE" > NEW.csv',
    ),
    (
        "YAML",
        ".yaml .yml",
        None,
        "Save it as JSON, in Python with json.dump(yaml.safe_load(...), ...).",
    ),
    (
        "a tree in Newick format",
        ".nwk .newick .tre",
        None,
        "Name its inner nodes, and write a table with the columns child and parent, for example "
        "from Biopython's Bio.Phylo.read(FILE, 'newick').",
    ),
    ("a spaCy corpus", ".spacy", None, "Write each document's text and cats as JSON Lines."),
    ("a Word document", ".docx", None, "Copy its table into a spreadsheet, and save that as CSV."),
    (
        "FASTQ reads",
        ".fastq .fq",
        rb"@\S.*\r?\n[ACGTN]+\r?\n\+",
        "Run: seqtk seq -A FILE > NEW.fasta",
    ),
    (
        "MeSH as XML",
        "",
        rb"(?s).{0,400}<DescriptorRecordSet",
        "Give MeSH's tree file, mtrees.bin, instead.",
    ),
)


def refuse_foreign(path: StrPath, ending: str, start: bytes) -> None:
    """Refuse a file of a known format that has no reader."""
    for name, endings, magic, conversion in _FORMATS:
        if ending in endings.split() or (magic and re.match(magic, start)):
            cause = f"this looks like {name}, which hexlearn does not read."
            raise file_error(path, f"{cause} {conversion}")


def refuse_folder(path: StrPath) -> None:
    """Say how to turn a corpus or a store that is a folder into a file."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return
    if Path(path).suffix == ".zarr":
        cause = "this is a Zarr store. In Python: anndata.read_zarr(FOLDER).write_h5ad(NEW)"
        raise file_error(path, cause)
    if any(Path(path).glob("*.txt")):
        raise file_error(
            path,
            "this is a folder of texts, and a file is needed. Write JSON Lines with an object for "
            'each text: {"id": ..., "text": ..., "labels": [...]}. In a corpus of Annif, the '
            "labels are the first column of the .tsv file beside the text.",
        )
