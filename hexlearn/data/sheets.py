"""What every reader of instances returns: named columns, of which nothing is assumed yet."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.numbers import is_number
from hexlearn.data.views import Matrix
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.cells import MISSING, match_names, number_text
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions

Values: TypeAlias = list[str] | list[list[str]] | NDArray | sparse.csr_array
"""For each row a text, a list of texts, a number, or a vector of numbers."""

Declared = Literal["", "id", "labels", "indicator", "numeric", "category", "text"]

_SAMPLE_CELLS = 100


class NoFeaturesError(HexlearnError):
    """The file is sound and its labels can be read, but it has nothing to train on."""


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Its values are made on demand, so that a wide file is never held twice.

    Attributes:
        declared: What the file's format says that the column is, if anything.
        place: Its position in ``Sheet.block``, if it is there.
        is_feature: False for a remark on the rows, which is a feature only if the user says so.
    """

    name: str
    read: Callable[[], Values]
    declared: Declared = ""
    place: int | None = None
    is_feature: bool = True

    def texts(self) -> list[str] | None:
        """Return a text for each row, or None if the rows hold lists or vectors."""
        values = self.read()
        if not isinstance(values, list):
            return list(map(number_text, values.tolist())) if values.ndim == 1 else None
        texts = [value for value in values if isinstance(value, str)]
        return texts if len(texts) == len(values) else None

    @cached_property
    def sample(self) -> list[str]:
        """Some filled cells, spread over their sorted order: that of the rows plays no part."""
        values = self.read()
        lists = isinstance(values, list) and not isinstance(values[0], str)
        cells = sorted(map(_list_text, values) if lists else self.texts() or ())
        gaps = {cell for cell in set(cells) if len(cell) < 5 and cell.lower() in MISSING}
        filled = [cell for cell in cells if cell not in gaps] if gaps else cells
        return filled[:: 1 + len(filled) // _SAMPLE_CELLS]

    @cached_property
    def numeric(self) -> bool:
        """Whether at least half of the filled cells are numbers."""
        return not self.mostly(lambda cell: not is_number(cell))

    @cached_property
    def distinct(self) -> bool:
        """Whether no two rows have the same text."""
        return len(set(cells := self.texts() or ["", ""])) == len(cells)

    @cached_property
    def are_words(self) -> bool:
        """Whether most cells are not numbers, or some are codes with a leading zero."""
        coded = re.search(r"(?m)^0\d+([./]\d\d)*$", "\n".join(self.sample))
        return bool(self.sample and (coded or not self.numeric))

    @cached_property
    def is_measurement(self) -> bool:
        """Whether the cells are numbers with fractions, and not codes such as ``01.10``."""
        return not self.are_words and bool(re.search(r"\d[.,]\d*[1-9]", "\n".join(self.sample)))

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Return whether most filled cells pass a test."""
        return 2 * sum(map(bool, map(test, self.sample))) > len(self.sample)


@dataclass(frozen=True)
class Sheet:
    """The columns of one file, or of the ``X`` and ``y`` of a Python caller.

    Attributes:
        lines: The line of each row, in the formats that have lines.
        block: Numeric columns that the file gives as one matrix, which may be sparse.
        reading: What the user said about its columns.
    """

    path: StrPath
    size: int
    columns: Sequence[Column]
    lines: Sequence[int] | None = None
    block: Matrix | None = None
    notes: Sequence[Note] = ()
    reading: ReadOptions = NO_OPTIONS
    has_header: bool = True

    def named(self, names: Iterable[str | None]) -> list[Column]:
        """Return those of the named columns that it has, in the order of ``names``."""
        wanted = [name for name in names if name]
        columns = {column.name: column for column in self.columns} if wanted else {}
        found = match_names(wanted, columns)
        return [columns[found[name]] for name in wanted if name in found]

    def place(self, row: int) -> str:
        """Return where a row is, for a message."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def error(self, row: int, cause: str) -> HexlearnError:
        """Return an error that starts with the file and the row's place."""
        return file_error(f"{self.path}, {self.place(row)}", cause)


def _list_text(items: Sequence[str]) -> str:
    if len(items) < 2 and not "".join(items).startswith("["):
        return "".join(items)
    return f"[{', '.join(item if item[:1] in ('[', '{') else json.dumps(item) for item in items)}]"


def fixed_column(name: str, values: Values, declared: Declared = "") -> Column:
    """Return a column whose values are at hand."""
    return Column(name, lambda: values, declared)


def block_column(name: str, block: NDArray | sparse.csc_array, place: int) -> Column:
    """Return one numeric column of a matrix."""

    def read() -> NDArray:
        if isinstance(block, np.ndarray):
            return block[:, place]
        span = slice(*block.indptr[place : place + 2])
        values = np.zeros(block.shape[0], block.dtype)
        values[block.indices[span]] = block.data[span]
        return values

    return Column(name, read, "numeric", place)


def with_distinct_names(sheet: Sheet) -> Sheet:
    """Number the later columns of a repeated name, as in ``dose (2)``."""
    seen: Counter[str] = Counter()
    columns, renamed = [], []
    for column in sheet.columns:
        seen[column.name] += 1
        if seen[column.name] > 1:
            renamed.append(f"{column.name} ({seen[column.name]})")
            column = replace(column, name=renamed[-1])
        columns.append(column)
    message = f"{sheet.path}: numbered {{}} column[|s] whose name was taken."
    notes = tally("repeated_columns", message, renamed)
    return replace(sheet, columns=columns, notes=(*sheet.notes, *notes))


def with_indicators(sheet: Sheet, names: Iterable[str], source: StrPath) -> Sheet:
    """Declare the named columns to be labels, as ``source`` says."""
    wanted = set(names)
    if absent := sorted(wanted - {column.name for column in sheet.columns}):
        cause = f"it has no column {absent[0]!r}, which {source} names as a label."
        raise file_error(sheet.path, f"{cause} Give the two files of one data set.")
    columns = [
        replace(column, declared="indicator") if column.name in wanted else column
        for column in sheet.columns
    ]
    return replace(sheet, columns=columns)
