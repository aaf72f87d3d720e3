"""The OBO flat file format, version 1.4."""

import re
from collections.abc import Iterator
from typing import TextIO

from hexlearn.graph.writers.rows import ExportedEdges
from hexlearn_ontologies.records import Edge, Term

_CONTROLS = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"}
_IN_QUOTES = str.maketrans({**_CONTROLS, '"': '\\"'})
_IN_TEXT = str.maketrans({**_CONTROLS, **{mark: f"\\{mark}" for mark in "!{}"}})
_IN_ID = str.maketrans({**_CONTROLS, **{mark: f"\\{mark}" for mark in ' !{}[]",:'}})
_PLAIN_ID = re.compile(r"[A-Za-z]\w*:[\w.-]+|https?://[\w.-]+(/[\w./~-]*)?(#[\w./~-]*)?", re.ASCII)


def write(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a stanza for each label, obsolete id and relation."""
    edges, aliases = selection.edges_by_source(), selection.aliases_by_label()
    stream.write("format-version: 1.4\nauto-generated-by: hexlearn\n")
    for term in selection.graph.terms:
        lines = _stanza(term, aliases.get(term.id, []), edges.get(term.id, []))
        stream.write("\n[Term]\n" + "\n".join(lines) + "\n")
    for key in sorted(selection.graph.obsolete):
        stream.write(f"\n[Term]\nid: {_id(key)}\nis_obsolete: true\n")
    for relation in selection.relations():
        name = relation.replace("_", " ").translate(_IN_TEXT)
        stream.write(f"\n[Typedef]\nid: {_id(relation)}\nname: {name}\n")
        if relation == "part_of":
            stream.write("xref: BFO:0000050\nis_transitive: true\n")


def _stanza(term: Term, aliases: list[str], edges: list[tuple[str, Edge]]) -> Iterator[str]:
    yield f"id: {_id(term.id)}"
    if term.name:
        yield f"name: {term.name.translate(_IN_TEXT)}"
    if term.namespace:
        yield f"namespace: {_id(term.namespace)}"
    yield from (f"alt_id: {_id(alias)}" for alias in aliases)
    if term.definition:
        yield f'def: "{term.definition.translate(_IN_QUOTES)}" []'
    yield from (f'synonym: "{text.translate(_IN_QUOTES)}" RELATED []' for text in term.synonyms)
    for kind, (_, target, origin) in edges:
        if kind == "exclusion":
            yield f"disjoint_from: {_id(target)}"
        elif origin == "is_a":
            yield f"is_a: {_id(target)}"
        else:
            yield f"relationship: {_id(origin)} {_id(target)}"


def _id(key: str) -> str:
    return key if _PLAIN_ID.fullmatch(key) else key.translate(_IN_ID)
