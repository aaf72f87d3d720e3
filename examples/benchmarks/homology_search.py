"""Measure the memory and the time of the built-in search on many similar proteins. Resumable.

    python examples/benchmarks/homology_search.py [--cases NAME ...] [--results DIR]

Each protein has 400 residues, and differs from its founder in four. Each task runs in a process
of its own, whose peak includes the import of PyTorch.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from harness import Results, measure, print_table
from hexlearn.encoders.amino_acids import LETTERS
from hexlearn.errors import plural
from hexlearn.evidence.homology.database import BUILTIN, ProteinDatabase
from hexlearn.evidence.homology.families import families

LENGTH, CHANGES = 400, 4
# Each case's number of proteins, and the length of the unit that their founder repeats.
CASES = {
    "300-variants": (300, LENGTH),
    "3000-variants": (3_000, LENGTH),
    "300-repeats": (300, 20),
    "300-low-complexity": (300, 4),
}
TASKS = {"search": "All against all", "families": "Families"}


def proteins(count, unit):
    random, letters = np.random.default_rng(0), np.array([*LETTERS])
    table = np.tile(random.choice(letters, unit), (count, LENGTH // unit))
    places = np.arange(count)[:, None], random.integers(LENGTH, size=(count, CHANGES))
    table[places] = random.choice(letters, (count, CHANGES))
    return tuple(map("".join, table))


def work(case, task):
    sequences = proteins(*CASES[case])
    database = ProteinDatabase(BUILTIN, tuple(map(str, range(len(sequences)))), sequences)
    if task == "families":
        print(plural(families(database)[0].max() + 1, "{} famil[y|ies]"))
    else:
        hits, _ = database.find(database.ids, sequences)
        print(f"{hits.has_homolog().sum():,} with a homolog")


def cost(case, task):
    return measure(sys.executable, __file__, "--work", case, task)[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="*", default=[*CASES], choices=CASES)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        work(*options.work)
        return
    results, table = Results(options.results / "homology-search"), []
    for case in options.cases:
        for task, words in TASKS.items():
            seconds, megabytes, found = results.get(f"{case}.{task}", cost, case, task)
            table.append([f"{case}: {words}", f"{seconds:.0f}", f"{megabytes:.0f}", found.strip()])
    print_table(["Proteins", "CPU s", "Peak MB", "Found"], table)


if __name__ == "__main__":
    main()
