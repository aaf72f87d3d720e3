"""Tell prose and sequences from other columns, and make one clean input of each row's texts."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from numpy.typing import NDArray

from hexlearn.data import headers
from hexlearn.data.sheets import Column
from hexlearn.errors import HexlearnError, Note, plural, tally
from hexlearn.io.cells import MISSING, listing, name_key

TextKind = Literal["text", "protein sequences", "nucleotide sequences"]

_SAMPLE_ROWS = 500
_NEARLY_ALL = 0.9
_LONGER_THAN_WORDS, _SHORTEST_PEPTIDE = 30, 7
_LETTERS_TO_JUDGE = 30
_EXAMPLE_LENGTH = 40
_RUN = re.compile(r"[A-Za-z*.-]+")
# Some protein models want a space between residues, and GenBank prints blocks of ten.
_SPACED = re.compile(r"(?:[A-Z*] +){4,}[A-Z*]|(?:[A-Za-z*-]{10,}\s+){2,}[A-Za-z*-]+")
_NOT_A_LETTER = re.compile(r"[^A-Z]+")
# Thai, Lao, Japanese and Chinese put no spaces between words. Eight such letters are about four.
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_UNSPACED_PROSE = 8


def is_wordy(cell: str) -> bool:
    """Return whether a cell is too long, or has too many words, for an id or a category."""
    if len(cell) > 64 or cell.count(" ") >= 3:
        return True
    return not cell.isascii() and len(_UNSPACED_LETTER.findall(cell)) >= _UNSPACED_PROSE


def holds_text(column: Column, alone: bool = False) -> bool:
    """Return whether a column is text or sequences. ``alone``, it is the table's only feature."""
    key = name_key(column.name)
    if column.declared or not isinstance(column.read(), list) or (cells := column.texts()) is None:
        return column.declared == "text"
    if column.numeric or key in headers.TEXT_NAMES:
        return key in headers.TEXT_NAMES and (not column.numeric if column.sample else alone)
    given = [cell for cell in cells if cell.lower() not in MISSING]
    wordy = key in headers.POSSIBLE_TEXT_NAMES or column.mostly(is_wordy)
    return wordy and (alone or 2 * len(set(given)) > len(given))


def kind_of(texts: Mapping[str, NDArray]) -> TextKind:
    """Return what some columns hold. One encoder reads them all, so it must be one thing."""
    kinds = {name: _kind(name, cells) for name, cells in texts.items() if any(cells)}
    if not kinds:
        raise HexlearnError(f"Every cell of {listing(list(texts))} is empty. Check the export.")
    if len(set(kinds.values())) > 1:
        found = " and ".join(f"{name!r} holds {kind}" for name, kind in kinds.items())
        raise HexlearnError(
            f"The column {found}, and a model reads only one of these. Remove the others."
        )
    return next(iter(kinds.values()))


def check_kind(texts: Mapping[str, NDArray], trained: TextKind) -> None:
    """Refuse texts that are clearly of another kind than those of training."""
    for name, cells in texts.items():
        sample = _spread([cell for cell in cells if cell])
        if not sample or (kind := _kind(name, cells)) == trained:
            continue
        if kind == "text":
            clear = 2 * sum(not _RUN.fullmatch(cell) for cell in sample) > len(sample)
        else:
            clear = sum(map(len, sample)) >= _LETTERS_TO_JUDGE * (
                len(sample) if trained == "text" else 1
            )
        if clear:
            raise HexlearnError(other_kind(trained, kind))


def other_kind(trained: str, given: str) -> str:
    """Return the message for instances that are not what training had."""
    return (
        f"This holds {given}, and the training data held {trained}. Give {trained}, or train a "
        f"model on {given}."
    )


def documents(texts: Mapping[str, NDArray], kind: TextKind) -> list[str]:
    """Join each row's cells. Sequences keep only their letters, in upper case.

    >>> documents({"sequence": ["mk-v*", "M K"]}, "protein sequences")
    ['MKV', 'MK']
    """
    joined = ["\n".join(filter(None, cells)) for cells in zip(*texts.values(), strict=True)]
    return joined if kind == "text" else [_NOT_A_LETTER.sub("", each.upper()) for each in joined]


def text_notes(texts: Mapping[str, NDArray], kind: TextKind) -> list[Note]:
    """Count the rows with nothing to read, and what :func:`documents` takes out of sequences."""
    notes = []
    if empty := sum(not each.strip() for each in documents(texts, kind)):
        what = "text" if kind == "text" else "sequence"
        notes.append(
            Note("empty_texts", empty, plural(empty, f"{{}} row[|s] [has|have] an empty {what}."))
        )
    if kind == "text":
        return notes
    # A stop at the very end is only a convention, and layout is no loss.
    marks = Counter(
        mark
        for cells in texts.values()
        for cell in cells
        for mark in re.findall(r"[^A-Za-z\s]", cell.rstrip("*"))
    )
    if marks:
        message = plural(
            marks.total(), "Took {} mark[|s], such as gaps or inner stops, out of sequences."
        )
        examples = tuple(f"{mark!r} ({count:,})" for mark, count in marks.most_common(3))
        notes.append(Note("sequence_marks", marks.total(), message, examples))
    return notes


def unread_notes(texts: Sequence[str], unread: NDArray) -> list[Note]:
    """Count the ``unread`` texts, but for the empty ones: those have a note of their own."""
    pairs = zip(texts, unread, strict=True)
    starts = [" ".join(text.split())[:_EXAMPLE_LENGTH] for text, lost in pairs if lost]
    message = "{} row[|s] [has|have] no word or k-mer that the model knows."
    return tally("unknown_words", message, [*filter(None, starts)])


def _kind(name: str, cells: NDArray) -> TextKind:
    sample = _spread([cell for cell in cells if cell])
    runs = [cell for cell in sample if _RUN.fullmatch(cell) or _SPACED.fullmatch(cell)]
    if len(runs) < _NEARLY_ALL * len(sample):
        return "text"
    joined = "".join(runs)
    shortest = _SHORTEST_PEPTIDE if joined.isupper() else _LONGER_THAN_WORDS
    if name_key(name) not in headers.SEQUENCE_NAMES and len(joined) < shortest * len(runs):
        return "text"
    letters = _NOT_A_LETTER.sub("", joined.upper())
    bases = sum(map(letters.count, "ACGTUN"))
    return "nucleotide sequences" if bases > _NEARLY_ALL * len(letters) else "protein sequences"


def _spread(cells: Sequence[str]) -> Sequence[str]:
    return sorted(cells)[:: 1 + len(cells) // _SAMPLE_ROWS]
