"""Search with the DIAMOND on the ``PATH``."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from hexlearn.errors import HexlearnError
from hexlearn.evidence.homology.hits import HIT, LARGEST_EVALUE, MOST_HITS, read_blast_table

INSTALL = "sudo apt-get install diamond-aligner, or conda install -c bioconda diamond"


def find_program() -> str:
    """Return DIAMOND's path, or say how to install it."""
    if program := shutil.which("diamond"):
        return program
    raise HexlearnError(
        f"--aligner diamond needs DIAMOND, which is not on the PATH. Install it with: {INSTALL}. "
        "Or give a search that you ran elsewhere with --hits FILE."
    )


def search(queries: Sequence[str], subjects: Sequence[str]) -> NDArray:
    """Return records of ``HIT``."""
    program = find_program()
    if not any(queries):
        return np.empty(0, HIT)
    with tempfile.TemporaryDirectory(prefix="hexlearn-") as folder:
        for name, sequences in (("queries.fasta", queries), ("subjects.fasta", subjects)):
            # Row numbers stand in for the ids, which DIAMOND would cut at a space.
            records = (f">{row}\n{each}\n" for row, each in enumerate(sequences) if each)
            Path(folder, name).write_text("".join(records), encoding="ascii")
        _run(
            *(folder, program, "blastp", "--db", "subjects.fasta", "--query", "queries.fasta"),
            *("--out", "hits.tsv", "--very-sensitive", "--evalue", str(LARGEST_EVALUE)),
            *("--max-target-seqs", str(MOST_HITS + 1)),
        )
        lines = read_blast_table(Path(folder, "hits.tsv"))
        return np.fromiter(((int(query), int(hit), *rest) for query, hit, *rest in lines), HIT)


def _run(folder: str, *command: str) -> None:
    # Without --ignore-warnings it refuses a peptide whose letters could all be bases.
    options = ("--threads", str(torch.get_num_threads()), "--ignore-warnings", "--quiet")
    try:
        done = subprocess.run(
            [*command, *options], cwd=folder, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        detail = error.strerror
    else:
        if not done.returncode:
            return
        detail = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
    raise HexlearnError(
        f"{command[0]} {command[1]} failed ({detail}). Install DIAMOND 2.1 or later, or give a "
        "search that you ran yourself with --hits FILE."
    )
