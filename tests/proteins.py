"""Generated protein families. Only an alignment tells them apart: their composition is alike."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from hexlearn import HexGraph

LETTERS = np.array([*"ACDEFGHIKLMNPQRSTVWY"])
FAMILIES = 12
GRAPH = HexGraph.from_edges(
    [(f"family {n}", f"clan {n % 3}") for n in range(FAMILIES)]
    + [("rare", "clan 0"), *((f"clan {n}", "protein") for n in range(3))]
)
QUICK = "--epochs", 3, "--dim", 8

needs_diamond = pytest.mark.skipif(not shutil.which("diamond"), reason="DIAMOND is not installed")


def stranger(random, length=150):
    return "".join(random.choice(LETTERS, length))


def descendant(random, sequence, share=0.25):
    """Redraw a share of the residues, delete three and insert two."""
    letters = np.array([*sequence])
    letters = np.where(
        random.random(len(letters)) < share, random.choice(LETTERS, len(letters)), letters
    )
    mutated, cut = "".join(letters), len(letters) // 3
    return mutated[:cut] + mutated[cut + 3 : 2 * cut] + stranger(random, 2) + mutated[2 * cut :]


def founders():
    random = np.random.default_rng(0)
    return {label: stranger(random) for label in GRAPH.labels if label.startswith(("fam", "rare"))}


def members(prefix, count, seed):
    """Return each id's sequence and label: ``count`` of each family, and one of the rare one."""
    random = np.random.default_rng(seed)
    return {
        f"{prefix}{family}_{n}": (descendant(random, sequence), label)
        for family, (label, sequence) in enumerate(founders().items())
        for n in range(1 if label == "rare" else count)
    }


def write_fasta(path, proteins):
    Path(path).write_text("".join(f">{id_}\n{each[0]}\n" for id_, each in proteins.items()))


def write_files(folder):
    """Write the graph, two FASTA files and the labels of both. Return their proteins."""
    train, test = members("a", 8, 1), members("b", 2, 2)
    GRAPH.save(folder / "hex.json")
    write_fasta(folder / "train.fasta", train)
    write_fasta(folder / "test.fasta", test)
    lines = (f"{id_}\t{label}\n" for id_, (_, label) in (train | test).items())
    (folder / "labels.tsv").write_text("id\tlabels\n" + "".join(lines))
    return train, test


def hit_line(query, subject, identity=60.0, evalue=1e-30, bits=150.0):
    return f"{query}\t{subject}\t{identity}\t140\t50\t2\t1\t140\t1\t140\t{evalue}\t{bits}\n"


def write_hits(path, queries, subjects):
    """Write the table of a perfect search."""
    pairs = (
        (query, subject)
        for query, (_, label) in queries.items()
        for subject, (_, other) in subjects.items()
        if label == other
    )
    Path(path).write_text("".join(hit_line(*pair) for pair in pairs))
