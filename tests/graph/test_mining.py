import itertools
import json

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from graph_checks import counts, stated, term
from hexlearn import build_hex
from hexlearn.graph import mining


@pytest.fixture
def labelled(tmp_path):
    def write(rows):
        lines = (json.dumps({"id": f"r{i}", "labels": row.split()}) for i, row in enumerate(rows))
        (tmp_path / "rows.jsonl").write_text("\n".join(lines))
        return tmp_path / "rows.jsonl"

    return write


ZOO = ["cat feline pet"] * 30 + ["dog pet"] * 30 + ["oak"] * 30 + ["yeti pet"] * 2


def test_a_hierarchy_is_mined_and_twins_merge_with_their_names(labelled):
    graph = build_hex(labelled(ZOO), from_cooccurrence=True)
    assert graph.implications == (("cat", "pet"), ("dog", "pet"))
    assert graph.exclusions == (("cat", "dog"), ("oak", "pet"))
    assert (graph.aliases, term(graph, "cat").name) == ({"feline": "cat"}, "cat = feline")
    assert "yeti" in graph.labels
    assert counts(graph)["rare_labels"] == 1


def test_support_and_confidence_are_thresholds(labelled):
    path = labelled([*ZOO, "dog"])
    assert ("dog", "pet") not in build_hex(path, from_cooccurrence=True).implications
    graph = build_hex(path, from_cooccurrence=True, min_confidence=0.9, min_support=2)
    assert {("dog", "pet"), ("yeti", "pet")} < set(graph.implications)


def test_mined_exclusions_join_an_ontology_through_its_hierarchy(labelled):
    ontology = networkx.DiGraph([("cat", "pet"), ("dog", "pet"), ("oak", "tree"), ("fir", "tree")])
    data = labelled(["cat"] * 30 + ["dog"] * 30 + ["cat dog"] + ["oak"] * 30 + ["fir"])
    graph = build_hex(ontology, exclusions="cooccurrence", data=data)
    assert graph.exclusions == (("pet", "tree"),)
    assert "cat|dog cooccurrence" not in stated(graph)


def test_clus_rows_stand_for_their_whole_paths(tmp_path):
    header = "@relation r\n@attribute x numeric\n@attribute class hierarchical a,a/b,a/c\n@data\n"
    (tmp_path / "rows.arff").write_text(header + "1,a/b\n" * 9 + "1,a/c\n" * 9)
    graph = build_hex(tmp_path / "rows.arff", from_cooccurrence=True)
    assert graph.implications == (("a/b", "a"), ("a/c", "a"))


@given(st.integers(0, 999), st.sampled_from([0.3, 0.6, 1.0]))
def test_mined_implications_are_confident_complete_and_acyclic(seed, confidence):
    rows = np.random.default_rng(seed).random((8, 7)) < 0.6
    together = rows.T.astype(int) @ rows
    pairs = mining.mine_implications(sparse.csr_array(rows), 2, confidence).tolist()
    confident = [
        [a, b]
        for a, b in itertools.permutations(range(7), 2)
        if together[a, b] >= 2 and together[a, b] / together[a, a] >= confidence
    ]
    assert all(pair in confident for pair in pairs)
    assert all(pair in pairs or pair[::-1] in pairs for pair in confident)
    assert networkx.is_directed_acyclic_graph(networkx.DiGraph(pairs))


@given(st.integers(0, 999))
def test_mined_exclusions_agree_with_fishers_test_under_tarones_correction(seed):
    draw = np.random.default_rng(seed)
    rows = (draw.integers(0, 3, (40, 1)) == np.arange(9) % 3) & (
        draw.random((40, 9)) < draw.random(9)
    )
    sizes = rows.sum(axis=0)
    chances = {
        (a, b): stats.hypergeom.pmf(0, 40, sizes[a], sizes[b])
        for a, b in itertools.combinations(np.flatnonzero(sizes >= 2).tolist(), 2)
    }
    tests = next(k for k in itertools.count(1) if sum(p <= 0.05 / k for p in chances.values()) <= k)
    assert mining.mine_exclusions(sparse.csr_array(rows), 2).tolist() == [
        [a, b]
        for (a, b), chance in chances.items()
        if chance <= 0.05 / tests and not (rows[:, a] & rows[:, b]).any()
    ]


def test_independent_labels_rarely_give_an_exclusion():
    samples = (np.random.default_rng(seed).random((300, 60)) < 0.12 for seed in range(100))
    assert sum(len(mining.mine_exclusions(sparse.csr_array(rows))) > 0 for rows in samples) <= 8


def test_goemotions_gives_back_its_hierarchy(real_data):
    folder = real_data / "text/goemotions"
    graph = build_hex(folder / "valid.jsonl.gz", from_cooccurrence=True)
    truth = build_hex(folder / "hierarchy.tsv").implications
    pairs = [[graph.index[graph.aliases.get(end, end)] for end in pair] for pair in truth]
    assert graph.implies(np.array(pairs)).all()
    assert len(graph.implications) == len(truth) - len(graph.aliases)
