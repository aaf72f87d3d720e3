"""Tables of terms and their parents, triples, ROBOT's templates, exports and reviewed sheets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.cells import NO_VALUE, fold, listing, name_key
from hexlearn.io.decisions import parse_decision
from hexlearn.io.files import StrPath
from hexlearn.io.options import ReadOptions
from hexlearn.io.outputs import id_from_spreadsheet
from hexlearn_ontologies import taxonomy
from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.grids import Grid, read_grid
from hexlearn_ontologies.identifiers import local_name
from hexlearn_ontologies.parent_columns import (
    RETIRED,
    THING,
    NoParentsError,
    ParentColumns,
    find_columns,
    id_key,
    means_none,
    plain_id,
    split_parents,
)
from hexlearn_ontologies.records import Ontology
from hexlearn_ontologies.templates import template_columns

Row = dict[str, str]
"""A row's cells by their field in ``layouts.toml``."""

_TEXTS = {
    "label": "name",
    "preflabel": "name",
    "definition": "definition",
    "iao0000115": "definition",
}
_TEXTS |= dict.fromkeys(("altlabel", "hasexactsynonym", "synonym"), "synonyms")
_DISJOINT = ("disjointfrom", "disjointwith", "excludes")
_RETIRED = re.compile(rf"{RETIRED.pattern}|invalid|(not |un)accepted")
_NO_CLASS = re.compile(r"(?i)property|individual|datatype")
_OTHER_NAME = re.compile(r"(\w+[ _])?synonym|misapplied( name)?")
_OFF = NO_VALUE | {"0", "0,0", "false", "f", "no", "n", "nein", "non", "falsch", "faux", "falso"}
_MOST_STATES = 12


def read(path: StrPath, reading: ReadOptions) -> Ontology:
    """Read a table of parents or of paths, or a plain list of paths."""
    # Commas in its names make a list of paths look like a table.
    listed, is_whole = taxonomy.read_path_list(path, reading)
    if listed and is_whole:
        return listed
    try:
        return from_grid(read_grid(path, reading))
    except HexlearnError:
        if listed:
            return listed
        taxonomy.refuse_outline(path, reading)
        raise


def from_grid(grid: Grid) -> Ontology:
    """Find the columns that hold the hierarchy, and read them."""
    said = grid.reading
    if said.parent_columns:
        said.check_columns(
            grid.names, grid.path, {*said.columns} - {said.id_column, *said.parent_columns}
        )
    if template := template_columns(grid):
        return from_columns(*template)
    try:
        return from_columns(grid, find_columns(grid))
    except NoParentsError as error:
        if found := taxonomy.path_columns(grid):
            return from_columns(*found)
        raise HexlearnError(f"{error} {taxonomy.advice(grid)}") from None


