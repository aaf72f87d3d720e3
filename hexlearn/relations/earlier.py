"""Keep what a curator has written safe from the next list."""

import csv
import itertools
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from hexlearn.errors import Note, file_error
from hexlearn.io.files import StrPath
from hexlearn.relations.suggestions import Suggestion

_OUR_OPENINGS = {
    "obo": "format-version: 1.4\nauto-generated-by: hexlearn\n",
    "ttl": "@prefix obo: <http://purl.obolibrary.org/obo/> .\n@prefix oboInOwl:",
    "robot": "ID\tName\tTarget name",
    "kgcl": "create edge ",
}
_NAMED_TERM = re.compile(r"\[Term\]\nid: .*\nname: |owl:Class ;\s+rdfs:label")


def refuse_ontology(path: StrPath, format_: str) -> None:
    """Refuse to replace an ontology with a patch, which holds only the new edges."""
    if format_ in ("obo", "ttl") and not _is_disposable(Path(path), format_):
        raise file_error(
            path, "this file is not an earlier patch, and would be lost. Name a new file with -o."
        )


def keep_copy(path: StrPath, format_: str) -> list[Note]:
    """Copy a file that someone may have worked on, before a new one replaces it."""
    file = Path(path)
    if _is_disposable(file, format_):
        return []
    copy = next(name for n in itertools.count(1) if not (name := _copy_name(file, n)).exists())
    shutil.copyfile(file, copy)
    return [Note("reviewed_copy", 1, f"{path} had been worked on. It is kept as {copy}.")]


def with_copies(paths: Sequence[StrPath]) -> list[Path]:
    """Return the sheets, each with the copies that earlier rounds of review left of it."""
    found = []
    for file in map(Path, paths):
        copies = (_copy_name(file, number) for number in itertools.count(1))
        found += [file, *itertools.takewhile(Path.is_file, copies)]
    return list(dict.fromkeys(found))


def _copy_name(file: Path, number: int) -> Path:
    return file.with_name(f"{file.stem}.reviewed-{number}{file.suffix}")


def _is_disposable(file: Path, format_: str) -> bool:
    """Return whether there is nothing here but what infer-relations would write again."""
    if not file.is_file() or not file.stat().st_size:
        return True
    with file.open(encoding="utf-8", errors="replace", newline="") as stream:
        if format_ != "tsv":
            text = stream.read()
            return text.startswith(_OUR_OPENINGS[format_]) and not _NAMED_TERM.search(text)
        rows, header = csv.reader(stream, delimiter="\t"), list(Suggestion._fields)
        try:
            return next(rows) == header and all(row[len(header) - 1 :] == [""] for row in rows)
        except csv.Error:
            return False
