"""The result of a search, and BLAST's table as its file format."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hexlearn.errors import file_error, plural
from hexlearn.io.files import StrPath, read_lines

MOST_HITS = 50
"""How many hits of a query are kept: those with the highest bit scores."""

LARGEST_EVALUE = 10.0
"""Weaker hits are dropped. The rule learns how little the weak ones count."""

SIGNIFICANT_EVALUE = 1e-3
"""Up to here a hit is taken for a homolog where a yes or no is needed."""

HIT = np.dtype(
    [("query", "i4"), ("subject", "i4"), ("identity", "f4"), ("evalue", "f8"), ("bits", "f4")]
)
"""``query`` and ``subject`` are row numbers, and ``identity`` runs from 0 to 1."""

_COLUMNS = 12
_ADVICE = "Give the 12 tab-separated columns that BLAST and DIAMOND write with --outfmt 6."


@dataclass(frozen=True, eq=False)
class Hits:
    """Each query's similar training proteins. Indexing it selects queries.

    Attributes:
        table: Records of ``HIT``, by query and then by falling bit score. No pair comes twice.
    """

    queries: int
    table: NDArray

    @classmethod
    def of(cls, queries: int, table: NDArray, most: int = MOST_HITS) -> Self:
        """Keep the best alignment of each pair, and the best pairs of each query."""
        table = table[table["evalue"] <= LARGEST_EVALUE]
        table = table[np.lexsort((table["subject"], -table["bits"], table["query"]))]
        pairs = table["query"].astype(np.int64) << 32 | table["subject"]
        table = table[np.sort(np.unique(pairs, return_index=True)[1])]
        rank = np.arange(len(table)) - np.searchsorted(table["query"], table["query"])
        return cls(queries, table[rank < most])

    def __len__(self) -> int:
        return self.queries

    def __getitem__(self, rows: slice | NDArray[np.integer]) -> Self:
        asked = np.arange(self.queries)[rows]
        starts, stops = (np.searchsorted(self.table["query"], asked + n) for n in (0, 1))
        counts = stops - starts
        table = self.table[np.arange(counts.sum()) + np.repeat(stops - counts.cumsum(), counts)]
        table["query"] = np.repeat(np.arange(len(asked)), counts)
        return type(self)(len(asked), table)

    def where(self, kept: NDArray[np.bool_]) -> Self:
        """Return the same queries with only some records of the table."""
        return type(self)(self.queries, self.table[kept])

    def has_homolog(self) -> NDArray[np.bool_]:
        """Return which queries have a significant hit."""
        significant = self.table["query"][self.table["evalue"] <= SIGNIFICANT_EVALUE]
        return np.bincount(significant, minlength=self.queries) > 0


def read_blast_table(path: StrPath) -> Iterator[tuple[str, str, float, float, float]]:
    """Yield each line's query, subject, identity from 0 to 1, E-value and bit score."""
    if Path(path).is_file() and not Path(path).stat().st_size:
        return  # what an aligner writes when it finds nothing
    first = True
    for number, line in read_lines(path):
        if not line.strip() or line.startswith(("#", "Search has CONVERGED")):
            continue
        cells = line.strip().split("\t" if "\t" in line else "," if "," in line else None)
        if len(cells) < _COLUMNS:
            raise file_error(
                path, plural(len(cells), f"this has {{}} column[|s]. {_ADVICE}"), number
            )
        is_header, first = first and not any(map(str.isdigit, cells[3:10])), False
        if is_header:
            continue
        try:
            identity, evalue, bits = (float(cells[place]) for place in (2, 10, 11))
        except ValueError:
            identity = evalue = bits = math.nan
        if not (0 <= identity <= 100 and 0 <= evalue < math.inf and 1 <= bits < math.inf):
            cause = "columns 3, 11 and 12 are not an identity, an E-value and a bit score."
            raise file_error(path, f"{cause} {_ADVICE}", number)
        # MMseqs2 writes a fraction, and no aligner reports an identity of 1% or less.
        yield (
            cells[0].strip(),
            cells[1].strip(),
            identity / (100 if identity > 1 else 1),
            evalue,
            bits,
        )
