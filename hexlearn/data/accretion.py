"""Read information accretion as CAFA publishes it: a term and a number on each line."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.workbooks import read_workbook

_LINE = re.compile(r'"?(?P<term>[^\t]*?)"?\s*[\s,;]"?(?P<value>[^\s,;"]+)"?')
_LAYOUT = "Each line needs a term and its information accretion, such as: GO:0005634 1.25"


def read_accretion(path: StrPath, graph: HexGraph) -> tuple[NDArray[np.float64], list[Note]]:
    """Return a weight for each label of the graph, or NaN where the file gives none."""
    finder, weights = LabelFinder(graph), np.full(len(graph.labels), np.nan)
    strangers, unusable, may_be_header = [], [], True
    rows = read_workbook(path, None)[0] if sniff(path) is FileFormat.WORKBOOK else ()
    for number, line in [(at, "\t".join(cells)) for at, cells in rows] or read_lines(path):
        if not line.strip() or line.startswith(("#", "!")):
            continue
        entry, first, may_be_header = _parse(line), may_be_header, False
        if entry is None:
            if first and not ONTOLOGY_ID.search(line):
                continue
            raise file_error(path, f"cannot read '{line.strip()[:60]}'. {_LAYOUT}", number)
        term, value = entry
        way, place = finder.match(term)
        # A term that was merged into another leaves it its id, but not its information.
        if place is None or way == "alias":
            strangers.append(term)
            continue
        if not 0 <= value < math.inf:
            unusable.append(term)
            value = 0.0
        if weights[place] >= 0 and weights[place] != value:
            raise file_error(path, f"{term} already has another value. Keep one of them.", number)
        weights[place] = value
    if np.isnan(weights).all():
        raise file_error(path, f"no line names a label of the model. {_LAYOUT}")
    negative = "{} value[|s] of --ia [is|are] negative or not finite, and weigh[s|] 0."
    return weights, [
        *tally(
            "ia_unknown_terms",
            "{} term[|s] of --ia [is no label|are not labels] of the model.",
            strangers,
        ),
        *tally("ia_unusable_values", negative, unusable),
    ]


def _parse(line: str) -> tuple[str, float] | None:
    cells = _LINE.fullmatch(line.strip())
    try:
        return (cells["term"], float(cells["value"])) if cells else None
    except ValueError:
        return None
