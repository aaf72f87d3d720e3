"""``decisions.tsv`` as a file that people also edit, and that git merges.

Only the cells of a changed decision are written anew. Comments, further columns, the order of the
rows and the spelling of every other cell stay as they are.
"""

import csv
import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hexlearn.curation.review.revisions import spell_revisions
from hexlearn.curation.review.sheet import (
    COLUMNS,
    CONTEXT,
    ReviewedRow,
    ReviewSheet,
    cells_of,
    read_review_sheet,
)
from hexlearn.errors import file_error
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.cells import name_key
from hexlearn.io.files import StrPath, is_gzipped, read_lines
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.outputs import atomic_text, check_writable, refuse_inside_model, spreadsheet_text

DEFAULT_PATH = "decisions.tsv"

_NEW_HEADER = (
    "kind",
    *(name for name in COLUMNS if name not in ("kind", "based_on", *CONTEXT)),
    "revisions",
)
_DECIDED = ("decision", "relation", "replacement", "note", "by", "date")
_GIT_MARKER = re.compile(r"(<{7}|>{7})( |\s*$)")
_HEADINGS = {"kind", "source", "target", "decision"}
_LOCK_SECONDS = 60


def read_log(path: StrPath, graph: HexGraph | None) -> ReviewSheet:
    """Read the file, which may be empty."""
    if not Path(path).is_file():
        raise file_error(path, "there is no such file. hexlearn decide writes it.")
    if not Path(path).stat().st_size:
        return ReviewSheet(path, [])
    if sniff(path) is not FileFormat.WORKBOOK:
        _refuse_unfinished_merge(path)
    log = read_review_sheet(path, graph)
    return replace(log, notes=[note for note in log.notes if note.code != "remark_rows"])


def _refuse_unfinished_merge(path: StrPath) -> None:
    headers: dict[str, int] = {}
    marker = 0
    for number, line in read_lines(path):
        if _GIT_MARKER.match(line):
            marker = marker or number
        elif not line.startswith("#") and _HEADINGS.issubset(line.strip().split("\t")):
            headers[line.strip()] = number
    if len(headers) > 1:
        raise file_error(
            path,
            "git has joined two versions with different columns. Put back one branch's file, save "
            "the other's under another name, and give that to hexlearn decide.",
            max(headers.values()),
        )
    if marker:
        raise file_error(
            path,
            "git left a merge conflict here. Delete the marker lines (<<<<<<<, =======, >>>>>>>) "
            "and keep the rows of both sides. If two of them disagree, hexlearn will then name "
            "them.",
            marker,
        )


