"""Measure infer-relations on ontologies. Resumable: finished tasks are not run again.

    python examples/benchmarks/curation.py DATA [--only TASK ...] [--results DIR]

Each task runs the commands that a curator would, and scores the file that they write.
"""

import argparse
import csv
import gzip
import json
import re
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from harness import Results, run
from hexlearn import HexGraph, build_hex
from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.curation.ranking import recovery
from hexlearn.curation.ranking.context import context_of
from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.hidden_edges import fit_on_hidden_edges, hide, trials_of
from hexlearn.curation.ranking.pairwise import among
from hexlearn.curation.ranking.parents import IMPLICATION
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn.model.storage import load_model

IS_A = ("--relations", "is_a")


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        yield from csv.DictReader(stream, delimiter="\t")


def delete_edges(source, doomed, target):
    """Copy an OBO file without these is_a edges, and without the intersection_of lines.

    Those repeat a term's parents, so a term that loses an edge loses them all.
    """
    children, term = {child for child, _ in doomed}, None
    with (
        gzip.open(source, "rt", encoding="utf-8") as lines,
        target.open("w", encoding="utf-8") as out,
    ):
        for line in lines:
            tag, value = [*re.split(r"\s+", line.strip(), maxsplit=2), ""][:2]
            term = value if tag == "id:" else term
            if (tag == "is_a:" and (term, value) in doomed) or (
                tag == "intersection_of:" and term in children
            ):
                continue
            out.write(line)


def filtered_ranks(truth, doomed, pairs, scores):
    """Return MRR and Hits@10 of the deleted edges, other true ancestors aside."""
    edges = as_pairs([(truth.index[a], truth.index[b]) for a, b in doomed])
    order = np.lexsort(pairs.T[::-1])
    pairs, scores = pairs[order], scores[order]
    found = among(pairs, edges)
    fair = found | ~truth.implies(pairs)
    measured = recovery.measure(
        [recovery.Outcomes(pairs[fair], found[fair], len(edges))], [scores[fair]]
    )
    return {"mrr": measured.mrr, "hits_at_10": measured.hits_at_10}


