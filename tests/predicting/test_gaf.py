"""A written GAF file follows the specification."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from hexlearn import HexGraph
from hexlearn.encoders.inputs import Rows
from hexlearn.predicting.gaf import product_of
from hexlearn.predicting.predictor import PredictionOptions
from hexlearn.predicting.run import write_predictions
from hexlearn_ontologies.records import Term
from random_models import random_model, random_rows


def columns(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines() if line[0] != "!"]


@pytest.mark.parametrize(
    ("id_", "database", "expected"),
    [
        ("P69905", None, "UniProtKB P69905 P69905 "),
        ("A0A024R161-3", None, "UniProtKB A0A024R161 A0A024R161 UniProtKB:A0A024R161-3"),
        ("tr|A0A024R161|X_HUMAN", None, "UniProtKB A0A024R161 X_HUMAN "),
        ("UniProtKB:P69905-2", None, "UniProtKB P69905 P69905 UniProtKB:P69905-2"),
        ("MGI:97490", None, "MGI MGI:97490 MGI:97490 "),
        ("MGI:MGI:97490", "MGI", "MGI MGI:97490 MGI:97490 "),
        ("S000000062", "SGD", "SGD S000000062 S000000062 "),
        ("SGD:S000000062", "SGD", "SGD S000000062 S000000062 "),
        ("jgi|Aspni7|1", "JGI", "JGI jgi_Aspni7_1 jgi_Aspni7_1 "),
    ],
)
def test_an_id_names_its_database_and_its_isoform(id_, database, expected):
    assert " ".join(product_of(id_, database)) == expected


def test_the_options_fill_columns_1_and_6(run):
    plain = run("predict", "test.csv", "-o", "plain.gaf")
    assert all(flag in plain.stderr for flag in ("--database", "--reference", "--taxon"))
    assert all(re.fullmatch(r"GO_REF:\d{7}", line[5]) for line in columns("plain.gaf"))
    options = "--database", "SGD", "--reference", "PMID:123", "--taxon", 559292
    assert "--database" not in run("predict", "test.csv", "-o", "full.gaf", *options).stderr
    assert {(line[0], line[5]) for line in columns("full.gaf")} == {("SGD", "PMID:123")}


def test_no_line_names_protein_binding(tmp_path):
    ids = ["GO:0003674", "GO:0005488", "GO:0005515", "GO:0019899"]
    chain = HexGraph.from_edges([*zip(ids[1:], ids, strict=False)])
    terms = [Term(label, namespace="molecular_function") for label in chain.labels]
    graph = chain.validated(terms, chain.asserted_implications, chain.asserted_exclusions)
    model = random_model(graph, sparse.csr_array(np.eye(4, dtype=bool)), threshold=0.0)
    rows = Rows(["P69905"], random_rows(1))
    summary = write_predictions(model, rows, tmp_path / "a.gaf", "gaf", PredictionOptions())
    assert {line[4] for line in columns(tmp_path / "a.gaf")} == {"GO:0005488", "GO:0019899"}
    assert "gaf_protein_binding" in {note.code for note in summary.notes}