@contextmanager
def editing(path: StrPath, graph: HexGraph | None) -> Iterator[ReviewSheet]:
    """Yield the file's rows, while no other run may read it in order to write."""
    from filelock import SoftFileLock, Timeout

    target = Path(path).resolve()
    is_text = not target.is_file() or not target.stat().st_size or _is_plain_text(target)
    if not is_text or path == "-" or target.suffix.lower() in (".xlsx", ".xls", ".ods", ".gz"):
        raise file_error(
            path,
            "decisions are kept in a plain text file, and this is none. To take over a workbook's "
            "decisions, give it as a SHEET and leave out --decisions.",
        )
    check_writable(path)
    refuse_inside_model(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A soft lock is a file that exists only while it is held, so git never sees it.
    lock = SoftFileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        cause = f"another run is writing it. If none is, delete {lock.lock_file}."
        raise file_error(path, cause) from None
    try:
        yield read_log(path, graph) if target.exists() else ReviewSheet(path, [])
    finally:
        lock.release()


def write_log(
    log: ReviewSheet, changed: Sequence[ReviewedRow], added: Sequence[ReviewedRow]
) -> None:
    """Write the file again, with some lines ``changed``, and rows ``added`` in their order."""
    if log.table is None:
        separator = "," if Path(log.path).suffix.lower() == ".csv" else "\t"
        head, lines, places = _Line("", list(_NEW_HEADER)), [], {}
    else:
        separator, places = log.table.separator, dict(log.places)
        head, *lines = _split(log, separator)
    newline = "\r\n" if (head.text or "").endswith("\r\n") else "\n"
    width, by_number = len(head.cells), {line.number: line for line in lines}
    before = {entry.line: entry for entry in log.entries}

    def fill(line: _Line, values: Mapping[str, str]) -> _Line:
        for name, value in values.items():
            if name not in places:
                keys = list(map(name_key, head.cells))
                if name_key(name) not in keys and value in ("", "no" if name == "existing" else ""):
                    continue
                if name_key(name) not in keys:
                    head.cells.append(spreadsheet_text(name))
                    keys.append(name_key(name))
                places[name] = keys.index(name_key(name))
            line.cells += [""] * (places[name] + 1 - len(line.cells))
            line.cells[places[name]], line.text = value, None
        return line

    for entry in changed:
        old, new = _values(before[entry.line]), _values(entry)
        names = (*_DECIDED, "revisions", *entry.own)
        fill(by_number[entry.line], {k: new[k] for k in names if new[k] != old.get(k)})
    fresh = [fill(_Line("", [], order=_order(entry)), _values(entry)) for entry in added]
    fresh.sort(key=lambda line: line.order)
    with atomic_text(log.path) as stream:
        table = csv.writer(stream, delimiter=separator, lineterminator=newline)
        for line in (head, *heapq.merge(lines, fresh, key=lambda line: line.order)):
            stream.write(line.above)
            if line.text is not None and (len(head.cells) == width or not line.cells):
                stream.write(line.text)
            else:
                table.writerow(line.cells + [""] * (len(head.cells) - len(line.cells)))


@dataclass
class _Line:
    """A row: the comments above it, its cells, and its very text unless a cell has changed."""

    above: str
    cells: list[str]
    text: str | None = None
    number: int = 0
    order: tuple[str, ...] = ()


def _split(log: ReviewSheet, separator: str) -> list[_Line]:
    """Return the header, each row, and last what follows them."""
    assert log.table is not None
    texts = [text for _, text in read_lines(log.path, ends=True)]
    if not texts[-1].endswith(("\n", "\r")):
        texts[-1] += "\r\n" if texts[0].endswith("\r\n") else "\n"
    starts = [(log.table.header_line, ()), *((e.line, _order(e)) for e in log.entries)]
    limits = [number - 1 for number, _ in starts[1:]] + [len(texts)]
    lines, done = [], 0
    for (number, order), limit in zip(starts, limits, strict=True):
        reader = csv.reader(texts[number - 1 : limit], delimiter=separator, strict=True)
        try:
            cells, count = next(reader), reader.line_num
        except csv.Error:  # a stray quote is just text
            cells, count = texts[number - 1].rstrip("\r\n").split(separator), 1
        above, done = "".join(texts[done : number - 1]), number - 1 + count
        lines.append(_Line(above, cells, "".join(texts[number - 1 : done]), number, order))
    return [*lines, _Line("".join(texts[done:]), [], "", order=lines[-1].order)]


def _values(entry: ReviewedRow) -> dict[str, str]:
    values = cells_of(entry.row) | {"revisions": spreadsheet_text(spell_revisions(entry.revisions))}
    values["date"] = entry.row.date or spreadsheet_text(entry.odd_date)
    own = {name: spreadsheet_text(cell) for name, cell in entry.own.items()}
    return {name: values[name] for name in _NEW_HEADER} | own


def _order(entry: ReviewedRow) -> tuple[str, ...]:
    kind, source, target, existing = entry.row.key
    return source, target, kind, str(existing)


def _is_plain_text(path: Path) -> bool:
    return not is_gzipped(path) and sniff(path) is not FileFormat.WORKBOOK
