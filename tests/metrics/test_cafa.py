import numpy as np
import pytest
from scipy import sparse

from cafa_oracle import ROOTS, cafaeval, write_ontology, write_rows
from hexlearn import HexGraph, HexlearnError, build_hex, metrics
from hexlearn.data.accretion import read_accretion


def table(path, graph, ids):
    matrix = np.zeros((len(ids), len(graph.labels)))
    for id_, term, *rest in map(str.split, path.read_text().splitlines()):
        if id_ in ids:
            matrix[ids.index(id_), graph.index[term]] = rest[0] if "pred" in path.parts else 1
    return matrix


def figures(truth, scores, graph, accretion, namespace=None):
    return {
        "fmax": metrics.fmax(truth, scores, graph, namespace),
        "fmax_without_root": metrics.fmax(truth, scores, graph, namespace, roots=False),
        "weighted_fmax": metrics.weighted_fmax(truth, scores, graph, accretion, namespace),
        "smin": metrics.smin(truth, scores, graph, accretion, namespace),
    }


def test_the_golden_case(cases):
    graph, folder = build_hex(cases / "companion_go.obo"), cases / "cafa_golden"
    train = table(folder / "train_terms.tsv", graph, list("ABCDEFG"))
    accretion = metrics.information_accretion(train, graph)
    assert accretion == pytest.approx(read_accretion(folder / "IA.tsv", graph)[0], abs=1e-6)
    truth, scores = (
        table(folder / name, graph, ["Q1", "Q2", "Q3"])
        for name in ("truth.tsv", "pred/submission.tsv")
    )
    found = figures(truth, scores, graph, accretion)
    assert list(found.values()) == pytest.approx([0.740741, 0.705882, 0.683896, 0.745356], abs=1e-6)
    oracle = cafaeval(
        cases / "companion_go.obo", folder / "pred", folder / "truth.tsv", folder / "IA.tsv"
    )
    assert found == pytest.approx(oracle["molecular_function"], abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_any_scores_agree_with_cafaeval(tmp_path, seed):
    random = np.random.default_rng(seed)
    write_ontology(tmp_path / "go.obo", random)
    graph = build_hex(tmp_path / "go.obo")
    labels, shape = graph.labels, (25, len(graph.labels))
    truth = random.random(shape) < 0.08
    # Two decimals fall on the thresholds, and low scores leave the upper thresholds unreached.
    scores = (random.random(shape) / (1 + seed)).round(2) * (random.random(shape) < 0.15)
    accretion = random.random(len(labels)) * (random.random(len(labels)) < 0.7)
    write_rows(tmp_path / "truth", [(row, labels[label]) for row, label in np.argwhere(truth)])
    lines = [(row, labels[label], scores[row, label]) for row, label in np.argwhere(scores)]
    write_rows(tmp_path / "pred/one", lines)
    write_rows(tmp_path / "ia", zip(labels, accretion, strict=True))
    oracle = cafaeval(*(tmp_path / name for name in ("go.obo", "pred", "truth", "ia")))
    given = (sparse.csr_array(truth), sparse.coo_array(scores)) if seed % 2 else (truth, scores)
    for namespace in ROOTS:
        assert figures(*given, graph, accretion, namespace) == pytest.approx(oracle[namespace])


def test_accretion_counts_the_rows_with_every_parent(tmp_path):
    random = np.random.default_rng(0)
    write_ontology(tmp_path / "go.obo", random)
    graph = build_hex(tmp_path / "go.obo")
    annotated = random.random((60, len(graph.labels))) < 0.06
    closed, dag = annotated @ graph.ancestors.toarray(), graph.to_networkx()
    for label, found in zip(
        graph.labels, metrics.information_accretion(annotated, graph), strict=True
    ):
        parents = [graph.index[parent] for parent in list(dag.successors(label)) or [label]]
        counts = closed[:, parents].all(axis=1).sum(), closed[:, graph.index[label]].sum()
        assert found == pytest.approx(np.log2((1 + counts[0]) / (1 + counts[1])))


def test_nothing_true_is_undefined_and_nothing_predicted_misses_everything():
    graph = HexGraph.from_edges([("a", "top")])
    assert np.isnan(list(figures([[0, 0]], [[0.5, 0.5]], graph, [2, 0]).values())).all()
    assert list(figures([[1, 0]], [[0, 0]], graph, [2, 0]).values()) == [0, 0, 0, 2]


def test_bad_arguments_are_named(tmp_path):
    write_ontology(tmp_path / "go.obo", np.random.default_rng(0), size=0)
    graph, ones = build_hex(tmp_path / "go.obo"), np.ones((1, 3))
    for arguments, cause in [
        ((ones, ones, graph, ones[0]), "Choose from: biological_process"),
        ((ones, ones, graph, ones[0], "MFO"), "not 'MFO'"),
        ((ones, ones, graph, [1, 1], "molecular_function"), "3 weights"),
        ((ones, ones, graph, [1, 1, np.nan], "molecular_function"), "3 weights"),
        ((ones, 2 * ones, graph, ones[0], "molecular_function"), "logits"),
        ((ones / 2, ones, graph, ones[0], "molecular_function"), "indicators"),
        ((ones, np.ones((2, 3)), graph, ones[0], "molecular_function"), "shape"),
    ]:
        with pytest.raises(HexlearnError, match=cause):
            metrics.smin(*arguments)


def test_a_file_of_accretion_may_be_untidy(cases, tmp_path):
    graph, path = build_hex(cases / "companion_go.obo"), tmp_path / "ia.csv"
    path.write_bytes(
        b'\xef\xbb\xbfterm,ia\r\n"GO:9900002","1.5"\r\n\r\nGO_9900004  2e-1\r\nGO:9900005\tinf\r\n'
        b"GO:9900009,7\r\nGO:1234567, 1\r\nGO:9900002;1.5\r\n"
    )
    weights, notes = read_accretion(path, graph)
    np.testing.assert_array_equal(weights, [np.nan, 1.5, np.nan, 0.2, 0])
    assert [(note.code, note.count) for note in notes] == [
        ("ia_unknown_terms", 2),
        ("ia_unusable_values", 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("term\tia\n", "no line names a label"),
        ("GO:1234567\t1\n", "no line names a label"),
        ("GO:9900002\t1\nGO:9900003\thigh\n", "line 2: cannot read"),
        ("GO:9900002\thigh\nGO:9900003\t1\n", "line 1: cannot read"),
        ("GO:9900002\t1\nGO:9900002\t2\n", "line 2: GO:9900002 already has another value"),
    ],
)
def test_a_bad_file_of_accretion_is_refused(cases, tmp_path, text, cause):
    (tmp_path / "ia").write_text(text)
    with pytest.raises(HexlearnError, match=cause):
        read_accretion(tmp_path / "ia", build_hex(cases / "companion_go.obo"))
