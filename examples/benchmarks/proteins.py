"""Predict the GO terms of yeast proteins from their sequences, beside DIAMOND. Resumable.

    python examples/benchmarks/proteins.py DATA [--splits random date homology] [--seeds 3]

It runs the commands of the guide. The network does not depend on the aligner, so the same one then
gets the other aligner, with a rule fitted anew, and no search.
DIAMOND must be on the PATH. The models stay in the folder of results.
"""

import argparse
import gzip
import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from harness import Results, print_table, run, spread
from hexlearn import HexGraph, metrics
from hexlearn.data.columns import Columns
from hexlearn.data.loading import load_labelled
from hexlearn.evaluation.measuring import measure
from hexlearn.evaluation.result import by_namespace
from hexlearn.evidence.homology.database import ProteinDatabase
from hexlearn.evidence.homology.families import families
from hexlearn.evidence.homology.hits import read_blast_table
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.graph.counted import known_namespaces
from hexlearn.model.storage import load_model
from hexlearn.training import split_by
from hexlearn.training.calibrating import fit_evidence
from hexlearn.training.dataset import Sources, read_dataset

SPLITS = ("random", "date", "homology")
ALIGNERS = {"builtin": "The default", "diamond": "--aligner diamond"}
SHOWN = {"fmax": 3, "weighted_fmax": 3, "smin": 2}
GAF_DATE = 13


def prepare(data, folder, split):
    """Write the graph, and the files of a split. Its test rows are the same for every seed.

    The split "repeated" is the random one, with each training protein under three ids.
    """
    folder.mkdir(parents=True, exist_ok=True)
    cost = run(folder, "build-hex", data / "go" / "go-2019.obo.gz")
    given = [data / "proteins" / f"yeast-{part}.fasta.gz" for part in ("train", "test")]
    truth = data / "proteins" / "yeast.gaf.gz"
    files = {"train": given[0], "test": given[1], "labels": truth, "truth": truth}
    if split == "repeated":
        files |= repeated(given[0], truth, folder)
    elif split != "random":
        rows = load_labelled(given, HexGraph.load(folder / "hex.json"), labels=truth)
        sequences = Columns.fit(rows.features).documents(rows.features)
        if split == "date":
            tested, _ = split_by.newest(rows.dates)
            files["labels"] = annotations_before(rows.dates[tested].min(), truth, folder)
        else:
            database = ProteinDatabase("diamond", rows.ids, tuple(sequences))
            tested, _ = split_by.by_family(families(database)[0], seed=0)
        for part, chosen in (("train", ~tested), ("test", tested)):
            files[part] = folder / f"{part}.fasta"
            records = (f">{rows.ids[row]}\n{sequences[row]}\n" for row in np.flatnonzero(chosen))
            files[part].write_text("".join(records))
    paths = {name: os.path.relpath(path, folder) for name, path in files.items()}
    return {"files": paths, "costs": [cost[:3]]}


def search_with_diamond(folder, files):
    for words in (
        ("makedb", "--in", files["train"], "--db", "train"),
        ("blastp", "--db", "train", "--query", files["test"], "--out", "hits.tsv"),
    ):
        sensitive = ("--more-sensitive", "--evalue", "1e-3") * (words[0] == "blastp")
        subprocess.run(["diamond", *words, *sensitive, "--quiet"], cwd=folder, check=True)


def repeated(fasta, gaf, folder):
    graph = HexGraph.load(folder / "hex.json")
    rows = load_labelled([fasta], graph, labels=gaf)
    sequences = Columns.fit(rows.features).documents(rows.features)
    records, lines = [], ["id\tlabels\n"]
    for copy in "abc":
        for row, id_ in enumerate(rows.ids):
            labels = ";".join(graph.labels[at] for at in rows.labels.true[[row]].indices)
            records.append(f">{id_}_{copy}\n{sequences[row]}\n")
            lines.append(f"{id_}_{copy}\t{labels}\n")
    files = {"train": folder / "train.fasta", "labels": folder / "labels.tsv"}
    files["train"].write_text("".join(records))
    files["labels"].write_text("".join(lines))
    return files


def annotations_before(day, gaf, folder):
    """As in CAFA, training sees nothing that was annotated after the test proteins began."""
    first, path = str(day).replace("-", ""), folder / "earlier.gaf"
    with gzip.open(gaf, "rt", encoding="utf-8") as lines, path.open("w", encoding="utf-8") as kept:
        kept.writelines(x for x in lines if x.startswith("!") or x.split("\t")[GAF_DATE] < first)
    return path


def train(folder, files, name, options):
    given = ("--data", files["train"], "--labels", files["labels"])
    return {"costs": [run(folder, "train", *given, *options, "-o", name)[:3]]}


def evaluate(folder, files, name):
    given = (files["test"], "--labels", files["truth"], "--model", name)
    cost = run(folder, "evaluate", *given, "--json")
    return {"evaluated": json.loads(cost.output), "costs": [cost[:3]]}


