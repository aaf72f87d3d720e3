"""Turn a sheet's feature columns into numbers, categories and texts, or say why it cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns, missing_columns
from hexlearn.data.dates import holds_dates, read_dates
from hexlearn.data.instances import Features
from hexlearn.data.numbers import Numbers, is_quantity, read_numbers
from hexlearn.data.sheets import Column, NoFeaturesError, Sheet
from hexlearn.data.texts import holds_text, kind_of, other_kind
from hexlearn.data.views import (
    Matrix,
    RowView,
    stack_columns,
    stack_rows,
    take_columns,
    viewed_if_large,
)
from hexlearn.errors import HexlearnError, file_error
from hexlearn.io.cells import MISSING, listing, match_names

DAYS = "[days]"
"""Follows the name of a column of dates, among the numeric ones."""

_MOST_CODES = 30
_SHORTEST_BARE_VECTOR = 3
_VECTOR = re.compile(
    r"(?:[-+.\deE\s,;|\][(){}]++|nan|null|inf|(?:np\.\w+|array|tensor|c)\(|dtype=[\w.]+)++(?<!\[\])"
)

_Block: TypeAlias = NDArray | sparse.csr_array


def columns_like(sheet: Sheet, like: Columns) -> dict[Column, str] | None:
    """Return the columns that training had, with their names then; None if it named none."""
    if like.numeric_names is None:
        return None
    present = {column.name: column for column in sheet.columns}
    vectors = [re.sub(r"\[(\d+|days)\]$", "", name) for name in like.numeric_names]
    names = zip(like.numeric_names, vectors, strict=True)
    wanted = [*dict.fromkeys(name if name in present else stem for name, stem in names)]
    others = [*like.categories, *like.texts]
    found = match_names([*wanted, *others], present)
    if absent := [name for name in (*wanted, *others) if name not in found]:
        if not found and not others and any(map(holds_vectors, sheet.columns)):
            return None
        spare = (column for column in sheet.columns if column.name not in found.values())
        texts = {
            column.name: np.array(_cells(sheet, column), object)
            for column in spare
            if holds_text(column)
        }
        if len(texts) == 1 and len(absent) == 1 and (*absent,) == like.texts:
            found[absent[0]] = next(iter(texts))
        elif not found and bool(texts) != bool(like.texts):
            raise file_error(sheet.path, _other_kind(like, texts))
        else:
            raise file_error(sheet.path, missing_columns(absent))
    return {present[given]: name for name, given in found.items()}


def read_features(sheet: Sheet, columns: Sequence[Column], like: Columns | None) -> Features:
    """Read ``columns``, each with the type that ``like`` gives it or else that its cells show."""
    trained = columns_like(sheet, like) if like else None
    if like and trained is None:
        columns = [*filter(holds_vectors, columns)] or columns
    if not columns:
        raise NoFeaturesError(
            f"{sheet.path}: it has ids or labels, but no features. Give a file of features with "
            "--data, and this one with --labels. If a column is a feature, give --feature-column."
        )
    blocks: dict[Column, _Block | None] = {}
    typed: dict[Column, Numbers] = {}
    categorical, texts = {}, {}
    dated = (
        {name.removesuffix(DAYS) for name in like.numeric_names or () if name.endswith(DAYS)}
        if like
        else ()
    )
    for column in columns:
        if like and trained is not None:
            name = trained[column]
            is_text, is_category, is_date = (
                name in like.texts,
                name in like.categories,
                name in dated,
            )
        else:
            is_date = isinstance(column.declared or column.read(), list) and holds_dates(column)
            is_text = not is_date and holds_text(column, alone=len(columns) == 1)
            is_category = column.declared == "category" and not like
        is_fixed = trained is not None and (is_text or is_category)
        if is_date:
            blocks[replace(column, name=column.name + DAYS)] = read_dates(sheet, column)
        elif not is_fixed and holds_vectors(column):
            blocks[column] = _as_vectors(sheet, column)
        elif is_text:
            texts[column.name] = np.array(_cells(sheet, column), dtype=object)
        elif not is_category and column.place is not None:
            blocks[column] = None
        elif not is_category and not isinstance(values := column.read(), list):
            blocks[column] = values
        elif not is_category and (numbers := _as_numbers(sheet, column, must=like is not None)):
            typed[column], blocks[column] = numbers, numbers.values
        else:
            categorical[column.name] = _as_categories(sheet, column)
    _settle_marks(sheet, typed)
    features = Features(*_assemble(sheet, blocks, bool(categorical or texts)), categorical, texts)
    try:
        if texts and not like:
            kind_of(texts)
        return replace(like.align(features) if like else features, reading=sheet.reading)
    except HexlearnError as error:
        raise NoFeaturesError(str(file_error(sheet.path, str(error)))) from None


def _other_kind(like: Columns, texts: dict[str, NDArray]) -> str:
    if texts:
        return other_kind(like.holds, kind_of(dict([next(iter(texts.items()))])))
    fasta = "" if like.text_kind == "text" else "FASTA, or "
    return (
        f"it holds no {like.holds}, which the training data held. Give {fasta}a table or JSON "
        f"Lines with {listing(like.texts)}."
    )


def holds_vectors(column: Column) -> bool:
    """Return whether the cells are vectors: as arrays, in brackets, or as bare rows of numbers."""
    values = None if column.declared else column.read()
    if not isinstance(values, list):
        return values is not None and values.ndim == 2
    if column.numeric or not column.mostly(_VECTOR.fullmatch) or not column.texts():
        return False
    widths = {len(_vector_parts(cell)) for cell in column.sample}
    bare = len(widths) == 1 and min(widths) >= _SHORTEST_BARE_VECTOR and not holds_dates(column)
    return bare or column.mostly(lambda cell: cell[-1] in "])}")


def _as_vectors(sheet: Sheet, column: Column) -> _Block:
    if not isinstance(values := column.read(), list):
        return values
    width = median_low(len(_vector_parts(cell)) for cell in column.sample)
    matrix = np.full((sheet.size, width), np.nan)
    for row, cell in enumerate(_cells(sheet, column)):
        try:
            if cell.lower() not in MISSING:
                matrix[row] = np.array(_vector_parts(cell), np.float64).reshape(width)
        except ValueError:
            cause = f"the cell in the column {column.name!r} is not a list of {width} numbers"
            advice = "Write each vector whole, with no '...', or give --ignore-column."
            raise sheet.error(row, f"{cause}, as others are. {advice}") from None
    return matrix


def _vector_parts(cell: str) -> list[str]:
    return re.sub(r"[\w.]+\(|dtype=[\w.]+|[][(){},;|]", " ", cell).replace("null", "nan").split()


def _cells(sheet: Sheet, column: Column) -> list[str]:
    cells = column.texts()
    if cells is None:
        raise file_error(
            sheet.path,
            f"the column {column.name!r} holds lists that are not numbers of one length, so it "
            "cannot be a feature. Mend it, or name it with --label-column or --ignore-column.",
        )
    return cells


def _as_numbers(sheet: Sheet, column: Column, *, must: bool) -> Numbers | None:
    """Return the column's numbers, or None if it holds categories. A mixture is an error."""
    cells = _cells(sheet, column)
    numbers = read_numbers(cells)
    if not numbers.strays:
        # Leading zeros mark codes, such as 007, on which arithmetic means nothing.
        coded = not must and re.search(r"\n0\d+\n", "\n".join(["", *cells, ""]))
        return None if coded else numbers
    if must or _meant_as_numbers(cells, numbers):
        row = numbers.strays[0]
        raise sheet.error(
            row,
            f"{cells[row][:40]!r} in the column {column.name!r} is not a number. Write a plain "
            "number, with one decimal mark throughout and no unit; leave the cell empty; "
            "or give --ignore-column.",
        )
    return None


