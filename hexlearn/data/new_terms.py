"""Read terms that are not in the graph yet, for ``predict`` to place."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hexlearn.errors import Note, file_error, tally
from hexlearn.io.cells import column_note, name_key
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.formats import TABLE_KINDS, FileFormat, sniff, wrong_kind
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.tables import read_table
from hexlearn_ontologies.reading import read_ontology
from hexlearn_ontologies.records import SCOPES, Term, scoped

_HEADERS = {
    "id": ("id", "term id", "identifier"),
    "name": ("name", "term name", "label", "term", "text"),
    "definition": ("definition", "def", "description"),
    "synonyms": ("synonyms", "synonym"),
    **{scope: (f"{scope.lower()} synonyms", f"{scope.lower()} synonym") for scope in SCOPES},
    "namespace": ("namespace",),
}
_ADVICE = (
    "This model reads text. Give it a table or JSON Lines with a name or a definition for each "
    "new term, or an OBO file."
)


def read_terms(
    path: StrPath, reading: ReadOptions = NO_OPTIONS
) -> tuple[list[Term], tuple[Note, ...]]:
    """Read a table, JSON Lines or OBO stanzas. A term with no id goes by its name."""
    kind = sniff(path)
    notes: tuple[Note, ...] = ()
    if kind is FileFormat.OBO:
        ontology = read_ontology(path, reading)
        terms, message = list(ontology.terms), f"{path}: left out {{}} obsolete term[|s]."
        notes = (*tally("obsolete_terms", message, sorted(ontology.obsolete)),)
    elif kind in TABLE_KINDS:
        table = read_table(path, [name for names in _HEADERS.values() for name in names], reading)
        places = {field: table.find(*names) for field, names in _HEADERS.items()}
        reading.check_columns(table.header, path)
        if id_column := reading.id_column:
            places["id"] = table.find(id_column)
        if places["name"] is None and places["definition"] is None:
            raise file_error(path, f"no column is headed name or definition. {_ADVICE}")
        found = {field: place for field, place in places.items() if place is not None}
        terms = [
            _term(path, line, {field: cells[place] for field, place in found.items()})
            for line, cells in table.rows()
        ]
        notes = (*table.notes, *table.unused(found.values()))
    elif kind is FileFormat.JSON_LINES:
        records = list(_records(path, reading.encoding))
        terms = [_term(path, line, _fields(record)) for line, record in records]
        known = {name_key(name) for names in _HEADERS.values() for name in names}
        spare = sorted(
            {key for _, record in records for key in record if name_key(key) not in known}
        )
        notes = (*column_note("unused_columns", f"{path}: did not use {{}} key[|s].", spare),)
    else:
        raise wrong_kind(path, kind, _ADVICE)
    if not terms:
        raise file_error(path, f"it holds no terms. {_ADVICE}")
    return terms, notes


def terms_from_records(source: str, records: Iterable[Mapping[str, Any]]) -> list[Term]:
    """Return the terms in records whose keys are those of a file's columns."""
    return [_term(source, row, _fields(record)) for row, record in enumerate(records, 1)]


def _records(path: StrPath, encoding: str | None) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in read_lines(path, encoding):
        if not text.strip():
            continue
        try:
            record = dict(json.loads(text).items())
        except (ValueError, AttributeError, RecursionError):
            raise file_error(path, "this is not a JSON object. Mend the line.", line) from None
        yield line, record


def _fields(record: Mapping[str, Any]) -> dict[str, Any]:
    values = {name_key(key): value for key, value in record.items()}
    present = {
        field: [name for name in map(name_key, names) if name in values]
        for field, names in _HEADERS.items()
    }
    return {field: values[names[0]] for field, names in present.items() if names}


def _term(path: StrPath, line: int, fields: Mapping[str, Any]) -> Term:
    id_, name, definition, namespace = (
        "" if fields.get(key) is None else str(fields[key]).strip()
        for key in ("id", "name", "definition", "namespace")
    )
    if not name and not definition:
        raise file_error(path, "the term has no name and no definition. Fill one in.", line)
    synonyms: dict[str, str] = {}
    for scope in (*SCOPES, "synonyms"):
        cell = fields.get(scope) or ()
        for each in cell if isinstance(cell, list | tuple) else str(cell).split("|"):
            if text := str(each).strip():
                synonyms.setdefault(text, scoped(text, scope))
    id_, name = id_ or name or f"line {line}", name or definition
    return Term(id_, name, definition, tuple(synonyms.values()), namespace)
