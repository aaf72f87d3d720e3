"""Tables of edges: terms with their parents, triples, an export, or a reviewed sheet."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.cells import NO_VALUE, fold, listing, name_key
from hexlearn.io.decisions import parse_decision
from hexlearn.io.files import StrPath
from hexlearn.io.layouts import LAYOUTS, find_layout, layout_names
from hexlearn.io.options import ReadOptions
from hexlearn.io.tables import read_table
from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.identifiers import local_name, short_id
from hexlearn_ontologies.records import Ontology
from hexlearn_ontologies.taxonomy import read_path_list

_TEXTS = {
    "label": "name",
    "preflabel": "name",
    "definition": "definition",
    "iao0000115": "definition",
}
_TEXTS |= dict.fromkeys(("altlabel", "hasexactsynonym", "synonym"), "synonyms")
_DISJOINT = ("disjointfrom", "disjointwith", "excludes")
_TOP = re.compile(r"(owl:|http://www\.w3\.org/2002/07/owl#)Thing")


def read(path: StrPath, reading: ReadOptions) -> Ontology:
    """Read a table whose header names the two ends of an edge. An empty parent means none."""
    try:
        rows, is_owl, notes = _read_rows(path, reading)
    except HexlearnError:
        if listed := read_path_list(path, reading.encoding):
            return listed
        raise
    is_export, draft, edges = any("kind" in row for _, row in rows), Draft(), []
    ids, by_name = {row["id"] for _, row in rows}, defaultdict[str, set[str]](set)
    for _, row in rows:
        by_name[fold(row.get("name", ""))].add(row["id"])

    def resolve(text: str) -> str:
        """Return the id that a parent's id or name stands for. pandas writes 1 as 1.0."""
        text = short_id(text.strip("'<>")) if is_owl else text
        if text in ids or is_export or not text:
            return text
        if len(named := by_name.get(fold(text), {text})) > 1:
            raise HexlearnError(
                f"the parent {text!r} could be {listing(sorted(named))}. Give its id."
            )
        whole = re.fullmatch(r"(\d+)[.,]0+", text)
        return (
            whole[1] if whole and (whole[1] in ids or all(map(str.isdecimal, ids))) else min(named)
        )

    def split(cell: str) -> list[str]:
        """A bar parts several parents. So does ; or a comma, between terms that have a row."""
        if resolve(cell) in ids or is_export:
            return [cell]
        parts = [
            part.strip(" '\"") for part in re.split("[|;,\n]", cell.strip("[]")) if part.strip()
        ]
        if all(resolve(part) in ids or re.fullmatch(r"\w+:\S+", part) for part in parts):
            return parts
        return [part.strip() for part in cell.split("|")]

    for line, row in rows:
        try:
            if parse_decision(row.get("decision", "accept")) != "accept":
                draft.skipped[Skipped.UNACCEPTED_ROWS].append(f"{row['id']} {row['parent']}")
                continue
            relation, parents = _relation(row), row["parent"]
            if not is_export and parents and parents.casefold() in NO_VALUE and parents not in ids:
                draft.skipped[Skipped.MISSING_PARENTS].append(f"{parents!r} on line {line}")
                parents = ""
            if field := is_owl and _TEXTS.get(_word(relation)):
                row[field], parents = parents, ""
            ends = [(relation, part) for part in split(parents)]
            ends += [("excludes", part) for part in split(row.get("disjoint", ""))]
            edges.append(
                (
                    row,
                    [
                        (how, resolve(end))
                        for how, end in _plain_ends(ends, ids, draft, is_owl)
                        if end
                    ],
                )
            )
        except HexlearnError as error:
            raise file_error(path, str(error), line) from None
    cells = [key for row, ends in edges for key in (row["id"], *(end for _, end in ends))]
    usual, respelled = ({}, []) if is_export else _usual_spellings(Counter(cells), ids)
    for row, ends in edges:
        _add(
            draft,
            usual.get(row["id"], row["id"]),
            row,
            [(how, usual.get(end, end)) for how, end in ends],
        )
    ontology = draft.finish()
    return replace(
        ontology,
        notes=[*notes, *respelled, *ontology.notes],
        relations_chosen=is_export,
        exclusions_chosen=any(edge.origin != "declared" for edge in ontology.exclusions),
    )


