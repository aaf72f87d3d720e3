"""Write a list in any format, and the likely duplicates beside it."""

import csv
from collections.abc import Sequence
from pathlib import Path

from hexlearn.curation.patches.markdown import to_markdown
from hexlearn.curation.patches.writing import FORMATS, Written, write_patch
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.review.sheet import write_sheet
from hexlearn.errors import Note, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.outputs import Output, atomic_text, spreadsheet_text

ENDINGS = {
    "tsv": ".tsv",
    **{name: each.ending for name, each in FORMATS.items()},
    "markdown": ".md",
}
FOR_READING = ("tsv", "markdown")
"""The formats that people read. Tools apply the others, every row of them."""


def write_list(
    found: Ranking, graph: HexGraph, path: str, format_: str, remarks: Sequence[str] = ()
) -> Written:
    """Write the rows. Markdown opens with ``remarks``."""
    if format_ in FORMATS:
        return write_patch(found.rows, path, format_, graph)
    with atomic_text(path) as stream:
        if format_ == "tsv":
            write_sheet(found.rows, graph, stream)
            return Written(len(found.rows), [])
        text, notes = to_markdown(found, graph, remarks)
        stream.write(text)
    return Written(len(found.rows) - sum(note.count for note in notes), notes)


def write_duplicates(found: Ranking, graph: HexGraph, list_path: str) -> list[Note]:
    """Write the likely duplicates, if there are any, as ``relations.duplicates.tsv``."""
    pairs = [(graph.terms[first], graph.terms[second]) for first, second, _ in found.duplicates]
    examples = [f"{first.name} and {second.name}" for first, second in pairs]
    message = "{} pair[|s] of terms may be duplicates, and [is|are] not listed as parents."
    if not pairs or list_path == "-" or not Path(list_path).is_file():
        return tally("likely_duplicates", message, examples)
    path = Path(list_path).with_suffix(".duplicates.tsv")
    output = Output(path, "infer-relations")
    with output.replacing(), atomic_text(path) as stream:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow(["term", "term_name", "duplicate", "duplicate_name", "reason"])
        for (first, second), each in zip(pairs, found.duplicates, strict=True):
            cells = (first.id, first.name, second.id, second.name, each.reason)
            table.writerow(map(spreadsheet_text, cells))
    return [*tally("likely_duplicates", f"{message} They are in {path}.", examples), *output.notes]