def compare(folder, files, name):
    """Measure the same network with the other sources of hits, and DIAMOND with no network."""
    if not (folder / "hits.tsv").exists():
        search_with_diamond(folder, files)
    model, files = load_model(folder / name), {key: folder / path for key, path in files.items()}
    graph, inputs = model.graph, model.inputs
    test = load_labelled([files["test"]], graph, labels=files["truth"], like=inputs.columns)
    accretion = metrics.information_accretion(model.observed, graph)

    def judged(scores):
        return by_namespace(measure(graph, test.labels.true, scores, scores >= 0.5, accretion))

    network = replace(
        model, evidence=tuple(x for x in model.evidence if not isinstance(x, Homology))
    )
    scores = network.predict(inputs.encode(test.features)[0])[0]
    vote, has_vote, frequencies = diamond_vote(model, test.ids, folder / "hits.tsv")
    found = {
        "DIAMOND, else frequencies": judged(np.where(has_vote, vote, frequencies)),
        "--aligner none": judged(scores),
        "The mean of that and DIAMOND": judged(np.where(has_vote, (vote + scores) / 2, scores)),
    }
    if model.settings.split_by != "homology":  # there the aligner would move the split
        sources = Sources(folder / "hex.json", [files["train"]], labels=files["labels"])
        (aligner,) = set(ALIGNERS) - {model.settings.aligner}
        settings = replace(model.settings, aligner=aligner)
        splits = read_dataset(sources).split(settings)
        other = fit_evidence(replace(model, settings=settings), splits)[0]
        rows = other.rows(test.ids, test.features)
        found[ALIGNERS[aligner]] = judged(other.predict(rows.matrix, found=rows.found)[0])
    return found


def diamond_vote(model, ids, path):
    """Return the vote by bit score of the hits annotated in each namespace, and the fallback."""
    homology = model.source(Homology)
    rows, columns = (
        {id_: n for n, id_ in enumerate(each)} for each in (ids, homology.database.ids)
    )
    weights = sparse.dok_array((len(rows), len(columns)), dtype=np.float32)
    for query, subject, *_, bits in read_blast_table(path):
        if query in rows and subject in columns:
            weights[rows[query], columns[subject]] = bits
    known = known_namespaces(model.graph, model.observed)
    totals = (weights.tocsr() @ known.known)[:, known.namespace_of]
    vote = (weights.tocsr() @ model.observed).toarray() / np.maximum(totals, 1)
    frequencies = model.observed.sum(axis=0) / np.maximum(known.rows_per_label(), 1)
    return np.minimum(vote, 1), totals > 0, np.minimum(frequencies, 1).astype(np.float32)


def report(split, runs):
    methods = {name: [each[name] for each, _ in runs] for name in runs[0][0]}
    namespaces = [*methods["Label frequencies"][0]]
    for metric, digits in SHOWN.items():
        table = [
            [
                name,
                *(
                    spread([each[space][metric] for each in found], 1, digits)
                    for space in namespaces
                ),
            ]
            for name, found in methods.items()
        ]
        print_table([f"{split} split, {metric}", *namespaces], table)
    for _, costs in runs:
        wall, cpu, megabytes = np.array(costs).T
        print(f"The chain: {wall.sum():.0f} s, {cpu.sum():.0f} CPU s, {megabytes.max():.0f} MB")


def trained_and_tested(data, results, split, seed, encoder="kmers", aligner="builtin"):
    """Return a run's task (its folder, files and model), what evaluate gave, and the costs."""
    folder = results.resolve() / "proteins" / split
    stored, name = Results(folder), f"{encoder.rpartition('/')[2]}-{aligner}-{seed}"
    prepared = stored.get("split", prepare, data.resolve(), folder, split)
    task = folder, prepared["files"], name
    flags = "--encoder", encoder, "--aligner", aligner, "--seed", seed
    way = "--split-by", split if split in SPLITS else "random"
    trained = stored.get(f"{name}-train", train, *task, flags + way)
    tested = stored.get(f"{name}-evaluate", evaluate, *task)
    return task, tested["evaluated"], prepared["costs"] + trained["costs"] + tested["costs"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", nargs="*", default=SPLITS, choices=SPLITS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoder", default="kmers", help="such as hf:facebook/esm2_t6_8M_UR50D")
    parser.add_argument("--aligner", default="builtin", choices=ALIGNERS)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    for split in options.splits:
        runs = []
        for seed in range(options.seeds):
            task, evaluated, costs = trained_and_tested(
                options.data, options.results, split, seed, options.encoder, options.aligner
            )
            found = {
                "Label frequencies": evaluated["baseline"]["namespaces"],
                **Results(task[0]).get(f"{task[2]}-compare", compare, *task),
                ALIGNERS[options.aligner]: evaluated["namespaces"],
            }
            runs.append((found, costs))
        report(split, runs)


if __name__ == "__main__":
    main()
