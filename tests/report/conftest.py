import shutil
from dataclasses import replace

import pytest

from hexlearn import HexGraph, build_hex
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.data.labels import Labels
from hexlearn.graph.edges import Edges
from hexlearn.model.storage import save_model
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset
from hexlearn_ontologies.records import Term
from synthetic import SMALL, clusters, tree

AWKWARD_NAMES = {
    "top": "</script><script>document.title = 'ran'</script>",
    "g0": "<img src=x onerror=\"document.title = 'ran'\">",
    "g1": '=SUM(A1) & "quoted" {{ 7 * 7 }}',
    **dict.fromkeys(("g2", "g3", "g4"), "$x_1^{$ #1c2330 \x01細胞 <!--"),
}


@pytest.fixture(scope="session")
def model():
    """A model of 31 labels with assumed exclusions, some of whose names look like code."""
    plain = tree(5)
    terms = [Term(id_, AWKWARD_NAMES.get(id_, f"kind {id_[1:]}")) for id_ in plain.labels]
    kept = plain.asserted_implications.pairs
    kept = kept[~((kept[:, 0] == plain.index["g00"]) | (kept[:, 0] == plain.index["g11"]))]
    assumed = Edges.of({"sibling": plain.asserted_exclusions.pairs}, symmetric=True)
    graph = HexGraph.validated(terms, Edges.of({"is_a": kept}), assumed)
    data = clusters(plain, rows=600)
    data = replace(data, labels=Labels.of(plain.close(data.labels.true)))
    return pipeline.fit(Dataset(graph, data), {**SMALL, "epochs": 8})


@pytest.fixture(scope="session")
def saved(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    save_model(model, folder / "model")
    RankingStore.open(folder / "model").missing()
    return folder


@pytest.fixture
def run(saved, hexlearn, tmp_path):
    """The ``hexlearn`` fixture, beside the model and its ranking."""
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    return hexlearn


@pytest.fixture(scope="session")
def ontology_run(example, tmp_path_factory):
    folder, graph = tmp_path_factory.mktemp("ontology"), build_hex(example / "instruments.obo")
    graph.save(folder / "hex.json")
    save_model(pipeline.fit(Dataset(graph), {"dim": 16, "epochs": 2}), folder / "model")
    RankingStore.open(folder / "model").missing()
    return folder


@pytest.fixture
def curating(ontology_run, hexlearn, tmp_path):
    """The ``hexlearn`` fixture, beside a model of the bundled ontology's text."""
    shutil.copytree(ontology_run, tmp_path, dirs_exist_ok=True)
    return hexlearn
