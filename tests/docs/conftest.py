"""Small stand-ins for the files that the manual and the examples ask the user for."""

import csv
import json
import random
import shutil

import numpy as np
import pytest

from hexlearn import build_hex

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
ROWS = {"train": 160, "valid": 40, "test": 40, "new": 10}


@pytest.fixture(scope="session")
def stand_ins(example, tmp_path_factory):
    """The bundled catalogue, retold as proteins and as texts. GO is its ontology of instruments."""
    folder = tmp_path_factory.mktemp("stand-ins")
    shutil.copytree(example, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    ontology = (example / "instruments.obo").read_text()
    go = ontology.replace("namespace: instrument", "namespace: molecular_function")
    graph = build_hex(example / "instruments.obo")
    names = {term.id: term.name for term in graph.terms}
    with (example / "train.csv").open() as stream:
        labels = [row["labels"].split(";") for row in csv.DictReader(stream)]
    common = sorted({row[0] for row in labels})[::6]
    generator, labels = random.Random(0), [row for row in labels if row[0] in common]
    motifs = {label: "".join(generator.choices(AMINO_ACIDS, k=30)) for label in common}

    files = {
        "ontology.obo": [ontology],
        "go.obo": [go],
        "hierarchy.tsv": ["child\tparent"]
        + [f"{names[child]}\t{names[parent]}" for child, parent in graph.implications],
        "new-terms.tsv": ["name\tdefinition", "baritone guitar\tA guitar with a long neck."],
        "terms.tsv": ["EntryID\tterm"],
        "yeast.gaf": ["!gaf-version: 2.2"],
    }
    for part, count in ROWS.items():
        for number, row in enumerate(generator.choices(labels, k=count)):
            id_, noise = f"{part}{number}", "".join(generator.choices(AMINO_ACIDS, k=30))
            files.setdefault(f"{part}.fasta", []).append(f">{id_}\nM{motifs[row[0]]}{noise}")
            files["terms.tsv"].append(f"{id_}\t{row[0]}")
            files["yeast.gaf"].append(
                f"DB\t{id_}\t{id_}\tenables\t{row[0]}\tREF:1\tIDA\t\tF\t\t\tprotein\ttaxon:1"
                "\t20200101\tDB\t\t"
            )
            ancestors = graph.ancestors[[graph.index[label] for label in row]].indices
            record = {
                "text": f"For sale as lot {generator.randrange(999)}: a used {names[row[0]]}.",
                "labels": sorted({graph.terms[place].name for place in ancestors}),
            }
            files.setdefault(f"{part}.jsonl", []).append(json.dumps(record))
    ids = [line[1:].split()[0] for line in files["train.fasta"]]
    files["train_ids.txt"] = ids
    np.save(folder / "train_embeds.npy", np.random.default_rng(0).normal(size=(len(ids), 8)))
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    for name in ("valid.csv", "new.csv"):
        shutil.copy(folder / "test.csv", folder / name)
    return folder


@pytest.fixture
def user_folder(stand_ins, tmp_path, monkeypatch):
    shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