def from_columns(grid: Grid, columns: ParentColumns) -> Ontology:
    """Read each row's term, its texts and its edges."""
    if "kind" in columns.fields:  # hexlearn wrote it
        grid = replace(grid, columns=[[*map(id_from_spreadsheet, cells)] for cells in grid.columns])
    states = _status_columns(grid, columns)
    rows = [*_rows(grid, columns, states)]
    draft, terms = Draft(), _Terms(grid, columns, rows)
    read: list[tuple[Row, list[tuple[str, str]]]] = []
    for place, row in enumerate(rows):
        try:
            if parse_decision(row.get("decision", "accept")) != "accept":
                draft.skipped[Skipped.UNACCEPTED_ROWS].append(" ".join(terms.cells(place)))
            elif not (THING.fullmatch(row["id"]) or _NO_CLASS.search(row.get("type", ""))):
                read.append((row, terms.ends(place, row, draft)))
        except HexlearnError as error:
            raise grid.error(place, str(error)) from None
    if "relation" not in columns.fields and not columns.lists_edges:
        _refuse_shared_ids(grid, rows, terms)
    named = Counter(key for row, ends in read for key in (row["id"], *(end for _, end in ends)))
    usual, respelled = ({}, []) if terms.is_export else _usual_spellings(named, terms.ids)
    live = {row["id"] for row, _ in read if not row["state"]}
    if read and not live:
        flags = [*states, *columns.fields.get("obsolete", ()), *columns.fields.get("active", ())]
        cause = f"the column {listing([grid.names[at] for at in flags])} marks every term obsolete."
        raise file_error(grid.path, f"{cause} If it means something else, give --ignore-column.")
    for row, ends in read:
        key, ends = usual.get(row["id"], row["id"]), [(how, usual.get(to, to)) for how, to in ends]
        if not row["state"]:
            _add(draft, key, row, ends, columns)
        elif row["id"] not in live:  # else only this edge is retired
            successor = terms.resolve(row["replaced_by"]) if row.get("replaced_by") else None
            _retire(draft, key, row, ends, successor)
    ontology = draft.finish()
    used = [columns.id, *columns.parents, *columns.also, *states]
    used += [at for places in columns.fields.values() for at in places]
    notes = [] if terms.is_export else grid.unused(used)
    return replace(
        ontology,
        notes=[*grid.notes, *notes, *respelled, *ontology.notes],
        relations_chosen=terms.is_export,
        exclusions_chosen=any(edge.origin != "declared" for edge in ontology.exclusions),
    )


class _Terms:
    """Finds the terms that the cells of parents stand for."""

    def __init__(self, grid: Grid, columns: ParentColumns, rows: list[Row]) -> None:
        self._grid, self._columns = grid, columns
        self.is_export, self.ids = "kind" in columns.fields, {row["id"] for row in rows} - {""}
        self._by_key: dict[str, set[str]] = {}
        for cells in (
            *(grid.columns[at] for at in columns.also[::-1]),
            [row["id"] for row in rows],
        ):
            found = defaultdict(set)
            for row, cell in zip(rows, cells, strict=True):
                if cell:
                    found[id_key(cell)].add(row["id"])
            self._by_key |= found
        self._relations = columns.parents | dict.fromkeys(
            columns.fields.get("disjoint", ()), "excludes"
        )
        cells = [cell for at in self._relations for cell in grid.columns[at]]
        if self.is_export:
            self._parts = {cell: [cell] if cell else [] for cell in cells}
        else:
            self._parts = split_parents({*cells}, self._has_row, grid.reading.label_separator)
        parents = {part for parts in self._parts.values() for part in parts}
        rowless = {part for part in parents if not self._has_row(part)}
        # In a list of edges, 0 is a label like any other if its fellow parents lack rows too.
        zeros = {part for part in rowless if id_key(part) == "0"}
        real = columns.lists_edges and (zeros == parents or not all(map(means_none, rowless)))
        self._none = {*filter(means_none, rowless)} - (zeros if real else set())
        if not columns.lists_edges and all(re.search(r"\d", id_) for id_ in self.ids):
            self._none |= {part for part in rowless if fold(part) in ("root", "top")}

    def cells(self, place: int) -> list[str]:
        """Return a row's id and its parents, as they are written."""
        return [self._grid.columns[at][place] for at in (self._columns.id, *self._columns.parents)]

    def ends(self, place: int, row: Row, draft: Draft) -> list[tuple[str, str]]:
        """Return the relation and the other term of each edge in a row."""
        relation, ends = _relation(row, all(self.cells(place))), list[tuple[str, str]]()
        for at, own in self._relations.items():
            cell = self._grid.columns[at][place]
            if field := self._columns.is_owl and _TEXTS.get(_word(relation)):
                row[field] = cell
                continue
            for part in self._parts[cell]:
                if THING.fullmatch(plain_id(part)):
                    continue
                if part in self._none and not self.is_export:
                    draft.skipped[Skipped.MISSING_PARENTS].append(repr(part))
                elif self._columns.is_owl and not self._has_row(part):
                    ends += _expression(own or relation, part, draft)
                else:
                    ends.append((own or relation, part))
        edges = [(how, self.resolve(end)) for how, end in ends]
        return [edge for edge in edges if edge[1] != row["id"] or self._columns.lists_edges]

    def resolve(self, text: str) -> str:
        """Return the id that a parent's id or name stands for."""
        if self.is_export or text in self.ids:
            return text
        text = plain_id(text.strip("'") if self._columns.is_owl else text)
        if text in self.ids:
            return text
        # Two lists of edges may well use 01 and 1 for different terms.
        found = (
            set()
            if self._columns.lists_edges and text.isdecimal()
            else self._by_key.get(id_key(text), set())
        )
        if len(found) > 1:
            raise HexlearnError(
                f"the parent {text!r} could be {listing(sorted(found))}. Give its exact id."
            )
        if found and fold(min(found)) == fold(text) and not text[-1].isdigit():
            return text  # the commonest letter case is chosen later
        return min(found, default=_without_decimals(text) if self._are_whole else text)

    @cached_property
    def _are_whole(self) -> bool:
        return all(map(str.isdecimal, self.ids))

    def _has_row(self, text: str) -> bool:
        return id_key(text) in self._by_key