def _meant_as_numbers(cells: list[str], numbers: Numbers) -> bool:
    """Tell damaged numbers from categories of which some are numbers, as chromosomes are."""
    found = numbers.values[~np.isnan(numbers.values)]
    strays = {cells[row] for row in numbers.strays}
    distinct = len(set(found.tolist()))
    # Bins such as 10-20 are few and recur; amounts with units and dates are many.
    quantities = sum(map(is_quantity, strays))
    if quantities > _MOST_CODES or 2 * quantities > len(numbers.strays):
        return True
    if distinct > _MOST_CODES or bool(np.any(found != np.round(found))):
        return len(found) >= len(numbers.strays) or distinct > len(strays)
    recurring = len(numbers.strays) >= 2 * len(strays) or max(map(len, strays)) == 1
    return len(found) >= len(numbers.strays) and not recurring


def _as_categories(sheet: Sheet, column: Column) -> NDArray:
    cells = _cells(sheet, column)
    gaps = () if column.declared == "category" else MISSING
    shared = {cell: "" if cell.lower() in gaps else cell for cell in set(cells)}
    return np.array([shared[cell] for cell in cells], dtype=object)


def _settle_marks(sheet: Sheet, typed: dict[Column, Numbers]) -> None:
    """Let the other columns say whether 1,234 is a decimal, and stop where they cannot."""
    marks = {numbers.mark for numbers in typed.values()} - {None}
    for column, numbers in typed.items():
        cells = _cells(sheet, column) if numbers.doubtful else []
        used = {"," if "," in cells[row] else "." for row in numbers.doubtful}
        if not used or (used == {"."} and "," not in marks) or used == marks:
            continue
        if used == {","} and marks == {"."}:
            rows = list(numbers.doubtful)
            numbers.values[rows] = np.round(numbers.values[rows] * 1000)
            continue
        row = numbers.doubtful[0]
        raise sheet.error(
            row,
            f"{cells[row]!r} in the column {column.name!r} could be a decimal or a number of "
            "thousands. Save the file with decimal points and without thousands separators.",
        )


