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
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from harness import Results, run
from hexlearn import HexGraph, build_hex
from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn.graph.exclusions import share_descendant, sibling_pairs
from hexlearn.model.storage import load_model
from hexlearn.relations import recovery
from hexlearn.relations.calibration import calibrate, hide, trials_of
from hexlearn.relations.context import context_of
from hexlearn.relations.implications import IMPLICATION
from hexlearn.relations.pairwise import among, distinct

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
        columns = IMPLICATION.features(context, pairs)
        return {name: values for name, values in columns.items() if not name.startswith("geometry")}

    blind = replace(
        IMPLICATION,
        features=without_geometry,
        plain_score=lambda *given: IMPLICATION.baseline(*given)[1],
    )
    rankings = {
        "geometry alone": IMPLICATION.plain_score(context, pairs),
        "reranker without geometric features": calibrate(
            blind, trials_of(model, context), context
        ).confidences(context, pairs),
        "name similarity": IMPLICATION.baseline(context, pairs)[1],
    }
    return result | {
        name: filtered_ranks(truth, doomed, places[pairs], scores)
        for name, scores in rankings.items()
    }


def later_release(earlier, later, folder):
    """The share of the best suggestions that a later release entails, among terms alive in both."""
    run(folder, "build-hex", earlier, *IS_A)
    run(folder, "train")
    run(folder, "infer-relations", "--kind", "implication", "--top", 1000)
    truth = build_hex(later, relations="is_a", exclusions="none")
    rows = list(read_rows(folder / "relations.tsv"))
    result = {}
    for top in (10, 100, 1000):
        alive = [row for row in rows[:top] if {row["source"], row["target"]} <= truth.index.keys()]
        pairs = as_pairs(
            [(truth.index[row["source"]], truth.index[row["target"]]) for row in alive]
        )
        result[f"top {top}"] = {
            "alive": len(alive),
            "entailed": float(truth.implies(pairs).mean()),
            "mean confidence": float(np.mean([float(row["confidence"]) for row in alive])),
        }
    return result


def deleted_exclusions(source, folder):
    """Delete 30% of the declared exclusions, and rank every pair that could be one."""
    truth = build_hex(source, exclusions="declared")
    declared, implications = truth.asserted_exclusions, truth.minimal_implications.pairs
    siblings = distinct(sibling_pairs(implications, [term.namespace for term in truth.terms])[0])
    siblings = siblings[~share_descendant(siblings, implications, truth.ancestors)]
    scores = defaultdict(list)
    for seed in range(5):
        doomed = np.random.default_rng(seed).permutation(len(declared)) < round(0.3 * len(declared))
        cut = truth.with_edges(exclusions=declared[~doomed])
        cut.save(folder / "hex.json")
        run(folder, "train", "--seed", seed)
        run(folder, "infer-relations", "--kind", "exclusion", "--per-term", 100)
        listed = {
            tuple(sorted((truth.index[row["source"]], truth.index[row["target"]]))): float(
                row["confidence"]
            )
            for row in read_rows(folder / "relations.tsv")
        }
        wanted = declared.pairs[doomed][~cut.excludes(declared.pairs[doomed])]
        for name, ranked in (
            ("hexlearn", listed),
            ("sibling rule", dict.fromkeys(map(tuple, siblings.tolist()), 1.0)),
        ):
            pairs = as_pairs(list(ranked))
            found = among(pairs, wanted)
            fair = found | ~truth.excludes(pairs)
            precision = average_precision_score(found[fair], np.array(list(ranked.values()))[fair])
            scores[name].append(float(precision * found.sum() / len(wanted)))
    return {"declared": len(declared)} | {
        name: {"mean": np.mean(aps), "sd": np.std(aps, ddof=1)} for name, aps in scores.items()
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
    report = asdict(calibrate(IMPLICATION, [trial], whole).report)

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


def new_terms(source, folder):
    """Take a twentieth of the leaves out, at most 500, and let predict place them again."""
    truth = build_hex(source, relations="is_a", exclusions="none")
    pairs = truth.minimal_implications.pairs
    leaves = np.random.default_rng(0).permutation(np.setdiff1d(pairs[:, 0], pairs[:, 1]))
    new = [truth.terms[leaf] for leaf in leaves[: min(len(leaves) // 20, 500)]]
    rest = truth.to_networkx()
    parents = {term.id: set(rest[term.id]) for term in new}
    rest.remove_nodes_from(parents)
    build_hex(rest, exclusions="none").save(folder / "hex.json")
    records = [{"id": term.id, "name": term.name, "definition": term.definition} for term in new]
    (folder / "new.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    run(folder, "train")
    cost, first = run(folder, "predict", "new.jsonl"), {}
    for row in read_rows(folder / "predictions.tsv"):
        first.setdefault(row["id"], row["label"])
    right = np.mean([label in parents[term] for term, label in first.items()])
    return {"terms": len(new), "first is a parent": right, "cpu_seconds": cost.cpu_seconds}


def whole_go(source, folder):
    """The time and the peak memory of the three commands on all of GO."""
    steps = (("build-hex", source), ("train", "--sample-ratio", 0.3), ("infer-relations",))
    return {step[0]: run(folder, *step)._asdict() for step in steps}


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
        "go-later": (later_release, go / "go-2013.obo.gz", go / "go-2019.obo.gz"),
        "so-later": (later_release, other / "so-2012.obo.gz", other / "so-2024.obo.gz"),
        "funcat-full": (withheld_funcat, funcat, "full"),
        "funcat-sampled": (withheld_funcat, funcat, "sampled"),
        "pizza": (deleted_exclusions, other / "pizza.owl"),
        "pato": (deleted_exclusions, other / "pato-simple.obo.gz"),
        "so-suspect": (planted_errors, other / "so-2012.obo.gz"),
        "so-new": (new_terms, other / "so-2012.obo.gz"),
        "go-new": (new_terms, go / "go-2013.obo.gz"),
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