def _read_rows(
    path: StrPath, said: ReadOptions
) -> tuple[list[tuple[int, dict[str, str]]], bool, list[Note]]:
    """Return each row's cells by their field in ``layouts.toml``, and whether they speak OWL."""
    table = read_table(path, layout_names("edges", "id", "parent", "kind"), said)
    header = [name if name and table.find(name) is not None else "" for name in table.header]
    export, found = find_layout("edges", header, has_id=bool(said.id_column))
    if said.id_column and (place := table.find(said.id_column)) is not None:
        found["id"] = [place]
    if not found.keys() >= {"id", "parent"}:
        raise file_error(
            path,
            "this looks like a table of data or annotations, or plain text: it starts "
            f"{listing(table.header)}. An edge list needs a header with the columns child and "
            "parent. For paths such as 'A > B', add --label-column or --levels. To mine a graph "
            "from labelled data, add --from-cooccurrence.",
            table.header_line,
        )
    places: dict[str, int] = {}
    for field in sorted(found, key=lambda field: field not in ("id", "parent")):
        if free := [at for at in found[field] if at not in places.values()]:
            places[field] = free[0]
    is_owl = LAYOUTS["edges"][export].get("owl", False)
    # An export fills every cell, so a short row there was cut.
    exported = "kind" in places and table.find("origin") is not None
    rows = [
        (line, {field: cells[at] for field, at in places.items()})
        for line, cells in table.rows(required=4 if exported else 1)
    ]
    for _, row in rows if is_owl else ():
        row["id"] = short_id(row["id"].strip("<>"))
    unused = [] if "kind" in places else table.unused(places.values())
    return rows, is_owl, [*table.notes, *unused]


def _relation(row: dict[str, str]) -> str:
    kind, relation = name_key(row.get("kind", "implication")), row.get("relation")
    if kind not in ("implication", "exclusion"):
        raise HexlearnError(f"the kind is {row['kind'][:30]!r}. Write implication or exclusion.")
    if not row["id"] or ("kind" in row and not row["parent"]):
        raise HexlearnError("an end of the edge is empty. Fill it in or remove the row.")
    if _is_set(row.get("negated")):
        return f"not {relation or 'is_a'}"
    # In a list of suggested relations, an empty relation is a pattern in the data.
    return relation or ("cooccurrence" if "decision" in row and relation == "" else "is_a")


def _plain_ends(
    ends: list[tuple[str, str]], ids: set[str], draft: Draft, is_owl: bool
) -> list[tuple[str, str]]:
    """Read ROBOT's ``'part of' some cell`` as an edge, and count other class expressions."""
    plain = []
    for relation, end in ends:
        some = is_owl and re.fullmatch(r"\(?('[^']+'|\S+) some ('[^']+'|[^()']+)\)?", end)
        if (
            is_owl
            and not some
            and re.search(
                r"[')] (some|only|value|min|max|exactly|and|or) |^not\b[ (]+'| (some|only) ", end
            )
        ):
            draft.skipped[Skipped.EXPRESSIONS].append(end)
        elif not _TOP.fullmatch(end):
            plain.append((some[1].strip("'"), some[2]) if some else (relation, end))
    return plain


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


def _add(draft: Draft, key: str, row: dict[str, str], ends: list[tuple[str, str]]) -> None:
    term = draft.terms[key]
    term.name = term.name or row.get("name", "")
    term.definition = term.definition or row.get("definition", "")
    term.synonyms += map(str.strip, re.split("[|;]", row.get("synonyms", "")))
    draft.obsolete.update([key] if _is_set(row.get("obsolete")) else [])
    for relation, end in ends:
        parent = draft.terms[end]
        parent.name = parent.name or (row.get("parent_name", "") if len(ends) == 1 else "")
        if name_key(row.get("kind", "")) == "exclusion" or _word(relation) in _DISJOINT:
            draft.exclude(key, end, origin=relation.lower())
        else:
            draft.imply(key, end, relation.strip("<>"))


def _word(relation: str) -> str:
    return name_key(re.sub(r"^[a-z]\w*:|:", "", local_name(relation.strip("<>"))))


def _is_set(cell: str | None) -> bool:
    return (cell or "").lower().startswith(("true", "yes", "1"))
