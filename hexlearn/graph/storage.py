"""The ``hex.json`` format."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.graph.closure import find_cycle
from hexlearn.graph.edges import Edges, Pairs, pair_keys, pairs_from_keys
from hexlearn.graph.recipe import Recipe
from hexlearn.io.files import StrPath, open_binary
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.outputs import atomic_text
from hexlearn_ontologies.records import (
    ENTAILED,
    SCOPES,
    Compound,
    Edge,
    Expression,
    Logic,
    Metadata,
    RelationId,
    Term,
    scope_of,
    scoped,
)

FORMAT = "hexlearn-graph"
VERSION = 3
_REMAKE = "Make it with: hexlearn build-hex ONTOLOGY"


class StoredGraph(NamedTuple):
    """What a file holds, in the order of ``HexGraph``'s fields."""

    terms: tuple[Term, ...]
    implications: Edges
    exclusions: Edges
    aliases: Mapping[str, str]
    obsolete: frozenset[str]
    notes: tuple[Note, ...]
    clashing: Edges
    others: Edges
    logic: Logic
    metadata: Metadata
    retired: tuple[Term, ...]
    recipe: Recipe


def write(path: StrPath, contents: StoredGraph) -> None:
    """Write a graph. The same graph always gives the same bytes."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "terms": _pack_terms(contents.terms),
        "implications": pack_edges(contents.implications),
        "exclusions": pack_edges(contents.exclusions),
        "clashing_exclusions": pack_edges(contents.clashing),
        "other_relations": pack_edges(contents.others),
        "aliases": dict(sorted(contents.aliases.items())),
        "obsolete": sorted(contents.obsolete),
        "obsolete_terms": _pack_terms(contents.retired),
        "options": _pack_recipe(contents.recipe),
        "notes": [asdict(note) for note in contents.notes],
        "metadata": {
            name: dict(sorted(value.items())) if isinstance(value, Mapping) else value
            for name, value in vars(contents.metadata).items()
        },
        "logic": vars(contents.logic),
    }
    with atomic_text(path) as stream:
        stream.write(json.dumps(document, separators=(",", ":")) + "\n")


def read(path: StrPath) -> StoredGraph:
    """Read a graph and check that it is whole."""
    if not Path(path).exists():
        raise file_error(path, f"there is no HEX graph here. {_REMAKE}")
    with open_binary(path) as stream:
        content = stream.read()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        ours = FORMAT.encode() in content[:100]
        cause = "the HEX graph is cut short or damaged" if ours else "this is not a HEX graph"
        raise file_error(path, f"{cause}. {_REMAKE}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise file_error(path, f"this is not a HEX graph. {_REMAKE}")
    check_version(path, document.get("version"), VERSION)
    try:
        return _parse(_migrated(document))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, zlib.error) as error:
        raise file_error(path, f"the HEX graph is damaged ({error}). {_REMAKE}") from None


def check_version(path: StrPath, found: object, known: int) -> None:
    """Refuse a file from a later format than ``known``."""
    if not isinstance(found, int) or found < 1:
        raise file_error(path, f"its format version, {found!r}, is not valid. Make it again.")
    if found > known:
        raise file_error(
            path,
            f"a newer hexlearn wrote it, in format version {found}. This one reads up to "
            f"version {known}. Upgrade hexlearn.",
        )


def pack_edges(edges: Edges) -> dict[str, dict[str, Any]]:
    """Return edges as JSON. Siblings are near each other, so their key gaps compress well."""
    packed = {}
    for origin, pairs in edges.by_origin().items():
        gaps = np.diff(pair_keys(pairs), prepend=0).astype("<i8")
        data = base64.b64encode(zlib.compress(gaps.tobytes(), 3)).decode()
        packed[origin] = {"count": len(pairs), "gaps": data}
    return packed


def unpack_edges(packed: Mapping[str, Mapping[str, Any]], size: int) -> Edges:
    """Undo :func:`pack_edges` for a graph of ``size`` labels."""
    return Edges.of({origin: _unpack(entry, size) for origin, entry in packed.items()})


def _unpack(entry: Mapping[str, Any], size: int) -> Pairs:
    expected = 8 * entry["count"]
    stream = zlib.decompressobj()
    data = stream.decompress(base64.b64decode(entry["gaps"]), expected + 1)
    if len(data) != expected or not stream.eof:
        raise HexlearnError("some edges are missing")
    pairs = pairs_from_keys(np.cumsum(np.frombuffer(data, "<i8")))
    if ((pairs < 0) | (pairs >= size)).any():
        raise HexlearnError("an edge names a label that is not there")
    return pairs


def _pack_terms(terms: Sequence[Term]) -> dict[str, list[Any]]:
    columns = {name: [term[i] for term in terms] for i, name in enumerate(Term._fields)}
    scopes = ["".join(scope_of(each)[:1] or "-" for each in term.synonyms) for term in terms]
    return {**columns, "scopes": scopes}


def _unpack_terms(stored: Mapping[str, Any]) -> tuple[Term, ...]:
    scopes = {"-": ""} | {scope[0]: scope for scope in SCOPES}
    columns = zip(*(stored[name] for name in (*Term._fields, "scopes")), strict=True)
    return tuple(
        Term(
            id_,
            name,
            definition,
            tuple([scoped(text, scopes[x]) for text, x in zip(synonyms, letters, strict=True)]),
            namespace,
        )
        for id_, name, definition, synonyms, namespace, letters in columns
    )


def _pack_recipe(recipe: Recipe) -> dict[str, Any]:
    usual = asdict(NO_OPTIONS)
    reading = {key: value for key, value in asdict(recipe.reading).items() if value != usual[key]}
    return {**vars(recipe), "reading": reading}


def _unpack_recipe(stored: Mapping[str, Any]) -> Recipe:
    options: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
    return Recipe(**{**options, "reading": ReadOptions(**stored["reading"])})


def _migrated(document: dict[str, Any]) -> dict[str, Any]:
    """Return a document of an earlier version as today's."""
    if document["version"] < 2:
        document |= {"logic": vars(Logic()), "metadata": vars(Metadata())}
    if document["version"] < 3:
        terms, origins = document["terms"], document["implications"].keys()
        terms["scopes"] = ["-" * len(synonyms) for synonyms in terms["synonyms"]]
        # Of its options, an earlier graph shows only these.
        relations = {"is_a", *origins} - {ENTAILED}
        recipe = Recipe(tuple(sorted(relations)), reason=ENTAILED in origins)
        document |= {
            "obsolete_terms": _pack_terms(()),
            "options": _pack_recipe(recipe),
            "logic": {**document["logic"], "remarks": (), "unused": ()},
        }
    return document


