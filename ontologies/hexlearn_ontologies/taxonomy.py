"""The hierarchy that labels spell when they are paths."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from operator import le

from hexlearn import shell
from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io.cells import listing
from hexlearn.io.files import StrPath, encoding_notes, read_lines
from hexlearn.io.layouts import find_layout
from hexlearn.io.options import ReadOptions
from hexlearn.io.paths import STEP, are_paths, steps
from hexlearn_ontologies.grids import Grid, says_id
from hexlearn_ontologies.parent_columns import ParentColumns
from hexlearn_ontologies.records import Edge, Ontology, Term

_ID_AND_PATH = re.compile(r"([^\s>,;]+?)(?:\s+[-:=|\u2013]|:|(?<=\d))\s+([^\s>].*)")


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


def read_path_list(path: StrPath, reading: ReadOptions) -> Ontology | None:
    """Read a text with one path a line and no header, or return None if it is anything else.

    Each line may start with an id, as in Google's and Shopify's lists.
    """
    try:
        lines = {at: line.strip() for at, line in read_lines(path, reading.encoding)}
    except HexlearnError:
        return None
    lines = {at: line for at, line in lines.items() if line and not line.startswith(("#", "```"))}
    if any("\t" in line or line.startswith('"') for line in lines.values()):
        return None
    numbered = [*filter(None, map(_ID_AND_PATH.fullmatch, lines.values()))]
    has_ids = len({found[1] for found in numbered}) == len(lines)
    texts = [found[2] for found in numbered] if has_ids else [*lines.values()]
    paths = []
    for line, text in zip(lines, texts, strict=True):
        try:
            paths.append(steps(text, reading.path_separator))
        except HexlearnError as error:
            raise file_error(path, str(error), line) from None
    # In a table, the header is no path, and the cells before a path make every top level differ.
    tops = {each[0] for each in paths if len(each) > 1}
    if not (tops and all(paths) and (reading.path_separator or are_paths(texts))):
        return None
    if not has_ids and (paths[0][0] not in tops or 3 * len(tops) > max(3, 2 * len(paths))):
        return None
    ontology = path_ontology(map(STEP.join, paths))
    if has_ids:
        ids = dict(zip(map(STEP.join, paths), (found[1] for found in numbered), strict=True))
        if len(ids) < len(paths):
            return None
        terms = [term._replace(id=ids.get(term.id, term.id)) for term in ontology.terms]
        edges = [Edge(ids.get(a, a), ids.get(b, b), how) for a, b, how in ontology.implications]
        ontology = Ontology(terms, edges)
    what = "ids with their paths" if has_ids else "paths"
    note = Note("path_list", len(paths), f"{path}: read {len(paths):,} lines as {what}.")
    return replace(ontology, notes=[*encoding_notes(path, reading.encoding), note])


def path_columns(grid: Grid) -> tuple[Grid, ParentColumns] | None:
    """Read a table with a row for each category and its path, as a table of parents.

    What tells it from labelled data is that every start of a path has one row too.
    """
    for places, paths, is_code in _path_readings(grid):
        rows = {path: row for row, path in enumerate(paths)}
        if len(rows) < grid.size or not all(paths) or max(map(len, paths)) < 2:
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


def _path_readings(grid: Grid) -> Iterator[tuple[list[int], list[tuple[str, ...]], bool]]:
    """Yield columns that may spell paths, each row's steps, and whether those form a code."""
    separator = grid.reading.path_separator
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
            levels = zip(*grid.columns[start:stop], strict=True)
            yield [*range(start, stop)], [(*filter(None, row),) for row in levels], False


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
