from dataclasses import replace

import numpy as np
import pytest

from hexlearn import HexGraph
from hexlearn.curation.ranking.context import context_of
from hexlearn.curation.ranking.parents import Candidates, score_parents
from hexlearn.curation.ranking.perceptron import shipped
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from hexlearn_ontologies.records import Term

ORGANS = ["kidney disease", "lung disease", "skin disease"]


def test_only_a_pretrained_model_has_vectors_and_they_know_a_paraphrase(pretrained):
    dataset = Dataset(HexGraph.from_edges((name, "disease") for name in ORGANS))
    assert PretrainedVectors.of(fit(dataset, {"epochs": 1})) is None
    vectors = PretrainedVectors.of(fit(dataset, {"epochs": 1, "encoder": pretrained()}))
    known = vectors.of_terms([Term(name) for name in ORGANS])
    asked = vectors.of_texts(["renal disorder", "pulmonary disorder", "dermatosis", ""])
    assert (asked[:3] @ known.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert np.linalg.norm(asked, axis=1) == pytest.approx([1, 1, 1, 0], abs=1e-5)


def test_the_vectors_move_the_confidence_of_a_parent(pretrained):
    edges = [(name, "disease") for name in [*ORGANS, "chronic kidney disease"]]
    graph = HexGraph.from_edges([*edges, ("chronic lung disease", "lung disease")])
    texts = {"chronic kidney disease": "A kidney disease that lasts."}
    terms = tuple(term._replace(definition=texts.get(term.id, "")) for term in graph.terms)
    model = fit(Dataset(replace(graph, terms=terms)), {"epochs": 1, "encoder": pretrained()})
    context = context_of(model)
    known, plain = (
        score_parents(Candidates.of(each), shipped("parents"))
        for each in (context, replace(context, vectors=None))
    )
    best = known.confidences.argmax()
    assert model.graph.spell(known.pairs[[best]])[0] == ("chronic kidney disease", "kidney disease")
    assert known.confidences[best] != pytest.approx(plain.confidences[best], abs=1e-5)
