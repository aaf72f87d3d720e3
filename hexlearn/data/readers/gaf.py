"""The Gene Ontology's annotation formats: GAF 2.0 to 2.2, and GPAD 1.1 to 2.0.

They are read a line at a time, and not as a sheet, since they can be larger than memory.
"""

import re

from hexlearn.data.annotations import Annotations, Collector
from hexlearn.data.dates import day
from hexlearn.data.evidence_codes import EvidenceCodes, evidence_code
from hexlearn.errors import Note, file_error, plural
from hexlearn.graph.lookup import ONTOLOGY_ID
from hexlearn.io.files import StrPath, encoding_notes, read_lines
from hexlearn.io.formats import FileFormat

_TERM = re.compile(rf"{ONTOLOGY_ID.pattern}|[A-Za-z]\w*:\S+")


def read_annotations(
    path: StrPath, kind: FileFormat, evidence: EvidenceCodes, encoding: str | None
) -> Annotations:
    """Read the annotations that have the evidence. Every object is listed, even with none left."""
    collector, count = Collector(path, evidence), 0
    add = _add_gaf if kind is FileFormat.GAF else _add_gpad
    for number, line in read_lines(path, encoding):
        if line.strip() and not line.lstrip(' "').startswith(("!", "#")):
            # A spreadsheet puts quotes around some cells when it saves the file again.
            if add(collector, [cell.strip(' "') for cell in line.split("\t")] + [""] * 14):
                count += 1
            else:
                collector.bad_lines.append(f"line {number}")
    needs = "tabs between its columns, an id, a term and an evidence code"
    read = collector.finish(f"this is not a {kind.name} line, which has {needs}.")
    if not count:
        raise file_error(path, "it holds no annotations. Fetch it again.")
    found = plural(count, "{} annotation[|s] of ") + plural(len(read.entries), "{} id[|s]")
    summary = Note("read", count, f"{path}: {found}.")
    read.notes[:0], read.id_name = [summary, *encoding_notes(path, encoding)], "id"
    return read


def _add_gaf(collector: Collector, cells: list[str]) -> bool:
    database, id_, symbol, qualifier, term, _, code = cells[:7]
    if not (id_ and code.isalpha() and _TERM.fullmatch(term)):
        return False
    entry = collector.add(id_, [term], code, qualifier, day(cells[13]))
    entry.accessions = entry.accessions or (f"{database}:{id_}",)
    if symbol not in entry.symbols:
        entry.symbols += (symbol,)
    for synonym in map(str.strip, cells[10].split("|")):
        if synonym not in entry.synonyms:
            entry.synonyms += (synonym,)
    return True


def _add_gpad(collector: Collector, cells: list[str]) -> bool:
    database, id_, qualifier, term, _, code = cells[:6]
    # Version 2.0 joins the first two columns and puts the negation in their place.
    if ":" in database and id_.upper() in ("", "NOT"):
        (database, _, id_), qualifier = database.partition(":"), id_
    if not (id_ and code and _TERM.fullmatch(term)):
        return False
    if (stated := re.search(r"go_evidence=(\w+)", cells[11])) and evidence_code(code) == code:
        code = stated[1]
    collector.add(id_, [term], code, qualifier, day(cells[8])).accessions = (f"{database}:{id_}",)
    return True
