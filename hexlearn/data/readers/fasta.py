"""FASTA."""

from hexlearn.data.sheets import Sheet, fixed_column
from hexlearn_ontologies.files import StrPath, read_lines


def read_fasta(path: StrPath) -> Sheet:
    """Read each record's sequence, and as its id the first word after ``>``."""
    ids, lines = [], []
    pieces: list[list[str]] = []
    for number, line in read_lines(path):
        text = line.strip()
        if text.startswith(">"):
            ids.append("".join(text[1:].split()[:1]))
            lines.append(number)
            pieces.append([])
        elif pieces and not text.startswith(";"):
            pieces[-1].append(text)
    sequences = list(map("".join, pieces))
    columns = [fixed_column("id", ids, "id"), fixed_column("sequence", sequences, "text")]
    return Sheet(path, len(ids), columns, lines)