def _assemble(
    sheet: Sheet, blocks: dict[Column, _Block | None], has_others: bool
) -> tuple[Matrix, tuple[str, ...] | None]:
    """Put the numeric columns side by side. None stands for a column of ``sheet.block``."""
    places = [column.place for column, values in blocks.items() if values is None]
    names = [column.name for column, values in blocks.items() if values is None]
    parts: list[Matrix] = []
    if places and sheet.block is not None:
        whole = places == list(range(sheet.block.shape[1]))
        parts.append(sheet.block if whole else take_columns(sheet.block, np.array(places)))
    for column, values in blocks.items():
        if values is None:
            continue
        if values.ndim == 2 and len(blocks) == 1 and not has_others:
            return _floating(values), None
        parts.append(values.reshape(sheet.size, -1) if values.ndim == 1 else values)
        width = range(parts[-1].shape[1])
        names += [column.name] if values.ndim == 1 else [f"{column.name}[{i}]" for i in width]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise file_error(sheet.path, f"several columns are named {listing(repeated)}. Rename them.")
    return _floating(stack_columns(parts or [np.zeros((sheet.size, 0))])), tuple(names)


def _floating(matrix: Matrix) -> Matrix:
    matrix = viewed_if_large(matrix)
    if isinstance(matrix, RowView):
        return matrix.map(_floating_block, matrix.shape[1])
    return _floating_block(matrix)


def _floating_block(matrix: Any) -> Any:
    if matrix.dtype in (np.float32, np.float64):
        return matrix
    return matrix.astype(np.float32 if matrix.dtype.itemsize <= 2 else np.float64)


def stack_features(blocks: list[Features]) -> Features:
    """Join features that have the same columns in the same order."""
    if len(blocks) == 1:
        return blocks[0]
    numeric = stack_rows([block.numeric for block in blocks])
    categorical = {
        name: np.concatenate([block.categorical[name] for block in blocks])
        for name in blocks[0].categorical
    }
    texts = {
        name: np.concatenate([block.texts[name] for block in blocks]) for name in blocks[0].texts
    }
    return replace(blocks[0], numeric=numeric, categorical=categorical, texts=texts)
