"""A hierarchy in JSON: nested objects, or a list of records that name their parents."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hexlearn.errors import file_error
from hexlearn.io.cells import column_note, name_key
from hexlearn.io.files import StrPath, open_text, read_lines
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.json_text import cell_text, parse_json
from hexlearn.io.layouts import find_layout, layout_names
from hexlearn.io.options import ReadOptions
from hexlearn.io.paths import STEP
from hexlearn_ontologies import edge_list
from hexlearn_ontologies.grids import Grid, says_id, says_parent
from hexlearn_ontologies.parent_columns import ParentColumns
from hexlearn_ontologies.records import Ontology

Record = dict[str, Any]

_CHILDREN = layout_names("edges", "children") | {"categories", "items", "nodes"}
_OF_A_TERM = layout_names("edges", "id", "name")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s#]+")


def read(path: StrPath, reading: ReadOptions) -> Ontology:
    """Read the terms, wherever in the document they lie."""
    if sniff(path) is FileFormat.JSON_LINES:
        lines = read_lines(path, reading.encoding)
        document = [parse_json(path, text, line) for line, text in lines if text.strip()]
        document = document[0] if len(document) == 1 else document
    else:
        with open_text(path, reading.encoding) as stream:
            document = parse_json(path, stream.read())
    if pairs := _pairs(document):
        columns = [list(column) for column in zip(*pairs, strict=True)]
        return edge_list.from_grid(Grid(path, reading, ["key", "value"], columns))
    document = _with_lists(document, False)
    if records := [*_records_with_parents(document, reading)]:
        return edge_list.from_grid(_grid(path, reading, records))
    tops = _tops(document)
    keys = _child_keys(tops)
    nodes = [*_nodes(tops, keys, None)]
    if all(parent is None for _, parent in nodes):
        return edge_list.from_grid(_grid(path, reading, [node for node, _ in nodes]))
    ontology = _from_nodes(path, reading, nodes)
    unread = sorted({key for node, _ in nodes for key in node if _objects(node[key])} - keys)
    notes = column_note(
        "unused_keys", f"{path}: did not use the objects under {{}} key[|s].", unread
    )
    return replace(ontology, notes=[*ontology.notes, *notes])


def _pairs(document: Any) -> list[tuple[str, str]]:
    """Return the edges of a document that does not say which end is the parent.

    In ``{"a": ["b"], "b": ["c"]}`` the lists may hold children or parents. Only where no name
    comes twice, or the lists are long, is it a tree of two levels.
    """
    if isinstance(document, list):
        fit = all(isinstance(x, list) and len(x) == 2 and all(map(_is_plain, x)) for x in document)
        return [(cell_text(key), cell_text(value)) for key, value in document] if fit else []
    if not isinstance(document, dict) or _is_node(document):
        return []
    lists = {key: held if isinstance(held, list) else [held] for key, held in document.items()}
    if not all(_is_plain(item) for held in lists.values() for item in held):
        return []
    pairs = [(key, cell_text(item)) for key, held in lists.items() for item in held]
    values = {value for _, value in pairs}
    alone = [(key, "") for key, held in lists.items() if not held and key not in values]
    return pairs + alone if values & lists.keys() or len(values) < len(dict(pairs)) else []


def _with_lists(value: Any, are_children: bool) -> Any:
    """Turn each object whose keys are the ids of its records into a list of those records."""
    if not isinstance(value, dict):
        return value if _is_plain(value) else [_with_lists(item, False) for item in value]
    inner = {key: _with_lists(held, name_key(key) in _CHILDREN) for key, held in value.items()}
    if len(inner) + are_children > 1 and all(map(_is_node, inner.values())):
        return [{"id": key} | record for key, record in inner.items()]
    return inner


def _records_with_parents(value: Any, reading: ReadOptions) -> Iterator[Record]:
    """Yield the records of each list in which some record names its parent."""
    for inner in value.values() if isinstance(value, dict) else [value] * isinstance(value, list):
        records = _objects(inner) or ([inner] if isinstance(inner, dict) else [])
        keys = {key for record in records for key in record if record[key] is not None}
        if any(says_parent(key) or key in reading.parent_columns for key in keys):
            yield from records
            # Nested children may name their parents too. Others only repeat an id.
            for record in records:
                lists = {key: held for key, held in record.items() if name_key(key) in _CHILDREN}
                yield from _records_with_parents(lists, reading)
        else:
            below = [
                found for record in records for found in _records_with_parents(record, reading)
            ]
            if below and any(name_key(key) in layout_names("edges", "children") for key in keys):
                yield from records
            yield from below


def _tops(document: Any) -> list[Record]:
    """Return the top-level nodes. Keys that are themselves the terms become nodes with a name."""
    if isinstance(document, list):
        return [item if isinstance(item, dict) else {"name": item} for item in document]
    if not isinstance(document, dict):
        return []
    nested = [value for value in document.values() if not _is_plain(value)]
    if _is_node(document):
        # The scheme itself may have a name. It has no id, and lists its terms under another key.
        tops = [node for value in nested for node in _objects(value)]
        keys = _child_keys(tops)
        is_scheme = keys and keys.isdisjoint(document) and not any(map(says_id, document))
        return tops if is_scheme and len(nested) == 1 else [document]
    if len(trees := [*filter(_holds_tree, nested)]) == 1 and isinstance(trees[0], dict):
        return _tops(trees[0])
    holds_nodes = [value for value in nested if _objects(value) or _is_node(value)]
    # {"version": 2, "categories": [...]} only wraps its nodes. A root has the keys that they have.
    own = {key for key in document if _is_plain(document[key])}
    is_root = any(own & {*node} for value in nested for node in _objects(value))
    if len(nested) == len(holds_nodes) == 1 and not is_root:
        return _tops(nested[0])
    if any(value and _is_plain(value) for value in document.values()):
        return [document]
    return [{"name": name, "children": _tops(below)} for name, below in document.items()]


def _child_keys(tops: list[Record]) -> set[str]:
    """Return the keys of children: by their name, or because their objects have them too."""
    found, waiting = set[str](), list(tops)
    while waiting:
        for key, value in waiting.pop().items():
            inner = _objects(value)
            named = name_key(key) in _CHILDREN or name_key(key).startswith("sub")
            if (inner and named and not name_key(key).startswith("subject")) or any(
                key in node for node in inner
            ):
                found.add(key)
            waiting += inner if key in found else []
    return found


def _nodes(
    nodes: list[Record], keys: set[str], parent: Record | None
) -> Iterator[tuple[Record, Record | None]]:
    for node in nodes:
        yield node, parent
        for key in node:
            # Without any nested object, a list of texts would hold ids, as a table's cell does.
            if isinstance(node[key], list) and (
                key in keys or (keys and name_key(key) in _CHILDREN)
            ):
                yield from _nodes(_tops(node[key]), keys, node)


def _from_nodes(
    path: StrPath, reading: ReadOptions, nodes: list[tuple[Record, Record | None]]
) -> Ontology:
    plain = [
        {key: value for key, value in node.items() if not _objects(value) and value != []}
        for node, _ in nodes
    ]
    grid = _grid(path, reading, plain)
    reading.check_columns(grid.names, path, spare={*reading.columns} - {reading.id_column})
    fields = find_layout("edges", grid.names)[1]
    named_ids = [at for at, name in enumerate(grid.names) if says_id(name)]
    codes = [
        at
        for at, cells in enumerate(grid.columns)
        if len({*cells}) == grid.size > 1 and all(map(_CODE.fullmatch, cells))
    ]
    keyed = [*fields.get("id", ()), *named_ids, *codes[:1]]
    choices = [*grid.find([reading.id_column]), *keyed]
    choices += fields.get("name", []) or [0] * (len(grid.names) == 1)
    if not choices:
        cause = f"no key of its nested objects is called id or name: {', '.join(grid.names)}."
        raise file_error(path, f"{cause} Name the one that tells the terms apart with --id-column.")
    # A root may have a name and no id.
    ids = [
        next(filter(None, (grid.columns[at][row] for at in choices)), "")
        for row in range(grid.size)
    ]
    rows = {id(node): row for row, (node, _) in enumerate(nodes)}
    above = [None if parent is None else rows[id(parent)] for _, parent in nodes]
    by_name = choices[0] not in keyed
    if by_name and len(set(ids)) < len(ids):  # two called "Other" stay apart, as paths do
        fields["name"] = fields.get("name", choices[:1])
        for row, parent in enumerate(above):
            ids[row] = ids[row] if parent is None else f"{ids[parent]}{STEP}{ids[row]}"
    parents = ["" if parent is None else ids[parent] for parent in above]
    width = len(grid.names)
    grid = replace(grid, names=[*grid.names, "", ""], columns=[*grid.columns, ids, parents])
    used = {name: at for name, at in fields.items() if name not in ("parent", "children")}
    used["id"] = choices[:1]
    return edge_list.from_columns(grid, ParentColumns(width, {width + 1: ""}, used))


def _grid(path: StrPath, reading: ReadOptions, records: list[Record]) -> Grid:
    names = [*dict.fromkeys(key for record in records for key in record)]
    columns = {name: [_cell(record.get(name)) for record in records] for name in names}
    names = [
        name
        for name in names
        if name not in reading.ignore_columns and not any(c[:2] == '{"' for c in columns[name])
    ]
    return Grid(path, reading, names, [columns[name] for name in names])


def _cell(value: Any) -> str:
    """Return a list as a cell that bars part, and an object as its id."""
    if isinstance(value, dict):
        return next((cell_text(value[key]) for key in value if says_id(key)), cell_text(value))
    return "|".join(map(_cell, value)) if isinstance(value, list) else cell_text(value)


def _objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _holds_tree(value: Any) -> bool:
    if _is_node(value):
        return bool(_child_keys([value]))
    if isinstance(value, dict):
        return any(map(_holds_tree, value.values()))
    return bool(_child_keys(_objects(value)))


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _is_node(value: Any) -> bool:
    return isinstance(value, dict) and any(
        name_key(key) in _OF_A_TERM and _is_plain(value[key]) for key in value
    )
