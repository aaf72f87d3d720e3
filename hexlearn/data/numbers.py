"""Numbers as people type them: decimal commas, grouped digits, and many words for "missing"."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hexlearn.io.cells import MISSING, NO_VALUE

Mark = Literal[".", ","]

_NO_RESULT = re.compile(r"#(?:div/0!|value!|ref!|name\?|num!|null!)|missing")
_TRUTH = {"true": 1.0, "false": 0.0}
_STYLES = {
    mark: re.compile(
        rf"[-+]?(?:inf(?:inity)?|(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?)"
    )
    for mark, group in ((".", ","), (",", "."))
}
_QUANTITY = re.compile(
    r"[-+]?[(<>~$\u20ac\xa3\u2264\u2265]? ?[-+]?\d[\d.,:/ T-]*+(?:(?<= )\D{1,12}|\D{0,2}|\+[\d:]+)"
)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Numbers:
    """A column of text, read as numbers.

    Attributes:
        values: NaN where a cell is missing or is no number.
        mark: The decimal mark, if the cells prove it.
        doubtful: The rows such as ``1,234``, read as decimals, if no cell proves the mark.
        strays: The rows that hold neither a number nor a word for "missing".
    """

    values: NDArray[np.float64]
    mark: Mark | None = None
    doubtful: tuple[int, ...] = ()
    strays: tuple[int, ...] = ()


def read_numbers(cells: list[str]) -> Numbers:
    """Read each cell that is a number, with the decimal mark that fits most cells."""
    return _read_plain(cells) or _read_typed(cells)


def is_number(cell: str) -> bool:
    """Return whether a cell is a number in either style."""
    text = _plain(cell)
    return bool(_STYLES["."].fullmatch(text) or _STYLES[","].fullmatch(text))


def is_quantity(cell: str) -> bool:
    """Return whether a cell is a number with more to it: a unit, a currency, a bound, a date."""
    return bool(_QUANTITY.fullmatch(cell)) and not is_number(cell)


def _read_plain(cells: list[str]) -> Numbers | None:
    """The quick way, for what programs write."""
    joined = "".join(cells)
    mark: Mark = "," if "," in joined else "."
    # Python would read 1_2 as 12.
    if "_" in joined or (mark == "," and "." in joined):
        return None
    texts = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
    try:
        values = np.array([np.nan if text.lower() in MISSING else float(text) for text in texts])
    except ValueError:
        return None
    if mark not in joined:
        return Numbers(values)
    if any(mark in cell and not _EITHER_WAY.fullmatch(cell) for cell in cells):
        return Numbers(values, mark)
    return Numbers(values, doubtful=tuple(row for row, cell in enumerate(cells) if mark in cell))


def _read_typed(cells: list[str]) -> Numbers:
    plain = {cell: _plain(cell) for cell in set(cells)}
    fits = {
        mark: {cell for cell, text in plain.items() if style.fullmatch(text)}
        for mark, style in _STYLES.items()
    }
    proven = fits["."] != fits[","]
    mark: Mark = "," if len(fits[","]) > len(fits["."]) else "."
    doubtful = set() if proven else {cell for cell in plain if _EITHER_WAY.fullmatch(plain[cell])}
    known = {}
    for cell, text in plain.items():
        if cell in doubtful:
            known[cell] = float(text.replace(",", "."))
        elif cell in fits[mark]:
            digits = re.sub(r"[ '\u2019]", "", text).replace("," if mark == "." else ".", "")
            known[cell] = float(digits.replace(",", "."))
        elif text in NO_VALUE or _NO_RESULT.fullmatch(text):
            known[cell] = np.nan
        elif text in _TRUTH:
            known[cell] = _TRUTH[text]
    return Numbers(
        np.array([known.get(cell, np.nan) for cell in cells]),
        mark if proven else None,
        tuple(row for row, cell in enumerate(cells) if cell in doubtful),
        tuple(row for row, cell in enumerate(cells) if cell not in known),
    )


def _plain(cell: str) -> str:
    if not cell.isascii():
        # NFKC would read 10² as 102.
        if re.search(r"[\xb2\xb3\xb9\u2070-\u209f]", cell):
            return cell
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return cell.lower()
