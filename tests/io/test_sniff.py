import bz2
import gzip
import pickle

import pytest

from hexlearn import HexlearnError
from hexlearn.io.formats import FileFormat, sniff

GAF_LINE = "DB\tP1\tp1\t\tGO:0000001\tREF:1\tIDA\t\tF\n"
TEXTS = [
    (FileFormat.OBO, "! a remark\nformat-version: 1.2\n"),
    (FileFormat.OBO, "ontology: toy\n\n[Term]\nid: A:1\n"),
    (FileFormat.RDF_XML, '<?xml version="1.0"?>\n<!-- <html> -->\n<rdf:RDF xmlns:rdf="x">'),
    (
        FileFormat.OWL_XML,
        '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#">',
    ),
    (FileFormat.TURTLE, "# remark\n@prefix a: <urn:a> .\n"),
    (FileFormat.TURTLE, "PREFIX a: <urn:a>\n"),
    (FileFormat.TURTLE, "<urn:a> <urn:b> <urn:c> .\n"),
    (FileFormat.OWL_FUNCTIONAL, "Prefix(:=<urn:a>)\nOntology(\n)"),
    (FileFormat.OWL_MANCHESTER, "Prefix: owl: <urn:a>\n"),
    (FileFormat.OBO_GRAPHS, '{"graphs": [{"nodes": []}]}'),
    (FileFormat.JSON_LD, '{\n "@context": "urn:a"\n}'),
    (FileFormat.HEX_JSON, '{"format":"hexlearn-graph","version":1}'),
    (FileFormat.GRAPHML, '<graphml xmlns="x"><graph/></graphml>'),
    (FileFormat.FUNCAT_TEXT, "# scheme\n01 METABOLISM\n01.01 amino acid metabolism\n"),
    (FileFormat.FUNCAT_XML, '<CATS>\n<CAT id="01"/></CATS>'),
    (FileFormat.ARFF, "% remark\n@Relation toy\n"),
    (FileFormat.JSON_LINES, '{"id": 1}\n{"id": 2}\n'),
    (FileFormat.JSON_LINES, '{"id": 1}'),
    (FileFormat.JSON_ARRAY, '[\n{"id": 1}]'),
    (FileFormat.JSON, '{\n"a": 1\n}'),
    (FileFormat.GAF, "!gaf-version: 2.2\n"),
    (FileFormat.GAF, GAF_LINE),
    (FileFormat.GPAD, "DB:P1\t\tRO:0002327\tGO:0000001\tREF:1\tECO:0000314\t\t\t2020-01-01\n"),
    (FileFormat.FASTA, ">sp|P1|A_HUMAN\nMKV\n"),
    (FileFormat.MULAN_XML, '<labels xmlns="x"><label name="a"/></labels>'),
    (FileFormat.HTML, "<!DOCTYPE html>\n<title>404</title>"),
    (FileFormat.LFS_POINTER, "version https://git-lfs.github.com/spec/v1\n"),
    (FileFormat.TABLE, "child,parent\n"),
    (FileFormat.TABLE, "01.01\t01\n01.01.03\t01.01\n01\t00\n"),
    (FileFormat.TABLE, "[draft] sizes\nid,size\n"),
]


@pytest.mark.parametrize(("kind", "text"), TEXTS)
def test_text_formats_whatever_the_name(tmp_path, kind, text):
    path = tmp_path / "file.obo"
    contents = [text.encode(), gzip.compress(text.replace("\n", "\r\n").encode(), mtime=0)]
    if kind is not FileFormat.LFS_POINTER:
        contents += [text.encode("utf-16"), text.encode("utf-8-sig")]
    for content in contents:
        path.write_bytes(content)
        assert sniff(path) is kind


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (FileFormat.PICKLE, pickle.dumps([1])),
        (FileFormat.ARCHIVE, bz2.compress(b"id\n")),
        (FileFormat.PDF, b"%PDF-1.4"),
        (FileFormat.BINARY, bytes(range(256))),
    ],
)
def test_unusable_binaries(tmp_path, kind, content):
    (tmp_path / "data.csv").write_bytes(content)
    assert sniff(tmp_path / "data.csv") is kind


def test_real_files(real_data):
    expected = {
        "*.obo*": FileFormat.OBO,
        "*.ofn*": FileFormat.OWL_FUNCTIONAL,
        "*.ttl.gz": FileFormat.TURTLE,
        "*.owl": FileFormat.RDF_XML,
        "*.json.gz": FileFormat.OBO_GRAPHS,
        "*.jsonl.gz": FileFormat.JSON_LINES,
        "*.arff*": FileFormat.ARFF,
        "*.gaf.gz": FileFormat.GAF,
        "*.gpad.gz": FileFormat.GPAD,
        "*_scheme": FileFormat.FUNCAT_TEXT,
        "*.tsv": FileFormat.TABLE,
    }
    for pattern, kind in expected.items():
        assert {sniff(path) for path in real_data.rglob(pattern)} == {kind}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("taxonomy.qza", b"PK\x03\x04", "QIIME 2 artifact.*qiime tools export"),
        ("cells.loom", b"\x89HDF\r\n", "Loom.*write_h5ad"),
        ("cells", gzip.compress(b"X\n\0\0\0\3", mtime=0), "an R object.*write.csv"),
        ("shop.db", b"SQLite format 3\0", "SQLite.*sqlite3 -header -csv"),
        ("tree.yaml", b"garden:\n  - tools\n", "YAML.*JSON"),
    ],
    ids=["qza", "loom", "rds", "sqlite", "yaml"],
)
def test_a_format_without_a_reader_is_named_with_its_conversion(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HexlearnError, match=message):
        sniff(tmp_path / name)
