"""Measure infer-relations on ontologies. Resumable: finished tasks are not run again.

python examples/benchmarks/curation.py DATA [--only TASK ...] [--results DIR]
"""

import argparse
import gzip
import json
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import fit_parents
import ontologies
from fit_first_stage import without_balls
from harness import Results, run
from hexlearn import build_hex
from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.curation.ranking import recovery
from hexlearn.curation.ranking.context import context_of
from hexlearn.curation.ranking.hidden_edges import fit_on_hidden_edges, hide
from hexlearn.curation.ranking.pairwise import among, sparse_dots
from hexlearn.curation.ranking.parents import Candidates, score_parents
from hexlearn.curation.ranking.row_parents import IMPLICATION
from hexlearn.graph.edges import as_pairs
from hexlearn.model.storage import load_model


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


def deleted_edges(name, source, data, results, folder):
    """Delete a tenth of the is_a edges, and look for them by fits that never saw the ontology."""
    truth = build_hex(source, relations="is_a", exclusions="declared")
    edges = truth.implications
    doomed = {
        edges[i] for i in np.random.default_rng(0).permutation(len(edges))[: len(edges) // 10]
    }
    delete_edges(source, doomed, folder / "cut.obo")
    graph = build_hex(folder / "cut.obo", relations="is_a")
    context = ontologies.context_of(graph, results, f"{name}-deleted")
    found = Candidates.of(context)
    rankers = fit_parents.rankers(name, data, results)
    whole, blind = (score_parents(each, rankers) for each in (found, without_balls(found)))
    pairs, names = whole.pairs, context.term_text.name_vectors
    places = np.array([truth.index[label] for label in graph.labels], np.int32)
    rankings = {
        "hexlearn": whole.confidences,
        "the first stage alone": found[0].first_stage(rankers),
        "without the balls' columns": blind.confidences,
        "the balls alone": context.logits(pairs),
        "name similarity": sparse_dots(names, names, pairs),
    }
    return {"deleted": len(doomed)} | {
        title: filtered_ranks(truth, doomed, places[pairs], scores)
        for title, scores in rankings.items()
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


def whole_go(source, folder):
    """The time and the peak memory of a curator's commands on all of GO."""
    steps = (
        ("build-hex", source),
        ("train",),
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
    places = options.data, options.results
    tasks = {
        "go-deleted": (deleted_edges, "go-2013", go / "go-2013.obo.gz", *places),
        "so-deleted": (deleted_edges, "so-2012", other / "so-2012.obo.gz", *places),
        "funcat-full": (withheld_funcat, funcat, "full"),
        "funcat-sampled": (withheld_funcat, funcat, "sampled"),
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
