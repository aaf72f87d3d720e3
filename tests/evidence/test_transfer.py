"""The rule that combines the network's scores with the labels of hits, and its fit."""

import math

import numpy as np
import pytest
from scipy import sparse, special

from hexlearn import build_hex
from hexlearn.evidence.homology.database import ProteinDatabase
from hexlearn.evidence.homology.hits import HIT, Hits
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.model.codec import from_plain, to_plain

ROOTS = {"function": "GO:0003674", "process": "GO:0008150"}
KINDS = 6


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    stanzas = ["format-version: 1.2"]
    for space, root in ROOTS.items():
        stanzas.append(f"[Term]\nid: {root}\nname: {space}\nnamespace: {space}")
        stanzas += [
            f"[Term]\nid: {space}:{n}\nname: {space} {n}\nnamespace: {space}\nis_a: {root}"
            for n in range(KINDS)
        ]
    path = tmp_path_factory.mktemp("transfer") / "go.obo"
    path.write_text("\n\n".join(stanzas) + "\n")
    return build_hex(path)


def homology_of(graph, label_sets):
    targets = np.array([[label in own for label in graph.labels] for own in label_sets])
    ids = tuple(f"p{n}" for n in range(len(targets)))
    database = ProteinDatabase("file", ids, ("",) * len(ids))
    return Homology.of(database, graph, graph.close(sparse.csr_array(targets)), len(ids))


def combined(graph, homology, records, score=0.2):
    scores = np.full((1, len(graph.labels)), score, np.float32)
    hits = Hits.of(1, np.array([(0, *record) for record in records], HIT))
    found = homology.combine(scores, np.arange(len(graph.labels)), hits)[0]
    return dict(zip(graph.labels, found.tolist(), strict=True))


def test_scores_follow_the_documented_formula(graph):
    homology = homology_of(graph, [["function:0"], ["function:1"]])
    records = [(0, 0.6, 1e-30, 120), (1, 0.25, 0.01, 35)]
    near, far = (
        (bits / 50) ** 2
        * math.exp(0.7 * (identity - 0.3))
        * special.expit(1.3 * (-math.log10(evalue) - 1.3))
        for _, identity, evalue, bits in records
    )
    share = special.expit(0.6) * special.expit(0.5 + 1.2 * math.log(near + far))
    scores = combined(graph, homology, records)
    for label, weight in (("function:0", near), ("function:1", far)):
        expected = (1 - share) * 0.2 + share * weight / (near + far)
        assert scores[label] == pytest.approx(expected, rel=1e-5)


def test_a_hit_says_nothing_of_a_namespace_in_which_it_has_no_label(graph):
    homology = homology_of(graph, [["function:0", ROOTS["process"]], ["process:0", "function:1"]])
    scores = combined(graph, homology, [(0, 0.9, 1e-90, 400)])
    assert scores["function:0"] > 0.6 > 0.1 > scores["function:1"]
    assert scores["process:0"] == scores[ROOTS["process"]] == pytest.approx(0.2)


def test_with_no_hit_the_unfitted_rule_changes_nothing(graph):
    scores = combined(graph, homology_of(graph, [["function:0", "process:0"]]), [])
    assert [*scores.values()] == pytest.approx([0.2] * len(scores))


def test_the_fit_learns_in_which_namespace_homologs_agree(graph):
    """Twins share their function, and their process only by chance. The network knows nothing."""
    random, count = np.random.default_rng(0), 400
    functions = np.repeat(random.integers(KINDS, size=count // 2), 2)
    labels = [[f"function:{n}", f"process:{random.integers(KINDS)}"] for n in functions]
    homology, rows = homology_of(graph, labels), np.arange(count)
    hits = Hits.of(count, np.array([(n, n ^ 1, 0.6, 1e-40, 200) for n in rows], HIT))
    scores = np.tile(homology.targets.mean(axis=0).astype(np.float32), (count, 1))
    fitted = homology.fit_rule(np.split(scores, 4), hits, rows)

    twin = combined(graph, fitted, [(0, 0.6, 1e-40, 200)], 1 / KINDS)
    assert twin[labels[0][0]] > 0.9
    assert twin[labels[0][1]] == pytest.approx(1 / KINDS, abs=0.1)
    restored = from_plain(to_plain(fitted), Homology)
    assert combined(graph, restored, [(0, 0.6, 1e-40, 200)], 1 / KINDS) == twin


def test_the_fit_corrects_a_network_that_is_too_sure(graph):
    random, count = np.random.default_rng(0), 600
    chances = random.uniform(0.05, 0.95, (count, len(graph.labels)))
    true = random.random(chances.shape) < chances
    homology = homology_of(graph, [np.array(graph.labels)[row] for row in true])
    scores = special.expit(3 * special.logit(chances)).astype(np.float32)
    task = [scores], Hits.of(count, np.empty(0, HIT)), np.arange(count)
    assert homology.fit_rule(*task).rule.score_slope == pytest.approx(1 / 3, abs=0.08)
    assert homology.fit_rule(*task, recalibrate=False).rule.score_slope == 1


def test_cells_of_unknown_truth_do_not_move_the_rule(graph):
    homology = homology_of(graph, [["function:0"], ["function:1"]] * 20)
    hits = Hits.of(40, np.array([(n, n ^ 1, 0.6, 1e-40, 200) for n in range(40)], HIT))
    scores = np.full((40, len(graph.labels)), 0.5, np.float32)
    task = [scores], hits, np.arange(40)
    assert homology.fit_rule(*task).rule.trust[0] < homology.rule.trust[0]
    assert homology.fit_rule(*task, unknown=sparse.csr_array(scores > 0)).rule == homology.rule


def test_the_nearest_homologs_are_significant_and_carry_the_label(graph):
    homology = homology_of(graph, [["function:0"], ["function:1"], ["function:0"], ["function:0"]])
    records = [(0, 0, 0.5, 1e-9, 60), (0, 1, 0.9, 0, 900), (0, 2, 0.75, 0, 300), (0, 3, 0.2, 2, 25)]
    nearest = homology.nearest(Hits.of(1, np.array(records, HIT)), 0, graph.index["function:0"])
    assert nearest == [("p2", 0.75, 300), ("p0", 0.5, 60)]
