"""The Gene Ontology's annotation formats: GAF 2.0 to 2.2, and GPAD 1.1 to 2.0."""

import re
from collections.abc import Iterator

from hexlearn.data.annotations import Annotations, Collector
from hexlearn.data.evidence import Evidence, evidence_code
from hexlearn.errors import Note, file_error
from hexlearn.graph.lookup import ONTOLOGY_ID
from hexlearn.io.files import StrPath, read_lines
from hexlearn.io.formats import FileFormat

_TERM = re.compile(rf"{ONTOLOGY_ID.pattern}|[A-Za-z]\w*:\S+")


def read_annotations(path: StrPath, kind: FileFormat, evidence: Evidence) -> Annotations:
    """Read the annotations that have the evidence. Every object is listed, even with none left."""
    collector = Collector(path, evidence)
    add, name, least = (_add_gaf, "GAF", 7) if kind is FileFormat.GAF else (_add_gpad, "GPAD", 6)
    count = 0
    for line, cells in _rows(path):
        if len(cells) < least or not add(collector, cells):
            raise file_error(
                path,
                f"this is not a {name} line: it needs at least {least} columns, separated by "
                "tabs, with an id, a term and an evidence code. Is the file cut short?",
                line,
            )
        count += 1
    if not count:
        raise file_error(path, "it holds no annotations. Fetch it again.")
    entries = list(collector.entries.values())
    summary = Note("read", count, f"{path}: {count:,} annotations of {len(entries):,} objects.")
    return Annotations(str(path), entries, [summary, *collector.notes()], id_name="id")


def _rows(path: StrPath) -> Iterator[tuple[int, list[str]]]:
    for number, line in read_lines(path):
        if line.strip() and not line.lstrip(' "').startswith(("!", "#")):
            # A spreadsheet puts quotes around some cells when it saves the file again.
            yield number, [cell.strip(' "') for cell in line.split("\t")]


def _add_gaf(collector: Collector, cells: list[str]) -> bool:
    database, id_, symbol, qualifier, term, _, code = cells[:7]
    if not (id_ and code.isalpha() and _TERM.fullmatch(term)):
        return False
    entry = collector.add(id_, [term], code, qualifier)
    if not entry.accessions:
        entry.accessions = (f"{database}:{id_}",)
    if symbol not in entry.symbols:
        entry.symbols += (symbol,)
    for synonym in map(str.strip, cells[10].split("|") if len(cells) > 10 else ()):
        if synonym not in entry.synonyms:
            entry.synonyms += (synonym,)
    return True


def _add_gpad(collector: Collector, cells: list[str]) -> bool:
    # Version 2.0 joins the first two columns and puts the negation in their place.
    if ":" in cells[0] and cells[1].upper() in ("", "NOT"):
        database, _, id_ = cells[0].partition(":")
        qualifier = cells[1]
    else:
        database, id_, qualifier = cells[:3]
    term, code = cells[3], evidence_code(cells[5])
    if not (id_ and code and _TERM.fullmatch(term)):
        return False
    stated = re.search(r"go_evidence=(\w+)", cells[11]) if len(cells) > 11 else None
    if stated and code.startswith("ECO:"):
        code = stated[1]
    collector.add(id_, [term], code, qualifier).accessions = (f"{database}:{id_}",)
    return True