def _rows(grid: Grid, columns: ParentColumns, states: list[int]) -> Iterator[Row]:
    ids = grid.columns[columns.id]
    floats = all(re.fullmatch(r"\d+[.,]0", cell) for cell in ids)
    for place, cell in enumerate(ids):
        row = {
            field: next(filter(None, (grid.columns[at][place] for at in places)), "")
            for field, places in columns.fields.items()
        }
        texts = (
            grid.columns[at][place]
            for f in ("name", "synonyms")
            for at in columns.fields.get(f, ())[f == "name" :]
        )
        row["synonyms"] = "|".join(texts)
        row["id"] = cell if "kind" in row else _without_decimals(cell) if floats else plain_id(cell)
        said = [fold(grid.columns[at][place]) for at in states]
        retired = any(_is_set(grid.columns[at][place]) for at in columns.fields.get("obsolete", ()))
        retired = retired or fold(row.get("active") or "1") in _OFF - NO_VALUE
        row["state"] = "obsolete" if retired or any(map(_RETIRED.fullmatch, said)) else ""
        if any(map(_OTHER_NAME.fullmatch, said)):
            row["state"] = "synonym"
        yield row


def _status_columns(grid: Grid, columns: ParentColumns) -> list[int]:
    """Return the columns of a few words, of which one says that a term is no longer in use."""
    used = {columns.id, *columns.parents, *columns.also}
    used.update(at for places in columns.fields.values() for at in places)
    # A column of levels may repeat the name of a term, such as "Retired".
    names = {cell for at in (columns.id, *columns.also) for cell in grid.columns[at]}
    few = {at: {*cells} for at, cells in enumerate(grid.columns) if at not in used}
    return [
        at
        for at, words in few.items()
        if len(words) <= _MOST_STATES
        and any(_RETIRED.fullmatch(w) or _OTHER_NAME.fullmatch(w) for w in map(fold, words - names))
    ]


def _refuse_shared_ids(grid: Grid, rows: list[Row], terms: _Terms) -> None:
    """Two rows with one id, but other names and other parents, are two terms."""
    first: dict[str, int] = {}
    for place, row in enumerate(rows):
        other = first.setdefault(row["id"], place)
        names = rows[other].get("name", ""), row.get("name", "")
        if (
            all(names)
            and fold(names[0]) != fold(names[1])
            and terms.cells(other) != terms.cells(place)
        ):
            raise grid.error(
                place,
                f"the id {row['id']!r} stands for both {names[0]!r} and {names[1]!r}. Give each "
                "term an id of its own, or name another column with --id-column. If a spreadsheet "
                "took the leading zeros off the codes, import them again as text.",
            )


