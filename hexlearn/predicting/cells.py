"""Write many tab-separated lines quickly."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def cells(*texts: str) -> str:
    """Return part of a line. Each id and label is quoted once, however many lines it has."""
    line = io.StringIO()
    csv.writer(line, "excel-tab").writerow([*texts, ""])
    return line.getvalue().removesuffix("\t\r\n")


def lines(
    ids: Sequence[str], rows: NDArray, layout: str, columns: Sequence[NDArray]
) -> Iterator[str]:
    """Yield all lines of one id at a time, in under a third of the time of ``csv.writer``.

    Args:
        rows: The place in ``ids`` of each entry of the columns, in rising order.
        layout: The ``%`` format of what follows the id.
    """
    table = np.empty((len(rows), len(columns)), object)
    for place, column in enumerate(columns):
        table[:, place] = column
    for id_, span in zip(ids, spans(rows, len(ids)), strict=True):
        line = cells(id_).replace("%", "%%") + layout
        yield line * (span.stop - span.start) % tuple(table[span].ravel().tolist())


def spans(rows: NDArray, count: int) -> list[slice]:
    """Return where each of so many rows has its entries."""
    return [slice(*pair) for pair in pairwise(np.searchsorted(rows, np.arange(count + 1)).tolist())]
