"""Write an error analysis as tables for a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Sequence

from hexlearn.evaluation.disagreements import Disagreement
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_id, spreadsheet_text
from hexlearn.metrics.by_label import LabelScore

ENDINGS = (".tsv", ".csv")
_LABEL_SETS = ("given", "doubted", "suggested")
_LONGEST_TEXT = 3_000


def write_per_label(scores: Iterable[LabelScore], path: StrPath) -> None:
    """Write a line for each label."""
    _write(path, LabelScore._fields, scores)


def write_errors(errors: Sequence[Disagreement], graph: HexGraph, path: StrPath) -> None:
    """Write a line for each row: its labels by name, to be read, and then by id."""
    has_text = any(error.text for error in errors)

    def cells(error: Disagreement) -> list[object]:
        sets = (error.given, error.doubted, error.suggested)
        text = error.text[:_LONGEST_TEXT] + "…" * (len(error.text) > _LONGEST_TEXT)
        return [
            error.id,
            error.disagreement,
            *("; ".join(names_of(graph, labels)) for labels in sets),
            int(error.trained_on),
            *[text] * has_text,
            *map(";".join, sets),
        ]

    header = ["id", "disagreement", *_LABEL_SETS, "trained_on", *["text"] * has_text]
    _write(path, [*header, *(f"{name}_ids" for name in _LABEL_SETS)], map(cells, errors))


def names_of(graph: HexGraph, labels: Iterable[str]) -> list[str]:
    """Return the names of labels that are given by id."""
    return [display_name(graph.terms[graph.index[label]]) for label in labels]


def _write(path: StrPath, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    dialect = "excel" if str(path).lower().endswith(".csv") else "excel-tab"
    with atomic_text(path) as stream:
        writer = csv.writer(stream, dialect, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(map(_cell, header, row) for row in rows)


def _cell(column: str, value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4f}"
    if not isinstance(value, str):
        return value
    holds_ids = column in ("id", "label", "confused_with") or column.endswith("_ids")
    return spreadsheet_id(value) if holds_ids else spreadsheet_text(value)