def _parse(document: Mapping[str, Any]) -> StoredGraph:
    terms = _unpack_terms(document["terms"])
    if len({term.id for term in terms}) != len(terms):
        raise HexlearnError("a label is listed twice")
    implications = unpack_edges(document["implications"], len(terms))
    if find_cycle(implications.pairs, len(terms)):
        raise HexlearnError("its implications form a cycle")
    return StoredGraph(
        terms,
        implications,
        unpack_edges(document["exclusions"], len(terms)),
        dict(document["aliases"]),
        frozenset(document["obsolete"]),
        tuple(Note(**{**note, "examples": tuple(note["examples"])}) for note in document["notes"]),
        unpack_edges(document["clashing_exclusions"], len(terms)),
        unpack_edges(document["other_relations"], len(terms)),
        _logic(document["logic"]),
        _metadata(document["metadata"]),
        _unpack_terms(document["obsolete_terms"]),
        _unpack_recipe(document["options"]),
    )


def _logic(stored: Mapping[str, Any]) -> Logic:
    return Logic(
        tuple(map(Edge._make, stored["edges"])),
        tuple((first, second) for first, second in stored["disjoint"]),
        tuple((key, _expression(meaning)) for key, meaning in stored["definitions"]),
        tuple((_expression(lower), _expression(upper)) for lower, upper in stored["inclusions"]),
        tuple((tuple(path), relation) for path, relation in stored["chains"]),
        tuple((relation, _expression(filler)) for relation, filler in stored["ranges"]),
        tuple(stored["annotations"]),
        tuple(map(Edge._make, stored["remarks"])),
        tuple((kind, subject) for kind, subject in stored["unused"]),
    )


def _expression(stored: Any) -> Expression:
    if isinstance(stored, str):
        return stored
    operator, operands, relation = stored
    return Compound(operator, tuple(map(_expression, operands)), relation)


def _metadata(stored: Mapping[str, Any]) -> Metadata:
    relations = {name: RelationId(*ids) for name, ids in stored["relations"].items()}
    return Metadata(**{**stored, "relations": relations})
