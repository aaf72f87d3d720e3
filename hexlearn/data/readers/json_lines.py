"""JSON Lines, and a JSON list of the same records."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hexlearn.data.sheets import Column, Sheet, Values, fixed_column
from hexlearn.data.structured_cells import WRAPPERS
from hexlearn.errors import file_error
from hexlearn.io.cells import clean
from hexlearn.io.files import StrPath, open_text, read_lines
from hexlearn.io.json_text import cell_text, parse_json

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
                yield parse_json(path, text, number)

    return _sheet(path, records(), lines)


def read_json_array(path: StrPath, encoding: str | None) -> Sheet:
    """Read a list of objects."""
    with open_text(path, encoding) as stream:
        return _sheet(path, parse_json(path, stream.read()), None)


def cells_as_values(cells: list[Any]) -> Values:
    """Return plain values as a column of numbers, of vectors, of lists or of texts."""
    given = [cell for cell in cells if cell is not None]
    kinds = set(map(type, given))
    if kinds & {list, np.ndarray}:
        if all(map(_is_vector, given)) and len({len(cell) for cell in given}) == 1:
            gap = [None] * len(given[0])
            return np.array([gap if cell is None else cell for cell in cells], np.float64)
        return [
            [*map(cell_text, cell)]
            if isinstance(cell, list | np.ndarray)
            else [cell_text(cell) or "?"]
            for cell in cells
        ]
    if float in kinds and kinds <= {int, float, bool} and all(map(_fits, given)):
        return np.array(cells, np.float64)
    return list(map(cell_text, cells))


def _sheet(path: StrPath, records: Iterable[Any], lines: list[int] | None) -> Sheet:
    held: dict[str, dict[int, Any]] = {}
    size = filled = 0
    places: list[int] = []
    for size, record in enumerate(_rows(path, records, lines), 1):
        places += lines[-1:] if lines else []
        for name, value in _flatten(record, ""):
            held.setdefault(name, {})[size - 1] = value
            filled += 1
        if size * len(held) - filled > _MOST_GAPS:
            cause = "its records share few keys. Save sparse features as .npz or sparse ARFF."
            raise file_error(path, cause)
    columns: list[Column] = [
        fixed_column(name, cells_as_values([cells.get(row) for row in range(size)]))
        for name, cells in _merge_spellings(_with_whole_objects(held)).items()
    ]
    # A list that is always empty, such as doccano's comments, says nothing.
    columns = [c for c in columns if c.texts() or c.sample or not isinstance(c.read(), list)]
    return Sheet(path, size, columns, places or None)


def _rows(
    path: StrPath, records: Iterable[Any], lines: list[int] | None
) -> Iterator[dict[str, Any]]:
    for record in records:
        if not isinstance(record, dict):
            cause = 'a record is not an object. Write {"id": ..., "labels": [...], ...}.'
            raise file_error(path, cause, lines[-1] if lines else None)
        is_task = isinstance(record.get("data"), dict) and isinstance(
            record.get("annotations"), list
        )
        yield from _studio_rows(record) if is_task else [record]


def _studio_rows(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Turn a task of Label Studio's full export into the rows of its short one."""
    given = [
        one for one in task["annotations"] if isinstance(one, dict) and not one.get("was_cancelled")
    ]
    for number, annotation in enumerate(given or [{}], 1):
        answers: dict[str, list[Any]] = {}
        results = annotation.get("result")
        for result in results if isinstance(results, list) else ():
            if isinstance(result, dict) and "value" in result:
                answers.setdefault(str(result.get("from_name", "labels")), []).append(
                    result["value"]
                )
        own = {"id": task["id"]} if "id" in task else {}
        annotation_id = annotation.get("id", number) if given else None
        yield own | task["data"] | answers | {"annotator": None, "annotation_id": annotation_id}


def _with_whole_objects(held: dict[str, dict[int, Any]]) -> dict[str, dict[int, Any]]:
    """Put an object together again if other records have a text or a list under its key."""
    for name in [name for name in held if "." in name]:
        outer, _, inner = name.partition(".")
        others = held.get(outer, {})
        if any(cell is not None for cell in others.values()) and not any(
            others.get(row) is not None and not isinstance(others[row], dict) for row in held[name]
        ):
            for row, value in held.pop(name).items():
                others[row] = (others.get(row) or {}) | {inner: value}
    return held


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
        if isinstance(value, dict) and not (value and value.keys() <= {*WRAPPERS}):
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
