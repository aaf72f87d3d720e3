"""FASTA."""

import re

from hexlearn.data.sheets import Sheet, fixed_column
from hexlearn.errors import file_error, tally
from hexlearn.io.files import StrPath, read_lines

_LAYOUT = re.compile(r"[\s\d]+")
_FOREIGN = re.compile(r"[^A-Za-z*.?~-]")


def read_fasta(path: StrPath, encoding: str | None) -> Sheet:
    """Read each record's sequence, and as its id the first word after ``>``."""
    records: list[tuple[int, str, list[str]]] = []
    for number, line in read_lines(path, encoding):
        if line.lstrip().startswith((";", "#", "```", "//")):
            continue
        # Joining files of which one lacks its last line break leaves a header in mid-line.
        residues, mark, header = line.partition(">")
        if residues := _LAYOUT.sub("", residues):
            if not records:
                raise file_error(path, "this stands before any '>' line. Remove it.", number)
            if foreign := _FOREIGN.search(residues):
                cause = f"{foreign[0]!r} cannot be part of a sequence."
                raise file_error(path, f"{cause} Remove it, or start a header with '>'.", number)
            records[-1][2].append(residues.replace("?", "X").replace("~", "-"))
        if mark:
            if not header.strip():
                raise file_error(path, "this record has no id. Write one after the '>'.", number)
            records.append((number, header.split()[0], []))
    first_lines: dict[tuple[str, str], int] = {}
    repeated = [
        id_
        for number, id_, pieces in records
        if first_lines.setdefault((id_, "".join(pieces).upper().rstrip("*")), number) != number
    ]
    columns = [
        fixed_column("id", [id_ for id_, _ in first_lines], "id"),
        fixed_column("sequence", [sequence for _, sequence in first_lines], "text"),
    ]
    message = f"{path}: skipped {{}} record[|s] that repeat[s|] an earlier id and its sequence."
    notes = tally("repeated_records", message, repeated)
    return Sheet(path, len(first_lines), columns, list(first_lines.values()), notes=notes)
