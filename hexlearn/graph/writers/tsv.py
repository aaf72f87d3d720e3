"""The edges as a table."""

import csv
from typing import TextIO

from hexlearn.graph.writers.rows import ExportedEdges


def write(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a row for each edge."""
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    table.writerow(("kind", "source", "target", "origin"))
    table.writerows((kind, *edge) for kind, edge in selection.rows())
