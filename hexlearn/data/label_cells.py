"""Read the labels in a sheet's cells: lists with any separator, and paths."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from hexlearn import shell
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.structured_cells import QUALIFIED, Item, qualifies, structured_items
from hexlearn.data.unlisted import CommaError, split_paths, split_words
from hexlearn.errors import HexlearnError, file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import NO_VALUE, listing, number_text
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.paths import STEP, are_paths, lineages_as_paths, steps
from hexlearn.io.separators import other_splits, split_at, split_cells

_LONGEST_PATH = 2_000
_INNER_ARROW = re.compile(r"(?s)(?=.+(?:[>\u203a\xbb\u2192]|&gt;).)[^>].*[^>]")
# These are far more often inside a name than between two.
_WEAK_MARKS = ("", "and", "or", "&", "-", ".", "_", ":")


class _CellError(HexlearnError):
    def __init__(self, cell: str, cause: str) -> None:
        super().__init__(cause)
        self.cell = cell


def read_label_column(
    sheet: Sheet, column: Column, finder: LabelFinder | None, usual: str | None = None
) -> list[list[str] | None]:
    """Return each row's labels, or None where they are not known.

    Args:
        usual: The separator of the tool that seems to have written the file.

    Raises:
        HexlearnError: The cells would match better if they were split in another way.
    """
    texts = column.texts()
    rows = [[cell] for cell in texts] if texts is not None else _lists(sheet, column)
    cells = set(chain.from_iterable(rows))
    splitter = _Splitter(finder, sheet.reading, in_lists=texts is None)
    try:
        found = splitter.split(cells, usual)
        if not sheet.reading.label_separator and (finder or texts is not None):
            splitter.check(found)
    except _CellError as error:
        row = next(at for at, row in enumerate(rows) if error.cell in row)
        raise sheet.error(row, f"in the column {column.name!r}, {error}") from None
    if texts is not None:
        return [found[cell] for cell in texts]
    return [
        None if row == ["?"] else [name for cell in row for name in found[cell] or ()]
        for row in rows
    ]


def split_labels(
    cells: list[str], finder: LabelFinder | None, reading: ReadOptions = NO_OPTIONS
) -> list[list[str] | None]:
    """As `read_label_column`, for cells that may well hold no labels. Nothing is refused."""
    try:
        found = _Splitter(finder, reading, in_lists=False).split({*cells}, None)
    except _CellError:
        return [[cell] for cell in cells]
    return [found[cell] for cell in cells]


def path_labels(names: Sequence[str], finder: LabelFinder | None) -> list[str]:
    """Return the labels that a path stands for. If the graph lacks its end, that comes last."""
    paths = list(accumulate(names, lambda above, step: f"{above}{STEP}{step}"))
    if finder is None or not paths or finder.knows(paths[-1]):
        return paths[-1:]
    if finder.has_paths:
        return [*[*filter(finder.knows, paths)][-1:], paths[-1]]
    # The steps are names. Each lies below the one before, which tells two of one name apart.
    graph, labels, above = finder.graph, list[str](), set[int]()
    for depth, name in enumerate(names):
        places = finder.candidates(name)[1]
        starts, indices = graph.ancestors.indptr, graph.ancestors.indices
        higher = {at: {*indices[starts[at] : starts[at + 1]].tolist()} - {at} for at in places}
        fitting = [at for at in places if not depth or above & higher[at]]
        if not (fitting := fitting or [at for at in places if not higher[at]]) and places:
            return [*filter(finder.knows, labels), paths[-1]]
        labels.append(graph.labels[fitting[0]] if len(fitting) == 1 < len(places) else name)
        above = {*fitting} or above
    return labels if above else paths[-1:]


class _Splitter:
    """Reads the distinct cells of one column."""

    def __init__(self, finder: LabelFinder | None, reading: ReadOptions, in_lists: bool) -> None:
        self._finder, self._reading, self._in_lists = finder, reading, in_lists
        self._has_paths = bool(finder or reading.path_separator)

    def split(self, cells: set[str], usual: str | None) -> dict[str, list[str] | None]:
        """Return each cell's labels: none for an empty cell, and None for ``?`` or ``NA``."""
        finder, found, plain = self._finder, dict[str, list[str] | None](), list[str]()
        items: dict[str, Sequence[Item]] = {}
        blanks = NO_VALUE | ({"unassigned"} if any("__" in cell for cell in cells) else set())
        cell = ""
        try:
            for cell in sorted(cells):
                given = self._reading.label_separator
                if (
                    finder
                    and finder.knows(cell)
                    and (self._in_lists or not given or given not in cell)
                ):
                    found[cell] = [cell]
                elif not cell or (cell.lower() in blanks and not self._in_lists):
                    found[cell] = None if cell else []
                elif (held := structured_items(cell, finder, self._in_lists)) is not None:
                    items[cell] = held
                else:
                    plain.append(cell)
            texts = [
                *plain,
                *(one for each in items.values() for one in each if isinstance(one, str)),
            ]
            self._has_paths = self._has_paths or are_paths(texts)
            cell = max(plain, key=len, default="")  # the one to blame for too many steps
            items |= self._split_plain(plain, usual)
            for cell, listed in items.items():
                found[cell] = [label for item in listed for label in self._labels(item)]
        except HexlearnError as error:
            raise _CellError(
                error.cell if isinstance(error, CommaError) else cell, str(error)
            ) from None
        return found

    def check(self, found: dict[str, list[str] | None]) -> None:
        """Refuse the column if what is no label turns into labels at some other separator."""
        finder = self._finder
        cells = {name: cell for cell, names in sorted(found.items()) for name in names or ()}
        knows = self._is_label if finder else cells.__contains__
        having: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        has_ids = any(map(ONTOLOGY_ID.match, cells))
        for name in cells:
            if has_ids and qualifies(name.rpartition(" ")[2].strip("()[]")):
                raise _CellError(cells[name], f"{name[:80]!r} {QUALIFIED}")
            if not (finder and (finder.knows(name) or ONTOLOGY_ID.fullmatch(name))):
                for mark, parts in other_splits(name, within_words=True):
                    if self._could_part(name, mark, parts):
                        having[mark].append((name, parts))
        lost = sum(not knows(name) for name in cells)
        wholes = {m: [c for c in cases if all(map(knows, c[1]))] for m, cases in having.items()}
        for mark in sorted(having, key=lambda mark: -len(wholes[mark])):
            cases, whole = having[mark], wholes[mark]
            is_weak = mark.strip() in _WEAK_MARKS
            some = [case for case in cases if sum(map(knows, case[1])) > is_weak]
            # One case is enough if all its parts are labels, or if little else is lost.
            is_sure = (finder or not is_weak) if whole else (finder and lost <= 2 and not is_weak)
            if (len(some) > 1 or (is_sure and (whole or some))) and 2 * len(some) >= len(cases):
                name, parts = (whole or some)[0]
                text = f'"{mark}"' if shell.quote(mark) == mark else shell.quote(mark)
                raise _CellError(
                    cells[name],
                    f"{name[:80]!r} would be one label{', which the graph lacks' * bool(finder)}, "
                    f"and it holds {listing([*filter(knows, parts)])}. If it lists several, give "
                    f"--label-separator {text}. If it is a path, give --path-separator {text}. If "
                    'it is one name, give --label-separator "|".',
                )

    def _could_part(self, name: str, mark: str, parts: list[str]) -> bool:
        """Rule out the marks within codes, IRIs and paths."""
        if "://" in name:
            return all("://" in part for part in parts)
        if STEP in name and (">" in mark or not self._finder):
            return False
        if all(map(str.isdigit, parts)) and mark in (".", "/", "-", "_"):
            labels = self._finder.graph.labels[:1000] if self._finder else ["1.1"]
            return not any(re.search(r"\d[./_-]\d", label) for label in labels)
        return bool(self._finder or mark.strip())

    def _split_plain(self, cells: list[str], usual: str | None) -> dict[str, list[str]]:
        given, step = self._reading.label_separator, self._reading.path_separator
        if self._in_lists:
            return {c: split_at(c, given) if given and self._finder else [c] for c in cells}
        escaped = next((mark for mark in ",;|" if any(f"\\{mark}" in c for c in cells)), None)
        usual = None if any(re.search("[|;]", cell) for cell in cells) else usual
        if separator := given or escaped or usual:
            return {cell: split_at(cell, separator) for cell in cells}
        spelled = {cell: self._with_arrows(cell) for cell in cells}
        texts = {*spelled.values()}
        if self._finder:
            ends = [name for term in self._finder.graph.terms for name in (term.id, term.name)]
            commas = not step and any("," in t for t in texts) and not any("," in e for e in ends)
            lists = split_cells(texts, self._is_label, commas=commas)
        else:
            lists = split_paths(texts) if self._has_paths else split_words(texts)
        return {cell: lists[text] for cell, text in spelled.items()}

    def _with_arrows(self, cell: str) -> str:
        """Respell a cell's paths, so that their steps are not taken for several labels."""
        if step := self._reading.path_separator:
            return cell.replace(step, STEP)
        if self._finder and self._finder.has_paths:
            path = re.sub(r"\s*[;|/]\s*", STEP, cell)
            return path if path != cell and self._finder.knows(path) else lineages_as_paths(cell)
        return lineages_as_paths(cell)

    def _labels(self, item: Item) -> list[str]:
        finder = self._finder
        if isinstance(item, tuple):
            labels = path_labels(steps(STEP.join(item), STEP), finder)
            if finder and all(map(finder.knows, item)) and not all(map(finder.knows, labels)):
                # No path starts below the top, so this is a list in needless brackets.
                starts = finder.graph.ancestors[[*finder.candidates(item[0])[1]]]
                return [*item] if starts.nnz > starts.shape[0] else labels
            return labels
        if not self._has_paths or (finder and finder.knows(item)):
            return [item]
        step = self._reading.path_separator
        names = steps(item.replace(step, STEP), STEP) if step else steps(item)
        labels = path_labels(names, finder)
        return [item] if finder and labels and not any(map(finder.knows, labels)) else labels

    def _is_label(self, text: str) -> bool:
        assert self._finder is not None
        if self._finder.knows(text) or ONTOLOGY_ID.fullmatch(text):
            return True
        if not _INNER_ARROW.fullmatch(text) or len(text) > _LONGEST_PATH:
            return False
        labels = self._labels(text)
        return bool(labels) and all(map(self._finder.knows, labels))


def _lists(sheet: Sheet, column: Column) -> list[list[str]]:
    values = column.read()
    if isinstance(values, list):
        return [[*row] for row in values]
    if not isinstance(values, np.ndarray) or (
        values.shape[1] > 1 and np.isin(values, (0, 1)).all()
    ):
        raise file_error(
            sheet.path,
            f"{column.name!r} is a matrix of 0 and 1 that does not name its labels. List each "
            "row's labels by id, or in a .npz or HDF5 file add the array 'label_names'.",
        )
    return [[name for name in map(number_text, row) if name] for row in values.tolist()]
