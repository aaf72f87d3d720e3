"""JSON Lines, and a JSON list of the same records."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hexlearn.data.sheets import Column, Sheet, Values, fixed_column
from hexlearn.errors import file_error
from hexlearn.io import limits
from hexlearn.io.cells import clean, number_text
from hexlearn.io.files import StrPath, open_text, read_lines

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_SHORTEST_VECTOR = 16
_MOST_GAPS = 50_000_000


def read_json_lines(path: StrPath, encoding: str | None) -> Sheet:
    """Read an object from each line. Nested objects become columns such as ``size.width``."""
    lines: list[int] = []

    def records() -> Iterator[Any]:
        for number, line in read_lines(path, encoding):
            text = line.strip().removesuffix(",")
            if text and not text.startswith(("#", "//", "```")):
                lines.append(number)
                yield _parse(path, text, number)

    return _sheet(path, records(), lines)


def read_json_array(path: StrPath, encoding: str | None) -> Sheet:
    """Read a list of objects."""
    with open_text(path, encoding) as stream:
        return _sheet(path, _parse(path, stream.read(), None), None)


def cells_as_values(cells: list[Any]) -> Values:
    """Return plain values as a column of numbers, of vectors, of lists or of texts."""
    given = [cell for cell in cells if cell is not None]
    kinds = set(map(type, given))
    if kinds & {list, np.ndarray}:
        if all(map(_is_vector, given)) and len({len(cell) for cell in given}) == 1:
            gap = [None] * len(given[0])
            return np.array([gap if cell is None else cell for cell in cells], np.float64)
        return [
            [*map(_text, cell)] if isinstance(cell, list | np.ndarray) else [_text(cell) or "?"]
            for cell in cells
        ]
    if float in kinds and kinds <= {int, float, bool} and all(map(_fits, given)):
        return np.array(cells, np.float64)
    return list(map(_text, cells))


def _parse(path: StrPath, text: str, line: int | None) -> Any:
    if text.count("[") + text.count("{") > limits.MAX_NESTING:
        brackets = np.frombuffer(_STRING.sub("", text).encode(), np.uint8)
        brackets = brackets[np.isin(brackets, list(b"[]{}"))]
        if (
            np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0)
            > limits.MAX_NESTING
        ):
            cause = f"the JSON nests deeper than the limit of {limits.MAX_NESTING}. Flatten it."
            raise file_error(path, cause, line)
    try:
        return json.loads(text, strict=False)
    except ValueError as error:
        cause = (
            f"the JSON is cut short or damaged ({getattr(error, 'msg', 'a number is too long')})."
        )
        advice = "Write one whole object on each line."
        raise file_error(
            path, f"{cause} {advice}", line or getattr(error, "lineno", None)
        ) from None


def _sheet(path: StrPath, records: Iterable[Any], lines: list[int] | None) -> Sheet:
    held: dict[str, dict[int, Any]] = {}
    size = filled = 0
    for size, record in enumerate(records, 1):
        if not isinstance(record, dict):
            cause = 'a record is not an object. Write {"id": ..., "labels": [...], ...}.'
            raise file_error(path, cause, lines[-1] if lines else None)
        for name, value in _flatten(record, ""):
            held.setdefault(name, {})[size - 1] = value
            filled += 1
        if size * len(held) - filled > _MOST_GAPS:
            cause = "its records share few keys. Save sparse features as .npz or sparse ARFF."
            raise file_error(path, cause)
    columns: list[Column] = [
        fixed_column(name, cells_as_values([cells.get(row) for row in range(size)]))
        for name, cells in _merge_spellings(held).items()
    ]
    return Sheet(path, size, columns, lines)


def _merge_spellings(held: dict[str, dict[int, Any]]) -> dict[str, dict[int, Any]]:
    """Read ``Size`` and ``size`` as one column, unless some record has both."""
    merged: dict[str, dict[int, Any]] = {}
    spellings: dict[str, str] = {}
    for name, cells in held.items():
        first = spellings.setdefault(name.casefold(), name)
        if first != name and merged[first].keys().isdisjoint(cells):
            merged[first] |= cells
        else:
            merged[name] = cells
    return merged


def _flatten(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        name = prefix + clean(key)
        if isinstance(value, dict):
            yield from _flatten(value, f"{name}.")
        elif isinstance(value, list) and len(value) >= _SHORTEST_VECTOR and _is_vector(value):
            yield name, np.array(value, np.float64)
        else:
            yield name, value


def _is_vector(cell: Any) -> bool:
    if not isinstance(cell, list):
        return isinstance(cell, np.ndarray)
    kinds = set(map(type, cell))
    numeric = bool(cell) and kinds <= {int, float, bool, type(None)}
    return numeric and (int not in kinds or all(map(_fits, cell)))


def _fits(number: Any) -> bool:
    return not isinstance(number, int) or abs(number) < 2**1000


def _text(value: Any) -> str:
    if isinstance(value, str):
        # A lone surrogate is valid JSON, but could not be written to any result.
        return (
            value.strip("\0").strip()
            if value.isascii()
            else clean(value.encode(errors="replace").decode()).strip()
        )
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None else str(value)
