"""ROBOT's templates, whose second row says what each column means."""

import re
from dataclasses import replace

from hexlearn.io.layouts import find_layout
from hexlearn_ontologies.grids import Grid
from hexlearn_ontologies.parent_columns import ParentColumns

_AXIOM = re.compile(r"(SC|C|DC|EC)(?: *(?:(.+?) +some +)?%|(?<=^C)I)(?: +SPLIT=.+)?")
_ANNOTATION = re.compile(r"A[LTI]? +(.+?)(?:@[\w-]+|\^\^\S+)?(?: +SPLIT=.+)?")


def template_columns(grid: Grid) -> tuple[Grid, ParentColumns] | None:
    """Return the rows of classes and their columns, or None if the table is no template."""
    for start, strings in enumerate((grid.names, [cells[0] for cells in grid.columns if cells])):
        if {"ID", "LABEL"} & {*strings} and any(map(_AXIOM.fullmatch, strings)):
            return _read(grid, strings, start)
    return None


def _read(grid: Grid, strings: list[str], start: int) -> tuple[Grid, ParentColumns]:
    meanings = [found[1] if (found := _ANNOTATION.fullmatch(text)) else text for text in strings]
    fields = find_layout("edges", meanings)[1]
    id_ = strings.index("ID" if "ID" in strings else "LABEL")
    parents = {}
    for at, found in enumerate(map(_AXIOM.fullmatch, strings)):
        if found and found[1] == "DC" and not found[2]:
            fields.setdefault("disjoint", []).append(at)
        elif found and found[1] in ("SC", "C"):
            parents[at] = (found[2] or "").strip("'")
    types = grid.columns[strings.index("TYPE")] if "TYPE" in strings else [""] * grid.size
    rows = [at for at in range(start, grid.size) if types[at].lower() in ("", "class", "owl:class")]
    columns = [[cells[row] for row in rows] for cells in grid.columns]
    for at, text in enumerate(strings):
        if split := re.search(r" SPLIT=(.+)", text):
            columns[at] = [cell.replace(split[1], "|") for cell in columns[at]]
    lines = grid.lines and [grid.lines[row] for row in rows]
    fields = {field: at for field, at in fields.items() if field != "id" and at != [id_]}
    found_columns = ParentColumns(id_, parents, fields, fields.get("name", [])[:1], is_owl=True)
    return replace(grid, columns=columns, lines=lines), found_columns
