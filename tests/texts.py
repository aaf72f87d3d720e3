"""Generated texts and sequences whose labels can be read off them."""

import json
from pathlib import Path

import numpy as np

from hexlearn import HexGraph
from hexlearn_ontologies.records import Term

GRAPH = HexGraph.from_edges(
    [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("gull", "animal")]
)
WORDS = {"dog": "barks bone", "cat": "purrs milk", "gull": "flies sea"}
FILLERS = ["the", "and", "of", "with", "a", "very", "old", "big"]
MOTIFS = {"dog": "WWCWWCWW", "cat": "HHMHHMHH", "gull": "FYFYFYFY"}
QUICK = "--epochs", 25, "--dim", 8
DEFINITIONS = {
    "dog": "It barks and buries a bone.",
    "cat": "It purrs and laps milk.",
    "gull": "It flies over the sea.",
}
DEFINED = GRAPH.validated(
    [
        Term(label, f"common {label}", definition=DEFINITIONS.get(label, ""))
        for label in GRAPH.labels
    ],
    GRAPH.asserted_implications,
    GRAPH.asserted_exclusions,
)


def sentences(rows, seed=0, words=WORDS):
    """Return texts that hold their label's words among filler, and those labels."""
    random, labels = (
        np.random.default_rng(seed),
        [[*words][row % len(words)] for row in range(rows)],
    )
    return [" ".join([*random.choice(FILLERS, 5), words[label]]) for label in labels], labels


def write_rows(name, kind, rows, seed):
    """Write ``text`` or ``sequence`` instances as JSON Lines, and return their labels."""
    random = np.random.default_rng(seed)
    labels = [[*WORDS][row % 3] for row in range(rows)]
    with Path(name).open("w") as stream:
        for row, label in enumerate(labels):
            pool, sign, glue = (
                (FILLERS, WORDS, " ") if kind == "text" else ([*"AGLKSE"], MOTIFS, "")
            )
            before, after = (random.choice(pool, random.integers(1, 6)) for _ in range(2))
            record = {"id": f"r{row}", kind: glue.join([*before, sign[label], *after])}
            stream.write(json.dumps(record | {"labels": [label]}) + "\n")
    return labels


def accuracy(hexlearn, path, labels, *options):
    """Return the share of the rows whose best leaf is the true one."""
    hexlearn("predict", path, "-o", "p.npz", *options)
    with np.load("p.npz") as arrays:
        scores = arrays["scores"][:, [GRAPH.index[leaf] for leaf in WORDS]]
    return np.mean(np.array([*WORDS])[scores.argmax(axis=1)] == labels)
