import bz2
import gzip
import pickle

import pytest

from hexlearn_ontologies.sniff import Kind, sniff

GAF_LINE = "DB\tP1\tp1\t\tGO:0000001\tREF:1\tIDA\t\tF\n"
TEXTS = [
    (Kind.OBO, "! a remark\nformat-version: 1.2\n"),
    (Kind.OBO, "ontology: toy\n\n[Term]\nid: A:1\n"),
    (Kind.RDF_XML, '<?xml version="1.0"?>\n<!-- <html> -->\n<rdf:RDF xmlns:rdf="x">'),
    (Kind.OWL_XML, '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#">'),
    (Kind.TURTLE, "# remark\n@prefix a: <urn:a> .\n"),
    (Kind.TURTLE, "PREFIX a: <urn:a>\n"),
    (Kind.TURTLE, "<urn:a> <urn:b> <urn:c> .\n"),
    (Kind.OWL_FUNCTIONAL, "Prefix(:=<urn:a>)\nOntology(\n)"),
    (Kind.OWL_MANCHESTER, "Prefix: owl: <urn:a>\n"),
    (Kind.OBO_GRAPHS, '{"graphs": [{"nodes": []}]}'),
    (Kind.JSON_LD, '{\n "@context": "urn:a"\n}'),
    (Kind.HEX_JSON, '{"format":"hexlearn-graph","version":1}'),
    (Kind.GRAPHML, '<graphml xmlns="x"><graph/></graphml>'),
    (Kind.FUNCAT_TEXT, "# scheme\n01 METABOLISM\n01.01 amino acid metabolism\n"),
    (Kind.FUNCAT_XML, '<CATS>\n<CAT id="01"/></CATS>'),
    (Kind.ARFF, "% remark\n@Relation toy\n"),
    (Kind.JSON_LINES, '{"id": 1}\n{"id": 2}\n'),
    (Kind.JSON_LINES, '{"id": 1}'),
    (Kind.JSON_ARRAY, '[\n{"id": 1}]'),
    (Kind.JSON, '{\n"a": 1\n}'),
    (Kind.GAF, "!gaf-version: 2.2\n"),
    (Kind.GAF, GAF_LINE),
    (Kind.GPAD, "DB:P1\t\tRO:0002327\tGO:0000001\tREF:1\tECO:0000314\t\t\t2020-01-01\n"),
    (Kind.FASTA, ">sp|P1|A_HUMAN\nMKV\n"),
    (Kind.MULAN_XML, '<labels xmlns="x"><label name="a"/></labels>'),
    (Kind.HTML, "<!DOCTYPE html>\n<title>404</title>"),
    (Kind.LFS_POINTER, "version https://git-lfs.github.com/spec/v1\n"),
    (Kind.TABLE, "child,parent\n"),
    (Kind.TABLE, "01.01\t01\n01.01.03\t01.01\n01\t00\n"),
    (Kind.TABLE, "[draft] sizes\nid,size\n"),
]


@pytest.mark.parametrize(("kind", "text"), TEXTS)
def test_text_formats_whatever_the_name(tmp_path, kind, text):
    path = tmp_path / "file.obo"
    contents = [text.encode(), gzip.compress(text.replace("\n", "\r\n").encode(), mtime=0)]
    if kind is not Kind.LFS_POINTER:
        contents += [text.encode("utf-16"), text.encode("utf-8-sig")]
    for content in contents:
        path.write_bytes(content)
        assert sniff(path) is kind


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (Kind.PICKLE, pickle.dumps([1])),
        (Kind.ARCHIVE, bz2.compress(b"id\n")),
        (Kind.PDF, b"%PDF-1.4"),
        (Kind.BINARY, bytes(range(256))),
    ],
)
def test_unusable_binaries(tmp_path, kind, content):
    (tmp_path / "data.csv").write_bytes(content)
    assert sniff(tmp_path / "data.csv") is kind


def test_real_files(real_data):
    expected = {
        "*.obo*": Kind.OBO,
        "*.ofn*": Kind.OWL_FUNCTIONAL,
        "*.ttl.gz": Kind.TURTLE,
        "*.owl": Kind.RDF_XML,
        "*.json.gz": Kind.OBO_GRAPHS,
        "*.jsonl.gz": Kind.JSON_LINES,
        "*.arff*": Kind.ARFF,
        "*.gaf.gz": Kind.GAF,
        "*.gpad.gz": Kind.GPAD,
        "*_scheme": Kind.FUNCAT_TEXT,
        "*.tsv": Kind.TABLE,
    }
    for pattern, kind in expected.items():
        assert {sniff(path) for path in real_data.rglob(pattern)} == {kind}
