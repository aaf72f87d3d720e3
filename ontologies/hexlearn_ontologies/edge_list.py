"""Tables of edges: ``child`` and ``parent`` columns, an export, or a reviewed list of relations."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.cells import NO_VALUE, name_key
from hexlearn.io.files import StrPath
from hexlearn.io.tables import Table, read_table
from hexlearn_ontologies.draft import Draft, Skipped
from hexlearn_ontologies.records import Ontology

_ENDS = (
    ("child", "parent"),
    ("child_id", "parent_id"),
    ("source", "target"),
    ("subclass", "superclass"),
    ("narrower", "broader"),
    ("id", "parent"),
    ("id", "parent_id"),
    ("term", "parent"),
    ("label", "parent"),
)
_KINDS = ("implication", "exclusion")
_DISJOINT = ("disjointfrom", "disjointwith", "excludes")


def read(path: StrPath) -> Ontology:
    """Read a table whose header names the two ends of an edge. An empty parent means none."""
    table = read_table(path, {"kind", "origin", *(name for pair in _ENDS for name in pair)})
    lower, upper = _end_names(table)
    columns = {
        "source": table.find(lower),
        "target": table.find(upper),
        "source_name": table.find(f"{lower.removesuffix('_id')}_name", "name"),
        "target_name": table.find(f"{upper.removesuffix('_id')}_name"),
        "kind": table.find("kind"),
        "origin": table.find("origin", "relation", "relationship", "predicate"),
        "decision": table.find("decision"),
    }
    if lower != "source":
        columns["kind"] = None  # beside child and parent, a kind column is the user's own
    # An export fills every cell, so a short row there was cut.
    exported = columns["kind"] is not None and table.find("origin") is not None
    rows = [
        (line, {name: cells[place] for name, place in columns.items() if place is not None})
        for line, cells in table.rows(required=4 if exported else 1)
    ]
    notes = [] if columns["kind"] is not None else _unify_case([row for _, row in rows])
    sources = {row["source"] for _, row in rows}
    draft = Draft()
    for line, row in rows:
        marks_none = row["target"].casefold() in NO_VALUE and row["target"] not in sources
        if marks_none and row["target"] and "kind" not in row:
            draft.skipped[Skipped.MISSING_PARENTS].append(f"{row['target']!r} on line {line}")
            row["target"] = ""
        if name_key(row.get("decision", "accept")) == "accept":
            _add_row(row, draft, path, line)
        else:
            draft.skipped[Skipped.UNACCEPTED_ROWS].append(f"{row['source']} {row['target']}")
    ontology = draft.finish()
    return replace(
        ontology,
        notes=[*table.notes, *notes, *ontology.notes],
        relations_chosen=columns["kind"] is not None,
        exclusions_chosen=any(edge.origin != "declared" for edge in ontology.exclusions),
    )


def _end_names(table: Table) -> tuple[str, str]:
    for lower, upper in _ENDS:
        if table.find(upper) is not None and table.find(lower) is not None:
            return lower, upper
    raise _not_edges(table)


def _not_edges(table: Table) -> HexlearnError:
    header = ", ".join(repr(cell[:30]) for cell in table.header[:5])
    header += ", ..." if len(table.header) > 5 else ""
    return file_error(
        table.path,
        f"this looks like a table of data or annotations, or plain text: it starts {header}. "
        "An edge list needs a header with the columns child and parent. To mine a graph from "
        "labelled data, add --from-cooccurrence.",
        table.header_line,
    )


def _unify_case(rows: list[dict[str, str]]) -> list[Note]:
    """Read a label typed in several ways as its commonest spelling, changing the rows.

    Spellings that each have a row of their own may be meant to differ, and stay apart.
    """
    children = {row["source"] for row in rows}
    spellings = defaultdict(list)
    for key, _ in Counter(row[end] for row in rows for end in ("source", "target")).most_common():
        spellings[" ".join(unicodedata.normalize("NFKC", key).casefold().split())].append(key)
    usual, apart = {}, []
    for group in (group for group in spellings.values() if len(group) > 1):
        if len(children.intersection(group)) > 1:
            apart.append(" and ".join(group))
        else:
            usual.update(dict.fromkeys(group[1:], group[0]))
    for row in rows if usual else ():
        row.update({end: usual.get(row[end], row[end]) for end in ("source", "target")})
    changed = [f"{odd} as {key}" for odd, key in usual.items()]
    return [
        *tally(
            "unified_spellings", "Read {} label(s) as in other rows, which differ in case.", changed
        ),
        *tally("similar_labels", "Kept {} set(s) of labels that differ only in case apart.", apart),
    ]


def _add_row(row: dict[str, str], draft: Draft, path: StrPath, line: int) -> None:
    source, target, origin = row["source"], row["target"], row.get("origin", "")
    kind = name_key(row.get("kind", "implication"))
    if kind not in _KINDS:
        cause = f"the kind is {row['kind'][:30]!r}. Write implication or exclusion."
        raise file_error(path, cause, line)
    if not source or ("kind" in row and not target):
        raise file_error(path, "an end of the edge is empty. Fill it in or remove the row.", line)
    for key, name in ((source, row.get("source_name")), (target, row.get("target_name"))):
        if key:
            draft.terms[key].name = draft.terms[key].name or name or ""
    if not target:
        return
    # In a list of suggested relations, an empty relation is a pattern in the data.
    origin = origin or ("cooccurrence" if "decision" in row and "origin" in row else "")
    if kind == "exclusion" or name_key(origin) in _DISJOINT:
        draft.exclude(source, target, origin=origin.lower())
    else:
        draft.imply(source, target, origin or "is_a")
