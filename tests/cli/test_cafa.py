import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import tables
from cafa_oracle import ROOTS, cafaeval, write_ontology, write_rows
from hexlearn import HexGraph, build_hex, metrics
from hexlearn.model.storage import load_model
from hexlearn.nn.distances import label_distances
from hexlearn_cli.main import main

DATA = ("test.fasta", "--labels", "truth.tsv")


@pytest.fixture(scope="module")
def proteins(tmp_path_factory):
    """A folder with a model of sequences in which each annotation leaves a motif."""
    folder, random = tmp_path_factory.mktemp("proteins"), np.random.default_rng(0)
    write_ontology(folder / "go.obo", random)
    graph = build_hex(folder / "go.obo")
    graph.save(folder / "hex.json")
    motifs = {
        term: "".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), 12)) for term in graph.labels
    }
    for name, terms, count in [("train", "terms.tsv", 150), ("test", "truth.tsv", 40)]:
        rows = {f"{name}{i}": random.choice(graph.labels, 3, replace=False) for i in range(count)}
        records = [f">{id_}\nM{''.join(motifs[t] for t in row)}\n" for id_, row in rows.items()]
        (folder / f"{name}.fasta").write_text("".join(records))
        write_rows(folder / terms, [(id_, term) for id_, row in rows.items() for term in row])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        command = "train --data train.fasta --labels terms.tsv --epochs 12 --dim 8"
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def run(proteins, hexlearn, tmp_path):
    shutil.copytree(proteins, tmp_path, dirs_exist_ok=True)
    return hexlearn


def lines_of(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize(("options", "given"), [((), False), (("--raw",), True)])
def test_evaluate_agrees_with_cafaeval_on_the_submission(run, options, given):
    graph = HexGraph.load("hex.json")
    train = np.zeros((150, len(graph.labels)))
    for id_, term in lines_of("terms.tsv"):
        train[int(id_.removeprefix("train")), graph.index[term]] = 1
    accretion = metrics.information_accretion(train, graph)
    weights = list(zip(graph.labels, accretion, strict=True))
    write_rows("ia.tsv", [(term, 1 + bits) for term, bits in weights[::2]] if given else weights)
    run("predict", "test.fasta", "--format", "cafa", "-o", "pred/submission.tsv", *options)
    ia = ("--ia", "ia.tsv") if given else ()
    result = json.loads(run("evaluate", *DATA, *ia, *options, "--json").stdout)
    oracle = cafaeval("go.obo", "pred", "truth.tsv", "ia.tsv")
    for namespace in ROOTS:
        found = result["namespaces"][namespace]
        assert found.keys() == result["baseline"]["namespaces"][namespace].keys()
        assert found.pop("rows") < 40
        assert found == pytest.approx(oracle[namespace])
    assert ("ia_missing" in {note["code"] for note in result["notes"]}) == given


def test_the_table_has_a_part_for_each_namespace(run):
    figures = json.loads(run("evaluate", *DATA, "--json").stdout)["namespaces"]
    parts = run("evaluate", *DATA).stdout.split("\n\n")
    assert figures
    for namespace, found in figures.items():
        (part,) = (each for each in parts if each.startswith(f"{namespace}, {found['rows']} rows"))
        assert f" {100 * found['fmax']:.2f} " in part
        assert f" {found['smin']:.2f} " in part
    assert parts[-1].endswith("Next: hexlearn predict test.fasta\n")


def test_a_cut_submission_keeps_every_ancestor(run):
    run("predict", "test.fasta", "--format", "cafa", "--top-k", 7, "--raw")
    graph, lines, seen = HexGraph.load("hex.json"), lines_of("predictions.tsv"), set()
    assert set(Counter(target for target, _, _ in lines).values()) == {7}
    for target, term, score in lines:
        assert 0 < float(score) <= 1
        assert len(score.replace(".", "").lstrip("0")) <= 3
        assert all((target, up) in seen for down, up in graph.implications if down == term)
        seen.add((target, term))


def test_ids_reach_the_table_as_they_are(run):
    ids = ["100%s", 'say "a"', "caf\u00e9, 1"]
    text = "".join(json.dumps({"id": id_, "sequence": "MKVLLAGH"}) + "\n" for id_ in ids)
    Path("odd.jsonl").write_text(text)
    run("predict", "odd.jsonl", "--top-k", 1)
    assert [row["id"] for row in tables.read("predictions.tsv")] == ids


def test_the_hierarchy_is_compared_with_the_learned_distances(run):
    result = json.loads(run("evaluate", "--hierarchy", "go.obo", "--json").stdout)
    model = load_model("model")
    trained = np.unique(model.targets.indices)
    pairs = np.stack(np.meshgrid(trained, trained), axis=2).reshape(-1, 2)
    distances = label_distances(model.network.geometry, pairs).reshape(len(trained), -1)
    labels = [model.graph.labels[place] for place in trained]
    expected = metrics.hierarchy_correlation(distances, model.graph, labels)
    assert (result["spearman"], result["spearman_labels"]) == (pytest.approx(expected), len(labels))
    assert abs(result["spearman_shuffled"]) < 0.05

    # Another format, order and spelling, and labels on only one side.
    a, b, c = labels[3:6]
    write_rows("chain.tsv", [("child", "parent"), (c, "new"), ("new", b), (b, a)])
    Path("chain.tsv").write_text(Path("chain.tsv").read_text().replace(":", "_"))
    result = json.loads(run("evaluate", *DATA, "--hierarchy", "chain.tsv", "--json").stdout)
    expected = stats.spearmanr(distances[[3, 3, 4], [4, 5, 5]], [1, 3, 2]).statistic
    assert result["spearman"] == pytest.approx(expected)
    notes = {note["code"]: note["count"] for note in result["notes"]}
    assert (notes["not_in_hierarchy"], notes["hierarchy_labels_not_trained"]) == (
        len(labels) - 3,
        1,
    )
    assert "map" in result


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict test.fasta --format cafa --top-k 1501", "CAFA allows 1,500"),
        ("predict test.fasta --format cafa -o x.npz", "does not fit the format"),
        ("predict twice.fasta --format cafa", "names each target once"),
        ("predict test.fasta --min-score nan", "--min-score"),
        ("predict test.fasta --device cuda:99", "no device 'cuda:99'"),
        ("evaluate test.fasta --labels truth.tsv --device cuda:99", "no device 'cuda:99'"),
        ("evaluate test.fasta --labels truth.tsv --ia truth.tsv", "truth.tsv, line"),
        ("evaluate test.fasta --labels truth.tsv --ia absent.tsv", "absent.tsv"),
        ("evaluate --hierarchy other.tsv", "other.tsv: this hierarchy has only 0"),
        ("evaluate --labels truth.tsv", "Missing argument 'DATA'"),
    ],
)
def test_a_mistake_is_named_and_leaves_earlier_output(run, command, cause):
    Path("twice.fasta").write_text(">a\nMKVLLAGH\n>a\nMKVWWAGH\n")
    write_rows("other.tsv", [("child", "parent"), ("cat", "pet"), ("dog", "pet")])
    Path("predictions.tsv").write_text("earlier")
    assert cause in run(*command.split(), fails=True).stderr
    assert Path("predictions.tsv").read_text() == "earlier"
