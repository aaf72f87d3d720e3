"""cafaeval as the oracle, and a small ontology that is split as GO is."""

import warnings
from pathlib import Path

import pytest

ROOTS = {
    "biological_process": "GO:0008150",
    "cellular_component": "GO:0005575",
    "molecular_function": "GO:0003674",
}


def write_ontology(path, random, size=12):
    """Write a random DAG of ``size`` terms below each of GO's roots."""
    stanzas = []
    for number, (namespace, root) in enumerate(ROOTS.items()):
        terms = [root, *(f"GO:99{number}{i:04}" for i in range(size))]
        for place, term in enumerate(terms):
            parents = random.choice(terms[:place], min(place, random.integers(1, 3)), replace=False)
            lines = [f"id: {term}", f"name: term {term[3:]}", f"namespace: {namespace}"]
            stanzas.append("\n".join(["[Term]", *lines, *(f"is_a: {p}" for p in parents)]))
    Path(path).write_text("format-version: 1.2\n\n" + "\n\n".join(stanzas) + "\n")


def write_rows(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def cafaeval(ontology, predictions, truth, accretion):
    """Return each namespace's figures for the one submission in the folder ``predictions``."""
    run = pytest.importorskip("cafaeval.evaluation").cafa_eval
    files = [str(path) for path in (ontology, predictions, truth, accretion)]
    with warnings.catch_warnings(action="ignore"):  # of its own use of pandas
        whole, rootless = (run(*files, no_orphans=flag)[0].groupby("ns") for flag in (False, True))
    return {
        name: {
            "fmax": curves["f"].max(),
            "fmax_without_root": rootless["f"].max()[name],
            "weighted_fmax": curves["f_w"].max(),
            "smin": curves["s_w"].min(),
        }
        for name, curves in whole
    }