def _relation(row: Row, has_parent: bool) -> str:
    kind, relation = name_key(row.get("kind", "implication")), row.get("relation")
    if kind not in ("implication", "exclusion"):
        raise HexlearnError(f"the kind is {row['kind'][:30]!r}. Write implication or exclusion.")
    if not row["id"] or ("kind" in row and not has_parent):
        raise HexlearnError("an end of the edge is empty. Fill it in or remove the row.")
    if _is_set(row.get("negated")):
        return f"not {relation or 'is_a'}"
    # In a list of suggested relations, an empty relation is a pattern in the data.
    return relation or ("cooccurrence" if "decision" in row and relation == "" else "is_a")


def _expression(relation: str, text: str, draft: Draft) -> list[tuple[str, str]]:
    """Read ROBOT's ``'part of' some cell`` as an edge, and count other class expressions."""
    if some := re.fullmatch(r"\(?('[^']+'|\S+) some ('[^']+'|[^()']+)\)?", text):
        return [(some[1].strip("'"), some[2])]
    operator = r"[')] (some|only|value|min|max|exactly|and|or) |^not\b[ (]+'| (some|only) "
    if re.search(operator, text):
        draft.skipped[Skipped.EXPRESSIONS].append(text)
        return []
    return [(relation, text)]


def _usual_spellings(counts: Counter[str], ids: set[str]) -> tuple[dict[str, str], list[Note]]:
    """Map a label that is typed in several ways to its commonest spelling.

    Spellings that each have a row of their own may be meant to differ, and stay apart.
    """
    spellings = defaultdict(list)
    for key, _ in counts.most_common():
        spellings[fold(key)].append(key)
    apart = [
        " and ".join(group) for group in spellings.values() if len(ids.intersection(group)) > 1
    ]
    usual = {odd: g[0] for g in spellings.values() if len(ids.intersection(g)) < 2 for odd in g[1:]}
    message = "Read {} label[|s] as in other rows, which differ in case."
    return usual, [
        *tally("unified_spellings", message, [f"{odd} as {key}" for odd, key in usual.items()]),
        *tally(
            "similar_labels", "Kept {} set[|s] of labels that differ only in case apart.", apart
        ),
    ]


def _add(
    draft: Draft, key: str, row: Row, ends: list[tuple[str, str]], columns: ParentColumns
) -> None:
    term, name = draft.terms[key], row.get("name", "")
    term.name = term.name or name
    term.definition = term.definition or row.get("definition", "")
    term.synonyms += [name, *map(str.strip, re.split("[|;\n]", row["synonyms"]))]
    for relation, end in ends:
        if columns.lists_edges:  # elsewhere a parent without a row is a stub, and counted as one
            parent = draft.terms[end]
            parent.name = parent.name or (row.get("parent_name", "") if len(ends) == 1 else "")
        if name_key(row.get("kind", "")) == "exclusion" or _word(relation) in _DISJOINT:
            draft.exclude(key, end, origin=relation.lower())
        else:
            draft.imply(
                *((end, key) if columns.lists_children else (key, end)), relation.strip("<>")
            )


def _retire(
    draft: Draft, key: str, row: Row, ends: list[tuple[str, str]], successor: str | None
) -> None:
    """Leave a term out. The "parent" of a synonym is the term that it is another name for."""
    draft.obsolete.add(key)
    if row["state"] == "synonym" and (successor := successor or next((to for _, to in ends), None)):
        draft.terms[successor].synonyms.append(row.get("name", ""))
    if successor and successor != key:
        draft.replacements[key].add(successor)


def _word(relation: str) -> str:
    return name_key(re.sub(r"^[a-z]\w*:|:", "", local_name(relation.strip("<>"))))


def _is_set(cell: str | None) -> bool:
    return fold(cell or "").partition("^^")[0].strip('"') not in _OFF | {"active", "current"}


def _without_decimals(text: str) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)
