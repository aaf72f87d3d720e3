"""Which labels are learned, from which rows, and from what score they are predicted."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special
from sklearn.metrics import f1_score

from hexlearn import HexGraph, HexlearnError
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from hexlearn.training.thresholds import best_threshold, thresholds_by_frequency
from hexlearn_ontologies.records import Term
from synthetic import SMALL, instances
from texts import QUICK, write_rows

GRAPH = HexGraph.from_edges([("a1", "a"), ("a2", "a"), ("b1", "b"), ("b2", "b")])


def trained(graph, rows, **chosen):
    targets = [[label in row for label in graph.labels] for row in rows]
    data = instances(np.random.default_rng(0).normal(size=(len(rows), 2)), targets)
    model = fit(Dataset(graph, data, data), SMALL | chosen)
    scores = model.predict(model.inputs.encode(data.features)[0])[0]
    return model, dict(zip(graph.labels, scores.mean(axis=0), strict=True))


@pytest.mark.parametrize("preset", ["default", "hidden"])
def test_a_row_that_is_silent_in_a_namespace_is_no_negative_there(preset):
    terms = [Term(label, namespace=label[0]) for label in GRAPH.labels]
    split = GRAPH.validated(terms, GRAPH.asserted_implications, GRAPH.asserted_exclusions)
    rows = ([("a1", "b1"), ("a2", "b1")] + [("a1",), ("a2",)] * 4) * 20
    longer = {"preset": preset, "epochs": 12, "learning_rate": 0.02}
    assert trained(split, rows, **longer)[1]["b1"] > 0.8
    assert trained(GRAPH, rows, **longer)[1]["b1"] < 0.5


def test_rare_labels_are_left_out_and_counted():
    rows = [("a1",)] * 20 + [("a2",)] * 2 + [("b1",)] * 20
    model, scores = trained(GRAPH, rows, min_support=3)
    assert [label for label, score in scores.items() if not score] == ["a2", "b2"]
    assert (
        "Trained 4 of 6 labels. The rest score 0: 1 has no training row and 1 has fewer than 3"
        in " ".join(map(str, model.notes))
    )
    with pytest.raises(HexlearnError, match="the commonest has 22"):
        trained(GRAPH, rows, min_support=30)


@pytest.mark.parametrize("seed", range(3))
def test_thresholds_by_frequency_raise_macro_f1_on_new_rows(seed):
    random = np.random.default_rng(seed)
    scores = special.expit(random.normal(np.linspace(-6, 0, 12), 1.5, (2, 5_000, 12)))
    scores, truth = scores.astype(np.float32), random.random(scores.shape) < scores
    counts = truth[0].sum(axis=0)
    own = thresholds_by_frequency(truth[0], scores[0], counts, np.arange(12))
    assert (np.diff(own[np.argsort(counts)]) >= 0).all()
    shared = best_threshold(truth[0], scores[0])
    (micro, macro), (shared_micro, shared_macro) = (
        [f1_score(truth[1], scores[1] >= cut, average=mean) for mean in ("micro", "macro")]
        for cut in (own, shared)
    )
    assert macro > shared_macro + 0.02 and micro > shared_micro - 0.03


def test_a_label_that_the_hierarchy_lacks_can_be_kept(hexlearn):
    Path("edges.tsv").write_text("child\tparent\ndog\tmammal\ncat\tmammal\n")
    write_rows("train.jsonl", "text", 60, 0)
    hexlearn("build-hex", "edges.tsv")
    assert "--add-labels" in hexlearn("check", "--data", "train.jsonl").output
    assert (
        "needs labelled data"
        in hexlearn("build-hex", "edges.tsv", "--add-labels", fails=True).stderr
    )
    hexlearn("build-hex", "edges.tsv", "--data", "train.jsonl", "--add-labels")
    assert set(HexGraph.load("hex.json").labels) == {"cat", "dog", "gull", "mammal"}
    hexlearn("train", "--data", "train.jsonl", *QUICK)
    assert json.loads(hexlearn("evaluate", "train.jsonl", "--json").stdout)["rows"] == 60


@pytest.mark.parametrize(("spelling", "refused"), [("GO:{:07}", False), ("word{}", True)])
def test_a_few_ids_are_a_branch_and_a_few_words_are_chance(hexlearn, spelling, refused):
    name = spelling.format
    Path("edges.tsv").write_text(f"child\tparent\n{name(2)}\t{name(1)}\n")
    rows = "".join(f"r{n},{n},{name(2)};{name(100 + n)}\n" for n in range(40))
    Path("train.csv").write_text(f"id,x,labels\n{rows}")
    hexlearn("build-hex", "edges.tsv")
    output = hexlearn("train", "--data", "train.csv", "--epochs", 1, fails=refused).output
    assert ("almost nothing matches" in output) == refused
