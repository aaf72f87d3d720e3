"""HiddeN's presets, and learning with no hierarchy."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse

import tables
from hexlearn import HexGraph
from hexlearn.data.labels import Labels
from hexlearn.evaluation.true_hierarchy import correlate
from hexlearn.nn.cooccurrence_loss import CooccurrenceLoss
from hexlearn.nn.distances import vector_distances
from hexlearn.nn.poincare import unit_ball
from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from synthetic import CPU, clusters, tree
from texts import GRAPH, QUICK, write_rows

VECTORS = Settings(labels="vectors", score="dot", constraint_batch=400)


def trained(preset, **more):
    """Train on rows that list all their labels, with no graph."""
    data = clusters(tree(), rows=300)
    data = replace(data, labels=Labels.of(tree().close(data.labels.true)))
    dataset = Dataset(HexGraph.from_edges(labels=tree().labels), data)
    chosen = {"preset": preset, "dim": 8, "hidden_width": 32, "members": 1, "epochs": 25}
    return fit(dataset, chosen | more)


@pytest.mark.parametrize("seed", range(5))
def test_the_distance_is_geoopts_after_the_posters_projection(seed):
    vectors = 3 * torch.randn(2, 20, 6, generator=torch.Generator().manual_seed(seed)).double()
    projected = vectors / (1 + (1 + vectors.square().sum(-1, keepdim=True)).sqrt())
    expected = unit_ball().double().dist(*projected)
    torch.testing.assert_close(vector_distances(*vectors, "hyperbolic"), expected)


def test_the_second_term_is_a_softmax_over_labels_that_meet_less():
    torch.manual_seed(0)
    rows, vectors = np.random.default_rng(0).random((60, 7)) < 0.3, torch.randn(7, 4)
    met, term = rows.T.astype(int) @ rows, CooccurrenceLoss(sparse.csr_array(rows), VECTORS, CPU)
    drawn, losses = term.draw(), []
    distances = vector_distances(vectors[:, None], vectors[None], "hyperbolic").numpy()
    for label, partner, *others in drawn.view(400, -1).tolist():
        assert label != partner and met[label, partner]
        rarer = [z for z in others if z != label and met[label, z] < met[label, partner]]
        nearness = np.exp(-distances[label, [partner, *rarer]])
        losses.append(-np.log(nearness[0] / nearness.sum()))
    loss = term.of(vectors[drawn], torch.zeros(len(drawn)))
    assert loss.item() == pytest.approx(0.1 * 7 * np.mean(losses), rel=1e-4)


def test_labels_that_never_meet_leave_the_second_term_at_zero():
    term = CooccurrenceLoss(sparse.csr_array(np.eye(4, dtype=bool)), VECTORS, CPU)
    assert term.of(torch.ones(4, 3)[term.draw()], torch.zeros(0)).item() == 0


@pytest.mark.parametrize("preset", ["default", "hidden", "hidden-cascaded", "hidden-euclidean"])
def test_the_labels_find_the_tree(preset):
    model = trained(preset)
    found = correlate(model, tree())
    assert found.spearman > 0.4 > 0.1 > abs(found.shuffled)
    assert model.validation > 0.85


def test_the_cascade_and_the_flat_model_hold_their_labels_still():
    runs = (trained("hidden-cascaded", epochs=n, skip=False) for n in (1, 4))
    early, late = (model.network.geometry for model in runs)
    torch.testing.assert_close(early.directions, late.directions)
    flat = trained("hidden-flat")
    torch.testing.assert_close(flat.network.geometry.directions, torch.eye(13))
    assert flat.validation > 0.95


def write_full_rows(name, rows, seed):
    labels = write_rows(name, "text", rows, seed)
    with Path(name).open() as stream:
        records = list(map(json.loads, stream))
    with Path(name).open("w") as stream:
        for record, label in zip(records, labels, strict=True):
            full = [GRAPH.labels[n] for n in GRAPH.ancestors[[GRAPH.index[label]]].indices]
            stream.write(json.dumps(record | {"labels": full}) + "\n")


@pytest.mark.parametrize("choice", [("--no-hex",), ("--preset", "hidden-euclidean")])
def test_the_chain_needs_no_graph(hexlearn, choice):
    write_full_rows("train.jsonl", 90, 0)
    write_full_rows("test.jsonl", 30, 1)
    hexlearn("train", "--data", "train.jsonl", *QUICK, *choice)
    assert json.loads(hexlearn("evaluate", "test.jsonl", "--json").stdout)["micro_f1"] > 0.9
    hexlearn("infer-relations", "--kind", "implication")
    found = {(row["source"], row["target"]) for row in tables.read("relations.tsv")}
    assert found >= {("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal")}


def test_the_command_line_mends_a_slip_in_a_preset(hexlearn):
    slip = hexlearn("train", "--no-hex", "--data", "x.csv", "--preset", "hiden", fails=True)
    assert "Did you mean 'hidden'?" in slip.stderr