def deleted_edges(source, folder):
    """Delete a tenth of the is_a edges from the file, and look for them with --per-term 30."""
    truth = build_hex(source, relations="is_a", exclusions="declared")
    edges = truth.implications
    doomed = {
        edges[i] for i in np.random.default_rng(0).permutation(len(edges))[: len(edges) // 10]
    }
    delete_edges(source, doomed, folder / "cut.obo")
    run(folder, "build-hex", "cut.obo", *IS_A)
    run(folder, "train")
    run(folder, "infer-relations", "--kind", "implication", "--per-term", 30)
    rows = [
        (truth.index[row["source"]], truth.index[row["target"]], float(row["confidence"]))
        for row in read_rows(folder / "relations.tsv")
    ]
    listed = np.array(rows)
    result = {
        "deleted": len(doomed),
        "hexlearn": filtered_ranks(truth, doomed, as_pairs(listed[:, :2]), listed[:, 2]),
    }

    model = load_model(folder / "model")
    context = context_of(model)
    pairs = IMPLICATION.candidates(context, 30)
    places = np.array([truth.index[label] for label in model.graph.labels], np.int32)

    def without_geometry(context, pairs):
        return IMPLICATION.features(replace(context, unfair=Need.BALLS), pairs)

    blind = replace(
        IMPLICATION,
        features=without_geometry,
        plain_score=lambda *given: IMPLICATION.baseline(*given)[1],
    )
    rankings = {
        "geometry alone": IMPLICATION.plain_score(context, pairs),
        "reranker without geometric features": fit_on_hidden_edges(
            blind, trials_of(model, context), context
        ).confidences(context, pairs),
        "name similarity": IMPLICATION.baseline(context, pairs)[1],
    }
    return result | {
        name: filtered_ranks(truth, doomed, places[pairs], scores)
        for name, scores in rankings.items()
    }


def withheld_funcat(data, closure, folder):
    """Rank all withheld implications at once, seeing only the kept ones.

    Without names the ranker reads no text at all, so ids that spell their parents tell it nothing.
    """
    run(folder, "build-hex", data / "train.arff.gz")
    files = ("--data", data / "train.arff.gz", "--valid", data / "valid.arff.gz")
    run(folder, "train", *files, "--sample-ratio", 0.3, "--closure", closure)
    model = load_model(folder / "model")
    whole = context_of(model)
    assert not whole.term_text.name_words.nnz
    hidden = HeldOutEdges(model.constraints.withheld.asserted_implications.pairs, as_pairs([]))
    trial = hide(whole, hidden, closure)
    report = asdict(fit_on_hidden_edges(IMPLICATION, [trial], whole).report)

    # The baseline gets every pair of labels, not only hexlearn's candidates.
    pairs = as_pairs(np.argwhere(~np.eye(whole.size, dtype=bool)))
    found = among(pairs, hidden.implications)
    fair = found | ~whole.facts.implies(pairs)
    shares = IMPLICATION.baseline(trial.context, pairs[fair])[1]
    return {
        "withheld": len(hidden),
        "hexlearn": report["ranking"]["average_precision"],
        "P(parent | child)": float(average_precision_score(found[fair], shares)),
    }


def planted_errors(source, folder):
    """Move 2% of the is_a edges to a random parent, and see where --suspect lists them."""
    truth, random = build_hex(source, relations="is_a", exclusions="none"), np.random.default_rng(0)
    pairs = truth.minimal_implications.pairs.copy()
    depth, planted = np.diff(truth.ancestors.indptr), set()
    for edge in random.permutation(len(pairs))[: len(pairs) // 50]:
        child, parent = pairs[edge, 0], pairs[:, 1][random.integers(len(pairs))]
        if depth[parent] < depth[child] and not truth.implies(as_pairs([(child, parent)]))[0]:
            pairs[edge, 1] = parent
            planted.add((truth.labels[child], truth.labels[parent]))
    HexGraph.validated(truth.terms, Edges.of({"is_a": pairs}), Edges.of({})).save(
        folder / "hex.json"
    )
    run(folder, "train")
    run(folder, "infer-relations", "--suspect", "--top", len(pairs))
    wrong = [
        (row["source"], row["target"]) in planted for row in read_rows(folder / "relations.tsv")
    ]
    return {
        "edges": len(wrong),
        "planted": len(planted),
        "in the first 100": sum(wrong[:100]),
        "auc": float(roc_auc_score(wrong, -np.arange(len(wrong)))),
    }


def whole_go(source, folder):
    """The time and the peak memory of a curator's commands on all of GO."""
    steps = (
        ("build-hex", source),
        ("train", "--sample-ratio", 0.3),
        ("infer-relations",),
        ("infer-relations", "--top", 500),
        ("infer-relations", "--root", "GO:0006950"),
        ("report",),
        ("explain", "GO:0010106"),
        ("explain", "GO:0010106", "GO:1990641"),
    )
    return {" ".join(map(str, step)): run(folder, *step)[:3] for step in steps}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    go, other, funcat = (
        options.data / "go",
        options.data / "ontologies",
        options.data / "hmc/cellcycle_FUN",
    )
    tasks = {
        "go-deleted": (deleted_edges, go / "go-2013.obo.gz"),
        "so-deleted": (deleted_edges, other / "so-2012.obo.gz"),
        "funcat-full": (withheld_funcat, funcat, "full"),
        "funcat-sampled": (withheld_funcat, funcat, "sampled"),
        "so-suspect": (planted_errors, other / "so-2012.obo.gz"),
        "go-chain": (whole_go, go / "go-2019.obo.gz"),
    }
    results = Results(options.results / "curation")
    for name in options.only or tasks:
        task, *arguments = tasks[name]
        with tempfile.TemporaryDirectory() as folder:
            print(
                name,
                json.dumps(results.get(name, task, *arguments, Path(folder)), indent=1),
                flush=True,
            )


if __name__ == "__main__":
    main()
