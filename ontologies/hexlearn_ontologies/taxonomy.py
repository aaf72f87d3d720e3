"""The hierarchy that labels spell when they are paths."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from operator import le

from hexlearn import shell
from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io.cells import clean, listing
from hexlearn.io.files import StrPath, encoding_notes, read_lines
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.layouts import find_layout
from hexlearn.io.options import ReadOptions
from hexlearn.io.paths import STEP, are_paths, steps
from hexlearn_ontologies.grids import Grid, says_id
from hexlearn_ontologies.parent_columns import ParentColumns
from hexlearn_ontologies.records import Edge, Ontology, Term

_ID_AND_PATH = re.compile(r"([^\s>,;]+?)(?:\s+[-:=|\u2013]|:|(?<=\d))\s+([^\s>].*)")
_INDENTED = re.compile(r"([ \t,;]*)[^\t,;]+[,;]*")


def path_ontology(labels: Iterable[str]) -> Ontology:
    """Return a term for each label and each start of its path. A label that is no path stays flat.

    >>> [term[:2] for term in path_ontology(["Clothing > Men"]).terms]
    [('Clothing', 'Clothing'), ('Clothing > Men', 'Men')]
    """
    names, edges = dict[str, str](), set[Edge]()
    for label in set(labels):
        steps = label.split(STEP)
        ids = [STEP.join(steps[:end]) for end in range(1, len(steps) + 1)]
        names.update(zip(ids, steps, strict=True))
        edges.update(Edge(child, parent, "is_a") for parent, child in pairwise(ids))
    return Ontology(
        [Term(key, names[key] if edges else "") for key in sorted(names)], sorted(edges)
    )


def read_path_list(path: StrPath, reading: ReadOptions) -> tuple[Ontology | None, bool]:
    """Read a text with one path a line and no header. Any other file gives None.

    Each line may start with an id, as in Google's and Shopify's lists.

    Returns:
        The hierarchy, and whether every start of a path has a line of its own.
    """
    lines = {at: clean(line.strip()) for at, line in _lines(path, reading).items()}
    if any("\t" in line or line.startswith('"') for line in lines.values()):
        return None, False
    numbered = [*filter(None, map(_ID_AND_PATH.fullmatch, lines.values()))]
    has_ids = len(numbered) == len(lines) and len({one[1] for one in numbered}) > 0.75 * len(lines)
    texts = [found[2] for found in numbered] if has_ids else [*lines.values()]
    if not (reading.path_separator or are_paths(texts)):
        return None, False
    paths = []
    for line, text in zip(lines, texts, strict=True):
        try:
            paths.append(steps(text, reading.path_separator))
        except HexlearnError as error:
            raise file_error(path, str(error), line) from None
    # In a table, the header is no path, and the cells before a path make every top level differ.
    tops = {each[0] for each in paths if len(each) > 1}
    if not (tops and all(paths)):
        return None, False
    ontology = path_ontology(map(STEP.join, paths))
    is_whole = len(ontology.terms) == len({*map(STEP.join, paths)})
    is_table = paths[0][0] not in tops or 3 * len(tops) > max(3, 2 * len(paths))
    if is_table and not has_ids and (not is_whole or "," in texts[0]):
        return None, False
    if has_ids:
        ids, owners = dict[str, str](), dict[str, str]()
        for line, found, key in zip(lines, numbered, map(STEP.join, paths), strict=True):
            if (ids.setdefault(key, found[1]), owners.setdefault(found[1], key)) != (found[1], key):
                cause = "its id or its path is on an earlier line too. Give each path one id."
                raise file_error(path, cause, line)
        terms = [term._replace(id=ids.get(term.id, term.id)) for term in ontology.terms]
        edges = [Edge(ids.get(a, a), ids.get(b, b), how) for a, b, how in ontology.implications]
        ontology = Ontology(terms, edges)
    what = "ids with their paths" if has_ids else "paths"
    note = Note("path_list", len(paths), f"{path}: read {len(paths):,} lines as {what}.")
    return replace(ontology, notes=[*encoding_notes(path, reading.encoding), note]), is_whole


def refuse_outline(path: StrPath, reading: ReadOptions) -> None:
    """Name a hierarchy that is drawn by indenting, with spaces or with empty cells."""
    found = [_INDENTED.fullmatch(line.rstrip()) for line in _lines(path, reading).values()]
    depths = [len(one[1]) for one in found if one]
    if len(depths) >= 0.9 * len(found) and 0 < depths.count(0) < 0.6 * len(depths):
        raise file_error(
            path,
            "this looks like an indented outline, which hexlearn does not read. Write the whole "
            "path on each line, as in Garden > Tools, or fill in every level of each row.",
        ) from None


def path_columns(grid: Grid) -> tuple[Grid, ParentColumns] | None:
    """Read a table with a row for each category and its path, as a table of parents.

    What tells it from labelled data is that every start of a path has one row too.
    """
    for places, paths, is_code in _path_readings(grid):
        rows = {path: row for row, path in enumerate(paths)}
        if len(rows) < grid.size or not all(paths) or max(map(len, paths), default=0) < 2:
            continue
        if any(len(path) > 1 and path[:-1] not in rows for path in paths):
            continue
        fields = {
            field: free
            for field, at in find_layout("edges", grid.names)[1].items()
            if (free := [place for place in at if place not in places])
        }
        names = [path[-1] for path in paths]
        rest = [at for at, cells in enumerate(grid.columns) if at not in places and all(cells)]
        if is_code:
            ids = grid.columns[places[0]]
            if not fields.setdefault("name", rest[:1] * (len(rest) == 1)):
                continue
        elif places[1:] and says_id(grid.names[places[0]]) and len({*names}) == grid.size:
            ids = names  # each level has a column of ids, and perhaps one of names, as in ESCO
            for others in [at for at in _numbered_levels(grid) if not says_id(grid.names[at[0]])][
                :1
            ]:
                names = [path[-1] for path in _levels(grid, others)]
                fields["name"], places = [len(grid.names) + 2], [*places, *others]
        else:
            id_ = _id_column(grid, [at for at in rest if grid.columns[at] != names])
            ids = [*map(STEP.join, paths)] if id_ is None else grid.columns[id_]
            places += [] if id_ is None else [id_]
            fields["name"] = [*fields.get("name", ()), len(grid.names) + 2]
        parents = [ids[rows[path[:-1]]] if len(path) > 1 else "" for path in paths]
        width, fields["id"] = len(grid.names), places
        wider = replace(
            grid, names=[*grid.names, "", "", ""], columns=[*grid.columns, ids, parents, names]
        )
        return wider, ParentColumns(width, {width + 1: ""}, fields)
    return None


def advice(grid: Grid) -> str:
    """Return how to read a table that has no column of parents."""
    for name, cells in zip(grid.names, grid.columns, strict=True):
        if name and are_paths(cells):
            return f"To read the paths of labelled rows, add: --label-column {shell.quote(name)}"
    return (
        "For paths, add --label-column, --levels or --path-separator. To mine a graph from "
        "labelled data, add --from-cooccurrence."
    )


def _lines(path: StrPath, reading: ReadOptions) -> dict[int, str]:
    """Return the lines that say something, unless the file is known to be a table."""
    if reading.parent_columns or sniff(path) is FileFormat.WORKBOOK:
        return {}
    lines = read_lines(path, reading.encoding)
    return {at: text for at, text in lines if text.strip() and not text.startswith(("#", "```"))}


def _numbered_levels(grid: Grid) -> list[list[int]]:
    """Return the groups of columns such as ``Level 0 URI`` and ``Level 1 URI``, from the left."""
    groups = defaultdict(list)
    for at, name in enumerate(grid.names):
        if re.search(r"\d", name) and grid.size and not re.fullmatch(r"column\d+", name):
            groups[re.sub(r"\d+", "", name)].append(at)
    return [places for places in groups.values() if places[1:] and all(grid.columns[places[0]])]


def _levels(grid: Grid, places: Iterable[int]) -> list[tuple[str, ...]]:
    rows = zip(*(grid.columns[at] for at in places), strict=True)
    return [(*filter(None, row),) for row in rows]


def _path_readings(grid: Grid) -> Iterator[tuple[list[int], list[tuple[str, ...]], bool]]:
    """Yield columns that may spell paths, each row's steps, and whether those form a code."""
    separator = grid.reading.path_separator
    for places in sorted(_numbered_levels(grid), key=lambda at: not says_id(grid.names[at[0]])):
        yield places, _levels(grid, places), False
    for at, cells in enumerate(grid.columns):
        with suppress(HexlearnError):
            if separator or are_paths(cells):
                yield [at], [(*steps(cell, separator),) for cell in cells], False
        if all(re.fullmatch(r"[A-Za-z]*\d\w*(\.\w+)*", cell) for cell in cells):
            yield [at], [(*cell.split("."),) for cell in cells], True
    filled = [[*map(bool, cells)] for cells in grid.columns]
    for start in (at for at, cells in enumerate(filled) if all(cells)):
        end = start + 1
        while (
            end < len(filled)
            and filled[end] != filled[end - 1]
            and all(map(le, filled[end], filled[end - 1]))
        ):
            end += 1
        for stop in range(end, start + 1, -1):
            yield [*range(start, stop)], _levels(grid, range(start, stop)), False


def _id_column(grid: Grid, places: list[int]) -> int | None:
    if given := grid.find([grid.reading.id_column]):
        return given[0]
    distinct = [at for at in places if len({*grid.columns[at]}) == grid.size]
    codes = [
        at for at in distinct if all(re.fullmatch(r"\S*[\d/:-]\S*", c) for c in grid.columns[at])
    ]
    found = [at for at in distinct if says_id(grid.names[at])] or codes
    if len(found) > 1:
        cause = (
            f"any of the columns {listing([grid.names[at] for at in found])} could hold the ids."
        )
        raise file_error(grid.path, f"{cause} Name one with --id-column.")
    return found[0] if found else None
